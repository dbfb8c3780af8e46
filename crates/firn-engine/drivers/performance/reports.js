// The two reports: a summary of each insight set, and one insight in full.

import { bounded, field, ms, quote, score, url } from "./format.js";
import { describeSavings, examine, INSIGHT_NAMES, INSIGHTS } from "./insights.js";
import { describeParts, measure } from "./metrics.js";

/** @typedef {import("./metrics.js").Scope} Scope */
/** @typedef {import("./insights.js").Finding} Finding */
/** @typedef {ReturnType<typeof measure>} Metrics */

const MOST_ROWS = 10;
const MOST_SETS = 3;
const SUMMARY_LENGTH = 2000;
const SHOWN_AS_METRICS = new Set(["LCPBreakdown", "CLSCulprits", "INPBreakdown"]);

/** @param {string} row */
const indent = (row) => `  ${row}`;

/** @param {Scope[]} scopes */
export function summarize(scopes) {
  const sets = scopes.map((scope) => ({
    metrics: measure(scope),
    // The trace engine orders a set's insights by their likely gain.
    findings: [...new Set([...Object.keys(scope.set.model), ...INSIGHT_NAMES])].map((name) =>
      examine(name, scope),
    ),
  }));
  const shown = sets.slice(-MOST_SETS);
  const earlier = sets.slice(0, -MOST_SETS).map(({ metrics }) => `${metrics.id} ${url(metrics.url)}`);
  const blocks = [
    throttling(scopes[0].trace.metadata),
    earlier.length ? ["earlier sets, not shown:", ...bounded(earlier, 5).map(indent)] : [],
    ...shown.map(({ metrics, findings }) => {
      const lines = metricLines(metrics, findings);
      return [...lines, ...findingLines(findings, SUMMARY_LENGTH / shown.length - lines.join("\n").length)];
    }),
  ];
  const data = sets.map(({ metrics, findings }) => ({
    ...metrics,
    insights: findings.map(({ name, state, summary }) => ({ name, state, summary })),
  }));
  const text = blocks.filter((lines) => lines.length).map((lines) => lines.join("\n"));
  return { text: text.join("\n\n"), data: { sets: data } };
}

/** @param {{cpuThrottling?: number, networkThrottling?: string}} metadata */
function throttling({ cpuThrottling, networkThrottling }) {
  const limits = [
    Number(cpuThrottling) > 1 && `CPU ${Number(cpuThrottling)}x`,
    networkThrottling && networkThrottling !== "No throttling" && `network ${quote(networkThrottling)}`,
  ].filter(Boolean);
  return limits.length ? [`throttled: ${limits.join(", ")}`] : [];
}

/** @param {Metrics} metrics @param {Finding[]} findings */
function metricLines(metrics, findings) {
  /** @param {string} name */
  const evidenceOf = (name) => findings.find((finding) => finding.name === name)?.evidence ?? [];
  /** @param {string} label @param {number | null} time */
  const timed = (label, time) => `${label} ${time === null ? "not measured" : ms(time)}`;
  /** @param {string} label @param {string} name @param {string} otherwise @param {Metrics["lcp_parts" | "inp_parts"]} parts */
  const withParts = (label, name, otherwise, parts) => [
    `${label} ${evidenceOf(name)[0] ?? otherwise}`,
    ...(parts ? [indent(describeParts(parts).join(", "))] : []),
  ];
  const tasks = metrics.long_tasks.slice(0, 3).map(({ duration_ms, start_ms, script }) => {
    return `${ms(duration_ms)} at ${ms(start_ms)}: ${script ? url(script) : "mostly the browser's own work"}`;
  });
  return [
    `${metrics.id} ${url(metrics.url)}`,
    ...withParts("LCP", "LCPBreakdown", "not measured", metrics.lcp_parts),
    `CLS ${metrics.cls === null ? "not measured" : score(metrics.cls)}`,
    ...bounded(evidenceOf("CLSCulprits"), 2).map(indent),
    ...withParts("INP", "INPBreakdown", "no interaction", metrics.inp_parts),
    `${timed("FCP", metrics.fcp_ms)}, ${timed("TTFB", metrics.ttfb_ms)}`,
    `long tasks: ${metrics.long_tasks.length}`,
    ...tasks.map(indent),
  ];
}

/** A line for each finding while there is room; the rest are only named. @param {Finding[]} findings @param {number} room */
function findingLines(findings, room) {
  const lines = [];
  const rest = [];
  for (const { name, state, summary } of findings) {
    if (SHOWN_AS_METRICS.has(name) || state === "pass" || state === "no-data") continue;
    const line = `${name}: ${summary}`;
    room -= line.length + 1;
    if (room >= 0 || lines.length < 3) lines.push(line);
    else rest.push(name);
  }
  return rest.length ? [...lines, `also: ${rest.join(", ")}`] : lines;
}

/** @param {string} name @param {Scope} scope */
export function explain(name, scope) {
  const finding = examine(name, scope);
  const { state, summary, evidence, savings } = finding;
  const { meaning, advice } = INSIGHTS[name];
  const rows = bounded(evidence, MOST_ROWS);
  const lines = [
    `${name}: ${state.replace("-", " ")} (${scope.set.id} ${url(scope.set.url)})`,
    meaning,
    ...(rows.length ? rows : [summary]).map(indent),
  ];
  if (state === "fail" || state === "informative") {
    lines.push(`estimated savings: ${describeSavings(savings) || "none given"}`, `to do: ${advice}`);
  }
  return {
    text: lines.join("\n"),
    data: { set: scope.set.id, url: field(scope.set.url.href), ...finding, evidence: rows },
  };
}
