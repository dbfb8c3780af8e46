// The handlers that jQuery 2 and later keep in their data on a node.

import { placeOfFunction } from "./compiled-code.js";
import { lineageOf, ownValue } from "./reading.js";

/** @import { Handler, Internal } from "./types.js" */

/** @param {Node} node @returns {Internal[]} */
const jqueryEntries = (node) =>
  Object.getOwnPropertyNames(node)
    .filter((key) => /^jQuery\d+$/.test(key))
    .flatMap((key) => Object.values(ownValue(ownValue(node, key), "events") ?? {}).flat());

/** @param {Element} element @param {string} selector */
function fitsSelector(element, selector) {
  try {
    return Reflect.get(Element.prototype, "matches").call(element, selector);
  } catch {
    // One of jQuery's own selectors, such as `:visible`.
    return false;
  }
}

/** The element's own handlers, and those that an ancestor delegates to it. @param {Element} element @returns {Handler[]} */
export function jqueryHandlers(element) {
  const delegated = [...lineageOf(element).slice(1), document]
    .flatMap(jqueryEntries)
    .filter(({ selector }) => selector && fitsSelector(element, selector));
  return [...jqueryEntries(element).filter(({ selector }) => !selector), ...delegated]
    .filter(({ handler }) => typeof handler === "function")
    .map(({ origType, handler }) => ({ event: origType, place: placeOfFunction(handler) }));
}
