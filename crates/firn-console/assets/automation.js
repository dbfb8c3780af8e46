// One automation, with its runs and versions. A watch also has its history of changes.

import { go } from "./address.js";
import { call } from "./api.js";
import { enableButton, nextRun, runNow, serviceWarning } from "./automation-list.js";
import { button } from "./controls.js";
import {
  bad,
  block,
  difference,
  facts,
  faint,
  link,
  pager,
  row,
  section,
  status,
  table,
  titleRow,
} from "./elements.js";
import { duration, when } from "./format.js";
import { runTable } from "./history.js";
import { ask } from "./question.js";
import { make } from "./render.js";

/** @type {Record<string, [string, string]>} */
const EVENTS = {
  changed: ["active", "changed"],
  crossed: ["blocked", "crossed its threshold"],
  failing: ["failed", "began to fail"],
  recovered: ["passed", "works again"],
};

/** @param {string[]} hooks */
const hookList = (hooks) => hooks.length > 0 && block(hooks.join("\n"));

/** @param {any} automation @param {boolean} isServed */
function settings(automation, isServed) {
  const { watch, checks, inputs, timeout_seconds: timeout, retry_attempts: retries } = automation;
  const thresholds = ["above", "below"].filter((side) => typeof watch?.[side] === "number");
  return facts({
    Id: automation.id,
    About: automation.description,
    Fault: automation.definition_error && bad(automation.definition_error),
    Schedule: automation.schedule,
    "Next run": nextRun(automation, isServed),
    Watches: watch && (watch.flow ?? watch.url),
    Threshold: thresholds.map((side) => `${side} ${watch[side]}`).join(", "),
    Config: checks?.config,
    Tests: checks && (checks.tests.join(", ") || "all"),
    Inputs: inputs !== "{}" && block(inputs),
    Timeout: timeout ? duration(timeout * 1000) : "none",
    Retries: retries && `${retries}, after ${automation.retry_backoff_seconds} s`,
    Tells: automation.tells,
    Undelivered:
      automation.undelivered.length > 0 &&
      automation.undelivered.map((/** @type {string} */ line) => bad(line)),
    "Before a run": hookList(automation.before_run_hooks),
    "After success": hookList(automation.after_success_hooks),
    "After failure": hookList(automation.after_failure_hooks),
  });
}

/** @param {any} data */
function changeList(data) {
  const items = data.changes.map(
    (/** @type {any} */ { change: { at, event, detail, run_id: run }, hasRun }) =>
      make(
        "li",
        { key: `${run} ${event}` },
        row(status(...EVENTS[event]), hasRun ? link(when(at), "run", { run }) : when(at)),
        detail && (event === "failing" ? block(detail) : difference(detail)),
      ),
  );
  return section(
    "Changes",
    items.length > 0 ? make("ol", { class: "changes" }, items) : faint("It has not changed yet."),
    pager(data, "automation", { id: data.automation.id }),
  );
}

/** Asks first, with all that would change. @param {any} automation @param {any} version */
async function rollBack({ id, revision }, { version, differences }) {
  const changes = table(
    ["Setting", "Now", `In version ${version}`],
    differences.map((/** @type {any} */ { setting, before, after }) => [
      setting,
      setting,
      before || "none",
      after || "none",
    ]),
  );
  const KEEP = "Make it live, and keep the schedule";
  const hasOtherSchedule = differences.some((/** @type {any} */ { setting }) => setting === "schedule");
  const answers = hasOtherSchedule ? [KEEP, "Make it live with its own schedule"] : ["Make it live"];
  const content = differences.length > 0 ? changes : faint("Its settings are the same as now.");
  const answer = await ask(`Make version ${version} live?`, content, answers);
  if (answer) await call("automation-rollback", { id, version, revision, keeps_schedule: answer === KEEP });
}

/** @param {any} data */
export function automationView(data) {
  const { automation, versions, isServed } = data;
  const { id, runs, watch, reading } = automation;
  const versionList = table(
    ["Version", "Published", "State"],
    versions.map((/** @type {any} */ one) => [
      one.version,
      one.version,
      when(one.publishedAt),
      one.version === automation.live_version
        ? "live"
        : button(`Make version ${one.version} live`, () => rollBack(automation, one)),
    ]),
  );
  return [
    titleRow(
      automation.name,
      button("Edit", () => go("automation-edit", { id })),
      enableButton(automation),
      button("Run now", () => runNow(id), "primary"),
    ),
    serviceWarning([automation], isServed),
    watch && [
      section("Last reading", reading ? block(reading) : faint("It has read nothing yet.")),
      changeList(data),
    ],
    section("Settings", settings(automation, isServed)),
    section(
      "Latest runs",
      runs.length > 0
        ? [runTable(runs, false), row(link("All its runs", "runs", { automation: id }))]
        : faint("It has not run yet."),
    ),
    section("Versions", versions.length > 0 ? versionList : faint("It was imported, and has no versions.")),
  ];
}
