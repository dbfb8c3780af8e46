// Agents' requests for a person: to do something in a tab, or to point at its elements.

import { currentAddress, go } from "./address.js";
import { call } from "./api.js";
import { button } from "./controls.js";
import { about, faint, row, section, titleRow, withProps } from "./elements.js";
import { tabLink, tile } from "./live.js";
import { make } from "./render.js";

/** @param {any} tab */
export const isRequest = (tab) => Boolean(tab.asking || tab.picking);

/** @param {string} agent @param {any} tab */
export const requestText = (agent, { asking }) =>
  asking ? `${agent} asks: ${asking}` : `${agent} asks you to point at elements`;

/** @param {any} tab */
export const declineButton = ({ page_id: tab, asking }) =>
  button("Decline", () => call("tab-input", { tab, input: { type: asking ? "decline" : "cancel" } }));

/** A notice for each tab that waits for the person, or that they still have, unless the view shows that itself. @param {{ agent: string, tab: any }[]} tabs */
export function requestNotices(tabs) {
  const { name, params } = currentAddress();
  const isShown = (/** @type {any} */ tab) =>
    name === "tab" ? params.tab === tab.page_id || !isRequest(tab) : name === "requests" && isRequest(tab);
  return tabs
    .filter(({ tab }) => !isShown(tab))
    .map(({ agent, tab }) => {
      const handBack = about(
        button("Hand back", () => call("tab-take", { tab: tab.page_id, taken: false })),
        tab.page_id,
      );
      const content = isRequest(tab)
        ? [make("strong", {}, requestText(agent, tab)), tabLink(tab)]
        : [`${agent} waits while you have`, tabLink(tab), handBack];
      return make("div", { class: "notice requests", key: tab.page_id }, content);
    });
}

/** @param {any[]} agents */
export function requestsView(agents) {
  const sections = agents.flatMap(({ agent, tabs }) =>
    tabs.filter(isRequest).map((/** @type {any} */ tab) => {
      const answers = row(
        button("Go to the tab", () => go("tab", { tab: tab.page_id }), "primary"),
        declineButton(tab),
      );
      const text = make("div", {}, make("h2", { class: "question" }, requestText(agent, tab)), answers);
      return withProps(section(false, make("div", { class: "agent" }, text, tile(tab))), {
        key: tab.page_id,
      });
    }),
  );
  const none = section(
    false,
    faint(
      "No agent waits for you. One that needs you to log in, to pass a check or to point at something appears here.",
    ),
  );
  return [titleRow("Requests"), sections.length > 0 ? sections : none];
}
