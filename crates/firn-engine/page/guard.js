// Checks input on the real event, before the page sees it, and swallows what would reach the wrong element.

import { reaches } from "./aim.js";
import { closestWhere, elementAt, encloses, focusedElement } from "./dom.js";
import { noteDrop, noteGrab } from "./drops.js";
import { HEARS, listenersOf } from "./handlers.js";
import { textOf } from "./native.js";
import { resolveRef } from "./resolve.js";
import { hasChanged } from "./snapshot.js";
import { isDisabled } from "./states.js";
import { isRendered } from "./visibility.js";

/**
 * @typedef {object} Watch
 * @property {"click" | "hover" | "grab" | "text" | "block"} kind `block` is for the frames around the target's.
 * @property {Element | null} element
 * @property {number} entry
 * @property {"waiting" | "hit" | "missed" | "slipped" | "halved"} verdict
 * @property {boolean} hovered
 * @property {boolean} clicked
 * @property {boolean} blurred Whether the press took the focus from a field.
 * @property {Event | null} press The latest event of the button going down.
 * @property {boolean} answered Whether the page had handled the press before the focus moved.
 * @property {boolean | null} rightAtBlur Whether the target was still unchanged just before the page got the blur event.
 * @property {string} place
 * @property {number} expires
 */

const GUARDED_EVENTS = [
  "pointermove",
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
  "focusout",
  "change",
  "beforeinput",
  "drop",
];
/** A guard expires after this long, so that one which the engine failed to disarm stops swallowing the user's input. */
const WATCH_MS = 10_000;

/** @type {Watch | null} */
let watch = null;

/** @param {Element} element */
const placeOf = (element) => {
  const { x, y } = element.getBoundingClientRect();
  return `${Math.round(x / 4)},${Math.round(y / 4)}`;
};

/** @param {MouseEvent} event */
function trueTarget(event) {
  const [first] = event.composedPath();
  return first instanceof Element ? elementAt(event.clientX, event.clientY, first) : null;
}

/** Whether the target is as it was when the guard was armed. Moving the pointer may have changed the page. @param {Watch} active */
function isUnchanged({ element, entry, blurred }) {
  try {
    return (
      element !== null &&
      !isDisabled(element) &&
      (!(blurred || hasChanged()) || resolveRef(entry).element === element)
    );
  } catch {
    return false;
  }
}

/** @param {Element} element */
const hearsPress = (element) =>
  (listenersOf(element) & HEARS.press) !== 0 && !(listenersOf(element) & HEARS.everything);

/** Whether pressing the element again cannot do anything twice. @param {Watch} active */
function isRepeatable({ element, blurred, answered }) {
  const anyoneHeard =
    closestWhere(element, (outer) => (listenersOf(outer) & HEARS.press) !== 0) ||
    listenersOf(document) & HEARS.press;
  return element !== null && !hearsPress(element) && !answered && (blurred || !anyoneHeard);
}

/** Leaving a field may change a price, filter the rows, or disable the target. @param {Watch} active */
const wasChangedByBlur = (active) => active.rightAtBlur === true && !isUnchanged(active);

/** Whether the page has handled the press: a list that selects on the press closes at once, or moves the focus. @param {Watch} active @param {Event} blur */
function hasAnsweredPress(active, blur) {
  const { element, press } = active;
  if (!element || !isRendered(element)) return !wasRebuilt(active);
  const next = blur instanceof FocusEvent && blur.relatedTarget;
  return Boolean(press?.eventPhase) && next instanceof Element && !encloses(element, next);
}

/** @param {Watch} active @param {Event} event */
function noteBlur(active, event) {
  if (event.composedPath()[0] === active.element || active.clicked) return;
  active.blurred = true;
  if (active.kind !== "click" || active.verdict !== "hit" || active.rightAtBlur !== null) return;
  active.answered = hasAnsweredPress(active, event);
  active.rightAtBlur = !active.answered && isUnchanged(active);
}

/** @param {Watch} active @param {MouseEvent} event */
function judgePointer(active, event) {
  const { element, kind } = active;
  const onTarget = () => element !== null && reaches(trueTarget(event), element, kind !== "hover");
  if (event.type.endsWith("down")) active.press = event;
  if (event.type === "pointermove") active.hovered = onTarget();
  if (event.type === "pointerdown" && active.verdict === "waiting") {
    active.verdict = onTarget() && isUnchanged(active) ? "hit" : "missed";
    // Report the hit at once, because the click may unload this document or block it with a dialog.
    if (active.verdict === "hit") globalThis.firnTell("hit");
  }
  if (kind !== "click" || active.verdict !== "hit" || !element) return;
  if (event.type === "pointerdown" && active.clicked && !onTarget()) {
    // The first click of a double-click may rebuild the element, but must not replace it with a different one.
    const target = trueTarget(event);
    const hit = target && textOf(target);
    if (element.isConnected || !hit || !textOf(element).includes(hit)) active.verdict = "halved";
  }
  if (event.type === "pointerup" && !active.clicked && wasChangedByBlur(active)) active.verdict = "slipped";
  else if (event.type === "pointerup" && !active.clicked && !onTarget()) {
    // Leaving a field often shifts or rebuilds the page between press and release.
    const displaced = !element.isConnected || placeOf(element) !== active.place;
    if (displaced && isRepeatable(active)) active.verdict = "slipped";
  }
  if (/^(click|auxclick|contextmenu)$/.test(event.type) && onTarget()) active.clicked = true;
}

/** Whether text would go to another field. A full part of a date passes the focus on, and the remaining keys must not follow. @param {Watch} active @param {Event} event */
const spillsOver = ({ kind, element }, event) =>
  kind === "text" &&
  event.type === "beforeinput" &&
  element?.isConnected &&
  !encloses(element, focusedElement());

/** @param {Event} event */
function onGuardedEvent(event) {
  if (event.type === "drop" && event instanceof MouseEvent) noteDrop(trueTarget(event));
  if (!watch || !event.isTrusted || Date.now() > watch.expires) return;
  if (event.type === "focusout" || event.type === "change") return noteBlur(watch, event);
  if (watch.kind !== "text") {
    if (event instanceof MouseEvent) judgePointer(watch, event);
  } else if (event.type === "beforeinput" && watch.verdict === "waiting") {
    watch.verdict = watch.element && encloses(watch.element, focusedElement()) ? "hit" : "missed";
  }
  const isStray = watch.verdict === "hit" ? spillsOver(watch, event) : watch.verdict !== "waiting";
  if (isStray) {
    event.stopImmediatePropagation();
    // Cancelling a pointer event would suppress the mouse event whose default we must prevent.
    if (!event.type.startsWith("pointer")) event.preventDefault();
  }
}

/** Runs before the page's scripts, so that the guard gets each event first. */
export function installGuard() {
  for (const type of GUARDED_EVENTS) addEventListener(type, onGuardedEvent, { capture: true });
}

/** @param {Watch["kind"]} kind @param {Element | null} element @param {number} entry */
export function arm(kind, element, entry) {
  installGuard(); // `document.open()` removes every listener.
  // Touch listeners slow scrolling, so they are added only where there is a touch screen.
  for (const type of navigator.maxTouchPoints ? ["touchstart", "touchend"] : [])
    addEventListener(type, onGuardedEvent, { capture: true, passive: false });
  const place = element ? placeOf(element) : "";
  watch = {
    kind,
    element,
    entry,
    verdict: "waiting",
    hovered: false,
    clicked: false,
    blurred: false,
    press: null,
    answered: false,
    rightAtBlur: null,
    place,
    expires: Date.now() + WATCH_MS,
  };
  if (kind === "grab") noteGrab(element);
}

export const isHovered = () => watch?.hovered === true;

/** @param {Watch} active */
function wasRebuilt({ element, entry }) {
  try {
    return !element?.isConnected && resolveRef(entry).element.isConnected;
  } catch {
    return false;
  }
}

/** Removes the guard and returns its verdict. */
export function disarm() {
  const seen = watch;
  watch = null;
  if (seen?.verdict !== "hit" || seen.kind !== "click" || seen.clicked || !seen.element)
    return seen?.verdict ?? "waiting";
  // Without a click event, the press itself must have done the job, as in a menu that opens or closes on it.
  const { element } = seen;
  const lostItsClick = wasRebuilt(seen) || (seen.answered && !hearsPress(element));
  if (listenersOf(element) & HEARS.click && lostItsClick) return "unconfirmed";
  const movedAway = element.isConnected && element.checkVisibility() && placeOf(element) !== seen.place;
  return movedAway && !closestWhere(element, hearsPress) ? "unconfirmed" : "hit";
}
