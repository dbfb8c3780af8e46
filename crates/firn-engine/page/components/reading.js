// Reads the page's objects without running their getters, and the DOM without being misled by a form's field names.

/** @import { Internal } from "./types.js" */

export const MAX_COMPONENTS = 10;

/** The value of an own data property. @param {Internal} object @param {PropertyKey} key @returns {Internal} */
export const ownValue = (object, key) =>
  object == null ? undefined : Object.getOwnPropertyDescriptor(object, key)?.value;

/** The value under the first own key, or symbol's description, that matches. @param {object} object @param {RegExp} pattern */
export function ownMatching(object, pattern) {
  const key = Reflect.ownKeys(object).find((key) =>
    pattern.test(typeof key === "symbol" ? (key.description ?? "") : key),
  );
  return key === undefined ? undefined : ownValue(object, key);
}

/** @param {Function} code */
export const codeOf = (code) => Function.prototype.toString.call(code);

/** @param {Internal} object @param {...string} keys @returns {string | undefined} */
export const firstString = (object, ...keys) =>
  keys.map((key) => ownValue(object, key)).find((value) => value && typeof value === "string");

/** A file's name without folders and extension. @param {string} file */
export const stemOf = (file) => file.replace(/^.*[\\/]|\.\w+$/g, "");

/** @param {Node} node @param {"parentNode" | "firstChild" | "nextSibling"} relation @returns {Node | null} */
export const relativeOf = (node, relation) => Reflect.get(Node.prototype, relation, node);

/** @param {Element} element @returns {string} */
export const tagNameOf = (element) => Reflect.get(Element.prototype, "localName", element);

/** The element and its ancestors, across shadow roots. @param {Element} element */
export function lineageOf(element) {
  const lineage = [];
  /** @type {Node | null} */
  let node = element;
  for (; node; node = node instanceof ShadowRoot ? node.host : relativeOf(node, "parentNode"))
    if (node instanceof Element) lineage.push(node);
  return lineage;
}
