// The tests of a run. A failed attempt has its cause beside its picture, and below them a timeline of its steps.

import { bad, block, code, facts, faint, row, section, status } from "./elements.js";
import { requestTable } from "./file.js";
import { duration } from "./format.js";
import { make } from "./render.js";

/** @import { RunFiles } from "./run-files.js" */

/** @type {Record<string, string>} */
const PICTURES = {
  screenshot: "Screenshot",
  picture: "Picture",
  baseline: "Baseline",
  actual: "Actual",
  diff: "Difference",
};
/** @type {Record<string, string>} */
const OTHER_FILES = { log: "Log", network: "Requests", trace: "Trace", video: "Video", snapshot: "Snapshot" };

/** @param {{ place?: string, label: string }} step */
const stepTitle = ({ place, label }) => (place ? `${place}: ${label}` : label);

/** @param {string[]} all */
const lines = (all) => all.length > 0 && block(all.join("\n"));

/** @param {{ place?: string, label: string, status: string, durationMs: number }[]} steps */
function timeline(steps) {
  const total = steps.reduce((sum, { durationMs }) => sum + durationMs, 1);
  let start = 0;
  const items = steps.map((step) => {
    const style = {
      marginLeft: `${(99 * start) / total}%`,
      width: `${Math.max(1, (99 * step.durationMs) / total)}%`,
    };
    start += step.durationMs;
    const length = step.status !== "skipped" && duration(step.durationMs);
    return make(
      "li",
      {},
      status(step.status),
      code(stepTitle(step)),
      make("span", { class: "track" }, length && make("span", { class: step.status, style })),
      make("span", { class: "faint" }, length),
    );
  });
  return make("ol", { class: "timeline" }, items);
}

/** @param {any} error @param {string} [next] Takes the place of its hint. */
export const errorView = ({ code, message, hint, details }, next) => [
  bad(`${code}: ${message}`),
  facts({
    Expected: details?.expected,
    Actual: details?.actual,
    Output: lines(details?.lines ?? []),
    Next: next ?? hint,
  }),
];

/** @param {any} attempt */
function serverSide({ serverErrors = [], buildError }) {
  const placeOf = (/** @type {any} */ { file, line, column }) =>
    [file, line, column].filter(Boolean).join(":");
  const told = (/** @type {string} */ title, /** @type {string[]} */ text) =>
    make("div", { class: "server-error" }, make("h3", {}, title), lines(text));
  return [
    buildError && told("Build error", [buildError.message, placeOf(buildError)].filter(Boolean)),
    serverErrors.map((/** @type {any} */ { service, message, frames }) =>
      told(`Server error in ${service}, matched by time`, [
        message,
        ...frames.map(
          (/** @type {any} */ frame) => `  at ${[frame.function, placeOf(frame)].filter(Boolean).join(" ")}`,
        ),
      ]),
    ),
  ];
}

/** @param {any} attempt @param {{ failedRequests: Record<string, any[]>, next?: string }} known @param {RunFiles} files */
function attemptView(attempt, { failedRequests, next }, files) {
  const { error, location, steps, notes = [], stopped = [], blocks = [], outside, extension } = attempt;
  /** @type {{ role: string, path: string }[]} */
  const all = attempt.files;
  const pictures = all
    .filter(({ role }) => role in PICTURES)
    .sort((one, other) => Number(other.role === "screenshot") - Number(one.role === "screenshot"));
  const figures = pictures.map(({ role, path }) => files.picture(files.prefix + path, PICTURES[role]));
  const links = all
    .filter(({ role }) => !(role in PICTURES))
    .map(({ role, path }) => files.link(files.prefix + path, OTHER_FILES[role] ?? path.split("/").pop()));
  const failedStep = steps.find((/** @type {any} */ step) => step.status === "failed");
  const requests = all.flatMap(({ path }) => failedRequests[path] ?? []);
  const cause = make(
    "div",
    { class: "cause" },
    failedStep && make("h3", {}, "Failed at ", code(stepTitle(failedStep))),
    error && errorView(error, next),
    serverSide(attempt),
    requests.length > 0 && make("div", {}, make("h3", {}, "Failed requests"), requestTable(requests, true)),
    facts({
      Notes: lines(notes),
      Stopped: lines(stopped),
      Blocks: lines(blocks.map((/** @type {any} */ { kind, proof }) => `${kind}: ${proof}`)),
      Outside: outside,
      Extension: extension && block(JSON.stringify(extension, null, 2)),
      "Written at": location && code(`${location.file}:${location.line}`),
    }),
    row(links),
  );
  const beside = error ? figures.shift() : null;
  return [
    make("div", { class: beside && "beside" }, cause, beside),
    figures.length > 0 && make("div", { class: "pictures" }, figures),
    steps.length > 0 && timeline(steps),
  ];
}

/** @param {any} test @param {any} evidence @param {RunFiles} files */
function testView(test, { report, underWay, programLogs, failedRequests }, files) {
  const { name, type, flaky, attempts } = test;
  const [isActive, step] = [
    report.status === "active",
    Object.hasOwn(underWay, name) ? underWay[name] : null,
  ];
  const unfinished = isActive ? "running" : "killed";
  const state = step !== null ? unfinished : isActive && test.status === "skipped" ? "waiting" : test.status;
  const isAlone = report.tests.length === 1 && attempts.length > 0;
  const output =
    step !== null &&
    programLogs.findLast((/** @type {any} */ log) => log.role === "test" && log.name === name);
  const next = report.diagnostics.find((/** @type {any} */ one) => one.test === name)?.next;
  const bodies = attempts.map((/** @type {any} */ attempt, /** @type {number} */ at) =>
    make(
      "div",
      { class: "attempt" },
      attempts.length > 1 &&
        make("h3", {}, `Attempt ${at + 1} (${attempt.kind.replace("-", " ")}): ${attempt.status}`),
      attemptView(
        attempt,
        { failedRequests, next: attempt.kind === "relaxed-web" ? undefined : next },
        files,
      ),
    ),
  );
  const summary = make(
    "summary",
    {},
    status(state),
    make("strong", {}, name),
    make("span", { class: "faint step" }, [type, flaky && "flaky", step].filter(Boolean).join(" · ")),
    make("span", { class: "faint end" }, step === null && attempts.length > 0 && duration(test.durationMs)),
  );
  return make(
    "div",
    { class: "test", key: test.key ?? name },
    make(
      "details",
      { open: state === "failed" || isAlone },
      summary,
      bodies.length > 0 ? bodies : faint("No attempt has ended."),
    ),
    output && files.link(files.prefix + output.path, "Output", name),
  );
}

/** @param {any} evidence @param {RunFiles} files @param {boolean} isFailuresFirst @param {string} title */
export function testsView(evidence, files, isFailuresFirst, title) {
  const { auth, hooks = [], tests } = evidence.report;
  /** @param {any[]} all @param {string} type */
  const asTests = (all, type) =>
    all.map((attempt, at) => ({
      ...attempt,
      name: attempt.scenario ?? attempt.name,
      key: `${type} ${at}`,
      type,
      attempts: [attempt],
    }));
  const all = [...asTests(auth, "login"), ...tests, ...asTests(hooks, "hook")];
  const rank = (/** @type {any} */ test) => Number(isFailuresFirst && test.status !== "failed");
  const rows = all
    .sort((one, other) => rank(one) - rank(other))
    .map((test) => testView(test, evidence, files));
  return rows.length > 0 && section(title, rows);
}
