// Computed styles, which are most of what a walk costs. Elements with the same tag and attributes under such
// ancestors differ only by rules like `:nth-child`. Of those that no such rule matches, only the first few are asked.
// Whether `display`, `visibility` or `opacity` hides an element never comes from here.

import { roleOf } from "./roles.js";
import { marksCount, marksStatus, statesInClasses } from "./class-words.js";
import { shadowOf } from "./dom.js";
import { elementsStyledApart } from "./sheets.js";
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
/** Attributes whose values differ from one element to the next. `sheets.js` finds the rules that select by them. */
const UNSTYLED = new Set(["id", "href", "src", "srcset", "alt", "title"]);

/** Below this many elements, reading every style costs less than finding out which may be shared. */
const FEW_ELEMENTS = 400;
/** The elements that a rule may style unlike others of their kind. Null while nothing is shared. @type {Set<Element> | null} */
let styledApart = null;

/** Lets the looks that `walk` makes share what they read. @template T @param {() => T} walk */
export function sharingStyles(walk) {
  styledApart = document.getElementsByTagName("*").length < FEW_ELEMENTS ? null : elementsStyledApart();
  try {
    return walk();
  } finally {
    styledApart = null;
  }
}

/** Their roles also depend on their siblings, their content, or a value that is not compared. */
const ROLE_VARIES = new Set(["th", "svg", "img", "input", "section", "aside"]);

const INLINE_PAINT = /(background|color|font-weight|text-decoration)[^;]*/g;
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
    const classes = attributes.includes("class") ? (element.getAttribute("class") ?? "") : "";
    const paint = attributes.includes("style") ? element.getAttribute("style")?.match(INLINE_PAINT) : null;
    this.classStates = attributes.includes("data-state")
      ? statesInClasses(`${classes} ${element.getAttribute("data-state")}`)
      : classes && statesInClasses(classes);
    this.isBadge = classes !== "" && marksCount(classes);
    this.isStatus = classes !== "" && marksStatus(classes);
    /** The classes and the inline colours and fonts, by which it may stand out. */
    this.dress = paint ? classes + paint : classes;
    this.isStruck = this.dress !== "" && this.dress.includes("line-through");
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
    key += UNSTYLED.has(name) ? ` ${name}` : ` ${name}=${element.getAttribute(name)}`;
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
    const isUnderShadow = /** @type {{ isInShadow: boolean } | null} */ (parent)?.isInShadow === true;
    /** The rules of a shadow tree are not searched. @type {boolean} */
    this.isInShadow = styledApart !== null && (isUnderShadow || shadowOf(element) !== null);
    /** Whether its styles may be its own. */
    this.isApart = styledApart === null || this.isInShadow || styledApart.has(element);
    // What is in it inherits from it, and so must not be taken for what is in the others.
    this.kind = kindIn(element, tag, styledApart?.has(element) ? null : parent);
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
    if (witnesses[index] >= WITNESSES[index] && !this.isApart) return facts[index];
    const own = (this.own ??= [null, null, null, null, null, null, null, null, null]);
    if (own[index] !== null) return own[index];
    const value = (own[index] = READERS[index](this.computed ?? this.style(), this.element));
    if (this.isApart) return value;
    if (witnesses[index] === 0) facts[index] = value;
    witnesses[index] = value === facts[index] && witnesses[index] >= 0 ? witnesses[index] + 1 : -1;
    return value;
  }
}
