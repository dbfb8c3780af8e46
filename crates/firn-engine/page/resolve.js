// From a ref to its element, or to the reason why it has none. Also how replies and refusals name an element.

import { squash } from "./dom.js";
import { nameOf } from "./names.js";
import { tagOf } from "./native.js";
import { boundEntry, currentIdentities, entryById, isPinned, pin } from "./refs.js";
import { NAMED_BY_CONTENT, PLAIN_ROLES, roleOf } from "./roles.js";
import { areRefsCurrent, currentOutline } from "./snapshot.js";

/** @import { Identity } from "./identity.js" */

/**
 * @typedef {object} Mention
 * @property {string} role
 * @property {string} name
 * @property {number} entry
 * @property {string} [hint] For an icon without a name.
 * @property {string} [setting] The text of its row or section, where that matters.
 */

const MOST_LIKES = 3;

/** Stops a call. The code tells the engine whether to try again. */
export class Refusal extends Error {
  /**
   * @param {string} code One of the engine's error codes.
   * @param {string} cause Each `{}` stands for the next of `parts`.
   * @param {string} hint
   * @param {{ parts?: (Mention | Mention[] | string)[] }} [more] Strings are page text, and get quoted.
   */
  constructor(code, cause, hint, { parts = [] } = {}) {
    super(cause);
    this.facts = { code, cause, hint, parts };
  }
}

/** @param {Element} element @returns {Mention} */
export function mention(element) {
  const entry = boundEntry(element);
  if (entry?.item?.name) return { role: entry.item.role, name: entry.item.name, entry: entry.id };
  const role = roleOf(element);
  const plain = PLAIN_ROLES.has(role);
  const byText = plain || role === "dialog" || role === "listitem";
  const text = byText && element instanceof HTMLElement ? squash(element.innerText) : "";
  const name = nameOf(element, role, NAMED_BY_CONTENT.has(role) || (byText && !text)).text || text;
  return {
    role: entry?.item?.role ?? (plain ? tagOf(element) : role),
    name,
    hint: name ? "" : String(entry?.item?.states?.hint ?? ""),
    entry: (entry ?? pin(element)).id,
  };
}

const goneRefusal = () =>
  new Refusal("STALE_SNAPSHOT", "the element is no longer on the page", "take a new snapshot");

/** The element that the entry was last bound to, without asking whether it is still the same. @param {number} id */
export function heldElement(id) {
  const element = entryById(id)?.element.deref();
  if (element) return element;
  throw goneRefusal();
}

/** The words that tell a control from others like it. @param {Identity} identity */
const settingOf = ({ apart, texts, section, destination }) =>
  [...apart, ...texts].join(" ") || section || destination.replace(/\?$/, "");

/** @param {Element} element */
export function settingOfElement(element) {
  const { controls, identities } = currentIdentities();
  const identity = identities[controls.findIndex(({ node }) => node === element)];
  return identity ? settingOf(identity) : "";
}

/** How much one control is like another, from 0. @param {Identity} was @param {Identity} now */
function likenessTo(was, now) {
  const wordsOf = (/** @type {string} */ label) =>
    label
      .toLowerCase()
      .replace(/[^\p{L}]+/gu, " ")
      .trim();
  const [own, other] = [wordsOf(was.label), wordsOf(now.label)];
  const isNear = own !== "" && other !== "" && (own.startsWith(other) || other.startsWith(own));
  const isInItsPlace = was.role === now.role && was.title !== "" && was.title === now.title;
  const byName = was.label === now.label ? 4 : isNear ? 2 : 0;
  if (byName === 0 || (was.role !== now.role && was.label === ""))
    return Number(isInItsPlace && !was.name && !now.name);
  return byName + Number(was.role === now.role) + 3 * Number(isInItsPlace);
}

/** Says what became of a control, and names what is most like it now. @param {Identity} was @param {Element | undefined} held */
function staleRefusal(was, held) {
  const { controls, identities } = currentIdentities();
  const former = { role: was.role, name: was.name, hint: was.name ? "" : was.label, entry: 0 };
  const scores = identities.map(
    (now, place) => likenessTo(was, now) * 2 + 3 * Number(controls[place].node === held),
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
  if (places.length > 1) return refusal("{} is no longer on the page, which has {}", [old, likes]);
  if (now.label !== was.label || now.role !== was.role) {
    const isSuccessor = controls[place].node === held || settingOf(now) === settingOf(was);
    if (!isSuccessor) return refusal("{} is no longer on the page, which has {}", [old, likes]);
    const [before, after] = now.name === was.name && was.name ? [was.label, now.label] : ["", ""];
    return refusal("{} is now {}", [
      { ...former, setting: before },
      { ...named(place), setting: after },
    ]);
  }
  if (was.route !== now.route && was.route && now.route)
    return refusal("{} was on another route; this one has {}", [former, likes]);
  if (settingOf(was) === settingOf(now) && was.section !== now.section)
    return refusal("{} is now {}", [
      { ...former, setting: was.section },
      { ...named(place), setting: now.section },
    ]);
  return refusal("{} is no longer there; the page has {}", [old, likes]);
}

/**
 * The element that the ref stands for now.
 * `withheld` means that it is still there, but hidden or kept out of the snapshot, so what it is now is unknown.
 * @param {number} id
 */
export function resolveRef(id) {
  const entry = entryById(id);
  const held = entry?.element.deref();
  if (entry && held && isPinned(held, entry)) {
    if (held.isConnected) return { element: held, withheld: false };
    throw goneRefusal();
  }
  if (!entry?.item || !areRefsCurrent()) currentOutline();
  if (entry?.item) return { element: /** @type {Element} */ (entry.item.node), withheld: false };
  if (!entry?.identity) throw goneRefusal();
  if (held?.isConnected && !boundEntry(held)) return { element: held, withheld: true };
  throw staleRefusal(entry.identity, held);
}

/** The entry's element after an action, or its replacement if the page rebuilt it. @param {number} id */
export function elementAfterAction(id) {
  const entry = entryById(id);
  const element = heldElement(id);
  return element.isConnected || (entry && isPinned(element, entry)) ? element : resolveRef(id).element;
}

/** The name that the agent last saw, if the rules have excused a change in it. It is told once. @param {number} id */
export function formerNameOf(id) {
  const entry = entryById(id);
  if (!entry?.item || entry.shownName === entry.item.name) return null;
  const name = entry.shownName;
  entry.shownName = entry.item.name;
  return name;
}
