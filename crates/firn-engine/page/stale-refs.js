// Builds the refusal for a stale ref: what happened to its control, and which controls are most like that one now.

import { currentIdentities, entryById, identityOfElement } from "./refs.js";
import { Refusal, mention } from "./resolve.js";

/** @import { Identity } from "./identity.js" */
/** @import { Entry } from "./refs.js" */
/** @import { Mention } from "./resolve.js" */

const MOST_LIKES = 3;

/** The text that distinguishes a control from similar controls. @param {Identity} identity */
const settingOf = ({ apart, texts, section, destination }) =>
  [...apart, ...texts].join(" ") || section || destination.replace(/\?$/, "");

/** @param {Element} element */
export function settingOfElement(element) {
  const identity = identityOfElement(element);
  return identity ? settingOf(identity) : "";
}

/** How similar two controls are; 0 means not at all. @param {Identity} was @param {Identity} now @param {boolean} isNew False if `now` already existed beside `was`. */
function likenessTo(was, now, isNew) {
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

/** @param {Entry} entry @param {Identity} was */
export function staleRefusal(entry, was) {
  const { controls, identities } = currentIdentities();
  const former = { role: was.role, name: was.name, hint: was.name ? "" : was.label, entry: 0 };
  const held = entry.element.deref();
  const isNew = (/** @type {number} */ place) =>
    (entryById(controls[place].entry)?.madeAfter ?? 0) >= entry.reportedIn;
  /** Whether a new control has the stale ref's node, or appeared in the old control's position. @param {number} place */
  const isSuccessor = (place) => {
    const now = identities[place];
    return (
      isNew(place) &&
      (controls[place].node === held || (now.role === was.role && String(now.leadUp) === String(was.leadUp)))
    );
  };
  const scores = identities.map(
    (now, place) => likenessTo(was, now, isNew(place)) * 2 + 3 * Number(isSuccessor(place)),
  );
  const best = scores.reduce((most, score) => Math.max(most, score), 1);
  const places = [...scores.keys()].filter((place) => scores[place] === best);
  const named = (/** @type {number} */ place) => mention(/** @type {Element} */ (controls[place].node));
  const withSetting = (/** @type {number} */ place) => ({
    ...named(place),
    setting: settingOf(identities[place]),
  });
  /** @param {string} cause @param {(Mention | Mention[])[]} parts */
  const refusal = (cause, parts, code = "STALE_SNAPSHOT") =>
    new Refusal(code, cause, "use that ref if it is what you want", { parts });
  const old = { ...former, setting: settingOf(was) };
  if (places.length === 0)
    return new Refusal("STALE_SNAPSHOT", "{} is no longer on the page", "take a new snapshot", {
      parts: [old],
    });
  const [place] = places;
  const now = identities[place];
  const likes = places.slice(0, MOST_LIKES).map(withSetting);
  if (now.key === was.key && !(was.isUnique && now.isUnique))
    return refusal("{} was redrawn, and nothing tells whether it is now {}", [old, likes], "AMBIGUOUS_REF");
  if (places.length > 1) return refusal("{} is no longer there; the page has {}", [old, likes]);
  if (now.label !== was.label || now.role !== was.role) {
    if (!isSuccessor(place)) return refusal("{} is no longer on the page, which has {}", [old, likes]);
    const [before, after] = now.name === was.name && was.name ? [was.label, now.label] : ["", ""];
    return refusal("{} is now {}", [
      { ...former, setting: before },
      { ...named(place), setting: after },
    ]);
  }
  if (was.route !== now.route && was.route && now.route)
    return refusal("{} was on another route; this one has {}", [former, likes]);
  if (settingOf(was) === settingOf(now) && was.section === now.section)
    return refusal("{} has been away or was opened for another record; the page has {}", [old, likes]);
  if (settingOf(was) === settingOf(now))
    return refusal("{} is now {}", [
      { ...former, setting: was.section },
      { ...named(place), setting: now.section },
    ]);
  return refusal("{} is no longer there; the page has {}", [old, likes]);
}
