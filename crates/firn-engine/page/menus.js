// Which controls only navigate, and which belong to the layout that a page shows on every route.

import { scopeAround } from "./rows.js";
import { actsOnRecord, hasWords, hashOf, isPaging, isRisky, routeOf } from "./text-patterns.js";

/** @import { Item, Outline, Scope } from "./outline.js" */

const LEAST_MENU = 3;
const MENU_CLASS = /(^|[^a-z])(nav(bar|igation)?|side-?(bar|nav|menu)|tab-?(s|bar))([^a-z]|$)/i;
/** How many of a document's links can keep their refs in the next document. Each costs parsing a URL. */
const MAX_CROSS_DOCUMENT = 1000;

/** The groups that a click has shown to be navigation menus, each as the names of its items. @type {Set<string>} */
const confirmedMenus = new Set();

const plainWords = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** A link's destination. Empty for a link that only a script handles. @param {Item} item @param {Outline} outline */
export function destinationOf({ href }, { base }) {
  const url = /^(#?!?|javascript:.*)$/i.test(href.trim()) ? null : URL.parse(href, base);
  if (!url) return "";
  if (/^#[^/!]/.test(href)) return href;
  return url.origin + routeOf(url) + (/^#[^/!]/.test(url.hash) ? url.hash : "");
}

/** @param {Item} item */
const isInMenuMarkup = ({ role, name, scope }) =>
  (scope.inNavigation || role === "tab") &&
  /^(link|button|clickable|menuitem|tab|treeitem|listitem)$/.test(role) &&
  name !== "";

const MENU_ITEM_ROLE = /^(button|clickable|link|listitem|menuitem)$/;

/** The innermost scope around the item that holds another control too. @param {Item} item */
export function holderOf({ scope: { parent } }) {
  while (parent && parent.endControl - parent.firstControl <= 1) parent = parent.parent;
  return parent;
}

/** What the verdicts on an outline's menus depend on, besides the controls. @param {Outline} outline */
export const menuContextOf = ({ route, title }) => `${route}\n${title}\n${confirmedMenus.size}`;

/** The menus of one outline. */
export class Menus {
  /** @param {Outline} outline */
  constructor(outline) {
    this.outline = outline;
    /** @type {Map<Scope | null, Item[]>} */
    this.groups = new Map();
    /** @type {Map<Item[], boolean>} */
    this.verdicts = new Map();
  }

  /** The named sibling controls that are built like the item, each perhaps in a wrapper. @param {Item} item */
  groupOf(item) {
    const holder = holderOf(item);
    const group =
      this.groups.get(holder) ??
      this.outline.controls
        .slice(holder?.firstControl, holder?.endControl)
        .filter((one) => holderOf(one) === holder && one.name && MENU_ITEM_ROLE.test(one.role));
    this.groups.set(holder, group);
    const isAlike = (/** @type {Item} */ other) =>
      other.role === item.role && other.scope.styled.tag === item.scope.styled.tag;
    return group.length >= LEAST_MENU && [group[0], group[1], group[group.length - 1]].every(isAlike)
      ? group
      : [];
  }

  /** Whether a group without menu markup is a menu: its container's class says so, or the view is named after an item. @param {Item[]} group */
  isMenu(group) {
    const { route, title } = this.outline;
    const views = [route.split("?")[0].split("/").findLast(Boolean) ?? "", title.replace(/ page$/i, "")].map(
      plainWords,
    );
    const [{ scope, heading, role }] = group;
    const box = scopeAround(
      scope,
      ({ styled, level }) => level > 2 && MENU_CLASS.test(styled.shared.styleKey),
    );
    // A sidebar with a heading and buttons may be about a record.
    const isPanel = role === "button" && box && heading && heading.scope.firstSegment >= box.firstSegment;
    return (
      confirmedMenus.has(String(group.map(({ name }) => name))) ||
      (box !== null && !isPanel) ||
      (group.some(({ name }) => hasWords(name) && views.includes(plainWords(name))) &&
        !group.some(({ name }) => isRisky(name) || /^(edit|new)$/i.test(name)))
    );
  }

  /** @param {Item} item @param {string} destination */
  navigates(item, destination) {
    if (destination && destination[0] !== "#") return true;
    if (isRisky(item.name)) return false;
    if (destination || isInMenuMarkup(item)) return true;
    const group = item.name ? this.groupOf(item) : [];
    if (group.length && !this.verdicts.has(group)) this.verdicts.set(group, this.isMenu(group));
    return this.verdicts.get(group) === true;
  }
}

/** Notes that a click on one of these controls went to another view, so they are a menu. A toolbar with Next or Delete is not. @param {Item[]} group */
export function confirmMenu(group) {
  const isBar =
    group.some(({ name }) => actsOnRecord(name) || isPaging(name)) ||
    (group[0]?.role === "button" && group.length === LEAST_MENU);
  if (group.length && !isBar) confirmedMenus.add(String(group.map(({ name }) => name)));
}

/** Whether the item is in the layout around a route's content. @param {Item} item @param {Outline} outline */
export function isInPageLayout({ scope, name }, { hasMain }) {
  if (isRisky(name)) return false;
  const landmark = scopeAround(scope, ({ role }) =>
    /^(main|banner|navigation|contentinfo|search|menubar|(alert)?dialog)$/.test(role),
  );
  return landmark ? !/main|dialog/.test(landmark.role) : hasMain;
}

/** Whether the item is a search field, or a button that opens a menu, in the page's header or sidebar. @param {Item} item */
const isLayoutControl = ({ role, name, states, scope }) =>
  scope.inPageLayout &&
  (/^search/i.test(role) || /^search/i.test(name) || Boolean(states?.expanded || states?.collapsed));

/** What identifies the control in another document. Empty if nothing does. @param {Item} item */
function crossDocumentTextOf(item) {
  const url = /^(#|javascript:|$)/i.test(item.href)
    ? ""
    : (URL.parse(item.href, document.baseURI)?.href ?? "");
  const isLasting =
    item.name && !isRisky(item.name) && (url || isInMenuMarkup(item) || isLayoutControl(item));
  return isLasting ? `${item.role} ${item.name} ${url || origin}` : "";
}

/** The base URL for which items hold their `crossDocumentText`, and the key of each text in the last outline. */
let crossDocument = { base: "", keys: /** @type {Map<string, number>} */ (new Map()) };

/**
 * For each control that would be the same in another document, a key that is equal in both documents.
 * @param {Outline} outline @returns {Map<Item, number>}
 */
export function crossDocumentKeys({ controls, base }) {
  const former = crossDocument;
  if (base !== former.base) for (const item of controls) item.crossDocumentText = null;
  crossDocument = { base, keys: new Map() };
  /** @type {Map<string, Item[]>} */
  const byText = new Map();
  for (let at = 0; at < controls.length && byText.size < MAX_CROSS_DOCUMENT; at++) {
    const item = controls[at];
    if (!item.href && !item.scope.inNavigation && !item.scope.inPageLayout) continue;
    const text = (item.crossDocumentText ??= crossDocumentTextOf(item));
    const alike = byText.get(text);
    if (alike) alike.push(item);
    else if (text) byText.set(text, [item]);
  }
  /** @type {Map<Item, number>} */
  const keys = new Map();
  for (const [text, items] of byText) {
    // Twins in rows may run different scripts, but twins in menus that have an address are interchangeable.
    const item =
      items.length === 1
        ? items[0]
        : items.findLast(({ scope, href }) => scope.inNavigation && href.length > 1);
    const key = former.keys.get(text) ?? hashOf(text) * 2 ** 20 + (hashOf(text, 1) >>> 12) + 1;
    crossDocument.keys.set(text, key);
    if (item) keys.set(item, key);
  }
  return keys;
}
