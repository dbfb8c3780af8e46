// Insights about layout, style and input.

import { callFrame, largestFirst, micros, ms, quote } from "./format.js";
import { describeParts, inpParts } from "./metrics.js";
import { describeShifts } from "./shifts.js";

/** @type {Record<string, import("./insights.js").Insight>} */
export const RENDERING_INSIGHTS = {
  CLSCulprits: {
    meaning: "CLS adds up the worst burst of content moving without the user's input.",
    advice:
      "Reserve space for images, frames and late content, and animate with transform. Good is up to 0.1.",
    evidence: describeShifts,
  },
  DOMSize: {
    meaning: "The more elements a page has, the longer each style and layout pass takes.",
    advice: "Render only what is in view, flatten the nesting, or use content-visibility.",
    missing: (model) => !model.maxDOMStats && !model.largeUpdates.length && "no layout was recorded",
    evidence(model) {
      const { totalElements, maxDepth, maxChildren } = model.maxDOMStats?.args.data ?? {};
      return [
        totalElements && `${totalElements} elements`,
        ...model.largeUpdates.map((/** @type {any} */ { event, size, duration }) => {
          const work = event.name === "Layout" ? `layout of ${size} boxes` : `styling of ${size} elements`;
          return `${work} took ${ms(duration)}`;
        }),
        maxDepth && `deepest: ${quote(maxDepth.nodeName)} at depth ${maxDepth.depth}`,
        maxChildren && `most children: ${quote(maxChildren.nodeName)} with ${maxChildren.numChildren}`,
      ];
    },
  },
  ForcedReflow: {
    meaning: "A script that reads sizes or positions after changing the page has to wait for a layout.",
    advice: "Do all the reads before the writes, or move the writes into requestAnimationFrame.",
    evidence: ({ aggregatedBottomUpData, topLevelFunctionCallData: entry }) => [
      ...largestFirst(aggregatedBottomUpData, (/** @type {any} */ call) => call.totalTime).map(
        ({ bottomUpData, totalTime }) => `${callFrame(bottomUpData ?? {})} ${micros(totalTime)}`,
      ),
      entry && `mostly under ${callFrame(entry.topLevelFunctionCall)}`,
    ],
  },
  INPBreakdown: {
    meaning: "INP is the time from the slowest click, tap or key press to the next paint.",
    advice:
      "Shorten the longest part: input delay by splitting long tasks, processing with lighter handlers, " +
      "presentation delay with smaller updates. Good is up to 200ms.",
    missing: (model) => !model.longestInteractionEvent && "no interaction was recorded",
    evidence: ({ longestInteractionEvent: interaction }) => [
      `${micros(interaction.dur)} ${quote(interaction.type)}`,
      ...describeParts(inpParts(interaction)),
    ],
  },
  SlowCSSSelector: {
    meaning: "Selectors that are tried against many elements slow every style pass.",
    advice: "End them with a class or an id, and avoid universal and sibling combinators.",
    missing: (model) =>
      !model.topSelectorMatchAttempts && "the trace has no selector stats (record with --detailed)",
    evidence: ({ topSelectorElapsedMs: slowest, topSelectorMatchAttempts: mostTried, ...total }) => [
      slowest && `slowest: ${quote(slowest.selector)} ${(slowest["elapsed (us)"] / 1000).toFixed(1)}ms`,
      `most tried: ${quote(mostTried.selector)} ${mostTried.match_attempts} times`,
      `in all: ${ms(total.totalElapsedMs)}, ${total.totalMatchAttempts} attempts, ${total.totalMatchCount} matches`,
    ],
  },
  Viewport: {
    meaning: "Without a mobile viewport, a phone delays each tap by up to 300ms in case it is a double tap.",
    advice: 'Add <meta name="viewport" content="width=device-width, initial-scale=1">.',
    missing({ mobileOptimized, viewportEvent }) {
      if (mobileOptimized === null) return "no frame was drawn";
      // Chrome counts every desktop window as fit for phones.
      return mobileOptimized && !viewportEvent && "only a page load with mobile emulation shows this";
    },
    evidence: ({ viewportEvent: event }) => [
      event ? `the viewport is ${quote(event.args.data.content)}` : "no viewport meta tag was seen",
    ],
  },
};
