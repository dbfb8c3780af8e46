// Finds the row, card or group that an element of an outline stands in.

import { firstElementOf, tagOf } from "./native.js";
import { LANDMARK_ROLES, words } from "./roles.js";

/** @import { Item, Scope } from "./outline.js" */

/** With more pieces of text than this, an element is an area of the page and not a group. */
export const GROUP_SEGMENTS = 24;
export const ROW_ROLES = words("listitem row article treeitem option");
/** Roles whose refs stand for an area, where content is expected to change. */
const AREA_ROLES = new Set([
  ...LANDMARK_ROLES,
  ...words("alertdialog dialog grid group iframe list menu table tabpanel tree treegrid"),
]);

/** @param {Item} item */
export const isArea = (item) =>
  AREA_ROLES.has(item.role) || item.states?.scrollable === true || item.states?.droppable === true;

/** How many text segments the scope holds. @param {Scope} scope */
export const sizeOf = (scope) => scope.endSegment - scope.firstSegment;

/** @param {Scope} scope */
export const isWholePage = (scope) => scope.level <= 2 || scope.role === "main";

/** The innermost scope from this one outward that passes the test. @param {Scope | null} scope @param {(scope: Scope) => boolean} test */
export function scopeAround(scope, test) {
  while (scope && !test(scope)) scope = scope.parent;
  return scope;
}

/** @param {Element} element */
export const tagAndClassOf = (element) =>
  `${tagOf(element)}.${element.getAttribute("class")?.match(/\S+/)?.[0]}`;

/** Whether a sibling is built the same way, as the rows of a list are. @param {Element} element */
export function isRepeated(element) {
  const shapeOf = (/** @type {Element} */ one) => {
    const first = firstElementOf(one);
    return `${tagAndClassOf(one)}>${first && tagOf(first)}`;
  };
  const shape = shapeOf(element);
  return [element.previousElementSibling, element.nextElementSibling].some(
    (other) => other && shapeOf(other) === shape,
  );
}

/** Whether the scope is a small record: a row, or one of several boxes that are built alike. @param {Scope} scope */
export function isCard(scope) {
  const parts = sizeOf(scope) + scope.endControl - scope.firstControl;
  if (parts < 2 || sizeOf(scope) > GROUP_SEGMENTS || isWholePage(scope)) return false;
  if (ROW_ROLES.has(scope.role)) return true;
  const { element, role } = scope;
  return (
    role === "generic" && (isRepeated(element) || /card(\s|$)/i.test(element.getAttribute("class") ?? ""))
  );
}

/** Whether two texts that follow each other are parts of one card, or labels of one chart. @param {Scope} first @param {Scope} second */
export function shareCard(first, second) {
  if (first.inPicture && second.inPicture) return true;
  const common = scopeAround(second, (outer) => scopeAround(first, (other) => other === outer) !== null);
  if (!common || sizeOf(common) > GROUP_SEGMENTS) return false;
  const [own, other] = [first, second].map((scope) => scopeAround(scope, (inner) => inner.parent === common));
  const areRecords =
    own && other && sizeOf(own) > 1 && tagAndClassOf(own.element) === tagAndClassOf(other.element);
  const isListed = [own, other].some((scope) => scope && ROW_ROLES.has(scope.role));
  return !isListed && !(areRecords && sizeOf(other) > 1) && scopeAround(common, isCard) !== null;
}

/** @type {WeakMap<Node, number>} */
const nodeKeys = new WeakMap();
let lastNodeKey = 0;

/** A number that identifies the node across walks. @param {Node} node */
export function keyOfNode(node) {
  let key = nodeKeys.get(node);
  if (!key) nodeKeys.set(node, (key = ++lastNodeKey));
  return key;
}
