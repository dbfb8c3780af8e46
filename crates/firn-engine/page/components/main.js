// The page's side of `firn source`. It runs in the page's own world, where frameworks keep their data, and only reads.

import { jqueryHandlers } from "./jquery.js";
import { react } from "./react.js";
import { lineageOf, ownValue, tagNameOf } from "./reading.js";
import { svelte } from "./svelte.js";
import { vue } from "./vue.js";
import { vue2 } from "./vue2.js";

/** @import { Origin } from "./types.js" */

/** Vue 3 is last, since its production build claims all that is inside an app. */
const FRAMEWORKS = [react, svelte, vue2, vue];
const NO_ORIGIN = { framework: null, place: null, components: [] };

/** @param {Element[]} lineage @returns {Origin & { framework: string | null }} */
function originOf(lineage) {
  for (const node of lineage) {
    for (const { name, origin } of FRAMEWORKS) {
      const found = origin(node);
      if (!found) continue;
      if (node === lineage[0]) return { framework: name, ...found };
      const component = found.components[0]?.name;
      const around = `a <${tagNameOf(node)}> of ${component ? `the component ${component}` : name}`;
      const sentence = `${name} has no record of this element, as with raw HTML or a widget; it is inside ${around}`;
      return { ...NO_ORIGIN, framework: name, unknown: [sentence, ...(component ? [] : found.unknown)] };
    }
  }
  const sentence = ownValue(globalThis, "__svelte")
    ? "the page uses Svelte, but this element is not Svelte's or this is a production build, which keeps no names or places"
    : "React, Vue and Svelte have no record of this element";
  return { ...NO_ORIGIN, unknown: [sentence] };
}

/** The handlers of the element, or else of the nearest ancestor that has any. @param {Element[]} lineage */
function nearestHandlers(lineage) {
  for (const node of lineage) {
    const handlers = [
      ...FRAMEWORKS.flatMap((framework) => framework.handlers(node)),
      ...jqueryHandlers(node),
    ];
    const ancestor = node === lineage[0] ? null : tagNameOf(node);
    if (handlers.length) return handlers.map((handler) => ({ ...handler, ancestor }));
  }
  return [];
}

/**
 * An element's place in the source, its components and its handlers. A place in the JSON refers to a function by
 * its index in `functions`.
 * @param {Element} element @returns {{ json: string, functions: Function[] }}
 */
export function describeSource(element) {
  const lineage = lineageOf(element);
  /** @type {string[]} */
  const failures = [];
  /** @template T @param {string} what @param {(lineage: Element[]) => T} read */
  function attempt(what, read) {
    try {
      return read(lineage);
    } catch {
      failures.push(`the ${what} cannot be read: the framework's data has a shape that firn does not know`);
    }
  }
  const origin = attempt("components", originOf) ?? { ...NO_ORIGIN, unknown: [] };
  const handlers = attempt("handlers", nearestHandlers) ?? [];
  const source = { ...origin, handlers, unknown: [...new Set(origin.unknown), ...failures] };
  /** @type {Function[]} */
  const functions = [];
  const json = JSON.stringify(source, (_, value) => {
    if (typeof value !== "function") return value;
    return functions.includes(value) ? functions.indexOf(value) : functions.push(value) - 1;
  });
  return { json, functions };
}
