// Builds the refusal for a stale ref: what happened to its control, and which controls are most like that one now.

import { currentIdentities, entryById, identityOfElement } from "./refs.js";
import { Refusal, summaryOf } from "./resolve.js";

/** @import { Identity } from "./identity.js" */
/** @import { RefEntry } from "./refs.js" */
/** @import { ElementSummary } from "./resolve.js" */

const MAX_SIMILAR = 3;

/** The text that distinguishes a control from similar controls. @param {Identity} identity */
const contextOf = ({ qualifiers, texts, section, destination }) =>
  [...qualifiers, ...texts].join(" ") || section || destination.replace(/\?$/, "");

/** @param {Element} element */
export function contextOfElement(element) {
  const identity = identityOfElement(element);
  return identity ? contextOf(identity) : "";
}

/** How similar two controls are; 0 means not at all. @param {Identity} was @param {Identity} now @param {boolean} isNew False if `now` already existed beside `was`. */
function similarityTo(was, now, isNew) {
  const wordsOf = (/** @type {string} */ label) =>
    label
      .toLowerCase()
      .replace(/[^\p{L}]+/gu, " ")
      .trim();
  const [own, other] = [wordsOf(was.label), wordsOf(now.label)];
  const isNear = isNew && own !== "" && other !== "" && (own.includes(other) || other.includes(own));
  const isInItsPlace = was.role === now.role && was.title !== "" && was.title === now.title;
  const byName = was.label === now.label ? 4 : isNear ? 2 : 0;
  if (byName === 0 || (was.role !== now.role && was.label === ""))
    return Number(isInItsPlace && !was.name && !now.name);
  return byName + Number(was.role === now.role) + 3 * Number(isInItsPlace);
}

/** @param {RefEntry} entry @param {Identity} was */
export function staleRefusal(entry, was) {
  const { controls, identities } = currentIdentities();
  const former = { role: was.role, name: was.name, hint: was.name ? "" : was.label, entry: 0 };
  const held = entry.element.deref();
  const isNew = (/** @type {number} */ index) =>
    (entryById(controls[index].entry)?.madeAfter ?? 0) >= entry.reportedIn;
  /** Whether a new control has the stale ref's node, or appeared in the old control's position. @param {number} index */
  const isSuccessor = (index) => {
    const now = identities[index];
    return (
      isNew(index) &&
      (controls[index].node === held ||
        (now.role === was.role && String(now.preceding) === String(was.preceding)))
    );
  };
  const scores = identities.map(
    (now, index) => similarityTo(was, now, isNew(index)) * 2 + 3 * Number(isSuccessor(index)),
  );
  const best = scores.reduce((most, score) => Math.max(most, score), 1);
  const indexes = [...scores.keys()].filter((index) => scores[index] === best);
  const named = (/** @type {number} */ index) => summaryOf(/** @type {Element} */ (controls[index].node));
  const withContext = (/** @type {number} */ index) => ({
    ...named(index),
    setting: contextOf(identities[index]),
  });
  /** @param {string} cause @param {(ElementSummary | ElementSummary[])[]} parts */
  const refusal = (cause, parts, code = "STALE_SNAPSHOT") =>
    new Refusal(code, cause, "use that ref if it is what you want", { parts });
  const old = { ...former, setting: contextOf(was) };
  if (indexes.length === 0)
    return new Refusal("STALE_SNAPSHOT", "{} is no longer on the page", "take a new snapshot", {
      parts: [old],
    });
  const [index] = indexes;
  const now = identities[index];
  const similar = indexes.slice(0, MAX_SIMILAR).map(withContext);
  if (now.key === was.key && !(was.isUnique && now.isUnique))
    return refusal("{} was redrawn, and nothing tells whether it is now {}", [old, similar], "AMBIGUOUS_REF");
  if (indexes.length > 1) return refusal("{} is no longer there; the page has {}", [old, similar]);
  if (now.label !== was.label || now.role !== was.role) {
    if (!isSuccessor(index)) return refusal("{} is no longer on the page, which has {}", [old, similar]);
    const [before, after] = now.name === was.name && was.name ? [was.label, now.label] : ["", ""];
    return refusal("{} is now {}", [
      { ...former, setting: before },
      { ...named(index), setting: after },
    ]);
  }
  if (was.route !== now.route && was.route && now.route)
    return refusal("{} was on another route; this one has {}", [former, similar]);
  if (contextOf(was) === contextOf(now) && was.section === now.section)
    return refusal("{} has been away or was opened for another record; the page has {}", [old, similar]);
  if (contextOf(was) === contextOf(now))
    return refusal("{} is now {}", [
      { ...former, setting: was.section },
      { ...named(index), setting: now.section },
    ]);
  return refusal("{} is no longer there; the page has {}", [old, similar]);
}
