// One run of a project, a monitor, a watch or a task, while it goes on and afterwards.

import { setParams } from "./address.js";
import { call } from "./api.js";
import { button } from "./controls.js";
import {
  bad,
  block,
  difference,
  facts,
  faint,
  fold,
  link,
  row,
  section,
  status,
  table,
  titleRow,
  warning,
  withProps,
} from "./elements.js";
import { count, duration, isUnderWay, lengthOf, when } from "./format.js";
import { make } from "./render.js";
import { rerunButtons } from "./rerun.js";
import { RunFiles } from "./run-files.js";
import { errorView, testsView } from "./run-test.js";

/** @param {any} data */
function headline({ automation, evidence }) {
  const own = automation ?? evidence.report;
  const state = evidence?.verification.faults.length
    ? "altered"
    : automation?.isStopping
      ? "stopping"
      : own.status;
  const tally = automation?.kind !== "watch" && evidence?.tally;
  const waitingFor = automation?.waitingFor ?? (evidence?.report.status === "active" && evidence.waitingFor);
  return make(
    "section",
    { class: "headline" },
    row(
      make("strong", { role: "status" }, status(state), evidence?.keptOpen && ", kept open"),
      tally && make("span", {}, tally),
      own.startedAt && make("span", { class: "faint" }, lengthOf(own)),
      waitingFor && make("span", {}, `${automation?.waitingFor ? "Waits for" : "Now"} ${waitingFor}`),
    ),
    state === "abandoned" && faint("Its process was killed. What it had written until then is here."),
  );
}

/** What spoilt the run, unless a test below tells that. @param {any} data @param {RunFiles} files */
function failure({ automation, evidence, failurePicture }, files) {
  const hasFailedTest = evidence?.report.tests.some((/** @type {any} */ test) => test.status === "failed");
  const error = evidence?.report.error ?? (hasFailedTest ? null : automation?.error);
  const logs =
    evidence?.report.services.filter((/** @type {any} */ one) => one.ended || one.readyMs === null) ?? [];
  const links = logs.map((/** @type {any} */ { name, log }) =>
    files.link(files.prefix + log, `Output of ${name}`),
  );
  const picture = files.files.has(failurePicture) && files.picture(failurePicture, "Screenshot");
  const cause = error && make("div", { class: "cause" }, errorView(error), row(links));
  return (
    cause &&
    error.code !== "CANCELLED" &&
    section(false, make("div", { class: picture && "beside" }, cause, picture))
  );
}

/** @param {{ path: string, problem: string }[]} faults */
const alteration = (faults) =>
  faults.length > 0 &&
  warning(
    make("h2", { class: "bad" }, "Do not rely on this evidence"),
    make(
      "ul",
      {},
      faults.map(({ path, problem }) => make("li", {}, `${path} is ${problem}`)),
    ),
  );

/** @param {any} evidence @param {RunFiles} files */
function services({ report, programLogs }, files) {
  const stateOf = (/** @type {any} */ { ended, reused, readyMs, errors }) => [
    ended ?? (reused ? "reused" : readyMs === null ? "never ready" : `ready in ${duration(readyMs)}`),
    errors > 0 && bad(`${count(errors, "error")} matched to failed requests`),
  ];
  /** @type {Map<string, { log: string, state: import("./render.js").Child }>} */
  const all = new Map();
  for (const { role, name, path } of programLogs)
    if (role === "service")
      all.set(name, { log: path, state: report.status === "active" ? "starting" : "never ready" });
  for (const service of report.services) all.set(service.name, { log: service.log, state: stateOf(service) });
  const rows = table(
    ["Service", "State", "Output"],
    [...all].map(([name, { log, state }]) => [
      name,
      name,
      state,
      files.link(files.prefix + log, "Log", name) || "–",
    ]),
  );
  return all.size > 0 && section("Services", rows);
}

/** @param {any} data @param {boolean} isRevealed @param {RunFiles} files */
function resultView({ automation, result }, isRevealed, files) {
  const toggle = button(isRevealed ? "Hide them again" : "Show hidden values", () =>
    setParams({ reveal: isRevealed ? null : 1 }),
  );
  return (
    result &&
    section(
      automation.kind === "watch" ? "What it read" : "Result",
      block(result.text),
      result.isCut && faint("This is its beginning."),
      row(result.hasHidden && toggle, files.link("result.json", "All of result.json")),
    )
  );
}

/** @param {{ text: string, offset: number }} log The end of it, and where in the file that starts. @param {RunFiles} files */
function outputView({ text, offset }, files) {
  // A line is known by its place in the file, and so stays the same element while more come.
  let end = offset;
  const lineOf = (/** @type {string} */ line) =>
    make("span", { key: (end += new TextEncoder().encode(line).length) }, line);
  return section(
    "Output",
    offset > 0 && faint("This is its end."),
    text ? block(text.split(/(?<=\n)/).map(lineOf)) : offset === 0 && faint("It has printed nothing."),
    end > 0 && row(files.link("run.log", "Read, search or save all of it")),
  );
}

/** @param {any} data */
function details({ automation, evidence }) {
  const grouped = Map.groupBy(/** @type {[string, string][]} */ (evidence?.facts ?? []), ([name]) => name);
  const { verified, unlisted } = evidence?.verification ?? {};
  const hasEnded = !["active", "abandoned"].includes(evidence?.report.status);
  return facts({
    Trigger: automation?.trigger,
    Version: automation?.version,
    Timeout: automation && (automation.timeoutSeconds ? duration(automation.timeoutSeconds * 1000) : "none"),
    Ended: automation?.status === "interrupted" && automation.message,
    Inputs: automation && automation.inputs !== "{}" && block(automation.inputs),
    "Its inputs now": automation?.liveInputs && block(automation.liveInputs),
    "Tried again":
      automation?.retriedBy && link(automation.retriedBy.slice(0, 12), "run", { run: automation.retriedBy }),
    ...Object.fromEntries(
      [...grouped].map(([name, lines]) => [name, lines.map(([, line]) => make("div", {}, line))]),
    ),
    "Started with": evidence?.report.overrides?.join(", "),
    Evidence: evidence && `${count(verified, "file")} verified${hasEnded ? "" : " so far"}`,
    "Not in the manifest": evidence && hasEnded && unlisted.join(", "),
  });
}

/** @param {any} data @param {import("./address.js").Params} params @param {{ hadEnded?: boolean }} memory */
export function runView(data, { project, run, reveal }, memory) {
  const { automation, evidence, canStop, log } = data;
  const own = automation ?? evidence.report;
  const [files, isTask] = [
    new RunFiles({ project, run }, data.files, evidence?.prefix ?? ""),
    automation?.kind === "task",
  ];
  const hasEnded = !isUnderWay(own.status) && own.status !== "queued";
  // Failed tests come first only if the run had ended when the page opened, so that no row moves while someone watches.
  memory.hadEnded ??= hasEnded;
  return [
    titleRow(
      `${automation?.of.label ?? data.project.label} · ${when(own.startedAt ?? own.queuedAt)}`,
      automation && link(`Its ${automation.kind}`, "automation", { id: automation.of.id }),
      link("All its runs", "runs", { project, automation: automation?.of.id }),
      hasEnded && rerunButtons(data),
      // It stays when the run ends, so that a click that is meant for it starts no new run.
      !memory.hadEnded &&
        withProps(
          button("Stop", () => call("run-stop", { project, run }), "danger"),
          { disabled: !canStop },
        ),
    ),
    headline(data),
    evidence && alteration(evidence.verification.faults),
    failure(data, files),
    evidence && testsView(evidence, files, memory.hadEnded, automation?.kind === "watch" ? "Steps" : "Tests"),
    evidence && services(evidence, files),
    automation?.change && section("What had changed", difference(automation.change.detail)),
    automation && resultView(data, Boolean(reveal), files),
    isTask && files.artifacts(),
    automation?.startedAt &&
      (isTask ||
        !evidence ||
        data.files.some((/** @type {any} */ one) => one.path === "run.log" && one.size)) &&
      outputView(log, files),
    section("Details", details(data)),
    data.files.length > 0 && section(false, fold(`Files (${data.files.length})`, files.table(data.files))),
  ];
}
