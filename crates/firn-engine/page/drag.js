// Drag and drop: where to grab an element, and whether the drop succeeded.

import { encloses, selfAndAncestors } from "./dom.js";
import { parentElementOf, siblingsOf } from "./native.js";
import { isRendered } from "./visibility.js";

const MAX_HANDLE_PX = 64;

/** The grabbed element and its nearest ancestors, with their positions when the drag began. @type {{ element: Element, list: Element | null, index: number }[]} */
let grabbedAt = [];
/** @type {Set<Node>} */
let siblingsAtGrab = new Set();
/** @type {Element | null} */
let lastDrop = null;
/** @type {Element | null} */
let movedOnTheWay = null;

/** @param {Element | null} element */
const hasDragCursor = (element) => element !== null && /grab|move/.test(getComputedStyle(element).cursor);

/** The item's drag handle: its only descendant with a drag cursor, or else the item itself. @param {Element} item */
export function dragHandleOf(item) {
  if (hasDragCursor(item)) return item;
  const handles = [...item.querySelectorAll("*")].filter(
    (part) => hasDragCursor(part) && !hasDragCursor(parentElementOf(part)) && isRendered(part),
  );
  // A wider descendant is a child item, not a handle.
  const isHandle = handles.length === 1 && handles[0].getBoundingClientRect().width < MAX_HANDLE_PX;
  return isHandle ? handles[0] : item;
}

/** The element's index among its siblings, ignoring any placeholder that the drag inserted. @param {Element} element */
const siblingIndexOf = (element) =>
  siblingsOf(element)
    .filter((node) => node === element || siblingsAtGrab.has(node))
    .indexOf(element);

/** @param {Element | null} grabbed */
export function noteGrab(grabbed) {
  lastDrop = movedOnTheWay = null;
  // The grabbed element may be only the handle of the dragged item.
  const nearest = [...selfAndAncestors(grabbed)].slice(0, 4);
  siblingsAtGrab = new Set(nearest.flatMap(siblingsOf));
  grabbedAt = nearest.map((element) => ({
    element,
    list: parentElementOf(element),
    index: siblingIndexOf(element),
  }));
}

/** @param {Element | null} target */
export const noteDrop = (target) => (lastDrop = target);

/** The dragged item, if it has moved within its own list although `destination` is outside that list. @param {Element} destination */
function misplacedItem(destination) {
  const moved = grabbedAt.find(
    ({ element, list, index }) => parentElementOf(element) !== list || siblingIndexOf(element) !== index,
  );
  if (!moved?.list || parentElementOf(moved.element) !== moved.list) return null;
  return encloses(moved.list, destination) || encloses(destination, moved.list) ? null : moved.element;
}

/** Call before releasing the button. A sortable list moves the item to each position that the pointer passes. @param {Element} destination */
export function noteArrival(destination) {
  movedOnTheWay = misplacedItem(destination);
}

/** @param {Element} destination */
function wasDroppedOn(destination) {
  if (!lastDrop) return false;
  const grabbed = grabbedAt[0]?.element;
  // By the time of the drop, a sortable list has moved the dragged element under the pointer.
  const tookItsPlace = grabbed && (encloses(grabbed, lastDrop) || lastDrop === parentElementOf(grabbed));
  return encloses(destination, lastDrop) || !lastDrop.isConnected || tookItsPlace;
}

/** @param {Element} destination @param {boolean} isHtmlDrag @returns {"taken" | "refused" | "strayed"} */
export function outcomeOfDrag(destination, isHtmlDrag) {
  const strayed = movedOnTheWay !== null && misplacedItem(destination) === movedOnTheWay;
  const refused = isHtmlDrag && !wasDroppedOn(destination);
  noteGrab(null);
  return strayed ? "strayed" : refused ? "refused" : "taken";
}
