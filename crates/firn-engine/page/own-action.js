// The agent's action, from its preparation until the walk that follows it.

import { selfAndAncestors } from "./dom.js";
import { matches } from "./native.js";
import { boundEntry, currentIdentities, identityOfElement } from "./refs.js";
import { watchVisuals } from "./visual-changes.js";
import { CHECKABLE_ROLES, FIELD_ROLES, roleOf } from "./roles.js";
import { keyOfNode } from "./rows.js";
import { latestOutline } from "./snapshot.js";

/** @import { Report } from "./refs.js" */

/** @type {Report["action"]} */
let ownAction = null;

/** @param {Element | null} target Null for input at a point. */
export function noteTarget(target) {
  const outline = latestOutline();
  if (!outline) return;
  watchVisuals(target, outline.shadowRoots);
  const [entry, role] = target ? [boundEntry(target), roleOf(target)] : [undefined, ""];
  const identity = target && identityOfElement(target);
  const takesValue = FIELD_ROLES.has(role) || CHECKABLE_ROLES.has(role) || role === "option";
  // Choosing in a drop-down takes several clicks, which are one action.
  ownAction = {
    around: new Set([...(ownAction?.around ?? []), ...[...selfAndAncestors(target)].map(keyOfNode)]),
    isInput: takesValue || (target !== null && matches(target, "label, [contenteditable]")),
    isText: /^(textbox|searchbox)$/.test(role),
    section: identity?.section ?? "",
    record: identity?.kind === "row" && !identity.isInPopup ? identity.title : "",
    entry,
    menu: (entry?.item && currentIdentities().builder?.menus.groupOf(entry.item)) ?? [],
  };
}

/** Ends the current action, and returns it if it caused the changes since the last report. @param {boolean} isCause @returns {Report["action"]} */
export function takeOwnAction(isCause) {
  const action = ownAction ?? {
    around: new Set(),
    isInput: false,
    isText: false,
    section: "",
    record: "",
    entry: undefined,
    menu: [],
  };
  ownAction = null;
  return isCause ? action : null;
}
