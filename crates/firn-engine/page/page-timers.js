// Tracks the timers that the page starts in response to an action, such as a search field's debounce.

import { actionTime } from "./prompts.js";
import { delay } from "./timers.js";

const MOST_TIMERS = 1000;

/** @type {Map<number, { start: number, due: number }>} */
const pageTimers = new Map();

/** Handles the events that `timer-hooks.js` dispatches. @param {Event} event */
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

/** Milliseconds until the action's next timer is due. Null if there is no such timer. */
export function nextTimer() {
  const due = Math.min(...timersOfAction().map((timer) => timer.due));
  return due === Infinity ? null : Math.max(0, Math.round(due - performance.now()));
}

/** Waits for the action's timers that are due within `patience` ms of their input. Returns whether there were any. @param {number} patience */
export async function awaitTimers(patience) {
  const deadline = performance.now() + patience * 1.2;
  let hasWaited = false;
  while (performance.now() < deadline) {
    const soon = timersOfAction().filter(({ start, due }) => due - start <= patience + 20);
    if (soon.length === 0) break;
    // Wait in short steps, since the page may clear a timer meanwhile.
    await delay(Math.min(50, Math.min(...soon.map(({ due }) => due)) - performance.now()));
    hasWaited = true;
  }
  return hasWaited;
}
