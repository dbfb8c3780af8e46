// The app's functions behind the listeners that Vue 3 adds.

import { placeOfFunction } from "./compiled-code.js";
import { codeOf, ownMatching, ownValue } from "./reading.js";
import { templateCall, vueBinding } from "./vue-template.js";
import { elementPath, notedVnode } from "./vue-tree.js";

/** @import { Handler, Internal, Place } from "./types.js" */

/** Whether `withModifiers` or `withKeys` made this function. @param {Function} handler */
const isModifierGuard = (handler) => /modifierGuards\[|\("key" in event\)/.test(codeOf(handler));

/** Vue caches each guard on the function that it guards. @param {Internal} inner @param {Function} guard @returns {boolean} */
const isGuardedBy = (inner, guard) =>
  typeof inner === "function" &&
  ["_withMods", "_withKeys"]
    .flatMap((cache) => Object.values(ownValue(inner, cache) ?? {}))
    .some((outer) => outer === guard || isGuardedBy(outer, guard));

/** @param {Function} handler @param {Element} element @param {string} key @returns {Place | null} */
function vueHandlerPlace(handler, element, key) {
  const owner = notedVnode(element)?.ctx;
  if (!owner) return placeOfFunction(handler);
  if (!isModifierGuard(handler)) {
    // The compiler wraps a method's name in a function that calls it.
    const name = /^\(\.\.\.args\) => \(?(?:\$setup|\$options)\.([\w$]+) &&/.exec(codeOf(handler))?.[1];
    const method = name && owner.renderCache?.includes(handler) && vueBinding(owner, name);
    return placeOfFunction(typeof method === "function" ? method : handler);
  }
  const names = Object.keys(owner.devtoolsRawSetupState ?? {});
  const inner = names.map((name) => vueBinding(owner, name)).find((value) => isGuardedBy(value, handler));
  if (inner) return placeOfFunction(inner);
  // An inline handler is hidden in the guard's closure, but it is written in the element's tag.
  const found = templateCall(elementPath(element));
  const field = found?.code.fields(found.call.args[1])?.get(key);
  if (!found || !field) return owner.type.__file ? { file: owner.type.__file } : null;
  return found.code.placeAt(field.start, owner.type.__file);
}

/** @param {Element} element @returns {Handler[]} */
export function vueHandlers(element) {
  return Object.entries(ownMatching(element, /^_vei$/) ?? {}).flatMap(([key, invoker]) => {
    const name = key.replace(/^on:?|(?:Once|Passive|Capture)+$/g, "");
    const event = key[2] === ":" ? name : name.replace(/\B[A-Z]/g, "-$&").toLowerCase();
    return [invoker?.value].flat().flatMap((handler) => {
      const place = typeof handler === "function" && vueHandlerPlace(handler, element, key);
      return place ? [{ event, place }] : [];
    });
  });
}
