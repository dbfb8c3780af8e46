// Detects whether an action made a visible change that no line of a snapshot shows.

import { encloses, focusedElement, outwardFrom } from "./dom.js";
import { takesText } from "./fields.js";
import { closest, parentElementOf, scrollOf } from "./native.js";
import { isOffScreen } from "./visibility.js";

const MOST_RECORDS = 200;
const SIGNS = [
  "scroll",
  "transitionrun",
  "animationstart",
  "play",
  "pause",
  "volumechange",
  "fullscreenchange",
];
const TWEENED = /opacity: 0[.;]|(?=.*overflow: hidden).*height: [\d.]+px/;
const UNDRAWN_ATTRIBUTE = /^(tabindex|id|for|name|title|aria-(describedby|controls|activedescendant))$/;

/** @type {{ target: Element | null, focus: Element | null, trace: string, records: MutationRecord[], hasSign: boolean } | null} */
let looking = null;

const restyling = new MutationObserver((records) => {
  looking?.records.push(...records.slice(0, MOST_RECORDS));
  if (!looking || looking.records.length >= MOST_RECORDS) restyling.disconnect();
});

/** A fingerprint of what changes without a DOM mutation: style rules, animations and scroll positions. @param {Element | null} target */
function traceAround(target) {
  const sheets = [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) =>
    sheet.href ? sheet.disabled : sheet.cssRules.length,
  );
  const scripted = document.getAnimations().filter((animation) => animation.constructor === Animation).length;
  return JSON.stringify([sheets, scripted, scrollX, scrollY, ...[...outwardFrom(target)].map(scrollOf)]);
}

/** Notes an event that shows a change. Ignores the target, its ancestors and its descendants, which react to hovering and scrolling. @param {Event} event */
function noteSign({ target }) {
  const own = looking?.target;
  if (looking && target instanceof Element && !(own && (encloses(target, own) || encloses(own, target))))
    looking.hasSign = true;
}

/** Starts watching for visual changes. Call just before the input. @param {Element | null} target @param {ShadowRoot[]} shadowRoots */
export function watchLook(target, shadowRoots) {
  restyling.disconnect();
  looking = { target, focus: focusedElement(), trace: traceAround(target), records: [], hasSign: false };
  for (const root of [document, ...shadowRoots])
    restyling.observe(root, { subtree: true, childList: true, characterData: true, attributeOldValue: true });
  for (const type of SIGNS) addEventListener(type, noteSign, { capture: true, passive: true });
}

export function stopWatchingLook() {
  restyling.disconnect();
  looking = null;
}

/** @param {Node} node */
function isDrawn(node) {
  const element = node instanceof Element ? node : parentElementOf(node);
  return element !== null && (element.checkVisibility() || closest(element, "head") !== null);
}

/** @param {MutationRecord[]} records */
function leftTraces(records) {
  /** @type {Map<Node, Set<string>>} */
  const asked = new Map();
  return records.some(({ target, attributeName, oldValue, addedNodes, removedNodes }) => {
    if (!attributeName || !(target instanceof Element))
      return (
        isDrawn(target) &&
        (addedNodes.length === 0 || removedNodes.length > 0 || [...addedNodes].some(isDrawn))
      );
    const names = asked.get(target) ?? new Set();
    const isFirst = !names.has(attributeName);
    asked.set(target, names.add(attributeName));
    const differs = isFirst && oldValue !== target.getAttribute(attributeName);
    return differs && !UNDRAWN_ATTRIBUTE.test(attributeName) && isDrawn(parentElementOf(target) ?? target);
  });
}

/** The elements that a script may be sliding or fading, frame by frame, as jQuery does. */
export function tweenedElements() {
  looking?.records.push(...restyling.takeRecords());
  const styled = (looking?.records ?? []).flatMap(({ target, attributeName }) =>
    attributeName === "style" ? target : [],
  );
  return [...new Set(/** @type {Element[]} */ (styled))].filter(
    (element) => TWEENED.test(element.getAttribute("style") ?? "") && element.checkVisibility(),
  );
}

/** Whether the page may look different since the action. Also true if that cannot be known, as with a canvas in view. */
export function mayLookDifferent() {
  if (!looking) return false;
  const { target, focus, trace, records, hasSign } = looking;
  const focused = focusedElement();
  const isInView = (/** @type {Element} */ canvas) =>
    canvas.checkVisibility() && !isOffScreen(canvas.getBoundingClientRect());
  return (
    hasSign ||
    trace !== traceAround(target) ||
    (focused !== null && focused !== focus && takesText(focused)) ||
    records.length >= MOST_RECORDS ||
    leftTraces([...records, ...restyling.takeRecords()]) ||
    [...document.querySelectorAll("canvas")].some(isInView)
  );
}
