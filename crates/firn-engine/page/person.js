// Records the user's input in a window, and reports it to the engine as the equivalent commands.

import { closestWhere, elementAt, focusedElement } from "./dom.js";
import { factsOf, locatorsFor } from "./durable.js";
import { takesText } from "./fields.js";
import { closest, matches, tagOf } from "./native.js";
import { CONTROL_ROLES, roleOf } from "./roles.js";
import { valueOf } from "./states.js";

/** A press and a release more than this many pixels apart are not a click. */
const CLICK_SLACK = 8;
const BUTTON_NAMES = ["left", "middle", "right"];
/** Controls that are recorded from their `input` event, and not from the click or the key. */
const SELF_REPORTING =
  "input:not([type=button], [type=submit], [type=reset], [type=image]), select, textarea";

/** @typedef {ReturnType<typeof sighting>} Sighting */

/** @type {{ element: Element, seen: Sighting, x: number, y: number } | null} */
let pressed = null;
/** @type {{ element: Element, seen: Sighting } | null} */
let edited = null;

/** @param {Element} element */
const sighting = (element) => ({ ...factsOf(element), locators: locatorsFor(element) });

/** @param {string} command @param {object} args @param {Record<string, Sighting>} targets */
const tellDeed = (command, args, targets) =>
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
function onPersonPress(event) {
  const element = controlUnder(event);
  edited = null;
  // Generate locators now: the press may change the page, and a replay searches before the press.
  pressed =
    element && !isClickImplied(element)
      ? { element, seen: sighting(element), x: event.screenX, y: event.screenY }
      : null;
}

/** @param {PointerEvent} event */
function onPersonRelease(event) {
  if (!pressed) return;
  const hasMoved = Math.hypot(event.screenX - pressed.x, event.screenY - pressed.y) > CLICK_SLACK;
  if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey)
    tellDeed("a click with a key held", {}, {});
  else if (tagOf(pressed.element) === "canvas") tellDeed("the mouse on a canvas", {}, {});
  else if (!hasMoved || controlUnder(event) === pressed.element) {
    tellDeed("click", { button: BUTTON_NAMES[event.button] ?? "left" }, { target: pressed.seen });
  } else if (getSelection()?.isCollapsed !== false) onPersonDrop(event);
}

/** @param {MouseEvent} event */
function onPersonDrop(event) {
  const onto = controlUnder(event);
  if (pressed && onto) tellDeed("drag", {}, { source: pressed.seen, destination: sighting(onto) });
}

function onPersonDoubleClick() {
  if (pressed) tellDeed("double-click", {}, { target: pressed.seen });
}

/** @param {Event} event */
function onPersonInput(event) {
  const [first] = event.composedPath();
  // From outside a closed shadow root, the event's target is the host.
  const element = first instanceof Element && (matches(first, SELF_REPORTING) ? first : focusedElement());
  if (!element) return;
  if (edited?.element !== element) edited = { element, seen: sighting(element) };
  const targets = { target: edited.seen };
  if (element instanceof HTMLSelectElement) {
    tellDeed("select", { values: [...element.selectedOptions].map(({ label }) => label) }, targets);
  } else if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) {
    tellDeed(element.checked ? "check" : "uncheck", {}, targets);
  } else if (matches(element, "[type=file]")) tellDeed("choosing files", {}, {});
  else tellDeed("fill", { text: textIn(element) }, targets);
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

/** @param {KeyboardEvent} event @param {Sighting | null} seen */
function tellKey({ key, ctrlKey, metaKey, altKey, shiftKey }, seen) {
  const held = Object.entries({
    Control: ctrlKey,
    Meta: metaKey,
    Alt: altKey,
    Shift: shiftKey && key.length > 1,
  }).filter(([, is]) => is);
  tellDeed(
    "press",
    { key: [...held.map(([name]) => name), key === " " ? "Space" : key].join("+") },
    seen ? { target: seen } : {},
  );
}

/** @param {KeyboardEvent} event */
function onPersonKey(event) {
  const element = focusedElement() ?? document.body;
  if (event.isComposing) return;
  if (isCommandKey(event, element))
    return tellKey(event, element === document.body ? null : sighting(element));
  if (!takesText(element) || event.key.length > 1) return;
  const before = textIn(element);
  // A chip input treats a separator key as a command, and empties itself.
  setTimeout(() => {
    if (edited?.element !== element || before === "" || textIn(element) !== "") return;
    tellDeed("fill", { text: before }, { target: edited.seen });
    tellKey(event, edited.seen);
  });
}

export function watchPerson() {
  const listeners = {
    pointerdown: onPersonPress,
    pointerup: onPersonRelease,
    dblclick: onPersonDoubleClick,
    drop: onPersonDrop,
    input: onPersonInput,
    keydown: onPersonKey,
  };
  for (const [type, listener] of Object.entries(listeners)) {
    const hear = (/** @type {Event} */ event) => event.isTrusted && listener(/** @type {never} */ (event));
    addEventListener(type, hear, { capture: true, passive: true });
  }
}
