// Finds the texts that say what a control acts on: those of its row, its dialog or its group.

import { BUTTON_TEXT, FIELD_VALUE } from "./outline.js";
import { FIELD_ROLES } from "./roles.js";
import { GROUP_SEGMENTS, ROW_ROLES, isArea, isWholePage, scopeAround, sizeOf } from "./rows.js";
import { actsOnRecord, hasWords, isSignificant } from "./text-patterns.js";

/** @import { Identity } from "./identity.js" */
/** @import { Item, Outline, Scope, Segment } from "./outline.js" */
/** @import { Twins } from "./twins.js" */

/** @typedef {{ kind: Identity["kind"], scope: Scope | null, segments: Segment[], isFlat?: true }} Subject */

/** A group more than this many levels above a control is part of the layout, and its first text is not a title. */
const LEAD_LEVELS = 4;

const RECORD_SEGMENTS = 12;

/** Joins the pieces that markup has cut a sentence into. @param {Segment[]} segments */
function sentencesOf(segments) {
  /** @type {Segment[]} */
  const sentences = [];
  for (const segment of segments) {
    const last = sentences.at(-1);
    if (last?.run && last.run === segment.run) last.text += ` ${segment.text}`;
    else sentences.push({ ...segment });
  }
  return sentences;
}

/** Whether the scope contains any of the controls at these indexes. @param {Scope} scope @param {number[]} indexes */
export const holdsAny = (scope, indexes) =>
  indexes.some((index) => index >= scope.firstControl && index < scope.endControl);

/** The subject for a row without text yet, such as a form's row, which gets its texts as it is filled in. @param {Scope} scope @returns {Subject} */
const emptyRow = (scope) => ({ kind: "row", scope, segments: [] });

export class Subjects {
  /**
   * @param {Outline} outline
   * @param {Twins} twins
   */
  constructor(outline, twins) {
    this.outline = outline;
    this.twins = twins;
    /** @type {(Item | undefined)[] | null} */
    this.owners = null;
  }

  /** The innermost control whose text the segment is. @param {number} index */
  ownerOf(index) {
    if (this.owners) return this.owners[index];
    const owners = (this.owners = new Array(this.outline.segments.length));
    for (const item of this.outline.controls) {
      const { firstSegment, endSegment } = item.scope;
      if (firstSegment === endSegment || !item.name || isArea(item)) continue;
      for (let at = firstSegment; at < endSegment; at++) owners[at] ??= item;
    }
    return this.owners[index];
  }

  /** The indexes of the first segments in a scope, other than the item's own. @param {Scope} scope @param {Item} item */
  segmentsAround(scope, item) {
    const indexes = [];
    const isOwn = item.name !== "" || FIELD_ROLES.has(item.role);
    const { firstSegment, endSegment } = item.scope;
    for (let at = scope.firstSegment; at < scope.endSegment && indexes.length < GROUP_SEGMENTS * 2; at++)
      if (!isOwn || at < firstSegment || at >= endSegment) indexes.push(at);
    return indexes;
  }

  /** @param {Scope} scope @param {Item} item @param {boolean} hasTwins @returns {Subject | null} */
  asRow(scope, item, hasTwins) {
    const all = this.segmentsAround(scope, item).map((at) => this.outline.segments[at]);
    // Buttons appear on hover and sublists on a click, so their texts count only if the row has no others.
    const steady = all.filter(({ kind, rowLevel }) => kind !== BUTTON_TEXT && rowLevel <= scope.level);
    const segments = steady.length || !hasTwins ? steady : all;
    return segments.length ? { kind: "row", scope, segments } : null;
  }

  /** The record that the item belongs to. @param {Item} item @param {number} index @returns {Subject | null} */
  rowOf(item, index) {
    const twins = this.twins.neighboursOf(index);
    const hasTwins = twins[0] >= 0 || twins[1] < Infinity;
    if (!item.name && sizeOf(item.scope) && !FIELD_ROLES.has(item.role))
      return this.asRow(item.scope, item, true);
    let inner = item.scope;
    for (let scope = inner.parent; scope; inner = scope, scope = scope.parent) {
      if (holdsAny(scope, twins)) {
        const shared = scope.role === "row" ? (this.asRow(scope, item, true) ?? emptyRow(scope)) : null;
        const isOneOfSeveral = twins.some((index) => {
          const twin = this.outline.controls[index]?.scope ?? null;
          const branch = scopeAround(twin, ({ parent }) => parent === scope);
          return branch?.styled.tag === inner.styled.tag && twin?.level === item.scope.level;
        });
        const own = inner !== item.scope && isOneOfSeveral ? this.asRow(inner, item, true) : null;
        return (
          shared ??
          own ??
          (isOneOfSeveral && sizeOf(inner) === sizeOf(item.scope) ? this.flatRow(scope, item, index) : null)
        );
      }
      if (isWholePage(scope) || scope.role.endsWith("dialog")) break;
      // A list within a table's cell holds that row's tags or buttons.
      const isPart =
        scope.role === "listitem"
          ? !hasTwins && scopeAround(scope, ({ role }) => role === "row")
          : scope.role === "article" && sizeOf(scope) > GROUP_SEGMENTS;
      const isRow = ROW_ROLES.has(scope.role) && !isPart;
      const row = isRow && this.asRow(scope, item, hasTwins);
      if (row) return row;
      if (scope.role === "row" && (hasTwins || !item.name)) return emptyRow(scope);
    }
    return null;
  }

  /** The subject for twins whose records have no wrapper element. @param {Scope} scope @param {Item} item @param {number} index @returns {Subject | null} */
  flatRow(scope, item, index) {
    const { controls, segments } = this.outline;
    const [[before, after], own] = [this.twins.neighboursOf(index), item.scope];
    const first = controls[this.twins.firstOf(index)].scope;
    // If no text lies between the twins, as in a grid of columns, their order tells nothing.
    if (
      controls[before]?.scope.endSegment === own.firstSegment ||
      controls[after]?.scope.firstSegment === own.endSegment
    )
      return null;
    // The text after a control belongs to that control only if the first twin has no text before it.
    const [start, end] =
      first.firstSegment === scope.firstSegment
        ? [
            own.endSegment,
            Math.min(controls[after]?.scope.firstSegment ?? Infinity, own.endSegment + 2, scope.endSegment),
          ]
        : [
            Math.max(controls[before]?.scope.endSegment ?? 0, own.firstSegment - 2, scope.firstSegment),
            own.firstSegment,
          ];
    return { kind: "row", scope, segments: segments.slice(start, end), isFlat: true };
  }

  /** The subject for a control outside any row: its dialog's text, or else the text beside the control. @param {Item} item @returns {Subject} */
  questionOf(item) {
    const { segments } = this.outline;
    const isProse = (/** @type {number} */ at) => {
      const owner = this.ownerOf(at);
      // A link with an address may be the title of a card.
      const isAnothers =
        owner && owner.href.length <= 1 && !scopeAround(item.scope, (outer) => outer === owner.scope);
      return segments[at].kind !== FIELD_VALUE && !segments[at].isLabel && !isAnothers;
    };
    const proseIn = (/** @type {Scope} */ scope) => this.segmentsAround(scope, item).filter(isProse);
    const read = (/** @type {number[]} */ indexes) => sentencesOf(indexes.map((at) => segments[at]));
    const isSmall = (/** @type {Scope} */ scope) => sizeOf(scope) <= GROUP_SEGMENTS && !isWholePage(scope);
    const dialog = scopeAround(item.scope, ({ role }) => role.endsWith("dialog"));
    if (dialog && isSmall(dialog)) return { kind: "dialog", scope: dialog, segments: read(proseIn(dialog)) };
    const group = scopeAround(
      item.scope.parent,
      (scope) => !isSmall(scope) || proseIn(scope).length > 0 || scope.role === "form",
    );
    const start = item.scope.firstSegment;
    if (actsOnRecord(item.name) && group) {
      // For a button such as Delete, the record may be any text between the heading and the button, or the form's fields.
      const from = Math.max(
        group.firstSegment,
        start - RECORD_SEGMENTS,
        isSmall(group) ? 0 : (item.heading?.scope.endSegment ?? start),
      );
      const isShown = (/** @type {number} */ at) =>
        at >= from && at < start && (isProse(at) || segments[at].kind === FIELD_VALUE);
      const record = read(
        Array.from({ length: RECORD_SEGMENTS }, (_, back) => start - RECORD_SEGMENTS + back).filter(isShown),
      );
      const after = isSmall(group)
        ? read(proseIn(group).filter((at) => at >= start)).filter(({ text }) => isSignificant(text))
        : [];
      if (record.length) return { kind: "group", scope: group, segments: [...record, ...after] };
    }
    if (!group || !isSmall(group)) {
      const before = [start - 5, start - 4, start - 3, start - 2, start - 1].filter(
        (at) => at >= 0 && isProse(at),
      );
      return {
        kind: "group",
        scope: group,
        segments: read(before)
          .slice(-3)
          .filter(({ text }) => isSignificant(text)),
      };
    }
    const indexes = proseIn(group);
    const isLead = (/** @type {Segment} */ { text, liveLevel }, /** @type {number} */ at) =>
      at === 0 &&
      indexes[0] < start &&
      item.scope.level - group.level <= LEAD_LEVELS &&
      hasWords(text) &&
      liveLevel <= group.level;
    return {
      kind: "group",
      scope: group,
      segments: read(indexes).filter((one, at) => isLead(one, at) || isSignificant(one.text)),
    };
  }
}
