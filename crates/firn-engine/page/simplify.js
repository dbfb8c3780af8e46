// Reduces an element's items to as few snapshot lines as possible, once its content is known.

import { normalizeText } from "./dom.js";
import { iconHintFrom } from "./class-names.js";
import { idOf, matches } from "./native.js";
import { testIdOf } from "./test-ids.js";
import { words } from "./roles.js";

/** @import { Item } from "./outline.js" */

/** The longest text that serves as the name of a plain element. */
const NAME_LIMIT = 150;
/** The longest text that serves as the name of a plain element which also holds controls. */
const TITLE_LIMIT = 60;
const KEPT_EMPTY = words("cell columnheader rowheader progressbar meter");
/** Roles of wrappers that get no line unless they are named. */
const WRAPPER_ROLES = words("generic list group figure");

const TOOLTIPS = [
  "title",
  "data-title",
  "data-tooltip",
  "data-original-title",
  "data-bs-title",
  "data-tippy-content",
];
const ICON_ROLES = words("button clickable link menuitem tab");

const isText = (/** @type {Item} */ item) => item.role === "text";

/** @param {Item} item */
export function lineTextOf(item) {
  return item.scope.preformatted ? item.name.replace(/^\n+/, "").trimEnd() : normalizeText(item.name);
}

/** The name of an image's file, or of the SVG symbol that the element uses. @param {Element} part */
function pictureName(part) {
  const source = matches(part, "use, img")
    ? (part.getAttribute("href") ?? part.getAttribute("xlink:href") ?? part.getAttribute("src"))
    : null;
  const name =
    source && !source.startsWith("data:")
      ? /([\w-]+)(\.\w+)?(\?.*)?$/.exec(source)?.[1]
      : part.getAttribute("data-icon");
  return name ? `icon-${name.replace(/^icon-/, "")}` : "";
}

/** Names an icon from a tooltip on it or on a descendant, or else gives it a hint from its ids and classes. @param {Item} item */
function describeIcon(item) {
  const { element } = item.scope;
  const all = [...element.querySelectorAll("*")].slice(0, 8);
  // Of two icons that alternate, the visible one comes first.
  const parts = all.toSorted((one, other) => Number(other.checkVisibility()) - Number(one.checkVisibility()));
  const tooltips = [element, ...parts].flatMap((part) => TOOLTIPS.map((name) => part.getAttribute(name)));
  item.name = normalizeText(
    tooltips.find((text) => text && !/^(true|false)$/.test(text))?.split("\n")[0] ?? "",
  );
  if (item.name) return;
  const hint = iconHintFrom(
    [testIdOf(element), idOf(element)],
    [...element.classList, pictureName(element)],
    parts.flatMap((part) => [...part.classList, testIdOf(part), pictureName(part)]),
  );
  if (hint) item.states = { ...item.states, hint };
}

/** Appends what represents the item to `output`: the item itself, its children, or nothing. @param {Item} item @param {Item[]} output */
export function finishItem(item, output) {
  const { children, role } = item;
  if (children.length && children.every(isText)) {
    const text = children.length === 1 ? lineTextOf(children[0]) : children.map(lineTextOf).join(" ");
    const silent = WRAPPER_ROLES.has(role) && !item.hasRef;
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
  const isLinkPart = (/** @type {Item} */ child) =>
    child.role === "clickable" && child.scope.styled.tag === "a" && child.name !== "";
  if (
    role === "clickable" &&
    !item.name &&
    children.some(isText) &&
    children.every((child) => isText(child) || isLinkPart(child))
  ) {
    const text = children.map(lineTextOf).join(" ");
    if (text.length <= NAME_LIMIT) [item.name, item.children] = [text, children.filter(isLinkPart)];
  }
  const [caption, ...otherTexts] = item.children.filter(isText);
  const isCaption = caption && lineTextOf(caption) === item.name && /^(group|table|figure)$/.test(role);
  const isTitle =
    caption &&
    role === "clickable" &&
    !item.name &&
    !otherTexts.length &&
    caption.name.length <= TITLE_LIMIT &&
    !caption.states &&
    children.every((child) => child === caption || child.hasRef);
  if (isTitle) item.name = lineTextOf(caption);
  if (isCaption || isTitle) item.children = item.children.filter((child) => child !== caption);
  // Drop an image or a clickable part that only repeats the control's name.
  const repeatsName = (/** @type {Item} */ child) =>
    child.role === "img"
      ? !child.hasRef && item.name.includes(child.name)
      : child.role === "clickable" && child.name !== "" && child.name === item.name && !child.children.length;
  if (item.hasRef && item.children.some(repeatsName))
    item.children = item.children.filter((child) => !repeatsName(child));
  if (item.hasRef && item.name === "" && item.children.length === 0 && ICON_ROLES.has(role))
    describeIcon(item);
  if (role === "link" && item.name === "" && item.href.length > 1)
    item.states = { ...item.states, url: item.href.slice(0, 200) };
  const repeatsChild =
    (role === "generic" || role === "listitem") && children.length === 1 && children[0].name === item.name;
  const isSublist = role === "list" && item.scope.parent?.role === "listitem";

  if (item.hasRef || (item.name !== "" && !repeatsChild)) output.push(item);
  else if ((WRAPPER_ROLES.has(role) && !isSublist) || (role === "listitem" && children.length === 1))
    for (let index = 0; index < children.length; index++) output.push(children[index]);
  else if (children.length || KEPT_EMPTY.has(role)) output.push(item);
}

/** Whether the item's name is only a tooltip, in which case visible text takes priority. @param {Item} item */
function isTitled(item) {
  return !matches(item.scope.element, "[aria-label], [aria-labelledby]");
}
