// Every agent, with its tabs and what it has just done.

import { route } from "./address.js";
import { code, faint, link, section, status, titleRow, withProps } from "./elements.js";
import { make } from "./render.js";
import { TabScreen } from "./screen.js";

const THUMBNAIL_MS = 1000;

/** @param {{ at: string, line: string, outcome: string }[]} commands */
export function commandList(commands) {
  const items = commands.map(({ at, line, outcome }) =>
    make(
      "li",
      { key: `${at} ${line}` },
      make("span", { class: "faint" }, new Date(at).toLocaleTimeString()),
      code(line),
      status({ ok: "passed", running: "running" }[outcome] ?? "failed", outcome),
    ),
  );
  return make("ol", { class: "commands", "aria-label": "Recent commands, the newest first" }, items);
}

/** @param {any} tab */
export const tabLink = ({ page_id: tab, title, url }) =>
  withProps(link(`${tab} ${title || url}`, "tab", { tab }), { key: tab });

/** @param {any} tab */
export function tile({ page_id: tab, url, title, active, taken_over: taken, picking, asking }) {
  const marks = [tab, active && "current", picking || asking ? "waits for you" : taken && "taken over", url];
  return make(
    "a",
    { class: "tile", key: tab, href: route("tab", { tab }) },
    make("div", { class: "screen" }, TabScreen.of(tab, THUMBNAIL_MS).picture()),
    make("strong", {}, title || url),
    make("span", { class: "faint" }, marks.filter(Boolean).join(" · ")),
  );
}

/** @param {any[]} agents */
export function liveView(agents) {
  const sections = agents.map(({ agent, profile, tabs, commands }) => {
    const content = make(
      "div",
      { class: "agent" },
      make("div", { class: "tiles" }, tabs.map(tile)),
      commandList(commands),
    );
    return withProps(section(`${agent}, in the profile ${profile}`, content), { key: `${agent} ${profile}` });
  });
  const none = section(false, faint("No agent has a tab open. One appears here as soon as it opens a page."));
  return [titleRow("Live"), sections.length > 0 ? sections : none];
}
