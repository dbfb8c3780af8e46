// Where an element is held to drag it, and what became of it.

import { encloses, outwardFrom } from "./dom.js";
import { parentElementOf, siblingsOf } from "./native.js";
import { isRendered } from "./visibility.js";

const GRIP_PX = 64;

/** The grabbed element and those around it, where each then stood. @type {{ element: Element, list: Element | null, index: number }[]} */
let grabbedAt = [];
/** @type {Set<Node>} */
let siblingsAtGrab = new Set();
/** @type {Element | null} */
let lastDrop = null;
/** @type {Element | null} */
let movedOnTheWay = null;

/** @param {Element | null} element */
const invitesGrab = (element) => element !== null && /grab|move/.test(getComputedStyle(element).cursor);

/** The one part of an item that shows a cursor for dragging, or else the item. @param {Element} item */
export function gripOf(item) {
  if (invitesGrab(item)) return item;
  const grips = [...item.querySelectorAll("*")].filter(
    (part) => invitesGrab(part) && !invitesGrab(parentElementOf(part)) && isRendered(part),
  );
  // A wider part is a child item.
  const isGrip = grips.length === 1 && grips[0].getBoundingClientRect().width < GRIP_PX;
  return isGrip ? grips[0] : item;
}

/** Its place in its list, which a drag's placeholder does not shift. @param {Element} element */
const rankOf = (element) =>
  siblingsOf(element)
    .filter((node) => node === element || siblingsAtGrab.has(node))
    .indexOf(element);

/** @param {Element | null} grabbed */
export function noteGrab(grabbed) {
  lastDrop = movedOnTheWay = null;
  // The grabbed element may be only the grip of its item.
  const nearest = [...outwardFrom(grabbed)].slice(0, 4);
  siblingsAtGrab = new Set(nearest.flatMap(siblingsOf));
  grabbedAt = nearest.map((element) => ({ element, list: parentElementOf(element), index: rankOf(element) }));
}

/** @param {Element | null} target */
export const noteDrop = (target) => (lastDrop = target);

/** The dragged item, if it has changed places in its own list, which `destination` is no part of. @param {Element} destination */
function strayItem(destination) {
  const moved = grabbedAt.find(
    ({ element, list, index }) => parentElementOf(element) !== list || rankOf(element) !== index,
  );
  if (!moved?.list || parentElementOf(moved.element) !== moved.list) return null;
  return encloses(moved.list, destination) || encloses(destination, moved.list) ? null : moved.element;
}

/** Call before letting go. A sortable list moves the item to each place that the pointer passes. @param {Element} destination */
export function noteArrival(destination) {
  movedOnTheWay = strayItem(destination);
}

/** @param {Element} destination */
function wasDroppedOn(destination) {
  if (!lastDrop) return false;
  const grabbed = grabbedAt[0]?.element;
  // A sortable list has by then moved the dragged element under the pointer.
  const tookItsPlace = grabbed && (encloses(grabbed, lastDrop) || lastDrop === parentElementOf(grabbed));
  return encloses(destination, lastDrop) || !lastDrop.isConnected || tookItsPlace;
}

/** @param {Element} destination @param {boolean} isHtmlDrag @returns {"taken" | "refused" | "strayed"} */
export function outcomeOfDrag(destination, isHtmlDrag) {
  const strayed = movedOnTheWay !== null && strayItem(destination) === movedOnTheWay;
  const refused = isHtmlDrag && !wasDroppedOn(destination);
  noteGrab(null);
  return strayed ? "strayed" : refused ? "refused" : "taken";
}
