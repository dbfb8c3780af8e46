// Files that are dropped on an element, and whether the page took them.

import { closestWhere } from "./dom.js";
import { LISTENS, listenersOf } from "./listeners.js";
import { matches } from "./native.js";

/** The latest event of each type. @type {Map<string, Event>} */
const dragEvents = new Map();

const noteDragEvent = (/** @type {Event} */ event) => void dragEvents.set(event.type, event);

/** Whether the element or an ancestor listens for drops. @param {Element} element */
export const listensForDrops = (element) =>
  !matches(element, "button, a, label, [role=button]") &&
  closestWhere(
    element,
    (outer) =>
      !matches(outer, "html, body") &&
      (listenersOf(outer) & (LISTENS.drop | LISTENS.everything)) === LISTENS.drop,
  ) !== null;

export function watchDrop() {
  dragEvents.clear();
  for (const type of ["dragover", "drop"]) addEventListener(type, noteDragEvent, { capture: true });
}

/** Whether the page accepted the drag event, which pages signal by cancelling it. @param {"dragover" | "drop"} type */
export const tookDragEvent = (type) => dragEvents.get(type)?.defaultPrevented === true;
