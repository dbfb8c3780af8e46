// Drop-downs that show their value beside their input: as plain text, or as a chip for each selected option.

import { normalizeText, selfAndAncestors } from "./dom.js";
import { closest, contains, matches, parentElementOf, siblingsOf, tagOf, textOf } from "./native.js";
import { isSeen } from "./visibility.js";
import { isReadable } from "./text-patterns.js";

/** @typedef {{ text: string, holder: Element }} Piece */

const NO_CHOICE =
  "label, legend, button, select, i, [aria-hidden=true], [class*=icon i], [class*=placeholder i], [id*=placeholder i]";
const REMOVAL = /remove|delete|close|clear|cancel|deselect/i;

/** @param {Element} element */
const hasBorder = (element) => getComputedStyle(element).borderBottomWidth !== "0px";

/** The box that looks like the field, if that is more than the input itself. @param {Element} widget */
function fieldBoxOf(widget) {
  if (!matches(widget, "input")) return widget;
  if (hasBorder(widget)) return null;
  const around = [...selfAndAncestors(widget)]
    .slice(1, 5)
    .filter((outer) => outer.querySelectorAll("input:not([type=hidden], [aria-hidden=true])").length === 1);
  return around.find(hasBorder) ?? around[0] ?? null;
}

/** @param {Element} one @param {Element} other */
function overlap(one, other) {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** The texts before or over the drop-down's input. Texts after the input are hints and shortcuts. @param {Element} widget @returns {Piece[]} */
export function choicesBeside(widget) {
  const input = matches(widget, "input") ? widget : widget.querySelector("input:not([aria-hidden=true])");
  const box = input && fieldBoxOf(widget);
  if (!box) return [];
  const pieces = [];
  const nodes = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  for (let node = nodes.nextNode(); node; node = nodes.nextNode()) {
    const [text, holder] = [normalizeText(node.nodeValue ?? ""), parentElementOf(node)];
    if (!holder || !isReadable(text)) continue;
    const excluded = closest(holder, NO_CHOICE);
    if ((excluded && !contains(excluded, input)) || !isSeen(holder)) continue;
    const precedes = input.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING;
    if (precedes || overlap(holder, input)) pieces.push({ text, holder });
  }
  return pieces;
}

/** @param {Piece} piece @param {string} label */
export const readsAs = ({ text }, label) => text.toLowerCase() === normalizeText(label).toLowerCase();

/** @param {Element} chip */
function removeButtonOf(chip) {
  const isNamedSo = (/** @type {Element} */ part) =>
    ["aria-label", "title", "class", "data-testid"].some((name) =>
      REMOVAL.test(part.getAttribute(name) ?? ""),
    );
  return [...chip.querySelectorAll("*")].find(
    (part) => isSeen(part) && (isNamedSo(part) || /^[×✕✖]$/.test(normalizeText(textOf(part)))),
  );
}

/** The chips that are built like the chips of `wanted`, but show other labels. @param {Element} widget @param {string[]} wanted */
export function otherChips(widget, wanted) {
  const [pieces, box] = [choicesBeside(widget), fieldBoxOf(widget)];
  const kept = pieces.filter((piece) => wanted.some((label) => readsAs(piece, label)));
  const piecesIn = (/** @type {Element} */ chip) => pieces.filter(({ holder }) => contains(chip, holder));
  const twinsOf = (/** @type {Element} */ chip) =>
    siblingsOf(chip).filter((twin) => tagOf(twin) === tagOf(chip) && twin.className === chip.className);
  const chips = [...selfAndAncestors(kept[0]?.holder ?? null)]
    .filter((outer) => box && outer !== box && contains(box, outer) && outer.className !== "")
    .flatMap(twinsOf);
  return chips
    .filter((chip) => piecesIn(chip).length > 0 && !piecesIn(chip).some((piece) => kept.includes(piece)))
    .map((chip) => ({ text: piecesIn(chip)[0].text, remover: removeButtonOf(chip) }));
}
