// Detects whether an action made a visible change that no line of a snapshot shows.

import { encloses, focusedElement, selfAndAncestors } from "./dom.js";
import { takesText } from "./fields.js";
import { closest, parentElementOf, scrollOf } from "./native.js";
import { isOffScreen } from "./visibility.js";

const MOST_RECORDS = 200;
const VISUAL_EVENTS = [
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

/** @type {{ target: Element | null, focus: Element | null, fingerprint: string, records: MutationRecord[], hasVisualEvent: boolean } | null} */
let visualWatch = null;

const visualObserver = new MutationObserver((records) => {
  visualWatch?.records.push(...records.slice(0, MOST_RECORDS));
  if (!visualWatch || visualWatch.records.length >= MOST_RECORDS) visualObserver.disconnect();
});

/** A fingerprint of what changes without a DOM mutation: style rules, animations and scroll positions. @param {Element | null} target */
function fingerprintOf(target) {
  const sheets = [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) =>
    sheet.href ? sheet.disabled : sheet.cssRules.length,
  );
  const scripted = document.getAnimations().filter((animation) => animation.constructor === Animation).length;
  return JSON.stringify([sheets, scripted, scrollX, scrollY, ...[...selfAndAncestors(target)].map(scrollOf)]);
}

/** Notes an event that shows a change. Ignores the target, its ancestors and its descendants, which react to hovering and scrolling. @param {Event} event */
function noteVisualEvent({ target }) {
  const own = visualWatch?.target;
  if (visualWatch && target instanceof Element && !(own && (encloses(target, own) || encloses(own, target))))
    visualWatch.hasVisualEvent = true;
}

/** Starts watching for visual changes. Call just before the input. @param {Element | null} target @param {ShadowRoot[]} shadowRoots */
export function watchVisuals(target, shadowRoots) {
  visualObserver.disconnect();
  visualWatch = {
    target,
    focus: focusedElement(),
    fingerprint: fingerprintOf(target),
    records: [],
    hasVisualEvent: false,
  };
  for (const root of [document, ...shadowRoots])
    visualObserver.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      attributeOldValue: true,
    });
  for (const type of VISUAL_EVENTS) addEventListener(type, noteVisualEvent, { capture: true, passive: true });
}

export function stopWatchingVisuals() {
  visualObserver.disconnect();
  visualWatch = null;
}

/** @param {Node} node */
function isDrawn(node) {
  const element = node instanceof Element ? node : parentElementOf(node);
  return element !== null && (element.checkVisibility() || closest(element, "head") !== null);
}

/** @param {MutationRecord[]} records */
function hasVisibleMutation(records) {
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
  visualWatch?.records.push(...visualObserver.takeRecords());
  const styled = (visualWatch?.records ?? []).flatMap(({ target, attributeName }) =>
    attributeName === "style" ? target : [],
  );
  return [...new Set(/** @type {Element[]} */ (styled))].filter(
    (element) => TWEENED.test(element.getAttribute("style") ?? "") && element.checkVisibility(),
  );
}

/** Whether the page may look different since the action. Also true if that cannot be known, as with a canvas in view. */
export function mayLookDifferent() {
  if (!visualWatch) return false;
  const { target, focus, fingerprint, records, hasVisualEvent } = visualWatch;
  const focused = focusedElement();
  const isInView = (/** @type {Element} */ canvas) =>
    canvas.checkVisibility() && !isOffScreen(canvas.getBoundingClientRect());
  return (
    hasVisualEvent ||
    fingerprint !== fingerprintOf(target) ||
    (focused !== null && focused !== focus && takesText(focused)) ||
    records.length >= MOST_RECORDS ||
    hasVisibleMutation([...records, ...visualObserver.takeRecords()]) ||
    [...document.querySelectorAll("canvas")].some(isInView)
  );
}
