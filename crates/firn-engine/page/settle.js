// Waits for the page to finish reacting to an action, as far as a script in the page can tell.

import { matches, textOf } from "./native.js";
import { nextTimer } from "./page-timers.js";
import { permissionsChecked } from "./prompts.js";
import { tweenedElements } from "./visual-changes.js";
import { hasChanged, hasOutline, noteChange, noteEdit } from "./snapshot.js";
import { delay, nextFrame } from "./timers.js";

/** The longest that a reply waits for something to slide or fade in. */
const ANIMATION_MS = 500;
const TWEEN_STEP_MS = 40;
const START_UP_MS = 200;
const LARGE_PAGE = 300;
const REVEALING_PROPERTIES =
  /^(opacity|visibility|transform|translate|scale|(max)?height|left|right|top|bottom|gridTemplateRows)$/i;

let downloadAsked = false;
let edits = 0;

export const editCount = () => edits;

export function installSignals() {
  // These events change what is shown without changing the DOM.
  for (const type of ["toggle", "transitionend", "animationend"]) {
    addEventListener(type, noteChange, { capture: true, passive: true });
  }
  const onEdit = (/** @type {Event} */ { type, isTrusted }) => {
    if (type === "input") edits++;
    // The browser's own change event only repeats the input event before it.
    if (type === "input" || !isTrusted) noteEdit();
  };
  for (const type of ["input", "change"]) addEventListener(type, onEdit, { capture: true, passive: true });
  // Note download clicks here: the browser announces a download only later, and the reply should not miss it.
  addEventListener(
    "click",
    (event) => {
      const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
      if (link?.hasAttribute("download") && link.href)
        delay(0).then(() => (downloadAsked ||= !event.defaultPrevented));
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
  const { target } = effect;
  if (!endsSoon || !reveals || !target || matches(target, "a, button, label")) return false;
  // A dialog may be shown only once its backdrop has faded in.
  return textOf(target).trim() !== "" || target.clientHeight >= innerHeight;
}

/** Waits for fonts and idle time, since a large page goes on laying itself out after its load event. */
async function startUp() {
  await Promise.race([
    delay(START_UP_MS),
    document.fonts.ready.then(() => new Promise((resolve) => requestIdleCallback(resolve))),
  ]);
}

async function awaitTweens() {
  const elements = tweenedElements();
  const styles = () => String(elements.map((element) => element.getAttribute("style")));
  const deadline = performance.now() + ANIMATION_MS * 1.3;
  for (let before = ""; styles() !== before && performance.now() < deadline;) {
    before = styles();
    await delay(TWEEN_STEP_MS);
  }
}

export const isLarge = () => document.getElementsByTagName("*").length >= LARGE_PAGE;

/** @param {"tasks" | "frame" | "startUp"} pause */
export async function quiesce(pause) {
  if (pause === "frame") await nextFrame();
  const large = pause === "startUp" && isLarge();
  if (large) await startUp();
  await delay(0);
  await permissionsChecked();
  for (const deadline = performance.now() + ANIMATION_MS / 2; hasChanged() && performance.now() < deadline;) {
    const revealing = document.getAnimations().filter(revealsText);
    if (revealing.length === 0) break;
    await Promise.allSettled(revealing.map(({ finished }) => finished));
    await nextFrame();
  }
  await awaitTweens();
  const download = downloadAsked;
  downloadAsked = false;
  return { download, large, timer: nextTimer(), unchanged: hasOutline() && !hasChanged() };
}
