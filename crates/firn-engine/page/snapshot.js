// Holds the latest outline of the document, and knows when it is out of date.

import { KeptOutline } from "./kept-outline.js";
import { writeLines } from "./lines.js";
import { parentElementOf } from "./native.js";
import { bindRefs, currentIdentities } from "./refs.js";
import { keyOfNode } from "./rows.js";
import { FIELD_ROLES } from "./roles.js";
import { valueOf } from "./states.js";
import { lineTextOf } from "./simplify.js";
import { markViewport } from "./viewport.js";

/** @import { Item, Outline } from "./outline.js" */
/** @import { Report } from "./refs.js" */

/** Below this many elements a walk is cheap, so the whole of it is repeated even if no mutation was seen. */
const SMALL_PAGE = 1500;
const EVERYTHING = { subtree: true, childList: true, attributeOldValue: true, characterData: true };

const outlines = new KeptOutline(SMALL_PAGE);
/** @type {Outline | null} */
let latest = null;
let changedSinceWalk = true;
/** The kind of change that the engine has been notified of since it last got the lines. @type {"nothing" | "edit" | "change"} */
let sinceReport = "change";

const observer = new MutationObserver(noteMutations);

/** @param {MutationRecord[]} records */
function noteMutations(records) {
  if (records.length === 0) return;
  if (outlines.followsMutations) outlines.mutations.add(records);
  if (!outlines.followsMutations) observer.disconnect();
  noteChange();
}

/** Marks the outline as out of date. */
export function noteChange() {
  changedSinceWalk = true;
  if (sinceReport !== "change") globalThis.firnTell((sinceReport = "change"));
}

/** Notes that a field's value has changed, which by itself brings no new elements. */
export function noteEdit() {
  changedSinceWalk = true;
  if (sinceReport === "nothing") globalThis.firnTell((sinceReport = "edit"));
}

/** Has the next walk visit these elements and all inside, for a reason that no mutation shows. @param {Node[]} nodes */
export function walkAgain(nodes) {
  for (const node of outlines.followsMutations ? nodes : [])
    if (node instanceof Element) outlines.mutations.restyled.add(node);
}

/** Whether the document has changed since the last walk. False if there was no walk, as when a check uses only locators. */
export function hasChanged() {
  noteMutations(observer.takeRecords());
  return latest !== null && changedSinceWalk;
}

export const hasOutline = () => latest !== null;

/** The outline of the last walk, which may be out of date. */
export const latestOutline = () => latest;

/** @param {Report | null} report */
function walkAndBind(report) {
  noteMutations(observer.takeRecords());
  // The identities that refs are compared with are read from the former outline, which the walk takes apart.
  currentIdentities();
  const outline = outlines.walk();
  bindRefs(outline, report);
  for (const root of [document, ...outline.shadowRoots]) observer.observe(root, EVERYTHING);
  changedSinceWalk = false;
  return (latest = outline);
}

/** Whether the latest outline is of a large document, in which nothing has been seen to change. */
export const isLargeOutlineCurrent = () =>
  latest !== null && latest.elements > SMALL_PAGE && areRefsCurrent();

/** Like `querySelectorAll` on the document, while `isLargeOutlineCurrent` holds. @param {string} selector */
export const keptSearch = (selector) => outlines.elementsMatching(selector);

/** The outline as the document is now, with refs bound to it. */
export function currentOutline() {
  return latest && isLargeOutlineCurrent() ? latest : walkAndBind(null);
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

/** Walks, and writes the lines for the engine. @param {Report} report @param {number} known See `writeLines`. @param {boolean} marksView */
export function reportLines(report, known, marksView) {
  const outline = walkAndBind(report);
  sinceReport = "nothing";
  // The next action needs them, and the agent first has to read this report.
  if (outline.elements > SMALL_PAGE) requestIdleCallback(currentIdentities);
  if (marksView) markViewport(outline);
  return writeLines(outline, known, marksView);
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
