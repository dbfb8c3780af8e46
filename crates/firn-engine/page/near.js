// `A >> near=TEXT`: the matches of A that belong to a text, as its label, its column, its card or its section.

import { encloses, labelsOf, outwardFrom, renderedParent } from "./dom.js";
import { closest, firstElementOf, matches, siblingsOf, tagOf, textOf } from "./native.js";
import { roleOf } from "./roles.js";
import { ROW_ROLES, isRepeated, tagAndClassOf } from "./rows.js";

/** @param {Element} one @param {Element} other */
const precedes = (one, other) =>
  (one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;

/** The child of `outer` that holds `inner`. @param {Element} outer @param {Element} inner */
const branchTo = (outer, inner) =>
  [...outwardFrom(inner)].find((one) => renderedParent(one) === outer) ?? inner;

/** Whether it is a row or a card that says more than the match in it does. @param {Element} box @param {Element} match */
const isRecordOf = (box, match) =>
  box !== match &&
  textOf(box).trim() !== textOf(match).trim() &&
  !matches(box, "td, th, [role=cell], [role=gridcell]") &&
  (ROW_ROLES.has(roleOf(box)) || isRepeated(box));

/** @param {Element} holder @param {Element[]} all */
function inColumn(holder, all) {
  const header = closest(holder, "th");
  if (!(header instanceof HTMLTableCellElement) || siblingsOf(header).some((cell) => tagOf(cell) === "td"))
    return [];
  return all.filter((match) => {
    const cell = closest(match, "td");
    return (
      cell instanceof HTMLTableCellElement &&
      cell.cellIndex === header.cellIndex &&
      closest(cell, "table") === closest(header, "table")
    );
  });
}

/** Where texts and matches take turns in one box, those between this text and the next. @param {Element} own @param {Element[]} found */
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

/** @param {Element} holder The element whose text it is. @param {Element[]} all */
function belongingTo(holder, all) {
  const labelled = all.filter((match) => labelsOf(match).some((label) => encloses(label, holder)));
  const direct = labelled.length ? labelled : inColumn(holder, all);
  if (direct.length) return direct;
  for (const box of outwardFrom(holder)) {
    const found = all.filter((match) => match !== holder && encloses(box, match));
    if (found.length === 0 && box !== holder && ROW_ROLES.has(roleOf(box))) return [];
    if (found.length === 0) continue;
    const own = branchTo(box, holder);
    const isTitle =
      closest(holder, "h1, h2, h3, h4, h5, h6, legend, caption, summary, [role=heading]") !== null;
    const isAnothers = (/** @type {Element} */ match) => {
      const branch = branchTo(box, match);
      const isPeer = firstElementOf(own) && tagAndClassOf(branch) === tagAndClassOf(own) && isRepeated(own);
      const records = [...outwardFrom(match)].filter(
        (outer) => outer !== box && encloses(box, outer) && isRecordOf(outer, match),
      );
      return (
        (isPeer && records.includes(branch)) || (records.length > 0 && !isTitle && matches(box, "body, main"))
      );
    };
    return betweenTexts(own, found).filter((match) => !isAnothers(match));
  }
  return [];
}

/** Of a text that stands in several places, those count that have the fewest matches. @param {Element[]} all @param {Element[]} holders */
export function nearTo(all, holders) {
  const groups = holders.map((holder) => belongingTo(holder, all)).filter(({ length }) => length > 0);
  const fewest = Math.min(...groups.map(({ length }) => length));
  return new Set(groups.filter(({ length }) => length === fewest).flat());
}
