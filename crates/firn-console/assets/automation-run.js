// One run of an automation.

import { call } from "./api.js";
import {
  button,
  duration,
  facts,
  faint,
  jsonBlock,
  link,
  make,
  route,
  section,
  status,
  titleRow,
  when,
} from "./elements.js";

/** @param {any} run */
export const lengthOf = ({ started_at: start, finished_at: end }) =>
  start && end ? duration(Date.parse(end) - Date.parse(start)) : "–";

/** @param {{ run: any, log: string, dropped_bytes: number, result: unknown }} data */
export function automationRunView({ run, log, dropped_bytes: dropped, result }) {
  const retry = async () =>
    location.assign(route("automation-run", (await call("automation-retry", { id: run.run_id })).run_id));
  const about = facts({
    Automation: link(run.automation_id, "automation", run.automation_id),
    Status: status(run.status),
    Error: run.error_code && `${run.error_code}: ${run.error_message}`,
    Trigger: run.trigger_type,
    Version: run.version,
    Started: when(run.started_at),
    Duration: lengthOf(run),
    Inputs: Object.keys(run.effective_inputs).length > 0 && jsonBlock(run.effective_inputs),
    "Tried again":
      run.retry_run_id && link(run.retry_run_id.slice(0, 12), "automation-run", run.retry_run_id),
  });
  return [
    titleRow(`Run ${run.run_id.slice(0, 12)}`, run.finished_at && button("Retry", retry)),
    section("Outcome", about),
    section("Result", result === null ? faint("It has returned nothing.") : jsonBlock(result)),
    section(
      "Log",
      dropped > 0 && faint("This is its end. firn automation logs --all prints all of it."),
      log ? make("pre", {}, log) : faint("It has printed nothing."),
    ),
  ];
}
