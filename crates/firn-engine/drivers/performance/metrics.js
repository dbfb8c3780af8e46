// The numbers of one insight set, in milliseconds, with null for what was not measured.

import { engine } from "./engine.js";
import { field, largestFirst, ms } from "./format.js";

/** @typedef {{set: any, trace: any}} Scope An insight set and the parsed trace that it is part of. */

const LONG_TASK_MICROS = 50_000;
const SCRIPT_EVENTS = new Set(["EvaluateScript", "FunctionCall", "ProfileCall"]);

/** @param {number | undefined} microseconds */
const toMs = (microseconds) => (microseconds === undefined ? null : microseconds / 1000);

/** @param {Scope} scope */
export function measure(scope) {
  const { set, trace } = scope;
  const lcp = set.model.LCPBreakdown;
  const interaction = set.model.INPBreakdown?.longestInteractionEvent;
  const load = trace.data.PageLoadMetrics.metricScoresByFrameId.get(set.frameId)?.get(set.navigation);
  const fcp = toMs(load?.get("FCP")?.timing);
  const cls = engine.Insights.Common.getCLS(set).value;
  const neverPainted = set.navigation && fcp === null && !lcp?.lcpEvent && !cls;
  return {
    id: set.id,
    url: field(set.url.href),
    lcp_ms: lcp?.lcpMs ?? null,
    lcp_parts: lcpParts(lcp),
    lcp_element: field(lcp?.lcpEvent?.args.data?.nodeName),
    lcp_url: field(lcp?.lcpRequest?.args.data.url),
    cls: set.model.CLSCulprits && !neverPainted ? cls : null,
    inp_ms: toMs(interaction?.dur),
    inp_type: field(interaction?.type),
    inp_parts: interaction ? inpParts(interaction) : null,
    fcp_ms: fcp,
    ttfb_ms: toMs(lcp?.subparts?.ttfb.range ?? timeToFirstByte(scope)),
    long_tasks: longTasks(scope),
  };
}

/** @param {any} model The LCPBreakdown insight. */
export function lcpParts(model) {
  if (!model?.subparts) return null;
  const { ttfb, loadDelay, loadDuration, renderDelay } = model.subparts;
  return {
    ttfb_ms: toMs(ttfb.range),
    load_delay_ms: toMs(loadDelay?.range),
    load_duration_ms: toMs(loadDuration?.range),
    render_delay_ms: toMs(renderDelay.range),
  };
}

/** @param {any} interaction */
export function inpParts(interaction) {
  return {
    input_delay_ms: toMs(interaction.inputDelay),
    processing_ms: toMs(interaction.mainThreadHandling),
    presentation_delay_ms: toMs(interaction.presentationDelay),
  };
}

/** `{load_delay_ms: 5}` gives `load delay 5ms`. @param {Record<string, number | null> | null} parts */
export function describeParts(parts) {
  return Object.entries(parts ?? {}).flatMap(([key, value]) => {
    const label = key.replace(/_ms$/, "").replaceAll("_", " ").replace("ttfb", "TTFB");
    return value === null ? [] : `${label} ${ms(value)}`;
  });
}

/** @param {Scope} scope */
function timeToFirstByte({ set, trace }) {
  const request = trace.data.NetworkRequests.byId.get(set.navigation?.args.data?.navigationId);
  const firstByte = request && engine.Insights.Common.calculateDocFirstByteTs(request);
  return firstByte ? firstByte - set.navigation.ts : undefined;
}

/** The long tasks on the page's main thread, longest first. @param {Scope} scope */
export function longTasks({ set, trace }) {
  const tasks = [];
  for (const thread of engine.Handlers.Threads.threadsInRenderer(trace.data.Renderer)) {
    if (thread.type !== engine.Handlers.Threads.ThreadType.MAIN_THREAD || !thread.processIsOnMainFrame)
      continue;
    for (const node of thread.tree.roots) {
      const { name, ts, dur } = node.entry;
      if (name !== "RunTask" || !(dur > LONG_TASK_MICROS)) continue;
      if (startsProfiler(node)) continue;
      if (ts < set.bounds.min || ts > set.bounds.max) continue;
      tasks.push({
        start_ms: (ts - set.bounds.min) / 1000,
        duration_ms: dur / 1000,
        script: field(busiestScript(node)),
      });
    }
  }
  return largestFirst(tasks, (task) => task.duration_ms);
}

/** Whether a task starts the profiler, and so belongs to the recording and not to the page. @param {any} node @returns {boolean} */
const startsProfiler = (node) =>
  node.entry.name === "CpuProfiler::StartProfiling" || node.children.some(startsProfiler);

/** The script with the most time in a task, including the browser work that the script caused. @param {any} task */
function busiestScript(task) {
  /** @type {Map<string | null, number>} */
  const times = new Map();
  const pending = [{ node: task, caller: null }];
  for (const { node, caller } of pending) {
    const { name, callFrame, args } = node.entry;
    const url = SCRIPT_EVENTS.has(name) && (callFrame ?? args?.data)?.url;
    const script = url || (caller ?? (name === "FunctionCall" ? "a script without a URL" : null));
    times.set(script, (times.get(script) ?? 0) + (node.selfTime ?? 0));
    for (const child of node.children) pending.push({ node: child, caller: script });
  }
  return largestFirst(times, ([, time]) => time)[0][0];
}
