// Works out an element's visibility during a walk, given what its ancestors hide.

import { shadowOf } from "./dom.js";
import { IS_PLAIN_BOX, POSITION } from "./style-cache.js";
import { firstElementOf, tagOf } from "./native.js";
import {
  ALL_HIDDEN,
  SHOWN,
  TEXT_HIDDEN,
  hidingByBox,
  hidingByOpacity,
  isClippedAway,
  isMoving,
  isOffScreen,
} from "./visibility.js";

/** @import { StyledNode } from "./style-cache.js" */
/** @import { Scope } from "./outline.js" */

/**
 * Sets the scope's visibility, and returns whether the element may have a snapshot line.
 * @param {Scope} scope @param {Scope} parent @param {boolean} isVisible Whether the element is neither hidden nor transparent.
 * @param {boolean} hasBox @param {number | null} viewHeight The viewport's height, or null if `inView` is not needed.
 */
export function measureVisibility(scope, parent, isVisible, hasBox, viewHeight) {
  const { element, styled } = scope;
  if (!isVisible) {
    const style = styled.style();
    scope.visible = style.visibility === "visible";
    if (style.opacity === "0") scope.hiding = Math.max(scope.hiding, hidingByOpacity(element, style));
  }
  scope.isPlainBox = hasBox && scope.hiding === SHOWN && styled.read(IS_PLAIN_BOX) === true;
  if (hasBox && (viewHeight !== null || !scope.isPlainBox)) {
    const position = scope.isPlainBox ? "static" : String(styled.read(POSITION));
    const escapes = position === "fixed" || (position === "absolute" && !parent.clipsAbsolute);
    if (escapes && isVisible) scope.hiding = SHOWN;
    if (!scope.isPlainBox && (position === "fixed" || scope.isFixed))
      scope.isFixed = styled.style().overflow === "visible";
    const box = element.getBoundingClientRect();
    const hiding = hidingByBox(element, position, box);
    if (hiding > scope.hiding && !(hiding === TEXT_HIDDEN && standsInForDecoration(element)))
      scope.hiding = hiding;
    if (scope.hiding !== SHOWN && position !== "static") scope.clipsAbsolute = true;
    if (viewHeight !== null) scope.inView = box.bottom >= 0 && box.top < viewHeight;
  }
  return scope.visible && scope.hiding !== ALL_HIDDEN;
}

const VISIBLE = { visibilityProperty: true };

/** Whether a descendant of an element under `visibility: hidden` may be visible again. @param {Element} element @returns {boolean} */
function mayShowInside(element) {
  if (shadowOf(element) || tagOf(element) === "slot") return true;
  for (let child = firstElementOf(element); child; child = child.nextElementSibling) {
    const mayShow = child.checkVisibility()
      ? child.checkVisibility(VISIBLE) || mayShowInside(child)
      : getComputedStyle(child).display === "contents";
    if (mayShow) return true;
  }
  return false;
}

/** Whether a control lies where no scrolling brings it into view. @param {Scope} scope */
export function isOutOfReach({ element, isFixed, hiding }) {
  if (!isFixed && hiding === SHOWN) return false;
  const box = element.getBoundingClientRect();
  return (
    box.width > 0 &&
    box.height > 0 &&
    (isFixed ? isOffScreen(box) : box.right + scrollX < -innerWidth) &&
    !isMoving(element)
  );
}

/** Whether the element takes up room and shows nothing, as a closed menu often does. @param {StyledNode} styled */
export const isBlank = (styled) => styled.style().visibility !== "visible" && !mayShowInside(styled.element);

/** Whether the element is inert and clipped away. Inert content stays in the snapshot while it is visible. @param {Element} element */
export const isInertAndUnseen = (element) => element.hasAttribute("inert") && isClippedAway(element);

/** Whether screen-reader text stands beside `aria-hidden` decoration, and so is the only copy that a snapshot keeps. @param {Element} element */
function standsInForDecoration(element) {
  const siblings = [element.previousElementSibling, element.nextElementSibling];
  return siblings.some(
    (sibling) => sibling?.getAttribute("aria-hidden") === "true" && sibling.checkVisibility(),
  );
}
