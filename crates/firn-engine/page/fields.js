// Putting text into fields, and reading back whether it arrived.

import { hiddenRefusal } from "./hit-target.js";
import { encloses, focusedElement, normalizeText } from "./dom.js";
import { copiedText, isVirtualized, selectContent, typedText } from "./editors.js";
import { arm, disarm } from "./input-guard.js";
import { LISTENS, listenersOf } from "./listeners.js";
import { closest, controlsOf, matches, tagOf } from "./native.js";
import { controlFor, requireEnabled, requireReachable } from "./actionability.js";
import { pin } from "./refs.js";
import { Refusal, summaryOf } from "./resolve.js";
import { isEditingHost } from "./roles.js";
import { checkedState, isPasswordField, isReadOnly, isSecretField, markSecret, valueOf } from "./states.js";
import { holdsSameValue } from "./values.js";
import { isInCollapsedBox, isSeen } from "./visibility.js";

export const FIELDS =
  "input:not([type=hidden]), textarea, select, [contenteditable]:not([contenteditable=false])";
/** Inputs that take no typed text, each with an example of its value. */
const PICKER_TYPES = new Map(
  Object.entries({
    date: "2031-04-09",
    time: "13:45",
    month: "2031-04",
    week: "2031-W15",
    "datetime-local": "2031-04-09T13:45",
    color: "#3366ff",
    range: "",
  }),
);

/** @param {Element} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
const isNativeField = (element) =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;

/** @param {Element} element */
export function takesText(element) {
  if (element instanceof HTMLInputElement)
    return !/^(button|checkbox|file|hidden|image|radio|reset|submit)$/.test(element.type);
  return (
    element instanceof HTMLTextAreaElement || (element instanceof HTMLElement && element.isContentEditable)
  );
}

/** @param {Element} element */
export const isPicker = (element) => element instanceof HTMLInputElement && PICKER_TYPES.has(element.type);

/** @param {Element} field */
export function requireEditable(field) {
  requireEnabled(field);
  if (isReadOnly(field)) {
    throw new Refusal("TARGET_READONLY", "{} is read-only", "look for the control that changes it", {
      parts: [summaryOf(field)],
    });
  }
}

/** Refuses text that the field cannot hold, before its value is touched. @param {HTMLInputElement | HTMLTextAreaElement} field @param {string} text */
function requireValidValue(field, text) {
  const refuse = (/** @type {string} */ cause, /** @type {string} */ hint) =>
    new Refusal("VALUE_REJECTED", cause, hint, { parts: [summaryOf(field)] });
  if (field instanceof HTMLInputElement && (PICKER_TYPES.has(field.type) || field.type === "number")) {
    const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
    trial.value = text;
    if (field.type === "range") {
      if (text !== "" && Number(trial.value) === Number(text)) return;
      const [min, max, step] = [Number(field.min || 0), Number(field.max || 100), Number(field.step) || 1];
      throw refuse(`{} goes from ${min} to ${max} in steps of ${step}`, "give one of those numbers");
    }
    const taken =
      field.type === "color" ? trial.value === text.toLowerCase() : trial.value !== "" || text === "";
    if (!taken)
      throw refuse(
        `{} takes only a ${field.type} value`,
        `write it like ${PICKER_TYPES.get(field.type) ?? "12.5"}`,
      );
  } else if (field.maxLength >= 0 && text.length > field.maxLength) {
    throw refuse(
      `{} takes at most ${field.maxLength} characters, not ${text.length}`,
      "shorten the text; for a code that spans several boxes, click the first and use type",
    );
  } else if (field instanceof HTMLInputElement && /[\r\n]/.test(text)) {
    throw refuse("{} holds a single line", "remove the line break, and submit the field to press Enter");
  }
}

/** @param {Element} element */
export function takeFocus(element) {
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
  if (!element.isConnected)
    throw new Refusal(
      "STALE_SNAPSHOT",
      "the focus makes the page rebuild the element",
      "click it, and use type",
    );
  const focused = focusedElement();
  const editsIt = focused !== null && isEditingHost(focused) && encloses(focused, element);
  if (!encloses(element, focused) && !editsIt) {
    const parts = [summaryOf(element), summaryOf(focused ?? document.documentElement)];
    throw new Refusal(
      "WRONG_ELEMENT",
      "{} does not take the focus, which is on {}",
      "click it instead, or close what holds the focus",
      { parts },
    );
  }
}

/** Moves the focus from a select to a control that submits its form, since Enter in a select only opens the list. */
export function focusSubmitter() {
  const select = focusedElement();
  if (!(select instanceof HTMLSelectElement)) return;
  const controls = [...(select.form ? controlsOf(select.form) : [])].filter((control) =>
    control.checkVisibility(),
  );
  const submitter =
    controls.find((control) => "type" in control && control.type === "submit") ??
    controls.find((control) => tagOf(control) === "input" && takesText(control));
  if (!submitter) {
    const parts = [summaryOf(select)];
    throw new Refusal("WRONG_ELEMENT", "Enter submits nothing from {}", "click the form's button", { parts });
  }
  requireEnabled(submitter);
  takeFocus(submitter);
}

/** Dispatches `input` and `change` for a value that no key could enter, as the browser's own picker would. @param {Element} field */
export function dispatchChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** The field's whole value, which for a virtualized editor is more than it draws. @param {Element} field */
async function contentOf(field) {
  if (isNativeField(field) || !(field instanceof HTMLElement)) return valueOf(field);
  return (isVirtualized(field) && (await copiedText(field))) || typedText(field);
}

/**
 * Makes a field ready for `text`, and says how the engine should go on:
 * `insert` or `keys` to enter it, `done`, or the action that this kind of control needs instead.
 * @param {Element} target @param {string} text
 */
export async function beginFill(target, text) {
  const field = controlFor(target, FIELDS);
  const entry = pin(field).id;
  if (field instanceof HTMLSelectElement) return { next: "select", entry };
  if (checkedState(field) !== null) return { next: "check", entry };
  if (!takesText(field)) {
    const hint = matches(field, "[type=file]")
      ? "use upload"
      : "click it and use type or press, or choose a text field";
    throw new Refusal("WRONG_ELEMENT", "{} is not a text field", hint, { parts: [summaryOf(field)] });
  }
  requireEnabled(field);
  if (isNativeField(field)) requireValidValue(field, text);
  requireReachable(field);
  if (field instanceof HTMLTextAreaElement && !isSeen(field)) {
    const hint = "click the editor, press ControlOrMeta+A, and use type";
    throw new Refusal("WRONG_ELEMENT", "{} only passes keys on to an editor", hint, {
      parts: [summaryOf(field)],
    });
  }
  if (isInCollapsedBox(field)) throw hiddenRefusal(field);
  // Some fields are read-only just until they have the focus, to keep autofill away.
  takeFocus(field);
  requireEditable(field);
  const previous = isNativeField(field) ? field.value : await contentOf(field);
  if (field instanceof HTMLInputElement && PICKER_TYPES.has(field.type)) {
    field.value = text;
    const stored = field.value;
    dispatchChange(field);
    return { next: "done", entry, previous, stored };
  }
  const isRich = field.querySelector(":not(br, div, p, span:not([style]))") !== null;
  if (isNativeField(field)) field.select();
  else selectContent(field);
  arm("text", closest(field, "[contenteditable]") ?? field, entry);
  const listensOnlyForKeys =
    (listenersOf(field) & (LISTENS.keys | LISTENS.input)) === LISTENS.keys && !/[\n\t]/.test(text);
  return { next: listensOnlyForKeys ? "keys" : "insert", entry, previous, isRich };
}

/**
 * Inserts a secret from inside the page. Protocol input goes to whatever has the focus, which a parent page could change.
 * @param {Element} target @param {string} secret
 * @param {() => boolean} [mayInsert] Called once the field has the focus. False if the page has taken the text itself.
 */
export async function fillSecret(target, secret, mayInsert = () => true) {
  const field = controlFor(target, FIELDS);
  if (!isNativeField(field) || !takesText(field) || isPicker(field)) {
    throw new Refusal("WRONG_ELEMENT", "{} cannot hide a secret", "choose an input or a textarea", {
      parts: [summaryOf(field)],
    });
  }
  const plan = await beginFill(field, secret);
  disarm();
  // The page's scripts have run during the await, and may have moved the focus.
  takeFocus(field);
  markSecret(field);
  if (mayInsert() && focusedElement() === field) document.execCommand("insertText", false, secret);
  return { entry: plan.entry };
}

/** Reads a field's value and compares it with `text`. Returns `null` if the field has left the page. @param {Element} target @param {string} text */
export async function readBack(target, text) {
  if (!target.isConnected) return null;
  const field = controlFor(target, FIELDS);
  const value = await contentOf(field);
  const exact =
    value === text.replaceAll("\r\n", "\n") ||
    (!isNativeField(field) && normalizeText(value) === normalizeText(text));
  const secret = isSecretField(field);
  const isPassword = field instanceof HTMLInputElement && field.type === "password";
  const alike = exact || (!isPassword && holdsSameValue(text, value));
  return { exact, alike, holds: exact || (!isPasswordField(field) && alike), value: secret ? null : value };
}
