// Computes the identity of each control in an outline. This module never reads the document,
// which may have changed since the walk.

import { columnHeaders } from "./columns.js";
import { normalizeText } from "./dom.js";
import { Menus, destinationOf, isInPageLayout } from "./menus.js";
import { FIELD_VALUE } from "./outline.js";
import { FIELD_ROLES, LANDMARK_ROLES } from "./roles.js";
import { isArea, keyOfNode, scopeAround } from "./rows.js";
import { Subjects, holdsAny } from "./subjects.js";
import {
  actsOnRecord,
  hasWords,
  hashOf,
  isRisky,
  isSignificant,
  isStatus,
  withoutBadge,
} from "./text-patterns.js";

/** @import { Identity } from "./identity.js" */
/** @import { Item, Outline, Scope, Segment } from "./outline.js" */
/** @import { Subject } from "./subjects.js" */

/** @type {Subject} */
const NO_SUBJECT = { kind: "group", scope: null, segments: [] };

const PRECEDING_SEGMENTS = 4;
const TOOLBAR_SEGMENTS = 10;
/** How many text segments a calendar's month may have: six weeks, and the names of the days. */
const CALENDAR_SEGMENTS = 60;

/** For each index in the groups, the previous and the next index of its group. @param {Iterable<number[]>} groups */
function neighboursIn(groups) {
  /** @type {number[][]} */
  const neighbours = [];
  for (const indexes of groups)
    indexes.forEach(
      (index, rank) => (neighbours[index] = [indexes[rank - 1] ?? -1, indexes[rank + 1] ?? Infinity]),
    );
  return neighbours;
}

export class IdentityBuilder {
  /** @param {Outline} outline */
  constructor(outline) {
    const { controls, segments } = (this.outline = outline);
    this.menus = new Menus(outline);
    this.labels = controls.map((item) => this.labelOf(item));
    const kinds = controls.map(({ role }, index) => `${role} ${this.labels[index]}`);
    const groups = Map.groupBy(controls.keys(), (index) => kinds[index]);
    /** For each control, the indexes of its twins: all controls with the same role and label. */
    this.twins = kinds.map((kind) => /** @type {number[]} */ (groups.get(kind)));
    this.neighbours = neighboursIn(groups.values());
    const firstTwins = this.twins.map(([first]) => first);
    this.subjects = new Subjects(outline, this.neighbours, firstTwins);
    this.pageText = segments.reduce((hash, { text }) => hashOf(text, hash), 0);
    /** @type {Map<Item, string> | null} */
    this.columns = null;
  }

  /** @param {Item} item */
  labelOf(item) {
    const { name, role, scope, states } = item;
    if (!name) return isArea(item) ? "" : String(states?.hint ?? "");
    if (scope.textIsName || isArea(item) || FIELD_ROLES.has(role)) return name;
    const shown = this.outline.segments
      .slice(scope.firstSegment, scope.endSegment)
      .map(({ text }) => normalizeText(text));
    const hasFigure = (/** @type {string} */ text) => (role === "button" ? /\d/ : /\p{Sc}/u).test(text);
    return [name, ...shown.filter((text) => hasFigure(text) && !name.includes(text))].join(" ");
  }

  /** The month heading above a calendar's day. @param {Item} item */
  monthOf({ name, scope }) {
    const before = /^\d\d?$/.test(name)
      ? this.outline.segments.slice(Math.max(0, scope.firstSegment - CALENDAR_SEGMENTS), scope.firstSegment)
      : [];
    const at = before.findLastIndex(
      ({ text, rowLevel }) => /\b(19|20)\d\d\s*$/.test(text) && (rowLevel < 0 || hasWords(text)),
    );
    const title = at < 0 ? [] : before.slice(hasWords(before[at].text) ? at : Math.max(0, at - 1), at + 1);
    return normalizeText(title.map(({ text }) => text).join(" "));
  }

  /**
   * The heading above a control, unless a landmark lies between the two, and the name of the control's group.
   * @param {Item} item @param {boolean} mayStandAbove Whether the control may be in a toolbar above its record, whose title then counts too.
   */
  sectionOf({ heading, scope }, mayStandAbove) {
    const landmark = scopeAround(
      scope,
      ({ role }) => role.endsWith("dialog") || (LANDMARK_ROLES.has(role) && !/form|main|region/.test(role)),
    );
    const applies =
      heading &&
      heading.scope !== scope &&
      (!landmark || heading.scope.firstSegment >= landmark.firstSegment);
    const title = applies ? heading.name : "";
    const isJustBelow = (/** @type {Item} */ one) =>
      one.scope.firstSegment >= scope.endSegment &&
      one.scope.firstSegment < scope.endSegment + TOOLBAR_SEGMENTS;
    const below = mayStandAbove ? this.outline.headings.find(isJustBelow)?.name : "";
    return [title, scope.groupName === title ? "" : scope.groupName, below].filter(Boolean).join(", ");
  }

  /** @param {Item} item */
  columnOf(item) {
    return (this.columns ??= columnHeaders(this.outline.items)).get(item) ?? "";
  }

  /** The first text in a scope, other than the item's own. @param {Scope} scope @param {Item} item */
  firstTextIn(scope, item) {
    const at = scope.firstSegment === item.scope.firstSegment ? item.scope.endSegment : scope.firstSegment;
    return at < scope.endSegment ? withoutBadge(normalizeText(this.outline.segments[at].text)) : "";
  }

  /** @param {Item} item @param {string} text */
  standsUnder(item, text) {
    return (
      scopeAround(item.scope, (scope) => this.firstTextIn(scope, item) === text) !== null ||
      this.columnOf(item) === text
    );
  }

  /** @param {Item} item @param {number} index @returns {Identity} */
  identityOf(item, index) {
    const { role, name } = item;
    const [label, destination] = [
      this.labels[index],
      role === "link" ? destinationOf(item, this.outline) : "",
    ];
    const twins = this.twins[index].length;
    const navigates = !isArea(item) && this.menus.navigates(item, destination);
    const isTwinOf = (/** @type {number} */ other) => this.outline.controls[other]?.href === item.href;
    const isSelfEvident =
      isArea(item) ||
      (navigates &&
        (twins === 1
          ? destination[0] !== "#" || item.scope.inNavigation
          : destination && !this.neighbours[index].some(isTwinOf)));
    const needsQuestion = !navigates && !FIELD_ROLES.has(role);
    const subject = isSelfEvident
      ? NO_SUBJECT
      : (this.subjects.rowOf(item, index) ?? (needsQuestion ? this.subjects.questionOf(item) : NO_SUBJECT));
    const level = subject.scope?.level ?? 0;
    const segments = subject.segments
      .map((one) => ({ ...one, text: normalizeText(one.text) }))
      .filter(({ text }) => text);
    const textsWhere = (/** @type {(segment: Segment) => boolean} */ test) =>
      segments.filter(test).map(({ text }) => text);
    const texts = textsWhere(() => true);
    const statuses = textsWhere(
      ({ text, liveLevel }) => isStatus(text) || (liveLevel > level && !isSignificant(text)),
    );
    const named = texts.filter((text) => !statuses.includes(text));
    const section =
      navigates || isArea(item)
        ? ""
        : this.monthOf(item) || this.sectionOf(item, subject.kind === "group" && actsOnRecord(name));
    const badge = () =>
      this.outline.segments
        .slice(item.scope.firstSegment, item.scope.endSegment)
        .find(({ isBadge }) => isBadge);
    return {
      role,
      name,
      label,
      baseLabel:
        navigates && /\d/.test(label) && !isRisky(label) ? withoutBadge(label, badge()?.text.trim()) : label,
      navigates,
      destination,
      kind: subject.kind,
      texts,
      statuses,
      values: textsWhere(({ kind }) => kind === FIELD_VALUE),
      title: named.find(hasWords) ?? named[0] ?? "",
      hasOwnTitle: true,
      qualifiers: [],
      isInPopup:
        scopeAround(item.scope.parent, (scope) => /^(menu|(alert)?dialog)$/.test(scope.role)) !== null,
      preceding:
        navigates && twins === 1
          ? []
          : this.outline.segments
              .slice(Math.max(0, item.scope.firstSegment - PRECEDING_SEGMENTS), item.scope.firstSegment)
              .map(({ text }) => normalizeText(text)),
      section,
      route: navigates || isArea(item) || isInPageLayout(item, this.outline) ? "" : this.outline.route,
      pageText: this.pageText,
      twins,
      containerKey: subject.scope ? keyOfNode(subject.scope.element) : 0,
      list: subject.scope?.parent ? keyOfNode(subject.scope.parent.element) : 0,
      time: this.outline.time,
      key: [role, label, destination, section, ...texts].join("\n"),
      isUnique: true,
    };
  }

  /** Adds a distinguishing text to each control that shares its key with others. @param {Identity[]} all @param {number[][]} groups */
  disambiguate(all, groups) {
    const neighbours = neighboursIn(groups);
    for (const index of groups.flat()) {
      const item = this.outline.controls[index];
      const own =
        scopeAround(item.scope, ({ parent }) => !parent || holdsAny(parent, neighbours[index])) ?? item.scope;
      all[index].qualifiers = [
        own.parent?.role === "row" ? this.columnOf(item) : this.firstTextIn(own, item),
      ].filter(Boolean);
      all[index].key += `\n${all[index].qualifiers}`;
    }
  }

  /** The identity of each control, in the order of `outline.controls`. */
  identities() {
    const all = this.outline.controls.map((item, index) => this.identityOf(item, index));
    const twinned = [...all.keys()].filter((index) => all[index].twins > 1);
    const sharing = (/** @type {(identity: Identity) => string} */ keyOf) =>
      [...Map.groupBy(twinned, (index) => keyOf(all[index])).values()].filter(({ length }) => length > 1);
    this.disambiguate(
      all,
      sharing(({ key }) => key),
    );
    for (const index of sharing(({ key }) => key).flat()) all[index].isUnique = false;
    const byTitle = sharing(({ role, label, section, title, qualifiers }) =>
      [role, label, section, title, qualifiers].join("\n"),
    );
    for (const index of byTitle.flat()) all[index].hasOwnTitle = false;
    return all;
  }
}
