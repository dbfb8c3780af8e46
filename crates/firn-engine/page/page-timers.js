// The timers that the page has started in answer to an action, as a search does that waits for the typing to pause.

import { actionTime } from "./prompts.js";
import { delay } from "./timers.js";

const MOST_TIMERS = 1000;

/** @type {Map<number, { start: number, due: number }>} */
const pageTimers = new Map();

/** Hears `timer-hooks.js`. @param {Event} event */
function onTimer(event) {
  event.stopImmediatePropagation();
  const [id, start, due] = String(event instanceof CustomEvent && event.detail)
    .split(",")
    .map(Number);
  if (due && pageTimers.size < MOST_TIMERS) pageTimers.set(id, { start, due });
  else pageTimers.delete(id);
}

export const watchTimers = () => addEventListener("firn-timer", onTimer, { capture: true });

const timersOfAction = () => [...pageTimers.values()].filter(({ start }) => start >= actionTime());

/** In how many milliseconds the next of them is due. Null if there is none. */
export function nextTimer() {
  const due = Math.min(...timersOfAction().map((timer) => timer.due));
  return due === Infinity ? null : Math.max(0, Math.round(due - performance.now()));
}

/** Waits for those that are due within `patience` of the input that began them. Returns whether there were any. @param {number} patience */
export async function awaitTimers(patience) {
  const deadline = performance.now() + patience * 1.2;
  let hasWaited = false;
  while (performance.now() < deadline) {
    const soon = timersOfAction().filter(({ start, due }) => due - start <= patience + 20);
    if (soon.length === 0) break;
    // A timer may be cleared meanwhile.
    await delay(Math.min(50, Math.min(...soon.map(({ due }) => due)) - performance.now()));
    hasWaited = true;
  }
  return hasWaited;
}
