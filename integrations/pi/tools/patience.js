// One time limit for a tool that takes several commands.

import { setTimeout as pause } from "node:timers/promises";

const POLL_MS = 100;

/** Returns a function that gives the milliseconds left, and at least 1. @param {number} timeoutMs */
export function countdown(timeoutMs) {
  const deadline = performance.now() + timeoutMs;
  return () => Math.max(1, Math.ceil(deadline - performance.now()));
}

/**
 * Repeats `look` until it gives something. `undefined` if the time runs out.
 * @template T @param {() => number} left @param {() => Promise<T | undefined>} look
 */
export async function poll(left, look) {
  for (;;) {
    const found = await look();
    if (found !== undefined || left() <= POLL_MS) return found;
    await pause(POLL_MS);
  }
}
