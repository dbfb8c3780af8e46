// Computed styles, which are most of what a walk costs. Elements with the same tag and attributes under such
// ancestors differ only by rules like `:nth-child`, so once enough of them have agreed, the rest are not asked.
// Whether `display`, `visibility` or `opacity` hides an element never comes from here.

import { roleOf } from "./roles.js";
import { elementsStyledById } from "./sheets.js";
import { isInert } from "./states.js";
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
export const IS_INERT = 8;

/**
 * `getPropertyValue` is quicker than a property in code that is not yet optimised, as in a document's first walk.
 * @type {((style: CSSStyleDeclaration, element: Element) => string | boolean)[]}
 */
const READERS = [
  (style) => style.getPropertyValue("display"),
  (style) => style.getPropertyValue("position"),
  (style) => style.getPropertyValue("cursor") === "pointer",
  (style) => /auto|scroll/.test(style.getPropertyValue("overflow-y")),
  (style) => style.getPropertyValue("content-visibility") === "hidden",
  (style) => !hasInvisibleInk(style),
  (_, element) =>
    getComputedStyle(element, "::before").getPropertyValue("content").includes('"') ||
    getComputedStyle(element, "::after").getPropertyValue("content").includes('"'),
  (style) => {
    const position = style.getPropertyValue("position");
    return (
      (position === "static" || position === "relative") &&
      style.getPropertyValue("overflow") === "visible" &&
      style.getPropertyValue("content-visibility") === "visible" &&
      style.getPropertyValue("transform") === "none" &&
      style.getPropertyValue("scale") === "none" &&
      style.getPropertyValue("filter") === "none" &&
      style.getPropertyValue("clip-path") === "none"
    );
  },
  (style, element) => isInert(element, style),
];

/** How many elements of a kind must agree on each fact before it is taken for all. Generated text costs the most. */
const WITNESSES = READERS.map((_, index) => (index === GENERATES_TEXT ? 4 : 10));
/** Attributes whose values differ from one element to the next, and which style sheets seldom select by. */
const UNSTYLED = new Set(["href", "src", "srcset", "alt", "title"]);

/** After this many ids, it pays to read which of them the style sheets select. */
const MANY_IDS = 100;
let idsMet = 0;
/** @type {Set<Element> | null} */
let styledById = null;

/** Call before each walk, since style sheets change. */
export function forgetStyledIds() {
  idsMet = 0;
  styledById = null;
}

/** @param {Element} element */
function hasIdleId(element) {
  if (++idsMet <= MANY_IDS) return false;
  return !(styledById ??= elementsStyledById()).has(element) && element.getRootNode() === document;
}

/** Their roles also depend on their siblings, their content, or a value that is not compared. */
const ROLE_VARIES = new Set(["th", "svg", "img", "input", "section", "aside"]);

const HINT = /^(role|aria-.*|tabindex|draggable|inert|contenteditable)$/;

/** What elements that are built alike have in common. */
class Kind {
  /** @param {Element} element One of them. @param {string[]} attributes */
  constructor(element, attributes) {
    /** Whether no attribute gives it a role, a name or a state. */
    this.isPlain = true;
    this.hasTooltip = false;
    this.isAriaHidden = false;
    for (let index = 0; index < attributes.length; index++) {
      const name = attributes[index];
      if (name === "title" || name.endsWith("placeholder")) this.hasTooltip = true;
      if (name === "aria-hidden") this.isAriaHidden = element.getAttribute(name) === "true";
      if (name !== "class" && HINT.test(name)) this.isPlain = false;
    }
    /** Its role, once known, if that depends on nothing else. */
    this.role = "";
    /** @type {Map<string, Kind> | null} */
    this.inner = null;
    /** @type {(string | boolean)[]} */
    this.facts = ["", "", false, false, false, false, false, false, false];
    this.witnesses = [0, 0, 0, 0, 0, 0, 0, 0, 0];
  }
}

/** @param {Element} element @param {string} tag @param {Look | null} parent @returns {Kind} */
function kindIn(element, tag, parent) {
  const attributes = element.getAttributeNames();
  let key = tag;
  for (let index = 0; index < attributes.length; index++) {
    const name = attributes[index];
    const isCompared = name === "class" || !(UNSTYLED.has(name) || (name === "id" && hasIdleId(element)));
    key += isCompared ? ` ${name}=${element.getAttribute(name)}` : ` ${name}`;
  }
  const kinds = parent && (parent.kind.inner ??= new Map());
  let kind = kinds?.get(key);
  if (!kind) {
    kind = new Kind(element, attributes);
    kinds?.set(key, kind);
  }
  return kind;
}

export class Look {
  /**
   * @param {Element} element
   * @param {string} tag
   * @param {Look | null} parent Without one, nothing is shared with elements outside this one.
   */
  constructor(element, tag, parent) {
    this.element = element;
    this.tag = tag;
    this.kind = kindIn(element, tag, parent);
    /** @type {CSSStyleDeclaration | null} */
    this.computed = null;
    /** The facts that were read from this element itself. @type {(string | boolean | null)[] | null} */
    this.own = null;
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
    const own = (this.own ??= [null, null, null, null, null, null, null, null, null]);
    if (own[index] !== null) return own[index];
    const value = (own[index] = READERS[index](this.computed ?? this.style(), this.element));
    if (witnesses[index] === 0) facts[index] = value;
    witnesses[index] = value === facts[index] && witnesses[index] >= 0 ? witnesses[index] + 1 : -1;
    return value;
  }
}
