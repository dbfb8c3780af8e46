// Generates locators that survive changes of ids and row order. Each is tested with the search that a replay uses.

import { GROUP_SEGMENTS, ROW_ROLES, isRepeated } from "./rows.js";
import { closestWhere, elementAt, encloses, normalizeText, renderedParent, selfAndAncestors } from "./dom.js";
import { locatorName } from "./locate.js";
import { LocatorSearches } from "./locator-searches.js";
import { nameOf } from "./accessible-name.js";
import { closest, idOf, matches, parentElementOf, siblingsOf, tagOf, textOf } from "./native.js";
import { identityOfElement } from "./refs.js";
import { CHECKABLE_ROLES, CONTROL_ROLES, NAMED_BY_CONTENT, PLAIN_ROLES, roleOf } from "./roles.js";
import { titleChoices } from "./row-title.js";
import { isSecretField } from "./states.js";
import { isRendered } from "./visibility.js";
import { marksCount } from "./class-names.js";
import { isTimeDependent } from "./time-text.js";
import { testIdAttributeOf, testIdOf } from "./test-ids.js";
import { isRisky, withoutBadge } from "./text-patterns.js";

/** @import { Locator, PlainLocator } from "./locate.js" */

/**
 * @typedef {object} Assertion What a step asserts about its element. The locator must not use it, or the step could never fail.
 * @property {string} [asserted] The asserted text.
 * @property {boolean} [isAbsence]
 */

const LONGEST_NAME = 100;
const MOST_SCOPES = 12;
const MOST_ROW_TEXTS = 48;
const MOST_PEERS = 50;
const SECRET_LABEL = /passw|kennwort|contraseña|mot de passe|(pass|recovery|seed) ?phrase|mnemonic/i;
/** How many locators to offer in a page with frames, since the first few may also match inside a frame. */
const SPARE_LOCATORS = 5;
const STABLE_ATTRIBUTES = ["name", "title", "alt", "href", "src"];
/** Inputs to locate by label, because other tools give them another role, or none. */
const LOCATED_BY_LABEL =
  "input:is([type=password], [type=file], [type=color], [type*=date], [type=time], [type=month], [type=week])";

/** Whether an id or a class is stable. One with a number usually comes from a record or a build. @param {string | null | undefined} word */
const isStable = (word) => Boolean(word) && !/\d/.test(String(word));
/** @param {string} text */
const isShortText = (text) =>
  text !== "" && text.length <= LONGEST_NAME && !isTimeDependent(text) && withoutBadge(text) === text;
/** @param {string} value @returns {PlainLocator} */
const byCss = (value) => ({ by: "css", value });

/** @param {Locator} locator @returns {string} */
function formatLocator(locator) {
  if ("locator" in locator)
    return `${formatLocator(locator.locator)} >> ${locator.by === "near" ? "near" : "has"}=${JSON.stringify(locator.text)}`;
  const { by, value, name } = locator;
  if (by === "css" || by === "role") return `${by}=${value}${name ? `[name=${JSON.stringify(name)}]` : ""}`;
  return `${by}=${JSON.stringify(value)}`;
}

/** Locators from the element's own attributes and text, the best first. @param {Element} element @param {boolean} byContent @returns {Generator<PlainLocator>} */
function* ownLocators(element, byContent) {
  const [role, testId] = [roleOf(element), testIdOf(element)];
  if (testId && isStable(testId)) yield { by: "testid", value: testId };
  const label = nameOf(element, role, false).text;
  const hasBadge = [...element.querySelectorAll("[class]")]
    .slice(0, 8)
    .some((part) => marksCount(part.getAttribute("class") ?? "") && /^\s*\d+\+?\s*$/.test(textOf(part)));
  byContent &&= !hasBadge;
  const name = byContent && NAMED_BY_CONTENT.has(role) && role !== "row" ? locatorName(element, role) : label;
  const hasRole = !PLAIN_ROLES.has(role) && !matches(element, `${LOCATED_BY_LABEL}, iframe, summary, canvas`);
  if (hasRole && isShortText(name)) yield { by: "role", value: role, name };
  if (isShortText(label) && role !== "iframe") yield { by: "label", value: label };
  const text =
    byContent && element instanceof HTMLElement ? normalizeText(element.innerText && textOf(element)) : "";
  if (isShortText(text)) yield { by: "text", value: text };
  const placeholder = element.getAttribute("placeholder") ?? "";
  if (isShortText(placeholder)) yield { by: "placeholder", value: placeholder };
  for (const attribute of STABLE_ATTRIBUTES) {
    const value = element.getAttribute(attribute) ?? "";
    const path = /^(href|src)$/.test(attribute) && value.replace(/^(\w+:)?\/\/[^/]*|[?#].*/g, "");
    const test = path === false ? `=${JSON.stringify(value)}` : `*=${JSON.stringify(path)}`;
    // The parts of one field, such as a day and an hour, are told apart by a digit.
    const word = path === false ? value.replace(attribute === "name" ? /(?<=[-_[])\d(?!\d)/g : "", "") : path;
    if (isStable(word)) yield byCss(`${tagOf(element)}[${attribute}${test}]`);
  }
  if (isStable(idOf(element))) yield byCss(`#${CSS.escape(idOf(element))}`);
  if (hasRole) yield { by: "role", value: role };
  if (role === "iframe" || matches(element, LOCATED_BY_LABEL)) yield byCss(tagSelectorOf(element));
}

/** Whether the locator names only a role or a tag, and so breaks once the page has a second such element. @param {PlainLocator} locator */
const isGenericLocator = ({ by, value, name }) =>
  by === "role"
    ? !name && /^(button|link|img|cell|menuitem|option|tab)$/.test(value)
    : by === "css" && /^[\w-]+$/.test(value) && !/^(iframe|canvas|video|body|html)$/.test(value);

/** @param {Element} element */
function tagSelectorOf(element) {
  const stable = [...element.classList].find(isStable);
  if (element instanceof HTMLInputElement) return `input[type=${element.type}]`;
  return CSS.escape(tagOf(element)) + (stable ? `.${CSS.escape(stable)}` : "");
}

/** @param {Element} element */
function nthChildOf(element) {
  const place = siblingsOf(element).indexOf(element) + 1;
  return CSS.escape(tagOf(element)) + (element === document.documentElement ? "" : `:nth-child(${place})`);
}

/** @param {Element} element @param {Element | null} scope Where the CSS path begins. */
function cssPathOf(element, scope) {
  const steps = [];
  for (
    let step = /** @type {Element | null} */ (element);
    step && step !== scope;
    step = parentElementOf(step)
  )
    steps.unshift(nthChildOf(step));
  return byCss(steps.join(" > "));
}

/** Generates and tests locators for one state of the page. */
class LocatorGenerator {
  searches = new LocatorSearches();

  /** @param {Assertion} assertion */
  constructor(assertion) {
    this.assertion = assertion;
  }

  runsOf = (/** @type {Element} */ element) => this.searches.runsOf(element);

  /** @param {Locator} locator @param {Element} element @param {Element} [scope] */
  findsOnly(locator, element, scope) {
    const best = this.searches.firstBest(locator, scope);
    const isItsText = () =>
      locator.by === "text" && !CONTROL_ROLES.has(roleOf(element)) && encloses(element, best[0]);
    return best.length === 1 && (best[0] === element || isItsText());
  }

  /** @param {Element} row @param {PlainLocator} kind @param {Element | null} control */
  byRowText(row, kind, control) {
    const { asserted, isAbsence = false } = this.assertion;
    const isUsable = (/** @type {[string, Element]} */ [text, holder]) =>
      isShortText(text) &&
      isRendered(holder) &&
      // A neighbouring day in a calendar is not a row's title.
      !(/^\d\d?$/.test(text) && control && /^\d\d?$/.test(textOf(control).trim())) &&
      !(control && encloses(control, holder)) &&
      !(asserted && (text.includes(asserted) || asserted.includes(text)));
    const shape = tagSelectorOf(row);
    const peers = siblingsOf(row)
      .values()
      .filter((peer) => tagSelectorOf(peer) === shape && !matches(peer, "tr:not(:has(td))"));
    const choices = titleChoices(
      this.runsOf(row).slice(0, MOST_ROW_TEXTS),
      peers.take(MOST_PEERS).map(this.runsOf).toArray(),
      isUsable,
      isAbsence,
    );
    /** @param {Locator} locator @param {string} text @returns {Locator} */
    const having = (locator, text) => ({ by: "having", locator, text });
    return choices
      .map((choice) => choice.reduce(having, kind))
      .find((locator) => this.findsOnly(locator, row));
  }

  /** @param {Element} row @param {Element | null} control @param {boolean} byStructure */
  asRow(row, control, byStructure) {
    const [role, testId] = [roleOf(row), testIdOf(row)];
    if (!byStructure) {
      if (testId && isStable(testId)) return this.byRowText(row, { by: "testid", value: testId }, control);
      return ROW_ROLES.has(role) ? this.byRowText(row, { by: "role", value: role }, control) : undefined;
    }
    const inward = control ? [...selfAndAncestors(control)] : [];
    const path = inward.slice(0, inward.indexOf(row)).reverse();
    const shape = `${tagSelectorOf(row)}:has(> ${path.map((step) => CSS.escape(tagOf(step))).join(" > ")})`;
    return (
      this.byRowText(row, byCss(tagSelectorOf(row)), control) ??
      (control && this.byRowText(row, byCss(shape), control))
    );
  }

  /** Whether the locator must name the row: a button's name may be unique only because there is a single row. @param {Element} element */
  needsRow(element) {
    const isCardOf = (/** @type {Element} */ outer) =>
      isRisky(textOf(element).trim()) &&
      outer.className !== "" &&
      isRepeated(outer) &&
      this.runsOf(outer).length > 1;
    const row = closestWhere(
      renderedParent(element),
      (outer) => /^(row|listitem)$/.test(roleOf(outer)) || isCardOf(outer),
    );
    if (!row || this.runsOf(row).length > GROUP_SEGMENTS || closest(element, "nav")) return false;
    const [title, name] = [
      this.asRow(row, element, !ROW_ROLES.has(roleOf(row))),
      locatorName(element, roleOf(element)),
    ];
    const comesFirst = encloses(element, this.runsOf(row)[0]?.[1] ?? null);
    const isVerb = isRisky(name) || /^(edit|open|view|show|add|select|details)\b/i.test(name);
    return (
      title?.by === "having" && !name.includes(title.text) && (isVerb || !(comesFirst || /\d/.test(name)))
    );
  }

  /** Yields an `inner` locator chained to each enclosing row or region that has a locator itself. @param {Element} element @param {(scope: Element) => PlainLocator[]} inner */
  *scoped(element, inner) {
    const scopes = [...selfAndAncestors(element)]
      .slice(1, MOST_SCOPES)
      .filter((scope) => !matches(scope, "html, body"));
    for (const byStructure of [false, true]) {
      for (const scope of scopes) {
        const own = inner(scope).find((own) => this.findsOnly(own, element, scope));
        if (!own) break;
        const isSingle = (/** @type {PlainLocator} */ outer) =>
          outer.by !== "css" &&
          (outer.by !== "role" ||
            outer.name ||
            !/^(tooltip|status|alert|listitem|row|cell)$/.test(outer.value)) &&
          this.findsOnly(outer, scope);
        const outer =
          this.asRow(scope, element, byStructure) ??
          (!byStructure && [...ownLocators(scope, false)].find(isSingle));
        if (outer) yield `${formatLocator(outer)} >> ${formatLocator(own)}`;
      }
    }
  }

  /** @param {Element} element @returns {Generator<string>} */
  *durable(element) {
    /** @type {PlainLocator[]} */
    const inner = [];
    const isRow = ROW_ROLES.has(roleOf(element)) && !CONTROL_ROLES.has(roleOf(element));
    const asRow = isRow && this.asRow(element, null, false);
    if (asRow) yield formatLocator(asRow);
    const needsRow = this.needsRow(element);
    for (const own of ownLocators(element, !this.assertion.asserted)) {
      // Among twins, the row identifies an element better than a link's address or an id does.
      const hasTwins = needsRow || inner.some((better) => this.searches.hasSeveral(better));
      if (!hasTwins && !isGenericLocator(own) && this.findsOnly(own, element)) yield formatLocator(own);
      inner.push(own);
    }
    // A cell is located by its column.
    const kind = byCss(matches(element, "td, th") ? nthChildOf(element) : tagSelectorOf(element));
    yield* this.scoped(element, () => [...inner, kind]);
    for (const own of [...inner, byCss(tagSelectorOf(element))])
      if (!isGenericLocator(own) && this.findsOnly(own, element)) yield formatLocator(own);
    const byText = this.asRow(element, null, true);
    if (byText) yield formatLocator(byText);
    const { section = "", title = "" } = identityOfElement(element) ?? {};
    for (const text of inner.length && !this.assertion.asserted ? [title, section].filter(isShortText) : []) {
      /** @type {Locator} */
      const near = { by: "near", locator: inner[0], text };
      if (this.findsOnly(near, element)) yield formatLocator(near);
    }
  }

  /** @param {Element} element @returns {string[]} */
  fragile(element) {
    const inRow = this.scoped(element, (scope) => [cssPathOf(element, scope)]).next().value;
    /** @type {PlainLocator[]} */
    const simple = [];
    const [role, id, field] = [roleOf(element), idOf(element), element.getAttribute("name")];
    const name = PLAIN_ROLES.has(role) || this.assertion.asserted ? "" : locatorName(element, role);
    if (testIdOf(element)) simple.push({ by: "testid", value: testIdOf(element) });
    if (name && name.length <= LONGEST_NAME && !isTimeDependent(name))
      simple.push({ by: "role", value: role, name });
    if (field) simple.push(byCss(`${tagOf(element)}[name=${JSON.stringify(field)}]`));
    if (id) simple.push(byCss(`#${CSS.escape(id)}`));
    const unique = (/** @type {PlainLocator[]} */ locators) =>
      locators.filter((one) => this.findsOnly(one, element)).map(formatLocator);
    const byKind = [...ownLocators(element, false), byCss(tagSelectorOf(element))].filter(isGenericLocator);
    const isRowNamed = inRow?.includes(" >> has=") === true;
    return [
      ...(inRow && isRowNamed ? [inRow] : []),
      ...unique([...simple, ...byKind]),
      ...(inRow && !isRowNamed ? [inRow] : []),
      ...unique([cssPathOf(element, null)]),
    ];
  }
}

/** What a step needs to know of its element. @param {Element} element @param {Element} field The control that the element is or wraps. */
export function recordedInfoOf(element, field = element) {
  const name = nameOf(field, roleOf(field)).text.slice(0, LONGEST_NAME) || field.getAttribute("name") || "";
  return {
    name,
    is_secret:
      isSecretField(field) ||
      (matches(field, "input[type=text], input:not([type]), textarea") && SECRET_LABEL.test(name)) ||
      matches(field, "[autocomplete*=one-time-code], [autocomplete*=cc-number]"),
    is_checkable: CHECKABLE_ROLES.has(roleOf(field)),
    is_select: tagOf(field) === "select",
    test_id_attribute: [...selfAndAncestors(element)].map(testIdAttributeOf).find(Boolean),
  };
}

/** The element at a point of the viewport, and the point's offset within that element. @param {[number, number]} point */
export function anchorAt([x, y]) {
  const hit = elementAt(x, y) ?? document.documentElement;
  const element =
    closestWhere(hit, (outer) => CONTROL_ROLES.has(roleOf(outer))) ??
    (hit instanceof SVGElement ? hit.ownerSVGElement : null) ??
    hit;
  const { left, top } = element.getBoundingClientRect();
  return { element, position: [x - left, y - top].map((offset) => Math.max(0, Math.floor(offset))) };
}

/**
 * Locators that find only this element in this document, the best first, each with whether it is fragile.
 * @param {Element} element @param {Assertion} assertion
 * @returns {[string, boolean][]}
 */
export function locatorsFor(element, assertion = {}) {
  const [generator, found] = [new LocatorGenerator(assertion), new Set()];
  for (const locator of generator.durable(element)) {
    if (found.add(locator).size >= (window.length ? SPARE_LOCATORS : 1)) break;
  }
  const fragile = window.length || !found.size ? generator.fragile(element) : [];
  return [...found, ...fragile].map((locator, at) => [locator, at >= found.size]);
}
