// Locators. They match whole names, so that "Delete" never finds "Delete account".

import { encloses, labelsOf, queryEverywhere, renderedChildren, squash } from "./dom.js";
import { nameOf } from "./names.js";
import { closest, matches, tagOf } from "./native.js";
import { boundEntry, pin } from "./refs.js";
import { Refusal, mention } from "./resolve.js";
import { CONTROL_ROLES, NAMED_BY_CONTENT, canonicalRole, roleOf } from "./roles.js";
import { currentOutline, hasOutline } from "./snapshot.js";
import { isRendered, isSeen } from "./visibility.js";

/** @typedef {{ by: "css" | "text" | "label" | "testid" | "role", value: string, name?: string | null }} PlainLocator */
/** @typedef {PlainLocator | { by: "having", locator: Locator, text: string }} Locator */
/** @typedef {[Element, number][]} Fitting Elements, each with how well it fits. */

/** How well a text fits: lower is better. */
export const FITS = { exactly: 0, butForCase: 1, inPart: 2, not: 3 };
const MENTIONED = 5;

/** @param {string} text @param {string} wanted */
function fitOf(text, wanted) {
  if (text === wanted) return FITS.exactly;
  // A label's colon and its mark for "required" are not part of what people call it.
  const [plain, asked] = [text, wanted].map((one) => one.toLowerCase().replace(/[\s:*]+$/, ""));
  if (plain === asked) return FITS.butForCase;
  return plain.includes(asked) ? FITS.inPart : FITS.not;
}

/** @param {Element} outer @param {Element} inner */
const isNamedByText = (outer, inner) =>
  !CONTROL_ROLES.has(roleOf(inner)) &&
  (tagOf(inner) === "slot" ||
    tagOf(outer) === "label" ||
    (CONTROL_ROLES.has(roleOf(outer)) && NAMED_BY_CONTENT.has(roleOf(outer))));

/** The innermost elements whose text holds `wanted`. @param {string} wanted @returns {[Element, string][]} */
function elementsWithText(wanted) {
  /** @type {[Element, string][]} */
  const found = [];
  const needle = wanted.toLowerCase();
  /** Returns the element's text, and whether something in it was already found. @param {Element} element @returns {[string, boolean]} */
  const read = (element) => {
    const { display, visibility } = getComputedStyle(element);
    if (display === "none" || matches(element, "script, style, textarea, select")) return ["", false];
    let text = matches(element, "input[type=button], input[type=submit], input[type=reset]")
      ? (element.getAttribute("value") ?? "")
      : "";
    let foundInside = false;
    const start = found.length;
    for (const child of renderedChildren(element)) {
      if (child instanceof Text && visibility === "visible") text += child.data;
      if (!(child instanceof Element)) continue;
      const [inner, matched] = read(child);
      text += inner;
      foundInside ||= matched;
    }
    const holdsIt =
      !foundInside && text.length >= needle.length && squash(text).toLowerCase().includes(needle);
    // The control whose whole text it is, or the host of a slot, is what a person means by it.
    const standsFor =
      foundInside &&
      visibility === "visible" &&
      found.length === start + 1 &&
      isNamedByText(element, found[start][0]) &&
      found[start][1] === squash(text);
    if (holdsIt || standsFor) found[holdsIt ? found.length : start] = [element, squash(text)];
    return [display === "inline" && tagOf(element) !== "br" ? text : ` ${text} `, foundInside || holdsIt];
  };
  if (document.body) read(document.body);
  const seen = found.filter(([element]) => isSeen(element));
  // A control that is transparent until the pointer comes can be clicked all the same.
  const isControl = (/** @type {Element} */ element) =>
    CONTROL_ROLES.has(roleOf(element)) && isRendered(element);
  return seen.length ? seen : found.filter(([element]) => isControl(element));
}

/** @param {Element} element */
function isExposed(element) {
  return [element, ...labelsOf(element)].some(isRendered) && !closest(element, "[aria-hidden=true]");
}

/** @param {string} role */
function elementsWithRole(role) {
  if (role !== "clickable")
    return queryEverywhere("*").filter((element) => roleOf(element) === role && isExposed(element));
  return currentOutline()
    .controls.filter((item) => item.role === role)
    .map(({ node }) => /** @type {Element} */ (node));
}

/** Each run of text in an element, with the element whose own it is. @param {Element} element @param {[string, Element][]} runs */
export function textRuns(element, runs = []) {
  if (matches(element, "script, style, textarea, select")) return runs;
  let run = "";
  for (const child of [...renderedChildren(element), null]) {
    if (child instanceof Text) run += child.data;
    else if (!(child instanceof Comment)) {
      if (run.trim()) runs.push([squash(run), element]);
      run = "";
      if (child instanceof Element) textRuns(child, runs);
    }
  }
  return runs;
}

/** @param {Fitting} candidates @param {string} text @param {(element: Element) => [string, Element][]} runsOf */
export function havingText(candidates, text, runsOf = textRuns) {
  const wanted = squash(text);
  return candidates.filter(([element]) =>
    runsOf(element).some(([run, holder]) => run === wanted && isRendered(holder)),
  );
}

/** The name by which a role locator knows it. @param {Element} element @param {string} role */
export const locatorName = (element, role) =>
  nameOf(element, role).text || mention(element).name || nameOf(element, role, true).text;

/** @param {Locator} locator @returns {Fitting} */
export function candidatesFor(locator) {
  if (locator.by === "having") return havingText(candidatesFor(locator.locator), locator.text);
  const { by, value, name } = locator;
  const wanted = squash(value);
  switch (by) {
    case "css":
    case "testid":
      try {
        const selector = by === "css" ? value : `[data-testid="${CSS.escape(value)}"]`;
        return queryEverywhere(selector).map((element) => [element, FITS.exactly]);
      } catch {
        throw new Refusal(
          "INVALID_INPUT",
          "{} is not a CSS selector",
          "correct it, or use a ref from a snapshot",
          { parts: [value] },
        );
      }
    case "text":
      return elementsWithText(wanted).map(([element, text]) => [element, fitOf(text, wanted)]);
    case "label": {
      const labelled = queryEverywhere(
        "input:not([type=hidden]), select, textarea, button, output, meter, progress, [aria-label], [aria-labelledby]",
      );
      return labelled
        .filter((element) => isExposed(element) || matches(element, "[type=file]"))
        .map((element) => [element, fitOf(nameOf(element, roleOf(element), false).text, wanted)]);
    }
    case "role": {
      const role = canonicalRole(value);
      return elementsWithRole(role).map((element) => [
        element,
        name == null ? FITS.exactly : fitOf(locatorName(element, role), squash(name)),
      ]);
    }
  }
}

/** @param {Fitting} all @param {Element[]} [within] */
export function bestAmong(all, within) {
  const candidates = all.filter(([element]) => !within || within.some((outer) => encloses(outer, element)));
  const fit = candidates.reduce((best, [, next]) => Math.min(best, next), FITS.not);
  const best =
    fit === FITS.not
      ? []
      : candidates.filter((candidate) => candidate[1] === fit).map(([element]) => element);
  return { fit, best };
}

/** The entry of every match. @param {Locator} locator @param {Element[]} [within] */
export const locateAll = (locator, within) =>
  bestAmong(candidatesFor(locator), within).best.map((element) => pin(element).id);

/**
 * The elements that fit best. The engine compares the fit across frames.
 * @param {Locator} locator @param {Element[]} [within]
 */
export function locate(locator, within) {
  const { fit, best } = bestAmong(candidatesFor(locator), within);
  // The agent will choose among several, and should get refs that keep their meaning.
  if (best.length > 1 && hasOutline()) currentOutline();
  const mentioned = best.slice(0, MENTIONED).map((element) => ({
    ...mention(element),
    pinned: pin(element).id,
    row: boundEntry(element)?.meaning?.texts.join(" ") ?? "",
  }));
  return { fit, count: best.length, seen: best.some(isSeen), mentioned };
}
