// The few elements that the pointer and the focus put in a state, found without searching the document.

import { firstElementOf, matches, parentElementOf } from "./native.js";

/** The elements in a state that an element shares with its ancestors, and a label with its control. @param {string} state @param {Element[]} roots */
function chainsIn(state, roots) {
  /** @type {Element[]} */
  const found = roots.filter((root) => matches(root, state));
  // The loop goes on to the elements that it adds.
  for (const element of found)
    for (let child = firstElementOf(element); child; child = child.nextElementSibling)
      if (matches(child, state) && !found.includes(child)) found.push(child);
  const controls = found.flatMap((element) => (element instanceof HTMLLabelElement && element.control) || []);
  return [...found, ...controls];
}

/**
 * The elements that match each pseudo-class of the pointer and the focus.
 * @param {Element[]} topLayer Open dialogs and popovers, whose ancestors may not share their states.
 * @returns {Record<string, Element[]>}
 */
export function readInputStates(topLayer) {
  const roots = [document.documentElement ?? [], topLayer].flat();
  /** @type {Element[]} */
  const aroundFocus = [];
  for (let element = document.activeElement; element; element = parentElementOf(element))
    aroundFocus.push(element);
  const withFocus = (/** @type {string} */ state) => aroundFocus.filter((element) => matches(element, state));
  return {
    ":hover": chainsIn(":hover", roots),
    ":active": chainsIn(":active", roots),
    ":focus": withFocus(":focus"),
    ":focus-visible": withFocus(":focus-visible"),
    ":focus-within": withFocus(":focus-within"),
  };
}
