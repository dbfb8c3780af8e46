// The rules of a ref: whether a control is still the one that the agent saw. docs/reference/refs.md describes them.

import { onlyTimeChanged, withoutTimes } from "./time-text.js";
import {
  actsOnRecord,
  isPaging,
  isQuantity,
  isQuestion,
  isRisky,
  isSignificant,
  withoutCounts,
} from "./text-patterns.js";

/**
 * What a control is, and what it acts on. It holds no node, so it may outlive the walk that made it.
 * @typedef {object} Identity
 * @property {string} role
 * @property {string} name
 * @property {string} label The name or else the hint, plus any number that the control shows and the name omits.
 * @property {string} baseLabel The label without its count, if the control merely navigates.
 * @property {boolean} navigates Whether the control leads somewhere, and acts on nothing that is shown.
 * @property {string} destination Where a link leads.
 * @property {"row" | "dialog" | "group"} kind The kind of container that `texts` come from.
 * @property {string[]} texts The texts that say what the control acts on.
 * @property {string[]} statuses The `texts` that only show a status.
 * @property {string[]} values The `texts` that are values of fields.
 * @property {string} title The first of the texts that names something.
 * @property {boolean} hasOwnTitle Whether no twin has that title.
 * @property {string[]} qualifiers What distinguishes the control from twins with the same texts: its column, or its section's first words.
 * @property {string[]} preceding The last few texts before the control, whatever they are about.
 * @property {boolean} isInPopup Whether the control is in a menu or a dialog.
 * @property {string} [opener] For a control in a popup, the title of the row that opened the popup.
 * @property {string} section The heading above the control, and the name of its group.
 * @property {string} route Empty for a control that is on every route.
 * @property {number} pageText A hash of all the page's text.
 * @property {number} twins How many controls have this role and label, this one included.
 * @property {number} containerKey The node key of the control's row, dialog or group.
 * @property {number} list The node key of the parent of that row, dialog or group.
 * @property {number} time
 * @property {string} key Equal for controls that nothing tells apart.
 * @property {boolean} isUnique Whether no other control had the same `key`.
 */

/**
 * The agent's action, when that action is what changed the page.
 * @typedef {object} OwnAction
 * @property {Set<number>} around The node keys of the action's target and of the target's ancestors.
 * @property {boolean} isInput Whether the action entered or chose a value.
 * @property {boolean} isText Whether the action typed text.
 * @property {string} section The heading above the action's target.
 * @property {string} record The title of the row that the action's target is in.
 * @property {boolean} isOnControl Whether the action's target is the control being compared.
 */

/** A key that is equal for all labels which the rules may treat as the same. @param {Identity} identity */
export const labelKeyOf = ({ role, baseLabel }) => `${role}\n${withoutTimes(baseLabel)}`;

/** The members of `list` that `other` lacks, counting repeats. @param {string[]} list @param {string[]} other @param {(one: string, other: string) => boolean} isSame */
function missingFrom(list, other, isSame) {
  const remaining = [...other];
  return list.filter((text) => {
    const at = remaining.includes(text)
      ? remaining.indexOf(text)
      : remaining.findIndex((one) => isSame(text, one));
    if (at >= 0) remaining.splice(at, 1);
    return at < 0;
  });
}

/** @param {Identity} was @param {Identity} now @param {OwnAction | null} action */
function isOnSameRoute(was, now, action) {
  if (was.route === now.route || !was.route || !now.route || was.pageText === now.pageText) return true;
  // A filter changes only the query, and a list stays while the clicked row opens beside it.
  const isSamePath = was.route.split("?")[0] === now.route.split("?")[0];
  if (was.kind === "row") return isSamePath || action?.around.has(was.list) === true;
  return isSamePath && action !== null && (action.isInput || !isRisky(was.label));
}

/** @param {Identity} was @param {Identity} now @param {OwnAction | null} action @param {number} elapsed */
function hasSameTexts(was, now, action, elapsed) {
  // A filter may leave a single card, which is then no longer recognisable as a row.
  if ((was.twins === 1) !== (now.twins === 1) && (was.kind === "row") !== (now.kind === "row")) {
    const [row, single] = was.kind === "row" ? [was, now] : [now, was];
    return (
      row.hasOwnTitle &&
      [...single.texts, ...single.preceding].some(
        (text) => text === row.title || text.startsWith(`${row.title} `),
      )
    );
  }
  /** @param {string} before @param {string} after */
  const isSame = (before, after) =>
    onlyTimeChanged(before, after, elapsed) ||
    (was.kind === "group" && !isSignificant(before) && withoutCounts(before) === withoutCounts(after));
  const lost = missingFrom(was.texts, now.texts, isSame);
  const gained = missingFrom(now.texts, was.texts, (after, before) => isSame(before, after));
  const keepsTitle =
    !lost.includes(was.title) && (was.title !== "" || was.kind !== "row" || now.title === "");
  const isKnownByTitle = keepsTitle && was.hasOwnTitle && now.hasOwnTitle;
  // Messages come and go. Only a text that replaces another can mean a different subject.
  const hasOnlyLost =
    gained.length === 0 && (keepsTitle || (was.kind === "group" && !lost.some(isSignificant)));
  if (hasOnlyLost || (keepsTitle && lost.length === 0)) return !lost.some(isQuestion);
  if (isKnownByTitle && lost.every((text) => was.statuses.includes(text))) return true;
  const isProgress = (/** @type {string} */ text) => was.statuses.includes(text) || /^\d+ ?%$/.test(text);
  if (isKnownByTitle && was.kind === "row" && !isRisky(was.label) && lost.every(isProgress)) return true;
  return (
    action !== null &&
    !lost.some(isQuestion) &&
    isCausedByAction(was, now, action, { lost, gained, keepsTitle })
  );
}

/**
 * Whether the agent's action has changed a control's texts without changing the control's subject.
 * @param {Identity} was @param {Identity} now @param {OwnAction} action
 * @param {{ lost: string[], gained: string[], keepsTitle: boolean }} change
 */
function isCausedByAction(was, now, action, { lost, gained, keepsTitle }) {
  // A click on Delete brings up the next record.
  if (action.isOnControl && isRisky(was.label)) return false;
  const isInside = action.around.has(was.containerKey) || action.around.has(now.containerKey);
  const onlyValues =
    lost.every((text) => was.values.includes(text)) && gained.every((text) => now.values.includes(text));
  if (isInside && action.isInput && onlyValues) return true;
  const isState = (/** @type {string} */ text) => isQuantity(text) || was.statuses.includes(text);
  if (was.kind === "row") {
    if (!keepsTitle || !was.hasOwnTitle || !now.hasOwnTitle) return false;
    if (isInside) return lost.every((text) => isState(text) || !/\d/.test(withoutTimes(text)));
    // A pager or a sorting may bring a record that differs only in its figures.
    return (
      lost.every(isState) &&
      (action.isInput || !isRisky(was.label)) &&
      (was.twins > 1 || lost.every(isSignificant))
    );
  }
  if (String(lost.map(withoutCounts)) === String(gained.map(withoutCounts))) return true;
  if (keepsTitle && lost.every(isState)) return true;
  const mayShowAnother = action.isOnControl || (actsOnRecord(was.label) && !action.isText);
  return (
    (isInside && !mayShowAnother && (was.twins === 1 || keepsTitle)) ||
    (keepsTitle && !actsOnRecord(was.label) && was.kind === "group")
  );
}

/**
 * Whether a control that was absent is back after the same texts. A panel may return for another record, with only a new title.
 * @param {Identity} was @param {Identity} now
 */
export const hasSamePreceding = (was, now) =>
  was.navigates ||
  was.kind === "row" ||
  (was.section !== "" && was.kind === "group" && !isRisky(was.label) && was.twins > 1) ||
  String(was.preceding.map(withoutTimes)) === String(now.preceding.map(withoutTimes));

/**
 * How `now` differs from the control `was`, or null if they are the same control.
 * @param {Identity} was @param {Identity} now
 * @param {(text: string) => boolean} standsUnder Whether a column or a section around `now` begins with the text.
 * @param {OwnAction | null} action
 * @returns {"label" | "route" | "subject" | null}
 */
export function differenceOf(was, now, standsUnder, action) {
  const elapsed = (now.time - was.time) / 1000;
  const isSameLabel =
    onlyTimeChanged(was.label, now.label, elapsed) || onlyTimeChanged(was.baseLabel, now.baseLabel, elapsed);
  if (was.role !== now.role || !isSameLabel) return "label";
  if (!was.qualifiers.every(standsUnder)) return "subject";
  if (was.opener && action?.record && action.record !== was.opener) return "subject";
  if (action && was.twins === 1 && now.twins === 1 && isPaging(was.label)) return null;
  if (was.destination !== now.destination) return "subject";
  if (was.navigates || now.navigates)
    return was.kind !== "row" || hasSameTexts(was, now, action, elapsed) ? null : "subject";
  if (!isOnSameRoute(was, now, action)) return "route";
  // An editor may repeat the typed text in its heading.
  const isSameSection =
    onlyTimeChanged(withoutCounts(was.section), withoutCounts(now.section), elapsed) ||
    (action?.isText &&
      action.section === was.section &&
      was.twins === 1 &&
      was.kind !== "row" &&
      !actsOnRecord(was.label));
  const countsMatter = isSignificant(was.section) && was.section !== now.section && !action;
  return isSameSection && !countsMatter && hasSameTexts(was, now, action, elapsed) ? null : "subject";
}
