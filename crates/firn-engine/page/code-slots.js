// The element in which a page draws the digits of a one-time code, beside an invisible field. They are read as dots.

import { contains } from "./native.js";

/** @type {Element | null} */
let slots = null;

/** @param {Element} element */
export const markCodeSlots = (element) => void (slots = element);

export const codeSlots = () => slots;

/** @param {string} text @param {Node} source The node that has the text. */
export const withoutCode = (text, source) =>
  slots && contains(slots, source) ? text.replace(/\d/g, "•") : text;

/** @param {string} markup @param {Element} element The element that it is the markup of. */
export function markupWithoutCode(markup, element) {
  if (!slots) return markup;
  const masked = (/** @type {string} */ part) => part.replace(/(?<=>\s*)\d(?=\s*<)/g, "•");
  return contains(slots, element) ? masked(markup) : markup.replace(slots.innerHTML, masked);
}
