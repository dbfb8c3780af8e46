// Decides, once an element's content is known, how few lines can say it.

import { squash } from "./dom.js";
import { matches } from "./native.js";
import { words } from "./roles.js";

/** @import { Item } from "./outline.js" */

/** The longest text that serves as the name of a plain element. */
const NAME_LIMIT = 150;
const KEPT_EMPTY = words("cell columnheader rowheader progressbar meter");
/** Wrappers that say nothing unless they are named. */
const SILENT_ROLES = words("generic list group figure");

const isText = (/** @type {Item} */ item) => item.role === "text";

/** @param {Item} item */
export function tidyText(item) {
  return item.scope.preformatted ? item.name.replace(/^\n+/, "").trimEnd() : squash(item.name);
}

/** A word for an icon without a name, from what the author called it. @param {Element} element */
function iconHint(element) {
  const source =
    element.getAttribute("data-testid") ??
    element.getAttribute("id") ??
    (element.querySelector("[class]") ?? element).getAttribute("class");
  return squash(source ?? "").slice(0, 40);
}

/** Adds the items that stand for this one: itself, its children, or none. @param {Item} item @param {Item[]} output */
export function finishItem(item, output) {
  const { children, role } = item;
  if (children.length && children.every(isText)) {
    const text = children.length === 1 ? tidyText(children[0]) : children.map(tidyText).join(" ");
    const silent = SILENT_ROLES.has(role) && !item.hasRef;
    const fits = item.hasRef ? text.length <= NAME_LIMIT : children.length === 1;
    // The text of a field or region is its content, which changes, and not its name.
    const takesText = !silent && fits && !item.states?.scrollable && !/box$|dialog$/.test(role);
    const isInName = text === item.name || (/^(button|link)$/.test(role) && item.name.includes(text));
    if (isInName) item.children = [];
    else if (takesText && (item.name === "" || (role === "clickable" && isTitled(item)))) {
      item.name = text;
      item.children = [];
    }
  }
  if (item.hasRef) {
    const isBare =
      item.name === "" && item.children.length === 0 && (role === "clickable" || role === "button");
    const hint = isBare ? iconHint(item.scope.element) : "";
    if (hint && item.states) item.states.hint = hint;
  }
  const repeatsChild = role === "generic" && children.length === 1 && children[0].name === item.name;
  const isSublist = role === "list" && item.scope.parent?.role === "listitem";
  if (item.hasRef || (item.name !== "" && !repeatsChild)) output.push(item);
  else if ((SILENT_ROLES.has(role) && !isSublist) || (role === "listitem" && children.length === 1))
    for (let index = 0; index < children.length; index++) output.push(children[index]);
  else if (children.length || KEPT_EMPTY.has(role)) output.push(item);
}

/** Whether the name is only a tooltip, which the visible text goes before. @param {Item} item */
function isTitled(item) {
  return !matches(item.scope.element, "[aria-label], [aria-labelledby]");
}
