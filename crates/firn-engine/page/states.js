// The state of a control: its value, and whether it is checked, disabled and so on.

import { closestWhere, grandparentOf, labelsOf, normalizeText } from "./dom.js";
import { typedText } from "./editors.js";
import { matches, parentElementOf, textOf } from "./native.js";
import { track, tracked } from "./readings.js";
import { CHECKABLE_ROLES, FIELD_ROLES } from "./roles.js";

/** @typedef {Record<string, string | number | true>} States */

/** Fields that have held a password. A "show password" switch changes a field's type, but the value stays secret. @type {WeakSet<Element>} */
const secretFields = new WeakSet();

/** @param {Element} element */
export const isModal = (element) => matches(element, ":modal, [aria-modal=true]");

/** @param {Element} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
const holdsTypedText = (element) =>
  (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) &&
  !/^(checkbox|radio|button|submit|reset)$/.test(element.type);

/** @param {Element} element */
export function isPasswordField(element) {
  if (!holdsTypedText(element)) return false;
  const hints = `${element.type} ${element.autocomplete} ${element.name} ${element.id}`;
  const masked = getComputedStyle(element).getPropertyValue("-webkit-text-security");
  if (/passw(or)?d/i.test(hints) || (masked && masked !== "none")) secretFields.add(element);
  return secretFields.has(element);
}

const CARD_OR_CODE =
  /\b(cc (number|num|csc)|(credit ?)?card ?(number|num|no)|cv[cv]2?|t?otp|(one ?time|verification|security|authenticat(ion|or)|[2m]fa|sms) ?(pass)?code)\b/i;

/** Whether the value has a payment card's length, first digit and Luhn checksum. @param {string} value */
function isCardNumber(value) {
  const digits = value.replace(/[ -]/g, "");
  if (!/^(?:[3-6]\d{12,18}|2[2-7]\d{14})$/.test(digits)) return false;
  const weighted = [...digits].reverse().map((digit, index) => Number(digit) * (1 + (index % 2)));
  return weighted.reduce((sum, figure) => sum + (figure > 9 ? figure - 9 : figure)) % 10 === 0;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function isForCardOrCode(field) {
  const hints = ["autocomplete", "name", "id", "aria-label", "placeholder"].map((name) =>
    field.getAttribute(name),
  );
  const spaced = [...hints, ...labelsOf(field).map(textOf)]
    .join(";")
    .replace(/[-_]|(?<=[a-z])(?=[A-Z])/g, " ");
  return CARD_OR_CODE.test(spaced);
}

let hasEnteredCode = false;

/** From now on a box with one digit counts as secret, since the page may rebuild the boxes of a code. */
export const markCodeEntered = () => void (hasEnteredCode = true);

/** Whether the field's value must never be shown: a password, a card number or a one-time code. @param {Element} element */
export function isSecretField(element) {
  if (!holdsTypedText(element)) return false;
  // When a code has a box for each digit, often only the first box is labelled.
  const first = element.maxLength === 1 && grandparentOf(element)?.querySelector("input[maxlength]");
  return (
    isPasswordField(element) ||
    (hasEnteredCode && /^\d$/.test(element.value) && element.maxLength === 1) ||
    isCardNumber(element.value) ||
    isForCardOrCode(element) ||
    (first instanceof HTMLInputElement && isForCardOrCode(first))
  );
}

/** Treats the field as a password field from now on. @param {Element} field */
export const markSecret = (field) => secretFields.add(field);

/** The text that a field shows. @param {Element} element @param {string} [role] @returns {string} */
export function valueOf(element, role) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map(({ label }) => label).join(", ");
  if (element instanceof HTMLInputElement && element.files)
    return [...element.files].map(({ name }) => name).join(", ");
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLProgressElement) return element.position < 0 ? "" : String(element.value);
  if (element instanceof HTMLMeterElement) return String(element.value);
  const declared = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
  if (declared !== null) return declared;
  const selected = role === "listbox" && [...element.querySelectorAll("[aria-selected=true]")];
  if (selected) return selected.map((option) => normalizeText(textOf(option))).join(", ");
  if (!(element instanceof HTMLElement)) return "";
  return element.isContentEditable ? typedText(element) : element.innerText.trim();
}

/** A value that changes whenever a form field's states do without a mutation. @param {Element} element */
function fieldStateOf(element) {
  if (element instanceof HTMLSelectElement)
    return `${[...element.selectedOptions].map(({ index }) => index)} ${matches(element, ":user-invalid")}`;
  const isSecret = secretFields.has(element) || (element.hasAttribute("maxlength") && isSecretField(element));
  return `${isSecret} ${matches(element, ":user-invalid")} ${valueOf(element)}`;
}

/** Notes that the walk depends on a form field's value and validity. @param {Element} element */
export function trackField(element) {
  if (matches(element, "input, select, textarea")) track(element, fieldStateOf);
}

/** The element's checked state, or `null` if it cannot be checked. @param {Element} element @returns {boolean | "mixed" | null} */
export function checkedState(element) {
  if (element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio")) {
    return element.indeterminate && element.type === "checkbox" ? "mixed" : element.checked;
  }
  const declared = element.getAttribute("aria-checked");
  if (declared === null) return CHECKABLE_ROLES.has(element.getAttribute("role") ?? "") ? false : null;
  return declared === "mixed" ? "mixed" : declared === "true";
}

/** @param {Element} element */
export function isDisabled(element) {
  // A disabled fieldset disables its controls, but not the links and text in it.
  const disables = (/** @type {Element} */ outer) =>
    matches(outer, ":disabled:not(fieldset), [aria-disabled=true]");
  return matches(element, ":disabled") || closestWhere(element, disables) !== null;
}

/** Whether the `inert` attribute or CSS makes the element inert. A modal dialog escapes both. @param {Element} element */
export function isInert(element, style = getComputedStyle(element)) {
  const interactivity = style.getPropertyValue("interactivity");
  if (interactivity === "inert") return true;
  return (
    closestWhere(element, (outer) => matches(outer, "[inert], dialog:modal"))?.hasAttribute("inert") === true
  );
}

/** @param {Element} element */
export function isReadOnly(element) {
  return matches(element, "input[readonly], textarea[readonly], [aria-readonly=true]");
}

/** @param {Element} element */
const isInvalid = (element) => matches(element, ":user-invalid, [aria-invalid=true]");

/** @param {Element} element @param {States} states */
function addValidity(element, states) {
  if (matches(element, ":required, [aria-required=true]")) states.required = true;
  if (isInvalid(element)) states.invalid = true;
}

/** @param {Element} element @param {string} role @param {States} states */
function addFieldStates(element, role, states) {
  if (element instanceof HTMLInputElement) {
    if (/^(password|file|color|date|time|month|week|datetime-local)$/.test(element.type))
      states.type = element.type;
    if (element.type === "range")
      Object.assign(states, { min: Number(element.min || 0), max: Number(element.max || 100) });
  }
  // A listbox shows its selection on its options, and a custom drop-down shows its selection as text.
  const showsValue =
    role !== "listbox" && (role !== "combobox" || matches(element, "input, select, textarea"));
  const value = showsValue ? valueOf(element, role) : "";
  // Check an empty password field too, so that it is remembered as secret when the page later shows its text.
  if ((value || element.getAttribute("type") === "password") && isSecretField(element) && value)
    states.filled = true;
  else if (value) states.value = value;
  if (matches(element, "[multiple], [aria-multiselectable=true]")) states.multiple = true;
  addValidity(element, states);
  if (isReadOnly(element)) states.readonly = true;
  trackField(element);
}

const STATE_ATTRIBUTES =
  "[aria-expanded], [aria-pressed], [aria-selected], [aria-checked], [aria-current], [aria-sort], [aria-busy]";

/** @param {Element} element @param {States} states */
function addAriaStates(element, states) {
  const expanded = element.getAttribute("aria-expanded");
  if (expanded === "true" || expanded === "false")
    states[expanded === "true" ? "expanded" : "collapsed"] = true;
  for (const name of ["pressed", "selected", "checked", "current", "sort", "busy"]) {
    const value = element.getAttribute(`aria-${name}`);
    if (value && !/^(false|none|undefined)$/.test(value))
      states[name] = value === "true" || name === "current" || value;
  }
}

/** @param {Element} element @param {string} tag @param {string} role @returns {States} */
export function statesOf(element, tag, role) {
  /** @type {States} */
  const states = {};
  if (role === "heading") states.level = Number(element.getAttribute("aria-level")) || Number(tag[1]) || 2;
  if (matches(element, STATE_ATTRIBUTES)) addAriaStates(element, states);
  if (role === "link" || role === "heading") return states;
  if (
    FIELD_ROLES.has(role) ||
    role === "progressbar" ||
    role === "meter" ||
    matches(element, "input[type=file]")
  ) {
    addFieldStates(element, role, states);
  } else if (CHECKABLE_ROLES.has(role)) {
    addValidity(element, states);
    if (tag === "input") track(element, isInvalid);
  }
  const checked = tag === "input" && tracked(element, checkedState);
  if (checked) states.checked = checked;
  if (tag === "option" && matches(element, ":checked")) states.selected = true;
  if (tag === "summary")
    states[parentElementOf(element)?.hasAttribute("open") ? "expanded" : "collapsed"] = true;
  if (role.endsWith("dialog") && isModal(element)) states.modal = true;
  if (matches(element, ":disabled")) states.disabled = true;
  return states;
}
