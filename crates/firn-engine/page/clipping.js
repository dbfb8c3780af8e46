// How much of an element's content its ancestors leave visible, at any scroll position.
import { selfAndAncestors } from "./dom.js";
import { LISTENS, listenersOf } from "./listeners.js";
import { matches } from "./native.js";
import { ALL_HIDDEN, hidingByBox } from "./visibility.js";

/** @typedef {{ left: number, right: number, top: number, bottom: number }} Area */
/** The visible area for in-flow, absolute and fixed content. @typedef {{ flow: Area, absolute: Area, fixed: Area }} Clip */

/** @type {Area} */
export const EVERYWHERE = { left: -Infinity, right: Infinity, top: -Infinity, bottom: Infinity };
/** @type {Area} */
export const NOWHERE = { left: 0, right: 0, top: 0, bottom: 0 };
/** @type {Clip} */
export const UNCLIPPED = { flow: EVERYWHERE, absolute: EVERYWHERE, fixed: EVERYWHERE };

/** The fraction of a box's width and height that must be visible for the box to count as legible. */
const LEGIBLE_SHARE = 0.3;
const LEGIBLE_PX = 6;

/** @param {DOMRect} box @param {Area} area */
export function showsIn(box, area) {
  const across = Math.min(box.right, area.right) - Math.max(box.left, area.left);
  const down = Math.min(box.bottom, area.bottom) - Math.max(box.top, area.top);
  const least = (/** @type {number} */ size) => Math.min(size * LEGIBLE_SHARE, LEGIBLE_PX);
  return across > least(box.width) && down > least(box.height);
}

/** @param {Area} around @param {Element} element @param {CSSStyleDeclaration} style @returns {Area} */
function cutByOverflow(around, element, { overflowX, overflowY }) {
  // The overflow of the root and the body belongs to the viewport.
  if ((overflowX === "visible" && overflowY === "visible") || matches(element, "html, body")) return around;
  const box = element.getBoundingClientRect();
  if (around !== EVERYWHERE && !showsIn(box, around)) return NOWHERE;
  // A scroll bar that a script draws, as perfect-scrollbar does, moves a box whose overflow is hidden.
  if (listenersOf(element) & LISTENS.wheel && !(listenersOf(element) & LISTENS.everything)) return EVERYWHERE;
  /** @param {string} overflow @param {"left" | "top"} start @param {"right" | "bottom"} end */
  const span = (overflow, start, end) => {
    if (overflow === "visible") return [around[start], around[end]];
    if (overflow === "auto" || overflow === "scroll") return [-Infinity, Infinity];
    return [Math.max(box[start], around[start]), Math.min(box[end], around[end])];
  };
  const [[left, right], [top, bottom]] = [span(overflowX, "left", "right"), span(overflowY, "top", "bottom")];
  return { left, right, top, bottom };
}

/** @param {CSSStyleDeclaration} style */
const holdsFixedContent = ({ transform, translate, scale, filter, contain }) =>
  [transform, translate, scale, filter].some((value) => value !== "none") ||
  /paint|layout|strict|content/.test(contain);

/**
 * The clip for an element's content.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {Clip} outer
 * @param {boolean} atEdges Whether overflow clips at every edge; if false, only a collapsed box clips.
 * @returns {Clip}
 */
export function clipInside(element, style, outer, atEdges) {
  const { display, position } = style;
  if (display === "inline" || display === "contents") return outer;
  const escapes = position === "fixed" || position === "absolute";
  const base = escapes && matches(element, ":modal, :popover-open") ? UNCLIPPED : outer;
  let flow = escapes ? base[position] : base.flow;
  if (hidingByBox(element, position) === ALL_HIDDEN) flow = NOWHERE;
  else if (atEdges) flow = cutByOverflow(flow, element, style);
  if (flow === base.flow && flow === base.absolute && flow === base.fixed) return base;
  if (holdsFixedContent(style)) return { flow, absolute: flow, fixed: flow };
  return { flow, absolute: position === "static" ? base.absolute : flow, fixed: base.fixed };
}

/** The clip for an element's content, or for the whole page if the element is null. @param {Element | null} element */
export const clipOf = (element, atEdges = true) =>
  [...selfAndAncestors(element)].reduceRight(
    (clip, outer) => clipInside(outer, getComputedStyle(outer), clip, atEdges),
    UNCLIPPED,
  );

/** The words of a text node that are visible in the area. Each clipped word becomes a space. @param {Text} node @param {Area} area */
export function wordsShownIn(node, area) {
  if (area === EVERYWHERE || !node.data.trim()) return node.data;
  const range = new Range();
  range.selectNodeContents(node);
  const whole = range.getBoundingClientRect();
  const overhang = Math.max(
    area.left - whole.left,
    whole.right - area.right,
    area.top - whole.top,
    whole.bottom - area.bottom,
  );
  if (overhang <= 1) return node.data;
  return node.data.replace(/\S+/g, (word, start) => {
    range.setStart(node, start);
    range.setEnd(node, start + word.length);
    return [...range.getClientRects()].some((box) => showsIn(box, area)) ? word : " ";
  });
}
