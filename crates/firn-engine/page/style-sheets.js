// What the page's style sheets select.

import { matches } from "./native.js";
import { splitSelectors } from "./selector-list.js";

/** @typedef {{ rules: CSSRuleList, hoverTriggers?: string[], uniqueSelectors?: string[] | null }} SheetInfo */

/** @type {WeakMap<CSSStyleSheet, SheetInfo>} */
let sheetInfos = new WeakMap();

/** Call this before each walk, since a script can edit a rule without a trace. */
export function forgetSheets() {
  sheetInfos = new WeakMap();
}

/** The analysis of a style sheet during this walk. `null` for a cross-origin sheet, which cannot be read. @param {CSSStyleSheet} sheet */
function sheetInfoOf(sheet) {
  try {
    if (!sheetInfos.has(sheet)) sheetInfos.set(sheet, { rules: sheet.cssRules });
    return sheetInfos.get(sheet) ?? null;
  } catch {
    return null;
  }
}

/** @param {Node} node */
function sheetsAround(node) {
  const root = /** @type {Document | ShadowRoot} */ (node.getRootNode());
  return [...root.styleSheets, ...root.adoptedStyleSheets];
}

/** @param {CSSRule} rule @returns {string[]} */
export function hoverTriggersOf(rule) {
  if (!(rule instanceof CSSStyleRule))
    return rule instanceof CSSGroupingRule ? [...rule.cssRules].flatMap(hoverTriggersOf) : [];
  if (!rule.selectorText.includes(":hover") || !(rule.style.display || rule.style.visibility)) return [];
  const triggers = splitSelectors(rule.selectorText).map(
    (selector) => /^(.+?):hover\s*[ >+~]/.exec(selector)?.[1],
  );
  return triggers.flatMap((trigger) => (trigger && CSS.supports(`selector(${trigger})`) ? trigger : []));
}

/** Whether a style sheet shows something while the pointer is over this element. @param {Element} element */
export function revealsOnHover(element) {
  return sheetsAround(element).some((sheet) => {
    const info = sheetInfoOf(sheet);
    if (info) info.hoverTriggers ??= [...info.rules].flatMap(hoverTriggersOf);
    return info?.hoverTriggers?.some((trigger) => matches(element, trigger));
  });
}

/** Selector parts that, like an id, may match only one of two elements with the same tag, classes and ancestors. */
const DISTINGUISHING =
  /[+~]|:(nth-|first-(child|of)|last-|only-|empty|has\(|hover|focus|active|target|checked|indeterminate|(user-)?(in)?valid|placeholder-shown|visited|popover-open|modal|state\(|dir\()|\[(id|href|src|srcset|alt|title)\b/;
/** The properties that `style-cache.js` reads. A CSS variable may feed any of them. */
const READ_PROPERTY =
  /^(--|display$|position$|cursor$|overflow|content|font-size$|text-indent$|transform$|scale$|filter$|clip-path$|interactivity$|animation-name$)/;

/** @param {CSSStyleDeclaration} style */
const setsWhatIsRead = (style) =>
  /transparent|var\(|[,/] ?0\)/.test(style.color) ||
  [...style].some((property) => READ_PROPERTY.test(property));

/** Selectors for the elements that `selector` may style uniquely. Their descendants then count as unique too. @param {string} selector */
function distinguishingParts(selector) {
  const isWhole = DISTINGUISHING.test(selector) || /#.*\\/.test(selector);
  return isWhole ? [selector] : (selector.match(/#[\w\u0080-\uffff-]+/g) ?? []);
}

/** The selectors of the rules that may style alike elements differently. Null if a sheet cannot be read. @param {CSSRuleList} rules @returns {string[] | null} */
function uniqueSelectorsIn(rules, outer = "*", isConditional = false) {
  const found = [];
  for (const rule of rules) {
    const own =
      rule instanceof CSSStyleRule ? rule.selectorText.replace(/&|:scope/g, `:is(${outer})`) : outer;
    const style = "style" in rule && rule.style instanceof CSSStyleDeclaration ? rule.style : null;
    const isRelevant = isConditional || own.includes("#") || DISTINGUISHING.test(own);
    if (style && isRelevant && !(rule instanceof CSSFontFaceRule) && setsWhatIsRead(style)) {
      const list = own.replace(/::?(before|after)\b/g, ":is(*)");
      found.push(...(isConditional ? [list] : splitSelectors(list).flatMap(distinguishingParts)));
    }
    const inner =
      rule instanceof CSSImportRule
        ? rule.styleSheet && uniqueSelectors(rule.styleSheet)
        : "cssRules" in rule && !(rule instanceof CSSKeyframesRule)
          ? uniqueSelectorsIn(
              /** @type {CSSRuleList} */ (rule.cssRules),
              own,
              isConditional || rule instanceof CSSContainerRule,
            )
          : [];
    if (!inner) return null;
    found.push(...inner);
  }
  return found;
}

/** @param {CSSStyleSheet} sheet */
function uniqueSelectors(sheet) {
  const info = sheetInfoOf(sheet);
  return info && (info.uniqueSelectors ??= uniqueSelectorsIn(info.rules));
}

/** The elements that a rule may style differently from alike elements. Null if any element may be affected. */
export function uniquelyStyledElements() {
  const selectors = sheetsAround(document).map(uniqueSelectors);
  if (selectors.includes(null)) return null;
  const all = new Set(/** @type {string[]} */ (selectors.flat()));
  // Each selector is tried on every element, so the many that are only an id are looked up instead.
  const others = [...all].filter((selector) => !/^#[\w-]+$/.test(selector));
  const named = [...document.querySelectorAll("[id]")].filter((one) => all.has(`#${one.getAttribute("id")}`));
  // `:is` forgives a selector that is left with a pseudo-element.
  return new Set([...named, ...document.querySelectorAll(`:is(${others})`)]);
}
