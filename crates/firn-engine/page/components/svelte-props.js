// Reads props from the component context that recent versions of Svelte 5 attach to an element.
//
// Svelte compiles a changing prop to a getter. One is called only if its text shows that it just reads a variable
// or a piece of state. Any other could run the app's code, as reading a `$derived` does.

import { NOT_READ } from "./props.js";
import { codeOf, ownMatching, ownValue } from "./reading.js";

/** @import { Internal } from "./types.js" */

/** The contexts of a file's instances, from this context outward. @param {Internal} context @param {string} file */
export function contextsOf(context, file) {
  const contexts = [];
  for (; context; context = context.p)
    if (context.function && ownMatching(context.function, /^filename$/) === file) contexts.push(context);
  return contexts;
}

/** The compiled code of a context's component, which hot reloading wraps. @param {Internal} context */
export const svelteCode = (context) => codeOf(ownMatching(context.function, /^hmr$/)?.fn ?? context.function);

/** Whether a signal is state or the item of an `{#each}`. @param {string} name @param {string} code */
function isStoredSignal(name, code) {
  const declarations = [...code.matchAll(new RegExp(`\\b(?:let|const|var) ${name} = (.*)`, "g"))];
  if (!declarations.length) return new RegExp(`\\(\\$\\$anchor, (?:[\\w$]+, )?${name}[,)]`).test(code);
  return declarations.every(([, value]) => /^(?:\$\.tag\(\s*)?\$\.(?:state|mutable_source)\(/.test(value));
}

/**
 * The props of a component instance, or null if listing them would run the app's code.
 * @param {Internal} context @param {Internal[]} uses Where the component and then each of its owners is used.
 * @returns {Record<string, unknown> | null}
 */
export function svelteProps(context, [use, ...outerUses]) {
  const owner = use && contextsOf(context.p, use.file)[0];
  if (use && !owner) return null;
  const code = owner ? svelteCode(owner) : "";
  // Spread props are a proxy that evaluates each spread expression.
  const end = code.search(new RegExp(`["']component["'],\\s*[\\w$]+,\\s*${use?.line},\\s*${use?.column}\\b`));
  if (use && end < 0) return null;
  const spreads = [...code.slice(0, end).matchAll(/([\w$]+)\(\s*[\w$]+,\s*\$\.spread_props\(/g)];
  const tag = use?.componentTag?.replace(/\W/g, "_");
  if (spreads.some(([, callee]) => callee.startsWith(tag) || callee.startsWith("$$"))) return null;

  /** @param {string} key */
  function read(key) {
    const { get, value } = Object.getOwnPropertyDescriptor(context.s, key) ?? {};
    if (!get) return value;
    const body = /^get [^(]+\(\) \{\s*return (.*);\s*\}$/.exec(codeOf(get))?.[1] ?? "";
    const passedOn = /^\$\$props\.(\w+)$/.exec(body)?.[1];
    if (passedOn) {
      const outer = owner && svelteProps(owner, outerUses);
      return outer ? outer[passedOn] : NOT_READ;
    }
    const signal = /^\$\.get\((\w+)\)$/.exec(body)?.[1];
    return /^[\w$]+$/.test(body) || (signal && isStoredSignal(signal, code)) ? get() : NOT_READ;
  }
  const keys = Object.keys(ownValue(context, "s") ?? {}).filter((key) => !key.startsWith("$$"));
  return Object.fromEntries(keys.map((key) => [key, read(key)]));
}
