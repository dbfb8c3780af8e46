// The document as it is rendered: through shadow roots, closed ones included, and slots.

import {
  childNodesOf,
  contains,
  firstElementOf,
  openShadowOf,
  parentElementOf,
  parentNodeOf,
  tagOf,
  textOf,
} from "./native.js";

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
/** A closed root hides `assignedSlot`, so a node's slot is then looked up from the root's side. */
let hasClosedRoots = false;

/** Remembers the closed shadow roots around a node that the protocol found. Returns their hosts. @param {Node} node */
export function learnRootsAround(node) {
  const hosts = [];
  for (let root = node.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
    // Skip user-agent shadow roots, such as a video's controls.
    if (root.mode !== "closed" || /^(input|video|audio|select|textarea|details|use)$/.test(tagOf(root.host)))
      continue;
    closedRoots.set(root.host, root);
    hasClosedRoots = true;
    hosts.push(root.host);
  }
  return hosts;
}

/** @param {Element} element */
export function shadowOf(element) {
  return openShadowOf(element) ?? (hasClosedRoots ? closedRoots.get(element) : null) ?? null;
}

/** Whether all that the element shows is its `textContent`. @param {Element} element @param {string} tag */
export const holdsOnlyText = (element, tag) =>
  firstElementOf(element) === null && tag !== "slot" && shadowOf(element) === null;

/** @param {Element} element @returns {Node[]} */
export function renderedChildren(element) {
  if (tagOf(element) === "slot" && element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  return childNodesOf(shadowOf(element) ?? element);
}

/** @param {Element} element */
export function grandparentOf(element) {
  const parent = parentElementOf(element);
  return parent && parentElementOf(parent);
}

/** @param {Element} element @returns {Element | null} */
export function renderedParent(element) {
  const parent = parentNodeOf(element);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = element.assignedSlot ? [] : (closedRoots.get(parent)?.querySelectorAll("slot") ?? []);
  return element.assignedSlot ?? [...slots].find((slot) => slot.assignedNodes().includes(element)) ?? parent;
}

/** The element, then each of its ancestors in the rendered tree. @param {Element | null} element */
export function* selfAndAncestors(element) {
  for (let current = element; current; current = renderedParent(current)) yield current;
}

/** @param {Element | null} element @param {(element: Element) => boolean} test */
export function closestWhere(element, test) {
  for (const current of selfAndAncestors(element)) if (test(current)) return current;
  return null;
}

/** @param {Element} outer @param {Element | null} inner */
export function encloses(outer, inner) {
  if (inner?.getRootNode() === outer.getRootNode()) return contains(outer, inner);
  return closestWhere(inner, (element) => element === outer) !== null;
}

/** The document and every shadow root in it. @returns {(Document | ShadowRoot)[]} */
export function allRoots() {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) {
    const elements = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let element = elements.nextNode(); element; element = elements.nextNode()) {
      const shadow = shadowOf(/** @type {Element} */ (element));
      if (shadow) roots.push(shadow);
    }
  }
  return roots;
}

/** @param {string} selector */
export function queryEverywhere(selector) {
  return allRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
}

/**
 * Follows `step` down through shadow roots.
 * @param {Element | null} start
 * @param {(root: ShadowRoot) => Element | null} step
 */
function descend(start, step) {
  for (let element = start; ;) {
    const root = element && shadowOf(element);
    const inner = root && step(root);
    if (!inner || inner.getRootNode() !== root) return element;
    element = inner;
  }
}

/** @param {number} x @param {number} y @param {Element | null} [start] */
export function elementAt(x, y, start = document.elementFromPoint(x, y)) {
  return descend(start, (root) => root.elementFromPoint(x, y));
}

export function focusedElement() {
  return descend(document.activeElement, (root) => root.activeElement);
}

/** The elements that an ID-list attribute names. @param {Element} element @param {string} attribute */
export function referencedBy(element, attribute) {
  const root = /** @type {Document} */ (element.getRootNode());
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return ids.flatMap((id) => (id && root.getElementById?.(id)) || []);
}

/** Each control's labels, cached until the script next yields. @type {Map<Element | null, HTMLLabelElement[]> | null} */
let labelIndex = null;

/** A control's labels, from an index, because reading `labels` searches the whole document each time. @param {Element} element @returns {HTMLLabelElement[]} */
export function labelsOf(element) {
  const { labels } = /** @type {HTMLInputElement} */ (element);
  if (!labels || element.getRootNode() !== document) return labels ? [...labels] : [];
  if (!labelIndex) {
    labelIndex = Map.groupBy(document.querySelectorAll("label"), ({ control }) => control);
    queueMicrotask(() => (labelIndex = null));
  }
  return labelIndex.get(element) ?? [];
}

/** Whether the element is a superscript digit after a digit; the two would otherwise read as one number. @param {Element} element */
export const isExponent = (element) =>
  tagOf(element) === "sup" &&
  /^\d/.test(textOf(element)) &&
  element.previousSibling !== null &&
  /\d$/.test(textOf(element.previousSibling));

const UNTIDY = /[^!-~ ]| {2}/;

/** Collapses white space, and drops the invisible characters and icon-font glyphs that pad names. @param {string} text */
export function normalizeText(text) {
  if (!UNTIDY.test(text)) return text.trim();
  // Single spaces are by far the most common, so the pattern skips them.
  return text
    .replace(/[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ue000-\uf8ff]/g, "")
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
}

/** Normalizes a text so that texts which look the same compare equal. @param {string} text */
export const comparable = (text) =>
  normalizeText(
    UNTIDY.test(text) ? text.replace(/\p{Default_Ignorable_Code_Point}/gu, "").normalize() : text,
  );

/** Whether this document is the browser's wrapper around its PDF viewer. */
export const isPdf = () => document.contentType === "application/pdf";
