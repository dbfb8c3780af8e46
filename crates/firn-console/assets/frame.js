// What surrounds every view: the header, and the notices that float over the page so that nothing moves under the pointer.

import { button, showFault, trouble } from "./controls.js";
import { link, withProps } from "./elements.js";
import { connection } from "./events.js";
import { make } from "./render.js";
import { isRequest, requestNotices } from "./requests.js";
import { MENU } from "./views.js";

/** @param {string | null} current The view to mark. Null leaves the menu out. */
export function header(current) {
  const waiting = connection.tabs.filter(({ tab }) => isRequest(tab)).length;
  const links = Object.entries(MENU).map(([view, title]) => {
    const badge = view === "requests" && waiting > 0 && make("span", { class: "badge" }, waiting);
    return withProps(link([title, badge], view), { "aria-current": view === current && "page" });
  });
  return make(
    "header",
    {},
    make(
      "span",
      { class: "brand" },
      make("img", { src: "/icon.png", alt: "", width: 22, height: 22 }),
      "firn",
    ),
    current !== null && make("nav", { "aria-label": "Views" }, links),
  );
}

/** @param {Error | null} outdated Why the view's data could not be had again. */
export function notices(outdated) {
  const fault = (/** @type {import("./render.js").Child[]} */ ...content) =>
    make("div", { class: "notice fault" }, ...content);
  const { error, field } = trouble;
  return make(
    "aside",
    { class: "notices", "aria-label": "Notices", "aria-live": "assertive" },
    connection.state === "lost" &&
      fault(
        "The console does not answer, so this page is out of date. It keeps trying. If the console has ended, start it again.",
      ),
    outdated && fault(`This page is out of date. ${outdated.message}`),
    error &&
      !field &&
      fault(
        make("span", {}, error.message),
        button("Dismiss", () => showFault(null)),
      ),
    connection.state === "open" && requestNotices(connection.tabs),
  );
}
