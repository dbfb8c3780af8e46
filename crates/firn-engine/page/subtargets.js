// Parts of a target that a delegated listener may treat as separate targets: a chip's cross, a row's Delete,
// a folder's files. No markup identifies these parts, and a click on the whole target must avoid them.

import { selfAndAncestors } from "./dom.js";
import { closest, matches, parentElementOf, tagOf, textOf } from "./native.js";
import { CHECKABLE_ROLES, CONTROL_ROLES, roleOf } from "./roles.js";
import { isReadable } from "./text-patterns.js";

const ICON_PX = 48;
const SUBLISTS = "ul, ol, [role=group], [role=menu]";
const PARENT_ITEMS = "li, [role=treeitem], [role=menuitem]";

/** Whether a click must avoid the element's parts. A checkbox is exempt, as often only its icon takes the click. @param {Element} element */
export const mayHaveSubtargets = (element) =>
  !CHECKABLE_ROLES.has(roleOf(element)) && isReadable(textOf(element));

/** @param {Element} part */
function isIcon(part) {
  const { width, height } = part.getBoundingClientRect();
  return width <= ICON_PX && height <= ICON_PX && tagOf(part) !== "slot" && !isReadable(textOf(part));
}

/** Whether `part` is a link without an address or a painted label, and not the title of `whole`. @param {Element} part @param {Element} whole */
function looksLikeButton(part, whole) {
  if (CONTROL_ROLES.has(roleOf(whole)) || textOf(whole).trim().startsWith(textOf(part).trim())) return false;
  const { backgroundColor, borderLeftWidth } = getComputedStyle(part);
  const isPainted = backgroundColor !== "rgba(0, 0, 0, 0)" || borderLeftWidth !== "0px";
  const isNarrow = part.getBoundingClientRect().width * 2 <= whole.getBoundingClientRect().width;
  return tagOf(part) === "a" || (isPainted && isNarrow && !matches(part, "td, th"));
}

/** @param {Element | null} hit @param {Element} whole */
export function isOnSubtarget(hit, whole) {
  const path = [...selfAndAncestors(hit)];
  const isSublist = (/** @type {Element} */ part) => matches(whole, PARENT_ITEMS) && matches(part, SUBLISTS);
  return path
    .slice(0, Math.max(0, path.indexOf(whole)))
    .some((part) => isIcon(part) || isSublist(part) || looksLikeButton(part, whole));
}

/** The boxes of an expanded item's own label, since the item's centre lies among its children. @param {Element} item */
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
