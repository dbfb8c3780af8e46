// Where elements are drawn, in the coordinates of this document's viewport.

import { hiddenRefusal } from "../aim.js";
import { closestWhere, elementAt, encloses, outwardFrom } from "../dom.js";
import { rememberedNode } from "../handlers.js";
import { closest } from "../native.js";
import { Refusal, heldElement, resolveRef } from "../resolve.js";
import { pageBox } from "../scroll.js";
import { boxesOf, isRendered } from "../visibility.js";
import { keepScroll } from "./still.js";

/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/** A taller element would reach under fixed bars, so it is taken from the page as it is at its top. */
const CLEAR_SHARE = 0.6;

/** How far left of its first view a page reaches, as one that runs from right to left does. Its `scrollX` is then negative. */
function reachToTheLeft() {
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
    viewport: { x: scrollX + reachToTheLeft(), y: scrollY, width: innerWidth, height: innerHeight },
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

/** The element's box, less what the scrolling elements around it cut off. @param {Element} element @returns {Box | null} */
function drawnBox(element) {
  const parts = isRendered(element) ? boxesOf(element) : [];
  const edge = (/** @type {"left" | "right" | "top" | "bottom"} */ side) => parts.map((part) => part[side]);
  let [left, top] = [Math.min(...edge("left")), Math.min(...edge("top"))];
  let [right, bottom] = [Math.max(...edge("right")), Math.max(...edge("bottom"))];
  let escapes = false;
  for (const outer of outwardFrom(element)) {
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

/** Brings the element into view, and tells what shows of it and how large it is. @param {number} entry */
export function targetBox(entry) {
  const { element } = resolveRef(entry);
  for (const outer of outwardFrom(element)) keepScroll(outer);
  // The middle is the same place however the page was scrolled, and is clear of fixed bars.
  const drawn = closestWhere(element, (outer) => outer.getClientRects().length > 0);
  drawn?.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const { width, height } = element.getBoundingClientRect();
  if (window === top && height > innerHeight * CLEAR_SHARE) scrollTo({ top: 0, behavior: "instant" });
  const box = drawnBox(element);
  if (!box) throw hiddenRefusal(element);
  return [box, width, height];
}

/** Where a frame's viewport is drawn, what of it shows, and its scale. @param {number} id */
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
