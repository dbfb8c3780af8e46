// The runs of all projects and automations, or of one, and each test's course through them.

import { go } from "./address.js";
import { button } from "./controls.js";
import { bad, faint, link, pager, section, status, table, titleRow, warning, withProps } from "./elements.js";
import { duration, lengthOf, when } from "./format.js";
import { make } from "./render.js";

/** A bar for each run, the oldest first: its height is the duration, and its colour the result. @param {({ status: string, durationMs: number } | undefined)[]} results */
function chart(results) {
  const ran = results.filter((result) => result !== undefined);
  const longest = Math.max(1, ...ran.map(({ durationMs }) => durationMs));
  const bars = results.map((result) =>
    make("span", {
      class: result?.status,
      title: result && `${result.status}, ${duration(result.durationMs)}`,
      style: { height: `${result ? 15 + (85 * result.durationMs) / longest : 4}%` },
    }),
  );
  const label = `Oldest first: ${ran.map(({ status }) => status).join(", ")}`;
  return make("div", { class: "chart", role: "img", "aria-label": label }, bars);
}

/** @param {any[]} runs The newest first. */
function trends(runs) {
  /** @type {Map<string, any>[]} */
  const byName = runs.map(({ tests }) => new Map(tests.map((/** @type {any} */ test) => [test.name, test])));
  const names = [...new Set(byName.toReversed().flatMap((tests) => [...tests.keys()]))];
  const rows = table(
    ["Test", "Duration and result", "Passed", "Median"],
    names.map((name) => {
      const results = byName.map((tests) => tests.get(name)).reverse();
      const ran = results.filter(Boolean);
      const times = ran.map(({ durationMs }) => durationMs).sort((one, other) => one - other);
      const passed = ran.filter(({ status }) => status === "passed").length;
      return [name, name, chart(results), `${passed} of ${ran.length}`, duration(times[times.length >> 1])];
    }),
  );
  return names.length > 0 && section("Tests in these runs", rows);
}

/** @param {any} run */
function outcomeOf({ waitingFor, tally, message, kind, status, hasChanged }) {
  if (waitingFor) return `Waits for ${waitingFor}`;
  if (kind === "watch") return message ?? (status === "success" && (hasChanged ? "changed" : "no change"));
  return tally ?? message;
}

/** @param {any[]} runs @param {boolean} namesSource */
export function runTable(runs, namesSource) {
  const originOf = (/** @type {any} */ { source, id, kind, trigger, version }) => [
    namesSource && source,
    kind &&
      faint(
        [namesSource && `${kind} ${id}`, trigger, version && `version ${version}`].filter(Boolean).join(", "),
      ),
  ];
  return table(
    ["Started", "Status", namesSource ? "Of" : "Trigger", "Outcome", "Duration"],
    runs.map((one) => {
      const { project, run, startedAt, queuedAt } = one;
      const title = startedAt || queuedAt ? when(startedAt ?? queuedAt) : run;
      return [
        `${project} ${run}`,
        link(title, "run", { project, run }),
        status(one.status),
        originOf(one),
        outcomeOf(one),
        lengthOf(one),
      ];
    }),
  );
}

/** @param {any} data @param {import("./address.js").Params} params */
export function historyView(data, { project, automation }) {
  const [chosen, { runs, total }] = [data.project ?? data.automation, data];
  /** @param {string} label @param {import("./address.js").Params} params */
  const filter = (label, params) =>
    withProps(link(label, "runs", params), {
      key: JSON.stringify(params),
      "aria-current": params.project === project && params.automation === automation && "true",
    });
  const isAmbiguous = (/** @type {string} */ label) =>
    [...data.projects, ...data.automations].filter((one) => one.label === label).length > 1;
  const filters = [
    filter("All", {}),
    ...data.projects.map((/** @type {any} */ { id, label }) => filter(label, { project: id })),
    ...data.automations.map((/** @type {any} */ { id, label }) =>
      filter(isAmbiguous(label) ? `${label} (${id})` : label, { automation: id }),
    ),
  ];
  const isOfOne = Boolean(chosen) || filters.length === 2;
  const nothing =
    filters.length > 1
      ? faint("There is no run here yet.")
      : faint("There are none yet. ", link("Register a project", "projects"), " to start one.");
  return [
    titleRow(
      chosen ? `Runs of ${chosen.label}` : "Runs",
      automation && link("Its settings", "automation", { id: automation }),
      project && button("New run", () => go("project", { project }), "primary"),
    ),
    filters.length > 1 && make("nav", { class: "row switch", "aria-label": "Whose runs" }, filters),
    chosen?.fault && warning(bad(`Its config cannot be read: ${chosen.fault}`)),
    section(
      total ? `History (${total.toLocaleString()})` : "History",
      runs.length > 0 ? runTable(runs, !automation) : nothing,
      pager(data, "runs", { project, automation }),
    ),
    isOfOne && trends(runs),
  ];
}
