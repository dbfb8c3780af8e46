// Suggests elements that a locator with no matches may have meant.

import { ROW_ROLES, isRepeated } from "../rows.js";
import { closestWhere, queryEverywhere } from "../dom.js";
import { locatorName, textRuns } from "../locate.js";
import { firstElementOf, matches, parentElementOf } from "../native.js";
import { summaryOf } from "../resolve.js";
import { CONTROL_ROLES, roleOf } from "../roles.js";
import { testIdOf } from "../test-ids.js";
import { isRendered } from "../visibility.js";

/** @import { PlainLocator } from "../locate.js" */

const MAX_SUGGESTIONS = 3;
const MIN_SIMILARITY = 0.45;

/** The share of their letter pairs that two texts have in common. @param {string} one @param {string} other */
function similarity(one, other) {
  const [own, their] = [one, other].map((text) => {
    const padded = ` ${text.toLowerCase().slice(0, 200)} `;
    return new Set([...padded].slice(1).map((_, at) => padded.slice(at, at + 2)));
  });
  return (2 * [...own].filter((pair) => their.has(pair)).length) / (own.size + their.size);
}

/** @param {Element} element */
const rowAround = (element) =>
  closestWhere(element, (outer) => ROW_ROLES.has(roleOf(outer))) ??
  closestWhere(parentElementOf(element), (outer) => isRepeated(outer) && textRuns(outer).length > 1);

/** How similar the element's text is to the locator's, and whether the element is of the wanted kind. @param {PlainLocator} locator @param {Element} element */
function compare({ by, value, name }, element) {
  const role = roleOf(element);
  const own = locatorName(element, role);
  if (by === "role")
    return { words: name ? similarity(name, own) : Number(role === value), isOfKind: role === value };
  if (by === "label" || by === "placeholder") {
    const texts = [own, element.getAttribute("placeholder") ?? ""];
    return {
      words: Math.max(...texts.map((text) => similarity(value, text))),
      isOfKind: matches(element, "input, select, textarea"),
    };
  }
  const attributes = [
    testIdOf(element),
    ...["id", "name", "class"].map((attribute) => element.getAttribute(attribute)),
  ];
  const texts = [...(by === "text" ? [] : attributes), own];
  return { words: Math.max(...texts.map((text) => (text ? similarity(value, text) : 0))), isOfKind: false };
}

/** The closest elements, each with its score. @param {PlainLocator} locator @param {string[]} rowTexts The texts that the element's row should have. */
export function nearest(locator, rowTexts) {
  const isOfInterest = (/** @type {Element} */ element) =>
    CONTROL_ROLES.has(roleOf(element)) ||
    (locator.by === "role"
      ? roleOf(element) === locator.value
      : matches(element, "input, [id]") || testIdOf(element) !== "") ||
    (locator.by === "text" && !firstElementOf(element));
  const scored = queryEverywhere("*")
    .filter((element) => isOfInterest(element) && isRendered(element))
    .map((element) => {
      const [{ words, isOfKind }, row] = [
        compare(locator, element),
        rowTexts.length ? rowAround(element) : null,
      ];
      const runs = row ? textRuns(row).slice(0, 50) : [];
      const fits = rowTexts.map((text) => Math.max(0, ...runs.map(([run]) => similarity(text, run))));
      // An element with a different text must be the only one of its role in the row, and the row itself must match.
      const isRenamed =
        isOfKind &&
        row &&
        [...row.querySelectorAll("*")].filter((one) => roleOf(one) === roleOf(element)).length === 1;
      const isRelated =
        (words >= MIN_SIMILARITY || isRenamed) && (fits.length === 0 || fits[0] >= MIN_SIMILARITY);
      return {
        element,
        score: isRelated ? fits.reduce((sum, fit) => sum + 2 * fit ** 2, words + Number(isOfKind)) : 0,
      };
    });
  return scored
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ element, score }) => [summaryOf(element), score]);
}
