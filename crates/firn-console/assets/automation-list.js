// The lists of automations and of watches.

import { go } from "./address.js";
import { call } from "./api.js";
import { button } from "./controls.js";
import { about, bad, code, faint, link, row, section, status, table, titleRow, warning } from "./elements.js";
import { when } from "./format.js";
import { make } from "./render.js";

/** @param {any} automation */
export const enableButton = ({ id, enabled }) =>
  button(
    enabled ? "Disable" : "Enable",
    () => call("automation-enable", { id, enabled: !enabled }),
    "toggle",
  );

/** @param {any} automation @param {boolean} isServed */
export const nextRun = ({ enabled, next_run_at: next }, isServed) =>
  !enabled
    ? "disabled"
    : next && !isServed
      ? make("span", { class: "bad" }, "none while the service is stopped")
      : when(next);

/** @param {any[]} automations @param {boolean} isServed */
export function serviceWarning(automations, isServed) {
  const isDue = automations.some(
    ({ next_run_at: next, latest_run: latest }) => next || latest?.status === "queued",
  );
  const text = make("strong", {}, "The automation service is stopped, so nothing runs on its schedule.");
  return (
    isDue &&
    !isServed &&
    warning(
      row(
        text,
        button("Start the service", () => call("service-start"), "primary"),
      ),
    )
  );
}

/** @param {any} automation */
function lastRun({ runs, undelivered, definition_error: fault }) {
  // The one that is under way tells more than one that waits behind it.
  const run = runs.find((/** @type {any} */ { status }) => status === "running") ?? runs[0];
  return [
    run
      ? [
          link(status(run.status), "run", { run: run.run }),
          faint(run.waitingFor ? `waits for ${run.waitingFor}` : when(run.startedAt ?? run.queuedAt)),
        ]
      : "–",
    run?.hasOtherTests && faint("with only some of its tests"),
    fault && bad(fault),
    undelivered.length > 0 && bad("messages undelivered"),
  ];
}

/** @param {any} automation */
function actions(automation) {
  const { id, name } = automation;
  return row(
    about(
      button("Run now", () => call("automation-start", { id })),
      name,
    ),
    about(enableButton(automation), name),
  );
}

/** Starts a run, and shows it. @param {string} id */
export const runNow = async (id) => go("run", { run: await call("automation-start", { id }) });

/** @typedef {import("./render.js").Child} Child */
/** @typedef {{ automations: any[], isServed: boolean }} Listing */

/**
 * What tells one list from the other.
 * @typedef {object} List
 * @property {string} title
 * @property {(automation: any) => boolean} includes
 * @property {string[]} columns The titles of its own columns, which come first.
 * @property {(automation: any) => Child[]} cells
 * @property {Child} none What it says while it is empty.
 */

/** @param {List} list @returns {(data: Listing) => Child[]} */
const listView =
  ({ title, includes, columns, cells, none }) =>
  ({ automations, isServed }) => {
    const own = automations.filter(includes);
    const list = table(
      [...columns, "Next run", "Last run", "Actions"],
      own.map((one) => [one.id, ...cells(one), nextRun(one, isServed), lastRun(one), actions(one)]),
    );
    return [
      titleRow(title),
      serviceWarning(automations, isServed),
      section(false, own.length > 0 ? list : none),
    ];
  };

export const automationListView = listView({
  title: "Automations",
  includes: ({ watch }) => !watch,
  columns: ["Name", "Schedule"],
  cells: ({ id, name, kind, schedule }) => [
    [link(name, "automation", { id }), faint(`${kind} ${id}`)],
    schedule,
  ],
  none: faint(
    "Nothing is published yet. In a terminal, ",
    code("firn automation publish DIR"),
    " publishes a task or a project's checks.",
  ),
});

export const watchListView = listView({
  title: "Watches",
  includes: ({ watch }) => Boolean(watch),
  columns: ["Watch", "Last reading"],
  cells: ({ id, name, schedule, reading, last_change: change }) => [
    [link(name, "automation", { id }), faint(schedule)],
    [
      make("div", { class: "clamped" }, reading ?? "–"),
      change && faint(`${change.event} ${when(change.at)}`),
    ],
  ],
  none: faint(
    "Nothing is watched yet. In a terminal, ",
    code("firn watch URL"),
    " tells you when a page changes.",
  ),
});
