// Keeps the latest outline of the document, knows when it is out of date, and writes it for the engine.

import { frameIdOf } from "./handlers.js";
import { parentElementOf } from "./native.js";
import { bindRefs, markAllSeen } from "./refs.js";
import { FIELD_ROLES } from "./roles.js";
import { valueOf } from "./states.js";
import { tidyText } from "./tidy.js";
import { walkDocument } from "./walk.js";

/** @import { Item, Outline } from "./outline.js" */

/** Below this many elements a walk is cheap, so we do not trust that no mutation means no change. */
const SMALL_PAGE = 1500;
const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

/** @type {Outline | null} */
let latest = null;
let changedSinceWalk = true;
/** What the engine has been told of since its copy of the lines. @type {"nothing" | "edit" | "change"} */
let sinceReport = "change";

const observer = new MutationObserver(noteChange);

/** One change is all we need to know of, so watching stops until the next walk. */
export function noteChange() {
  changedSinceWalk = true;
  observer.disconnect();
  if (sinceReport !== "change") globalThis.firnTell((sinceReport = "change"));
}

/** A field's value has changed, which by itself brings no new elements. */
export function noteEdit() {
  changedSinceWalk = true;
  if (sinceReport === "nothing") globalThis.firnTell((sinceReport = "edit"));
}

function collectChanges() {
  if (observer.takeRecords().length) noteChange();
}

/** Whether the document has changed since a walk. False if there was none, as when a check uses only locators. */
export function hasChanged() {
  collectChanges();
  return latest !== null && changedSinceWalk;
}

export const hasOutline = () => latest !== null;

/** @param {boolean} marksView @param {{ actedOn: Element | null } | null} ownAction */
function walkAndBind(marksView, ownAction) {
  collectChanges();
  const outline = walkDocument(marksView);
  bindRefs(outline, ownAction);
  for (const root of [document, ...outline.shadowRoots]) observer.observe(root, EVERYTHING);
  changedSinceWalk = false;
  return (latest = outline);
}

/** The outline as the document is now, with refs bound to it. */
export function currentOutline() {
  return latest && latest.elements > SMALL_PAGE && areRefsCurrent() ? latest : walkAndBind(false, null);
}

/** Whether every ref is still bound rightly. A script changes a field's value without a mutation. */
export function areRefsCurrent() {
  return (
    latest !== null &&
    !hasChanged() &&
    latest.controls.every(({ role, node, states }) => {
      const hasValue = FIELD_ROLES.has(role) && "value" in node && !states?.filled && role !== "listbox";
      return (
        !hasValue || valueOf(/** @type {Element} */ (/** @type {Node} */ (node))) === (states?.value ?? "")
      );
    })
  );
}

/** @type {WeakMap<Node, number>} */
const lineKeys = new WeakMap();
let lastLineKey = 0;

/** A number that finds the node's line again in a later snapshot. @param {Node} node */
function lineKeyOf(node) {
  let key = lineKeys.get(node);
  if (!key) lineKeys.set(node, (key = ++lastLineKey));
  return key;
}

/**
 * Every line as `[depth, role, name, entry, key, inView, states, frame]`, less the last two if it has none.
 * @param {{ marksView: boolean, seen: boolean, ownAction: { actedOn: Element | null } | null }} options
 */
export function reportLines({ marksView, seen, ownAction }) {
  const outline = walkAndBind(marksView, ownAction);
  sinceReport = "nothing";
  if (seen) markAllSeen();
  /** @type {unknown[][]} */
  const lines = [];
  /** @param {Item[]} items @param {number} depth */
  const write = (items, depth) => {
    for (const item of items) {
      const name = item.role === "text" ? tidyText(item) : item.name;
      if (item.role === "text" && name === "") continue;
      /** @type {unknown[]} */
      const line = [depth, item.role, name, item.entry, lineKeyOf(item.node), item.scope.inView ? 1 : 0];
      if (item.role === "iframe") line.push(item.states, frameIdOf(item.node) ?? null);
      else if (item.states && Object.keys(item.states).length) line.push(item.states);
      lines.push(line);
      if (item.children.length) write(item.children, depth + 1);
    }
  };
  write(outline.items, 0);
  return lines;
}

/** @param {Item} item */
const ownerOf = ({ role, node, scope }) => (role === "text" ? parentElementOf(node) : null) ?? scope.element;

/** @param {Item[]} items @returns {Item[]} */
const flattened = (items) => items.flatMap((item) => [item, ...flattened(item.children)]);

/** The element of a line, unless the line has gone or says something else now. @param {number} key @param {string} name */
export function elementOfLine(key, name) {
  const item = flattened(currentOutline().items).find(({ node }) => lineKeys.get(node) === key);
  return item && (item.role === "text" ? tidyText(item) : item.name) === name ? ownerOf(item) : null;
}

/** Each link's key, and where it leads. */
export const linkTargets = () =>
  (latest?.controls ?? []).flatMap(({ role, node, href }) =>
    role === "link" && href ? [[lineKeyOf(node), URL.parse(href, document.baseURI)?.href ?? href]] : [],
  );

/** The keys of the lines at or inside the elements that `isInside` accepts. @param {(element: Element) => boolean} isInside */
export function lineKeysWhere(isInside) {
  /** @param {Item[]} items @returns {number[]} */
  const search = (items) =>
    items.flatMap((item) => (isInside(ownerOf(item)) ? lineKeyOf(item.node) : search(item.children)));
  return search(latest?.items ?? []);
}
