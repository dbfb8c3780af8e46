// Logs in, and keeps the view that the address names up to date.

import { call, logIn } from "./api.js";
import { showFault, titleRow } from "./elements.js";
import { showQuestion } from "./question.js";
import { showRequests } from "./requests.js";
import { VIEWS } from "./views.js";

const REFRESH_MS = 500;
const FOCUSABLE = "a, button, input, select, textarea, summary, [tabindex]";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let shown = { address: "", data: "", hasFailed: false, isLive: false };
let lastRefresh = 0;

/** A node that is shown already is not moved, which would end a click or typing in it. @param {Node[]} nodes */
function replaceContent(nodes) {
  for (const child of [...main.childNodes]) if (!nodes.includes(child)) child.remove();
  for (const [at, node] of nodes.entries())
    if (main.childNodes[at] !== node) main.insertBefore(node, main.childNodes[at] ?? null);
}

/**
 * The keyboard stays on the same control, and what was unfolded stays so.
 * @param {() => (Node | false)[]} build It may move the focused element into the new content.
 */
function replaceKeepingPlace(build) {
  const { activeElement: focused } = document;
  const nameOf = (/** @type {Element | null} */ control) =>
    control?.id || control?.getAttribute("href") || control?.outerHTML;
  const unfolded = new Map([...main.querySelectorAll("details")].map(({ id, open }) => [id, open]));
  const hadFocus = main.contains(focused);
  replaceContent(build().filter((node) => node !== false));
  for (const details of main.querySelectorAll("details")) if (unfolded.get(details.id)) details.open = true;
  const same = [...main.querySelectorAll(FOCUSABLE)].find((control) => nameOf(control) === nameOf(focused));
  // Never the control that has taken its place, which Enter would then press.
  if (hadFocus && document.activeElement !== focused)
    /** @type {HTMLElement | null} */ (same ?? main.querySelector("h1"))?.focus({ preventScroll: true });
}

/** @param {boolean} isForced */
async function refresh(isForced) {
  const address = location.hash;
  const [name, ...parts] = address.slice(2).split("/").map(decodeURIComponent);
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : VIEWS.projects;
  const isNew = address !== shown.address;
  if (!isNew && !shown.isLive && !(isForced && view.isLive)) return;
  const number = ++lastRefresh;
  const data = await view.load(...parts).catch((/** @type {Error} */ error) => error);
  const text = data instanceof Error ? data.message : JSON.stringify(data);
  if (number !== lastRefresh || address !== location.hash || (!isNew && text === shown.data)) return;
  if (isNew) main.replaceChildren();
  const hasFailed = data instanceof Error;
  if (isNew || hasFailed || shown.hasFailed) showFault(data);
  shown = { address, data: text, hasFailed, isLive: hasFailed || Boolean(view.isLive?.(data)) };
  replaceKeepingPlace(() => (hasFailed ? [titleRow("This cannot be shown")] : view.build(data, ...parts)));
  for (const link of document.querySelectorAll("header a"))
    link.ariaCurrent = link.textContent === view.under ? "page" : null;
  const title = main.querySelector("h1");
  document.title = `${title?.textContent} · firn`;
  if (isNew) title?.focus();
}

/** One round after another, so that a slow server gets no pile of requests. */
async function keepUp() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    try {
      const { question, agents } = await call("pulse");
      showQuestion(question);
      showRequests(agents);
      // A view that is still loading would lose its turn.
      if (!document.hidden && location.hash === shown.address) await refresh(false);
    } catch (error) {
      showFault(error);
    }
  }
}

async function start() {
  const token = location.hash.slice(1);
  history.replaceState(null, "", "/");
  if (!/^[\w-]+$/.test(token))
    throw new Error("A login lasts until the page is reloaded. Next: get a new link from firn ui.");
  history.replaceState(null, "", `#/${await logIn(token)}`);
  document.querySelector("nav")?.removeAttribute("hidden");
  for (const type of ["hashchange", "changed"]) addEventListener(type, () => refresh(true).catch(showFault));
  await refresh(true);
  keepUp();
}

// A new link in the same tab changes only the fragment.
addEventListener("hashchange", () => /^#[\w-]+$/.test(location.hash) && location.reload());
start().catch((error) => {
  main.replaceChildren(titleRow("Not logged in"));
  showFault(error);
});
