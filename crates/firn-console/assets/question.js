// The dialog in which a person confirms. It starts on No, so that a key meant for something else cannot say yes.

import { call } from "./api.js";
import { attempt, make, row } from "./elements.js";

/** Longer than the pause in a double click, whose second half may land on the next question. */
const ARMING_MS = 700;

/** A button that takes only a click or a key that began once the question could be read. @param {() => void} confirm */
function yesButton(confirm) {
  let isPressedAnew = false;
  const button = make(
    "button",
    {
      className: "danger",
      disabled: true,
      onpointerdown: () => void (isPressedAnew = !button.disabled),
      onkeydown: (/** @type {KeyboardEvent} */ event) => void (event.repeat && event.preventDefault()),
      // A key's click has the count 0.
      onclick: (/** @type {MouseEvent} */ event) => {
        if (event.detail === 0 || (event.detail === 1 && isPressedAnew)) confirm();
      },
    },
    "Yes, go ahead",
  );
  // A page in the background draws no frame, so the wait begins when it is seen.
  requestAnimationFrame(() => setTimeout(() => (button.disabled = false), ARMING_MS));
  return button;
}

/** @type {{ id: string, dialog: HTMLDialogElement } | null} */
let asked = null;

/** @param {{ id: string, what: string } | null} question */
export function showQuestion(question) {
  if (question?.id === asked?.id) return;
  asked?.dialog.remove();
  asked = null;
  if (!question) return;
  const answer = (/** @type {boolean} */ yes) => () => {
    dialog.close();
    attempt(() => call("answer", { id: question.id, yes }));
  };
  const dialog = make(
    "dialog",
    { role: "alertdialog", ariaLabel: "Confirmation", oncancel: answer(false) },
    make("h2", {}, "firn needs your confirmation"),
    make("p", { className: "question" }, question.what),
    row(make("button", { autofocus: true, onclick: answer(false) }, "No"), yesButton(answer(true))),
  );
  document.body.append(dialog);
  dialog.showModal();
  asked = { id: question.id, dialog };
}
