// Decides, once an element's content is known, how few lines can say it.

import { squash } from "./dom.js";
import { words } from "./roles.js";

/** @import { Item } from "./outline.js" */

/** The longest text that serves as the name of a plain element. */
const NAME_LIMIT = 150;
/** A listener on more text than this is there for what is inside, not for the whole. */
const CLICKABLE_SEGMENTS = 16;
const KEPT_EMPTY = words("cell columnheader rowheader progressbar meter");
/** Wrappers that say nothing unless they are named. */
const SILENT_ROLES = words("generic list group figure");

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

/**
 * Decides whether an element that might take clicks is a target itself, and makes a target of each of its
 * children if they are the alike rows of a list that it listens for.
 * @param {Item} item @param {boolean} looksClickable @param {(child: Item) => void} register
 */
export function refineClickable(item, looksClickable, register) {
  const { scope } = item;
  const holdsControls = scope.endControl > scope.firstControl;
  const segments = scope.endSegment - scope.firstSegment;
  const rows = item.children;
  const kindOf = (/** @type {Item} */ row) =>
    `${row.scope.element.localName}.${row.scope.element.classList[0]}`;
  const isList =
    !holdsControls &&
    !looksClickable &&
    rows.length > 1 &&
    new Set(rows.map((row) => row.scope)).size === rows.length &&
    rows.every((row) => row.role === "text" && row.scope !== scope && kindOf(row) === kindOf(rows[0]));
  if (isList) {
    for (const row of rows) {
      Object.assign(row, { role: "clickable", name: squash(row.name), node: row.scope.element });
      register(row);
    }
  }
  const onlyControls = holdsControls && rows.every((row) => row.hasRef);
  if (onlyControls || (!looksClickable && segments > CLICKABLE_SEGMENTS)) return false;
  if (item.role === "generic" || item.role === "list") item.role = "clickable";
  if (scope.disabled && item.states) item.states.disabled = true;
  return true;
}

/** The items that stand for this one: itself, its children, or none. @param {Item} item @returns {Item[]} */
export function finishItem(item) {
  const { children, role } = item;
  if (children.length && children.every((child) => child.role === "text")) {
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
    return [item];
  }
  const repeatsChild = role === "generic" && children.length === 1 && children[0].name === item.name;
  if (item.name !== "" && !repeatsChild) return [item];
  const isSublist = role === "list" && item.scope.parent?.role === "listitem";
  if ((SILENT_ROLES.has(role) && !isSublist) || (role === "listitem" && children.length === 1))
    return children;
  return children.length || KEPT_EMPTY.has(role) ? [item] : [];
}

/** Whether the name is only a tooltip, which the visible text goes before. @param {Item} item */
function isTitled(item) {
  return !item.scope.element.matches("[aria-label], [aria-labelledby]");
}
