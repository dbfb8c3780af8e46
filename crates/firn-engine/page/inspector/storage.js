// Local and session storage.

import { Refusal } from "../resolve.js";

/** @param {boolean} isSession */
function areaOf(isSession) {
  try {
    return isSession ? sessionStorage : localStorage;
  } catch {
    throw new Refusal("UNSUPPORTED", "this page has no storage", "open a page of the site first");
  }
}

/** @param {boolean} isSession */
export function readStorage(isSession) {
  const area = areaOf(isSession);
  const names = Array.from({ length: area.length }, (_, index) => area.key(index) ?? "").sort();
  return names.map((name) => ({ name, value: area.getItem(name) }));
}

/** Sets an item, removes it if `value` is null, or clears all if `name` is null. Returns how many items changed.
 * @param {boolean} isSession @param {string | null} name @param {string | null} value */
export function changeStorage(isSession, name, value) {
  const area = areaOf(isSession);
  const before = area.length;
  try {
    if (name === null) area.clear();
    else if (value === null) area.removeItem(name);
    else area.setItem(name, value);
  } catch {
    throw new Refusal("VALUE_REJECTED", "the storage is full", "remove something with firn storage-clear");
  }
  return value === null ? before - area.length : 1;
}
