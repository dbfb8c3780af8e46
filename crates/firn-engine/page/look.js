// Computed styles, which are most of what a walk costs. Elements with the same tag and attributes under such
// ancestors differ only by rules like `:nth-child`, so once enough of them have agreed, the rest are not asked.
// Whether `display`, `visibility` or `opacity` hides an element never comes from here.

import { roleOf } from "./roles.js";
import { elementsStyledById } from "./sheets.js";
import { hasInvisibleInk } from "./visibility.js";

export const DISPLAY = 0;
export const POSITION = 1;
export const HAS_POINTER = 2;
export const MAY_SCROLL = 3;
export const SKIPS_CONTENT = 4;
export const IS_LEGIBLE = 5;
export const GENERATES_TEXT = 6;
/** A box in the flow that neither clips nor is transformed cannot hide anything, whatever its size. */
export const IS_PLAIN_BOX = 7;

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
  (look) => {
    const { position, overflow, contentVisibility, transform, scale, clipPath } = look.style();
    const inFlow = position === "static" || position === "relative";
    return (
      inFlow &&
      overflow === "visible" &&
      contentVisibility === "visible" &&
      transform === "none" &&
      scale === "none" &&
      clipPath === "none"
    );
  },
];

/** How many elements of a kind must agree on each fact before it is taken for all. Generated text costs the most. */
const WITNESSES = READERS.map((_, index) => (index === GENERATES_TEXT ? 4 : 10));
/** Attributes whose values differ from one element to the next, and which style sheets seldom select by. */
const UNSTYLED = new Set(["href", "src", "srcset", "alt", "title"]);

/** With more ids than this, it pays to read which of them the style sheets select. */
const MANY_IDS = 200;
/** @type {Set<Element> | null} */
let styledById = null;

/** Call before each walk, since style sheets change. */
export function reviewStyledIds() {
  styledById = document.querySelectorAll("[id]").length > MANY_IDS ? elementsStyledById() : null;
}

/** @param {Element} element @param {string} name */
function stylingValue(element, name) {
  const isIdleId = name === "id" && styledById?.has(element) === false && element.getRootNode() === document;
  return isIdleId || UNSTYLED.has(name) ? "" : element.getAttribute(name);
}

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
    this.facts = ["", "", false, false, false, false, false, false];
    this.witnesses = [0, 0, 0, 0, 0, 0, 0, 0];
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
      key += ` ${name}=${stylingValue(element, name)}`;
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
    /** Whether its own text can be read, once some has been met. @type {boolean | null} */
    this.legible = null;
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
    if (witnesses[index] >= WITNESSES[index]) return facts[index];
    const value = READERS[index](this);
    if (witnesses[index] === 0) facts[index] = value;
    witnesses[index] = value === facts[index] && witnesses[index] >= 0 ? witnesses[index] + 1 : -1;
    return value;
  }
}
