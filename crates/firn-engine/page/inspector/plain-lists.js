// Drop-downs without an ARIA role. Their options are whatever a click on the drop-down makes visible.

import { LISTED_OPTIONS } from "../custom-lists.js";
import { encloses, normalizeText, queryEverywhere, selfAndAncestors } from "../dom.js";
import { MATCH, candidatesFor, textRuns } from "../locate.js";
import { firstElementOf, textOf } from "../native.js";
import { pin } from "../refs.js";
import { Refusal, summaryOf } from "../resolve.js";
import { valueOf } from "../states.js";
import { isSeen } from "../visibility.js";

/** @type {{ around: Element[], box: DOMRect, shown: Set<Element>, option: Element | null, triggerText: string, offered: string[] } | null} */
let plainList = null;

const plainText = (/** @type {string} */ text) => normalizeText(text).toLowerCase();

const shownTexts = () =>
  queryEverywhere("body *").filter((one) => !firstElementOf(one) && textOf(one).trim() && isSeen(one));

/** @param {string} label */
const elementsReading = (label) =>
  candidatesFor({ by: "text", value: label }).flatMap(([element, fit]) =>
    fit <= MATCH.ignoringCase ? element : [],
  );

/** Call before each click on the drop-down. @param {Element} widget @param {string} label */
export function beginPlainChoice(widget, label) {
  const shown = new Set([...shownTexts(), ...elementsReading(label)]);
  plainList = {
    around: [...selfAndAncestors(widget)],
    box: widget.getBoundingClientRect(),
    shown,
    option: null,
    triggerText: "",
    offered: [],
  };
  const triggerText = (plainList.triggerText = triggerTextOf(plainList));
  // In a multi-select, clicking an option that is already selected would deselect it.
  if (triggerText !== plainText(label) && triggerText.split(", ").includes(plainText(label))) {
    const parts = [label, triggerText];
    throw new Refusal("VALUE_REJECTED", "it already shows {} among {}", "click the choices that are to go", {
      parts,
    });
  }
}

/** A test for whether an element lies where the drop-down shows its value. The page may have replaced the drop-down. @param {NonNullable<typeof plainList>} list */
function triggerAreaOf({ around: [widget], box }) {
  const { left, right, top, bottom } = widget.isConnected ? widget.getBoundingClientRect() : box;
  return (/** @type {Element} */ element) => {
    const own = element.getBoundingClientRect();
    const middle = own.top + own.height / 2;
    return (
      own.left < right && own.right > left && middle > top && middle < Math.min(bottom, top + box.height)
    );
  };
}

/** The entry of the option that has appeared, or "closed" if the click closed the list instead. @param {string} label */
export function findPlainOption(label) {
  const list = /** @type {NonNullable<typeof plainList>} */ (plainList);
  const isOnTrigger = triggerAreaOf(list);
  // A page that re-renders makes a new element for every text, so note the texts that were there before.
  const gone = [...list.shown].filter((one) => !one.isConnected).map((one) => normalizeText(textOf(one)));
  const isNew = (/** @type {Element} */ one) => !list.shown.has(one) && !isOnTrigger(one);
  const fitting = elementsReading(label);
  const fresh = fitting.filter(isNew);
  const removedCount = gone.filter(
    (text) => text.toLowerCase() === normalizeText(label).toLowerCase(),
  ).length;
  const distance = (/** @type {Element} */ one) => {
    const { left, top } = one.getBoundingClientRect();
    return Math.hypot(left - list.box.left, top - list.box.bottom);
  };
  const newTexts = shownTexts().filter(isNew);
  list.offered = newTexts.map((one) => plainText(textOf(one)));
  if (fresh.length === 1 || (fresh.length > 1 && fresh.length === removedCount + 1)) {
    list.option = fresh.reduce((best, next) => (distance(next) < distance(best) ? next : best));
    if (fresh.length > removedCount || list.around[0].isConnected) return pin(list.option).id;
  }
  const appeared = newTexts.filter((one) => !gone.includes(normalizeText(textOf(one))));
  if (appeared.length === 0 && [...list.shown].some((one) => !isSeen(one))) return "closed";
  const parts = [label, appeared.slice(0, LISTED_OPTIONS).map(summaryOf)];
  const cause = appeared.length
    ? "it was clicked, but shows no single option {}; it has {}"
    : "it was clicked, but shows no option {}";
  throw new Refusal("OPTION_NOT_FOUND", cause, "click the one you want", { parts });
}

/** The value that the drop-down displays, without its arrow. @param {NonNullable<typeof plainList>} list */
function triggerTextOf(list) {
  const [isOnTrigger, [widget]] = [triggerAreaOf(list), list.around];
  const runs = textRuns(
    widget.isConnected ? widget : (list.around.find((outer) => outer.isConnected) ?? document.body),
  );
  const texts = runs.filter(
    ([, holder]) => isOnTrigger(holder) && isSeen(holder) && !(list.option && encloses(list.option, holder)),
  );
  const values = queryEverywhere("input")
    .filter((input) => isOnTrigger(input) && isSeen(input))
    .map((input) => valueOf(input));
  return plainText([...texts.map(([text]) => text), ...values].join(" ")).replace(/\s*([▾▼⌄˅∨⏷▴▲]|\sv)$/, "");
}

/** Whether the drop-down now shows the label as its value, and not as a part of a longer option. @param {string} label */
export function showsPlainChoice(label) {
  const list = /** @type {NonNullable<typeof plainList>} */ (plainList);
  const [triggerText, wanted] = [triggerTextOf(list), plainText(label)];
  if (triggerText === wanted || triggerText.endsWith(`: ${wanted}`)) return true;
  const isAnothers = list.offered.some(
    (other) => other !== wanted && other.includes(wanted) && triggerText.includes(other),
  );
  return (
    triggerText !== list.triggerText &&
    !isAnothers &&
    ` ${triggerText.replace(/[,;] /g, " ")} `.includes(` ${wanted} `)
  );
}
