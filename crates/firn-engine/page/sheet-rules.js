// What a document's style sheets select by, beyond the attributes of an element and of its ancestors.

import { rulesOf } from "./foreign-sheets.js";
import { splitAtStates, splitSelectors, withoutPseudoElement } from "./selector-list.js";
import { hoverTriggersOf } from "./style-sheets.js";

const LITERALS = /\\.|"(?:\\.|[^"\\])*"/gs;
/** Selector parts that depend on an element's siblings or content. */
const STRUCTURAL = /[+~](?!=)|:(nth-|first-|last-|only-|has\()/;
/** Any pseudo-class but those that attributes and structure decide. */
const STATEFUL = new RegExp(
  `:(?!(${`is where not has lang root scope host link any-link visited disabled enabled required optional
    (nth|first|last|only)-[a-z-]+`.replace(/\s+/g, "|")})(?![\\w-]))`,
);
const INPUT_STATES = [":hover", ":active", ":focus", ":focus-visible", ":focus-within"];

/** @param {string} list @param {string} outer The selector that `&` stands for. */
function resolveNesting(list, outer) {
  if (!/&|:scope|(^|, )[>+~]/.test(list)) return list;
  const anchored = splitSelectors(list).map((one) => (/^[>+~]/.test(one) ? `& ${one}` : one));
  return anchored
    .join(", ")
    .replace(/\\.|"(?:\\.|[^"\\])*"|(&|:scope)/gs, (text, parent) => (parent ? `:is(${outer})` : text));
}

export class SheetRules {
  /** The selectors whose matches must be compared, each with whether those can change while no element or attribute does. @type {Map<string, boolean>} */
  compared = new Map();
  /** For each state of the pointer or the focus, selectors for the elements that are restyled when they enter or leave it. @type {Map<string, Set<string>>} */
  reacting = new Map();
  /** The selectors of rules that depend on the size or state of a container. @type {Set<string>} */
  contained = new Set();
  /** @type {Set<string>} */
  mediaQueries = new Set();

  /** @param {CSSStyleSheet[]} sheets */
  constructor(sheets) {
    for (const sheet of sheets) this.addSheet(sheet);
  }

  /** @param {CSSStyleSheet} sheet */
  addSheet(sheet) {
    this.mediaQueries.add(sheet.media.mediaText);
    const rules = [...(rulesOf(sheet) ?? [])];
    this.addRules(rules, "*", false);
    for (const trigger of rules.flatMap(hoverTriggersOf)) this.addSelector(trigger);
  }

  /** @param {Iterable<CSSRule>} rules @param {string} outer The selector that `&` stands for. @param {boolean} isContained */
  addRules(rules, outer, isContained) {
    for (const rule of rules) {
      const isScope = rule.constructor.name === "CSSScopeRule";
      const { selectorText, start, end } = /** @type {CSSStyleRule & CSSScopeRule} */ (rule);
      const written = rule instanceof CSSStyleRule ? selectorText : isScope ? (start ?? "*") : null;
      const own = written === null ? outer : resolveNesting(written, outer);
      const lists = "style" in rule || isScope ? [own, ...(end ? [resolveNesting(end, own)] : [])] : [];
      for (const selector of lists.flatMap(splitSelectors).map(withoutPseudoElement)) {
        if (isContained) this.contained.add(selector);
        else this.addSelector(selector);
      }
      if (rule instanceof CSSMediaRule) this.mediaQueries.add(rule.conditionText);
      if (rule instanceof CSSImportRule) {
        this.mediaQueries.add(rule.media.mediaText);
        if (rule.styleSheet) this.addSheet(rule.styleSheet);
      } else if ("cssRules" in rule && !(rule instanceof CSSKeyframesRule)) {
        const inner = /** @type {CSSRuleList} */ (rule.cssRules);
        this.addRules(inner, own, isContained || rule instanceof CSSContainerRule);
      }
    }
  }

  /** @param {string} selector */
  addSelector(selector) {
    if (!/[:+~]/.test(selector)) return;
    const { before, stateless } = splitAtStates(selector, INPUT_STATES);
    const bare = stateless.replace(LITERALS, "");
    const isStateful = STATEFUL.test(bare);
    if (isStateful || STRUCTURAL.test(bare)) this.compared.set(selector, isStateful || before.length > 0);
    else
      for (const [state, prefix] of before)
        this.reacting.set(state, (this.reacting.get(state) ?? new Set()).add(prefix));
  }
}
