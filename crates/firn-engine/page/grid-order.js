// Data grids sort and scroll by moving their rows and cells on the screen, and leave the elements in any order.

import { firstElementOf, siblingsOf } from "./native.js";

/** The rows or cells in the order of their ARIA indexes. Null if that is the DOM order. @param {Element} parent */
export function inGridOrder(parent) {
  const first = firstElementOf(parent);
  const place = first?.getAttribute("role") === "row" ? "aria-rowindex" : "aria-colindex";
  if (!first?.hasAttribute(place)) return null;
  const children = siblingsOf(first);
  const placeOf = (/** @type {Element} */ child) => Number(child.getAttribute(place) ?? Infinity);
  const sorted = children.toSorted((one, other) => placeOf(one) - placeOf(other));
  return sorted.some((child, index) => child !== children[index]) ? sorted : null;
}
