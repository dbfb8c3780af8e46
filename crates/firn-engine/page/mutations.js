// Collects the elements that mutations have changed since the last walk.

import { idOf, matches, nextSiblingOf, parentElementOf } from "./native.js";

/** With more records than this, walking the whole document is quicker than following each. */
const MOST_MUTATIONS = 1000;

/** The node itself or the nearest sibling that is an element. @param {Node | null} node @param {(node: Node) => Node | null} step */
function nearestElement(node, step) {
  while (node && !(node instanceof Element)) node = step(node);
  return node;
}

export class Mutations {
  /** Elements that were added, or whose attributes changed. Either may restyle all that is inside. @type {Set<Element>} */
  restyled = new Set();
  /** Elements whose text, children or neighbours changed. @type {Set<Element | null>} */
  touched = new Set();
  /** The ids that an element had, or a label pointed to, before it changed or went. @type {Set<string>} */
  lostIds = new Set();
  /** Whether anything but text has changed. */
  isStructural = false;
  count = 0;

  get areTooMany() {
    return this.count > MOST_MUTATIONS;
  }

  /**
   * The elements that match a selector now. Only a mutation of an element itself may make it begin to match.
   * @param {string} selector @param {Element[] | undefined} former Those that matched before these mutations.
   */
  matching(selector, former) {
    if (!former || this.areTooMany) return [...document.querySelectorAll(selector)];
    const changed = [...this.restyled].flatMap((element) => [element, ...element.querySelectorAll(selector)]);
    return [...new Set([...former, ...changed])].filter((one) => one.isConnected && matches(one, selector));
  }

  /** Call this as the records are delivered: changes inside a removed element are not observed after that. @param {MutationRecord[]} records */
  add(records) {
    this.count += records.length;
    for (const record of this.areTooMany ? [] : records) {
      const { type, target } = record;
      if (type === "attributes") this.addAttribute(record);
      else if (type === "childList") this.addChildren(record);
      else this.touched.add(parentElementOf(target));
    }
  }

  /** @param {MutationRecord} record */
  addAttribute({ target, attributeName, attributeNamespace, oldValue }) {
    const [element, name] = [/** @type {Element} */ (target), String(attributeName)];
    if (element.getAttributeNS(attributeNamespace, name) === oldValue) return;
    this.isStructural = true;
    this.restyled.add(element);
    if (oldValue && (name === "id" || name === "for")) this.lostIds.add(oldValue);
  }

  /** @param {MutationRecord} record */
  // eslint-disable-next-line no-restricted-properties -- `nextSibling` of a record, not of an element
  addChildren({ target, addedNodes, removedNodes, previousSibling, nextSibling }) {
    const parent = target instanceof Element ? target : null;
    this.touched.add(parent);
    const [added, removed] = [addedNodes, removedNodes].map((nodes) =>
      [...nodes].filter((node) => node instanceof Element),
    );
    if (added.length + removed.length === 0) return;
    this.isStructural = true;
    for (const element of added) this.restyled.add(element);
    // A disabled fieldset spares what is in its first legend.
    if (parent && matches(parent, "fieldset[disabled]")) this.restyled.add(parent);
    for (const element of removed.flatMap((one) => [one, ...one.querySelectorAll("[id], label[for]")]))
      this.lostIds.add(idOf(element)).add(element.getAttribute("for") ?? "");
    // An element is taken for a row by the shape of its neighbours, which includes their first children.
    this.touched
      .add(nearestElement(previousSibling, (node) => node.previousSibling))
      .add(nearestElement(nextSibling, nextSiblingOf))
      .add(parent?.previousElementSibling ?? null)
      .add(parent?.nextElementSibling ?? null);
  }
}
