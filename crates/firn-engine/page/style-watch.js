// Finds the elements whose styles may have changed although no attribute of theirs or of an ancestor has.
// An element's styles follow from the rules that match it, so the matches of each rule that can change that way are compared.

import { rulesOf } from "./foreign-sheets.js";
import { readInputStates } from "./input-states.js";
import { areSameLists, differing } from "./lists.js";
import { matches } from "./native.js";
import { SheetRules } from "./sheet-rules.js";

/** Adds the text of each rule, since a script can edit one without a trace. False if rules cannot be read. @param {CSSStyleSheet} sheet @param {string[]} texts */
function collectRuleTexts(sheet, texts) {
  texts.push(`${sheet.disabled} ${sheet.media.mediaText}`);
  const rules = rulesOf(sheet);
  let isWhole = rules !== null;
  for (let at = 0, count = rules?.length ?? 0; at < count; at++) {
    const rule = /** @type {CSSRuleList} */ (rules)[at];
    texts.push(rule.cssText);
    if (rule instanceof CSSImportRule && rule.styleSheet && !collectRuleTexts(rule.styleSheet, texts))
      isWhole = false;
  }
  return isWhole;
}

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
  /**
   * Null if a style sheet cannot be read.
   * @param {StyleState | null} former @param {boolean} isStructural Whether elements or attributes have changed since `former`.
   */
  static read(former, isStructural) {
    const sheets = [...document.styleSheets, ...document.adoptedStyleSheets];
    /** @type {string[]} */
    const texts = [];
    if (sheets.map((sheet) => collectRuleTexts(sheet, texts)).includes(false)) return null;
    if (!former || !areSameLists(former.texts, texts))
      return new StyleState(new SheetRules(sheets), texts, null);
    return new StyleState(former.rules, texts, isStructural ? null : former.matched);
  }

  /** @param {SheetRules} rules @param {string[]} texts @param {Element[][] | null} matched Former matches, if no element or attribute has changed since. */
  constructor(rules, texts, matched) {
    this.rules = rules;
    this.texts = texts;
    // eslint-disable-next-line no-restricted-properties -- `matches` of a MediaQueryList, not of an element
    this.media = [...rules.mediaQueries].map((query) => matchMedia(query).matches);
    this.inputStates = readInputStates();
    /** For each selector that is compared, its matches. */
    this.matched = [...rules.compared].map(([selector, isStateful], at) =>
      matched && !isStateful ? matched[at] : matchesOf(selector),
    );
    this.contained = rules.contained.size ? matchesOf([...rules.contained].join()) : [];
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

  /** The elements that have entered or left a state of the pointer or the focus. @param {string} state @param {StyleState} former */
  switchedSince(state, former) {
    return differing(this.inputStates[state], former.inputStates[state]);
  }

  /** The elements whose styles, and so those of their descendants, may differ from before. Null if any may. @param {StyleState} former */
  restyledSince(former) {
    if (this.rules !== former.rules || !areSameLists(this.media, former.media)) return null;
    const animated = [...this.animations, ...former.animations].flatMap(([animation, { target, end }]) =>
      !target || [this, former].every(({ animations }) => animations.get(animation)?.end === end)
        ? []
        : target,
    );
    const rematched = this.matched.flatMap((now, at) => differing(now, former.matched[at]));
    const reacting = [...this.rules.reacting].flatMap(([state, selectors]) =>
      this.switchedSince(state, former).filter((element) => matches(element, `:is(${[...selectors]})`)),
    );
    return [...rematched, ...reacting, ...animated, ...this.contained, ...former.contained];
  }
}
