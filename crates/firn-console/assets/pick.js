// The panel in which a person writes a note on each element that they have pointed at for `firn pick`.
// A headful browser's window has the same controls, in firn-engine's `page/pick-window.js`.

import { button } from "./controls.js";
import { about, code, faint, row, withProps } from "./elements.js";
import { make } from "./render.js";
import { send } from "./tab-input.js";

/** @typedef {{ id: number, label: string, note: string }} Pick */

/** The fields with an edit that the server has not yet sent back. @type {WeakSet<HTMLTextAreaElement>} */
const edited = new WeakSet();

/** @param {string} tab @param {Pick} pick */
function pickRow(tab, { id, label, note }) {
  const field = make("textarea", {
    "aria-label": `Note on ${label}`,
    placeholder: "Note",
    maxlength: 2000,
    oninput(/** @type {any} */ { currentTarget: own }) {
      edited.add(own);
      send(tab, { type: "note", id, text: own.value });
    },
    // It takes a note that was written in another window, but never over what is typed here.
    after(/** @type {HTMLTextAreaElement} */ own, /** @type {boolean} */ isNew) {
      if (own.value === note) edited.delete(own);
      else if (!edited.has(own) && !(document.hasFocus() && document.activeElement === own)) own.value = note;
      if (isNew) own.focus();
    },
  });
  // A later `firn pick` may use an id again.
  return make(
    "li",
    { key: `${id} ${label}` },
    code(label),
    about(
      button("Remove", () => send(tab, { type: "unpick", id })),
      label,
    ),
    field,
  );
}

/** @param {string} tab @param {{ prompt: string | null, picks: Pick[] } | null} picking */
export function pickPanel(tab, picking) {
  const { prompt, picks = [] } = picking ?? {};
  return make(
    "section",
    { class: "pick", "aria-label": "Point at elements" },
    make("h2", {}, "Point at elements"),
    prompt && make("p", { class: "question" }, prompt),
    faint("Click elements in the picture, and write a note on each."),
    make(
      "ol",
      { "aria-label": "Picked elements" },
      picks.map((pick) => pickRow(tab, pick)),
    ),
    row(
      withProps(
        button("Send to the agent", () => send(tab, { type: "done" }), "primary"),
        { disabled: picks.length === 0 },
      ),
      button("Cancel", () => send(tab, { type: "cancel" })),
    ),
  );
}
