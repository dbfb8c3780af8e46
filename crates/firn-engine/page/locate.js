// Locators. They match whole names, so that "Delete" never finds "Delete account".

import { NOWHERE, clipOf } from "./clipping.js";
import {
  comparable,
  encloses,
  isPdf,
  labelsOf,
  normalizeText,
  queryEverywhere,
  renderedChildren,
} from "./dom.js";
import { isSurelyVisible, transformedText } from "./legibility.js";
import { generatedText, nameOf } from "./accessible-name.js";
import { closest, matches, tagOf, textOf } from "./native.js";
import { nearTo } from "./near.js";
import { pin } from "./refs.js";
import { Refusal, summaryOf } from "./resolve.js";
import { CONTROL_ROLES, NAMED_BY_CONTENT, canonicalRole, roleOf, selectorForRole } from "./roles.js";
import { currentOutline, hasOutline } from "./snapshot.js";
import { contextOfElement } from "./stale-refs.js";
import { isInert, isSecretField, valueOf } from "./states.js";
import { testIdSelector } from "./test-ids.js";
import { isRendered, isSeen } from "./visibility.js";

/** @typedef {{ by: "css" | "text" | "label" | "placeholder" | "testid" | "role", value: string, name?: string | null }} PlainLocator */
/** @typedef {PlainLocator | { by: "having" | "near", locator: Locator, text: string }} Locator */
/** @typedef {Locator | { by: "nth", locator: Locator, index: number }} PickedLocator */
/** @typedef {[Element, number][]} Matches Elements, each with its match quality. */

/**
 * `best` finds the best matches, and `shown` also tells whether one is visible. The other modes assert absence, so they take every
 * match, even under `aria-hidden`: `any` keeps them all, and `noticeable` keeps those that a person may see or click.
 * @typedef {"best" | "shown" | "any" | "noticeable"} SearchMode
 */

/** How well a text matches: lower is better. */
export const MATCH = { exact: 0, ignoringCase: 1, partial: 2, none: 3 };
const MAX_LISTED = 5;

/** @param {SearchMode} search */
const isForAbsence = (search) => search === "any" || search === "noticeable";

/** @param {string} written @param {string} wanted As `comparable` gives it. */
export function matchQuality(written, wanted) {
  const text = comparable(written);
  if (text === wanted) return MATCH.exact;
  // A label's trailing colon or "required" asterisk is not part of its name.
  const [plain, asked] = [text, wanted].map((one) => one.toLowerCase().replace(/[\s:*]+$/, ""));
  if (plain === asked) return MATCH.ignoringCase;
  return plain.includes(asked) ? MATCH.partial : MATCH.none;
}

/** @param {string | undefined} last @param {string | undefined} next */
const continuesWord = (last, next) =>
  /^[\p{Script=Latin}\p{Script=Cyrillic}\p{N}]{2}$/u.test(`${last}${next}`);

/** @param {Element} outer @param {Element} inner */
const isNamedByText = (outer, inner) =>
  !CONTROL_ROLES.has(roleOf(inner)) &&
  (tagOf(inner) === "slot" ||
    tagOf(outer) === "label" ||
    (CONTROL_ROLES.has(roleOf(outer)) && NAMED_BY_CONTENT.has(roleOf(outer))));

/** The innermost elements whose text holds `wanted`. @param {string} wanted @param {boolean} asDrawn @returns {[Element, string][]} */
function elementsWithText(wanted, asDrawn) {
  /** @type {[Element, string][]} */
  const found = [];
  const needle = wanted.toLowerCase();
  /** Returns the element's text, and whether the element or a descendant has matched. @param {Element} element @returns {[string, boolean]} */
  const read = (element) => {
    const style = getComputedStyle(element);
    const { display, visibility } = style;
    if (display === "none" || matches(element, "script, style, textarea, select")) return ["", false];
    let text = matches(element, "input[type=button], input[type=submit], input[type=reset]")
      ? (element.getAttribute("value") ?? "")
      : "";
    if (asDrawn) text = transformedText(generatedText(element, "::before", true) + text, style, element);
    let foundInside = false;
    const start = found.length;
    for (const child of renderedChildren(element)) {
      if (child instanceof Text && visibility === "visible")
        text += asDrawn ? transformedText(child.data, style, element) : child.data;
      if (!(child instanceof Element)) continue;
      const [inner, matched] = read(child);
      text += inner;
      foundInside ||= matched;
    }
    if (asDrawn) text += transformedText(generatedText(element, "::after", true), style, element);
    const holdsIt =
      !foundInside && text.length >= needle.length && comparable(text).toLowerCase().includes(needle);
    // A text that is all of a control or of a slot's host locates that control or host.
    const standsFor =
      foundInside &&
      visibility === "visible" &&
      found.length === start + 1 &&
      isNamedByText(element, found[start][0]) &&
      found[start][1] === normalizeText(text);
    if (holdsIt || standsFor) found[holdsIt ? found.length : start] = [element, normalizeText(text)];
    return [display === "inline" && tagOf(element) !== "br" ? text : ` ${text} `, foundInside || holdsIt];
  };
  if (document.body) read(document.body);
  const seen = found.filter(([element]) => isSeen(element));
  // A control that is transparent until hovered can still be clicked.
  const isControl = (/** @type {Element} */ element) =>
    CONTROL_ROLES.has(roleOf(element)) && isRendered(element);
  return seen.length ? seen : found.filter(([element]) => isControl(element));
}

/** Matches the markup's text, and also the rendered text if that finds no whole match or `wantsAll` is set. @param {string} wanted @param {boolean} wantsAll @returns {Matches} */
function textMatches(wanted, wantsAll) {
  /** @param {boolean} asDrawn @returns {Matches} */
  const fitting = (asDrawn) =>
    elementsWithText(wanted, asDrawn).map(([element, text]) => [element, matchQuality(text, wanted)]);
  const best = new Map(fitting(false));
  if (!wantsAll && [...best.values()].some((fit) => fit <= MATCH.ignoringCase)) return [...best];
  for (const [element, fit] of fitting(true)) best.set(element, Math.min(fit, best.get(element) ?? fit));
  return [...best];
}

/** @param {Element} element @param {boolean} evenIfAriaHidden */
export function isExposed(element, evenIfAriaHidden) {
  return (
    [element, ...labelsOf(element)].some(isRendered) &&
    (evenIfAriaHidden || !closest(element, "[aria-hidden=true]"))
  );
}

/** Whether a person may see or click the element. A transparent control can still be clicked. @param {Element} element */
export function isNoticeable(element) {
  if (isSurelyVisible(element)) return true;
  const takesClicks = getComputedStyle(element).pointerEvents !== "none" && !isInert(element);
  return (
    CONTROL_ROLES.has(roleOf(element)) &&
    takesClicks &&
    isRendered(element) &&
    clipOf(element, false).flow !== NOWHERE
  );
}

/** @param {string} role @param {boolean} evenIfAriaHidden */
function elementsWithRole(role, evenIfAriaHidden) {
  if (role !== "clickable")
    return queryEverywhere(selectorForRole(role)).filter(
      (element) => roleOf(element) === role && isExposed(element, evenIfAriaHidden),
    );
  return currentOutline()
    .controls.filter((item) => item.role === role)
    .map(({ node }) => /** @type {Element} */ (node));
}

/** Each run of text in an element, with the run's parent element. @param {Element} element @param {[string, Element][]} runs */
export function textRuns(element, runs = []) {
  if (matches(element, "script, style, textarea, select")) return runs;
  let run = "";
  for (const child of [...renderedChildren(element), null]) {
    if (child instanceof Text) run += child.data;
    else if (!(child instanceof Comment)) {
      if (run.trim()) runs.push([normalizeText(run), element]);
      run = "";
      if (child instanceof Element) textRuns(child, runs);
    }
  }
  return runs;
}

/** @param {Matches} candidates @param {string} text @param {(element: Element) => [string, Element][]} runsOf */
export function havingText(candidates, text, runsOf = textRuns) {
  const wanted = comparable(text);
  const hasWantedText = (/** @type {string} */ run, /** @type {Element} */ holder) =>
    comparable(run) === wanted ||
    (run.length === wanted.length &&
      comparable(transformedText(run, getComputedStyle(holder), holder)) === wanted);
  return candidates.filter(([element]) =>
    runsOf(element).some(([run, holder]) => hasWantedText(run, holder) && isRendered(holder)),
  );
}

/** @param {Matches} candidates @param {string} text */
function nearText(candidates, text) {
  const wanted = comparable(text);
  const fields = queryEverywhere("input").filter(
    (field) => !isSecretField(field) && valueOf(field) === text && isRendered(field),
  );
  const holders = bestAmong([
    ...textMatches(wanted, false),
    ...fields.map((field) => /** @type {[Element, number]} */ ([field, MATCH.exact])),
  ]).best;
  // "Ada" is near neither "Adam" nor "Canada".
  const isWhole = (/** @type {Element} */ holder) =>
    fields.includes(holder) ||
    ` ${comparable(textOf(holder))} `
      .toLowerCase()
      .split(wanted.toLowerCase())
      .some(
        (before, at, parts) =>
          at + 1 < parts.length &&
          !(continuesWord(before.at(-1), wanted[0]) || continuesWord(wanted.at(-1), parts[at + 1][0])),
      );
  const fitting = candidates.filter(([element, fit]) => fit !== MATCH.none && isRendered(element));
  const near = nearTo(
    fitting.map(([element]) => element),
    holders.filter(isWhole),
  );
  return fitting.filter(([element]) => near.has(element));
}

/** The name that a role locator compares for this element. @param {Element} element @param {string} role */
export const locatorName = (element, role) =>
  nameOf(element, role).text || summaryOf(element).name || nameOf(element, role, true).text;

/** @param {Locator} locator @param {SearchMode} search @returns {Matches} */
export function candidatesFor(locator, search = "best") {
  if (isPdf() && window !== top) return [];
  if (locator.by === "having") return havingText(candidatesFor(locator.locator, search), locator.text);
  if (locator.by === "near") return nearText(candidatesFor(locator.locator, search), locator.text);
  const { by, value, name } = /** @type {PlainLocator} */ (locator);
  const [wanted, forAbsence] = [comparable(value), isForAbsence(search)];
  switch (by) {
    case "css":
    case "testid":
      try {
        const selector = by === "css" ? value : testIdSelector(value);
        return queryEverywhere(selector).map((element) => [element, MATCH.exact]);
      } catch {
        throw new Refusal(
          "INVALID_INPUT",
          "{} is not a CSS selector",
          "correct it, or use a ref from a snapshot",
          { parts: [value] },
        );
      }
    case "text":
      return textMatches(wanted, search !== "best");
    case "placeholder":
      return queryEverywhere("[placeholder], [aria-placeholder]")
        .filter((element) => isExposed(element, forAbsence))
        .map((element) => [
          element,
          matchQuality(element.getAttribute("placeholder") ?? element.ariaPlaceholder ?? "", wanted),
        ]);
    case "label": {
      const labelled = queryEverywhere(
        "input:not([type=hidden]), select, textarea, button, output, meter, progress, [aria-label], [aria-labelledby]",
      );
      return labelled
        .filter((element) => isExposed(element, forAbsence) || matches(element, "[type=file]"))
        .map((element) => [element, matchQuality(nameOf(element, roleOf(element), false).text, wanted)]);
    }
    case "role": {
      const role = canonicalRole(value);
      return elementsWithRole(role, forAbsence).map((element) => [
        element,
        name == null ? MATCH.exact : matchQuality(locatorName(element, role), comparable(name)),
      ]);
    }
  }
}

/** @param {Matches} all @param {Element[]} [within] */
export function bestAmong(all, within) {
  const candidates = all.filter(([element]) => !within || within.some((outer) => encloses(outer, element)));
  const fit = candidates.reduce((best, [, next]) => Math.min(best, next), MATCH.none);
  const best =
    fit === MATCH.none
      ? []
      : candidates.filter((candidate) => candidate[1] === fit).map(([element]) => element);
  return { fit, best };
}

/** A locator's matches. The index of `nth` is local: the engine has counted the matches in other frames. @param {PickedLocator} locator @param {SearchMode} search @param {Element[]} [within] @returns {Matches} */
function picked(locator, search, within) {
  if (locator.by !== "nth") return candidatesFor(locator, search);
  const { fit, best } = bestAmong(candidatesFor(locator.locator), within);
  const element = best.at(locator.index);
  return element ? [[element, fit]] : [];
}

/** The entry of every match. @param {PickedLocator} locator @param {Element[]} [within] */
export const locateAll = (locator, within) =>
  bestAmong(picked(locator, "best", within), within).best.map((element) => pin(element).id);

/**
 * The best matches in this document. The engine compares their quality across frames.
 * @param {PickedLocator} locator @param {Element[] | undefined} within @param {SearchMode} search
 */
export function locate(locator, within, search = "best") {
  const all = picked(locator, search, within).filter(
    ([element, fit]) => search !== "noticeable" || (fit !== MATCH.none && isNoticeable(element)),
  );
  const { fit, best } = bestAmong(all, within);
  // The agent will choose among several matches, so update the outline to give them proper refs.
  if (best.length > 1 && hasOutline()) currentOutline();
  const mentioned = best.slice(0, MAX_LISTED).map((element) => ({
    ...summaryOf(element),
    pinned: pin(element).id,
    setting: best.length > 1 ? contextOfElement(element) : "",
  }));
  return { fit, count: best.length, seen: search === "shown" && best.some(isSurelyVisible), mentioned };
}
