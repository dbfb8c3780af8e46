// What Vue 2's vnodes say about an element.

import { placeOfFunction } from "./compiled-code.js";
import { plainProps, typeName } from "./props.js";
import { MAX_COMPONENTS, codeOf, lineageOf, ownValue } from "./reading.js";

/** @import { Component, Framework, Internal } from "./types.js" */

/** @param {Internal} vnode @param {Element} element @returns {Internal} */
function vue2Search(vnode, element) {
  if (vnode?.componentInstance)
    return vnode.elm === element && vue2Search(vnode.componentInstance._vnode, element);
  if (vnode?.elm === element) return vnode;
  for (const child of vnode?.children ?? []) {
    const found = vue2Search(child, element);
    if (found) return found;
  }
}

/** @param {Element} element */
function vue2Vnode(element) {
  let instance = lineageOf(element)
    .map((node) => ownValue(node, "__vue__"))
    .find(Boolean);
  // Components that only wrap another share its root element.
  while (instance?._vnode?.componentInstance) instance = instance._vnode.componentInstance;
  return vue2Search(instance?._vnode, element);
}

/** @param {Internal} instance */
const vue2Place = (instance) => (instance?.$options.__file ? { file: instance.$options.__file } : null);

/** @type {Framework} */
export const vue2 = {
  name: "Vue",

  origin(element) {
    const owner = vue2Vnode(element)?.context;
    if (!owner) return null;
    // Only a development build renders through a proxy.
    if (owner._renderProxy === owner) {
      const unknown = ["this is a production build of Vue, which keeps no files or places"];
      return { place: null, components: [], unknown };
    }
    /** @type {Component[]} */
    const components = [];
    for (
      let instance = owner;
      instance && components.length < MAX_COMPONENTS;
      instance = instance.$vnode?.context
    ) {
      components.push({
        name: typeName(instance.constructor.options) ?? (instance.$parent ? "Anonymous" : "Root"),
        place: vue2Place(instance.$vnode?.context),
        props: components.length ? null : plainProps(instance.$options.propsData ?? {}),
      });
    }
    return { place: vue2Place(owner), components, unknown: ["Vue 2 records no lines"] };
  },

  handlers(element) {
    const vnode = vue2Vnode(element);
    const { render, __file } = vnode?.context?.$options ?? {};
    // Vue 2's compiled templates have no source map.
    const fileOf = (/** @type {Function} */ handler) =>
      render && codeOf(render).includes(codeOf(handler)) ? __file : undefined;
    return Object.entries(vnode?.data?.on ?? {}).flatMap(([key, invoker]) =>
      [invoker?.fns]
        .flat()
        .filter((handler) => typeof handler === "function")
        .map((handler) => ({
          event: key.replace(/^[&~!]+/, ""),
          place: { ...placeOfFunction(handler), file: fileOf(handler) },
        })),
    );
  },
};
