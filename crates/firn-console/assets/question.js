// The dialog in which a person confirms. It starts on No, so that a key meant for something else cannot say yes.

import { call } from "./api.js";
import { attempt, make, row } from "./elements.js";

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
    row(
      make("button", { autofocus: true, onclick: answer(false) }, "No"),
      make("button", { className: "danger", onclick: answer(true) }, "Yes, go ahead"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  asked = { id: question.id, dialog };
}
