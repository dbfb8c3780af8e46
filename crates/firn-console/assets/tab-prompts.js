// What the browser draws outside the page, and so is in no picture: dialogs, an HTTP sign-in, and a control's list or picker.

import { button, field, form, input } from "./controls.js";
import { bad, row, withProps } from "./elements.js";
import { make } from "./render.js";
import { focusKeyboard, lastPress, send } from "./tab-input.js";

/** @import { Child } from "./render.js" */

const MOST_ROWS = 10;

/** Takes the keyboard when it appears. @param {HTMLElement} element @param {boolean} isNew */
function takeKeyboard(element, isNew) {
  if (!isNew) return;
  const first = element.querySelector("input, select, button");
  if (first instanceof HTMLElement) first.focus({ preventScroll: true });
  if (first instanceof HTMLInputElement) first.select();
}

/** @param {string} tab @param {object} input */
const answer = (tab, input) => (focusKeyboard(), send(tab, input));

/** A new `key` makes it anew, with empty fields. @param {string} key @param {string} label @param {() => unknown} cancel @param {Child[]} children */
const prompt = (key, label, cancel, ...children) =>
  make(
    "div",
    {
      class: "prompt",
      key,
      role: "dialog",
      "aria-label": label,
      after: takeKeyboard,
      onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && cancel(),
    },
    ...children,
  );

/** @param {string} tab @param {any} state The screen's. @param {boolean} mayAnswer */
export function dialogPrompt(
  tab,
  { dialog: { type, message }, dialog_number: number, default_text: defaultText },
  mayAnswer,
) {
  const dismiss = () => answer(tab, { type: "dialog", accept: false });
  const answers = form(
    ({ text }) => answer(tab, { type: "dialog", accept: true, text }),
    type === "prompt" && field("Answer", input("text", defaultText)),
    row(make("button", { class: "primary" }, "Accept"), type !== "alert" && button("Dismiss", dismiss)),
  );
  const question = type === "beforeunload" ? "Leave it, and lose what is not saved?" : message;
  const text = make(
    "p",
    { class: "question", tabindex: 0 },
    `The page ${type === "alert" ? "says" : "asks"}: ${question}`,
  );
  return prompt(`${number} ${mayAnswer}`, "The page's dialog", dismiss, text, mayAnswer && answers);
}

/** @param {string} tab @param {{ origin: string, was_refused: boolean, number: number }} request */
export function signInPrompt(tab, { origin, was_refused: wasRefused, number }) {
  const cancel = () => answer(tab, { type: "cancel-sign-in" });
  const fields = form(
    (credentials) => answer(tab, { type: "sign-in", ...credentials }),
    field("User", input("user")),
    field("Password", input("password", null, { type: "password" })),
    row(make("button", { class: "primary" }, "Sign in"), button("Cancel", cancel)),
  );
  const text = make("p", {}, `${origin} asks for a user and password.`);
  return prompt(
    `${origin} ${number}`,
    "Sign in",
    cancel,
    text,
    wasRefused && bad("It has refused the last ones."),
    fields,
  );
}

/** @param {any[]} options @param {string} value @param {(value: string | null) => unknown} choose */
function optionList(options, value, choose) {
  const optionOf = (/** @type {any} */ { index, label, disabled }) =>
    make("option", { value: index, disabled, selected: String(index) === value }, label || "(empty)");
  /** @type {any[][]} */
  const runs = [];
  for (const option of options)
    runs.at(-1)?.[0].group === option.group ? runs.at(-1)?.push(option) : runs.push([option]);
  const items = runs.map((run) =>
    run[0].group ? make("optgroup", { label: run[0].group }, run.map(optionOf)) : run.map(optionOf),
  );
  const rows = options.length + runs.filter(([{ group }]) => group).length;
  return make(
    "select",
    {
      name: "option",
      size: Math.max(2, Math.min(MOST_ROWS, rows)),
      "aria-label": "The drop-down's options",
      onclick: (/** @type {any} */ { target }) => target.matches("option:enabled") && choose(target.value),
      // A phone shows a list of its own, which tells only of a change.
      onchange: (/** @type {any} */ { currentTarget }) =>
        matchMedia("(pointer: coarse)").matches && choose(currentTarget.value),
      onkeydown(/** @type {any} */ event) {
        if (!["Enter", "Tab"].includes(event.key)) return;
        event.preventDefault();
        choose(event.currentTarget.value || null);
      },
    },
    items,
  );
}

/** It opens where the picture was last pressed. @param {string} tab @param {{ kind: string, value: string, options: any[] }} picker */
export function pickerPrompt(tab, { kind, value, options }) {
  const choose = (/** @type {string | null} */ value) => answer(tab, { type: "choose", value });
  const content =
    kind === "select"
      ? optionList(options, value, choose)
      : form(
          ({ picked }) => choose(picked),
          field("Value", input("picked", value, { type: kind, step: "any" })),
          make("button", { class: "primary" }, "Set"),
        );
  const [x, y] = [lastPress.x * 100, lastPress.y * 100];
  return withProps(
    prompt(`${kind} ${value}`, "Choose a value", () => choose(null), content),
    {
      class: "prompt picker",
      style: { left: `${x}%`, top: `${y}%`, translate: `${-x}% ${y > 55 ? "-100%" : "0.8rem"}` },
    },
  );
}
