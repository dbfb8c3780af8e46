// Each view by the name in its address.

import { automationEditView } from "./automation-edit.js";
import { automationListView, watchListView } from "./automation-list.js";
import { automationView } from "./automation.js";
import { fileQuery, fileView } from "./file.js";
import { flowsView } from "./flows.js";
import { historyView } from "./history.js";
import { liveView } from "./live.js";
import { newRunView } from "./new-run.js";
import { projectListView } from "./projects.js";
import { requestsView } from "./requests.js";
import { runView } from "./run.js";
import { tabView } from "./tab.js";
import { doctorView, profilesView } from "./upkeep.js";

/** @import { Params } from "./address.js" */

/**
 * @typedef {object} View
 * @property {string | ((data: any) => string)} under The view that the header marks for it.
 * @property {string} call The call that gives its data.
 * @property {(params: Params) => object} [args] The call's arguments, if they are not the address's own.
 * @property {string[]} [options] The parameters that change only a part of it, and so keep its elements and its memory.
 * @property {(data: any, params: Params, memory: any) => import("./render.js").Child[]} build `memory` is an object that lasts while the view is shown.
 * @property {boolean} [isWide]
 */

/** The views that the header links to, with their titles. */
export const MENU = {
  projects: "Projects",
  runs: "Runs",
  live: "Live",
  requests: "Requests",
  flows: "Flows",
  automations: "Automations",
  watches: "Watches",
  profiles: "Profiles",
  doctor: "Doctor",
};

/** @param {Params} params */
const withPage = (params) => ({ ...params, page: Number(params.page) || 1 });
/** @param {any} data */
const listOf = (data) => (data?.automation.watch ? "watches" : "automations");

/** @type {Record<string, View>} */
export const VIEWS = {
  projects: { under: "projects", call: "projects", build: projectListView },
  project: { under: "projects", call: "project", build: newRunView },
  runs: { under: "runs", call: "runs", args: withPage, build: historyView },
  run: {
    under: "runs",
    call: "run",
    args: (params) => ({ ...params, reveal: Boolean(params.reveal) }),
    options: ["reveal"],
    build: runView,
    isWide: true,
  },
  file: {
    under: "runs",
    call: "run-text",
    args: fileQuery,
    options: ["from", "search", "line"],
    build: fileView,
    isWide: true,
  },
  live: { under: "live", call: "agents", build: liveView },
  tab: { under: "live", call: "agents", build: tabView, isWide: true },
  requests: { under: "requests", call: "agents", build: requestsView },
  flows: { under: "flows", call: "flows", build: flowsView },
  automations: { under: "automations", call: "automations", build: automationListView },
  watches: { under: "watches", call: "automations", build: watchListView },
  automation: { under: listOf, call: "automation", args: withPage, options: ["page"], build: automationView },
  "automation-edit": { under: listOf, call: "automation", build: automationEditView },
  profiles: { under: "profiles", call: "profiles", build: profilesView },
  doctor: { under: "doctor", call: "doctor", build: doctorView },
};
