// Caches computed styles, which are most of a walk's cost. Elements with the same tag and attributes, under ancestors that
// are alike too, differ only by rules like `:nth-child`. If no such rule matches, only the first few elements are read.
// Whether `display`, `visibility` or `opacity` hides an element never comes from this cache.

import { roleOf } from "./roles.js";
import { marksCount, marksStatus, statesInClasses } from "./class-names.js";
import { shadowOf } from "./dom.js";
import { uniquelyStyledElements } from "./style-sheets.js";
import { isInert } from "./states.js";
import { hasInvisibleText } from "./visibility.js";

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
  (style) => !hasInvisibleText(style),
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

/** How many alike elements must agree on each value before it is shared. Generated text costs the most to read. */
const SAMPLES_NEEDED = READERS.map((_, index) => (index === GENERATES_TEXT ? 4 : 10));
/** Attributes whose values differ from one element to the next. `style-sheets.js` finds the rules that select by them. */
const UNSTYLED = new Set(["id", "href", "src", "srcset", "alt", "title"]);

/** Below this many elements, reading every style costs less than finding out which styles may be shared. */
const FEW_ELEMENTS = 400;
/** The elements that a rule may style differently from alike elements. Null while nothing is shared. @type {Set<Element> | null} */
let uniquelyStyled = null;

/** Runs `walk` with style sharing turned on. @template T @param {number} elements How many it will visit. @param {() => T} walk */
export function sharingStyles(elements, walk) {
  uniquelyStyled = elements < FEW_ELEMENTS ? null : uniquelyStyledElements();
  try {
    return walk();
  } finally {
    uniquelyStyled = null;
  }
}

/** Tags whose role also depends on siblings, content, or an attribute value that is not compared. */
const ROLE_VARIES = new Set(["th", "svg", "img", "input", "section", "aside"]);

const INLINE_PAINT = /(background|color|font-weight|text-decoration)[^;]*/g;
const SEMANTIC_ATTRIBUTE = /^(role|aria-.*|tabindex|draggable|inert|contenteditable)$/;

/** What alike elements share: those with the same tag and attributes, under alike ancestors. */
class SharedStyle {
  /** @param {Element} element Any one of the alike elements. @param {string[]} attributes */
  constructor(element, attributes) {
    /** Whether no attribute gives these elements a role, a name or a state. */
    this.isPlain = true;
    this.hasTooltip = false;
    this.isAriaHidden = false;
    for (let index = 0; index < attributes.length; index++) {
      const name = attributes[index];
      if (name === "title" || name.endsWith("placeholder")) this.hasTooltip = true;
      if (name === "aria-hidden") this.isAriaHidden = element.getAttribute(name) === "true";
      if (name !== "class" && SEMANTIC_ATTRIBUTE.test(name)) this.isPlain = false;
    }
    const classes = attributes.includes("class") ? (element.getAttribute("class") ?? "") : "";
    const paint = attributes.includes("style") ? element.getAttribute("style")?.match(INLINE_PAINT) : null;
    this.classStates = attributes.includes("data-state")
      ? statesInClasses(`${classes} ${element.getAttribute("data-state")}`)
      : classes && statesInClasses(classes);
    this.isBadge = classes !== "" && marksCount(classes);
    this.isStatus = classes !== "" && marksStatus(classes);
    /** The classes and the inline colours and fonts, by which an element may stand out from its peers. */
    this.styleKey = paint ? classes + paint : classes;
    this.isStruck = this.styleKey !== "" && this.styleKey.includes("line-through");
    /** The shared role, once known. Stays empty if the role may vary between these elements. */
    this.role = "";
    /** @type {Map<string, SharedStyle> | null} */
    this.inner = null;
    /** @type {(string | boolean)[]} */
    this.values = ["", "", false, false, false, false, false, false, false];
    this.samples = [0, 0, 0, 0, 0, 0, 0, 0, 0];
  }
}

/** @param {Element} element @param {string} tag @param {StyledNode | null} parent @returns {SharedStyle} */
function sharedStyleOf(element, tag, parent) {
  const attributes = element.getAttributeNames();
  let key = tag;
  for (let index = 0; index < attributes.length; index++) {
    const name = attributes[index];
    key += UNSTYLED.has(name) ? ` ${name}` : ` ${name}=${element.getAttribute(name)}`;
  }
  const cache = parent && (parent.shared.inner ??= new Map());
  let shared = cache?.get(key);
  if (!shared) {
    shared = new SharedStyle(element, attributes);
    cache?.set(key, shared);
  }
  return shared;
}

export class StyledNode {
  /**
   * @param {Element} element
   * @param {string} tag
   * @param {StyledNode | null} parent Without a parent, nothing is shared with elements outside this one.
   */
  constructor(element, tag, parent) {
    this.element = element;
    this.tag = tag;
    const isUnderShadow = /** @type {{ isInShadow: boolean } | null} */ (parent)?.isInShadow === true;
    /** Whether the element hosts or is in a shadow tree, whose rules are not searched. @type {boolean} */
    this.isInShadow = uniquelyStyled !== null && (isUnderShadow || shadowOf(element) !== null);
    /** Whether the element's styles may differ from those of alike elements. */
    this.hasOwnStyle = uniquelyStyled === null || this.isInShadow || uniquelyStyled.has(element);
    // Descendants inherit an element's unique styles, so they must not share with descendants of alike elements.
    this.shared = sharedStyleOf(element, tag, uniquelyStyled?.has(element) ? null : parent);
    /** @type {CSSStyleDeclaration | null} */
    this.computed = null;
    /** The values that were read from this element itself. @type {(string | boolean | null)[] | null} */
    this.own = null;
  }

  style() {
    return (this.computed ??= getComputedStyle(this.element));
  }

  role() {
    const { shared, tag } = this;
    if (shared.role) return shared.role;
    const role = roleOf(this.element, tag);
    if (shared.isPlain && !ROLE_VARIES.has(tag)) shared.role = role;
    return role;
  }

  /** @param {number} index A style constant, such as `DISPLAY`. */
  read(index) {
    const { values, samples } = this.shared;
    if (samples[index] >= SAMPLES_NEEDED[index] && !this.hasOwnStyle) return values[index];
    const own = (this.own ??= [null, null, null, null, null, null, null, null, null]);
    if (own[index] !== null) return own[index];
    const value = (own[index] = READERS[index](this.computed ?? this.style(), this.element));
    if (this.hasOwnStyle) return value;
    if (samples[index] === 0) values[index] = value;
    samples[index] = value === values[index] && samples[index] >= 0 ? samples[index] + 1 : -1;
    return value;
  }
}
