// One run, while it goes on and afterwards.

import { call } from "./api.js";
import {
  button,
  duration,
  facts,
  jsonBlock,
  link,
  make,
  section,
  status,
  table,
  titleRow,
  when,
} from "./elements.js";
import { RunFiles } from "./run-files.js";
import { testView } from "./run-test.js";

/** @param {string} id @param {string} title @param {Node} content */
const folded = (id, title, content) =>
  make("section", {}, make("details", { id }, make("summary", {}, title), content));

/** @param {any} data */
function outcome({
  report,
  tally,
  facts: all,
  waitingFor,
  keptOpen,
  verification: { verified, unlisted, faults },
}) {
  const hasEnded = !["active", "abandoned"].includes(report.status);
  const grouped = Map.groupBy(/** @type {[string, string][]} */ (all), ([name]) => name);
  return facts({
    Status: make(
      "span",
      { role: "status" },
      status(faults.length ? "altered" : report.status),
      keptOpen && ", kept open",
    ),
    "Waiting for": report.status === "active" && waitingFor,
    Tests: tally,
    Error:
      report.error &&
      make(
        "span",
        { className: "bad" },
        `${report.error.code}: ${report.error.message}. Next: ${report.error.hint}.`,
      ),
    Started: when(report.startedAt),
    Duration: hasEnded && duration(report.durationMs),
    ...Object.fromEntries(
      [...grouped].map(([name, lines]) => [
        name,
        make("div", {}, ...lines.map(([, line]) => make("div", {}, line))),
      ]),
    ),
    Evidence: `${verified} ${verified === 1 ? "file" : "files"} verified${hasEnded ? "" : " so far"}`,
    "Not in the manifest": hasEnded && unlisted.join(", "),
  });
}

/** @param {{ path: string, problem: string }[]} faults */
const alteration = (faults) =>
  faults.length > 0 &&
  make(
    "section",
    { className: "warning" },
    make("h2", {}, "Do not rely on this evidence"),
    make("ul", {}, ...faults.map(({ path, problem }) => make("li", {}, `${path} is ${problem}`))),
  );

/** @param {any} diagnostic */
const diagnosis = ({ test, code, message, proof, remediesTried, next }) =>
  facts({
    Test: test,
    [code]: message,
    Proof: make("pre", {}, proof.join("\n")),
    Tried: remediesTried.join(", "),
    Next: next,
  });

/** @param {any} service */
function serviceState({ ended, reused, readyMs, errors }) {
  const state =
    ended ?? (reused ? "reused" : readyMs === null ? "never ready" : `ready in ${duration(readyMs)}`);
  if (!errors) return state;
  const count = `${errors} ${errors === 1 ? "error" : "errors"} matched to failed requests`;
  return make("span", {}, `${state} · `, make("span", { className: "bad" }, count));
}

/** @param {any} data */
export function runView(data) {
  const { project, id, report, underWay, canStop, verification } = data;
  const [files, isActive] = [new RunFiles(project, id, report.manifest), report.status === "active"];
  const services = report.services.map((/** @type {any} */ one) => [
    one.name,
    serviceState(one),
    files.link(one.log, "Log") ?? "–",
  ]);
  const logins = report.auth.map((/** @type {any} */ one) => ({
    ...one,
    name: one.scenario,
    type: "login",
    attempts: [one],
  }));
  const tests = [...logins, ...report.tests].map((test, at) => {
    const step = isActive && Object.hasOwn(underWay, test.name) ? underWay[test.name] : null;
    const state = step !== null ? "running" : isActive && test.status === "skipped" ? "waiting" : test.status;
    return testView({ ...test, status: state }, `test-${at - logins.length}`, step, files);
  });
  return [
    titleRow(
      `${report.project || "Run"} · ${when(report.startedAt)}`,
      link("All runs", "runs", project),
      canStop && button("Stop", () => call("run-stop", { project, run: id }), "danger"),
    ),
    alteration(verification.faults),
    section("Outcome", outcome(data)),
    tests.length > 0 && section("Tests", ...tests),
    services.length > 0 && section("Services", table(["Service", "State", "Output"], services)),
    report.diagnostics.length > 0 &&
      section("Diagnostics", make("div", { className: "stack" }, ...report.diagnostics.map(diagnosis))),
    folded("files", `Files (${report.manifest.length})`, files.table()),
    folded("json", "run.json", jsonBlock(report)),
  ];
}
