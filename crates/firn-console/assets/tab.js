// One tab, large. A person who has taken it over uses it with their own mouse and keyboard.
// During `firn pick`, they point at its elements with the mouse alone.

import { go, route } from "./address.js";
import { call } from "./api.js";
import { button, form, input } from "./controls.js";
import { bad, faint, link, row, section, titleRow, warning, withProps } from "./elements.js";
import { commandList, tabLink } from "./live.js";
import { pickPanel } from "./pick.js";
import { make } from "./render.js";
import { declineButton, requestText } from "./requests.js";
import { TabScreen } from "./screen.js";
import { allSent, focusKeyboard, keyboard, pointerHandlers, send } from "./tab-input.js";
import { dialogPrompt, pickerPrompt, signInPrompt } from "./tab-prompts.js";

const FRAME_MS = 120;

/** @param {string} tab @param {string} url @param {boolean} isLoading @param {boolean} isTaken */
function toolbar(tab, url, isLoading, isTaken) {
  const navigate = (/** @type {object} */ input) => (focusKeyboard(), send(tab, input));
  const tool = (/** @type {string} */ label) =>
    withProps(
      button(label, () => navigate({ type: label.toLowerCase() })),
      { disabled: !isTaken },
    );
  const address = input("url", null, {
    "aria-label": "Address",
    readonly: !isTaken,
    after: (/** @type {HTMLInputElement} */ own) =>
      (!isTaken || document.activeElement !== own) && own.value !== url && (own.value = url),
  });
  const bar = form(
    ({ url }) => isTaken && navigate({ type: "navigate", url }),
    ["Back", "Forward", "Reload"].map(tool),
    address,
    make("span", { class: "faint", role: "status" }, isLoading && "Loading…"),
  );
  return withProps(bar, { class: "toolbar" });
}

/** @param {TabScreen} screen @param {boolean} isTaken @param {boolean} isPicking */
function screenView(screen, isTaken, isPicking) {
  const { tab, state } = screen;
  return make(
    "div",
    {
      id: "screen",
      class: `screen ${isTaken ? "taken" : isPicking ? "picking" : ""}`,
      tabindex: -1,
      onfocus: focusKeyboard,
    },
    make(
      "div",
      { class: "picture", ...((isTaken || isPicking) && pointerHandlers(screen, isPicking)) },
      screen.picture(),
    ),
    isTaken && keyboard(tab),
    isTaken && state.picker && pickerPrompt(tab, state.picker),
    isTaken && state.sign_in && signInPrompt(tab, state.sign_in),
    state.dialog && dialogPrompt(tab, state, isTaken || isPicking),
  );
}

/** Popups come and go during a login, and the person must not lose track of them. @param {any[]} tabs */
function alsoTaken(tabs) {
  const taken = tabs.filter((tab) => tab.taken_over);
  return (
    taken.length > 0 && make("div", { class: "row", role: "status" }, "You also have", taken.map(tabLink))
  );
}

/** Goes to a popup that has just opened, as a browser brings one to the front. @param {any[]} others @param {boolean} isTaken @param {{ known?: Set<string> }} memory */
function followPopup(others, isTaken, memory) {
  const popup = isTaken && others.find((tab) => tab.taken_over && memory.known?.has(tab.page_id) === false);
  memory.known = new Set(others.map((tab) => tab.page_id));
  if (popup) go("tab", { tab: popup.page_id });
}

/** @param {any[]} tabs @param {string} id */
function closedView(tabs, id) {
  // A login's popup ends by closing itself, and the person has yet to hand its opener back.
  const left = [tabs.filter((tab) => tab.asking), tabs.filter((tab) => tab.taken_over)].find(
    (some) => some.length === 1,
  );
  if (left) location.replace(route("tab", { tab: left[0].page_id }));
  return [
    titleRow(id, link("All agents", "live")),
    section(false, faint("This tab has been closed."), alsoTaken(tabs)),
  ];
}

/** @param {any[]} agents @param {import("./address.js").Params} params @param {{ known?: Set<string> }} memory */
export function tabView(agents, { tab: id = "" }, memory) {
  const isIt = (/** @type {any} */ tab) => tab.page_id === id;
  const owner = agents.find(({ tabs }) => tabs.some(isIt));
  if (!owner)
    return closedView(
      agents.flatMap(({ tabs }) => tabs),
      id,
    );
  const [{ agent }, tab, others] = [
    owner,
    owner.tabs.find(isIt),
    owner.tabs.filter((/** @type {any} */ tab) => !isIt(tab)),
  ];
  const { taken_over: taken, picking = false } = tab;
  const screen = TabScreen.of(id, FRAME_MS);
  const { url = tab.url, loading, is_filmed: isFilmed } = screen.state;
  followPopup(others, taken, memory);
  const toggle = button(
    taken ? "Hand back" : "Take over",
    () => allSent().then(() => call("tab-take", { tab: id, taken: !taken })),
    "primary toggle",
  );
  const state = taken
    ? `You have this tab, and ${agent} is told to wait. Click and type in the picture; F2 leaves it.`
    : picking
      ? `${agent} waits while you point. Your clicks pick elements, and do not reach the page.`
      : `It belongs to ${agent}. Take it over to log in, or to pass a second factor.`;
  const request = make(
    "section",
    { class: "asking", role: "alert" },
    row(make("strong", { class: "question" }, requestText(agent, tab)), declineButton(tab)),
    faint(
      "Do that in the picture, and then press Hand back. Check the page's address before you enter anything.",
    ),
  );
  return [
    titleRow(
      tab.title || id,
      alsoTaken(others),
      link("All agents", "live"),
      !picking && withProps(toggle, { id: "hand-back" }),
    ),
    tab.asking && request,
    isFilmed &&
      warning(bad(`${agent} is recording this tab, and will see whatever it shows of what you enter.`)),
    make(
      "div",
      { class: picking && "with-panel" },
      section(
        false,
        toolbar(id, loading ?? url, Boolean(loading), taken),
        screenView(screen, taken, picking),
        faint(state),
      ),
      picking && pickPanel(id, screen.state.picking),
    ),
    others.length > 0 && section("Its other tabs", row(others.map(tabLink))),
    section("Recent commands", commandList(owner.commands)),
  ];
}
