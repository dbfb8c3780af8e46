// Logs in, and draws the view that the address names.

import { currentAddress, route } from "./address.js";
import { logIn, storedLogin } from "./api.js";
import { showFault } from "./controls.js";
import { bad, code, faint, section, titleRow } from "./elements.js";
import { connect, connection, subscribe } from "./events.js";
import { header, notices } from "./frame.js";
import { questionDialog } from "./question.js";
import { make, redraw, render } from "./render.js";
import { VIEWS } from "./views.js";

const LINK = /^#[\w-]{40,}$/;

/** So many earlier views keep their elements, with what was typed and unfolded in them, for Back and Forward. */
const KEPT_VISITS = 10;

/** A view at one place in the browser's history. @param {string} identity Its address without its options. @param {import("./views.js").View} view */
const newVisit = (identity, view) => ({
  id: Math.random(),
  identity,
  view,
  element: Object.assign(document.createElement("main"), { className: view.isWide ? "wide" : "" }),
  params: /** @type {import("./address.js").Params} */ ({}),
  /** Undefined until some has come. */
  data: /** @type {unknown} */ (undefined),
  fault: /** @type {Error | null} */ (null),
  memory: {},
  hasArrived: false,
});

let shown = newVisit("", VIEWS.projects);
/** The latest first. @type {(typeof shown)[]} */
let visits = [];
let isDrawDue = false;

function content() {
  const { view, data, fault, params, memory } = shown;
  if (connection.state === "refused")
    return [
      titleRow("Not logged in"),
      section(
        false,
        make(
          "p",
          {},
          "Start the console from its launcher again, or run ",
          code("firn ui"),
          ". Either opens a new link.",
        ),
        faint("Once you have opened that in this browser, this page goes on by itself."),
      ),
    ];
  if (data !== undefined) return view.build(data, params, memory);
  return fault
    ? [titleRow("This cannot be shown"), section(false, bad(fault.message))]
    : [make("p", { class: "loading" }, "Loading…")];
}

function draw() {
  isDrawDue = false;
  const { view, element, data, fault } = shown;
  const under = typeof view.under === "string" ? view.under : view.under(data);
  const hadFocus = document.activeElement !== document.body;
  render(
    document.body,
    header(connection.state === "refused" ? null : under),
    element,
    notices(data === undefined ? null : fault),
    questionDialog(connection.question),
  );
  render(element, ...content());
  const title = document.querySelector("h1");
  if (!title) return;
  document.title = `${title.textContent} · firn`;
  const isArriving = !shown.hasArrived && data !== undefined;
  if (isArriving) scrollTo(0, history.state?.scrollY ?? 0);
  shown.hasArrived ||= isArriving;
  // The keyboard must not be left nowhere when its control has gone.
  if (
    isArriving
      ? !document.activeElement?.closest("main")
      : hadFocus && document.activeElement === document.body
  )
    title.focus({ preventScroll: true });
}

function showAddress() {
  const { name, params } = currentAddress();
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : VIEWS.projects;
  const identity = route(name, {
    ...params,
    ...Object.fromEntries((view.options ?? []).map((option) => [option, null])),
  });
  if (identity !== shown.identity) {
    shown =
      visits.find((visit) => visit.id === history.state?.visit && visit.identity === identity) ??
      newVisit(identity, view);
    visits = [shown, ...visits.filter((visit) => visit !== shown)].slice(0, KEPT_VISITS);
    shown.hasArrived = false;
    showFault(null);
  }
  history.replaceState({ ...history.state, visit: shown.id }, "");
  shown.params = params;
  subscribe({
    call: view.call,
    args: view.args?.(params) ?? params,
    onreply: (reply) =>
      Object.assign(shown, reply instanceof Error ? { fault: reply } : { data: reply, fault: null }),
  });
  redraw();
}

/** Exchanges a link's token for a login, and takes it out of the address. */
async function followAddress() {
  /** @type {unknown} */
  let refusal = null;
  if (LINK.test(location.hash)) {
    const token = location.hash.slice(1);
    history.replaceState(null, "", "#/");
    await logIn(token).then(
      (view) => history.replaceState(null, "", `#/${view}`),
      (error) => (refusal = error),
    );
  }
  showAddress();
  // A link that has been used does no harm in a browser that is logged in.
  if (refusal && !storedLogin()) showFault(refusal);
  connect();
}

history.scrollRestoration = "manual";
addEventListener(
  "scrollend",
  () => shown.hasArrived && history.replaceState({ ...history.state, scrollY }, ""),
);
addEventListener("hashchange", followAddress);
addEventListener("redraw", () => {
  if (!isDrawDue) queueMicrotask(draw);
  isDrawDue = true;
});
followAddress();
