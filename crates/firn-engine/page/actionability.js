// Actionability checks: what must be true of an element before an action on it.

import { clickSurfacesOf, coveredRefusal, hiddenRefusal, inertRefusal } from "./hit-target.js";
import { closestWhere, elementAt, encloses } from "./dom.js";
import { coversViewport } from "./modal.js";
import { closest, matches, openShadowOf } from "./native.js";
import { Refusal, resolveRef, summaryOf } from "./resolve.js";
import { isDisabled, isInert } from "./states.js";
import { boxesOf } from "./visibility.js";

/** @param {Element} element */
export function requireEnabled(element) {
  if (isDisabled(element)) {
    throw new Refusal("TARGET_DISABLED", "{} is disabled", "do what enables it first", {
      parts: [summaryOf(element)],
    });
  }
}

/** The modal dialog that makes the element inert, if any. @param {Element} element */
export function blockingModal(element) {
  const modal = [...document.querySelectorAll("dialog:modal")];
  return modal.some((dialog) => encloses(dialog, element)) ? undefined : modal[0];
}

/** The modal dialog or full-page overlay that blocks the element. A floating label or a suggestion list does not count. @param {Element} element */
function blockingOverlay(element) {
  const modal = blockingModal(element);
  if (modal) return modal;
  const [box] = clickSurfacesOf(element).flatMap(boxesOf);
  const inView = (/** @type {number} */ at, /** @type {number} */ size) =>
    Math.min(Math.max(at, 0), size - 1);
  const hit =
    box && elementAt(inView(box.x + box.width / 2, innerWidth), inView(box.y + box.height / 2, innerHeight));
  if (!hit || encloses(element, hit)) return null;
  const ownLayer = closestWhere(element, (outer) => getComputedStyle(outer).position === "fixed");
  const inViewport = box.top >= 0 && box.bottom <= innerHeight;
  // A field scrolled out of its own dialog is not behind that dialog's backdrop.
  if (ownLayer && !inViewport) return null;
  return (
    closestWhere(hit, (outer) => {
      return (
        coversViewport(outer) &&
        !encloses(outer, element) &&
        /fixed|absolute/.test(getComputedStyle(outer).position)
      );
    }) && hit
  );
}

/** For input without the pointer: scrolls the element into view, and refuses it if it is hidden, blocked or inert. @param {Element} element */
export function requireReachable(element) {
  const surface = clickSurfacesOf(element).find((one) => boxesOf(one).length > 0);
  if (!surface) throw hiddenRefusal(element);
  surface.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const overlay = blockingOverlay(element);
  if (overlay) throw coveredRefusal(element, overlay);
  if (isInert(element)) throw inertRefusal(element);
}

/** The ref's element, if it may be acted on. @param {number} entry */
export function usableElement(entry) {
  const { element, withheld } = resolveRef(entry);
  if (!withheld) return element;
  const overlay = blockingOverlay(element);
  throw overlay ? coveredRefusal(element, overlay) : hiddenRefusal(element);
}

/** The control that an element stands for: a label's, or the only one in a wrapper. @param {Element} element @param {string} selector */
export function controlFor(element, selector) {
  if (matches(element, selector)) return element;
  const labelled = /** @type {HTMLLabelElement | null} */ (closest(element, "label"))?.control;
  const inside = [
    ...element.querySelectorAll(selector),
    ...(openShadowOf(element)?.querySelectorAll(selector) ?? []),
  ];
  return labelled && matches(labelled, selector) ? labelled : inside.length === 1 ? inside[0] : element;
}
