// Vue records no lines. This finds the call in a compiled template that made a vnode, by ruling out all others.

import { CompiledCode, stringIn } from "./compiled-code.js";
import { typeName } from "./props.js";
import { ownValue } from "./reading.js";
import { vnodeKind } from "./vue-tree.js";

/** @import { Call, Internal } from "./types.js" */

const VNODE_CALL = /\b_create(?:Element)?(?:VNode|Block)\(/g;

/** @param {Internal} instance */
export function compiledTemplate(instance) {
  const code = typeof instance?.render === "function" ? new CompiledCode(instance.render) : null;
  return code?.syntax.includes("_openBlock(") ? code : null;
}

/** A variable of `<script setup>`, or a method. @param {Internal} instance @param {string} name */
export const vueBinding = (instance, name) =>
  ownValue(instance.devtoolsRawSetupState ?? instance.setupState, name) ??
  ownValue(instance.type.methods, name);

/** The component that a compiled expression names, if that can be told. @param {string} text @param {Internal} owner */
function componentNamed(text, owner) {
  const local = /^\$setup\["(\w+)"\]$/.exec(text);
  if (local) return vueBinding(owner, local[1]);
  const bare = (/** @type {string} */ name) => name.replace(/^_component_|[-_]/g, "").toLowerCase();
  for (const registry of [owner.type.components ?? {}, owner.appContext.components]) {
    const key = Object.keys(registry).find((key) => bare(key) === bare(text));
    if (key) return ownValue(registry, key);
  }
}

/** @param {Call} call @param {Internal} vnode */
function typeFits({ args: [first] }, vnode) {
  const { type } = vnode;
  if (first.text.startsWith("_resolveDynamicComponent")) return typeof type !== "symbol";
  if (typeof type === "string") return stringIn(first) === type;
  if (first.text === "_Fragment" || typeof type === "symbol")
    return first.text === "_Fragment" && vnodeKind(vnode) === "fgt";
  if (stringIn(first)) return false;
  if (/^_[A-Z]\w+$/.test(first.text)) return first.text === `_${typeName(type)}`;
  const named = componentNamed(first.text, vnode.ctx);
  return !named || named === type || (!!type.__hmrId && ownValue(named, "__hmrId") === type.__hmrId);
}

/**
 * @param {CompiledCode} code @param {Call} call @param {Internal} vnode
 * @param {boolean} isRoot A component's root also gets the attributes of the component's tag.
 */
function contentFits(code, { args }, vnode, isRoot) {
  const text = stringIn(args[2]);
  if (text !== undefined && text !== vnode.children) return false;
  if (!isRoot && vnode.patchFlag > 0 && vnodeKind(vnode) !== "fgt" && !args[0].text.startsWith("_resolve"))
    if (Number(args[3]?.text) !== vnode.patchFlag) return false;
  const fields = code.fields(args[1]);
  if (!fields) return true;
  const props = vnode.props ?? {};
  if (!isRoot && Object.keys(props).some((key) => !fields.has(key))) return false;
  return [...fields].every(([key, span]) => {
    if (!Object.hasOwn(props, key)) return false;
    const [written, value] = [stringIn(span), ownValue(props, key)];
    if (written === undefined || typeof value !== "string") return true;
    return isRoot ? key !== "class" || value.includes(written) : value === written;
  });
}

/**
 * The call that made the last vnode of a path, or null unless exactly one can have.
 * @param {Internal[]} path @returns {{ code: CompiledCode, call: Call } | null}
 */
export function templateCall(path) {
  const owner = path.at(-1)?.ctx;
  const code = compiledTemplate(owner);
  if (!code) return null;
  const calls = code.calls(VNODE_CALL);

  /** @type {Call[]} */
  let candidates = [];
  for (const [depth, vnode] of path.entries()) {
    const [parent, parentCalls] = [path[depth - 1], candidates];
    const isRoot = path.slice(0, depth).every((outer) => vnodeKind(outer) === "fgt");
    candidates = calls.filter(
      (call) => vnode.ctx === owner && typeFits(call, vnode) && contentFits(code, call, vnode, isRoot),
    );
    if (vnode === owner.subTree) candidates = candidates.filter((call) => !call.parent);
    // The fragment of a slot is made by no call in the template.
    else if (parentCalls.length && !isSlotFragment(parent))
      candidates = candidates.filter(
        (call) => call.parent && parentCalls.includes(call.parent) && positionFits(code, call, parent, vnode),
      );
    else if (parent?.ctx !== owner)
      candidates = candidates.filter((call) => call.parent && !stringIn(call.parent.args[0]));
  }
  return candidates.length === 1 ? { code, call: candidates[0] } : null;
}

/** @param {Internal} vnode */
export const isSlotFragment = (vnode) =>
  vnodeKind(vnode) === "fgt" && typeof vnode.key === "string" && vnode.key[0] === "_";

/** Whether a call has the vnode's index among its parent's children. @param {CompiledCode} code @param {Call} call @param {Internal} parent @param {Internal} vnode */
function positionFits(code, call, parent, vnode) {
  const children = call.parent?.args[2];
  const opening =
    children && /^(?:\[\.\.\.\(?)?_cache\[\d+\] \|\| \(_cache\[\d+\] = \[|^\[/.exec(children.text);
  if (!opening) return true;
  const { items } = code.listAt(children.start + opening[0].length - 1);
  const item = items[parent.children.indexOf(vnode)];
  return items.length === parent.children.length && item.start <= call.start && call.start < item.end;
}
