// The dialogs in which a person confirms. Each starts on the harmless answer, so that a key meant for something else cannot say yes.

import { call } from "./api.js";
import { button } from "./controls.js";
import { row, withProps } from "./elements.js";
import { make, redraw } from "./render.js";

/** @import { Child } from "./render.js" */

/** Longer than the pause in a double click, whose second half may land on the next question. */
const ARMING_MS = 700;

/** The id of the server's question that has been shown for long enough. */
let armedId = "";
/** The page's own question. @type {Child} */
let ownDialog = null;

/** @param {string} key @param {string} title @param {() => void} oncancel @param {Child[]} children */
const dialog = (key, title, oncancel, ...children) =>
  make(
    "dialog",
    {
      key,
      role: "alertdialog",
      "aria-label": title,
      oncancel,
      after: (/** @type {HTMLDialogElement} */ element, /** @type {boolean} */ isNew) =>
        isNew && element.showModal(),
    },
    make("h2", {}, title),
    ...children,
  );

/** Resolves to the label of the answer that was chosen, or to null. @param {string} title @param {Child} content @param {string[]} answers @returns {Promise<string | null>} */
export function ask(title, content, answers) {
  return new Promise((resolve) => {
    const end = (/** @type {string | null} */ answer) => () => {
      document.querySelector("dialog")?.close();
      ownDialog = null;
      redraw();
      resolve(answer);
    };
    const cancel = withProps(button("Cancel", end(null)), { autofocus: true });
    ownDialog = dialog(
      "own",
      title,
      end(null),
      content,
      row(
        cancel,
        answers.map((label) => button(label, end(label), "danger")),
      ),
    );
    redraw();
  });
}

/** A button that takes only a click or a key that began once the question could be read. @param {string} id @param {() => unknown} confirm */
function yesButton(id, confirm) {
  const yes = button("Yes, go ahead", confirm, "danger");
  const arm = () => ((armedId = id), redraw());
  return withProps(yes, {
    disabled: armedId !== id,
    onpointerdown: (/** @type {any} */ { currentTarget: own }) => void (own.isPressedAnew = !own.disabled),
    // A key's click has the count 0.
    onclick: (/** @type {any} */ event) =>
      (event.detail === 0 || event.currentTarget.isPressedAnew) && yes.props.onclick(event),
    // A page in the background draws no frame, so the wait begins when it is seen.
    after: (/** @type {Element} */ _, /** @type {boolean} */ isNew) =>
      isNew && requestAnimationFrame(() => setTimeout(arm, ARMING_MS)),
  });
}

/** @param {{ id: string, what: string } | null} question The server's, which goes before the page's own. */
export function questionDialog(question) {
  if (!question) return ownDialog;
  const answer = (/** @type {boolean} */ yes) => () => call("answer", { id: question.id, yes });
  return dialog(
    question.id,
    "firn needs your confirmation",
    // The question may have ended meanwhile, which is as good as a no.
    () => answer(false)().catch(() => {}),
    make("p", { class: "question" }, question.what),
    row(withProps(button("No", answer(false)), { autofocus: true }), yesButton(question.id, answer(true))),
  );
}
