// Entering a one-time code, into one field or into a row of boxes, so that neither a snapshot nor a picture shows it.

import { controlFor } from "./actionability.js";
import { markCodeSlots } from "./code-slots.js";
import { renderedChildren, selfAndAncestors } from "./dom.js";
import { FIELDS, fillSecret, takesText } from "./fields.js";
import { textOf } from "./native.js";
import { Refusal, summaryOf } from "./resolve.js";
import { markCodeEntered, markSecret } from "./states.js";

/** How many levels above a box its row may be. */
const ROW_DEPTH = 5;
/** Boxes of one row differ by at most this share of their size. */
const SIZE_TOLERANCE = 0.15;

/** The text inputs that are shown in the element, also through shadow roots. @param {Node} node @returns {HTMLInputElement[]} */
function inputsIn(node) {
  if (node instanceof HTMLInputElement) return takesText(node) && node.checkVisibility() ? [node] : [];
  return node instanceof Element ? renderedChildren(node).flatMap(inputsIn) : [];
}

/** @param {Element} element */
const rowsAround = (element) => [...selfAndAncestors(element)].slice(0, ROW_DEPTH + 1);

/** @param {HTMLInputElement} input */
const isForDigits = (input) => input.maxLength === 1 || input.autocomplete === "one-time-code";

/** Whether two inputs look like boxes of one code: as large, and side by side or marked as such. @param {HTMLInputElement} one @param {HTMLInputElement} other */
function areAlike(one, other) {
  const [own, theirs] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  const isBeside = Math.abs(own.top - theirs.top) < own.height / 2 || [one, other].every(isForDigits);
  return isBeside && Math.abs(own.width - theirs.width) <= own.width * SIZE_TOLERANCE;
}

/** Whether the code is spread evenly over these. @param {HTMLInputElement[]} boxes @param {string} code */
const holdCode = (boxes, code) =>
  boxes.length === code.length ||
  (boxes.length > 1 && boxes.every((box) => box.maxLength * boxes.length === code.length));

/**
 * The element that holds the code's boxes, and their places among its inputs. Null for a single field.
 * @param {Element} start One of the boxes, or an element around them. @param {string} code
 */
function findBoxes(start, code) {
  const own = inputsIn(start);
  const model = own[own.length >> 1];
  if (!model) return null;
  let most = 0;
  for (const row of rowsAround(start)) {
    const inputs = inputsIn(row);
    const alike = inputs.filter((input) => areAlike(model, input));
    // Another field of the same size may stand beside them.
    const boxes = [alike, alike.filter((input) => input.className === model.className)].find((all) =>
      holdCode(all, code),
    );
    if (boxes) return { row, places: boxes.map((box) => inputs.indexOf(box)) };
    most = Math.max(most, alike.length);
  }
  if (own.length === 1 && (model.maxLength < 0 || model.maxLength >= code.length)) return null;
  const room = most > 1 ? `is at ${most} boxes` : "is not one field with room for it";
  throw new Refusal(
    "WRONG_ELEMENT",
    `the code has ${code.length} digits, and {} ${room}`,
    "check the target, and the key's digits",
    {
      parts: [summaryOf(start)],
    },
  );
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

/** Many boxes take their digit from a key's event. @param {Element} box @param {string} part */
async function fillBox(box, part) {
  const keyCode = part.charCodeAt(part.length - 1);
  const key = { key: part.at(-1), code: `Digit${part.at(-1)}`, keyCode, which: keyCode };
  const send = (/** @type {string} */ type) =>
    box.dispatchEvent(new KeyboardEvent(type, { ...key, bubbles: true, cancelable: true, composed: true }));
  const filled = await fillSecret(box, part, () => (showAsDots(box), part.length > 1 || send("keydown")));
  send("keyup");
  await nextTask();
  return filled;
}

/** @param {{row: Element, places: number[]}} found @param {string} code */
async function fillBoxes({ row, places }, code) {
  const share = code.length / places.length;
  const partAt = (/** @type {number} */ index) => code.slice(index * share, (index + 1) * share);
  const refusal = () =>
    new Refusal("VALUE_REJECTED", "the boxes of {} did not keep the code", "check the target", {
      parts: [summaryOf(row)],
    });
  // The page may rebuild its boxes after each input, so they are looked up and hidden each time.
  const hiddenBoxes = () => {
    const boxes = inputsIn(row).filter((_, at) => places.includes(at));
    boxes.forEach((box) => (markSecret(box), showAsDots(box)));
    return boxes;
  };
  const holdsPart = (/** @type {HTMLInputElement} */ { value }, /** @type {number} */ at) =>
    value === partAt(at) || /^[•●*]+$/.test(value);
  for (const index of places.keys()) {
    const boxes = hiddenBoxes();
    if (boxes.length !== places.length || !boxes.slice(0, index).every(holdsPart)) throw refusal();
    await fillBox(boxes[index], partAt(index));
  }
  // A page that sends the code at once may already have emptied or removed every box.
  const boxes = hiddenBoxes();
  if (boxes[0]?.value && !boxes.every(holdsPart)) throw refusal();
  return places.length;
}

/** @param {Element} target @param {string} code */
export async function fillCode(target, code) {
  markCodeEntered();
  const start = inputsIn(target).length > 1 ? target : controlFor(target, FIELDS);
  const boxes = findBoxes(start, code);
  if (boxes) return { entry: 0, boxes: await fillBoxes(boxes, code) };
  const field = controlFor(target, FIELDS);
  const filled = await fillBox(field, code);
  // A field may be invisible, with its digits drawn in slots beside it.
  const slots = rowsAround(field).find((around) => textOf(around).replace(/\D/g, "").includes(code));
  if (slots) {
    showAsDots(slots);
    markCodeSlots(slots);
  }
  return filled;
}
