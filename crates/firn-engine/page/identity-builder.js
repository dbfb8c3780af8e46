// Computes the identity of each control in an outline. This module never reads the document,
// which may have changed since the walk.

import { columnHeaders } from "./columns.js";
import { normalizeText } from "./dom.js";
import { Menus, destinationOf, holderOf, isInPageLayout, menuContextOf } from "./menus.js";
import { FIELD_VALUE } from "./outline.js";
import { FIELD_ROLES, LANDMARK_ROLES } from "./roles.js";
import { GROUP_SEGMENTS, isArea, keyOfNode, scopeAround } from "./rows.js";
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
import { Twins } from "./twins.js";

/** @import { Identity } from "./identity.js" */
/** @import { KeptRun } from "./kept-blocks.js" */
/** @import { Item, Outline, Scope, Segment } from "./outline.js" */
/** @import { Subject } from "./subjects.js" */

/** @type {Subject} */
const NO_SUBJECT = { kind: "group", scope: null, segments: [] };

const DAY = /^\d\d?$/;
const PRECEDING_SEGMENTS = 4;
const TOOLBAR_SEGMENTS = 10;
/** How many text segments a calendar's month may have: six weeks, and the names of the days. */
const CALENDAR_SEGMENTS = 60;

/** How many segments to either side of a control its identity may be read from, unless the control is a day. */
const CONTEXT_SEGMENTS = GROUP_SEGMENTS + 2;

/**
 * A control's identity in the last walk, with what that depended on outside the control's own block.
 * @typedef {object} KnownIdentity
 * @property {string} kind The role and the label, which twins share.
 * @property {Identity} own The identity before it is told from those of twins.
 * @property {Identity} identity
 * @property {string} titleKey
 * @property {string} context What all identities of the outline depended on.
 * @property {Item | undefined} previousTwin
 * @property {Item | undefined} nextTwin
 * @property {Subject} subject
 * @property {number} margin How many segments around the control were read.
 */

export class IdentityBuilder {
  /** @param {Outline} outline */
  constructor(outline) {
    const { controls, segments, base, hasMain } = (this.outline = outline);
    this.menus = new Menus(outline);
    this.context = `${menuContextOf(outline)}\n${base}\n${hasMain}`;
    /** For each control, its role and label. */
    this.kinds = controls.map((item) => item.known?.kind ?? `${item.role} ${this.labelOf(item)}`);
    this.twins = new Twins(this.kinds);
    this.subjects = new Subjects(outline, this.twins);
    this.pageText = 0;
    for (const segment of segments)
      this.pageText = (Math.imul(this.pageText, 31) + (segment.hash ||= hashOf(segment.text))) | 0;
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
    const before = DAY.test(name)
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

  /** @param {Item} item @param {string} destination */
  navigates(item, destination) {
    return !isArea(item) && this.menus.navigates(item, destination);
  }

  /** @param {Item} item @param {number} index @returns {KnownIdentity} */
  identityOf(item, index) {
    const { role, name } = item;
    const [kind, neighbours] = [this.kinds[index], this.twins.neighboursOf(index)];
    const [label, destination] = [
      kind.slice(role.length + 1),
      role === "link" ? destinationOf(item, this.outline) : "",
    ];
    const twins = this.twins.countOf(index);
    const navigates = this.navigates(item, destination);
    const isTwinOf = (/** @type {number} */ other) => this.outline.controls[other]?.href === item.href;
    const isSelfEvident =
      isArea(item) ||
      (navigates &&
        (twins === 1
          ? destination[0] !== "#" || item.scope.inNavigation
          : destination && !neighbours.some(isTwinOf)));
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
    /** @type {Identity} */
    const own = {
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
    return {
      kind,
      own,
      identity: own,
      titleKey: twins > 1 ? [role, label, section, own.title, ""].join("\n") : "",
      context: this.context,
      previousTwin: this.outline.controls[neighbours[0]],
      nextTwin: this.outline.controls[neighbours[1]],
      subject,
      margin: DAY.test(name) ? CALENDAR_SEGMENTS : CONTEXT_SEGMENTS,
    };
  }

  /** The text that tells a control from twins with the same key. @param {Item} item @param {number[]} neighbours */
  qualifiersOf(item, neighbours) {
    const own =
      scopeAround(item.scope, ({ parent }) => !parent || holdsAny(parent, neighbours)) ?? item.scope;
    return [own.parent?.role === "row" ? this.columnOf(item) : this.firstTextIn(own, item)].filter(Boolean);
  }

  /** Whether nothing has changed that the known identity of a control in a kept run was read from. @param {number} index @param {KeptRun} run */
  isStillKnown(index, { first, last, isInRow }) {
    const { controls, scopes, walk } = this.outline;
    const item = controls[index];
    const { known, scope } = item;
    if (!known || known.context !== this.context || known.own.isInPopup || known.subject.isFlat) return false;
    const { subject, margin, own } = known;
    const [previous, next] = [this.twins.previous[index], this.twins.next[index]];
    return (
      scope.firstSegment - margin >= first.firstSegment &&
      scope.endSegment + margin <= last.endSegment &&
      known.previousTwin === (previous < 0 ? undefined : controls[previous]) &&
      known.nextTwin === (next < 0 ? undefined : controls[next]) &&
      (subject.kind === "row" ? subject.scope === scopes[subject.scope?.index ?? 0] : !isInRow) &&
      (holderOf(item)?.walk !== walk || this.navigates(item, own.destination) === own.navigates)
    );
  }

  /** What is known of each control, from the last walk or else worked out now. */
  knownIdentities() {
    const { controls, keptRuns } = this.outline;
    const isKept = new Uint8Array(controls.length);
    for (const run of keptRuns)
      for (let at = run.first.firstControl; at < run.last.endControl; at++)
        isKept[at] = Number(this.isStillKnown(at, run));
    return controls.map((item, at) => (isKept[at] && item.known) || (item.known = this.identityOf(item, at)));
  }

  /**
   * The identity of each control, in the order of `outline.controls`. A control whose identity has not changed keeps
   * the same object, with the `time` and `pageText` that it had.
   */
  identities() {
    const { twins, outline } = this;
    const all = this.knownIdentities();
    const alike = new Twins(all.map(({ own }, at) => (twins.countOf(at) > 1 ? own.key : null)));
    const qualifiers = all.map((_, at) =>
      alike.countOf(at) > 1 ? this.qualifiersOf(outline.controls[at], alike.neighboursOf(at)) : null,
    );
    const keys = all.map(({ own }, at) => qualifiers[at] && `${own.key}\n${qualifiers[at]}`);
    const same = new Twins(keys);
    const sameTitle = new Twins(
      all.map(({ titleKey }, at) =>
        twins.countOf(at) === 1 ? null : qualifiers[at] ? titleKey + qualifiers[at] : titleKey,
      ),
    );
    return all.map((known, at) => {
      const { own, identity } = known;
      const key = keys[at] ?? own.key;
      const isUnique = same.countOf(at) === 1;
      const hasOwnTitle = sameTitle.countOf(at) === 1;
      if (identity.key !== key || identity.isUnique !== isUnique || identity.hasOwnTitle !== hasOwnTitle)
        known.identity = { ...own, qualifiers: qualifiers[at] ?? [], key, isUnique, hasOwnTitle };
      known.identity.twins = twins.countOf(at);
      return known.identity;
    });
  }

  /** The control's identity as an object of this walk, so that one which a ref holds stays as it was. @param {Item} item */
  renewed({ known }) {
    const renewing = /** @type {KnownIdentity} */ (known);
    const { identity } = renewing;
    const { time } = this.outline;
    if (identity.time === time && identity.pageText === this.pageText) return identity;
    return (renewing.identity = { ...identity, time, pageText: this.pageText });
  }
}
