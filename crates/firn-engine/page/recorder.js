// Records the user's input in a window, and reports it to the engine as the equivalent commands.

import { closestWhere, elementAt, focusedElement } from "./dom.js";
import { locatorsFor, recordedInfoOf } from "./locator-generator.js";
import { takesText } from "./fields.js";
import { closest, matches, tagOf } from "./native.js";
import { CONTROL_ROLES, roleOf } from "./roles.js";
import { valueOf } from "./states.js";

/** A press and a release more than this many pixels apart are not a click. */
const CLICK_TOLERANCE_PX = 8;
const BUTTON_NAMES = ["left", "middle", "right"];
/** Controls that are recorded from their `input` event, and not from the click or the key. */
const SELF_REPORTING =
  "input:not([type=button], [type=submit], [type=reset], [type=image]), select, textarea";

/** @typedef {ReturnType<typeof recordTarget>} RecordedTarget */

/** @type {{ element: Element, target: RecordedTarget, x: number, y: number } | null} */
let pressed = null;
/** @type {{ element: Element, target: RecordedTarget } | null} */
let edited = null;
/**
 * The key that is being typed into a field, and the field's text before it.
 * @type {{ event: KeyboardEvent, element: Element, before: string } | null}
 */
let typed = null;

/** @param {Element} element */
const recordTarget = (element) => ({ ...recordedInfoOf(element), locators: locatorsFor(element) });

/** @param {string} command @param {object} args @param {Record<string, RecordedTarget>} targets */
const recordAction = (command, args, targets) =>
  globalThis.firnTell(/** @type {`{${string}`} */ (JSON.stringify({ command, args, targets })));

/** @param {Element} element */
const textIn = (element) => ("value" in element ? String(element.value) : valueOf(element));

/** @param {MouseEvent} event */
function controlUnder(event) {
  const [first] = event.composedPath();
  const hit = first instanceof Element ? (elementAt(event.clientX, event.clientY, first) ?? first) : null;
  const isControl = (/** @type {Element} */ element) =>
    CONTROL_ROLES.has(roleOf(element)) || matches(element, "label, summary, [draggable=true]");
  return closestWhere(hit, isControl) ?? closestWhere(hit, (element) => element instanceof HTMLElement);
}

/** @param {Element} element */
function isClickImplied(element) {
  const control = (element instanceof HTMLLabelElement && element.control) || element;
  if (matches(control, "input:is([readonly], [role=combobox], [aria-haspopup])")) return false;
  return matches(control, "html, body") || closest(control, SELF_REPORTING) !== null || takesText(control);
}

/** @param {PointerEvent} event */
function onUserPress(event) {
  endTypedKey();
  const element = controlUnder(event);
  edited = null;
  // Generate locators now: the press may change the page, and a replay searches before the press.
  pressed =
    element && !isClickImplied(element)
      ? { element, target: recordTarget(element), x: event.screenX, y: event.screenY }
      : null;
}

/** @param {PointerEvent} event */
function onUserRelease(event) {
  if (!pressed) return;
  const hasMoved = Math.hypot(event.screenX - pressed.x, event.screenY - pressed.y) > CLICK_TOLERANCE_PX;
  if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey)
    recordAction("a click with a key held", {}, {});
  else if (tagOf(pressed.element) === "canvas") recordAction("the mouse on a canvas", {}, {});
  else if (!hasMoved || controlUnder(event) === pressed.element) {
    recordAction("click", { button: BUTTON_NAMES[event.button] ?? "left" }, { target: pressed.target });
  } else if (getSelection()?.isCollapsed !== false) onUserDrop(event);
}

/** @param {MouseEvent} event */
function onUserDrop(event) {
  const onto = controlUnder(event);
  if (pressed && onto) recordAction("drag", {}, { source: pressed.target, destination: recordTarget(onto) });
}

function onUserDoubleClick() {
  if (pressed) recordAction("double-click", {}, { target: pressed.target });
}

/** @param {Event} event */
function onUserInput(event) {
  const [first] = event.composedPath();
  // From outside a closed shadow root, the event's target is the host.
  const element = first instanceof Element && (matches(first, SELF_REPORTING) ? first : focusedElement());
  if (!element) return;
  if (edited?.element !== element) edited = { element, target: recordTarget(element) };
  const targets = { target: edited.target };
  if (element instanceof HTMLSelectElement) {
    recordAction("select", { values: [...element.selectedOptions].map(({ label }) => label) }, targets);
  } else if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) {
    recordAction(element.checked ? "check" : "uncheck", {}, targets);
  } else if (matches(element, "[type=file]")) recordAction("choosing files", {}, {});
  else recordAction("fill", { text: textIn(element) }, targets);
}

/** Whether the key does something that no `input` event will report. @param {KeyboardEvent} event @param {Element} element */
function isCommandKey({ key, ctrlKey, metaKey, altKey }, element) {
  const isChord = ctrlKey || metaKey || altKey;
  if (/^(Shift|Control|Alt|Meta|CapsLock|Tab|Dead|Process|F\d+)/.test(key)) return false;
  if (key === "Escape" || (key === "Enter" && (isChord || matches(element, "input:not([type=file])"))))
    return true;
  if (matches(element, SELF_REPORTING) || takesText(element))
    return key.startsWith("Arrow") && matches(element, "[role=combobox]");
  // Leave out the browser's own shortcuts, and keys that scroll.
  return isChord
    ? !/^([lnrtw+=-]|\d|Arrow.*)$/i.test(key)
    : element !== document.body || !/^(Arrow|Page|Home|End| )/.test(key);
}

/** @param {KeyboardEvent} event @param {RecordedTarget | null} target */
function recordKey({ key, ctrlKey, metaKey, altKey, shiftKey }, target) {
  const held = Object.entries({
    Control: ctrlKey,
    Meta: metaKey,
    Alt: altKey,
    Shift: shiftKey && key.length > 1,
  }).filter(([, is]) => is);
  recordAction(
    "press",
    { key: [...held.map(([name]) => name), key === " " ? "Space" : key].join("+") },
    target ? { focused: target } : {},
  );
}

/** Records the typed key if it has emptied its field, as a separator does in a chip input. */
function recordSeparator() {
  if (!typed || edited?.element !== typed.element || textIn(typed.element) !== "") return;
  recordAction("fill", { text: typed.before }, { target: edited.target });
  recordKey(typed.event, edited.target);
  typed = null;
}

/** A busy page gets input ahead of its timers, so the input that follows a key cannot leave the check to a timer. */
function endTypedKey() {
  recordSeparator();
  typed = null;
}

/** @param {KeyboardEvent} event */
function onUserKey(event) {
  endTypedKey();
  const element = focusedElement() ?? document.body;
  if (event.isComposing) return;
  if (isCommandKey(event, element))
    return recordKey(event, element === document.body ? null : recordTarget(element));
  if (!takesText(element) || event.key.length > 1 || textIn(element) === "") return;
  typed = { event, element, before: textIn(element) };
  setTimeout(recordSeparator);
}

export function startRecorder() {
  const listeners = {
    pointerdown: onUserPress,
    pointerup: onUserRelease,
    dblclick: onUserDoubleClick,
    drop: onUserDrop,
    input: onUserInput,
    keydown: onUserKey,
    keyup: endTypedKey,
  };
  for (const [type, listener] of Object.entries(listeners)) {
    const onEvent = (/** @type {Event} */ event) => event.isTrusted && listener(/** @type {never} */ (event));
    addEventListener(type, onEvent, { capture: true, passive: true });
  }
}
