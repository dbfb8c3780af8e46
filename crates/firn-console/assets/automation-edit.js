// The form for an automation's schedule, inputs and limits. Its task and hooks change only in its manifest.
// It sends only what was changed, and as the text that was typed, since JavaScript would round large numbers.

import { go } from "./address.js";
import { call } from "./api.js";
import { button, choice, field, form, input } from "./controls.js";
import { faint, link, row, section, titleRow, warning, withProps } from "./elements.js";
import { make, redraw } from "./render.js";

/** @type {Record<string, string[]>} */
const KEYS_OF_MODE = {
  manual: [],
  interval: ["interval_seconds"],
  daily: ["hour", "minute", "timezone"],
  weekly: ["weekday", "hour", "minute", "timezone"],
  cron: ["cron", "timezone"],
};
const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const PLAIN_FIELDS = ["timeout_seconds", "retry_attempts", "retry_backoff_seconds", "inputs"];

/** The text that each field begins with. @param {any} automation @returns {Record<string, string>} */
function valuesOf(automation) {
  const { schedule_payload: schedule, schedule_kind: mode, timezone } = automation;
  const all = { ...schedule, mode, timezone, weekday: schedule.weekday?.toLowerCase() };
  for (const name of PLAIN_FIELDS) all[name] = automation[name];
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [name, String(value ?? "")]));
}

/** @param {Record<string, string>} values @param {Record<string, string>} former */
function changesIn(values, former) {
  const isChanged = (/** @type {string} */ name) => values[name].replaceAll("\r\n", "\n") !== former[name];
  const keys = ["mode", ...KEYS_OF_MODE[values.mode]];
  const given = keys.filter((key) => values[key].trim() !== "" || key === "timezone");
  const schedule = given.map((key) => [
    key,
    /^\d{1,9}$/.test(values[key]) && key !== "cron" ? Number(values[key]) : values[key],
  ]);
  return {
    schedule: keys.some(isChanged) ? Object.fromEntries(schedule) : null,
    ...Object.fromEntries(PLAIN_FIELDS.filter(isChanged).map((name) => [name, values[name]])),
  };
}

/** @param {{ automation: any }} data @param {unknown} _ @param {{ seen?: any, mode?: string, isSaved?: boolean }} memory `seen` is the automation as it was when the form was filled. */
export function automationEditView({ automation }, _, memory) {
  const refill = () => Object.assign(memory, { seen: automation, mode: undefined, isSaved: false });
  if (!memory.seen || (memory.isSaved && memory.seen.revision !== automation.revision)) refill();
  const { id, revision } = memory.seen;
  const values = valuesOf(memory.seen);
  const mode = memory.mode ?? values.mode;
  const number = (/** @type {string} */ name) => input(name, values[name], { inputmode: "decimal" });
  const times = [
    field("Interval in seconds", number("interval_seconds")),
    field("Weekday", choice("weekday", WEEKDAYS, values.weekday)),
    field("Hour", number("hour")),
    field("Minute", number("minute")),
    field("Cron pattern", input("cron", values.cron, { placeholder: "0 9 * * 1-5" })),
    field("Time zone", input("timezone", values.timezone)),
  ].map((one) => withProps(one, { hidden: !KEYS_OF_MODE[mode].includes(one.props.key) }));
  const onchange = (/** @type {any} */ { currentTarget }) => ((memory.mode = currentTarget.value), redraw());
  const fields = form(
    async (typed) => {
      await call("automation-edit", { id, edit: { revision, ...changesIn(typed, values) } });
      memory.isSaved = true;
      go("automation", { id });
    },
    make(
      "div",
      { class: "fields" },
      field("Schedule", choice("mode", Object.keys(KEYS_OF_MODE), values.mode, { onchange })),
      times,
    ),
    make(
      "div",
      { class: "fields" },
      field("Timeout in seconds", number("timeout_seconds"), "Leave it empty for none."),
      field("Retries", number("retry_attempts")),
      field("Seconds before a retry", number("retry_backoff_seconds")),
    ),
    field(
      "Inputs",
      make("textarea", { name: "inputs", rows: 6, spellcheck: "false" }, values.inputs),
      "A JSON object. What is hidden stays as it is.",
    ),
    make(
      "p",
      { class: "row" },
      make("button", { class: "primary" }, "Save"),
      link("Cancel", "automation", { id }),
    ),
  );
  return [
    titleRow(`Edit ${automation.name}`),
    section(
      "Settings",
      faint("These hold until the next publish or rollback."),
      withProps(fields, { key: revision }),
    ),
    automation.revision !== revision &&
      warning(
        row(
          make(
            "strong",
            {},
            "It has been published or changed since you opened this form, which can no longer be saved.",
          ),
          button("Start again from its new settings", refill),
        ),
      ),
  ];
}
