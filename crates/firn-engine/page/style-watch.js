// Finds the elements whose styles may have changed although no attribute of theirs or of an ancestor has.
// An element's styles follow from the rules that match it, so the matches of each rule that can change that way are compared.

import { matches } from "./native.js";
import { compoundsOf, splitSelectors, withoutPseudoElement } from "./selector-list.js";
import { hoverTriggersOf } from "./style-sheets.js";

/** Selector parts that depend on an element's siblings or content. */
const STRUCTURAL = /[+~](?!=)|:(nth-|first-|last-|only-|has\()/;
/** Any pseudo-class but those that attributes and structure decide. */
const STATEFUL =
  /:(?!(is|where|not|has|lang|root|scope|host|link|any-link|visited|(nth|first|last|only)-[a-z-]+)(?![\w-]))/;
const LITERALS = /\\.|"(?:\\.|[^"\\])*"/gs;
/** States that at most one element and its ancestors have, and the label's control with them. */
const RARE_STATE = /:(focus|(hover|active|target)(?!-))/;
const IN_RARE_STATE = ":hover, :active, :focus-within, :target";
/** States for which the browser's own styles, or the walk, treat an element differently. */
const BUILT_IN = [":popover-open", ":not(:defined)", "fieldset:disabled :disabled"];

/**
 * @typedef {object} WatchedSelector
 * @property {string} selector
 * @property {boolean} isStateful Whether its matches can change while no element or attribute does.
 * @property {string[]} rareParts Its compound selectors that only an element in a rare state can match.
 */

/** @param {string} selector @returns {WatchedSelector[]} */
function watchedOf(selector) {
  const bare = selector.replace(LITERALS, "");
  const isStateful = STATEFUL.test(bare);
  if (!isStateful && !STRUCTURAL.test(bare)) return [];
  const isRare = (/** @type {string} */ part) => RARE_STATE.test(part.replace(LITERALS, "").split("(")[0]);
  const rareParts = RARE_STATE.test(bare) ? compoundsOf(selector).filter(isRare) : [];
  return [{ selector, isStateful, rareParts }];
}

/** What a document's style sheets select by, beyond the attributes of an element and its ancestors. */
class SheetRules {
  /** @type {Set<string>} */
  selectors = new Set(BUILT_IN);
  /** The selectors of rules that depend on the size or state of a container. @type {Set<string>} */
  contained = new Set();
  /** @type {Set<string>} */
  mediaQueries = new Set();

  /** @param {CSSStyleSheet[]} sheets */
  constructor(sheets) {
    for (const sheet of sheets) this.addSheet(sheet);
    this.watched = [...this.selectors].flatMap(watchedOf);
  }

  /** @param {CSSStyleSheet} sheet */
  addSheet(sheet) {
    this.mediaQueries.add(sheet.media.mediaText);
    this.addRules(sheet.cssRules, "*", false);
    for (const trigger of [...sheet.cssRules].flatMap(hoverTriggersOf)) this.selectors.add(trigger);
  }

  /** @param {CSSRuleList} rules @param {string} outer The selector that `&` stands for. @param {boolean} isContained */
  addRules(rules, outer, isContained) {
    for (const rule of rules) {
      const isScope = rule.constructor.name === "CSSScopeRule";
      const { selectorText, start, end } = /** @type {CSSStyleRule & CSSScopeRule} */ (rule);
      const written = rule instanceof CSSStyleRule ? selectorText : isScope ? (start ?? "*") : null;
      const own = written === null ? outer : resolveNesting(written, outer);
      const lists = "style" in rule || isScope ? [own, ...(end ? [resolveNesting(end, own)] : [])] : [];
      for (const selector of lists.flatMap(splitSelectors))
        (isContained ? this.contained : this.selectors).add(withoutPseudoElement(selector));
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
}

/** @param {string} list @param {string} outer */
function resolveNesting(list, outer) {
  if (!/&|:scope|(^|, )[>+~]/.test(list)) return list;
  const anchored = splitSelectors(list).map((one) => (/^[>+~]/.test(one) ? `& ${one}` : one));
  return anchored
    .join(", ")
    .replace(/\\.|"(?:\\.|[^"\\])*"|(&|:scope)/gs, (text, parent) => (parent ? `:is(${outer})` : text));
}

/** The text of each rule, since a script can edit one without a trace. Throws for a sheet of another origin. @param {CSSStyleSheet} sheet @param {string[]} texts */
function collectRuleTexts(sheet, texts) {
  texts.push(`${sheet.disabled} ${sheet.media.mediaText}`);
  const rules = sheet.cssRules;
  for (let at = 0, count = rules.length; at < count; at++) {
    const rule = rules[at];
    texts.push(rule.cssText);
    if (rule instanceof CSSImportRule && rule.styleSheet) collectRuleTexts(rule.styleSheet, texts);
  }
}

/** Whether two lists hold the same values in the same order. @template T @param {ArrayLike<T>} one @param {ArrayLike<T>} other */
export function areSameLists(one, other) {
  const { length } = one;
  if (length !== other.length) return false;
  for (let at = 0; at < length; at++) if (one[at] !== other[at]) return false;
  return true;
}

/** The values that are in only one of two lists. @template T @param {T[]} one @param {T[]} other @returns {Iterable<T>} */
export const differing = (one, other) =>
  areSameLists(one, other) ? [] : new Set(one).symmetricDifference(new Set(other));

/** The elements that match now. `:is` forgives a selector that only style sheets may use. @param {string} selector */
function matchesOf(selector) {
  try {
    return [...document.querySelectorAll(selector)];
  } catch {
    return [...document.querySelectorAll(`:is(${selector})`)];
  }
}

/** The styles of the document at one moment, as far as they are needed to tell what has been restyled since. */
export class StyleState {
  /** Null if a style sheet cannot be read. @param {StyleState | null} former @param {boolean} isStructural Whether elements or attributes have changed since `former`. */
  static read(former, isStructural) {
    const sheets = [...document.styleSheets, ...document.adoptedStyleSheets];
    /** @type {string[]} */
    const texts = [];
    try {
      for (const sheet of sheets) collectRuleTexts(sheet, texts);
    } catch {
      return null;
    }
    const same = former && areSameLists(former.texts, texts) ? former : null;
    return new StyleState(same?.rules ?? new SheetRules(sheets), texts, same, isStructural);
  }

  /** @param {SheetRules} rules @param {string[]} texts @param {StyleState | null} former Null unless it has the same rules. @param {boolean} isStructural */
  constructor(rules, texts, former, isStructural) {
    this.texts = texts;
    this.rules = rules;
    // eslint-disable-next-line no-restricted-properties -- `matches` of a MediaQueryList, not of an element
    this.media = [...this.rules.mediaQueries].map((query) => matchMedia(query).matches);
    this.inRareState = matchesOf(IN_RARE_STATE);
    const isMet = (/** @type {string} */ part) =>
      this.inRareState.some((one) => matches(one, `:is(${part})`));
    /** For each watched selector, its matches. @type {Element[][]} */
    this.matched = rules.watched.map(({ selector, isStateful, rareParts }, at) => {
      if (former && !isStateful && !isStructural) return former.matched[at];
      return rareParts.every(isMet) ? matchesOf(selector) : [];
    });
    this.contained = this.rules.contained.size ? matchesOf([...this.rules.contained].join()) : [];
    /** Each animation's element, and the time at which the animation has ended, or else NaN. */
    this.animations = new Map(
      document.getAnimations().map((animation) => {
        const target = animation.effect instanceof KeyframeEffect ? animation.effect.target : null;
        return [
          animation,
          { target, end: animation.playState === "finished" ? Number(animation.currentTime) : NaN },
        ];
      }),
    );
  }

  /** The elements whose styles, and so those of their descendants, may differ from before. Null if any may. @param {StyleState} former */
  restyledSince(former) {
    if (this.rules !== former.rules || !areSameLists(this.media, former.media)) return null;
    const animated = [...this.animations, ...former.animations].flatMap(([animation, { target, end }]) =>
      !target || [this, former].every(({ animations }) => animations.get(animation)?.end === end)
        ? []
        : target,
    );
    const rematched = this.matched.flatMap((now, at) =>
      now === former.matched[at] ? [] : [...differing(now, former.matched[at])],
    );
    return [...rematched, ...animated, ...this.contained, ...former.contained];
  }
}
