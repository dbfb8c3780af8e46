// All automations.

import { call } from "./api.js";
import { about, button, faint, link, make, status, table, titleRow, when } from "./elements.js";

/** @param {any} automation */
export const enableButton = ({ id, enabled }) =>
  button(enabled ? "Disable" : "Enable", () => call("automation-enable", { id, enabled: !enabled }));

/** @param {any} automation */
function rowOf(automation) {
  const { id, name, enabled, schedule, next_run_at: next, latest_run: latest } = automation;
  const actions = make(
    "div",
    { className: "row" },
    about(
      button("Run now", () => call("automation-start", { id })),
      name,
    ),
    about(enableButton(automation), name),
  );
  return [
    link(name, "automation", id),
    schedule,
    enabled ? when(next) : "disabled",
    latest ? link(status(latest.status), "automation-run", latest.run_id) : "–",
    actions,
  ];
}

/** @param {any[]} automations */
export function automationListView(automations) {
  const content = automations.length
    ? table(["Name", "Schedule", "Next run", "Last run", "Actions"], automations.map(rowOf))
    : faint(
        "Nothing is published yet. Publish a task or a project's checks with firn automation publish DIR.",
      );
  return [titleRow("Automations"), make("section", {}, content)];
}
