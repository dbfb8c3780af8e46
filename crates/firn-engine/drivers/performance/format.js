const LONGEST_URL = 120;
const LONGEST_TEXT = 80;
const LONGEST_FIELD = 2000;

/** Truncates a text at its end, so that a credential always keeps the name by which it is redacted. @param {string} text @param {number} longest */
function cut(text, longest) {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > longest ? `${line.slice(0, longest - 1).toWellFormed()}…` : line;
}

/** Formats page text for a JSON field, with a limit long enough to keep a URL usable. @param {string | null | undefined} text */
export const field = (text) => (text ? cut(text, LONGEST_FIELD) : null);

/** Truncates and quotes free text from the page. @param {unknown} text */
export const quote = (text) => JSON.stringify(cut(String(text), LONGEST_TEXT));

/** Formats a URL. A script can give itself any text as its URL, so a text that does not look like a URL is quoted. @param {unknown} address */
export function url(address) {
  const text = String(address).replace(/^([a-z]+:\/\/)[^/?#]*@/i, "$1");
  return /^[a-z][a-z+-]*:\S*$/i.test(text) ? cut(text, LONGEST_URL) : quote(text);
}

/** @param {any} request */
export const requestUrl = (request) => url(request.args.data.url);

/** @param {number} milliseconds */
export const ms = (milliseconds) => `${Math.round(milliseconds)}ms`;

/** @param {number} microseconds */
export const micros = (microseconds) => ms(microseconds / 1000);

/** @param {number} count */
export function bytes(count) {
  if (count < 1000) return `${Math.round(count)}B`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)}kB` : `${(count / 1e6).toFixed(1)}MB`;
}

/** @param {number} value */
export const score = (value) => String(Number(value.toFixed(4)));

/** @param {{functionName?: string, url?: string, lineNumber?: number}} frame Line numbers count from 0. */
export function callFrame({ functionName, url: address, lineNumber = -1 }) {
  const place = address && url(address) + (lineNumber >= 0 ? ` line ${lineNumber + 1}` : "");
  return [functionName && quote(functionName), place].filter(Boolean).join(" in ") || "an unnamed script";
}

/** @param {string[]} rows @param {number} most */
export function bounded(rows, most) {
  return rows.length > most ? [...rows.slice(0, most), `… ${rows.length - most} more`] : rows;
}

/** @template T @param {Iterable<T>} items @param {(item: T) => number} size */
export const largestFirst = (items, size) => [...items].sort((a, b) => size(b) - size(a));
