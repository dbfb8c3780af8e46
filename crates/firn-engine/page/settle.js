// Lets the page finish reacting to an action, as far as that can be seen from inside it.

import { nextFrame } from "./aim.js";
import { hasChanged, hasOutline, noteChange } from "./snapshot.js";

/** The longest that a reply waits for something to slide or fade in. */
const ANIMATION_MS = 500;
const REVEALING_PROPERTIES =
  /^(opacity|visibility|transform|translate|scale|(max)?height|left|right|top|bottom|gridTemplateRows)$/i;

let downloadAsked = false;
let edits = 0;

export const editCount = () => edits;

export function installSignals() {
  // These change what is shown without changing the DOM.
  for (const type of ["input", "change", "toggle", "transitionend", "animationend"]) {
    addEventListener(type, noteChange, { capture: true, passive: true });
  }
  addEventListener("input", () => edits++, { capture: true, passive: true });
  // The browser announces a download only later, and the reply should not miss it.
  addEventListener(
    "click",
    (event) => {
      const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
      if (link?.hasAttribute("download") && link.href)
        setTimeout(() => (downloadAsked ||= !event.defaultPrevented));
    },
    { capture: true, passive: true },
  );
  globalThis.navigation?.addEventListener(
    "navigate",
    (event) => (downloadAsked ||= event.downloadRequest !== null),
  );
}

/** @param {Animation} animation */
function revealsText({ playState, effect }) {
  if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
  const { endTime, localTime } = effect.getComputedTiming();
  const endsSoon = Number(endTime) - Number(localTime) <= ANIMATION_MS;
  const reveals = effect
    .getKeyframes()
    .some((frame) => Object.keys(frame).some((name) => REVEALING_PROPERTIES.test(name)));
  return (
    endsSoon &&
    reveals &&
    Boolean(effect.target?.textContent.trim()) &&
    !effect.target?.matches("a, button, label")
  );
}

/**
 * Waits for the tasks that the action queued. Returns whether it asked for a download.
 * @param {boolean} expectsChange Also waits for a frame if nothing has changed yet, since some pages draw only then.
 */
export async function quiesce(expectsChange) {
  await new Promise((resolve) => setTimeout(resolve));
  if (expectsChange && hasOutline() && !hasChanged()) await nextFrame();
  if (hasChanged())
    await Promise.allSettled(
      document
        .getAnimations()
        .filter(revealsText)
        .map(({ finished }) => finished),
    );
  const asked = downloadAsked;
  downloadAsked = false;
  return asked;
}
