// Insights about what a page fetches.

import { bytes, largestFirst, micros, ms, quote, requestUrl, url } from "./format.js";
import { describeParts, lcpParts } from "./metrics.js";

const NO_LOAD = "this part of the trace has no page load";
const NO_SOURCES = "the trace has no script sources (record with --detailed)";

/** @type {Record<string, string>} */
const IMAGE_FAULTS = {
  ADJUST_COMPRESSION: "compress it more",
  MODERN_FORMAT_OR_COMPRESSION: "use WebP or AVIF",
  VIDEO_FORMAT: "use a video instead of a GIF",
};

/** @param {any} optimization */
function describeImageFault({ type, fileDimensions: file, displayDimensions: shown }) {
  return IMAGE_FAULTS[type] ?? `${file.width}x${file.height} shown at ${shown.width}x${shown.height}`;
}

/** @param {any[]} nodes @param {string[]} path @returns {{time: number, path: string[]}[]} */
function requestChains(nodes, path) {
  return nodes.flatMap((node) => {
    const here = [...path, requestUrl(node.request)];
    const time = node.timeFromInitialRequest;
    return node.children.length ? requestChains(node.children, here) : { time, path: here };
  });
}

/** @param {any} trace @param {string} field */
const anyScriptHas = (trace, field) => trace.data.Scripts.scripts.some((/** @type {any} */ s) => s[field]);

/** @type {Record<string, import("./insights.js").Insight>} */
export const LOADING_INSIGHTS = {
  Cache: {
    meaning: "Static files with a short cache lifetime are downloaded again on the next visit.",
    advice: "Put a content hash in their names and serve them with a long Cache-Control max-age.",
    evidence: (model) =>
      model.requests.map(
        (/** @type {any} */ { request, ttl, wastedBytes }) =>
          `${requestUrl(request)} cached for ${ttl}s, wasting ${bytes(wastedBytes)}`,
      ),
  },
  CharacterSet: {
    meaning: "A browser that learns the encoding late has to guess it, and may parse the page twice.",
    advice: 'Add a charset to the Content-Type header, or put <meta charset="utf-8"> first in <head>.',
    missing: (model) => !model.data && NO_LOAD,
    evidence: ({ data }) => [
      `${data.hasHttpCharset ? "a" : "no"} charset in Content-Type`,
      `${data.checklist.metaCharset.value ? "a" : "no"} <meta charset> in the first 1024 bytes`,
    ],
  },
  DocumentLatency: {
    meaning:
      "Nothing else can load until the HTML arrives, so redirects, a slow server and its size delay all.",
    advice: "Link to the final URL, answer within 600ms, and compress the HTML.",
    missing: (model) => !model.data && NO_LOAD,
    evidence: ({ data }) => [
      !data.checklist.noRedirects.value && `redirects took ${ms(data.redirectDuration)}`,
      !data.checklist.usesCompression.value && "the HTML is not compressed",
      `the server answered in ${ms(data.serverResponseTime)}`,
    ],
  },
  DuplicatedJavaScript: {
    meaning: "A module that is bundled into several scripts is downloaded and compiled once for each.",
    advice: "Move shared modules into a common chunk, and settle on one version of each dependency.",
    missing(_, { trace }) {
      if (!anyScriptHas(trace, "content")) return NO_SOURCES;
      return !anyScriptHas(trace, "sourceMap") && "no script has a source map inline or saved in the trace";
    },
    evidence: (model) => [
      ...[...model.duplicationGroupedByNodeModules].map(
        ([source, { duplicates, estimatedDuplicateBytes }]) => {
          const scripts = duplicates.slice(0, 2).map((/** @type {any} */ copy) => url(copy.script.url));
          const copies = `${duplicates.length} copies (${scripts.join(", ")}${duplicates.length > 2 ? ", …" : ""})`;
          return `${quote(source)} has ${copies}, wasting ${bytes(estimatedDuplicateBytes)}`;
        },
      ),
      ...model.scripts.map(
        (/** @type {any} */ script) =>
          script.sourceMapUrl &&
          !script.sourceMap &&
          `not checked, as its source map is not in the trace: ${url(script.url)}`,
      ),
    ],
  },
  FontDisplay: {
    meaning: "Text stays invisible while its web font loads, unless font-display allows a fallback.",
    advice: "Set font-display to swap or optional.",
    evidence: (model) =>
      model.fonts.map(
        (/** @type {any} */ { request, display, wastedTime }) =>
          `${requestUrl(request)} with font-display ${quote(display)} hid text for ${ms(wastedTime)}`,
      ),
  },
  ImageDelivery: {
    meaning: "Images with more bytes or pixels than their size on screen needs are slow to arrive.",
    advice: "Compress them, use a newer format, and offer smaller sizes through srcset.",
    evidence: (model) =>
      model.optimizableImages.map((/** @type {any} */ { request, byteSavings, optimizations }) => {
        const faults = optimizations.map(describeImageFault).join(", ");
        return `${requestUrl(request)} wastes ${bytes(byteSavings)} (${faults})`;
      }),
  },
  LCPBreakdown: {
    meaning: "LCP is when the largest image or text block was painted; its parts show where the time went.",
    advice:
      "Shorten the longest part: TTFB on the server, load delay by preloading, load duration with a smaller " +
      "or nearer file, render delay with less blocking script and CSS. Good is up to 2500ms.",
    missing: (model, { set }) => !model.lcpEvent && (set.navigation ? "no LCP was recorded" : NO_LOAD),
    evidence(model) {
      const element = model.lcpEvent.args.data?.nodeName;
      const what = [element && quote(element), model.lcpRequest && requestUrl(model.lcpRequest)];
      return [[ms(model.lcpMs), ...what].filter(Boolean).join(" "), ...describeParts(lcpParts(model))];
    },
  },
  LCPDiscovery: {
    meaning: "The LCP image loads soonest when the HTML names it and asks for it at once, at high priority.",
    advice: 'Put it in an <img> or a preload link, with fetchpriority="high" and without loading="lazy".',
    missing: (model, { set }) =>
      !model.checklist && (set.navigation ? "no fetched image is the LCP" : NO_LOAD),
    evidence({ checklist, lcpRequest }) {
      const faults = [
        !checklist.requestDiscoverable.value && "is not named in the HTML",
        !checklist.eagerlyLoaded.value && "is loaded lazily",
        !checklist.priorityHinted.value && "lacks fetchpriority=high",
      ];
      return [`${requestUrl(lcpRequest)} ${faults.filter(Boolean).join(", ") || "is requested early"}`];
    },
  },
  LegacyJavaScript: {
    meaning: "Polyfills and transforms for old browsers add bytes that current ones do not need.",
    advice: "Raise the build's browser targets and drop the polyfills.",
    missing: (_, { trace }) => !anyScriptHas(trace, "content") && NO_SOURCES,
    evidence: (model) =>
      [...model.legacyJavaScriptResults].map(([script, { matches, estimatedByteSavings }]) => {
        const names = matches.map((/** @type {any} */ match) => match.name).join(", ");
        return `${url(script.url)} wastes ${bytes(estimatedByteSavings)} on ${quote(names)}`;
      }),
  },
  ModernHTTP: {
    meaning: "Over HTTP/1.1, many requests to one origin queue for a few connections.",
    advice: "Serve them over HTTP/2 or HTTP/3.",
    evidence: (model) =>
      model.http1Requests.map(
        (/** @type {any} */ request) => `${requestUrl(request)} over ${quote(request.args.data.protocol)}`,
      ),
  },
  NetworkDependencyTree: {
    meaning: "A critical request that is found only after another has finished adds a round trip.",
    advice: "Shorten the chains: inline or preload what is found late, and preconnect to its origin.",
    evidence: (model) => [
      ...largestFirst(requestChains(model.rootNodes, []), (chain) => chain.time).map(({ time, path }) => {
        const [page, ...rest] = path;
        const links = rest.length > 3 ? [rest[0], `… ${rest.length - 2} more`, rest.at(-1)] : rest;
        return `${(links.length ? ["page", ...links] : [page]).join(" > ")} ${micros(time)}`;
      }),
      ...model.preconnectCandidates.map(
        (/** @type {any} */ { origin, wastedMs }) =>
          `a preconnect to ${url(origin)} would save ${ms(wastedMs)}`,
      ),
      ...model.preconnectedOrigins.map(
        (/** @type {any} */ origin) => origin.unused && `the preconnect to ${url(origin.url)} is unused`,
      ),
    ],
  },
  RenderBlocking: {
    meaning: "The browser paints nothing until these scripts and style sheets have loaded.",
    advice:
      "Mark scripts defer or async; inline the CSS that the first screen needs and load the rest later.",
    missing: (model, { set }) =>
      set.navigation ? model.warnings?.includes("NO_FP") && "nothing was painted" : NO_LOAD,
    evidence: (model) =>
      largestFirst(model.renderBlockingRequests, (/** @type {any} */ request) => request.dur).map(
        (request) => `${requestUrl(request)} ${micros(request.dur)}`,
      ),
  },
  ThirdParties: {
    meaning: "Code from other sites competes with the page for the network and the main thread.",
    advice: "Remove what is not needed, and load the rest after the page's own content.",
    evidence: (model) =>
      largestFirst(model.entitySummaries, (/** @type {any} */ summary) => summary.mainThreadTime)
        .filter(({ entity }) => entity !== model.firstPartyEntity)
        .map(
          ({ entity, transferSize, mainThreadTime }) =>
            `${quote(entity.name)} ${bytes(transferSize)}, ${ms(mainThreadTime)} on the main thread`,
        ),
  },
};
