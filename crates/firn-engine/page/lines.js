// Writes an outline as lines for the engine. Lines that the engine has from the last report are only referred to.

import { frameIdOf } from "./listeners.js";
import { crossDocumentKeys } from "./menus.js";
import { keyOfNode, shareCard, sizeOf } from "./rows.js";
import { lineTextOf } from "./simplify.js";

/** @import { Item, Outline } from "./outline.js" */

/**
 * How an item was last written, as far as that depends on more than the item itself.
 * @typedef {object} Written
 * @property {number} report The number of the report.
 * @property {number} index The line's index in that report.
 * @property {number} depth
 * @property {number} entry
 * @property {number} crossKey
 * @property {string} look
 * @property {boolean} isBehind
 * @property {Item | undefined} before The item before it.
 */

/** The bits of a line's flags, as `tree/line.rs` reads them. */
const CONTINUES_CARD = 1;
const BEHIND_MODAL = 2;
const SHOWS_NO_TEXT = 4;
/** The separators between the links of a menu or a breadcrumb trail. */
const SEPARATOR = /^[|/›·•]$/;
/** The longest text that shares a line with others. */
const SMALL_TEXT = 80;

/** @param {Item | undefined} item @returns {item is Item} */
const isSmallText = (item) =>
  item?.role === "text" && item.name.length <= SMALL_TEXT && !item.scope.preformatted;

/** @param {Item} item @param {string} look */
function shownStatesOf({ states, isBehind }, look) {
  if (!look && !(isBehind && states?.inert)) return states;
  const shown = look ? { ...states, look } : { ...states };
  if (isBehind) Reflect.deleteProperty(shown, "inert");
  return shown;
}

/**
 * `[depth, role, name, entry, key, flags, states, cross-document key, frame]`, without empty trailing fields.
 * @param {Item} item @param {string} name @param {Written} written
 */
function lineOf(item, name, { depth, entry, crossKey, look, isBehind, before }) {
  const states = shownStatesOf(item, look);
  const continues =
    isSmallText(item) && isSmallText(before) && !states && shareCard(before.scope, item.scope);
  const flags =
    (continues ? CONTINUES_CARD : 0) |
    (isBehind ? BEHIND_MODAL : 0) |
    (sizeOf(item.scope) === 0 ? SHOWS_NO_TEXT : 0);
  /** @type {unknown[]} */
  const line = [depth, item.role, name, entry, keyOfNode(item.node), flags];
  if (item.role === "iframe") line.push(states, 0, frameIdOf(item.node) ?? null);
  else if (crossKey) line.push(states ?? {}, crossKey);
  else if (states && Object.keys(states).length) line.push(states);
  return line;
}

/** Extends the last range of `ranges` to `index`, or begins another. @param {number[][]} ranges @param {number} index */
function addToRanges(ranges, index) {
  const last = ranges.at(-1);
  if (last?.[1] === index) last[1]++;
  else ranges.push([index, index + 1]);
}

let lastReport = 0;

/**
 * The outline's lines, as `tree/patch.rs` reads them: `parts` are the stretches of the page, each with its range
 * in the former report and the new lines after it.
 * @param {Outline} outline @param {number} known The number of the report whose lines the engine has.
 * @param {boolean} marksView Whether `markViewport` has run, and its result is wanted.
 */
export function writeLines(outline, known, marksView) {
  const crossKeys = window === top ? crossDocumentKeys(outline) : new Map();
  const report = ++lastReport;
  /** @type {{ start: number, end: number, lines: unknown[][] }} */
  let part = { start: 0, end: 0, lines: [] };
  const parts = [part];
  /** @type {number[][]} */
  const inView = [];
  let count = 0;
  /** @param {Item[]} items @param {number} depth */
  const write = (items, depth) => {
    for (let at = 0; at < items.length; at++) {
      const item = items[at];
      const { role, entry, isBehind, written } = item;
      const isText = role === "text";
      const before = isText && at > 0 ? items[at - 1] : undefined;
      const crossKey = (entry && crossKeys.get(item)) || 0;
      const look = item.iconLook || item.look;
      const isSame =
        written !== null &&
        written.report === known &&
        written.depth === depth &&
        written.entry === entry &&
        written.crossKey === crossKey &&
        written.look === look &&
        written.isBehind === isBehind &&
        written.before === before &&
        role !== "iframe";
      const name = isText ? (item.lineText ??= lineTextOf(item)) : item.name;
      if (isText && (name === "" || (items[at + 1]?.role === "link" && SEPARATOR.test(name)))) continue;
      if (isSame) {
        if (part.lines.length || part.end !== written.index)
          parts.push((part = { start: written.index, end: written.index, lines: [] }));
        part.end++;
        written.report = report;
        written.index = count;
      } else {
        item.written = { report, index: count, depth, entry, crossKey, look, isBehind, before };
        part.lines.push(lineOf(item, name, item.written));
      }
      if (marksView && item.scope.inView) addToRanges(inView, count);
      count++;
      if (item.children.length) write(item.children, depth + 1);
    }
  };
  write(outline.items, 0);
  return { report, parts, inView: marksView ? inView : null };
}
