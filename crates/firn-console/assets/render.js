// Views describe their elements, and `render` changes the page only where a description differs from the last one.
// So an element outlives updates, and with it a click that has begun, the focus, a selection, a fold and a scroll position.
// Text only ever becomes text nodes.

/**
 * Attributes by their names, where false and null leave one out, and handlers by theirs, such as `onclick`. Also:
 * - `key` tells it from its siblings. Without one its place does, in which a child that is left out still counts.
 * - `style` is an object, since the content security policy allows no style attribute.
 * - `after(element, isNew)` is called after each rendering.
 * @typedef {Record<string, any>} Props
 */
/** @typedef {{ tag: string, props: Props, children: Child[] }} Description */
/** @typedef {Description | Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Array<Child>} Children */
/** @typedef {Description | Node | string} Content */

/** @type {WeakMap<Node, Map<string, Node>>} */
const childrenByKey = new WeakMap();
/** @type {WeakMap<Node, Props>} */
const lastProps = new WeakMap();

/** @param {string} tag @param {Props} props @param {Child[]} children @returns {Description} */
export const make = (tag, props = {}, ...children) => ({ tag, props, children });

/** @param {Child[]} children @param {string} place @returns {[string, Content][]} */
function keyed(children, place = "") {
  return children.flatMap((child, at) => {
    if (Array.isArray(child)) return keyed(child, `${place}${at}.`);
    if (child === false || child === null || child === undefined || child === "") return [];
    if (child instanceof Node) return [[`${place}${at} node`, child]];
    if (typeof child !== "object") return [[`${place}${at} text`, String(child)]];
    const { key } = child.props;
    return /** @type {[string, Content][]} */ ([
      [`${key === undefined ? place + at : `${place}=${key}`} <${child.tag}>`, child],
    ]);
  });
}

/** What the user has changed, such as `open`, stays until the description changes it too. @param {HTMLElement} element @param {Props} props */
function setProps(element, props) {
  const former = lastProps.get(element) ?? {};
  for (const name of Object.keys({ ...former, ...props })) {
    const value = props[name];
    if (value === former[name] || name === "key" || name === "after") continue;
    if (name.startsWith("on")) listen(element, name.slice(2), former[name], value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  lastProps.set(element, props);
}

/** @param {Element} element @param {string} type @param {EventListener | false} former @param {EventListener | false} handler */
function listen(element, type, former, handler) {
  if (former) element.removeEventListener(type, former);
  if (handler) element.addEventListener(type, handler, { passive: false });
}

/** @param {Node | undefined} node @param {Content} content @param {(() => void)[]} afterwards */
function update(node, content, afterwards) {
  if (content instanceof Node) return content;
  if (typeof content === "string") {
    if (!(node instanceof Text)) return new Text(content);
    // Appending keeps a selection in what was there.
    if (!content.startsWith(node.data)) node.data = content;
    else if (content.length > node.length) node.appendData(content.slice(node.length));
    return node;
  }
  const element = node instanceof HTMLElement ? node : document.createElement(content.tag);
  setProps(element, content.props);
  updateChildren(element, content.children, afterwards);
  if (content.props.after) afterwards.push(() => content.props.after(element, !node));
  return element;
}

/** @param {Node} parent @param {Child[]} children @param {(() => void)[]} afterwards */
function updateChildren(parent, children, afterwards) {
  const [former, present] = [childrenByKey.get(parent), /** @type {Map<string, Node>} */ (new Map())];
  for (const [wanted, content] of keyed(children)) {
    const key = present.has(wanted) ? `${wanted} ${present.size}` : wanted;
    present.set(key, update(former?.get(key), content, afterwards));
  }
  for (const [key, node] of former ?? []) if (present.get(key) !== node) node.parentNode?.removeChild(node);
  let next = parent.firstChild;
  for (const node of present.values()) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  childrenByKey.set(parent, present);
}

/** @param {Element} parent @param {Child[]} children */
export function render(parent, ...children) {
  /** @type {(() => void)[]} */
  const afterwards = [];
  updateChildren(parent, children, afterwards);
  afterwards.forEach((call) => call());
}

/** Has the page rendered again, after a change to something that a view reads. */
export const redraw = () => void dispatchEvent(new Event("redraw"));
