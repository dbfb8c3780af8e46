// Logs in, and keeps the view that the address names up to date.

import { call, logIn } from "./api.js";
import { automationEditView } from "./automation-edit.js";
import { automationListView } from "./automation-list.js";
import { automationRunView } from "./automation-run.js";
import { automationView } from "./automation.js";
import { showFault, titleRow } from "./elements.js";

const REFRESH_MS = 1000;
const FOCUSABLE = "a, button, input, select, textarea";

/** Each view's call and builder. A form is not refreshed. @type {Record<string, [string, (data: any) => Node[], boolean]>} */
const VIEWS = {
  automations: ["automations", automationListView, true],
  automation: ["automation", automationView, true],
  "automation-edit": ["automation", automationEditView, false],
  "automation-run": ["automation-run", automationRunView, true],
};

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let shown = { address: "", data: "" };

/** The keyboard stays on the control of the same name, or else in the same place. @param {Node[]} content */
function replaceKeepingFocus(content) {
  const { activeElement } = document;
  const place = [...main.querySelectorAll(FOCUSABLE)].findIndex((control) => control === activeElement);
  main.replaceChildren(...content);
  const controls = /** @type {HTMLElement[]} */ ([...main.querySelectorAll(FOCUSABLE)]);
  const same = controls.filter((control) => control.outerHTML === activeElement?.outerHTML);
  if (place >= 0) (same.length === 1 ? same[0] : controls[place])?.focus({ preventScroll: true });
}

async function refresh() {
  const address = location.hash;
  const [name, id = ""] = address.slice(2).split("/");
  const [source, build, isLive] = Object.hasOwn(VIEWS, name) ? VIEWS[name] : VIEWS.automations;
  const isNew = address !== shown.address;
  if (!isNew && !isLive) return;
  const data = await call(source, { id: decodeURIComponent(id) });
  if (address !== location.hash || (!isNew && JSON.stringify(data) === shown.data)) return;
  shown = { address, data: JSON.stringify(data) };
  replaceKeepingFocus(build(data));
  const title = main.querySelector("h1");
  document.title = `${title?.textContent} · firn`;
  if (isNew) {
    showFault(null);
    title?.focus();
  }
}

async function start() {
  const token = location.hash.slice(1);
  history.replaceState(null, "", "#/automations");
  if (!/^[\w-]+$/.test(token))
    throw new Error("A login lasts until the page is reloaded. Next: run firn automation ui again.");
  await logIn(token);
  const update = () => refresh().catch(showFault);
  for (const type of ["hashchange", "changed"]) addEventListener(type, update);
  setInterval(() => document.hidden || update(), REFRESH_MS);
  await update();
}

// A new link in the same tab changes only the fragment.
addEventListener("hashchange", () => /^#[\w-]+$/.test(location.hash) && location.reload());
start().catch((error) => {
  main.replaceChildren(titleRow("Not logged in"));
  showFault(error);
});
