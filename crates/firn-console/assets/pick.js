// The panel in which a person writes a note on each element that they have pointed at for `firn pick`.
// A headful browser's window has the same controls, in firn-engine's `page/pick-window.js`.

import { about, faint, make, row } from "./elements.js";

/** @typedef {{ id: number, label: string, note: string }} Pick */
/** @typedef {{ prompt: string | null, picks: Pick[] }} Picking */
/** @typedef {(input: object) => unknown} Send */

/** Ignores a double click's second half, which would remove the next pick too. @param {string} label @param {() => unknown} act */
const action = (label, act, className = "") =>
  make(
    "button",
    { type: "button", className, onclick: (/** @type {MouseEvent} */ { detail }) => detail < 2 && act() },
    label,
  );

class PickRow {
  /** Whether the field holds an edit that the server has not yet sent back. */
  isEdited = false;

  /** @param {Pick} pick @param {Send} send */
  constructor({ id, label, note }, send) {
    this.field = make("textarea", { ariaLabel: `Note on ${label}`, placeholder: "Note", maxLength: 2000 });
    this.field.value = note;
    this.field.oninput = () => {
      this.isEdited = true;
      send({ type: "note", id, text: this.field.value });
    };
    const remove = action("Remove", () => send({ type: "unpick", id }));
    this.element = make("li", {}, make("code", {}, label), about(remove, label), this.field);
  }

  /** Takes a note that was written in another window, but never over what is typed here. @param {string} note */
  show(note) {
    const hasFocus = document.hasFocus() && document.activeElement === this.field;
    if (note === this.field.value) this.isEdited = false;
    else if (!this.isEdited && !hasFocus) this.field.value = note;
  }
}

/** It changes in place, so that the focus, the caret and a click that has begun are kept. */
export class PickPanel {
  /** @type {Map<string, PickRow>} */
  rows = new Map();

  /** @param {Send} send */
  constructor(send) {
    this.send = send;
    this.prompt = make("p", { className: "question" });
    this.list = make("ol", { ariaLabel: "Picked elements" });
    this.done = action("Send to the agent", () => send({ type: "done" }), "primary");
    this.element = make(
      "section",
      { className: "pick", ariaLabel: "Point at elements", tabIndex: -1 },
      make("h2", {}, "Point at elements"),
      this.prompt,
      faint("Click elements in the picture, and write a note on each."),
      this.list,
      row(
        this.done,
        action("Cancel", () => send({ type: "cancel" })),
      ),
    );
    this.show(null);
  }

  /** @param {Picking | null} state */
  show(state) {
    const prompt = state?.prompt ?? "";
    // A later `firn pick` may use an id again.
    const picks = new Map(state?.picks.map((pick) => [`${pick.id} ${pick.label}`, pick]));
    if (this.prompt.textContent !== prompt) this.prompt.textContent = prompt;
    this.done.disabled = picks.size === 0;
    for (const [key, { element }] of this.rows) {
      if (picks.has(key)) continue;
      if (element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
      element.remove();
      this.rows.delete(key);
    }
    for (const [key, pick] of picks) (this.rows.get(key) ?? this.add(key, pick)).show(pick.note);
  }

  /** @param {string} key @param {Pick} pick */
  add(key, pick) {
    const added = new PickRow(pick, this.send);
    this.rows.set(key, added);
    this.list.append(added.element);
    added.field.focus();
    added.element.scrollIntoView({ block: "nearest" });
    return added;
  }
}
