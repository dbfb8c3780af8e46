// Which of a row's texts say what record it is. A status or a badge is unique only by chance, and may pass to another row.

import { closest } from "./native.js";

/** @typedef {[string, Element]} Run A text, and the element whose own it is. */

/** So many rows without a repeat show that a column holds names. */
const ROWS_OF_PROOF = 5;
const DATE = /\d+[-/.]\d+[-/.]\d+|\d.*\bago\b/;

/** @param {string} text */
const isWordy = (text) => /\p{L}/u.test(text) && !/^\W*\d|#/.test(text);

/** @param {Element} holder */
function prominence(holder) {
  const { fontSize, fontWeight } = getComputedStyle(holder);
  return parseFloat(fontSize) * 1000 + Number(fontWeight);
}

/**
 * The sets of texts by which to know the row, the best first. All have its title.
 * @param {Run[]} runs All of the row's.
 * @param {Run[][]} peers Those of each row beside it, itself included.
 * @param {(run: Run) => boolean} isUsable
 * @param {boolean} onlyTitle For a claim of absence, which any further text could satisfy by changing.
 */
export function titleChoices(runs, peers, isUsable, onlyTitle) {
  const column = (/** @type {Run} */ run) => peers.map((peer) => peer[runs.indexOf(run)]?.[0]);
  const isShared = (/** @type {Run} */ [text]) =>
    peers.length > 1 && peers.every((peer) => peer.some(([other]) => other === text));
  const isOrdinal = (/** @type {Run} */ run) =>
    column(run).every((text, at) => new RegExp(`^\\W*${at + 1}\\W*$`).test(text));
  // Names that also stand in another column, as a manager's does, would find that row too.
  const recursElsewhere = (/** @type {Run} */ run) =>
    peers.some((peer) => peer.some(([text], at) => at !== runs.indexOf(run) && column(run).includes(text)));
  const usable = runs.filter((run) => isUsable(run) && !isShared(run) && !isOrdinal(run));
  const steady = usable.filter(([text]) => !DATE.test(text));
  const proven =
    steady.find(([, holder]) =>
      closest(holder, "h1, h2, h3, h4, h5, h6, th, [role=heading], [role=rowheader]"),
    ) ??
    steady.find(
      (run) =>
        peers.length >= ROWS_OF_PROOF &&
        isWordy(run[0]) &&
        new Set(column(run)).size === peers.length &&
        !recursElsewhere(run),
    );
  const [title] =
    proven ??
    (steady.length ? steady : usable).toSorted(
      (one, other) => prominence(other[1]) - prominence(one[1]),
    )[0] ??
    [];
  if (!title) return [];
  const others = usable.map(([text]) => text).filter((text) => text !== title);
  others.sort((one, other) => Number(isWordy(other)) - Number(isWordy(one)));
  // A guess gets a second text, so that a wrong one fails and does not find another row.
  const isGuess = !proven && !/\d{3}/.test(title) && !onlyTitle && others.some(isWordy);
  return [...(isGuess ? [] : [[title]]), ...others.slice(0, 6).map((other) => [title, other])];
}
