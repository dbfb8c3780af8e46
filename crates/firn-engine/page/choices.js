// Selects, checkboxes and file inputs.

import { hiddenRefusal, nextFrame } from "./aim.js";
import { closestWhere, queryEverywhere, referencedBy, squash } from "./dom.js";
import { announceChange } from "./fields.js";
import { locate } from "./locate.js";
import { controlFor, requireEnabled, requireInReach } from "./ready.js";
import { pin } from "./refs.js";
import { Refusal, mention } from "./resolve.js";
import { roleOf } from "./roles.js";
import { checkedState, isDisabled, valueOf } from "./states.js";
import { isFoldedAway, isRendered, isSeen } from "./visibility.js";

const LISTED_OPTIONS = 8;
/** How long a page may take to tick a box after the click. */
const TICK_DELAY_MS = 600;

/** The options that `commitChoice` is to select. @type {HTMLOptionElement[]} */
let pendingChoice = [];

/** @param {Element} option */
const labelOf = (option) =>
  squash(option instanceof HTMLOptionElement ? option.label || option.value : option.textContent);

/** @param {HTMLSelectElement} select @param {string} wanted */
function findOption(select, wanted) {
  const options = [...select.options].filter(({ hidden }) => !hidden);
  const label = squash(wanted);
  /** @type {((option: HTMLOptionElement) => boolean)[]} */
  const tests = [
    (option) => squash(option.label) === label,
    (option) => option.value === wanted,
    (option) => squash(option.label).toLowerCase() === label.toLowerCase(),
  ];
  const matches = tests.map((test) => options.filter(test)).find(({ length }) => length > 0) ?? [];
  const parts = [mention(select), wanted];
  if (new Set(matches.map(({ value }) => value)).size > 1) {
    const values = matches.map(({ value }) => value).join(", ");
    throw new Refusal(
      "AMBIGUOUS_REF",
      "{} has several options called {}, with the values {}",
      "give the value instead",
      { parts: [...parts, values] },
    );
  }
  if (matches.length === 0) {
    const near = options.filter((option) => option.label.toLowerCase().includes(label.toLowerCase()));
    const listed = (near.length ? near : options)
      .slice(0, LISTED_OPTIONS)
      .map((option) => squash(option.label))
      .join(", ");
    throw new Refusal("OPTION_NOT_FOUND", "{} has no option {}; it has {}", "use options to list them all", {
      parts: [...parts, listed],
    });
  }
  if (matches[0].matches(":disabled"))
    throw new Refusal("TARGET_DISABLED", "{} has the option {} disabled", "choose another", { parts });
  return matches[0];
}

/** The elements in which a list made of other elements keeps its options. @param {Element} widget */
function popupsOf(widget) {
  const named = [...referencedBy(widget, "aria-controls"), ...referencedBy(widget, "aria-owns")];
  const isOpen = widget.getAttribute("aria-expanded") !== "false" && roleOf(widget) !== "listbox";
  const shown =
    named.length === 0 && isOpen && widget.matches("[aria-expanded], :focus-within")
      ? queryEverywhere("[role=listbox]")
      : [];
  return [widget, ...named, ...shown];
}

/** @param {Element} widget */
function customOptions(widget) {
  const popups = popupsOf(widget);
  return queryEverywhere("[role=option]").filter((option) =>
    closestWhere(option, (outer) => popups.includes(outer)),
  );
}

/** Finds the options in a native select. For a list made of other elements it says that the engine must click. @param {Element} target @param {string[]} labels */
export function chooseOptions(target, labels) {
  const select = controlFor(target, "select, [role=combobox]");
  const entry = pin(select).id;
  if (!(select instanceof HTMLSelectElement)) {
    if (/^(combobox|listbox)$/.test(roleOf(select)) || select.matches("[aria-haspopup=listbox]"))
      return { entry, chosen: null };
    throw new Refusal("WRONG_ELEMENT", "{} is not a list of options", "click it, then click the choice", {
      parts: [mention(select)],
    });
  }
  requireEnabled(select);
  if (labels.length > 1 && !select.multiple)
    throw new Refusal("VALUE_REJECTED", "{} takes a single option", "give one", { parts: [mention(select)] });
  const chosen = labels.map((label) => findOption(select, label));
  requireInReach(select);
  if (isFoldedAway(select)) throw hiddenRefusal(select);
  select.focus({ preventScroll: true });
  pendingChoice = chosen;
  return { entry, chosen: chosen.sort((one, other) => one.index - other.index).map(labelOf) };
}

/**
 * A call of its own, because the page may answer with a dialog that blocks it, and may first redraw the list
 * because the focus has moved.
 * @param {Element} select
 */
export function commitChoice(select) {
  const chosen = pendingChoice.splice(0);
  if (!(select instanceof HTMLSelectElement)) return;
  if ([...select.options].every((option) => option.selected === chosen.includes(option))) return;
  if (select.multiple) for (const option of select.options) option.selected = chosen.includes(option);
  else chosen[0].selected = true;
  announceChange(select);
}

/** The option of a list made of other elements; `null` while the list is closed. @param {Element} widget @param {string} label */
export function findCustomOption(widget, label) {
  const options = customOptions(widget).filter(isSeen);
  // A long list may keep its roles in a hidden stand-in, beside the plain rows that it draws.
  const panels = referencedBy(widget, "aria-controls").flatMap((list) => list.parentElement ?? []);
  const shown = options.length
    ? options
    : panels.filter((panel) => !panel.contains(widget) && isSeen(panel) && widget.ariaExpanded === "true");
  if (shown.length === 0) return null;
  const { fit, count, matches } = locate(
    options.length ? { by: "role", value: "option", name: label } : { by: "text", value: label },
    shown,
  );
  if (count === 1 && fit <= 1) return { ...matches[0], entry: matches[0].pinned };
  const parts = [mention(widget), label, count ? matches : shown.slice(0, LISTED_OPTIONS).map(mention)];
  throw new Refusal("OPTION_NOT_FOUND", "{} has no single option {}; it has {}", "click the one you want", {
    parts,
  });
}

/** The entries of the options that such a list has chosen beside `wanted`, if it takes several. @param {Element} widget @param {string[]} wanted */
export function otherChoices(widget, wanted) {
  const chosen = customOptions(widget).filter((option) => isOneOfSeveralChosen(option) && isRendered(option));
  if (chosen.length === 0) return [];
  const kept = wanted.map((label) => findCustomOption(widget, label)?.entry);
  return chosen.map((option) => pin(option).id).filter((entry) => !kept.includes(entry));
}

/** @param {Element} option */
export const isOneOfSeveralChosen = (option) =>
  option.matches("[aria-selected=true]") &&
  closestWhere(option, (outer) => outer.matches("[aria-multiselectable=true]")) !== null;

/** Whether a list made of other elements shows `label` as chosen. @param {Element} widget @param {string} label */
export function showsChoice(widget, label) {
  const selected = customOptions(widget).filter((option) =>
    option.matches("[aria-selected=true], [aria-checked=true]"),
  );
  const around = widget.matches("input") ? (widget.parentElement?.parentElement ?? widget) : widget;
  const listIsInside = customOptions(widget).some((option) => around.contains(option) && isRendered(option));
  const texts = [
    widget.matches("input") ? valueOf(widget) : "",
    listIsInside ? "" : valueOf(around),
    ...selected.map(({ textContent }) => textContent),
  ];
  return texts.some((text) => squash(text).toLowerCase().includes(squash(label).toLowerCase()));
}

/** @param {Element} target */
export function listOptions(target) {
  const widget = controlFor(target, "select");
  const native =
    widget instanceof HTMLSelectElement ? widget : widget instanceof HTMLInputElement ? widget.list : null;
  const options = native ? [...native.options] : customOptions(widget);
  if (!native && options.length === 0)
    throw new Refusal("WRONG_ELEMENT", "{} has no options now", "click it to open it, if it is a list", {
      parts: [mention(widget)],
    });
  return options.map((option) => ({
    label: labelOf(option),
    value: option instanceof HTMLOptionElement ? option.value : null,
    selected: option.matches(":checked, [aria-selected=true]"),
    disabled: isDisabled(option),
  }));
}

/** @param {Element} target */
export function checkboxState(target) {
  const box = controlFor(
    target,
    "input[type=checkbox], input[type=radio], [aria-checked], [role=checkbox], [role=switch], [role=radio]",
  );
  const checked =
    checkedState(box) ??
    (box.hasAttribute("aria-pressed") ? box.getAttribute("aria-pressed") === "true" : null);
  if (checked === null)
    throw new Refusal("WRONG_ELEMENT", "{} is not a checkbox, radio button or switch", "use click", {
      parts: [mention(box)],
    });
  return {
    entry: pin(box).id,
    checked: checked === "mixed" ? null : checked,
    radio: roleOf(box).endsWith("radio"),
    isTarget: box === target,
  };
}

/** The state once it is `wanted`, or after a moment; `null` if the box has left the page. @param {Element} box @param {boolean} wanted */
export async function awaitChecked(box, wanted) {
  const deadline = Date.now() + TICK_DELAY_MS;
  while (box.isConnected && checkboxState(box).checked !== wanted && Date.now() < deadline) await nextFrame();
  return box.isConnected ? checkboxState(box) : null;
}

/** @param {Element} input @param {number} files */
export function requireTakesFiles(input, files) {
  requireEnabled(input);
  if (files > 1 && !input.hasAttribute("multiple"))
    throw new Refusal("VALUE_REJECTED", "{} takes a single file", "give one", { parts: [mention(input)] });
}

/** The file input that the target stands for, if any. @param {Element} target @param {number} files */
export function fileInputFor(target, files) {
  const input = controlFor(target, "input[type=file]");
  if (!input.matches("input[type=file]")) return null;
  requireTakesFiles(input, files);
  if (isRendered(input) || input !== target) requireInReach(isRendered(input) ? input : target);
  return pin(input).id;
}
