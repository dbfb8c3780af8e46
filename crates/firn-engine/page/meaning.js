// What a ref stands for, and whether an element still means that.

import { GROUP_SEGMENTS, isArea } from "./context.js";
import { matches } from "./native.js";
import { FIELD_VALUE } from "./outline.js";
import { FIELD_ROLES } from "./roles.js";
import {
  hasWords,
  missingFrom,
  onlyTicked,
  withoutBadge,
  withoutClocks,
  withoutCounts,
  withoutFigures,
} from "./wording.js";

/** @import { Context, Surroundings } from "./context.js" */
/** @import { Item } from "./outline.js" */

/** The heading over a control, and its group's name. @param {Item} item */
function captionsOf({ heading, scope: { groupName } }) {
  const title = heading?.name ?? "";
  const captions = groupName === title ? [title] : [title, groupName];
  return captions
    .filter(Boolean)
    .map((caption) => withoutBadge(caption))
    .join(", ");
}

/** A link, or a part of the page's frame, means the same on every route. Other controls may be about another record. @param {Item} item @param {Surroundings} around @param {Context} context */
function routeOf(item, { outline }, { isRow }) {
  if (item.role === "link" || isArea(item) || isInPageFrame(item)) return "";
  // Fields and filters write the query themselves, and a row names its own record.
  return item.role === "button" && !isRow ? outline.path + outline.query : outline.path;
}

/** @param {Item} item */
function isInPageFrame(item) {
  for (let scope = item.scope.parent; scope; scope = scope.parent)
    if (/^(banner|navigation|contentinfo|search|tablist)$/.test(scope.role)) return true;
  return false;
}

/** By a walk's text and an earlier one's, whether they differ. @type {WeakMap<object, WeakMap<object, boolean>>} */
const textChanges = new WeakMap();

export class Meaning {
  /** @param {Item} item @param {Surroundings} around @param {Context} [context] */
  constructor(item, around, context = around.contextOf(item)) {
    const element = /** @type {Element} */ (item.node);
    const segments = [
      ...around.textAround(item, context),
      ...around.amountsIn(item),
      ...around.columnOf(item),
    ];
    this.role = item.role;
    this.name = item.name;
    this.bareName = /\d/.test(item.name) ? withoutClocks(withoutBadge(item.name, element)) : item.name;
    this.context = context;
    this.twins = around.twinCount(item);
    this.texts = segments.map(({ text }) => text);
    this.prose = segments
      .filter(({ kind }) => kind !== FIELD_VALUE)
      .map(({ text }) => text)
      .join("\n");
    this.heading = isArea(item) || item.heading === item ? "" : captionsOf(item);
    this.route = routeOf(item, around, context);
    this.pageText = around.outline.segments;
    /** Links that read alike may differ only in where they lead. */
    this.link = this.twins > 1 ? item.href : "";
    /** What must also be the same before a new node is taken for a lost one. */
    this.setting = `${around.outline.path} ${context.isRow || isArea(item) ? "" : withoutClocks(around.leadUpTo(item))}`;
    this.time = around.outline.time;
    this.wording = [this.name, this.heading, ...this.texts].join("\n");
    // A row's own text identifies it, so a count in the heading above may change.
    const heading = context.isRow && this.texts.length ? withoutFigures(this.heading) : this.heading;
    this.section = withoutClocks(heading);
    /** Equal keys are the same meaning, clocks apart. */
    this.key = `${this.role}\n${this.link}\n${withoutClocks([this.name, heading, ...this.texts].join("\n"))}`;
    /** Whether no other control had this key. */
    this.unique = false;
  }

  /** The first words of its row, which usually name the record. */
  get title() {
    return this.texts.find(hasWords);
  }

  /** Whether the page has since gone to another route with other content. @param {Meaning} later */
  isLeftBehindBy(later) {
    if (this.route === later.route) return false;
    const known = textChanges.get(later.pageText) ?? new WeakMap();
    textChanges.set(later.pageText, known);
    if (!known.has(this.pageText))
      known.set(
        this.pageText,
        this.pageText.some(({ text }, index) => text !== later.pageText[index]?.text),
      );
    return known.get(this.pageText) === true;
  }

  /** @param {Meaning} later */
  ticksInto(later) {
    return onlyTicked(this.wording, later.wording, (later.time - this.time) / 1000);
  }
}

/** @param {Meaning} was @param {Meaning} now @param {Surroundings} around */
function sameName(was, now, around) {
  if (was.role !== now.role) return false;
  if (was.name === now.name) return true;
  // A field's label often gains or loses an error message.
  const [shorter, longer] = [was.name, now.name].sort((one, other) => one.length - other.length);
  const annotated = FIELD_ROLES.has(now.role) && shorter !== "" && /^ \D/.test(longer.slice(shorter.length));
  if (!(annotated && longer.startsWith(shorter)) && was.bareName !== now.bareName) return false;
  // Among "Draft (1)" and "Draft (2)" the number is no badge.
  const oneOfEachName = () => [...around.twins.values()].map(([place]) => around.outline.controls[place]);
  const alike = around.grouped(
    "bare",
    oneOfEachName,
    ({ role, name }) => `${role} ${withoutClocks(withoutBadge(name))}`,
  );
  return (alike.get(`${now.role} ${now.bareName}`)?.length ?? 0) <= 1;
}

/** @param {Meaning} was @param {Meaning} now */
function sameContext(was, now) {
  const [before, after] = [was.texts.map(withoutClocks), now.texts.map(withoutClocks)];
  const [lost, gained] = [missingFrom(before, after), missingFrom(after, before)];
  // Messages appear in a group and leave it. Only text that takes the place of other text changes its meaning.
  if (!was.context.isRow) return lost.length === 0 || gained.length === 0;
  if (before.length > GROUP_SEGMENTS)
    return missingFrom(before.slice(0, GROUP_SEGMENTS / 2), after).length === 0;
  return lost.length === 0 && (FIELD_ROLES.has(now.role) || !gained.some((text) => /\d/.test(text)));
}

/**
 * Whether the node that had the meaning `was` still has it, in spite of small differences.
 * @param {Meaning} was @param {Item} item @param {boolean} hasLookalike Whether another control is the same but for clocks.
 * @param {Surroundings} around
 */
export function stillMeans(was, item, hasLookalike, around) {
  const now = new Meaning(item, around, was.context);
  const onlyClocksTellItApart = hasLookalike && withoutClocks(was.wording) !== was.wording;
  const sameLink = was.link === "" || now.link === "" || was.link === now.link;
  return (
    sameName(was, now, around) &&
    was.section === now.section &&
    sameLink &&
    !was.isLeftBehindBy(now) &&
    was.ticksInto(now) &&
    !onlyClocksTellItApart &&
    sameContext(was, now)
  );
}

/**
 * Whether a change that our own action made, and that its reply reports, leaves the control the same one:
 * a total that follows a choice, a quantity beside its plus button.
 * @param {Meaning} was @param {Item} item @param {Surroundings} around @param {Element | null} actedOn
 * @param {(meaning: Meaning) => boolean} titleWasUnique
 */
export function survivesOwnAction(was, item, around, actedOn, titleWasUnique) {
  const now = new Meaning(item, around, was.context);
  if (!sameName(was, now, around) || was.link !== now.link) return false;
  const onlyFigures =
    was.section === now.section &&
    String(was.texts.map(withoutCounts)) === String(now.texts.map(withoutCounts));
  if (!was.context.isRow) return actedOn !== item.node || FIELD_ROLES.has(item.role) || onlyFigures;
  if (was.twins !== now.twins || was.section !== now.section) return false;
  if (was.prose === now.prose)
    return actedOn !== null && matches(actedOn, "input, select, textarea, [contenteditable]");
  const sameTitle = was.title !== undefined && was.title === now.title;
  if (now.twins === 1 && actedOn === item.node) return onlyFigures;
  if (now.twins === 1 || !sameTitle) return sameTitle || (now.twins === 1 && onlyFigures);
  const byTitle = around.grouped(
    JSON.stringify([item.role, item.name, was.context]),
    () => around.twinsOf(item),
    (twin) => new Meaning(twin, around, was.context).title,
  );
  return titleWasUnique(was) && byTitle.get(now.title)?.length === 1;
}
