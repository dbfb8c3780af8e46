// Where elements are drawn, in the coordinates of this document's viewport.

import { hiddenRefusal } from "../hit-target.js";
import { closestWhere, elementAt, encloses, selfAndAncestors } from "../dom.js";
import { rememberedNode } from "../listeners.js";
import { closest } from "../native.js";
import { Refusal, heldElement, resolveRef } from "../resolve.js";
import { pageBox } from "../scroll.js";
import { boxesOf, isRendered } from "../visibility.js";
import { saveScroll } from "./screenshot-setup.js";

/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/** An element taller than this fraction of the viewport would reach under fixed bars, so it is captured at scroll top. */
const TALL_FRACTION = 0.6;

/** How far a right-to-left page extends left of its initial view. Such a page's `scrollX` is negative. */
function leftOverflow() {
  const [page, { direction, writingMode }] = [
    pageBox(),
    getComputedStyle(document.body ?? document.documentElement),
  ];
  const growsLeft = writingMode === "horizontal-tb" ? direction === "rtl" : writingMode.endsWith("-rl");
  return page && growsLeft ? page.scrollWidth - page.clientWidth : 0;
}

export function view() {
  const page = pageBox();
  return {
    viewport: { x: scrollX + leftOverflow(), y: scrollY, width: innerWidth, height: innerHeight },
    page: {
      x: 0,
      y: 0,
      width: Math.max(page?.scrollWidth ?? 0, innerWidth),
      height: Math.max(page?.scrollHeight ?? 0, innerHeight),
    },
    ratio: devicePixelRatio,
    zoom: visualViewport?.scale ?? 1,
  };
}

/** The element's box, clipped by its ancestors' overflow. @param {Element} element @returns {Box | null} */
function drawnBox(element) {
  const parts = isRendered(element) ? boxesOf(element) : [];
  const edge = (/** @type {"left" | "right" | "top" | "bottom"} */ side) => parts.map((part) => part[side]);
  let [left, top] = [Math.min(...edge("left")), Math.min(...edge("top"))];
  let [right, bottom] = [Math.max(...edge("right")), Math.max(...edge("bottom"))];
  let escapes = false;
  for (const outer of selfAndAncestors(element)) {
    const { overflow, position, display } = getComputedStyle(outer);
    if (outer === document.body || outer === document.documentElement) break;
    escapes &&= position === "static";
    if (outer !== element && !escapes && overflow !== "visible" && !/^(inline|contents)$/.test(display)) {
      const limit = outer.getBoundingClientRect();
      [left, top] = [Math.max(left, limit.left), Math.max(top, limit.top)];
      [right, bottom] = [Math.min(right, limit.right), Math.min(bottom, limit.bottom)];
    }
    if (position === "fixed") break;
    escapes ||= position === "absolute";
  }
  return right > left && bottom > top ? { x: left, y: top, width: right - left, height: bottom - top } : null;
}

/** @param {Element} element @param {Box} box */
function isCovered(element, { x, y, width, height }) {
  return [0.5, 0.1, 0.9].every((share) => {
    const hit = elementAt(x + width * share, y + height * share);
    return hit && !encloses(element, hit) && !encloses(hit, element) && !closest(hit, "label");
  });
}

/** @param {number[]} entries @param {boolean} evenIfCovered */
export function shownBoxes(entries, evenIfCovered) {
  return entries.map((entry) => {
    const element = heldElement(entry);
    const box = drawnBox(element);
    return box && (evenIfCovered || !isCovered(element, box)) ? box : null;
  });
}

/** Scrolls the element into view, and returns its visible box and its full size. @param {number} entry */
export function targetBox(entry) {
  const { element } = resolveRef(entry);
  for (const outer of selfAndAncestors(element)) saveScroll(outer);
  // Centring gives the same position however the page was scrolled, and avoids fixed bars.
  const drawn = closestWhere(element, (outer) => outer.getClientRects().length > 0);
  drawn?.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const { width, height } = element.getBoundingClientRect();
  if (window === top && height > innerHeight * TALL_FRACTION) scrollTo({ top: 0, behavior: "instant" });
  const box = drawnBox(element);
  if (!box) throw hiddenRefusal(element);
  return [box, width, height];
}

/** The position, visible box and scale of a frame's viewport. @param {number} id */
export function frameBox(id) {
  const frame = rememberedNode(id);
  if (!(frame instanceof HTMLElement)) throw new Refusal("PAGE_CHANGED", "a frame was removed", "try again");
  const { x, y, width } = frame.getBoundingClientRect();
  const scale = width / (frame.offsetWidth || 1);
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  return {
    x: x + (frame.clientLeft + parseFloat(paddingLeft)) * scale,
    y: y + (frame.clientTop + parseFloat(paddingTop)) * scale,
    scale,
    shown: drawnBox(frame),
  };
}
