// Finds the way from the root of a Vue 3 component's latest render to one of its vnodes.

import { lineageOf, ownValue, relativeOf, tagNameOf } from "./reading.js";

/** @import { Internal } from "./types.js" */

const CACHED_VNODE = -1;

/** "fgt" for a fragment, "stc" for a run of static HTML. @param {Internal} vnode */
export const vnodeKind = ({ type }) => (typeof type === "symbol" ? type.description?.slice(2) : undefined);

/** The vnode that a component or a `<Suspense>` shows. @param {Internal} vnode */
const shownVnode = (vnode) => vnode.component?.subTree ?? vnode.suspense?.activeBranch;

/** @param {Internal} vnode @returns {Node | null} */
const lastNodeOf = (vnode) =>
  shownVnode(vnode) ? lastNodeOf(shownVnode(vnode)) : (vnode.anchor ?? vnode.el);

/**
 * The vnodes from the root of the component that holds the match down to the match.
 *
 * After an update, a static vnode has no `el`, and a cached one may have that of another copy. So the DOM is
 * walked in step with the vnodes.
 * @param {Internal} root @param {(vnode: Internal, node: Node | null) => boolean} isMatch
 * @param {boolean} [entersComponents] @returns {Internal[]} Empty without a match.
 */
export function vnodePath(root, isMatch, entersComponents = false) {
  /** @param {Internal[]} vnodes @param {Node | null} next @param {Internal[]} path @returns {Internal[] | undefined} */
  function search(vnodes, next, path) {
    const isInCache = path.some((outer) => outer.patchFlag === CACHED_VNODE);
    for (const vnode of vnodes) {
      if (!vnode?.__v_isVNode) continue;
      const isShared = isInCache || vnode.patchFlag === CACHED_VNODE;
      /** @type {Node | null} */
      const node = isShared ? (next ?? vnode.el) : (vnode.el ?? next);
      const isTag = typeof vnode.type === "string";
      let last = isTag || isShared ? node : (lastNodeOf(vnode) ?? node);
      if (isMatch(vnode, node)) return [...path, vnode];
      if (vnodeKind(vnode) === "stc") {
        last = node;
        for (let count = 1; last && count < vnode.staticCount; count++) {
          last = relativeOf(last, "nextSibling");
          if (isMatch(vnode, last)) return [...path, vnode];
        }
      }
      let found;
      if (vnode.component) found = entersComponents && search([shownVnode(vnode)], node, []);
      else if (vnode.suspense) found = search([shownVnode(vnode)], node, [...path, vnode]);
      else if (Array.isArray(vnode.children)) {
        const first = node && relativeOf(node, isTag ? "firstChild" : "nextSibling");
        found = search(vnode.children, vnode.type.__isTeleport ? null : first, [...path, vnode]);
      }
      if (found) return found;
      next = last && relativeOf(last, "nextSibling");
    }
  }
  return search([root], root.el, []) ?? [];
}

/** The path to an element's vnode, or to that of the static HTML which it is part of. @param {Element} element */
export function elementPath(element) {
  const lineage = lineageOf(element);
  const depth = lineage.findIndex(
    (node) => ownValue(node, "__vueParentComponent") || ownValue(node, "__vue_app__"),
  );
  const marked = lineage[depth];
  const root = ownValue(marked, "__vueParentComponent")?.subTree ?? ownValue(marked, "_vnode");
  if (!root) return [];
  if (depth)
    return vnodePath(root, (vnode, node) => node === lineage[depth - 1] && vnodeKind(vnode) === "stc", true);
  const noted = notedVnode(element);
  return vnodePath(root, (vnode, node) => {
    if (node !== element || typeof vnode.type !== "string") return false;
    // Nodes that other code has added put the walk out of step.
    if (noted && vnode.el !== element && vnode.props?.class !== noted.props?.class) return false;
    return vnode.type.toLowerCase() === tagNameOf(element).toLowerCase();
  });
}

/** An element's own vnode. After an update, `__vnode` may be that of the component whose root it is. @param {Element} element */
export function notedVnode(element) {
  let vnode = ownValue(element, "__vnode");
  while (vnode?.component) vnode = vnode.component.subTree;
  return typeof vnode?.type === "string" ? vnode : undefined;
}
