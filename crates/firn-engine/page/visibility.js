// Whether a person could see an element, beyond `display` and `visibility`.

import { closestWhere, renderedChildren, renderedParent, selfAndAncestors } from "./dom.js";
import { boxOfArea, imageOf } from "./image-maps.js";
import { closest, matches, tagOf } from "./native.js";

/** The levels of hiding, from least to most. `SHOWN` hides nothing. */
export const SHOWN = 0;
/** The element's text cannot be seen, but its controls still work: a transparent checkbox, a skip link. */
export const TEXT_HIDDEN = 1;
/** Nothing in the element can be seen or used, except content that is positioned out of it. */
export const ALL_HIDDEN = 2;

/** An offset beyond the reach of scrolling, as in the usual `left: -9999px`. */
const FAR_OFF_PX = -900;

/** @param {Element} element */
const isAnimating = (element) => element.getAnimations().some(({ playState }) => playState === "running");

/** @param {DOMRect} box */
export const isOffScreen = (box) =>
  box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight;

/** @param {CSSStyleDeclaration} style */
export const isTransparent = (style) => style.opacity === "0" || style.filter.includes("opacity(0)");

/** The level of hiding of a transparent element. @param {Element} element @param {CSSStyleDeclaration} style */
export function hidingByOpacity(element, style) {
  const fadesIn = isAnimating(element);
  // Many pages fade their sections in only as they are scrolled to.
  const awaitsScroll =
    style.transitionDuration !== "0s" &&
    style.position !== "absolute" &&
    style.position !== "fixed" &&
    element.getBoundingClientRect().top >= innerHeight;
  if (fadesIn || awaitsScroll) return SHOWN;
  return style.pointerEvents === "none" && tagOf(element) !== "input" ? ALL_HIDDEN : TEXT_HIDDEN;
}

/** The level of hiding that a clip path or a filter causes. @param {CSSStyleDeclaration} style */
export const hidingByEffect = ({ clipPath, filter }) =>
  /^inset\((50|100)%\)/.test(clipPath) || filter.includes("opacity(0)") ? TEXT_HIDDEN : SHOWN;

/** The level of hiding that a non-inline element's box causes. @param {Element} element @param {string} position */
export function hidingByBox(element, position, box = element.getBoundingClientRect()) {
  const { width, height } = box;
  const positioned = position === "absolute" || position === "fixed";
  const style = getComputedStyle(element);
  if (hidingByEffect(style) !== SHOWN) return TEXT_HIDDEN;
  if (!positioned && width > 1 && height > 1) return SHOWN;
  if (
    positioned &&
    (parseFloat(style.left) < FAR_OFF_PX || parseFloat(style.top) < FAR_OFF_PX) &&
    isOffScreen(box)
  ) {
    return TEXT_HIDDEN;
  }
  if (positioned && /^rect\((?:[01]px,? ?){4}\)$/.test(style.clip)) {
    return TEXT_HIDDEN;
  }
  if (width > 1 && height > 1) {
    return position === "fixed" && isFixedOffScreen(element, box) ? ALL_HIDDEN : SHOWN;
  }
  const clips =
    (width <= 1 && style.overflowX !== "visible") || (height <= 1 && style.overflowY !== "visible");
  const scaledAway =
    width * height === 0 &&
    (style.transform !== "none" || style.scale !== "none") &&
    element.clientWidth * element.clientHeight > 0;
  // The overflow of the root and the body belongs to the viewport.
  if (!(clips || scaledAway) || matches(element, "html, body, input") || isAnimating(element)) return SHOWN;
  return width > 0 && height > 0 ? TEXT_HIDDEN : ALL_HIDDEN;
}

/** Whether the element is a closed drawer: fixed outside the viewport, where no scrolling reaches. @param {Element} element @param {DOMRect} box */
function isFixedOffScreen(element, box) {
  const fixedToViewport = element instanceof HTMLElement && !element.offsetParent;
  const isBehindScrollbar = box.left >= (visualViewport?.width ?? innerWidth);
  return (
    innerWidth > 0 && (isOffScreen(box) || isBehindScrollbar) && fixedToViewport && !isAnimating(element)
  );
}

/** Whether an element's own text is drawn so that nobody can read it. @param {CSSStyleDeclaration} style */
export function hasInvisibleText(style) {
  const indent = style.getPropertyValue("text-indent");
  if (style.getPropertyValue("font-size") === "0px" || (indent !== "0px" && parseFloat(indent) < FAR_OFF_PX))
    return true;
  const color = style.getPropertyValue("color");
  return (
    color.endsWith(", 0)") &&
    color.startsWith("rgba") &&
    !style.backgroundClip.includes("text") &&
    style.textShadow === "none"
  );
}

/** Whether an ancestor clips the element away, as a carousel does its other slides. @param {Element} element */
export function isClippedAway(element) {
  const box = element.getBoundingClientRect();
  return (
    closestWhere(renderedParent(element), (outer) => {
      if (getComputedStyle(outer).overflowX === "visible") return false;
      const frame = outer.getBoundingClientRect();
      return box.left >= frame.right - 1 || box.right <= frame.left + 1;
    }) !== null
  );
}

/** Whether the element takes up room on the page, and is not hidden by `visibility`. @param {Element} element @returns {boolean} */
export function isRendered(element) {
  if (tagOf(element) === "option") return isRendered(closest(element, "select") ?? document.body);
  return boxesOf(element).length > 0;
}

/** The options that a select's list shows. Pages filter options by hiding some. @param {HTMLSelectElement} select */
export function offeredOptions(select) {
  const isHidden = (/** @type {Element | null} */ element) =>
    element !== null && (element.hasAttribute("hidden") || getComputedStyle(element).display === "none");
  return [...select.options].filter((option) => !isHidden(option) && !isHidden(closest(option, "optgroup")));
}

/** Whether an empty link is stretched over its card by generated content. @param {Element} link */
const isStretched = (link) =>
  ["::before", "::after"].some((pseudo) => getComputedStyle(link, pseudo).position === "absolute");

/** The rectangles of an element, or of its content if it has no area of its own. @param {Element} element @returns {DOMRect[]} */
export function boxesOf(element) {
  const hasArea = (/** @type {DOMRect} */ box) => box.width > 0 && box.height > 0;
  if (element instanceof HTMLAreaElement) {
    const image = imageOf(element);
    return image ? boxesOf(image).map((box) => boxOfArea(element, box)) : [];
  }
  const style = getComputedStyle(element);
  if (style.display !== "contents" && !element.checkVisibility({ visibilityProperty: true })) return [];
  const own = [...element.getClientRects()].filter(hasArea);
  if (own.length || style.overflow !== "visible") return own;
  if (element instanceof SVGGeometryElement && style.stroke !== "none") {
    // The box of a straight line leaves out its stroke.
    const { x, y, width, height } = element.getBoundingClientRect();
    return [new DOMRect(x - 0.5, y - 0.5, width + 1, height + 1)];
  }
  if (element instanceof HTMLAnchorElement && element.offsetParent && isStretched(element))
    return boxesOf(element.offsetParent);
  return renderedChildren(element).flatMap((child) => {
    if (child instanceof Element) return boxesOf(child);
    const range = new Range();
    range.selectNodeContents(child);
    return [...range.getClientRects()].filter(hasArea);
  });
}

/** Whether the element is inside a collapsed box. @param {Element} element */
export function isInCollapsedBox(element) {
  const isCollapsed = (/** @type {Element} */ outer) =>
    outer.getClientRects().length > 0 && hidingByBox(outer, getComputedStyle(outer).position) === ALL_HIDDEN;
  return !isSeen(element) && closestWhere(renderedParent(element), isCollapsed) !== null;
}

/** Whether a person could see the element, scrolling to it if need be. @param {Element} element */
export function isSeen(element) {
  if (!isRendered(element)) return false;
  let escapesClipping = false;
  for (const outer of selfAndAncestors(element)) {
    const style = getComputedStyle(outer);
    // Pages usually restyle a native control by making it transparent.
    const restyled = outer === element && matches(element, "input, select");
    if (isTransparent(style) && !restyled && hidingByOpacity(outer, style) !== SHOWN) return false;
    const hasBox = style.display !== "inline" && style.display !== "contents";
    if (hasBox && !escapesClipping && !restyled && hidingByBox(outer, style.position) !== SHOWN) return false;
    escapesClipping ||= style.position === "fixed";
  }
  return true;
}

const MOVING_PROPERTIES =
  /transform|translate|scale|rotate|left|right|top|bottom|inset|margin|padding|width|height|offset|flex|grid|gap/i;

/** Whether a finite animation is moving the element or an ancestor. @param {Element} element */
export function isMoving(element) {
  return (
    closestWhere(element, (outer) =>
      outer
        .getAnimations()
        .some(
          ({ playState, effect }) =>
            playState === "running" &&
            effect instanceof KeyframeEffect &&
            effect.getComputedTiming().endTime !== Infinity &&
            effect
              .getKeyframes()
              .some((frame) =>
                Object.keys(frame).some(
                  (name) => !/^(computedO|o)ffset$/.test(name) && MOVING_PROPERTIES.test(name),
                ),
              ),
        ),
    ) !== null
  );
}

/** Why an element cannot be seen, in words. @param {Element} element */
export function hiddenBy(element) {
  const undisplayed = closestWhere(element, (outer) => getComputedStyle(outer).display === "none");
  if (undisplayed)
    return undisplayed === element ? "it is not displayed" : "what contains it is not displayed";
  if (closest(element, "details:not([open])")) return "it is in a closed section";
  if (getComputedStyle(element).visibility !== "visible") return "its style hides it";
  if (closest(element, "[aria-hidden=true]") && isSeen(element))
    return "the page has set it aside as aria-hidden";
  return boxesOf(element).length ? "a box around it clips it away" : "it has no size";
}
