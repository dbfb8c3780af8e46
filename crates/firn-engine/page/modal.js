// Finds the snapshot lines that a modal dialog blocks. Markup is often wrong about that, so hit testing decides.

import { closestWhere, elementAt, encloses } from "./dom.js";
import { closest } from "./native.js";

/** @import { Item, Outline } from "./outline.js" */

/** A layer that covers this fraction of the viewport's width and height is a backdrop that blocks the page. */
const BACKDROP_FRACTION = 0.85;
const LAYERS = "dialog[open], [role=dialog], [role=alertdialog], [role=menu], [role=listbox]";
const VISIBLE_LAYER = { visibilityProperty: true };

/** @param {Element} element */
export function coversViewport(element) {
  const { width, height } = element.getBoundingClientRect();
  return width >= innerWidth * BACKDROP_FRACTION && height >= innerHeight * BACKDROP_FRACTION;
}

/** The dialog or menu in front, if that is the only reason why this element is `aria-hidden`. @param {Element} element */
export function modalLayerFor(element) {
  if (!element.querySelector("a, button, input, [role]")) return undefined;
  return [...document.querySelectorAll(LAYERS)].findLast(
    (layer) =>
      !closest(layer, "[aria-hidden=true]") &&
      layer.checkVisibility(VISIBLE_LAYER) &&
      closestWhere(layer, (outer) => getComputedStyle(outer).position === "fixed"),
  );
}

/** The element that a hit test finds at the centre of `element`. Null if `element` is out of view. @param {Element} element */
function hitAtCentreOf(element) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const [x, y] = [
    (Math.max(left, 0) + Math.min(right, innerWidth)) / 2,
    (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2,
  ];
  return bottom > 0 && top < innerHeight && right > 0 && left < innerWidth ? elementAt(x, y) : null;
}

/** @param {Item[]} items @param {boolean} isBehind */
export function setBehind(items, isBehind) {
  for (const item of items) {
    item.isBehind = isBehind;
    setBehind(item.children, isBehind);
  }
}

/**
 * Returns whether any item is behind one.
 * @param {Outline} outline
 * @param {Element | undefined} layer A dialog or menu for which the page has made the rest `aria-hidden`.
 */
export function markBehindModal({ items, controls }, layer) {
  const dialogs = controls.filter(({ role }) => role.endsWith("dialog")).map(({ scope }) => scope.element);
  const inFront = dialogs.findLast((dialog) => encloses(dialog, hitAtCentreOf(dialog)));
  const front = inFront ?? layer;
  if (!front) return false;
  /** @type {Item[]} */
  const behind = [];
  let isBlocked = layer !== undefined || closest(front, ":modal") !== null;
  /** @param {Item} item */
  const sort = (item) => {
    const { element } = item.scope;
    if (encloses(front, element)) return;
    if (item.role !== "text" && encloses(element, front)) {
      return item.children.forEach(sort);
    }
    const hit = hitAtCentreOf(element);
    // A toast, or a list that a field of the dialog has opened, lies over the backdrop.
    if (hit && encloses(element, hit) && !encloses(element, front) && !item.scope.isUnderModal) return;
    behind.push(item);
    isBlocked ||= closestWhere(hit, (outer) => !encloses(outer, element) && coversViewport(outer)) !== null;
  };
  items.forEach(sort);
  if (isBlocked) setBehind(behind, true);
  return isBlocked;
}
