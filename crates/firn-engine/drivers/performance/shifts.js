// What moved in a layout shift, and why.

import { engine } from "./engine.js";
import { bounded, callFrame, largestFirst, micros, quote, requestUrl, score, url } from "./format.js";

const DIRTYING_EVENTS = new Set(["ScheduleStyleRecalculation", "InvalidateLayout"]);

/**
 * The shifts that make up CLS, largest first.
 * @param {any} model The CLSCulprits insight.
 * @param {import("./metrics.js").Scope} scope
 */
export function describeShifts(model, { set, trace }) {
  /** @type {any[]} */
  const shifts = model.worstCluster?.events ?? [];
  if (shifts.length === 0) return [];
  /** @type {any[]} */
  const rendering = trace.traceEvents.filter(
    (/** @type {any} */ event) => event.name === "PrePaint" || DIRTYING_EVENTS.has(event.name),
  );
  rendering.sort((a, b) => a.ts - b.ts);
  return largestFirst(shifts, (shift) => shift.args.data.weighted_score_delta).map((shift) => {
    const { weighted_score_delta: size, impacted_nodes: nodes = [] } = shift.args.data;
    const moved = bounded(nodes.map(describeMove), 3).join(", ") || "unnamed elements";
    const causes = [...knownCauses(model.shifts.get(shift)), ...scriptsBefore(shift, rendering)];
    const why = bounded([...new Set(causes)], 3).join(", ") || "not in the trace";
    return `${score(size)} at ${micros(shift.ts - set.bounds.min)}: ${moved}; likely cause: ${why}`;
  });
}

/** @param {{debug_name?: string, node_id: number, old_rect: number[], new_rect: number[]}} node */
function describeMove({ debug_name, node_id, old_rect: before, new_rect: after }) {
  const name = debug_name ? quote(debug_name) : `node ${node_id}`;
  // A box that is out of view is recorded as empty, at the origin.
  if (!after[2] || !after[3]) return `${name} moved out of view`;
  if (!before[2] || !before[3]) return `${name} moved into view`;
  const [right, down] = [0, 1].map((axis) => Math.round(after[axis] - before[axis]));
  const steps = [
    down && `${Math.abs(down)}px ${down > 0 ? "down" : "up"}`,
    right && `${Math.abs(right)}px ${right > 0 ? "right" : "left"}`,
  ];
  return [name, "moved", ...steps].filter(Boolean).join(" ");
}

/** @param {Record<string, any[]> | undefined} causes */
function knownCauses(causes) {
  if (!causes) return [];
  return [
    ...causes.unsizedImages.map(({ paintImageEvent: { args } }) =>
      args.data.url ? `unsized image ${url(args.data.url)}` : "unsized image",
    ),
    ...causes.webFonts.map((request) => `web font ${requestUrl(request)}`),
    ...causes.iframes.map((frame) => (frame.url ? `added iframe ${url(frame.url)}` : "added iframe")),
    ...causes.nonCompositedAnimations.map(({ name }) => (name ? `animation ${quote(name)}` : "animation")),
  ];
}

/**
 * The scripts that changed style or layout between the previous frame and the one that shifted.
 * The trace engine never blames a script, though a script is the usual cause.
 * @param {any} shift
 * @param {any[]} rendering
 */
function scriptsBefore(shift, rendering) {
  const scripts = [];
  for (let index = rendering.findLastIndex((event) => event.ts <= shift.ts); index >= 0; index--) {
    const event = rendering[index];
    if (event.pid !== shift.pid || event.tid !== shift.tid) continue;
    if (event.name === "PrePaint") {
      if (event.ts + event.dur < shift.ts) break;
    } else if (event.args.data?.frame === shift.args.frame) {
      const frame = engine.Helpers.Trace.getZeroIndexedStackTraceInEventPayload(event)?.[0];
      if (frame) scripts.push(`script ${callFrame(frame)}`);
    }
  }
  return scripts;
}
