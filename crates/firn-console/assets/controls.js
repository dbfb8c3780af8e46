// Buttons and forms: each acts once, and tells what went wrong.

import { Fault, withNextStep } from "./api.js";
import { withProps } from "./elements.js";
import { make, redraw } from "./render.js";

/** @import { Child, Description } from "./render.js" */

/** The error of the last thing that the user did, and the form's field that it is about. */
export const trouble = { error: /** @type {Error | null} */ (null), field: "" };

/** @param {unknown} error Null takes the last one away. */
export function showFault(error, field = "") {
  Object.assign(trouble, { error: error instanceof Error ? error : null, field });
  redraw();
}

/** @type {WeakSet<EventTarget>} */
const busy = new WeakSet();

/** A handler that ignores its control until the change has been made. @param {(control: any) => unknown} change */
const once = (change) => async (/** @type {Event} */ event) => {
  event.preventDefault();
  const control = /** @type {HTMLElement} */ (event.currentTarget);
  if (busy.has(control)) return;
  busy.add(control);
  control.classList.add("busy");
  showFault(null);
  try {
    await change(control);
  } catch (error) {
    const name = (error instanceof Fault && error.details.field) || "";
    const field = control instanceof HTMLFormElement && control.elements.namedItem(name);
    showFault(error, field ? name : "");
    if (field instanceof HTMLElement) field.focus();
  }
  control.classList.remove("busy");
  busy.delete(control);
  redraw();
};

/** @param {string} label @param {(button: HTMLButtonElement) => unknown} change */
export const button = (label, change, kind = "") =>
  make("button", { type: "button", class: kind, onclick: once(change) }, label);

/** @param {(values: Record<string, string>, form: HTMLFormElement) => unknown} submit @param {Child[]} children */
export function form(submit, ...children) {
  const valuesOf = (/** @type {HTMLFormElement} */ form) =>
    /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
  return make("form", { onsubmit: once((form) => submit(valuesOf(form), form)) }, ...children);
}

/** A labelled control, with the error that is about it. @param {string} title @param {Description} control @param {string} [help] */
export function field(title, control, help) {
  const [{ name }, { error }] = [control.props, trouble];
  const fault =
    trouble.field === name &&
    error instanceof Fault &&
    withNextStep(`${title} ${error.details.cause}`, error.hint);
  const [id, note] = [`field-${name}`, (fault || help) && `note-${name}`];
  return make(
    "div",
    { class: "field", key: name },
    make("label", { for: id }, title),
    withProps(control, { id, "aria-invalid": fault && "true", "aria-describedby": note }),
    fault
      ? make("p", { id: note, key: "fault", class: "bad", role: "alert" }, fault)
      : help && make("p", { id: note, class: "faint" }, help),
  );
}

/** `value` is what it holds until the user types. @param {string} name @param {string | number | null} [value] */
export const input = (name, value, props = {}) =>
  make("input", { name, value, spellcheck: "false", autocomplete: "off", autocapitalize: "off", ...props });

/** @param {string} name @param {string[]} options @param {string} [chosen] */
export const choice = (name, options, chosen, props = {}) =>
  make(
    "select",
    { name, ...props },
    options.map((key) => make("option", { key, selected: key === chosen }, key)),
  );

/** @param {import("./render.js").Props} props @param {Child[]} words */
export const tick = (props, ...words) =>
  make("label", { class: "tick" }, make("input", { type: "checkbox", name: "tick", ...props }), ...words);

/** @type {Element | null} */
let firstClicked = null;

/** The second half of a double click presses nothing: neither the same button again, nor what has taken its place. @param {MouseEvent} event */
function dropRepeatedClick(event) {
  const control =
    event.target instanceof Element ? event.target.closest("a, button, summary, label, input") : null;
  if (event.detail <= 1) firstClicked = control;
  else if (control && (control !== firstClicked || control.matches("button, summary"))) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("click", dropRepeatedClick, true);
// Nor does a key that is held down.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement))
    event.preventDefault();
});
