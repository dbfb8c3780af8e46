// Every agent, with its tabs and what it has just done.

import { faint, link, make, route, row, section, status, titleRow } from "./elements.js";
import { TabScreen } from "./screen.js";

const THUMBNAIL_MS = 1000;

/** @param {{ at: string, line: string, outcome: string }[]} commands */
export function commandList(commands) {
  const items = commands.map(({ at, line, outcome }) => {
    const state = { ok: "passed", running: "running" }[outcome] ?? "failed";
    return make(
      "li",
      {},
      make("span", { className: "faint" }, new Date(at).toLocaleTimeString()),
      make("code", {}, line),
      Object.assign(status(state), { textContent: outcome }),
    );
  });
  return make("ol", { className: "commands", ariaLabel: "Recent commands, the newest first" }, ...items);
}

/** @param {any} tab */
export const tabLink = (tab) => link(`${tab.page_id} ${tab.title || tab.url}`, "tab", tab.page_id);

/** A notice for each tab in which an agent waits in `firn pick`. @param {any} agent */
const pickRequests = ({ agent, tabs }) =>
  tabs
    .filter((/** @type {any} */ tab) => tab.picking)
    .map((/** @type {any} */ tab) =>
      make(
        "section",
        { className: "asking", role: "status" },
        row(make("strong", {}, `${agent} asks you to point at elements in`), tabLink(tab)),
      ),
    );

/** @param {any} tab */
function tile({ page_id: id, url, title, active, taken_over: taken, picking }) {
  const marks = [id, active && "current", taken && "taken over", picking && "waits for you"]
    .filter(Boolean)
    .join(" · ");
  return make(
    "a",
    { className: "tile", href: route("tab", id) },
    TabScreen.of(id, THUMBNAIL_MS).element,
    make("strong", {}, title || url),
    make("span", { className: "faint" }, `${marks} · ${url}`),
  );
}

/** @param {any[]} agents */
export function liveView(agents) {
  const sections = agents.map(({ agent, profile, tabs, commands }) =>
    section(
      `${agent}, in the profile ${profile}`,
      make(
        "div",
        { className: "agent" },
        make("div", { className: "tiles" }, ...tabs.map(tile)),
        commandList(commands),
      ),
    ),
  );
  return [
    titleRow("Live"),
    ...agents.flatMap(pickRequests),
    ...(agents.length
      ? sections
      : [
          make(
            "section",
            {},
            faint("No agent has a tab open. One appears here as soon as it runs firn open URL."),
          ),
        ]),
  ];
}
