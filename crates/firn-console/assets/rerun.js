// The buttons that run something again, each of which says how the new run differs from the one that is shown.

import { go } from "./address.js";
import { Fault, call } from "./api.js";
import { button } from "./controls.js";
import { block, facts } from "./elements.js";
import { startRun } from "./new-run.js";
import { ask } from "./question.js";
import { make } from "./render.js";

/** @param {any} report @returns {string[]} */
const failedTests = (report) =>
  (report?.tests ?? []).flatMap((/** @type {any} */ { name, status }) => (status === "failed" ? [name] : []));

/** @param {string} project @param {any} report @param {string[]} tests */
async function rerunProject(project, { overrides, runtime, profile }, tests) {
  const lacking = make(
    "p",
    {},
    `This run had ${overrides?.join(" and ")}. A run from here goes by the config alone, so it may test something else.`,
  );
  if (overrides && !(await ask("Run it without those?", lacking, ["Run by the config"]))) return;
  const isolated = profile?.mode === "isolated";
  const browser = { runtime: runtime?.requested ?? "auto", headful: runtime?.headful ?? false };
  await startRun({ project, tests, isolated, profile: isolated ? null : profile?.name, ...browser }).catch(
    (error) => {
      throw error.code === "INVALID_INPUT"
        ? new Fault({ message: error.reason, hint: "press All its runs, and then New run" })
        : error;
    },
  );
}

/** @param {any} automation @param {string[] | null} tests */
async function rerunAutomation({ run, of, inputs, liveInputs }, tests) {
  const [FORMER, PRESENT] = ["Use this run's inputs", "Use its inputs now"];
  const both = facts({ "This run": block(inputs), Now: block(liveInputs) });
  const answer = liveInputs
    ? await ask("Its inputs are not the ones that this run had", both, [FORMER, PRESENT])
    : FORMER;
  if (!answer) return;
  const started =
    answer === FORMER ? call("automation-retry", { run, tests }) : call("automation-start", { id: of.id });
  go("run", { run: await started });
}

/** @param {any} data */
export function rerunButtons({ project, automation, evidence }) {
  const failed = automation?.kind === "watch" ? [] : failedTests(evidence?.report);
  // A run of all tests is repeated with all that the config has now.
  const same = evidence?.report.testsInConfig
    ? evidence.report.tests.map((/** @type {any} */ { name }) => name)
    : [];
  const rerun = (/** @type {string[] | null} */ tests) =>
    automation
      ? rerunAutomation(automation, tests)
      : rerunProject(project.id, evidence.report, tests ?? same);
  const version =
    automation?.liveVersion && automation.liveVersion !== automation.version
      ? ` as version ${automation.liveVersion}`
      : "";
  return [
    button(`Run again${version}`, () => rerun(null)),
    failed.length > 0 && button(`Run failed tests again${version}`, () => rerun(failed), "primary"),
  ];
}
