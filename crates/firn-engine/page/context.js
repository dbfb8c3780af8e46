// Reads from an outline what each control acts on, and what tells it from its twins. It never reads the document,
// which may have changed since the walk.

import { columnHeaders } from "./columns.js";
import { squash } from "./dom.js";
import { Menus, destinationOf, isInPageFrame } from "./menus.js";

import { BUTTON_TEXT, FIELD_VALUE } from "./outline.js";
import { FIELD_ROLES, LANDMARK_ROLES } from "./roles.js";
import { GROUP_SEGMENTS, ROW_ROLES, isArea, isWholePage, keyOfNode, scopeAround, sizeOf } from "./rows.js";
import { hasWords, hashOf, isCommitting, isStatus, isTelling, withoutBadge } from "./wording.js";

/** @import { Identity } from "./identity.js" */
/** @import { Item, Outline, Scope, Segment } from "./outline.js" */

/** @typedef {{ kind: Identity["kind"], scope: Scope | null, segments: Segment[] }} Subject */

/** @type {Subject} */
const NO_SUBJECT = { kind: "group", scope: null, segments: [] };

const LEAD_UP = 4;
/** A group that is further out than this is a part of the layout, whose first words are no title. */
const LEAD_LEVELS = 4;
/** Six weeks, and the names of the days. */
const CALENDAR_SEGMENTS = 60;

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

/** Whether the scope holds one of the places, which are those of controls. @param {Scope} scope @param {number[]} places */
const holdsAny = (scope, places) =>
  places.some((place) => place >= scope.firstControl && place < scope.endControl);

/** For each member of a group of places, the ones before and after it. @param {Iterable<number[]>} groups */
function neighboursIn(groups) {
  /** @type {number[][]} */
  const neighbours = [];
  for (const places of groups)
    places.forEach(
      (place, rank) => (neighbours[place] = [places[rank - 1] ?? -1, places[rank + 1] ?? Infinity]),
    );
  return neighbours;
}

export class Surroundings {
  /** @param {Outline} outline */
  constructor(outline) {
    const { controls, segments } = (this.outline = outline);
    this.menus = new Menus(outline);
    /** The innermost control that each segment is the text of. @type {(Item | undefined)[]} */
    this.owners = [];
    for (const item of controls.filter((one) => one.name && !isArea(one)))
      for (let at = item.scope.firstSegment; at < item.scope.endSegment; at++) this.owners[at] ??= item;
    this.labels = controls.map((item) => this.labelOf(item));
    this.twins = Map.groupBy(controls.keys(), (place) => `${controls[place].role} ${this.labels[place]}`);
    this.neighbours = neighboursIn(this.twins.values());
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
      .map(({ text }) => squash(text));
    const hasFigure = (/** @type {string} */ text) => (role === "button" ? /\d/ : /\p{Sc}/u).test(text);
    return [name, ...shown.filter((text) => hasFigure(text) && !name.includes(text))].join(" ");
  }

  /** The places of the first segments in a scope that are not the item's own. @param {Scope} scope @param {Item} item */
  placesAround(scope, item) {
    const places = [];
    const isOwn = item.name !== "" || FIELD_ROLES.has(item.role);
    const { firstSegment, endSegment } = item.scope;
    for (let at = scope.firstSegment; at < scope.endSegment && places.length < GROUP_SEGMENTS * 2; at++)
      if (!isOwn || at < firstSegment || at >= endSegment) places.push(at);
    return places;
  }

  /** @param {Scope} scope @param {Item} item @param {boolean} hasTwins @returns {Subject | null} */
  asRow(scope, item, hasTwins) {
    const all = this.placesAround(scope, item).map((at) => this.outline.segments[at]);
    // Buttons come and go with the pointer, and a sublist with a click, so they count only where nothing else does.
    const steady = all.filter(({ kind, rowLevel }) => kind !== BUTTON_TEXT && rowLevel <= scope.level);
    const segments = steady.length || !hasTwins ? steady : all;
    return segments.length ? { kind: "row", scope, segments } : null;
  }

  /** The record that the item belongs to. @param {Item} item @param {number} place @returns {Subject | null} */
  rowOf(item, place) {
    const twins = this.neighbours[place];
    const hasTwins = twins[0] >= 0 || twins[1] < Infinity;
    if (!item.name && sizeOf(item.scope) && !FIELD_ROLES.has(item.role))
      return this.asRow(item.scope, item, true);
    let inner = item.scope;
    for (let scope = inner.parent; scope; inner = scope, scope = scope.parent) {
      if (holdsAny(scope, twins)) {
        const shared = scope.role === "row" ? this.asRow(scope, item, true) : null;
        const isOneOfSeveral = twins.some((place) => {
          const twin = this.outline.controls[place]?.scope ?? null;
          const branch = scopeAround(twin, ({ parent }) => parent === scope);
          return branch?.look.tag === inner.look.tag && twin?.level === item.scope.level;
        });
        const own = inner !== item.scope && isOneOfSeveral ? this.asRow(inner, item, true) : null;
        return (
          shared ??
          own ??
          (isOneOfSeveral && sizeOf(inner) === sizeOf(item.scope) ? this.flatRow(scope, item, place) : null)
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
    }
    return null;
  }

  /** For twins whose records have no element of their own. @param {Scope} scope @param {Item} item @param {number} place @returns {Subject} */
  flatRow(scope, item, place) {
    const { controls, segments } = this.outline;
    const [[before, after], own] = [this.neighbours[place], item.scope];
    const first = controls[this.twins.get(`${item.role} ${this.labels[place]}`)?.[0] ?? place].scope;
    // Text after the control belongs to it only where the first of the twins has none before it.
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
    return { kind: "row", scope, segments: segments.slice(start, end) };
  }

  /** What a dialog says, or what is said beside a control that is in none. @param {Item} item @returns {Subject} */
  questionOf(item) {
    const { segments } = this.outline;
    const isProse = (/** @type {number} */ at) => {
      const owner = this.owners[at];
      // A link with an address may be the title of a card.
      const isAnothers =
        owner && owner.href.length <= 1 && !scopeAround(item.scope, (outer) => outer === owner.scope);
      return segments[at].kind !== FIELD_VALUE && !segments[at].isLabel && !isAnothers;
    };
    const proseIn = (/** @type {Scope} */ scope) => this.placesAround(scope, item).filter(isProse);
    const read = (/** @type {number[]} */ places) => sentencesOf(places.map((at) => segments[at]));
    const isSmall = (/** @type {Scope} */ scope) => sizeOf(scope) <= GROUP_SEGMENTS && !isWholePage(scope);
    const dialog = scopeAround(item.scope, ({ role }) => role.endsWith("dialog"));
    if (dialog && isSmall(dialog)) return { kind: "dialog", scope: dialog, segments: read(proseIn(dialog)) };
    const group = scopeAround(item.scope.parent, (scope) => !isSmall(scope) || proseIn(scope).length > 0);
    const start = item.scope.firstSegment;
    if (!group || !isSmall(group)) {
      const before = [start - 5, start - 4, start - 3, start - 2, start - 1].filter(
        (at) => at >= 0 && isProse(at),
      );
      return {
        kind: "group",
        scope: group,
        segments: read(before)
          .slice(-3)
          .filter(({ text }) => isTelling(text)),
      };
    }
    const places = proseIn(group);
    const isLead = (/** @type {Segment} */ { text, liveLevel }, /** @type {number} */ at) =>
      at === 0 &&
      places[0] < start &&
      item.scope.level - group.level <= LEAD_LEVELS &&
      hasWords(text) &&
      liveLevel <= group.level;
    return {
      kind: "group",
      scope: group,
      segments: read(places).filter((one, at) => isLead(one, at) || isTelling(one.text)),
    };
  }

  /** The month over a day of a calendar. @param {Item} item */
  monthOf({ name, scope }) {
    const before = /^\d\d?$/.test(name)
      ? this.outline.segments.slice(Math.max(0, scope.firstSegment - CALENDAR_SEGMENTS), scope.firstSegment)
      : [];
    const at = before.findLastIndex(
      ({ text, rowLevel }) => /\b(19|20)\d\d\s*$/.test(text) && (rowLevel < 0 || hasWords(text)),
    );
    const title = at < 0 ? [] : before.slice(hasWords(before[at].text) ? at : Math.max(0, at - 1), at + 1);
    return squash(title.map(({ text }) => text).join(" "));
  }

  /** The heading over a control, unless a landmark lies between them, and its group's name. @param {Item} item */
  sectionOf({ heading, scope }) {
    const landmark = scopeAround(
      scope,
      ({ role }) => role.endsWith("dialog") || (LANDMARK_ROLES.has(role) && !/form|main|region/.test(role)),
    );
    const applies =
      heading &&
      heading.scope !== scope &&
      (!landmark || heading.scope.firstSegment >= landmark.firstSegment);
    const title = applies ? heading.name : "";
    return [title, scope.groupName === title ? "" : scope.groupName].filter(Boolean).join(", ");
  }

  /** @param {Item} item */
  columnOf(item) {
    return (this.columns ??= columnHeaders(this.outline.items)).get(item) ?? "";
  }

  /** The first words in a scope, other than the item's. @param {Scope} scope @param {Item} item */
  leadOf(scope, item) {
    const at = scope.firstSegment === item.scope.firstSegment ? item.scope.endSegment : scope.firstSegment;
    return at < scope.endSegment ? withoutBadge(squash(this.outline.segments[at].text)) : "";
  }

  /** @param {Item} item @param {string} text */
  standsUnder(item, text) {
    return (
      scopeAround(item.scope, (scope) => this.leadOf(scope, item) === text) !== null ||
      this.columnOf(item) === text
    );
  }

  /** @param {Item} item @param {number} place @returns {Identity} */
  identityOf(item, place) {
    const { role, name } = item;
    const [label, destination] = [
      this.labels[place],
      role === "link" ? destinationOf(item, this.outline) : "",
    ];
    const twins = this.twins.get(`${role} ${label}`)?.length ?? 1;
    const navigates = !isArea(item) && this.menus.navigates(item, destination);
    const isTwinOf = (/** @type {number} */ other) => this.outline.controls[other]?.href === item.href;
    const isSelfEvident =
      isArea(item) ||
      (navigates &&
        (twins === 1
          ? destination[0] !== "#" || item.scope.inNavigation
          : destination && !this.neighbours[place].some(isTwinOf)));
    const needsQuestion = !navigates && !FIELD_ROLES.has(role);
    const subject = isSelfEvident
      ? NO_SUBJECT
      : (this.rowOf(item, place) ?? (needsQuestion ? this.questionOf(item) : NO_SUBJECT));
    const level = subject.scope?.level ?? 0;
    const segments = subject.segments
      .map((one) => ({ ...one, text: squash(one.text) }))
      .filter(({ text }) => text);
    const textsWhere = (/** @type {(segment: Segment) => boolean} */ test) =>
      segments.filter(test).map(({ text }) => text);
    const texts = textsWhere(() => true);
    const statuses = textsWhere(
      ({ text, liveLevel }) => isStatus(text) || (liveLevel > level && !isTelling(text)),
    );
    const named = texts.filter((text) => !statuses.includes(text));
    const section = navigates || isArea(item) ? "" : this.monthOf(item) || this.sectionOf(item);
    const badge = () =>
      this.outline.segments
        .slice(item.scope.firstSegment, item.scope.endSegment)
        .find(({ isBadge }) => isBadge);
    return {
      role,
      name,
      label,
      countless:
        navigates && /\d/.test(label) && !isCommitting(label)
          ? withoutBadge(label, badge()?.text.trim())
          : label,
      navigates,
      destination,
      kind: subject.kind,
      texts,
      statuses,
      values: textsWhere(({ kind }) => kind === FIELD_VALUE),
      title: named.find(hasWords) ?? named[0] ?? "",
      hasOwnTitle: true,
      apart: [],
      leadUp:
        navigates && twins === 1
          ? []
          : this.outline.segments
              .slice(Math.max(0, item.scope.firstSegment - LEAD_UP), item.scope.firstSegment)
              .map(({ text }) => squash(text)),
      section,
      route: navigates || isArea(item) || isInPageFrame(item, this.outline) ? "" : this.outline.route,
      pageText: this.pageText,
      twins,
      holder: subject.scope ? keyOfNode(subject.scope.element) : 0,
      list: subject.scope?.parent ? keyOfNode(subject.scope.parent.element) : 0,
      time: this.outline.time,
      key: [role, label, destination, section, ...texts].join("\n"),
      isUnique: true,
    };
  }

  /** Adds to each of several controls with one key what tells it from the others. @param {Identity[]} all @param {number[][]} groups */
  tellApart(all, groups) {
    const neighbours = neighboursIn(groups);
    for (const place of groups.flat()) {
      const item = this.outline.controls[place];
      const own =
        scopeAround(item.scope, ({ parent }) => !parent || holdsAny(parent, neighbours[place])) ?? item.scope;
      all[place].apart = [own.parent?.role === "row" ? this.columnOf(item) : this.leadOf(own, item)].filter(
        Boolean,
      );
      all[place].key += `\n${all[place].apart}`;
    }
  }

  /** One for each control. */
  identities() {
    const all = this.outline.controls.map((item, place) => this.identityOf(item, place));
    const twinned = [...all.keys()].filter((place) => all[place].twins > 1);
    const sharing = (/** @type {(identity: Identity) => string} */ keyOf) =>
      [...Map.groupBy(twinned, (place) => keyOf(all[place])).values()].filter(({ length }) => length > 1);
    this.tellApart(
      all,
      sharing(({ key }) => key),
    );
    for (const place of sharing(({ key }) => key).flat()) all[place].isUnique = false;
    const byTitle = sharing(({ role, label, section, title, apart }) =>
      [role, label, section, title, apart].join("\n"),
    );
    for (const place of byTitle.flat()) all[place].hasOwnTitle = false;
    return all;
  }
}
