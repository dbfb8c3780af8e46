// Tracks which fields receive typed keys, and blocks the keys that no field would receive.

import { focusedElement } from "./dom.js";
import { takesText } from "./fields.js";
import { textOf } from "./native.js";
import { valueOf } from "./states.js";

/** A key that comes this long after the previous one is not from the engine. */
const KEY_GAP_MS = 2000;

/** @type {Set<Element>} */
let receivers = new Set();
let lostKeys = 0;
let lastKeyAt = 0;

/** @param {KeyboardEvent} event */
function followKey(event) {
  if (!event.isTrusted) return;
  if (event.timeStamp - lastKeyAt > KEY_GAP_MS) return stopFollowingKeys();
  lastKeyAt = performance.now();
  const field = focusedElement();
  if (field && (takesText(field) || field.role === "spinbutton" || field instanceof HTMLSelectElement))
    return void receivers.add(field);
  // Outside a field, the key would press a button or count as a shortcut.
  lostKeys++;
  event.stopImmediatePropagation();
  event.preventDefault();
}

export const stopFollowingKeys = () => removeEventListener("keydown", followKey, { capture: true });

/** @param {boolean} follows */
export function beginTyping(follows) {
  [receivers, lostKeys, lastKeyAt] = [new Set(), 0, performance.now()];
  if (follows) addEventListener("keydown", followKey, { capture: true });
}

export const keyTrail = () => ({
  lost: lostKeys,
  values: [...receivers].map((field) =>
    field.isConnected ? (field.role === "spinbutton" && textOf(field)) || valueOf(field) : null,
  ),
});
