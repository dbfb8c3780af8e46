// `A >> near=TEXT`: the matches of A that belong to a text, as its label, its column, its card or its section.

import { closestWhere, encloses, labelsOf, renderedParent, selfAndAncestors } from "./dom.js";
import { closest, firstElementOf, matches, siblingsOf, tagOf, textOf } from "./native.js";
import { roleOf } from "./roles.js";
import { ROW_ROLES, isRepeated, tagAndClassOf } from "./rows.js";

const CELLS = "td, th, [role=cell], [role=gridcell]";

/** @param {Element} one @param {Element} other */
const precedes = (one, other) =>
  (one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;

/** The child of `outer` that contains `inner`. @param {Element} outer @param {Element} inner */
const branchTo = (outer, inner) =>
  [...selfAndAncestors(inner)].find((one) => renderedParent(one) === outer) ?? inner;

/** Whether `box` is a row or a card with more text than the match inside it. @param {Element} box @param {Element} match */
const isRecordOf = (box, match) =>
  box !== match &&
  textOf(box).trim() !== textOf(match).trim() &&
  !matches(box, CELLS) &&
  (ROW_ROLES.has(roleOf(box)) || isRepeated(box));

/**
 * Whether two sibling boxes are separate records, and not parts of one record.
 * @param {Element} own The text's box. @param {Element} other The match's box. @param {Element} match @param {boolean} areInCard
 */
function arePeerRecords(own, other, match, areInCard) {
  const saysMore = textOf(other).trim() !== textOf(match).trim();
  if (!saysMore || tagOf(own) !== tagOf(other) || matches(own, CELLS)) return false;
  const [first, otherFirst] = [own, other].map(firstElementOf);
  const startAlike = first && otherFirst && tagAndClassOf(first) === tagAndClassOf(otherFirst);
  const shareClass = [...own.classList].some((name) => [...other.classList].includes(name));
  return areInCard
    ? Boolean(startAlike) && own.className === other.className
    : Boolean(startAlike) || shareClass || matches(own, "section, article, li");
}

/** Whether the element holds the first text of a row. @param {Element} holder */
function leadsRow(holder) {
  const row = closestWhere(holder, (outer) => ROW_ROLES.has(roleOf(outer)));
  return row !== null && textOf(row).trim().startsWith(textOf(holder).trim());
}

/** @param {Element} holder @param {Element[]} all */
function inColumn(holder, all) {
  const header = closest(holder, "th");
  if (!(header instanceof HTMLTableCellElement) || siblingsOf(header).some((cell) => tagOf(cell) === "td"))
    return [];
  const { left, right } = header.getBoundingClientRect();
  return all.filter((match) => {
    const { x, width } = match.getBoundingClientRect();
    return (
      closest(closest(match, "td") ?? document.body, "table") === closest(header, "table") &&
      x + width / 2 > left &&
      x + width / 2 < right
    );
  });
}

/** Where texts and matches alternate in one box, the matches between this text and the next. @param {Element} own @param {Element[]} found */
function betweenTexts(own, found) {
  const texts = siblingsOf(own).filter(
    (other) => tagAndClassOf(other) === tagAndClassOf(own) && !found.some((match) => encloses(other, match)),
  );
  const rank = texts.indexOf(own);
  if (texts.length < 2 || rank < 0) return found;
  // A checkbox stands before its text.
  const trails = precedes(found[0], texts[0]) && !precedes(texts[texts.length - 1], found[found.length - 1]);
  const [start, end] = trails ? [texts[rank - 1], own] : [own, texts[rank + 1]];
  return found.filter((match) => (!start || precedes(start, match)) && (!end || precedes(match, end)));
}

/** @param {Element} holder The element that holds the text. @param {Element[]} all */
function belongingTo(holder, all) {
  const labelled = all.filter((match) => labelsOf(match).some((label) => encloses(label, holder)));
  const direct = labelled.length ? labelled : inColumn(holder, all);
  if (direct.length) return direct;
  for (const box of selfAndAncestors(holder)) {
    const found = all.filter((match) => match !== holder && encloses(box, match));
    if (found.length === 0 && ROW_ROLES.has(roleOf(box))) return [];
    if (found.length === 0) continue;
    const own = branchTo(box, holder);
    const isTitle =
      closest(holder, "h1, h2, h3, h4, h5, h6, legend, caption, summary, [role=heading]") !== null;
    const isCard =
      ROW_ROLES.has(roleOf(box)) ||
      siblingsOf(box).some((other) => other !== box && tagAndClassOf(other) === tagAndClassOf(box));
    const isAnothers = (/** @type {Element} */ match) => {
      const branch = branchTo(box, match);

      const records = [...selfAndAncestors(match)].filter(
        (outer) => outer !== box && encloses(box, outer) && isRecordOf(outer, match),
      );
      return (
        (branch !== own && arePeerRecords(own, branch, match, isCard)) ||
        (records.length > 0 && !isTitle && matches(box, "body, main"))
      );
    };
    return betweenTexts(own, found).filter((match) => !isAnothers(match));
  }
  return [];
}

/** The matches near a text. If the text occurs several times, a row's title wins, or else the occurrences with the fewest matches. @param {Element[]} all @param {Element[]} holders */
export function nearTo(all, holders) {
  const titles = holders.filter((holder) => leadsRow(holder) && !closest(holder, "th"));
  const groups = (titles.length ? titles : holders)
    .map((holder) => belongingTo(holder, all))
    .filter(({ length }) => length > 0);
  const fewest = Math.min(...groups.map(({ length }) => length));
  return new Set(groups.filter(({ length }) => length === fewest).flat());
}
