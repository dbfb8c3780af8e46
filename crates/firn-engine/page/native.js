// The DOM's own getters and methods, as functions. A form's fields shadow its properties, so in a form with
// `<input name="parentNode">`, `form.parentNode` is that field. This module covers the properties that fields get named after.

const asFunction = (/** @type {Function} */ method) => Function.prototype.call.bind(method);

/** @param {{ prototype: object }} owner @param {string} name */
const getterOf = ({ prototype }, name) =>
  asFunction(/** @type {Function} */ (Object.getOwnPropertyDescriptor(prototype, name)?.get));

/** @type {(node: Node) => number} */
export const nodeTypeOf = getterOf(Node, "nodeType");
/** @type {(node: Node) => string} */
export const nodeNameOf = getterOf(Node, "nodeName");
/** @type {(node: Element | ChildNode) => string} */
export const textOf = getterOf(Node, "textContent");
/** @type {(node: Node) => ParentNode | null} */
export const parentNodeOf = getterOf(Node, "parentNode");
/** @type {(node: Node) => HTMLElement | null} */
export const parentElementOf = getterOf(Node, "parentElement");
/** @type {(node: Node) => ChildNode | null} */
export const firstChildOf = getterOf(Node, "firstChild");
/** @type {(node: Node) => ChildNode | null} */
export const nextSiblingOf = getterOf(Node, "nextSibling");
/** @type {(outer: Node, inner: Node) => boolean} */
export const contains = asFunction(Node.prototype.contains);

/** @type {(element: Element) => string} */
export const tagOf = getterOf(Element, "localName");
/** @type {(element: Element) => string} */
export const idOf = getterOf(Element, "id");
/** @type {(element: Element) => Element | null} */
export const firstElementOf = getterOf(Element, "firstElementChild");
/** @type {(element: Element) => ShadowRoot | null} */
export const openShadowOf = getterOf(Element, "shadowRoot");
/** @type {(element: Element, selector: string) => boolean} */
export const matches = asFunction(Element.prototype.matches);
/** @type {(element: Element, selector: string) => Element | null} */
export const closest = asFunction(Element.prototype.closest);

/** @param {Element} element @returns {{ left: number, top: number }} */
export const scrollOf = (element) => ({
  left: Reflect.get(Element.prototype, "scrollLeft", element),
  top: Reflect.get(Element.prototype, "scrollTop", element),
});

/** @type {(form: HTMLFormElement) => HTMLFormControlsCollection} */
export const controlsOf = (form) => Reflect.get(HTMLFormElement.prototype, "elements", form);

/** The element and its sibling elements, in order. @param {Element} element @returns {Element[]} */
export function siblingsOf(element) {
  const parent = parentNodeOf(element);
  return parent ? [...Reflect.get(Object.getPrototypeOf(parent), "children", parent)] : [element];
}

/** @param {Node} parent */
export function childNodesOf(parent) {
  const children = [];
  for (let child = firstChildOf(parent); child; child = nextSiblingOf(child)) children.push(child);
  return children;
}
