// The elements that a locator which finds nothing may have meant.

import { ROW_ROLES, isRepeated } from "../context.js";
import { closestWhere, queryEverywhere } from "../dom.js";
import { locatorName, textRuns } from "../locate.js";
import { firstElementOf, matches, parentElementOf } from "../native.js";
import { mention } from "../resolve.js";
import { CONTROL_ROLES, roleOf } from "../roles.js";
import { isRendered } from "../visibility.js";

/** @import { PlainLocator } from "../locate.js" */

const MOST_NEAREST = 3;
const LEAST_SCORE = 0.5;

/** The share of their letter pairs that two texts have in common. @param {string} one @param {string} other */
function likeness(one, other) {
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

/** @param {PlainLocator} locator @param {Element} element */
function ownScore({ by, value, name }, element) {
  const role = roleOf(element);
  if (by === "role")
    return (role === value ? 0.6 : 0) + (name ? likeness(name, locatorName(element, role)) : 0);
  if (by === "label")
    return (
      (matches(element, "input, select, textarea") ? 0.5 : 0) + likeness(value, locatorName(element, role))
    );
  const attributes = ["data-testid", "id", "name", "class"].map((attribute) =>
    element.getAttribute(attribute),
  );
  const words = [...(by === "text" ? [] : attributes), locatorName(element, role)];
  return 1.2 * Math.max(...words.map((word) => (word ? likeness(value, word) : 0)));
}

/** Each with its score. @param {PlainLocator} locator @param {string[]} rowTexts What its row should have. */
export function nearest(locator, rowTexts) {
  const isOfInterest = (/** @type {Element} */ element) =>
    CONTROL_ROLES.has(roleOf(element)) ||
    (locator.by === "role"
      ? roleOf(element) === locator.value
      : matches(element, "input, [data-testid], [id]")) ||
    (locator.by === "text" && !firstElementOf(element));
  const scored = queryEverywhere("*")
    .filter((element) => isOfInterest(element) && isRendered(element))
    .map((element) => {
      const [own, row] = [ownScore(locator, element), rowTexts.length ? rowAround(element) : null];
      const runs = row ? textRuns(row).slice(0, 50) : [];
      const fits = rowTexts.map((text) => Math.max(0, ...runs.map(([run]) => likeness(text, run))));
      return { element, score: own < LEAST_SCORE ? 0 : fits.reduce((sum, fit) => sum + 2 * fit ** 2, own) };
    });
  return scored
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score)
    .slice(0, MOST_NEAREST)
    .map(({ element, score }) => [mention(element), score]);
}
