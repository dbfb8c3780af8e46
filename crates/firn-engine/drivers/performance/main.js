// Analyses a performance trace with Chrome DevTools' engine. firn serves the trace and calls `report`.

import { engine } from "./engine.js";
import { bounded, quote } from "./format.js";
import { INSIGHT_NAMES } from "./insights.js";
import { longTasks } from "./metrics.js";
import { Refusal } from "./refusal.js";
import { explain, summarize } from "./reports.js";
import { resolveSourceMap } from "./source-maps.js";
import { readTrace, RECORD_AGAIN } from "./trace-file.js";

/**
 * @typedef {object} Options
 * @property {string | null} insight
 * @property {string | null} set
 */

/**
 * @param {Options} options
 * @returns {Promise<{text: string, data: object} | {refusal: {cause: string, hint: string, code: string}}>}
 */
export async function report(options) {
  try {
    const insight = options.insight == null ? null : choose("insight", options.insight, INSIGHT_NAMES);
    const trace = await parseTrace();
    const scopes = chooseSets(trace, options.set).map((set) => ({ set, trace }));
    return insight ? explain(insight, scopes[scopes.length - 1]) : summarize(scopes);
  } catch (error) {
    if (error instanceof Refusal)
      return { refusal: { cause: error.message, hint: error.hint, code: error.code } };
    throw error;
  }
}

/** @param {string} kind @param {string} wanted @param {string[]} names */
function choose(kind, wanted, names) {
  const name = names.find((name) => name.toLowerCase() === wanted.toLowerCase());
  if (name) return name;
  throw new Refusal(
    `no ${kind} is named ${quote(wanted)}`,
    `use one of ${bounded(names, 20).join(", ")}`,
    "INVALID_INPUT",
  );
}

async function parseTrace() {
  const { events, metadata } = await readTrace();
  const model = engine.TraceModel.Model.createWithAllHandlers();
  try {
    await model.parse(events, { metadata, resolveSourceMap });
  } catch (error) {
    throw new Refusal(`the trace cannot be read: ${quote(error)}`, RECORD_AGAIN);
  }
  return model.parsedTrace();
}

/** The insight set that was asked for, or else all sets worth showing, in order of time. @param {any} trace @param {string | null} wanted */
function chooseSets(trace, wanted) {
  const found = [...(trace.insights?.values() ?? [])];
  if (found.length > 1 && !found[0].navigation) found[0].url = startingUrl(trace) ?? found[0].url;
  const sets = (found.length ? found : quietSets(trace)).filter((set) => set.url.protocol !== "about:");
  if (sets.length === 0) {
    throw new Refusal("the trace shows no web page", "record again while a page loads or is being used");
  }
  if (wanted == null)
    return sets.filter((set) => set.navigation || sets.length === 1 || hasActivity(set, trace));
  const ids = sets.map((set) => set.id);
  return [sets[ids.indexOf(choose("set", wanted, ids))]];
}

/** The page's URL when tracing began. The trace engine wrongly labels that part with the first navigation's URL. @param {any} trace */
function startingUrl({ traceEvents }) {
  const start = traceEvents.find((/** @type {any} */ event) => event.name === "TracingStartedInBrowser");
  const page = start?.args.data?.frames?.find((/** @type {any} */ frame) => frame.isOutermostMainFrame);
  return URL.parse(page?.url ?? "");
}

/** Builds an insight set for a short trace in which all insights pass. The trace engine makes none, even with long tasks. @param {any} trace */
function quietSets({ data }) {
  const { mainFrameURL, mainFrameId: frameId, traceBounds: bounds } = data.Meta;
  if (!URL.canParse(mainFrameURL)) return [];
  /** @type {Record<string, unknown>} */
  const model = {};
  /** @type {Record<string, unknown>} */
  const modelErrors = {};
  for (const name of INSIGHT_NAMES) {
    try {
      model[name] = engine.Insights.Models[name].generateInsight(data, { options: {}, bounds, frameId });
    } catch (error) {
      modelErrors[name] = error;
    }
  }
  return [{ id: "NO_NAVIGATION", url: new URL(mainFrameURL), frameId, bounds, model, modelErrors }];
}

/** @param {any} set @param {any} trace */
function hasActivity(set, trace) {
  const { INPBreakdown, CLSCulprits } = set.model;
  if (INPBreakdown?.longestInteractionEvent || CLSCulprits?.worstCluster) return true;
  return longTasks({ set, trace }).some((task) => task.script);
}
