// Drop-downs that no role announces. Their options are whatever a click on them brings into sight.

import { closestWhere, encloses, outwardFrom, queryEverywhere, squash } from "./dom.js";
import { FITS, candidatesFor } from "./locate.js";
import { firstElementOf, matches, textOf } from "./native.js";
import { pin } from "./refs.js";
import { Refusal, mention } from "./resolve.js";
import { CONTROL_ROLES, roleOf } from "./roles.js";
import { isSeen } from "./visibility.js";
import { isCommitting } from "./wording.js";

const MOST_LISTED = 8;
const LIST_CLASS = /select|drop-?down|picker|combo|chooser/i;

/** @type {{ around: Element[], box: DOMRect, shown: Set<Element>, option: Element | null } | null} */
let plainList = null;

/** Whether a click on it is likely to do no more than open a list. @param {Element} widget */
export function mayBePlainList(widget) {
  const role = roleOf(widget);
  const isMarked =
    matches(widget, "[aria-haspopup], [aria-expanded]") ||
    /[▾▼⌄˅∨⏷]\s*$/.test(textOf(widget)) ||
    [...outwardFrom(widget)].slice(0, 3).some((outer) => LIST_CLASS.test(outer.getAttribute("class") ?? ""));
  if (isCommitting(squash(textOf(widget))) || matches(widget, "input[type=checkbox], input[type=radio]"))
    return false;
  return isMarked || matches(widget, "input[readonly]") || !CONTROL_ROLES.has(role);
}

const shownTexts = () =>
  queryEverywhere("body *").filter((one) => !firstElementOf(one) && textOf(one).trim() && isSeen(one));

/** @param {string} label */
const readingAs = (label) =>
  candidatesFor({ by: "text", value: label }).flatMap(([element, fit]) =>
    fit <= FITS.butForCase ? element : [],
  );

/** Call before each click on the drop-down. @param {Element} widget @param {string} label */
export function beginPlainChoice(widget, label) {
  const shown = new Set([...shownTexts(), ...readingAs(label)]);
  plainList = { around: [...outwardFrom(widget)], box: widget.getBoundingClientRect(), shown, option: null };
}

/** Where the drop-down shows its choice. The page may have put another element in its place. @param {NonNullable<typeof plainList>} list */
function faceOf({ around: [widget], box }) {
  const { left, right, top, bottom } = widget.isConnected ? widget.getBoundingClientRect() : box;
  return (/** @type {Element} */ element) => {
    const own = element.getBoundingClientRect();
    const middle = own.top + own.height / 2;
    return (
      own.left < right && own.right > left && middle > top && middle < Math.min(bottom, top + box.height)
    );
  };
}

/** The option that has come into sight; "closed" if the click has hidden such a text instead. @param {string} label */
export function findPlainOption(label) {
  const list = /** @type {NonNullable<typeof plainList>} */ (plainList);
  const isOnFace = faceOf(list);
  // A page that redraws itself shows every text anew.
  const gone = [...list.shown].filter((one) => !one.isConnected).map((one) => squash(textOf(one)));
  const isNew = (/** @type {Element} */ one) => !list.shown.has(one) && !isOnFace(one);
  const fitting = readingAs(label);
  const fresh = fitting.filter(isNew);
  const stood = gone.filter((text) => text.toLowerCase() === squash(label).toLowerCase()).length;
  const distance = (/** @type {Element} */ one) => {
    const { left, top } = one.getBoundingClientRect();
    return Math.hypot(left - list.box.left, top - list.box.bottom);
  };
  if (fresh.length === 1 || (fresh.length > 1 && fresh.length === stood + 1)) {
    list.option = fresh.reduce((best, next) => (distance(next) < distance(best) ? next : best));
    if (fresh.length > stood || list.around[0].isConnected) return pin(list.option).id;
  }
  const appeared = shownTexts().filter((one) => isNew(one) && !gone.includes(squash(textOf(one))));
  if (appeared.length === 0 && [...list.shown].some((one) => !isSeen(one))) return "closed";
  const parts = [label, appeared.slice(0, MOST_LISTED).map(mention)];
  const cause = appeared.length
    ? "it was clicked, but shows no single option {}; it has {}"
    : "it was clicked, but shows no option {}";
  throw new Refusal("OPTION_NOT_FOUND", cause, "click the one you want", { parts });
}

/** Whether the drop-down's face shows the label, as a whole and not as the end of another. @param {string} label */
export function showsPlainChoice(label) {
  const list = /** @type {NonNullable<typeof plainList>} */ (plainList);
  const [isOnFace, wanted] = [faceOf(list), squash(label).toLowerCase()];
  const holders = candidatesFor({ by: "text", value: label }, "any").map(([element]) => element);
  const says = (/** @type {string} */ text) =>
    squash(text)
      .toLowerCase()
      .split(wanted)
      .slice(0, -1)
      .some((before) => !/[\p{L}\p{N}] ?$/u.test(before)) &&
    !/^ ?[\p{L}\p{N}]{2}/u.test(squash(text).toLowerCase().split(wanted).at(-1) ?? "");
  const isOption = (/** @type {Element} */ holder) =>
    closestWhere(holder, (outer) => outer === list.option) !== null;
  const inputs = queryEverywhere("input").filter(
    (input) => isOnFace(input) || encloses(list.around[0], input),
  );
  return (
    holders.some((holder) => !isOption(holder) && isOnFace(holder) && says(textOf(holder))) ||
    inputs.some((input) => says(/** @type {HTMLInputElement} */ (input).value))
  );
}
