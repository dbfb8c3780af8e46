// What the `__svelte_meta` of Svelte 4 and 5 says about an element.

import { placeOfFunction } from "./compiled-code.js";
import { NOT_READ, plainProps } from "./props.js";
import { MAX_COMPONENTS, ownMatching, ownValue, stemOf, tagNameOf } from "./reading.js";
import { contextsOf, svelteCode, svelteProps } from "./svelte-props.js";

/** @import { Component, Framework, Internal } from "./types.js" */

/**
 * Where the component in a file is used, then where that use's component is, and so on.
 *
 * The stack also has the components that the content was only passed through, as a snippet or slot. Those end with
 * a tag that is written in the same file as the content.
 * @param {string} file @param {Internal[]} stack The blocks and component tags around an element, innermost first.
 */
function svelteUses(file, stack) {
  const uses = [];
  let inner = file;
  for (const [index, entry] of stack.entries()) {
    const isOwnTag = [stemOf(file), "svelte:self"].includes(entry.componentTag);
    if (entry.type === "component" && inner === file)
      if (isOwnTag || stack.slice(index).every((outer) => outer.file !== file)) {
        uses.push(entry);
        file = entry.file;
      }
    inner = entry.file;
  }
  return uses;
}

/**
 * The file of the `<svelte:element>` that made an element, if one did. Inside a snippet, Svelte notes the file that
 * renders the snippet instead, so the line and column are looked up in each enclosing component's code.
 * @param {Internal} meta @returns {string | undefined}
 */
function dynamicTagFile({ loc, component }) {
  if (!component || contextsOf(component, loc.file)[0] !== component) return undefined;
  const note = new RegExp(`,\\s*\\[${loc.line}, ${loc.column}\\]\\s*\\)`);
  for (let context = component; context?.function; context = context.p) {
    const code = svelteCode(context);
    if (code.includes("$.element(") && note.test(code)) return ownMatching(context.function, /^filename$/);
    // Only content that was passed in can be written further out.
    if (!/\$\.(snippet|slot)\(/.test(code)) return undefined;
  }
}

/** @param {Internal} meta @param {string} file @param {Internal[]} stack @param {Internal[]} uses @param {string[]} unknown */
function propsInMeta(meta, file, stack, uses, unknown) {
  if (!("component" in meta)) {
    unknown.push("this version of Svelte does not expose props");
    return null;
  }
  const contexts = contextsOf(meta.component, file);
  // In a component that contains itself, a snippet may come from any of the instances.
  const isAmbiguous =
    contexts.length > 1 && stack.slice(0, stack.indexOf(uses[0])).some(({ type }) => type === "render");
  const props = contexts.length && !isAmbiguous ? svelteProps(contexts[0], uses) : null;
  if (!props) unknown.push("Svelte's props cannot be read here, as when they are spread into the tag");
  else if (Object.values(props).includes(NOT_READ))
    unknown.push("Svelte computes some props on demand, and reading them would run the app's code");
  return plainProps(props);
}

/** @type {Framework} */
export const svelte = {
  name: "Svelte",

  origin(element) {
    const meta = ownValue(element, "__svelte_meta");
    if (!meta?.loc?.file) return null;
    const { line, column } = meta.loc;
    const dynamicFile = dynamicTagFile(meta);
    const file = dynamicFile ?? meta.loc.file;
    // Svelte 4, which also gives an offset as `char`, counts lines from 0.
    const place = {
      file,
      line: "char" in meta.loc ? line + 1 : line,
      column: column + 1,
      opens: dynamicFile ? "svelte:element" : tagNameOf(element),
    };

    /** @type {Internal[]} */
    const stack = [];
    for (let entry = meta.parent; entry; entry = entry.parent) stack.push(entry);
    const uses = svelteUses(file, stack);
    const unknown = "parent" in meta ? [] : ["this version of Svelte does not record a component's owners"];
    const files = [file, ...uses.map((use) => use.file)].slice(0, MAX_COMPONENTS);
    /** @type {Component[]} */
    const components = files.map((file, index) => {
      const use = uses[index];
      return {
        name: stemOf(file),
        place: use
          ? { file: use.file, line: use.line, column: use.column + 1, opens: use.componentTag }
          : null,
        props: index ? null : propsInMeta(meta, file, stack, uses, unknown),
      };
    });
    return { place, components, unknown };
  },

  handlers(element) {
    const symbol = Object.getOwnPropertySymbols(element).find((key) => key.description === "events");
    // Earlier versions of Svelte 5 keep a delegated handler in `__click`, alone or before its arguments.
    const older = Object.keys(element).filter(
      (key) => /^__[a-z]+$/.test(key) && `on${key.slice(2)}` in element,
    );
    return [
      ...Object.entries((symbol && ownValue(element, symbol)) ?? {}),
      ...older.map((key) => [key.slice(2), [ownValue(element, key)].flat()[0]]),
    ]
      .filter(([, handler]) => typeof handler === "function")
      .map(([event, handler]) => ({ event, place: placeOfFunction(handler) }));
  },
};
