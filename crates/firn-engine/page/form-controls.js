// Selects, checkboxes and file inputs.

import { hiddenRefusal } from "./hit-target.js";
import { LISTED_OPTIONS, customOptions, mayBePlainList, noteOtherLists } from "./custom-lists.js";
import { normalizeText } from "./dom.js";
import { listensForDrops } from "./drop-zones.js";
import { dispatchChange } from "./fields.js";
import { closest, matches, textOf } from "./native.js";

import { controlFor, requireEnabled, requireReachable } from "./actionability.js";
import { pin } from "./refs.js";
import { Refusal, summaryOf } from "./resolve.js";
import { roleOf } from "./roles.js";
import { checkedState, isDisabled } from "./states.js";
import { nextFrame } from "./timers.js";
import { SHOWN, hidingByBox, isInCollapsedBox, isRendered, isSeen, offeredOptions } from "./visibility.js";

/** How long a page may take to check a checkbox after the click. */
const CHECK_TIMEOUT_MS = 600;

/** The options that `commitChoice` is to select. @type {HTMLOptionElement[]} */
let pendingChoice = [];

/** A select's selected options and its replacement's text, before `commitChoice`. @type {{ options: HTMLOptionElement[], shown: string } | null} */
let formerChoice = null;

/** @param {Element} option */
const labelOf = (option) =>
  normalizeText(option instanceof HTMLOptionElement ? option.label || option.value : textOf(option));

/** @param {HTMLSelectElement} select @param {string} wanted */
function findOption(select, wanted) {
  const options = offeredOptions(select);
  const label = normalizeText(wanted);
  /** @type {((option: HTMLOptionElement) => boolean)[]} */
  const tests = [
    (option) => normalizeText(option.label) === label,
    (option) => option.value === wanted,
    (option) => normalizeText(option.label).toLowerCase() === label.toLowerCase(),
  ];
  const fitting = tests.map((test) => options.filter(test)).find(({ length }) => length > 0) ?? [];
  const parts = [summaryOf(select), wanted];
  if (new Set(fitting.map(({ value }) => value)).size > 1) {
    const values = fitting.map(({ value }) => value).join(", ");
    throw new Refusal(
      "AMBIGUOUS_REF",
      "{} has several options called {}, with the values {}",
      "give the value instead",
      { parts: [...parts, values] },
    );
  }
  if (fitting.length === 0) {
    const near = options.filter((option) => option.label.toLowerCase().includes(label.toLowerCase()));
    const listed = (near.length ? near : options)
      .slice(0, LISTED_OPTIONS)
      .map((option) => normalizeText(option.label))
      .join(", ");
    throw new Refusal("OPTION_NOT_FOUND", "{} has no option {}; it has {}", "use options to list them all", {
      parts: [...parts, listed],
    });
  }
  if (matches(fitting[0], ":disabled"))
    throw new Refusal("TARGET_DISABLED", "{} has the option {} disabled", "choose another", { parts });
  return fitting[0];
}

/** The custom drop-down that replaces a hidden select, and that drop-down's container. @param {Element} select */
function replacementFor(select) {
  const { position, pointerEvents } = getComputedStyle(select);
  const isHidden = !isRendered(select) || pointerEvents === "none" || hidingByBox(select, position) !== SHOWN;
  const whole = closest(select, "[role=combobox]") ?? select.nextElementSibling;
  if (!isHidden || !(whole instanceof HTMLElement) || !isSeen(whole)) return null;
  const widget = matches(whole, "[role=combobox]") ? whole : whole.querySelector("[role=combobox]");
  const isAnothers = [...whole.querySelectorAll("select")].some((inner) => inner !== select);
  return widget && widget !== select && !isAnothers ? { widget, whole } : null;
}

/** Finds the options in a native select. For a custom list, tells the engine to click instead. @param {Element} target @param {string[]} labels */
export function chooseOptions(target, labels) {
  const select = controlFor(target, "select, [role=combobox]");
  const entry = pin(select).id;
  if (!(select instanceof HTMLSelectElement)) {
    noteOtherLists(select);
    if (/^(combobox|listbox)$/.test(roleOf(select)) || matches(select, "[aria-haspopup=listbox]"))
      return { entry, chosen: null };
    if (mayBePlainList(select) && labels.length === 1) return { entry, chosen: null, isPlain: true };
    const next =
      roleOf(select) === "textbox" ? "fill it, then click a suggestion" : "click it, then click the choice";
    throw new Refusal("WRONG_ELEMENT", "{} is not a list of options", next, {
      parts: [summaryOf(select)],
    });
  }
  requireEnabled(select);
  if (labels.length > 1 && !select.multiple)
    throw new Refusal("VALUE_REJECTED", "{} takes a single option", "give one", {
      parts: [summaryOf(select)],
    });
  const chosen = labels.map((label) => findOption(select, label));
  const replacement = replacementFor(select);
  requireReachable(replacement?.whole ?? select);
  if (isInCollapsedBox(select)) throw hiddenRefusal(select);
  if (!replacement) select.focus({ preventScroll: true });
  pendingChoice = chosen;
  // The page may draw the replacement drop-down only once the select has the focus.
  const hasStandIn = (replacement ?? replacementFor(select)) !== null;
  return { entry, chosen: chosen.sort((one, other) => one.index - other.index).map(labelOf), hasStandIn };
}

/**
 * Selects the pending options. This is a separate call because the page may answer with a blocking dialog,
 * and may first redraw the list because the focus has moved.
 * @param {Element} select
 */
export function commitChoice(select) {
  const chosen = pendingChoice.splice(0);
  formerChoice = null;
  if (!(select instanceof HTMLSelectElement)) return;
  if ([...select.options].every((option) => option.selected === chosen.includes(option))) return;
  const replacement = replacementFor(select);
  if (replacement)
    formerChoice = { options: [...select.selectedOptions], shown: replacement.whole.innerText };
  setChoice(select, chosen);
}

/** @param {HTMLSelectElement} select @param {HTMLOptionElement[]} chosen */
function setChoice(select, chosen) {
  if (select.multiple) for (const option of select.options) option.selected = chosen.includes(option);
  else select.selectedIndex = chosen[0]?.index ?? -1;
  dispatchChange(select);
}

/** If the select's replacement ignored the choice, undoes the choice and returns the entry to click instead. @param {Element} select */
export function handOverChoice(select) {
  const replacement = formerChoice && replacementFor(select);
  if (
    !formerChoice ||
    replacement?.whole.innerText !== formerChoice.shown ||
    !(select instanceof HTMLSelectElement)
  )
    return null;
  setChoice(select, formerChoice.options);
  noteOtherLists(replacement.widget);
  return pin(replacement.widget).id;
}

/** @param {Element} target */
export function listOptions(target) {
  const widget = controlFor(target, "select");
  const suggested = widget instanceof HTMLInputElement && widget.list ? [...widget.list.options] : null;
  const native = widget instanceof HTMLSelectElement ? offeredOptions(widget) : suggested;
  const options = native ?? customOptions(widget);
  if (!native && options.length === 0)
    throw new Refusal("WRONG_ELEMENT", "{} has no options now", "click it to open it, if it is a list", {
      parts: [summaryOf(widget)],
    });
  return options.map((option) => ({
    label: labelOf(option),
    value: option instanceof HTMLOptionElement ? option.value : null,
    selected: matches(option, ":checked, [aria-selected=true]"),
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
      parts: [summaryOf(box)],
    });
  return {
    entry: pin(box).id,
    checked: checked === "mixed" ? null : checked,
    radio: roleOf(box).endsWith("radio"),
    isTarget: box === target,
  };
}

/** The checkbox's state once it is `wanted`, or after a timeout; `null` if the checkbox has left the page. @param {Element} box @param {boolean} wanted */
export async function awaitChecked(box, wanted) {
  const deadline = Date.now() + CHECK_TIMEOUT_MS;
  while (box.isConnected && checkboxState(box).checked !== wanted && Date.now() < deadline) await nextFrame();
  return box.isConnected ? checkboxState(box) : null;
}

/** @param {Element} input @param {number} files */
export function requireTakesFiles(input, files) {
  requireEnabled(input);
  if (input.hasAttribute("webkitdirectory"))
    throw new Refusal(
      "UNSUPPORTED",
      "{} takes a folder, which upload cannot give",
      "look for an input that takes files",
      { parts: [summaryOf(input)] },
    );
  if (files > 1 && !input.hasAttribute("multiple"))
    throw new Refusal("VALUE_REJECTED", "{} takes a single file", "give one", { parts: [summaryOf(input)] });
}

/** How the target takes files: through a file input, by a drop, or perhaps through a file chooser. @param {Element} target @param {number} files */
export function fileInputFor(target, files) {
  const input = controlFor(target, "input[type=file]");
  if (!matches(input, "input[type=file]")) return listensForDrops(target) ? "zone" : "chooser";
  requireTakesFiles(input, files);
  if (isRendered(input) || input !== target) requireReachable(isRendered(input) ? input : target);
  return { input: pin(input).id };
}
