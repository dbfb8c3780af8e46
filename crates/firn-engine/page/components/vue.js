// What Vue 3's vnodes say about an element.

import { plainProps, typeName } from "./props.js";
import { MAX_COMPONENTS, lineageOf, ownValue } from "./reading.js";
import { vueHandlers } from "./vue-handlers.js";
import { compiledTemplate, isSlotFragment, templateCall } from "./vue-template.js";
import { elementPath, notedVnode, vnodePath } from "./vue-tree.js";

/** @import { Component, Framework, Internal, Place } from "./types.js" */

/**
 * The owner of a static vnode that was made outside any render, as before Vue 3.5. It follows from the nearest
 * vnode above that has an owner.
 * @param {Internal[]} path
 */
function hoistedOwner(path) {
  const outer = path.findLast((vnode) => vnode.ctx);
  if (!outer || !compiledTemplate(outer.ctx)) return null;
  if (!isSlotFragment(outer)) return outer.ctx;
  const isFilled = outer.ctx.slots[outer.key.slice(1)];
  return isFilled ? outer.ctx.vnode.ctx : outer.ctx;
}

/** @param {Internal} owner @param {Internal[]} path @returns {Place | null} */
function vuePlace(owner, path) {
  const file = owner?.type.__file;
  if (!file) return null;
  const found = templateCall(path);
  return found?.code.placeAt(found.call.start, file) ?? { file };
}

/** @param {Internal} instance @returns {Component[]} */
function vueComponents(instance) {
  const components = [];
  for (; instance && components.length < MAX_COMPONENTS; instance = instance.vnode.ctx) {
    const path = instance.parent
      ? vnodePath(instance.parent.subTree, (vnode) => vnode.component === instance)
      : [];
    components.push({
      name: typeName(instance.type) ?? "Anonymous",
      place: vuePlace(instance.vnode.ctx, path),
      props: components.length ? null : plainProps(instance.props),
    });
  }
  return components;
}

/** @type {Framework} */
export const vue = {
  name: "Vue",

  origin(element) {
    const path = elementPath(element);
    const vnode = path.at(-1) ?? notedVnode(element);
    const app = lineageOf(element)
      .slice(1)
      .map((node) => ownValue(node, "__vue_app__"))
      .find(Boolean);
    // Only a development build keeps the app's root instance.
    if (app && !app._instance && !ownValue(element, "__vnode")) {
      const unknown = ["this is inside a production build of Vue, which keeps no files or places"];
      return { place: null, components: [], unknown };
    }
    if (!vnode) return null;

    const holder = ownValue(element, "__vueParentComponent");
    const owner = vnode.ctx ?? hoistedOwner(path);
    if (!owner) {
      const name = typeName(holder?.type) ?? "an unnamed component";
      const unknown = [`Vue does not record which component wrote this tag; it is shown inside ${name}`];
      return { place: null, components: [], unknown };
    }
    const place = vuePlace(owner, path);
    const unknown = [];
    if (!place) unknown.push("Vue has no file for this component, as in a library or outside a .vue file");
    else if (!("line" in place))
      unknown.push("Vue records no lines, and this tag cannot be singled out in the compiled template");
    return { place, components: vueComponents(owner), unknown };
  },

  handlers: vueHandlers,
};
