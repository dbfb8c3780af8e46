// Data grids sort and scroll by moving their rows and cells on the screen, and leave the elements in any order.

import { firstElementOf, siblingsOf } from "./native.js";

/** The rows or cells in the order of their ARIA indexes. Null if that is the DOM order. @param {Element} parent */
export function inGridOrder(parent) {
  const first = firstElementOf(parent);
  const attribute = first?.getAttribute("role") === "row" ? "aria-rowindex" : "aria-colindex";
  if (!first?.hasAttribute(attribute)) return null;
  const children = siblingsOf(first);
  const indexOf = (/** @type {Element} */ child) => Number(child.getAttribute(attribute) ?? Infinity);
  const sorted = children.toSorted((one, other) => indexOf(one) - indexOf(other));
  return sorted.some((child, index) => child !== children[index]) ? sorted : null;
}
