import { bounded, bytes, ms, quote, score } from "./format.js";
import { LOADING_INSIGHTS } from "./loading-insights.js";
import { RENDERING_INSIGHTS } from "./rendering-insights.js";

/** @typedef {import("./metrics.js").Scope} Scope */

/**
 * How to describe one of the trace engine's insight models.
 * @typedef {object} Insight
 * @property {string} meaning
 * @property {string} advice
 * @property {(model: any, scope: Scope) => string | false} [missing] Why there is nothing to judge, if so.
 * @property {(model: any, scope: Scope) => (string | false | null)[]} evidence Rows, the most important first.
 */

/**
 * @typedef {object} Finding
 * @property {string} name
 * @property {"pass" | "fail" | "informative" | "no-data"} state
 * @property {string} summary
 * @property {boolean} [has_findings]
 * @property {string[]} evidence
 * @property {Record<string, number>} savings
 */

export const INSIGHTS = { ...LOADING_INSIGHTS, ...RENDERING_INSIGHTS };
export const INSIGHT_NAMES = Object.keys(INSIGHTS).sort((a, b) => a.localeCompare(b, "en"));

/** @param {string} name @param {Scope} scope @returns {Finding} */
export function examine(name, scope) {
  const model = scope.set.model[name];
  // The trace engine marks what it could not measure as passed, which would read as good news.
  const missing = model
    ? INSIGHTS[name].missing?.(model, scope)
    : `the engine could not work it out: ${quote(scope.set.modelErrors[name]?.message)}`;
  if (missing) return { name, state: "no-data", summary: missing, evidence: [], savings: {} };

  const evidence = INSIGHTS[name].evidence(model, scope).filter((row) => typeof row === "string");
  const savings = savingsOf(model);
  const saved = describeSavings(savings);
  const summary = (bounded(evidence, 2).join("; ") || "nothing found") + (saved && ` (could save ${saved})`);
  return {
    name,
    state: model.state,
    summary,
    has_findings: evidence.length > 0 || saved !== "",
    evidence,
    savings,
  };
}

/** @param {any} model @returns {Record<string, number>} */
function savingsOf({ metricSavings, wastedBytes }) {
  const times = Object.entries(metricSavings ?? {}).map(([metric, amount]) => [
    metric === "CLS" ? "cls" : `${metric.toLowerCase()}_ms`,
    amount,
  ]);
  return Object.fromEntries([...times, ["bytes", wastedBytes]].filter(([, amount]) => amount > 0));
}

/** @param {Record<string, number>} savings */
export function describeSavings(savings) {
  const parts = Object.entries(savings).map(([key, amount]) => {
    if (key === "bytes") return bytes(amount);
    return key === "cls" ? `CLS ${score(amount)}` : `${key.replace("_ms", "").toUpperCase()} ${ms(amount)}`;
  });
  return parts.join(", ");
}
