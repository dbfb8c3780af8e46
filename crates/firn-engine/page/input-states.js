// The few elements that the pointer and the focus put in a state.

import { matches, parentElementOf } from "./native.js";

/** The elements that match each pseudo-class of the pointer and the focus. @returns {Record<string, Element[]>} */
export function readInputStates() {
  // The ancestors of a hovered element are not always hovered, so the whole document is searched.
  // In quirks mode, only links match these pseudo-classes unless the selector has another part.
  const underPointer = [...document.querySelectorAll(":hover:is(*), :active:is(*)")];
  /** @type {Element[]} */
  const aroundFocus = [];
  for (let element = document.activeElement; element; element = parentElementOf(element))
    aroundFocus.push(element);
  /** @param {Element[]} elements @param {string[]} states */
  const among = (elements, states) =>
    states.map((state) => [state, elements.filter((element) => matches(element, `${state}:is(*)`))]);
  return Object.fromEntries([
    ...among(underPointer, [":hover", ":active"]),
    ...among(aroundFocus, [":focus", ":focus-visible", ":focus-within"]),
  ]);
}
