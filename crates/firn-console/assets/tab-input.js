// Sends a person's pointer and keyboard to a tab.

import { call } from "./api.js";
import { showFault } from "./controls.js";
import { make } from "./render.js";

/** @import { TabScreen } from "./screen.js" */

const BUTTONS = ["left", "middle", "right"];
/** The browser's own shortcuts, which no page would act on. @type {Record<string, string>} */
const SHORTCUTS = {
  F5: "reload",
  "Control+r": "reload",
  "Meta+r": "reload",
  "Meta+[": "back",
  "Meta+]": "forward",
};
// On a Mac these move the caret by a word.
if (!navigator.userAgent.includes("Mac"))
  Object.assign(SHORTCUTS, { "Alt+ArrowLeft": "back", "Alt+ArrowRight": "forward" });
/** These come back as a `paste` event, with this machine's clipboard. */
const PASTING = /^((Control|Meta)\+(Shift\+)?v|Shift\+Insert)$/i;
/** More wheel events than this are dropped while the page is behind. */
const MOST_UNSENT = 3;

/** Input goes in order, each once the last has arrived. */
/** @type {Promise<unknown>} */
let sending = Promise.resolve();
let unsent = 0;
/** The last move that came while other input was under way. @type {[tab: string, input: object] | null} */
let heldMove = null;
/** @type {Touch | null} */
let lastTouch = null;
/** Where in the picture the last press was, as shares of its width and height. */
export const lastPress = { x: 0.5, y: 0.3 };

/** @param {string} tab @param {object} input @returns {Promise<unknown>} */
export function send(tab, input) {
  unsent++;
  heldMove = null;
  sending = sending.then(() =>
    call("tab-input", { tab, input })
      .catch(showFault)
      .finally(() => void (--unsent === 0 && heldMove && send(...heldMove))),
  );
  return sending;
}

export const allSent = () => sending;

export const focusKeyboard = () => document.getElementById("keyboard")?.focus({ preventScroll: true });

/** @param {string} tab @param {boolean} cuts */
async function copy(tab, cuts) {
  const text = await send(tab, { type: "copy", cuts });
  if (typeof text === "string") await navigator.clipboard.writeText(text).catch(showFault);
}

/** @param {string} tab @param {KeyboardEvent} event */
function onKey(tab, event) {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  if (event.isComposing || /^(Shift|Control|Alt|Meta|CapsLock|Dead|Process|Unidentified)/.test(key)) return;
  const held = Object.entries({ Control: ctrlKey, Meta: metaKey, Alt: altKey, Shift: shiftKey }).filter(
    ([, is]) => is,
  );
  const chord = [...held.map(([name]) => name), key === " " ? "Space" : key].join("+");
  if (PASTING.test(chord)) return;
  event.preventDefault();
  if (key === "F2") return document.getElementById("hand-back")?.focus();
  if (/^(Control|Meta)\+l$/.test(chord)) return document.querySelector("input")?.select();
  if (/^(Control|Meta)\+[cx]$/i.test(chord)) return copy(tab, key.toLowerCase() === "x");
  const isCharacter = [...key].length === 1;
  // AltGr, and a Mac's Option, type characters.
  const isChord =
    (ctrlKey || metaKey || altKey) && !event.getModifierState("AltGraph") && !(altKey && /[^ -~]/.test(key));
  if (Object.hasOwn(SHORTCUTS, chord)) send(tab, { type: SHORTCUTS[chord] });
  else send(tab, isCharacter && !isChord ? { type: "text", text: key } : { type: "key", chord });
}

/** The unseen field that has the keyboard. An input method composes in it, and a phone shows its keyboard for it. @param {string} tab */
export function keyboard(tab) {
  const flush = (/** @type {any} */ { currentTarget: field, isComposing }) => {
    if (isComposing || !field.value) return;
    send(tab, { type: "text", text: field.value });
    field.value = "";
  };
  return make("textarea", {
    id: "keyboard",
    "aria-label": "Type into the page. F2 leaves it.",
    placeholder: " ",
    rows: 1,
    autocapitalize: "off",
    autocomplete: "off",
    spellcheck: "false",
    onkeydown: (/** @type {KeyboardEvent} */ event) => onKey(tab, event),
    oninput: flush,
    oncompositionend: flush,
    // A phone's keyboard sends no keys.
    onbeforeinput: (/** @type {InputEvent} */ { inputType, isComposing }) =>
      inputType === "deleteContentBackward" && !isComposing && send(tab, { type: "key", chord: "Backspace" }),
    onpaste(/** @type {ClipboardEvent} */ event) {
      event.preventDefault();
      const text = event.clipboardData?.getData("text");
      if (text) send(tab, { type: "paste", text });
    },
    after: (/** @type {Element} */ _, /** @type {boolean} */ isNew) => isNew && focusKeyboard(),
  });
}

/** The handlers for the element around the picture. @param {TabScreen} screen @param {boolean} isPicking */
export function pointerHandlers(screen, isPicking) {
  const { tab, image } = screen;
  const moveTo = (/** @type {MouseEvent} */ event) => ({ type: "move", at: screen.pointOf(event) });
  const scroll = (/** @type {MouseEvent | Touch} */ pointer, /** @type {number[]} */ by) =>
    unsent < MOST_UNSENT && send(tab, { type: "wheel", at: screen.pointOf(pointer), by });
  const onButton = (/** @type {MouseEvent} */ event) => {
    const down = event.type === "mousedown";
    if (image.hidden || (isPicking && event.button !== 0)) return;
    // Inspect mode picks the element under the last move, wherever the press is.
    if (isPicking && down) send(tab, moveTo(event));
    send(tab, {
      type: "button",
      at: screen.pointOf(event),
      button: BUTTONS[event.button] ?? "left",
      down,
      clicks: event.detail,
    });
    if (!down || isPicking) return;
    const { left, top, width, height } = image.getBoundingClientRect();
    Object.assign(lastPress, { x: (event.clientX - left) / width, y: (event.clientY - top) / height });
    event.preventDefault();
    focusKeyboard();
  };
  return {
    onmousedown: onButton,
    onmouseup: onButton,
    onpointerdown: (/** @type {PointerEvent} */ event) =>
      image.hidden || image.setPointerCapture(event.pointerId),
    onmousemove(/** @type {MouseEvent} */ event) {
      if (image.hidden) return;
      if (unsent === 0) send(tab, moveTo(event));
      else heldMove = [tab, moveTo(event)];
    },
    oncontextmenu: (/** @type {Event} */ event) => event.preventDefault(),
    onwheel(/** @type {WheelEvent} */ event) {
      event.preventDefault();
      scroll(event, [event.deltaX, event.deltaY]);
    },
    ontouchstart: (/** @type {TouchEvent} */ { touches }) => (lastTouch = touches[0]),
    ontouchmove(/** @type {TouchEvent} */ event) {
      if (event.touches.length > 1 || !lastTouch) return;
      event.preventDefault();
      const [from, to] = [lastTouch, event.touches[0]].map((touch) => screen.pointOf(touch));
      if (scroll(event.touches[0], [from[0] - to[0], from[1] - to[1]])) lastTouch = event.touches[0];
    },
  };
}
