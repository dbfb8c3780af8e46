// Scrolling by an amount.

import { closestWhere, elementAt, encloses } from "./dom.js";
import { frameIdOf } from "./listeners.js";
import { matches, scrollOf } from "./native.js";
import { isModal } from "./states.js";

/** @param {Element} element @param {boolean} vertically */
function canScroll(element, vertically) {
  const style = getComputedStyle(element);
  const overflows = vertically
    ? element.scrollHeight > element.clientHeight
    : element.scrollWidth > element.clientWidth;
  return (
    overflows &&
    /auto|scroll/.test(vertically ? style.overflowY : style.overflowX) &&
    element !== document.documentElement
  );
}

export const pageBox = () => document.scrollingElement ?? document.documentElement;

/** Scrolls the page to its end, even behind a dialog, which `scrollByAmount` would scroll instead. Returns whether the page moved. */
export function scrollPageToEnd() {
  const page = pageBox();
  const before = scrollOf(page).top;
  page.scrollBy({ top: page.scrollHeight, behavior: "instant" });
  return scrollOf(page).top !== before;
}

/** @param {Element} element */
const clips = (element) => /hidden|clip/.test(getComputedStyle(element).overflowY);

/** @param {Element} element */
const fillsTheView = (element) =>
  element.clientWidth * element.clientHeight >= (innerWidth * innerHeight) / 2;

/** The panel or dialog to scroll instead of the page, since many applications keep the page itself still, or nearly. @param {Element} page @param {boolean} vertically @param {number} distance @param {boolean} entersFrames */
function panelInPlaceOf(page, vertically, distance, entersFrames) {
  const panel = closestWhere(
    elementAt(innerWidth / 2, innerHeight / 2),
    (outer) => canScroll(outer, vertically) || (entersFrames && frameIdOf(outer) !== undefined),
  );
  const range = vertically ? page.scrollHeight - page.clientHeight : page.scrollWidth - page.clientWidth;
  if (!panel || range <= 0) return panel;
  const isLocked =
    vertically && [document.documentElement, document.body].some((root) => root && clips(root));
  const isInDialog = closestWhere(panel, isModal) !== null;
  const { top } = scrollOf(page);
  const isAtItsEnd = vertically && (distance > 0 ? top >= range - 1 : top <= 0);
  return isLocked || isInDialog || (isAtItsEnd && fillsTheView(panel)) ? panel : null;
}

/** Dispatches a wheel event, and returns whether the page took it. A list with a custom scrollbar moves only for the wheel. @param {Element} element @param {number} deltaX @param {number} deltaY */
function takesWheel(element, deltaX, deltaY) {
  if (!closestWhere(element, (outer) => clips(outer) && !matches(outer, "html, body"))) return false;
  const { x, y, width, height } = element.getBoundingClientRect();
  const hit = elementAt(x + width / 2, y + height / 2);
  const wheel = new WheelEvent("wheel", { deltaX, deltaY, bubbles: true, cancelable: true, composed: true });
  return !(hit && encloses(element, hit) ? hit : element).dispatchEvent(wheel);
}

/**
 * Scrolls what a wheel over the element would scroll. For a frame, tells the engine to try inside the frame first.
 * @param {Element | null} element @param {number} dx @param {number} dy @param {boolean} entersFrames
 */
export function scrollByAmount(element, dx, dy, entersFrames) {
  const [page, vertically] = [pageBox(), dy !== 0];
  const around = element && closestWhere(element, (outer) => canScroll(outer, vertically));
  const box = (element ? around : panelInPlaceOf(page, vertically, dy || dx, entersFrames)) ?? page;
  const frame = entersFrames && frameIdOf(element ?? box);
  if (frame) return { by: "frame", frame };
  if (element && !around && takesWheel(element, dx, dy)) return { by: "wheel" };
  const before = scrollOf(box);
  box.scrollBy({ left: dx, top: dy, behavior: "instant" });
  const { left, top } = scrollOf(box);
  return {
    by: "box",
    x: Math.round(left),
    y: Math.round(top),
    maxY: box.scrollHeight - box.clientHeight,
    moved: left !== before.left || top !== before.top,
  };
}
