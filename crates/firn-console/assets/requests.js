// The banner, above every view, for the agents that wait in `firn ask`.

import { make, row } from "./elements.js";
import { tabLink } from "./live.js";

const banner = make("div", { role: "alert", className: "requests" });
let shownRequests = "[]";

/** @param {any[] | null} agents */
export function showRequests(agents) {
  const requests = (agents ?? []).flatMap(({ agent, tabs }) =>
    tabs
      .filter((/** @type {any} */ tab) => tab.asking && location.hash !== `#/tab/${tab.page_id}`)
      .map((/** @type {any} */ tab) => ({ agent, tab })),
  );
  if (JSON.stringify(requests) === shownRequests) return;
  shownRequests = JSON.stringify(requests);
  document.querySelector("main")?.before(banner);
  banner.replaceChildren(
    ...requests.map(({ agent, tab }) =>
      make(
        "section",
        { className: "asking" },
        row(make("strong", {}, `${agent} asks: ${tab.asking}`), tabLink(tab)),
      ),
    ),
  );
}
