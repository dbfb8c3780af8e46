// Not part of the bundle: this runs in firn's own window for `firn pick`, whose markup is `pick-window.html`.

/** Defines `showPicks(state)`, and sends the person's input to the binding `firnPick`. The console's `pick.js` has the same controls. */
export function pickWindow() {
  /* eslint-disable no-restricted-properties -- firn's own document has no form whose fields could shadow these */
  /** @typedef {{ id: number, label: string, note: string }} Pick */
  /** @type {(selector: string, root?: ParentNode) => any} */
  const find = (selector, root = document) => root.querySelector(selector);
  const send = (/** @type {object} */ input) => Reflect.get(globalThis, "firnPick")(JSON.stringify(input));
  /** Ignores a double click's second half, which would remove the next pick too. @param {HTMLElement} button @param {object} input */
  const sendOnClick = (button, input) => (button.onclick = ({ detail }) => void (detail < 2 && send(input)));
  /** `isEdited`: the field holds an edit that has not yet come back. @type {Map<number, { item: Element, field: HTMLTextAreaElement, isEdited: boolean }>} */
  const rows = new Map();

  /** @param {Pick} pick */
  function addRow({ id, label, note }) {
    const item = find("li", find("template").content).cloneNode(true);
    const [name, remove, field] = item.children;
    const row = { item, field, isEdited: false };
    name.textContent = label;
    remove.ariaLabel = `Remove ${label}`;
    sendOnClick(remove, { type: "unpick", id });
    Object.assign(field, { ariaLabel: `Note on ${label}`, value: note });
    field.oninput = () => {
      row.isEdited = true;
      send({ type: "note", id, text: field.value });
    };
    rows.set(id, row);
    find("ol").append(item);
    field.focus();
    item.scrollIntoView({ block: "nearest" });
    return row;
  }

  /** @param {{ prompt: string | null, picks: Pick[] }} state */
  function showPicks({ prompt, picks }) {
    find("#prompt").textContent = prompt;
    document.title = `firn: point at elements (${picks.length} picked)`;
    find("#done").disabled = picks.length === 0;
    for (const [id, { item }] of rows) {
      if (picks.some((pick) => pick.id === id)) continue;
      if (item.contains(document.activeElement)) find("h1").focus();
      item.remove();
      rows.delete(id);
    }
    for (const pick of picks) {
      // A note that was written in the console is taken, but never over what is typed here.
      const row = rows.get(pick.id) ?? addRow(pick);
      const hasFocus = document.hasFocus() && document.activeElement === row.field;
      if (pick.note === row.field.value) row.isEdited = false;
      else if (!row.isEdited && !hasFocus) row.field.value = pick.note;
    }
  }

  for (const type of ["done", "cancel"]) sendOnClick(find(`#${type}`), { type });
  Object.assign(globalThis, { showPicks });
}
