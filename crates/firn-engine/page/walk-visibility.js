// Works out an element's visibility during a walk, given what its ancestors hide.

import { shadowOf } from "./dom.js";
import { IS_PLAIN_BOX, POSITION } from "./style-cache.js";
import { firstElementOf, tagOf } from "./native.js";
import { tracked } from "./readings.js";
import {
  ALL_HIDDEN,
  SHOWN,
  TEXT_HIDDEN,
  hidingByBox,
  hidingByEffect,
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
 */
export function measureVisibility(scope, parent, isVisible) {
  const { element, styled, hasBox } = scope;
  if (!isVisible) {
    const style = styled.style();
    scope.visible = style.visibility === "visible";
    if (style.opacity === "0") scope.hiding = Math.max(scope.hiding, tracked(element, hidingOfTransparent));
  }
  scope.isPlainBox = hasBox && scope.hiding === SHOWN && styled.read(IS_PLAIN_BOX) === true;
  if (hasBox && !scope.isPlainBox) {
    const position = String(styled.read(POSITION));
    const escapes = position === "fixed" || (position === "absolute" && !parent.clipsAbsolute);
    if (escapes && isVisible) scope.hiding = SHOWN;
    if (position === "fixed" || scope.isFixed) scope.isFixed = styled.style().overflow === "visible";
    const isPositioned = position === "absolute" || position === "fixed";
    const hiding = isPositioned
      ? tracked(element, hidingOfPositioned)
      : tracked(element, hidingByCollapse) || hidingByEffect(styled.style());
    if (hiding > scope.hiding && !(hiding === TEXT_HIDDEN && standsInForDecoration(element)))
      scope.hiding = hiding;
    if (scope.hiding !== SHOWN && position !== "static") scope.clipsAbsolute = true;
  }
  return scope.visible && scope.hiding !== ALL_HIDDEN;
}

/** @param {Element} element */
const hidingOfTransparent = (element) => hidingByOpacity(element, getComputedStyle(element));

/** @param {Element} element */
const hidingOfPositioned = (element) => hidingByBox(element, getComputedStyle(element).position);

/** The part of the hiding of a box in the flow that depends on layout. @param {Element} element */
function hidingByCollapse(element) {
  const box = element.getBoundingClientRect();
  return box.width > 1 && box.height > 1 ? SHOWN : hidingByBox(element, "static", box);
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
  return tracked(element, () => {
    const box = element.getBoundingClientRect();
    const isAway = isFixed ? isOffScreen(box) : box.right + scrollX < -innerWidth;
    return box.width > 0 && box.height > 0 && isAway && !isMoving(element);
  });
}

/** Whether the element takes up room and shows nothing, as a closed menu often does. @param {StyledNode} styled */
export const isBlank = (styled) => styled.style().visibility !== "visible" && !mayShowInside(styled.element);

/** Whether the element is inert and clipped away. Inert content stays in the snapshot while it is visible. @param {Element} element */
export const isInertAndUnseen = (element) => element.hasAttribute("inert") && tracked(element, isClippedAway);

/** Whether screen-reader text stands beside `aria-hidden` decoration, and so is the only copy that a snapshot keeps. @param {Element} element */
function standsInForDecoration(element) {
  const siblings = [element.previousElementSibling, element.nextElementSibling];
  return siblings.some(
    (sibling) => sibling?.getAttribute("aria-hidden") === "true" && sibling.checkVisibility(),
  );
}
