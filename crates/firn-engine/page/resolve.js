// Resolves a ref to its element, or refuses with the reason. Also summarizes an element for replies and refusals.

import { normalizeText } from "./dom.js";
import { nameOf } from "./accessible-name.js";
import { tagOf } from "./native.js";
import { boundEntry, entryById, isPinned, pin } from "./refs.js";
import { NAMED_BY_CONTENT, PLAIN_ROLES, roleOf } from "./roles.js";
import { areRefsCurrent, currentOutline } from "./snapshot.js";
import { staleRefusal } from "./stale-refs.js";

/**
 * @typedef {object} ElementSummary
 * @property {string} role
 * @property {string} name
 * @property {number} entry
 * @property {string} [hint] For an icon without a name.
 * @property {string} [setting] The text of the element's row or section, where that matters.
 */

/** An expected failure of a call. The error code tells the engine whether to retry. */
export class Refusal extends Error {
  /**
   * @param {string} code One of the engine's error codes.
   * @param {string} cause Each `{}` stands for the next of `parts`.
   * @param {string} hint
   * @param {{ parts?: (ElementSummary | ElementSummary[] | string)[] }} [more] Strings are page text, and get quoted.
   */
  constructor(code, cause, hint, { parts = [] } = {}) {
    super(cause);
    this.facts = { code, cause, hint, parts };
  }
}

/** @param {Element} element @returns {ElementSummary} */
export function summaryOf(element) {
  const entry = boundEntry(element);
  if (entry?.item?.name) return { role: entry.item.role, name: entry.item.name, entry: entry.id };
  const role = roleOf(element);
  const plain = PLAIN_ROLES.has(role);
  const byText = plain || role === "dialog" || role === "listitem";
  const text = byText && element instanceof HTMLElement ? normalizeText(element.innerText) : "";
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

/** The element that the entry was last bound to, without checking that it is still the same control. @param {number} id */
export function heldElement(id) {
  const element = entryById(id)?.element.deref();
  if (element) return element;
  throw goneRefusal();
}

/**
 * The element that the ref stands for now.
 * `withheld` means that the element is still connected, but hidden or left out of the snapshot, so its identity is unknown.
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
  throw staleRefusal(entry, entry.identity);
}

/** The entry's element after an action, or its replacement if the page rebuilt it. @param {number} id */
export function elementAfterAction(id) {
  const entry = entryById(id);
  const element = heldElement(id);
  return element.isConnected || (entry && isPinned(element, entry)) ? element : resolveRef(id).element;
}

/** The name that the agent last saw, if the ref rules allowed the name to change. Each change is returned only once. @param {number} id */
export function formerNameOf(id) {
  const entry = entryById(id);
  if (!entry?.item || entry.shownName === entry.item.name) return null;
  const name = entry.shownName;
  entry.shownName = entry.item.name;
  return name;
}
