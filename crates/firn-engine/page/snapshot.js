// Keeps the latest outline of the document, knows when it is out of date, and writes it for the engine.

import { frameIdOf } from "./listeners.js";
import { crossDocumentKeys } from "./menus.js";
import { parentElementOf } from "./native.js";
import { bindRefs } from "./refs.js";
import { keyOfNode, shareCard, sizeOf } from "./rows.js";
import { FIELD_ROLES } from "./roles.js";
import { valueOf } from "./states.js";
import { lineTextOf } from "./simplify.js";
import { walkDocument } from "./walk.js";

/** @import { Item, Outline } from "./outline.js" */
/** @import { Report } from "./refs.js" */

/** Below this many elements a walk is cheap, so it is repeated even if no mutation was seen. */
const SMALL_PAGE = 1500;
const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

/** @type {Outline | null} */
let latest = null;
let changedSinceWalk = true;
/** The kind of change that the engine has been notified of since it last got the lines. @type {"nothing" | "edit" | "change"} */
let sinceReport = "change";

const observer = new MutationObserver(noteChange);

/** Marks the outline as out of date. One change is enough, so observing stops until the next walk. */
export function noteChange() {
  changedSinceWalk = true;
  observer.disconnect();
  if (sinceReport !== "change") globalThis.firnTell((sinceReport = "change"));
}

/** Notes that a field's value has changed, which by itself brings no new elements. */
export function noteEdit() {
  changedSinceWalk = true;
  if (sinceReport === "nothing") globalThis.firnTell((sinceReport = "edit"));
}

function collectChanges() {
  if (observer.takeRecords().length) noteChange();
}

/** Whether the document has changed since the last walk. False if there was no walk, as when a check uses only locators. */
export function hasChanged() {
  collectChanges();
  return latest !== null && changedSinceWalk;
}

export const hasOutline = () => latest !== null;

/** The outline of the last walk, which may be out of date. */
export const latestOutline = () => latest;

/** @param {boolean} marksView @param {Report | null} report */
function walkAndBind(marksView, report) {
  collectChanges();
  const outline = walkDocument(marksView);
  bindRefs(outline, report);
  for (const root of [document, ...outline.shadowRoots]) observer.observe(root, EVERYTHING);
  changedSinceWalk = false;
  return (latest = outline);
}

/** The outline as the document is now, with refs bound to it. */
export function currentOutline() {
  return latest && latest.elements > SMALL_PAGE && areRefsCurrent() ? latest : walkAndBind(false, null);
}

/** Whether every ref is still bound correctly. Compares field values too, which a script can change without a mutation. */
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

/** The bits of a line's flags, as `snapshot/line.rs` reads them. */
const IN_VIEW = 1;
const CONTINUES_CARD = 2;
const BEHIND_MODAL = 4;
const SHOWS_NO_TEXT = 8;
/** The separators between the links of a menu or a breadcrumb trail. */
const SEPARATOR = /^[|/›·•]$/;
/** The longest text that shares a line with others. */
const SMALL_TEXT = 80;

/** @param {Item | undefined} item */
const isSmallText = (item) =>
  item?.role === "text" && item.name.length <= SMALL_TEXT && !item.scope.preformatted;

/**
 * Every line as `[depth, role, name, entry, key, flags, states, cross-document key, frame]`, without empty trailing fields.
 * @param {boolean} marksView @param {Report} report
 */
export function reportLines(marksView, report) {
  const outline = walkAndBind(marksView, report);
  sinceReport = "nothing";
  const crossKeys = window === top ? crossDocumentKeys(outline) : new Map();
  /** @type {unknown[][]} */
  const lines = [];
  /** @param {Item[]} items @param {number} depth */
  const write = (items, depth) => {
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      const name = item.role === "text" ? lineTextOf(item) : item.name;
      if (
        item.role === "text" &&
        (name === "" || (SEPARATOR.test(name) && items[index + 1]?.role === "link"))
      )
        continue;
      const before = items[index - 1];
      const continues =
        isSmallText(item) && isSmallText(before) && !item.states && shareCard(before.scope, item.scope);
      const flags =
        (item.scope.inView ? IN_VIEW : 0) |
        (continues ? CONTINUES_CARD : 0) |
        (item.isBehind ? BEHIND_MODAL : 0) |
        (sizeOf(item.scope) === 0 ? SHOWS_NO_TEXT : 0);
      /** @type {unknown[]} */
      const line = [depth, item.role, name, item.entry, keyOfNode(item.node), flags];
      const crossKey = item.entry && crossKeys.get(item);
      if (item.role === "iframe") line.push(item.states, 0, frameIdOf(item.node) ?? null);
      else if (crossKey) line.push(item.states ?? {}, crossKey);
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
export const flattened = (items) => items.flatMap((item) => [item, ...flattened(item.children)]);

/** The element of a line, unless the line has gone or says something else now. @param {number} key @param {string} name */
export function elementOfLine(key, name) {
  const item = flattened(currentOutline().items).find(({ node }) => keyOfNode(node) === key);
  return item && (item.role === "text" ? lineTextOf(item) : item.name) === name ? ownerOf(item) : null;
}

/** Each link's node key and URL. */
export const linkTargets = () =>
  (latest?.controls ?? []).flatMap(({ role, node, href }) =>
    role === "link" && href ? [[keyOfNode(node), URL.parse(href, document.baseURI)?.href ?? href]] : [],
  );

/** The keys of the lines at or inside the elements that `isInside` accepts. @param {(element: Element) => boolean} isInside */
export function lineKeysWhere(isInside) {
  /** @param {Item[]} items @returns {number[]} */
  const search = (items) =>
    items.flatMap((item) => (isInside(ownerOf(item)) ? keyOfNode(item.node) : search(item.children)));
  return search(latest?.items ?? []);
}
