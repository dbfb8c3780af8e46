// The parts of a target that a listener further out may treat as targets of their own: a tag's cross, a row's
// Delete, a folder's files. No markup says so, and a person who means the whole clicks beside them.

import { outwardFrom } from "./dom.js";
import { closest, matches, parentElementOf, tagOf, textOf } from "./native.js";
import { CHECKABLE_ROLES, CONTROL_ROLES, roleOf } from "./roles.js";
import { isReadable } from "./wording.js";

const ICON_PX = 48;
const SUBLISTS = "ul, ol, [role=group], [role=menu]";
const PARENT_ITEMS = "li, [role=treeitem], [role=menuitem]";

/** A checkbox is often clicked by its picture alone. @param {Element} element */
export const mayHaveSideParts = (element) =>
  !CHECKABLE_ROLES.has(roleOf(element)) && isReadable(textOf(element));

/** @param {Element} part */
function isIcon(part) {
  const { width, height } = part.getBoundingClientRect();
  return width <= ICON_PX && height <= ICON_PX && tagOf(part) !== "slot" && !isReadable(textOf(part));
}

/** A link without an address or a painted label, unless it is the title. @param {Element} part @param {Element} whole */
function looksLikeButton(part, whole) {
  if (CONTROL_ROLES.has(roleOf(whole)) || textOf(whole).trim().startsWith(textOf(part).trim())) return false;
  const { backgroundColor, borderLeftWidth } = getComputedStyle(part);
  const isPainted = backgroundColor !== "rgba(0, 0, 0, 0)" || borderLeftWidth !== "0px";
  const isNarrow = part.getBoundingClientRect().width * 2 <= whole.getBoundingClientRect().width;
  return tagOf(part) === "a" || (isPainted && isNarrow && !matches(part, "td, th"));
}

/** @param {Element | null} hit @param {Element} whole */
export function isOnSidePart(hit, whole) {
  const path = [...outwardFrom(hit)];
  const isSublist = (/** @type {Element} */ part) => matches(whole, PARENT_ITEMS) && matches(part, SUBLISTS);
  return path
    .slice(0, Math.max(0, path.indexOf(whole)))
    .some((part) => isIcon(part) || isSublist(part) || looksLikeButton(part, whole));
}

/** Where an item that is open has its own first words, since its middle is among its children. @param {Element} item */
export function captionBoxes(item) {
  const sublist = matches(item, PARENT_ITEMS) ? item.querySelector(SUBLISTS) : null;
  if (!sublist?.checkVisibility()) return [];
  const texts = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    if (!isReadable(/** @type {Text} */ (text).data)) continue;
    if (closest(parentElementOf(text) ?? item, SUBLISTS) === sublist) break;
    const range = new Range();
    range.selectNodeContents(text);
    return [...range.getClientRects()];
  }
  return [];
}
