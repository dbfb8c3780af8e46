// Checks input on the real event, before the page sees it, and swallows what would reach the wrong element.

import { isHitOn } from "./hit-target.js";
import { closestWhere, elementAt, encloses, focusedElement } from "./dom.js";
import { noteDrop, noteGrab } from "./drag.js";
import { LISTENS, listenersOf } from "./listeners.js";
import { textOf } from "./native.js";
import { resolveRef } from "./resolve.js";
import { hasChanged } from "./snapshot.js";
import { isDisabled } from "./states.js";
import { isRendered } from "./visibility.js";

/**
 * @typedef {object} Guard
 * @property {"click" | "hover" | "grab" | "text" | "block"} kind `block` is for the frames around the target's.
 * @property {Element | null} element
 * @property {number} entry
 * @property {"waiting" | "hit" | "missed" | "slipped" | "halved"} verdict
 * @property {boolean} hovered
 * @property {boolean} clicked
 * @property {boolean} blurred Whether the press took the focus from a field.
 * @property {Event | null} press The latest event of the button going down.
 * @property {boolean} pressHandled Whether the page had handled the press before the focus moved.
 * @property {boolean | null} unchangedAtBlur Whether the target was still unchanged just before the page got the blur event.
 * @property {string} position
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
const KEY_EVENTS = ["keydown", "keypress", "keyup"];
/** A guard expires after this long, so that one which the engine failed to disarm stops swallowing the user's input. */
const GUARD_TIMEOUT_MS = 10_000;

/** @type {Guard | null} */
let guard = null;
let withheldUntil = 0;

/** @param {Element} element */
const positionKeyOf = (element) => {
  const { x, y } = element.getBoundingClientRect();
  return `${Math.round(x / 4)},${Math.round(y / 4)}`;
};

/** @param {MouseEvent} event */
function deepTarget(event) {
  const [first] = event.composedPath();
  return first instanceof Element ? elementAt(event.clientX, event.clientY, first) : null;
}

/** Whether the target is as it was when the guard was armed. Moving the pointer may have changed the page. @param {Guard} active */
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
const listensForPress = (element) =>
  (listenersOf(element) & LISTENS.press) !== 0 && !(listenersOf(element) & LISTENS.everything);

/** Whether pressing the element again cannot do anything twice. @param {Guard} active */
function isRepeatable({ element, blurred, pressHandled }) {
  const hasPressListener =
    closestWhere(element, (outer) => (listenersOf(outer) & LISTENS.press) !== 0) ||
    listenersOf(document) & LISTENS.press;
  return element !== null && !listensForPress(element) && !pressHandled && (blurred || !hasPressListener);
}

/** Leaving a field may change a price, filter the rows, or disable the target. @param {Guard} active */
const wasChangedByBlur = (active) => active.unchangedAtBlur === true && !isUnchanged(active);

/** Whether the page has handled the press: a list that selects on the press closes at once, or moves the focus. @param {Guard} active @param {Event} blur */
function hasHandledPress(active, blur) {
  const { element, press } = active;
  if (!element || !isRendered(element)) return !wasRebuilt(active);
  const next = blur instanceof FocusEvent && blur.relatedTarget;
  return Boolean(press?.eventPhase) && next instanceof Element && !encloses(element, next);
}

/** @param {Guard} active @param {Event} event */
function noteBlur(active, event) {
  if (event.composedPath()[0] === active.element || active.clicked) return;
  active.blurred = true;
  if (active.kind !== "click" || active.verdict !== "hit" || active.unchangedAtBlur !== null) return;
  active.pressHandled = hasHandledPress(active, event);
  active.unchangedAtBlur = !active.pressHandled && isUnchanged(active);
}

/** @param {Guard} active @param {MouseEvent} event */
function checkPointerEvent(active, event) {
  const { element, kind } = active;
  const onTarget = () => element !== null && isHitOn(deepTarget(event), element, kind !== "hover");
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
    const target = deepTarget(event);
    const hit = target && textOf(target);
    if (element.isConnected || !hit || !textOf(element).includes(hit)) active.verdict = "halved";
  }
  if (event.type === "pointerup" && !active.clicked && wasChangedByBlur(active)) active.verdict = "slipped";
  else if (event.type === "pointerup" && !active.clicked && !onTarget()) {
    // Leaving a field often shifts or rebuilds the page between press and release.
    const displaced = !element.isConnected || positionKeyOf(element) !== active.position;
    if (displaced && isRepeatable(active)) active.verdict = "slipped";
  }
  if (/^(click|auxclick|contextmenu)$/.test(event.type) && onTarget()) active.clicked = true;
}

/** Whether text would go to another field. A full part of a date passes the focus on, and the remaining keys must not follow. @param {Guard} active @param {Event} event */
const goesToOtherField = ({ kind, element }, event) =>
  kind === "text" &&
  event.type === "beforeinput" &&
  element?.isConnected &&
  !encloses(element, focusedElement());

/** @param {Event} event */
function swallow(event) {
  event.stopImmediatePropagation();
  // Cancelling a pointer event would suppress the mouse event whose default we must prevent.
  if (!event.type.startsWith("pointer")) event.preventDefault();
}

/** Keeps all real input from the page, until this is called with false or the guard's time is up. @param {boolean} isOn */
export function withholdInput(isOn) {
  installGuard();
  withheldUntil = isOn ? Date.now() + GUARD_TIMEOUT_MS : 0;
}

/** @param {Event} event */
const isWithheld = (event) => Date.now() < withheldUntil && event.isTrusted;

/** @param {Event} event */
function onKeyEvent(event) {
  if (!(event instanceof KeyboardEvent) || !isWithheld(event)) return;
  // The browser's own shortcuts go on working.
  if (event.ctrlKey || event.metaKey || /^F\d/.test(event.key)) event.stopImmediatePropagation();
  else swallow(event);
}

/** @param {Event} event */
function onGuardedEvent(event) {
  if (isWithheld(event) && event.type !== "focusout" && event.type !== "change") return swallow(event);
  if (event.type === "drop" && event instanceof MouseEvent) noteDrop(deepTarget(event));
  if (!guard || !event.isTrusted || Date.now() > guard.expires) return;
  if (event.type === "focusout" || event.type === "change") return noteBlur(guard, event);
  if (guard.kind !== "text") {
    if (event instanceof MouseEvent) checkPointerEvent(guard, event);
  } else if (event.type === "beforeinput" && guard.verdict === "waiting") {
    guard.verdict = guard.element && encloses(guard.element, focusedElement()) ? "hit" : "missed";
  }
  const isStray = guard.verdict === "hit" ? goesToOtherField(guard, event) : guard.verdict !== "waiting";
  if (isStray) swallow(event);
}

/** Runs before the page's scripts, so that the guard gets each event first. */
export function installGuard() {
  for (const type of GUARDED_EVENTS) addEventListener(type, onGuardedEvent, { capture: true });
  for (const type of KEY_EVENTS) addEventListener(type, onKeyEvent, { capture: true });
}

/** @param {Guard["kind"]} kind @param {Element | null} element @param {number} entry */
export function arm(kind, element, entry) {
  installGuard(); // `document.open()` removes every listener.
  // Touch listeners slow scrolling, so they are added only where there is a touch screen.
  for (const type of navigator.maxTouchPoints ? ["touchstart", "touchend"] : [])
    addEventListener(type, onGuardedEvent, { capture: true, passive: false });
  const position = element ? positionKeyOf(element) : "";
  guard = {
    kind,
    element,
    entry,
    verdict: "waiting",
    hovered: false,
    clicked: false,
    blurred: false,
    press: null,
    pressHandled: false,
    unchangedAtBlur: null,
    position,
    expires: Date.now() + GUARD_TIMEOUT_MS,
  };
  if (kind === "grab") noteGrab(element);
}

export const isHovered = () => guard?.hovered === true;

/** @param {Guard} active */
function wasRebuilt({ element, entry }) {
  try {
    return !element?.isConnected && resolveRef(entry).element.isConnected;
  } catch {
    return false;
  }
}

/** Removes the guard and returns its verdict. */
export function disarm() {
  const seen = guard;
  guard = null;
  if (seen?.verdict !== "hit" || seen.kind !== "click" || seen.clicked || !seen.element)
    return seen?.verdict ?? "waiting";
  // Without a click event, the press itself must have done the job, as in a menu that opens or closes on it.
  const { element } = seen;
  const lostItsClick = wasRebuilt(seen) || (seen.pressHandled && !listensForPress(element));
  if (listenersOf(element) & LISTENS.click && lostItsClick) return "unconfirmed";
  const movedAway =
    element.isConnected && element.checkVisibility() && positionKeyOf(element) !== seen.position;
  return movedAway && !closestWhere(element, listensForPress) ? "unconfirmed" : "hit";
}
