// Picks the texts that identify a row's record. A status or a badge is unique only by chance, and may move to another row.

import { closest } from "./native.js";

/** @typedef {[string, Element]} Run A text, and its parent element. */

/** A column with this many rows and no repeated value is taken to hold names. */
const MIN_DISTINCT_ROWS = 5;
const DATE = /\d+[-/.]\d+[-/.]\d+|\d.*\bago\b/;

/** @param {string} text */
const isWordy = (text) => /\p{L}/u.test(text) && !/^\W*\d|#/.test(text);

/** @param {Element} holder */
function prominence(holder) {
  const { fontSize, fontWeight } = getComputedStyle(holder);
  return parseFloat(fontSize) * 1000 + Number(fontWeight);
}

/**
 * The sets of texts that could identify the row, the best first. Every set includes the row's title.
 * @param {Run[]} runs All text runs of the row.
 * @param {Run[][]} peers The text runs of each sibling row, this row included.
 * @param {(run: Run) => boolean} isUsable
 * @param {boolean} onlyTitle Set for an absence assertion, which a change in any further text would satisfy.
 */
export function titleChoices(runs, peers, isUsable, onlyTitle) {
  const column = (/** @type {Run} */ run) => peers.map((peer) => peer[runs.indexOf(run)]?.[0]);
  const isShared = (/** @type {Run} */ [text]) =>
    peers.length > 1 && peers.every((peer) => peer.some(([other]) => other === text));
  const isOrdinal = (/** @type {Run} */ run) =>
    column(run).every((text, at) => new RegExp(`^\\W*${at + 1}\\W*$`).test(text));
  // A name that also appears in another column, such as a manager's, would match that other row too.
  const recursElsewhere = (/** @type {Run} */ run) =>
    peers.some((peer) => peer.some(([text], at) => at !== runs.indexOf(run) && column(run).includes(text)));
  const usable = runs.filter((run) => isUsable(run) && !isShared(run) && !isOrdinal(run));
  const stable = usable.filter(([text]) => !DATE.test(text));
  const proven =
    stable.find(([, holder]) =>
      closest(holder, "h1, h2, h3, h4, h5, h6, th, [role=heading], [role=rowheader]"),
    ) ??
    stable.find(
      (run) =>
        peers.length >= MIN_DISTINCT_ROWS &&
        isWordy(run[0]) &&
        new Set(column(run)).size === peers.length &&
        !recursElsewhere(run),
    );
  const [title] =
    proven ??
    (stable.length ? stable : usable).toSorted(
      (one, other) => prominence(other[1]) - prominence(one[1]),
    )[0] ??
    [];
  if (!title) return [];
  const others = usable.map(([text]) => text).filter((text) => text !== title);
  others.sort((one, other) => Number(isWordy(other)) - Number(isWordy(one)));
  // A guessed title gets a second text, so that a wrong guess fails instead of matching another row.
  const isGuess = !proven && !/\d{3}/.test(title) && !onlyTitle && others.some(isWordy);
  return [...(isGuess ? [] : [[title]]), ...others.slice(0, 6).map((other) => [title, other])];
}
