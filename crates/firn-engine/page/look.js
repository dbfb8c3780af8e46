// Computed styles, which are most of what a walk costs. Elements with the same tag and attributes under such
// ancestors differ only by rules like `:nth-child`, so once enough of them have agreed, the rest are not asked.
// Whether an element is displayed at all, and its box, never come from here.

import { roleOf } from "./roles.js";
import { hasInvisibleInk } from "./visibility.js";

export const DISPLAY = 0;
export const POSITION = 1;
export const HAS_POINTER = 2;
export const MAY_SCROLL = 3;
export const SKIPS_CONTENT = 4;
export const IS_LEGIBLE = 5;
export const GENERATES_TEXT = 6;

/** @type {((look: Look) => string | boolean)[]} */
const READERS = [
  (look) => look.style().display,
  (look) => look.style().position,
  (look) => look.style().cursor === "pointer",
  (look) => /auto|scroll/.test(look.style().overflowY),
  (look) => look.style().contentVisibility === "hidden",
  (look) => !hasInvisibleInk(look.style()),
  ({ element }) =>
    getComputedStyle(element, "::before").content.includes('"') ||
    getComputedStyle(element, "::after").content.includes('"'),
];

/** How many elements of a kind must agree on a fact before it is taken for all. */
const WITNESSES = 10;
/** Attributes whose values differ from one element to the next, and which style sheets seldom select by. */
const UNSTYLED = new Set(["href", "src", "srcset", "alt", "title"]);

/** Their roles also depend on their siblings, their content, or a value that is not compared. */
const ROLE_VARIES = new Set(["th", "svg", "img", "input", "section", "aside"]);

/** What elements that are built alike have in common. */
class Kind {
  /** @param {string[]} attributes */
  constructor(attributes) {
    /** Whether no attribute gives it a role, a name or a state. */
    this.isPlain = !attributes.some((name) =>
      /^(role|aria-.*|tabindex|draggable|inert|contenteditable)$/.test(name),
    );
    /** Its role, once known, if that depends on nothing else. */
    this.role = "";
    /** @type {Map<string, Kind> | null} */
    this.inner = null;
    /** @type {(string | boolean)[]} */
    this.facts = ["", "", false, false, false, false, false];
    this.witnesses = [0, 0, 0, 0, 0, 0, 0];
  }
}

/** @param {Look} look @returns {Map<string, Kind>} */
const kindsInside = (look) => (look.kind.inner ??= new Map());

export class Look {
  /**
   * @param {Element} element
   * @param {string} tag
   * @param {Look | null} parent Without one, nothing is shared with elements outside this one.
   */
  constructor(element, tag, parent) {
    const attributes = element.getAttributeNames();
    let key = tag;
    for (let index = 0; index < attributes.length; index++) {
      const name = attributes[index];
      key += UNSTYLED.has(name) ? ` ${name}` : ` ${name}=${element.getAttribute(name)}`;
    }
    const kinds = parent && kindsInside(parent);
    let kind = kinds?.get(key);
    if (!kind) {
      kind = new Kind(attributes);
      kinds?.set(key, kind);
    }
    this.element = element;
    this.tag = tag;
    /** @type {Kind} */
    this.kind = kind;
    /** @type {CSSStyleDeclaration | null} */
    this.computed = null;
  }

  style() {
    return (this.computed ??= getComputedStyle(this.element));
  }

  role() {
    const { kind, tag } = this;
    if (kind.role) return kind.role;
    const role = roleOf(this.element, tag);
    if (kind.isPlain && !ROLE_VARIES.has(tag)) kind.role = role;
    return role;
  }

  /** @param {number} index One of the constants above. */
  fact(index) {
    const { facts, witnesses } = this.kind;
    if (witnesses[index] >= WITNESSES) return facts[index];
    const value = READERS[index](this);
    if (witnesses[index] === 0) facts[index] = value;
    witnesses[index] = value === facts[index] && witnesses[index] >= 0 ? witnesses[index] + 1 : -1;
    return value;
  }
}
