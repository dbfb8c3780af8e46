// Custom drop-downs and lists: those that are not a `select`, and must be clicked.

import {
  closestWhere,
  grandparentOf,
  normalizeText,
  queryEverywhere,
  referencedBy,
  selfAndAncestors,
} from "./dom.js";
import { locate } from "./locate.js";
import { contains, matches, parentElementOf, textOf } from "./native.js";
import { pin } from "./refs.js";
import { Refusal, heldElement, summaryOf } from "./resolve.js";
import { CONTROL_ROLES, roleOf } from "./roles.js";
import { valueOf } from "./states.js";
import { choicesBeside, otherChips, readsAs } from "./chips.js";
import { isRendered, isSeen } from "./visibility.js";
import { isRisky } from "./text-patterns.js";

export const LISTED_OPTIONS = 8;
const LIST_CLASS = /select|drop-?down|picker|combo|chooser/i;
const CHOSEN = "[aria-selected=true], [aria-checked=true]";

/** For each drop-down, the listboxes that were visible while it was closed, and so belong to other widgets. @type {WeakMap<Element, Element[]>} */
const otherLists = new WeakMap();
/** What a drop-down showed when its option was found, unless that option was chosen already. @type {WeakMap<Element, string[]>} */
const shownBefore = new WeakMap();

/** @param {Element} widget */
export function noteOtherLists(widget) {
  if (matches(widget, "[aria-expanded=true], :focus-within:not([aria-expanded])")) return;
  const showsOptions = (/** @type {Element} */ list) =>
    [...list.querySelectorAll("[role=option]")].some(isSeen);
  otherLists.set(widget, queryEverywhere("[role=listbox]").filter(showsOptions));
}

/** The elements that may hold a custom list's options. @param {Element} widget */
function popupsOf(widget) {
  const named = [...referencedBy(widget, "aria-controls"), ...referencedBy(widget, "aria-owns")];
  const isOpen = widget.getAttribute("aria-expanded") !== "false" && roleOf(widget) !== "listbox";
  const shown =
    named.length === 0 && isOpen && matches(widget, "[aria-expanded], :focus-within")
      ? queryEverywhere("[role=listbox]").filter((list) => !otherLists.get(widget)?.includes(list))
      : [];
  return [widget, ...named, ...shown];
}

/** A separate listbox in which a drop-down shows its value. If there is one, `aria-selected` on options only highlights. @param {Element} widget */
function listOfChosen(widget) {
  const [first, second] = widget.querySelectorAll("[role=listbox]");
  return second && !first.querySelector("[role=option]:not([aria-selected=true])") ? first : null;
}

/** @param {Element} widget */
export function customOptions(widget) {
  const [popups, chosen] = [popupsOf(widget), listOfChosen(widget)];
  return queryEverywhere("[role=option]").filter(
    (option) =>
      closestWhere(option, (outer) => popups.includes(outer)) && !(chosen && contains(chosen, option)),
  );
}

/** Whether the drop-down shows `label` as a chip. An option that is shown as a chip is often left out of the list. @param {Element} widget @param {string} label */
export const hasTag = (widget, label) => choicesBeside(widget).some((piece) => readsAs(piece, label));

/** Finds an option of a custom list; `null` while the list is closed. @param {Element} widget @param {string} label */
export function findCustomOption(widget, label) {
  const options = customOptions(widget).filter(isSeen);
  // A long list may keep its roles in a hidden element, beside the role-less rows that it draws.
  const panels = referencedBy(widget, "aria-controls").flatMap((list) => parentElementOf(list) ?? []);
  const shown = options.length
    ? options
    : panels.filter((panel) => !contains(panel, widget) && isSeen(panel) && widget.ariaExpanded === "true");
  if (shown.length === 0) return null;
  const { fit, count, mentioned } = locate(
    options.length ? { by: "role", value: "option", name: label } : { by: "text", value: label },
    shown,
  );
  // A style may add a hint to the name of the option under the pointer.
  const byText = options.filter((option) => normalizeText(textOf(option)) === normalizeText(label));
  const [alternative] = fit > 1 && byText.length === 1 ? byText : [];
  const found = count === 1 && fit <= 1 ? heldElement(mentioned[0].pinned) : alternative;
  if (found) {
    shownBefore.set(widget, matches(found, CHOSEN) ? [] : textsOfChoice(widget));
    return { ...summaryOf(found), entry: pin(found).id };
  }
  const parts = [summaryOf(widget), label, count ? mentioned : shown.slice(0, LISTED_OPTIONS).map(summaryOf)];
  throw new Refusal("OPTION_NOT_FOUND", "{} has no single option {}; it has {}", "click the one you want", {
    parts,
  });
}

/**
 * A custom list's selected options other than `wanted`, each with the entry to click to deselect it.
 * @param {Element} widget @param {string[]} wanted
 */
export function otherChoices(widget, wanted) {
  const chosen = customOptions(widget).filter(
    (option) => isOneOfSeveralChosen(widget, option) && isRendered(option),
  );
  if (chosen.length === 0)
    return otherChips(widget, wanted).map(({ text, remover }) => ({
      label: text,
      entry: remover && pin(remover).id,
    }));
  const kept = wanted.map((label) => findCustomOption(widget, label)?.entry);
  return chosen
    .map((option) => ({ label: normalizeText(textOf(option)), entry: pin(option).id }))
    .filter(({ entry }) => !kept.includes(entry));
}

/** @param {Element} widget @param {Element} option */
export const isOneOfSeveralChosen = (widget, option) =>
  !listOfChosen(widget) &&
  matches(option, "[aria-selected=true]") &&
  closestWhere(option, (outer) => matches(outer, "[aria-multiselectable=true]")) !== null;

/** The texts in which a custom list may show its value, in lower case. @param {Element} widget */
function textsOfChoice(widget) {
  const options = customOptions(widget);
  const selected = listOfChosen(widget) ? [] : options.filter((option) => matches(option, CHOSEN));
  const around = (matches(widget, "input") && grandparentOf(widget)) || widget;
  const listIsInside = options.some((option) => contains(around, option) && isRendered(option));
  const texts = [
    matches(widget, "input") ? valueOf(widget) : "",
    listIsInside ? "" : valueOf(around),
    ...selected.map(textOf),
    ...choicesBeside(widget).map(({ text }) => text),
  ];
  return texts.map((text) => normalizeText(text).toLowerCase());
}

/** Whether a custom list shows `label` as selected. @param {Element} widget @param {string} label */
export function showsChoice(widget, label) {
  const wanted = normalizeText(label).toLowerCase();
  // An unchanged "Extra large" does not match "Large", but "Size: large" does.
  const standsApart = (/** @type {string} */ text) =>
    text.split(wanted).some((before, index, rest) => {
      const after = rest[index + 1];
      return after !== undefined && !/[\p{L}\p{N}] ?$/u.test(before) && !/^ ?[\p{L}\p{N}]/u.test(after);
    });
  const isNew = (/** @type {string} */ text) => !shownBefore.get(widget)?.includes(text);
  return textsOfChoice(widget).some((text) => text.includes(wanted) && (isNew(text) || standsApart(text)));
}

/** Whether a click on an element without a list role is likely to do no more than open a list. @param {Element} widget */
export function mayBePlainList(widget) {
  const role = roleOf(widget);
  const isMarked =
    matches(widget, "[aria-haspopup], [aria-expanded]") ||
    /[▾▼⌄˅∨⏷]\s*$/.test(textOf(widget)) ||
    [...selfAndAncestors(widget)]
      .slice(0, 3)
      .some((outer) => LIST_CLASS.test(outer.getAttribute("class") ?? ""));
  if (isRisky(normalizeText(textOf(widget))) || matches(widget, "input[type=checkbox], input[type=radio]"))
    return false;
  return isMarked || matches(widget, "input[readonly]") || !CONTROL_ROLES.has(role);
}
