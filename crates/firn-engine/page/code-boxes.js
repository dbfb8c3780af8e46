// Entering a one-time code, into one field or into a row of boxes, so that neither a snapshot nor a picture shows it.

import { controlFor } from "./actionability.js";
import { markCodeSlots } from "./code-slots.js";
import { renderedParent } from "./dom.js";
import { FIELDS, fillSecret, takesText } from "./fields.js";
import { textOf } from "./native.js";
import { Refusal, summaryOf } from "./resolve.js";
import { markCodeEntered, markSecret } from "./states.js";

/** How many levels above a box its row may be. */
const ROW_DEPTH = 4;
/** A box without a `maxlength` is at most this many times as wide as it is high. */
const WIDEST_BOX = 2.5;

/** @param {Element} row */
const inputsIn = (row) =>
  [...row.querySelectorAll("input")].filter((input) => takesText(input) && input.checkVisibility());

/** The element and its nearest ancestors, across shadow roots. @param {Element} element */
function rowsAround(element) {
  const rows = [element];
  for (let outer = renderedParent(element); outer && rows.length <= ROW_DEPTH; outer = renderedParent(outer))
    rows.push(outer);
  return rows;
}

/** @param {HTMLInputElement} input @param {number} share How many characters each box must hold. */
const isBoxFor = (input, share) =>
  input.maxLength === share || (share === 1 && input.offsetWidth <= input.offsetHeight * WIDEST_BOX);

/** The element that holds the code's boxes, if the target is that or one of them. @param {Element} target @param {string} code */
function rowOfBoxes(target, code) {
  return rowsAround(target).find((row) => {
    const inputs = inputsIn(row);
    const isTargeted = !(target instanceof HTMLInputElement) || inputs.includes(target);
    return (
      isTargeted && inputs.length > 1 && inputs.every((one) => isBoxFor(one, code.length / inputs.length))
    );
  });
}

/** @param {Element} element */
function showAsDots(element) {
  if (element instanceof HTMLElement) element.style.setProperty("-webkit-text-security", "disc");
}

/** Lets a framework render. A message is not delayed in a background tab, as a timer is. */
const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });

/** Many boxes take their digit from a key's event. @param {HTMLInputElement} box @param {string} part */
async function fillBox(box, part) {
  const keyCode = part.charCodeAt(part.length - 1);
  const key = { key: part.at(-1), code: `Digit${part.at(-1)}`, keyCode, which: keyCode };
  const send = (/** @type {string} */ type) =>
    box.dispatchEvent(new KeyboardEvent(type, { ...key, bubbles: true, cancelable: true, composed: true }));
  await fillSecret(box, part, () => part.length > 1 || send("keydown"));
  send("keyup");
  await nextTask();
}

/** @param {Element} row @param {string} code */
async function fillBoxes(row, code) {
  const { length } = inputsIn(row);
  const share = code.length / length;
  const hideAll = () => inputsIn(row).forEach((box) => (markSecret(box), showAsDots(box)));
  for (let index = 0; index < length; index++) {
    hideAll();
    // The page may rebuild its boxes after each input.
    const boxes = inputsIn(row);
    const isAsExpected =
      boxes.length === length &&
      boxes
        .slice(0, index)
        .every(({ value }, at) => /^[•●*]+$/.test(value) || value === code.substr(at * share, share));
    if (!isAsExpected) {
      const parts = [summaryOf(row)];
      throw new Refusal("VALUE_REJECTED", "the boxes of {} did not keep the code", "check the target", {
        parts,
      });
    }
    await fillBox(boxes[index], code.substr(index * share, share));
  }
  hideAll();
  // A page that sends the code at once may already have emptied or removed every box.
  const held = inputsIn(row).map(({ value }) => value);
  if (held[0] && !held.at(-1)) {
    const parts = [summaryOf(row)];
    throw new Refusal("VALUE_REJECTED", "the last box of {} stayed empty", "check the target", { parts });
  }
  return length;
}

/** @param {Element} target @param {string} code */
export async function fillCode(target, code) {
  markCodeEntered();
  const start = inputsIn(target).length > 1 ? target : controlFor(target, FIELDS);
  const row = rowOfBoxes(start, code);
  if (row) return { entry: 0, boxes: await fillBoxes(row, code) };
  const field = controlFor(target, FIELDS);
  const filled = await fillSecret(field, code, () => (showAsDots(field), true));
  await nextTask();
  // A field may be invisible, with its digits drawn in slots beside it.
  const slots = rowsAround(field).find((around) => textOf(around).replace(/\D/g, "").includes(code));
  if (slots) {
    showAsDots(slots);
    markCodeSlots(slots);
  }
  return filled;
}
