// The browser's own list or picker of the focused control, for a person who has the tab in the console.

import { allRoots, focusedElement } from "../dom.js";
import { dispatchChange } from "../fields.js";
import { matches, parentElementOf } from "../native.js";
import { markSecret } from "../states.js";

const PICKED_TYPES = ["color", "date", "datetime-local", "month", "time", "week"];

/** The control whose picker was last described, with the options that it had then. @type {[HTMLSelectElement | HTMLInputElement, HTMLOptionElement[]] | null} */
let lastPicker = null;

/** @param {HTMLOptionElement} option @param {number} index */
function describeOption(option, index) {
  const parent = parentElementOf(option);
  const group = parent instanceof HTMLOptGroupElement ? parent.label : "";
  const isShown = getComputedStyle(option).display !== "none";
  return isShown ? [{ index, label: option.label, group, disabled: matches(option, ":disabled") }] : [];
}

export function openPicker() {
  // This is called before each press, and so before "show password" can make such a field look like any other.
  for (const root of allRoots()) root.querySelectorAll("input[type=password]").forEach(markSecret);
  const control = focusedElement();
  if (!control || !CSS.supports("selector(:open)") || !matches(control, ":open")) return null;
  if (control instanceof HTMLInputElement && PICKED_TYPES.includes(control.type)) {
    lastPicker = [control, []];
    return { kind: control.type, value: control.value, options: [] };
  }
  // A customizable select draws its list in the page.
  if (!(control instanceof HTMLSelectElement)) return null;
  if (getComputedStyle(control, "::picker(select)").appearance === "base-select") return null;
  const options = [...control.options];
  lastPicker = [control, options];
  return { kind: "select", value: String(control.selectedIndex), options: options.flatMap(describeOption) };
}

/** @param {string} value An option's index, or the field's value. */
export function answerPicker(value) {
  if (!lastPicker) return;
  const [control, options] = lastPicker;
  const option = options[Number(value)];
  if (control instanceof HTMLInputElement) control.value = value;
  else if (option && !option.selected && !matches(option, ":disabled")) option.selected = true;
  else return;
  dispatchChange(control);
}
