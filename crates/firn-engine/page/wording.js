// Which differences between two texts are no difference in meaning.

import { textOf } from "./native.js";

const TIME_OF_DAY = /(?:\d{4}-\d\d-\d\d[T ])?\b\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?Z?(?: ?[ap]m\b)?/gi;
const UNIT = "(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)";
const ELAPSED = new RegExp(
  `\\b(?:just now|(?:\\d+|an?|a few) ?${UNIT}(?: \\d+ ?${UNIT})? (?:ago|left|remaining)|(?:\\d+m )?\\d+s)\\b`,
  "gi",
);
/** A clock may be this many of its smallest units ahead of the time that has passed. */
const CLOCK_SLACK = 5;

/** @param {string} text */
export function withoutClocks(text) {
  return /[\d:]|ago|now/.test(text) ? text.replace(TIME_OF_DAY, "⏱").replace(ELAPSED, "⏱") : text;
}

/**
 * Whether the times in two texts differ no more than ticking explains. An appointment at 09:30 is not one at 14:00.
 * @param {string} before @param {string} after @param {number} seconds
 */
export function onlyTicked(before, after, seconds) {
  if (before === after) return true;
  const readings = (/** @type {string} */ text) =>
    [...text.matchAll(/(?<![\d:])\d{1,2}(?::\d\d){1,2}(?![\d:])/g)].map(([time]) =>
      time.split(":").reduce((total, part) => total * 60 + Number(part), 0),
    );
  const [earlier, later] = [readings(before), readings(after)];
  return earlier.every(
    (reading, index) => Math.abs((later[index] ?? reading) - reading) <= seconds + CLOCK_SLACK,
  );
}

/** Drops a count in brackets, or one that markup sets apart as a badge. @param {string} name @param {Element} [element] */
export function withoutBadge(name, element) {
  const holder = element?.querySelector("[class*=badge i], [class*=count i], sup");
  const badge = holder ? textOf(holder).trim() : "";
  const at = /^\d{1,3}\+?$/.test(badge) ? name.lastIndexOf(badge) : -1;
  const rest = at < 0 ? name : name.slice(0, at) + name.slice(at + badge.length);
  return rest.replace(/ ?\((?:\d{1,3}\+?)?\)(?!\.\w)/, "").trim() || name;
}

/** @param {string} text */
export const withoutFigures = (text) => text.replace(/\d+(?:[.,]\d+)*/g, "#");

/**
 * Blanks the numbers that count or measure ("3 items", "Total: 4", "$10"), and keeps those that name ("Invoice 7").
 * @param {string} text
 */
export function withoutCounts(text) {
  return hasWords(text) ? text.replace(/(?<=(?:: ?|\p{Sc}))\d[\d.,]*|\d+( \p{Ll}+?)s?\b/gu, "#$1") : "#";
}

/** @param {string} text */
export const hasWords = (text) => /\p{L}/u.test(text);

/** Whether it has words or figures, as an icon has not. @param {string} text */
export const isReadable = (text) => /[\p{L}\p{N}]/u.test(text);

/** The members of `list` that `other` lacks, counting repeats. @param {string[]} list @param {string[]} other */
export function missingFrom(list, other) {
  const remaining = [...other];
  return list.filter((text) => {
    const at = remaining.indexOf(text);
    if (at >= 0) remaining.splice(at, 1);
    return at < 0;
  });
}
