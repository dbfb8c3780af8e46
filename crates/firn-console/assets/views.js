// Each view by the first part of its address. The other parts are the arguments of its `load` and `build`.

import { call } from "./api.js";
import { automationEditView } from "./automation-edit.js";
import { automationListView } from "./automation-list.js";
import { automationRunView } from "./automation-run.js";
import { automationView } from "./automation.js";
import { fileView } from "./file.js";
import { historyView } from "./history.js";
import { liveView } from "./live.js";
import { projectListView, projectView } from "./projects.js";
import { runView } from "./run.js";
import { tabView } from "./tab.js";
import { doctorView, profilesView } from "./upkeep.js";

/**
 * @typedef {object} View
 * @property {string} under Its link in the header.
 * @property {(...parts: string[]) => Promise<any>} load
 * @property {(data: any, ...parts: string[]) => (Node | false)[]} build
 * @property {(data: any) => boolean} [isLive] Whether to load it again and again. Without this, not even a change does that.
 */

const always = () => true;
/** @param {string} name */
const byId = (name) => (/** @type {string} */ id) => call(name, { id });

/** @type {Record<string, View>} */
export const VIEWS = {
  projects: { under: "Projects", load: () => call("projects"), build: projectListView, isLive: always },
  project: { under: "Projects", load: (project) => call("project", { project }), build: projectView },
  runs: {
    under: "Runs",
    load: (project, page) => call("runs", { project, page: Number(page) }),
    build: historyView,
    isLive: always,
  },
  run: {
    under: "Runs",
    load: (project, run) => call("run", { project, run }),
    build: runView,
    isLive: ({ report }) => report.status === "active",
  },
  file: {
    under: "Runs",
    load: (project, run, file, page) =>
      call("run-text", { project, run, file: Number(file), page: Number(page) }),
    build: fileView,
  },
  live: { under: "Live", load: () => call("agents"), build: liveView, isLive: always },
  tab: { under: "Live", load: () => call("agents"), build: tabView, isLive: always },
  automations: {
    under: "Automations",
    load: () => call("automations"),
    build: automationListView,
    isLive: always,
  },
  automation: { under: "Automations", load: byId("automation"), build: automationView, isLive: always },
  "automation-edit": { under: "Automations", load: byId("automation"), build: automationEditView },
  "automation-run": {
    under: "Automations",
    load: byId("automation-run"),
    build: automationRunView,
    isLive: always,
  },
  profiles: { under: "Profiles", load: () => call("profiles"), build: profilesView, isLive: always },
  doctor: { under: "Doctor", load: () => call("doctor"), build: doctorView },
};
