// One test of a run: its attempts, each with a timeline of its steps and its pictures.

import { duration, facts, faint, jsonBlock, make, row, status } from "./elements.js";

/** @import { RunFiles } from "./run-files.js" */

const PICTURES = {
  picture: "Picture",
  screenshot: "Screenshot",
  baseline: "Baseline",
  actual: "Actual",
  diff: "Difference",
};
const OTHER_FILES = {
  log: "Log",
  network: "Requests",
  trace: "Trace",
  download: "Download",
  video: "Video",
  snapshot: "Snapshot",
  artifact: "File",
};

/** @param {{ place?: string, label: string, status: string, durationMs: number }[]} steps */
function timeline(steps) {
  const total = Math.max(
    1,
    steps.reduce((sum, { durationMs }) => sum + durationMs, 0),
  );
  let start = 0;
  const items = steps.map((step) => {
    const bar = make("span", { className: step.status });
    Object.assign(bar.style, {
      marginLeft: `${(99 * start) / total}%`,
      width: `${Math.max(1, (99 * step.durationMs) / total)}%`,
    });
    start += step.durationMs;
    const length = step.status === "skipped" ? "" : duration(step.durationMs);
    return make(
      "li",
      {},
      status(step.status),
      make("code", {}, step.place ? `${step.place}: ${step.label}` : step.label),
      make("span", { className: "track" }, length && bar),
      make("span", { className: "faint" }, length),
    );
  });
  return make("ol", { className: "timeline" }, ...items);
}

/** @param {any} attempt @param {string | false} title @param {RunFiles} files */
function attemptView(attempt, title, files) {
  const { error, steps, notes = [], stopped = [], blocks = [], outside, extension } = attempt;
  /** @param {Record<string, string>} titles @returns {[string, string][]} */
  const filesOf = (titles) =>
    Object.entries(titles).flatMap(([role, title]) =>
      attempt.files
        .filter((/** @type {any} */ file) => file.role === role)
        .map((/** @type {any} */ { path }) => [path, title]),
    );
  const lines = (/** @type {string[]} */ all) => all.length > 0 && make("pre", {}, all.join("\n"));
  return make(
    "div",
    { className: "attempt" },
    title && make("h3", {}, title),
    error && make("p", { className: "bad" }, `${error.code}: ${error.message}`),
    facts({
      Expected: error?.details?.expected,
      Actual: error?.details?.actual,
      Output: lines(error?.details?.lines ?? []),
      Next: error?.hint,
      Notes: lines(notes),
      Stopped: lines(stopped),
      Blocks: lines(blocks.map((/** @type {any} */ { kind, proof }) => `${kind}: ${proof}`)),
      Outside: outside,
      Extension: extension && jsonBlock(extension),
    }),
    steps.length > 0 && timeline(steps),
    make(
      "div",
      { className: "pictures" },
      ...filesOf(PICTURES).map(([path, title]) => files.picture(path, title)),
    ),
    row(...filesOf(OTHER_FILES).map(([path, title]) => files.link(path, title))),
  );
}

/** @param {any} test @param {string} id @param {string | null} step The one that is under way. @param {RunFiles} files */
export function testView(test, id, step, files) {
  const titleOf = (/** @type {any} */ { kind, status }, /** @type {number} */ at) =>
    test.attempts.length > 1 && `Attempt ${at + 1} (${kind.replace("-", " ")}): ${status}`;
  const summary = make(
    "summary",
    { id: `${id}-summary` },
    status(test.status),
    make("strong", {}, test.name),
    make(
      "span",
      { className: "faint" },
      [test.type, test.flaky && "flaky", step].filter(Boolean).join(" · "),
    ),
    make("span", { className: "faint end" }, test.attempts.length > 0 && duration(test.durationMs)),
  );
  const attempts = test.attempts.map((/** @type {any} */ attempt, /** @type {number} */ at) =>
    attemptView(attempt, titleOf(attempt, at), files),
  );
  return make(
    "details",
    { id, className: "test", open: test.status === "failed" },
    summary,
    ...(attempts.length ? attempts : [faint("No attempt has ended.")]),
  );
}
