// The form for an automation's schedule, inputs and limits. Its task and hooks change only in its manifest.

import { call } from "./api.js";
import { choice, faint, field, form, link, make, route, section, titleRow } from "./elements.js";

/** @type {Record<string, string[]>} */
const KEYS_OF_MODE = {
  manual: [],
  interval: ["interval_seconds"],
  daily: ["hour", "minute", "timezone"],
  weekly: ["weekday", "hour", "minute", "timezone"],
  cron: ["cron", "timezone"],
};
const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/** @param {number | null} [value] */
const number = (value) => make("input", { type: "number", step: "any", value: String(value ?? "") });
/** @param {string} text */
function parseInputs(text) {
  if (/^\s*[^\s{]/.test(text))
    throw new Error('The inputs are no JSON object. Next: write them as {"name": "value"}.');
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    throw new Error("The inputs are not JSON. Next: check their quotes and brackets.");
  }
}

/** @param {{ automation: any }} data */
export function automationEditView({ automation }) {
  const { id, schedule_payload: schedule } = automation;
  const mode = choice(Object.keys(KEYS_OF_MODE), automation.schedule_kind);
  /** @type {[string, string, HTMLInputElement | HTMLSelectElement][]} */
  const times = [
    ["interval_seconds", "Interval in seconds", number(schedule.interval_seconds)],
    ["weekday", "Weekday", choice(WEEKDAYS, schedule.weekday?.toLowerCase())],
    ["hour", "Hour", number(schedule.hour)],
    ["minute", "Minute", number(schedule.minute)],
    ["cron", "Cron pattern", make("input", { value: schedule.cron ?? "", placeholder: "0 9 * * 1-5" })],
    ["timezone", "Time zone", make("input", { value: automation.timezone })],
  ];
  const labels = times.map(([, title, control]) => field(title, control));
  const isUsed = (/** @type {string} */ key) => KEYS_OF_MODE[mode.value].includes(key);
  const showUsed = () => times.forEach(([key], at) => (labels[at].hidden = !isUsed(key)));
  mode.onchange = showUsed;
  showUsed();
  const [timeout, retries, pause] = [
    automation.timeout_seconds,
    automation.retry_attempts,
    automation.retry_backoff_seconds,
  ].map(number);
  const inputs = make("textarea", {
    rows: 6,
    spellcheck: false,
    value: JSON.stringify(automation.input_overrides, null, 2),
  });

  const save = async () => {
    const given = times
      .filter(([key, , { value }]) => isUsed(key) && value !== "")
      .map(([key, , { type, value }]) => [key, type === "number" ? Number(value) : value]);
    const edit = {
      schedule: { mode: mode.value, ...Object.fromEntries(given) },
      inputs: parseInputs(inputs.value),
      timeout_seconds: Number(timeout.value),
      retry_attempts: Number(retries.value),
      retry_backoff_seconds: Number(pause.value),
    };
    await call("automation-edit", { id, edit });
    location.assign(route("automation", id));
  };
  const fields = form(
    save,
    make("div", { className: "fields" }, field("Schedule", mode), ...labels),
    make(
      "div",
      { className: "fields" },
      field("Timeout in seconds", timeout),
      field("Retries", retries),
      field("Seconds before a retry", pause),
      field("Inputs, as JSON", inputs),
    ),
    make(
      "div",
      { className: "row" },
      make("button", { className: "primary" }, "Save"),
      link("Cancel", "automation", id),
    ),
  );
  return [
    titleRow(`Edit ${automation.name}`),
    section("Live config", faint("These hold until the next publish or rollback."), fields),
  ];
}
