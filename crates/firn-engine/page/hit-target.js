// Finds the points at which a pointer event would hit an element.

import { closestWhere, elementAt, encloses, labelsOf, normalizeText, selfAndAncestors } from "./dom.js";
import { LISTENS, listenersOf } from "./listeners.js";
import { imageOf } from "./image-maps.js";
import { nameOf } from "./accessible-name.js";
import { matches, parentElementOf, scrollOf, textOf } from "./native.js";
import { captionBoxes, isOnSubtarget, mayHaveSubtargets } from "./subtargets.js";
import { Refusal, summaryOf } from "./resolve.js";
import { CONTROL_ROLES, roleOf } from "./roles.js";
import { currentOutline, hasChanged } from "./snapshot.js";
import { boxesOf, hiddenBy, isMoving, isOffScreen } from "./visibility.js";
import { isInert } from "./states.js";
import { nextFrame } from "./timers.js";

/** @typedef {[x: number, y: number]} Point */

/** Fractions of a box's width and height to try, from the middle outward. */
const SAMPLE_FRACTIONS = [0.5, 0.3, 0.7, 0.12, 0.88, 0.03, 0.97];
/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ["center", "end", "start"];
/** Scroll offsets from the centre, as fractions of the view, for when sticky elements cover the centre and both ends. */
const SCROLL_SHIFTS = [
  [0, -0.25],
  [0, 0.25],
  [-0.35, 0],
  [0.35, 0],
];

/** The wrapper that takes clicks for a combobox's input, since drop-downs often draw their value over the input. @param {Element} input */
function comboboxWrapperOf(input) {
  const { height, right } = input.getBoundingClientRect();
  const isOffLeft = right < -innerWidth;
  const fits = (/** @type {Element} */ outer) =>
    outer.getBoundingClientRect().height <= height + 16 &&
    outer.querySelectorAll("input, select, a").length === 1;
  const around = [...selfAndAncestors(input)].slice(1, 4);
  return isOffLeft ? around.slice(0, 1) : around.filter(fits).slice(-1);
}

/** The element, and the labels that pass a click on to it. @param {Element} element */
export function clickSurfacesOf(element) {
  if (matches(element, "input[role=combobox]")) return [element, ...comboboxWrapperOf(element)];
  const restyled = matches(element, "input[type=checkbox], input[type=radio], input[type=file]");
  if (!restyled) return [element];
  // A checkbox without a label is often drawn by its wrapper, which then takes the click for it.
  const wrapper = parentElementOf(element);
  const wraps =
    wrapper &&
    wrapper.querySelectorAll("input, button, a").length === 1 &&
    wrapper.clientWidth <= 80 &&
    wrapper.clientHeight <= 60;
  return [element, ...labelsOf(element), ...(wraps ? [wrapper] : [])];
}

/** @param {Element} element */
const listensForClick = (element) => (listenersOf(element) & LISTENS.click) !== 0;

/**
 * Whether `inner` would intercept a click that is meant for its ancestor `outer`.
 * @param {Element} inner @param {Element} outer
 * @param {boolean} strict Whether a control that is all of `outer`'s content counts too.
 */
function interceptsClick(inner, outer, strict) {
  const role = roleOf(inner);
  const listens = listensForClick(inner) && !CONTROL_ROLES.has(roleOf(outer));
  if (!CONTROL_ROLES.has(role) && role !== "iframe" && !listens) return false;
  if (role === "gridcell" || (outer instanceof HTMLLabelElement && outer.control === inner)) return false;
  const text = normalizeText(textOf(outer));
  // A wrapper around a single control is that control.
  const [innerName, outerName] = [nameOf(inner, role).text, nameOf(outer, roleOf(outer), false).text];
  const namesDiffer = innerName !== "" && outerName !== "" && innerName !== outerName;
  const isWholeContent =
    !strict &&
    !namesDiffer &&
    normalizeText(textOf(inner)) === text &&
    (text !== "" || outer.querySelectorAll("a, button, input, select").length <= 1);
  return (
    !isWholeContent &&
    !(
      matches(outer, "[role=combobox], [role=checkbox], [role=radio], [role=switch]") &&
      matches(inner, "input")
    )
  );
}

/**
 * Whether a pointer event on `hit` counts as one on `element`.
 * @param {Element | null} hit @param {Element} element @param {boolean} clicks False for hovering and dropping, where any part will do.
 */
export function isHitOn(hit, element, clicks, strict = false) {
  const path = [...selfAndAncestors(hit)];
  return clickSurfacesOf(element).some((surface) => {
    const depth = path.indexOf(surface);
    // Text that is slotted straight into a shadow tree is hit as its host.
    if (depth < 0) return hit !== null && (isSlottedTextOf(hit, surface) || isShapeUnder(hit, surface));
    return (
      !clicks ||
      !path.slice(0, depth).some((inner) => inner !== element && interceptsClick(inner, surface, strict))
    );
  });
}

/** A diagram's label lets the pointer through to the shape that it is drawn on. @param {Element} shape @param {Element} label */
const isShapeUnder = (shape, label) =>
  label instanceof SVGTextContentElement &&
  shape instanceof SVGGeometryElement &&
  getComputedStyle(label).pointerEvents === "none" &&
  [...selfAndAncestors(label)]
    .slice(1, 4)
    .some((group) => matches(group, "g") && group === parentElementOf(shape));

/** @param {Element} host @param {Element} surface */
function isSlottedTextOf(host, surface) {
  const root = surface.getRootNode();
  const slots = [...surface.querySelectorAll("slot")];
  return (
    root instanceof ShadowRoot &&
    root.host === host &&
    slots.some((slot) => slot.assignedNodes().some((node) => node instanceof Text))
  );
}

/** @param {Element} element */
const allBoxes = (element) => clickSurfacesOf(element).flatMap(boxesOf);

/** Points in the viewport, best first. @param {DOMRect[]} boxes @returns {Generator<Point>} */
function* pointsIn(boxes) {
  const visible = boxes
    .filter((box) => !isOffScreen(box))
    .slice(0, 8)
    .map((box) => {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      return {
        left,
        top,
        width: Math.min(box.right, innerWidth) - left,
        height: Math.min(box.bottom, innerHeight) - top,
      };
    });
  for (const down of SAMPLE_FRACTIONS) {
    for (const across of SAMPLE_FRACTIONS) {
      for (const { left, top, width, height } of visible) {
        const point = [left + width * across, top + height * down];
        // Events carry whole pixels, so aim at one wherever the box has room.
        yield /** @type {Point} */ (width > 3 && height > 3 ? point.map(Math.round) : point);
      }
    }
  }
}

/** @param {Element} element @param {boolean} clicks @param {number} wanted */
function reachablePoints(element, clicks, wanted) {
  // If there is room, a click avoids a control that the element wraps, and anything that only looks like a control.
  const avoidsControl = clicks && (listensForClick(element) || matches(element, "a[href]"));
  const avoidsParts = clicks && mayHaveSubtargets(element);
  /** @type {((hit: Element | null) => boolean)[]} */
  const hitTests = (avoidsControl ? [true, false] : [false]).flatMap((strict) => {
    const counts = (/** @type {Element | null} */ hit) => isHitOn(hit, element, clicks, strict);
    return avoidsParts ? [(hit) => counts(hit) && !isOnSubtarget(hit, element), counts] : [counts];
  });
  /** @type {Point[]} */
  const points = [];
  const boxes = [...captionBoxes(element), ...allBoxes(element)];
  for (const accepts of hitTests) {
    for (const point of pointsIn(boxes)) {
      if (accepts(elementAt(...point)) && points.push(point) === wanted) break;
    }
    if (points.length) break;
  }
  return points;
}

/**
 * Refuses an element that is moving. Checks only if movement is likely; otherwise the input guard is enough.
 * @param {Element} element @param {boolean} suspect
 */
export async function requireStable(element, suspect) {
  if (!suspect && !hasChanged() && !isMoving(element)) return;
  // Compare centres, so that an element which only pulses counts as stable.
  const centres = () =>
    String(
      allBoxes(element).map(({ x, y, width, height }) => [x + width / 2, y + height / 2].map(Math.round)),
    );
  await nextFrame();
  const before = centres();
  await nextFrame();
  if (centres() !== before || isMoving(element)) {
    throw new Refusal("TARGET_MOVING", "{} keeps moving", "wait for it to stop", {
      parts: [summaryOf(element)],
    });
  }
}

/** @param {Element} element */
export function hiddenRefusal(element) {
  const parts = [summaryOf(element)];
  const boxes = boxesOf(element);
  if (boxes.length && boxes.every(isOffScreen)) {
    const [{ left, top }] = boxes;
    const side =
      top >= innerHeight ? "below" : left >= innerWidth ? "right of" : top < 0 ? "above" : "left of";
    const cause = `{} is not visible: it lies ${side} the viewport, where no scrolling reaches`;
    return new Refusal("TARGET_HIDDEN", cause, "open the panel that holds it, or resize the tab", { parts });
  }
  const cause = `{} is not visible: ${hiddenBy(element)}`;
  return new Refusal("TARGET_HIDDEN", cause, "open what contains it, or take a new snapshot", { parts });
}

/** The refusal for a covered element, which names the covering element and its controls. @param {Element} element @param {Element} hit */
export function coveredRefusal(element, hit) {
  const { controls } = currentOutline();
  const layers = [...selfAndAncestors(hit)].filter((outer) => !encloses(outer, element));
  const isLayer = (/** @type {Element} */ outer) =>
    /fixed|sticky|absolute/.test(getComputedStyle(outer).position);
  const cover = layers.findLast(isLayer) ?? layers[0] ?? hit;
  // A backdrop is empty, so name the dialog in front of the backdrop instead.
  const dialog = controls.findLast(
    (item) => item.role.endsWith("dialog") && !encloses(item.scope.element, element),
  )?.scope.element;
  const obstacle = dialog && (textOf(cover).trim() === "" || encloses(cover, dialog)) ? dialog : cover;
  const inside = controls.filter(
    (item) =>
      CONTROL_ROLES.has(item.role) && item.node !== obstacle && encloses(obstacle, item.scope.element),
  );
  const offered = [
    ...inside.filter(({ role }) => role === "button"),
    ...inside.filter(({ role }) => role !== "button"),
  ]
    .slice(0, 4)
    .map(({ node }) => summaryOf(/** @type {Element} */ (node)));
  const cause = offered.length ? "{} is covered by {}, which has {}" : "{} is covered by {}";
  const parts = [summaryOf(element), summaryOf(obstacle), offered];
  return new Refusal("TARGET_COVERED", cause, "dismiss what covers it, then try again", { parts });
}

/** @param {Element} element */
export const inertRefusal = (element) =>
  new Refusal("TARGET_DISABLED", "{} is inert", "do what the page wants first", {
    parts: [summaryOf(element)],
  });

/** The refusal that says why no point hits the element. @param {Element} element */
function unreachableRefusal(element) {
  const [point] = pointsIn(allBoxes(element));
  const hit = point ? elementAt(...point) : null;
  const modal = document.querySelector("dialog:modal");
  const parts = [summaryOf(element)];
  if (modal && !encloses(modal, element)) return coveredRefusal(element, modal);
  if (isInert(element)) return inertRefusal(element);
  if (hit && encloses(element, hit)) {
    return new Refusal("TARGET_COVERED", "{} is filled by other controls, such as {}", "click one of those", {
      parts: [...parts, summaryOf(hit)],
    });
  }
  if (hit && !encloses(hit, element)) return coveredRefusal(element, hit);
  if (getComputedStyle(element).pointerEvents === "none") {
    return new Refusal("TARGET_DISABLED", "{} takes no pointer input", "do what the page wants first", {
      parts,
    });
  }
  return hiddenRefusal(element);
}

/** @param {Element} element */
const mayScroll = (element) =>
  element === document.scrollingElement || /auto|scroll/.test(getComputedStyle(element).overflow);

/**
 * Scrolls as little as it takes, and returns up to `wanted` points that reach the element.
 * @param {Element} element
 * @param {{ clicks: boolean, wanted: number, scroll: number | null }} options `scroll` forces one of the alignments.
 */
export function findHitPoints(element, { clicks, wanted, scroll }) {
  const surface = clickSurfacesOf(element).findLast((one) => boxesOf(one).length > 0);
  if (!surface) throw hiddenRefusal(element);
  const drawn = (surface instanceof HTMLAreaElement && imageOf(surface)) || surface;
  const scrolled = closestWhere(drawn, (outer) => outer.getClientRects().length > 0) ?? surface;
  const scrollTo = (/** @type {ScrollLogicalPosition} */ block) =>
    scrolled.scrollIntoView({ block, inline: block === "center" ? block : "nearest", behavior: "instant" });
  const offsets = [...selfAndAncestors(drawn)].map((outer) => ({ outer, ...scrollOf(outer) }));
  if (scroll !== null) scrollTo(ALIGNMENTS[scroll % ALIGNMENTS.length]);
  let points = reachablePoints(element, clicks, wanted);
  /** @type {Refusal | undefined} */
  let refusal;
  for (const block of ALIGNMENTS) {
    if (points.length) return points;
    scrollTo(block);
    points = reachablePoints(element, clicks, wanted);
    if (!points.length) refusal ??= unreachableRefusal(element);
  }
  for (const [across, down] of SCROLL_SHIFTS) {
    if (points.length) return points;
    scrollTo("center");
    for (const { outer } of offsets.slice(1).filter(({ outer }) => mayScroll(outer)))
      outer.scrollBy({
        left: across * outer.clientWidth,
        top: down * outer.clientHeight,
        behavior: "instant",
      });
    points = reachablePoints(element, clicks, wanted);
  }
  if (points.length) return points;
  for (const { outer, left, top } of offsets) outer.scrollTo({ left, top, behavior: "instant" });
  throw refusal;
}

/** For each point, whether it hits this frame element. Refuses if no point does. @param {Element} frame @param {Point[]} points */
export function passesThrough(frame, points) {
  const hits = points.map((point) => elementAt(...point));
  const cover = hits.find((hit) => hit !== null);
  if (hits.includes(frame)) return hits.map((hit) => hit === frame);
  throw cover && !encloses(cover, frame) ? coveredRefusal(frame, cover) : hiddenRefusal(frame);
}
