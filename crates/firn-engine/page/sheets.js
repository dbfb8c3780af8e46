// What the page's style sheets select.

import { matches } from "./native.js";

/** @typedef {{ rules: number, hoverTriggers?: string[], idSelectors?: string[] }} Digest */

/** @type {WeakMap<CSSStyleSheet, Digest>} */
const digests = new WeakMap();

/** `null` for another origin's sheet, which cannot be read. @param {CSSStyleSheet} sheet */
function digestOf(sheet) {
  try {
    const rules = sheet.cssRules.length;
    if (digests.get(sheet)?.rules !== rules) digests.set(sheet, { rules });
    return digests.get(sheet) ?? null;
  } catch {
    return null;
  }
}

/** @param {Node} node */
function sheetsAround(node) {
  const root = /** @type {Document | ShadowRoot} */ (node.getRootNode());
  return [...root.styleSheets, ...root.adoptedStyleSheets];
}

/** @param {CSSRuleList} rules @param {CSSRule[]} found */
function flatten(rules, found = []) {
  for (let index = 0, count = rules.length; index < count; index++) {
    const rule = rules[index];
    found.push(rule);
    if ("cssRules" in rule) flatten(/** @type {CSSRuleList} */ (rule.cssRules), found);
  }
  return found;
}

/** @param {CSSRule} rule @returns {string[]} */
function hoverTriggersOf(rule) {
  if (!(rule instanceof CSSStyleRule))
    return rule instanceof CSSGroupingRule ? [...rule.cssRules].flatMap(hoverTriggersOf) : [];
  if (!rule.selectorText.includes(":hover") || !(rule.style.display || rule.style.visibility)) return [];
  const triggers = rule.selectorText
    .split(",")
    .map((selector) => /^(.+?):hover\s*[ >+~]/.exec(selector)?.[1]);
  return triggers.flatMap((trigger) => (trigger && CSS.supports(`selector(${trigger})`) ? trigger : []));
}

/** Whether a style sheet shows something while the pointer is over this element. @param {Element} element */
export function revealsOnHover(element) {
  return sheetsAround(element).some((sheet) => {
    const digest = digestOf(sheet);
    if (digest) digest.hoverTriggers ??= [...sheet.cssRules].flatMap(hoverTriggersOf);
    return digest?.hoverTriggers?.some((trigger) => matches(element, trigger));
  });
}

/** The parts of its selectors that test an id's value. @param {CSSStyleSheet} sheet @returns {string[]} */
function idSelectorsIn(sheet) {
  const rules = flatten(sheet.cssRules);
  if (rules.some((rule) => rule instanceof CSSImportRule || rule instanceof CSSScopeRule)) return ["[id]"];
  const text = rules.map((rule) => (rule instanceof CSSStyleRule ? rule.selectorText : "")).join();
  const parts =
    text.match(/#(?:\\[0-9a-f]+ |\\.|[\w\u0080-\uffff-])+|\[id\W?="(?:\\.|[^"])*"[^\]]*\]/g) ?? [];
  return [...new Set(parts)];
}

/** The elements of the document that a rule may select by their ids. */
export function elementsStyledById() {
  const selectors = sheetsAround(document).flatMap((sheet) => {
    const digest = digestOf(sheet);
    return digest ? (digest.idSelectors ??= idSelectorsIn(sheet)) : "[id]";
  });
  // A part such as the `#1` of `[href="#1"]` is no selector, which `:is` forgives.
  return new Set(document.querySelectorAll(`[id]:is(${selectors})`));
}
