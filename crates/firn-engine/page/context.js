// Finds the row or group that tells a control from others like it.

import { columnHeaders } from "./columns.js";
import { squash } from "./dom.js";
import { firstElementOf, tagOf } from "./native.js";
import { BUTTON_TEXT, FIELD_VALUE, PROSE } from "./outline.js";
import { FIELD_ROLES, LANDMARK_ROLES, words } from "./roles.js";

/** @import { Item, Outline, Scope, Segment } from "./outline.js" */

/**
 * @typedef {object} Context
 * @property {number} height How many elements above the control its row or group is; -1 if it has none.
 * @property {boolean} isRow A row's text is the control's identity. A group's only describes it.
 * @property {boolean} isFlat It has no element of its own: the text is what stands next to the control.
 */

/** With more pieces of text than this, an element is an area of the page and not a group. */
export const GROUP_SEGMENTS = 24;
export const ROW_ROLES = words("listitem row article treeitem option");
/** Refs that stand for an area, whose content is expected to change. */
const AREA_ROLES = new Set([
  ...LANDMARK_ROLES,
  ...words("alertdialog dialog grid group iframe list menu table tabpanel tree treegrid"),
]);
/** @type {Context} */
const NO_CONTEXT = { height: -1, isRow: false, isFlat: false };

/** @param {Item} item */
export const isArea = (item) =>
  AREA_ROLES.has(item.role) || item.states?.scrollable === true || item.states?.droppable === true;

/** @param {Scope} scope */
const sizeOf = (scope) => scope.endSegment - scope.firstSegment;

/** @param {Scope} scope */
const isWholePage = (scope) => scope.level <= 2 || scope.role === "main";

/** @param {Element} element */
export const tagAndClassOf = (element) =>
  `${tagOf(element)}.${element.getAttribute("class")?.match(/\S+/)?.[0]}`;

/** Whether a sibling is built the same way, as the rows of a list are. @param {Element} element */
export function isRepeated(element) {
  const shapeOf = (/** @type {Element} */ one) => {
    const first = firstElementOf(one);
    return `${tagAndClassOf(one)}>${first && tagOf(first)}`;
  };
  const shape = shapeOf(element);
  return [element.previousElementSibling, element.nextElementSibling].some(
    (other) => other && shapeOf(other) === shape,
  );
}

/** Reads the rows and groups of one outline. */
export class Surroundings {
  /** @param {Outline} outline */
  constructor(outline) {
    this.outline = outline;
    /** The controls that share a role and a name, as places in `outline.controls`. @type {Map<string, number[]>} */
    this.twins = new Map();
    /** For each control: its twins, and its own place among them. @type {Map<Item, { places: number[], rank: number }>} */
    this.standing = new Map();
    /** @type {Map<Item, string> | null} */
    this.columns = null;
    /** @type {Map<string, Map<unknown, Item[]>>} */
    this.groupings = new Map();
    outline.controls.forEach((item, place) => {
      const key = `${item.role} ${item.name}`;
      const places = this.twins.get(key) ?? [];
      this.twins.set(key, places);
      this.standing.set(item, { places, rank: places.push(place) - 1 });
    });
  }

  /**
   * Groups once for each `name`, since every row of a long table may ask the same.
   * @param {string} name @param {() => Item[]} items @param {(item: Item) => unknown} keyOf
   */
  grouped(name, items, keyOf) {
    const groups = this.groupings.get(name) ?? Map.groupBy(items(), keyOf);
    this.groupings.set(name, groups);
    return groups;
  }

  /** The controls with this one's role and name, itself included. @param {Item} item */
  twinsOf(item) {
    return (this.standing.get(item)?.places ?? []).map((place) => this.outline.controls[place]);
  }

  /** @param {Item} item */
  twinCount(item) {
    return this.standing.get(item)?.places.length ?? 1;
  }

  /** The places of the twins just before and after. @param {Item} item */
  neighboursOf(item) {
    const { places, rank } = this.standing.get(item) ?? { places: [], rank: 0 };
    return [places[rank - 1] ?? -1, places[rank + 1] ?? Infinity];
  }

  /** @param {Item} item @returns {Context} */
  contextOf(item) {
    const hasTwins = this.twinCount(item) > 1;
    // A field with a name of its own needs no more, and the hints around it come and go as it is filled.
    if (isArea(item) || (FIELD_ROLES.has(item.role) && !hasTwins && item.name !== "")) return NO_CONTEXT;
    const [before, after] = this.neighboursOf(item);
    const ownText = item.name === "" ? 0 : sizeOf(item.scope);
    let group = NO_CONTEXT;
    let height = item.name === "" ? 0 : 1;
    for (
      let scope = height ? item.scope.parent : item.scope;
      scope && !isWholePage(scope);
      scope = scope.parent, height++
    ) {
      if (before >= scope.firstControl || after < scope.endControl) {
        if (group === NO_CONTEXT && this.columnOf(item).length) return { height, isRow: true, isFlat: false };
        break;
      }
      if (sizeOf(scope) <= ownText) continue;
      const small = sizeOf(scope) <= GROUP_SEGMENTS;
      if (ROW_ROLES.has(scope.role) && (small || scope.role !== "article"))
        return { height, isRow: true, isFlat: false };
      if (!small) {
        if (hasTwins && isRepeated(scope.element)) return { height, isRow: true, isFlat: false };
        break;
      }
      const hasProse = this.textAround(item, { height, isRow: false, isFlat: false }).length > 0;
      if (hasTwins || (hasProse && isRepeated(scope.element))) group = { height, isRow: true, isFlat: false };
      else if (hasProse && (group === NO_CONTEXT || scope.role.endsWith("dialog")))
        group = { height, isRow: false, isFlat: false };
      if ((group.isRow && !hasTwins) || scope.role.endsWith("dialog")) break;
    }
    return group === NO_CONTEXT ? { height: 0, isRow: hasTwins, isFlat: true } : group;
  }

  /** The segments of the item's row or group, less its own. @param {Item} item @param {Context} context */
  segmentsAround(item, { height, isRow, isFlat }) {
    const { segments, controls } = this.outline;
    const own = item.scope;
    if (isFlat && !isRow) {
      // Loose text on a page is mostly about something else, but a question or an amount just before is not.
      const before = segments.slice(Math.max(0, own.firstSegment - 3), own.firstSegment);
      return { level: own.level - 1, found: before.filter(({ text }) => /\?\s*$|\p{Sc}/u.test(text)) };
    }
    if (isFlat) {
      const [before, after] = this.neighboursOf(item);
      const start = Math.max(controls[before]?.scope.endSegment ?? 0, own.firstSegment - 2);
      // Text after the control belongs to it only where the first of the twins has none before it.
      const first = controls[this.standing.get(item)?.places[0] ?? 0].scope;
      const leads = first.firstSegment === (first.parent?.firstSegment ?? 0);
      const end = Math.min(controls[after]?.scope.firstSegment ?? segments.length, own.endSegment + 2);
      return {
        level: own.level - 1,
        found: leads ? segments.slice(own.endSegment, end) : segments.slice(start, own.firstSegment),
      };
    }
    let scope = own;
    for (let step = 0; step < height && scope.parent; step++) scope = scope.parent;
    const end = Math.min(scope.endSegment, scope.firstSegment + GROUP_SEGMENTS * 2);
    const found = segments.slice(scope.firstSegment, end).filter((_, offset) => {
      const at = scope.firstSegment + offset;
      return (
        (item.name === "" && !FIELD_ROLES.has(item.role)) || at < own.firstSegment || at >= own.endSegment
      );
    });
    return { level: scope.level, found };
  }

  /** The text that identifies the item. @param {Item} item @param {Context} context @returns {Segment[]} */
  textAround(item, context) {
    if (context.height < 0) return [];
    const { level, found } = this.segmentsAround(item, context);
    // A live region within the row is meant to change, but an amount of money in it still counts.
    const steady = found.filter(({ liveLevel, text }) => liveLevel <= level || /\p{Sc}/u.test(text));
    // Buttons come and go with the pointer, so their text counts only where there is no other.
    const counts = (/** @type {Segment} */ { kind }) =>
      kind === PROSE || (context.isRow && kind === FIELD_VALUE);
    const telling = steady.filter(counts);
    const chosen =
      telling.length || !context.isRow ? telling : steady.filter(({ kind }) => kind === BUTTON_TEXT);
    return chosen.map((segment) => ({ ...segment, text: squash(segment.text) }));
  }

  /** The amounts of money that a control shows and its name leaves out. @param {Item} item */
  amountsIn(item) {
    if (isArea(item) || FIELD_ROLES.has(item.role)) return [];
    const own = this.outline.segments.slice(item.scope.firstSegment, item.scope.endSegment);
    return own.filter(({ text }) => /\p{Sc}/u.test(text) && !item.name.includes(squash(text)));
  }

  /** The table row around the item, if it has the same control in another column. @param {Item} item */
  sharedRowOf(item) {
    if (this.twinCount(item) === 1) return null;
    const [before, after] = this.neighboursOf(item);
    let row = item.scope.parent;
    while (row && before < row.firstControl && after >= row.endControl) row = row.parent;
    return row?.role === "row" ? row : null;
  }

  /** The header of the item's column, if that is what tells it from its twins. @param {Item} item @returns {Segment[]} */
  columnOf(item) {
    const text = this.sharedRowOf(item) && (this.columns ??= columnHeaders(this.outline.items)).get(item);
    return text ? [{ text, kind: PROSE, liveLevel: -1 }] : [];
  }

  /** The last few pieces of prose before the item, wherever they stand. @param {Item} item */
  leadUpTo(item) {
    const { firstSegment } = item.scope;
    const before = this.outline.segments.slice(Math.max(0, firstSegment - 8), firstSegment);
    return before
      .filter(({ kind, liveLevel }) => kind === PROSE && liveLevel < 0)
      .slice(-3)
      .map(({ text }) => squash(text))
      .join(" ");
  }
}
