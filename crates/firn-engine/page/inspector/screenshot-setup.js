// Makes the document look the same from one screenshot to the next.

import { allRoots, focusedElement } from "../dom.js";
import { matches, scrollOf } from "../native.js";

/** The functions that undo each change made for the screenshot. @type {(() => void)[]} */
let undoSteps = [];

/** Saves the element's scroll position, to be restored after the screenshot. @param {Element | null} element */
export function saveScroll(element) {
  if (!element) return;
  const { left, top } = scrollOf(element);
  undoSteps.push(() => element.scrollTo({ left, top, behavior: "instant" }));
}

/** Saves the page's scroll position. A full page is captured from the top, where its fixed parts belong. Returns whether it scrolled. @param {boolean} toTop */
export function keepPageScroll(toTop) {
  saveScroll(document.scrollingElement);
  const moves = toTop && (scrollX !== 0 || scrollY !== 0);
  if (moves) scrollTo({ left: 0, top: 0, behavior: "instant" });
  return moves;
}

/** Renders the content that `content-visibility: auto` skips outside the viewport. Returns whether there was any. */
export function renderSkipped() {
  const skipping = allRoots()
    .flatMap((root) => [...root.querySelectorAll("*")])
    .filter((element) => getComputedStyle(element).contentVisibility === "auto");
  for (const element of skipping) {
    const { style } = /** @type {HTMLElement} */ (element);
    const [written, hadAttribute] = [style.cssText, element.hasAttribute("style")];
    // The containment that goes with `auto` stays, so that the layout is the one that a person scrolls through.
    style.setProperty("content-visibility", "visible", "important");
    if (getComputedStyle(element).contain === "none") style.setProperty("contain", "content");
    undoSteps.push(() => {
      style.cssText = written;
      if (!hadAttribute && element.hasAttribute("style")) element.removeAttribute("style");
    });
  }
  return skipping.length > 0;
}

function hideCaret() {
  const focused = focusedElement();
  if (!focused || !matches(focused, ":read-write")) return;
  const root = /** @type {Document | ShadowRoot} */ (focused.getRootNode());
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(":read-write:not(#a#b#c) { caret-color: transparent !important }");
  root.adoptedStyleSheets.push(sheet);
  undoSteps.push(
    () => (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet)),
  );
}

/** Finishes a finite animation, and detaches an infinite one from its element. @param {Animation} animation */
function stopAnimation(animation) {
  const { playState, timeline, playbackRate, effect } = animation;
  if (playState !== "running" || !(timeline instanceof DocumentTimeline) || playbackRate === 0) return;
  if (Number.isFinite(effect?.getComputedTiming().endTime)) return animation.finish();
  if (!(effect instanceof KeyframeEffect)) return;
  // Pausing the animation would override the page's `animation-play-state` for good.
  const { target } = effect;
  effect.target = null;
  undoSteps.push(() => (effect.target = target));
}

/** @param {SVGSVGElement} svg */
function stopSvgAnimation(svg) {
  if (svg.animationsPaused() || !svg.querySelector("animate, animateTransform, animateMotion")) return;
  svg.pauseAnimations();
  svg.setCurrentTime(0);
  undoSteps.push(() => svg.unpauseAnimations());
}

/** Stops animations, hides the caret and loads lazy images. Returns what is still loading, if anything. @param {boolean} wholePage */
export function holdStill(wholePage) {
  // Fonts begin to load only once the layout needs them.
  document.documentElement?.getBoundingClientRect();
  const roots = allRoots();
  const images = roots.flatMap((root) => [...root.querySelectorAll("img")]);
  const awaited = images.filter((image) => {
    if (image.complete || !image.checkVisibility()) return false;
    const { top, bottom, left, right } = image.getBoundingClientRect();
    return wholePage || (bottom >= 0 && top <= innerHeight && right >= 0 && left <= innerWidth);
  });
  for (const image of awaited.filter(({ loading }) => loading === "lazy")) {
    image.loading = "eager";
    undoSteps.push(() => (image.loading = "lazy"));
  }
  hideCaret();
  for (const root of roots) {
    root.getAnimations().forEach(stopAnimation);
    root.querySelectorAll("svg").forEach(stopSvgAnimation);
  }
  if (document.fonts.status === "loading") return "a font";
  return awaited.length ? "an image" : null;
}

export function restorePage() {
  for (const undo of undoSteps.reverse()) undo();
  undoSteps = [];
}
