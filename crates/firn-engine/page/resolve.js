// From a ref to its element, or to the reason why it has none. Also how replies and refusals name an element.

import { squash } from "./dom.js";
import { nameOf } from "./names.js";
import { tagOf } from "./native.js";
import { boundEntry, entryById, isPinned, markSeen, pin } from "./refs.js";
import { NAMED_BY_CONTENT, PLAIN_ROLES, roleOf } from "./roles.js";
import { areRefsCurrent, currentOutline } from "./snapshot.js";

/** @typedef {{ role: string, name: string, entry: number }} Mention */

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
    entry: (entry ?? pin(element)).id,
  };
}

const goneRefusal = () =>
  new Refusal("STALE_SNAPSHOT", "the element is no longer on the page", "take a new snapshot");

/** The element that the entry was last bound to, without asking whether it still means the same. @param {number} id */
export function heldElement(id) {
  const element = entryById(id)?.element.deref();
  if (element) return element;
  throw goneRefusal();
}

/**
 * The element that has the ref's meaning now.
 * `withheld` means that it is still there, but hidden or kept out of the snapshot, so its meaning is unknown.
 * @param {number} id
 */
export function resolveRef(id) {
  const entry = entryById(id);
  const held = entry?.element.deref();
  if (entry && held && isPinned(held, entry)) {
    if (held.isConnected) return { element: held, withheld: false };
    throw goneRefusal();
  }
  const controls = entry?.item && areRefsCurrent() ? [] : currentOutline().controls;
  if (entry?.item) return { element: /** @type {Element} */ (entry.item.node), withheld: false };
  if (!entry?.meaning) throw goneRefusal();

  const { role, name, texts, heading, key, unique } = entry.meaning;
  const was = { role, name, entry: 0 };
  const successor = held && boundEntry(held);
  if (held?.isConnected && !successor) return { element: held, withheld: true };
  const sameKey = controls.filter((item) => entryById(item.entry)?.meaning?.key === key);
  if (sameKey.length > 1 || (sameKey.length === 1 && !unique)) {
    const parts = [was, sameKey.slice(0, 5).map(({ node }) => mention(/** @type {Element} */ (node)))];
    throw new Refusal(
      "AMBIGUOUS_REF",
      "{} was replaced, and nothing tells whether it is now {}",
      "take a new snapshot",
      { parts },
    );
  }
  if (!held || !successor?.meaning) {
    const parts = texts.length ? [was, texts.join(" ")] : [was];
    const cause = texts.length ? "{} in {} is no longer on the page" : "{} is no longer on the page";
    throw new Refusal("STALE_SNAPSHOT", cause, "take a new snapshot", { parts });
  }
  const now = successor.meaning;
  const hint = "use the new ref if it is what you want, or take a new snapshot";
  if (now.role !== role || now.name !== name)
    throw new Refusal("STALE_SNAPSHOT", "{} is now {}", hint, { parts: [was, mention(held)] });
  if (now.route !== entry.meaning.route)
    throw new Refusal("STALE_SNAPSHOT", "the page has gone to another route, where {} is {}", hint, {
      parts: [was, mention(held)],
    });
  const settings =
    now.texts.join(" ") === texts.join(" ") ? [heading, now.heading] : [texts.join(" "), now.texts.join(" ")];
  throw new Refusal("STALE_SNAPSHOT", "{} belonged to {} and is now {} of {}", hint, {
    parts: [was, settings[0], mention(held), settings[1]],
  });
}

/** The entry's element after an action, or its replacement if the page rebuilt it. @param {number} id */
export function elementAfterAction(id) {
  const entry = entryById(id);
  const element = heldElement(id);
  return element.isConnected || (entry && isPinned(element, entry)) ? element : resolveRef(id).element;
}

/** How the ref's element differs from when the agent saw it. Each difference is told once. @param {number} id */
export function driftOf(id) {
  const entry = entryById(id);
  if (!entry?.item) return {};
  const drift = {
    rebuilt: entry.rebuilt,
    ticked: entry.ticked,
    formerName: entry.shownName === entry.item.name ? null : entry.shownName,
  };
  markSeen(entry);
  return drift;
}
