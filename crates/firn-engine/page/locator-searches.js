// The searches by which generated locators are tried, on one state of the page. They find what a replay's search would,
// but do the costly tests last, and only until the answer is certain.

import { allRoots, comparable, encloses, isPdf } from "./dom.js";
import {
  MATCH,
  candidatesFor,
  havingText,
  isExposed,
  locatorName,
  matchQuality,
  textRuns,
} from "./locate.js";
import { textOf } from "./native.js";
import { boundEntry } from "./refs.js";
import { CONTROL_ROLES, roleOf, selectorForRole } from "./roles.js";
import { isLargeOutlineCurrent, keptSearch, latestOutline } from "./snapshot.js";

/** @import { Locator, Matches, PlainLocator } from "./locate.js" */

/** Controls that a snapshot names otherwise than a locator does. */
const NAMED_OTHERWISE = ["gridcell", "option"];

/** Whether the locator's candidates are still to be tested with `isExposed`. @param {Locator} locator @returns {boolean} */
const isByRole = (locator) =>
  locator.by === "having"
    ? isByRole(locator.locator)
    : locator.by === "role" && locator.value !== "clickable";

export class LocatorSearches {
  /** @type {Map<string, Matches>} */
  candidates = new Map();
  /** @type {Map<Element, [string, Element][]>} */
  runs = new Map();
  /** A large page's outline, if it is current, has the shadow roots that are drawn and the names of the controls. */
  outline = isLargeOutlineCurrent() ? latestOutline() : null;
  roots = this.outline ? [document, ...this.outline.shadowRoots] : allRoots();

  /** @param {Element} element */
  runsOf(element) {
    if (!this.runs.has(element)) this.runs.set(element, textRuns(element));
    return this.runs.get(element) ?? [];
  }

  /** @param {string} role */
  mayHaveRole(role) {
    const selector = selectorForRole(role);
    const found = this.roots.map((root) =>
      root === document && this.outline ? keptSearch(selector) : [...root.querySelectorAll(selector)],
    );
    return found.length === 1 ? found[0] : found.flat();
  }

  /** @param {PlainLocator} locator @returns {Matches} */
  withRole({ value: role, name }) {
    if (isPdf() && window !== top) return [];
    const wanted = comparable(name ?? "");
    const hasNames = this.outline && CONTROL_ROLES.has(role) && !NAMED_OTHERWISE.includes(role);
    /** @type {Map<string, number>} */
    const fits = new Map();
    /** @type {Matches} */
    const found = [];
    for (const element of this.mayHaveRole(role)) {
      const item = hasNames ? boundEntry(element)?.item : null;
      const knownName = item?.role === role ? item.name : "";
      if (!knownName && (roleOf(element) !== role || (name != null && !isExposed(element, false)))) continue;
      const text = name == null ? "" : knownName || locatorName(element, role);
      const fit = fits.get(text) ?? matchQuality(text, wanted);
      fits.set(text, fit);
      if (fit <= MATCH.ignoringCase) found.push([element, fit]);
    }
    return found;
  }

  /** @param {Matches} candidates @param {string} text */
  withText(candidates, text) {
    // Without shadow trees, an element's markup has each word of its text.
    const word = this.roots.length === 1 ? /[a-z\d][a-z\d ]*/.exec(text.toLowerCase())?.[0] : undefined;
    const likely = word
      ? candidates.filter(([element]) => comparable(textOf(element)).toLowerCase().includes(word))
      : candidates;
    return havingText(likely, text, (element) => this.runsOf(element));
  }

  /** @param {Locator} locator @returns {Matches} */
  candidatesOf(locator) {
    const key = JSON.stringify(locator);
    const found =
      this.candidates.get(key) ??
      (locator.by === "having"
        ? this.withText(this.candidatesOf(locator.locator), locator.text)
        : isByRole(locator)
          ? this.withRole(/** @type {PlainLocator} */ (locator))
          : candidatesFor(locator).filter(([, fit]) => fit <= MATCH.ignoringCase));
    this.candidates.set(key, found);
    return found;
  }

  /** Up to two of the locator's matches that pass a test. @param {Locator} locator @param {(element: Element, fit: number) => boolean} test */
  firstTwo(locator, test) {
    const passing = this.candidatesOf(locator)
      .values()
      .filter(([element, fit]) => test(element, fit) && (!isByRole(locator) || isExposed(element, false)));
    return [...passing.take(2)].map(([element]) => element);
  }

  /** Up to two of the locator's best matches. @param {Locator} locator @param {Element} [scope] */
  firstBest(locator, scope) {
    /** @param {number} wanted */
    const fitting = (wanted) =>
      this.firstTwo(locator, (element, fit) => fit === wanted && (!scope || encloses(scope, element)));
    const exact = fitting(MATCH.exact);
    return exact.length ? exact : fitting(MATCH.ignoringCase);
  }

  /** @param {Locator} locator */
  hasSeveral(locator) {
    return this.firstTwo(locator, () => true).length > 1;
  }
}
