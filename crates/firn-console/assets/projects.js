// The registered projects, and the form that starts a run of one.

import { call } from "./api.js";
import {
  about,
  button,
  choice,
  faint,
  field,
  form,
  link,
  make,
  route,
  row,
  section,
  status,
  table,
  titleRow,
  when,
} from "./elements.js";

const RUNTIMES = ["auto", "chromium", "chrome", "headless-shell"];
/** No profile can have this name. */
const ISOLATED = "isolated (empty, for this run)";

// Made once, so that what is being typed outlasts each refresh of the list.
const root = make("input", { id: "root", required: true, placeholder: "/srv/shop", spellcheck: false });
const config = make("input", { id: "config", placeholder: "firn.config.json", spellcheck: false });
const registering = form(
  async () => {
    await call("project-add", { root: root.value, config: config.value });
    root.value = config.value = "";
  },
  make("div", { className: "fields wide" }, field("Folder", root), field("Config file", config)),
  make("button", {}, "Register"),
);

/** @param {any} project */
function rowOf({ id, name, config, latest, fault }) {
  const last = latest
    ? make("div", {}, link(status(latest.status), "run", id, latest.id), faint(when(latest.startedAt)))
    : "No runs yet";
  return [
    make("div", {}, link(name, "runs", id), faint(config)),
    fault ? make("span", { className: "bad" }, fault) : last,
    row(
      about(
        button("New run", async () => location.assign(route("project", id))),
        name,
      ),
      about(
        button("Forget", () => call("project-remove", { project: id })),
        name,
      ),
    ),
  ];
}

/** @param {any[]} projects */
export function projectListView(projects) {
  const list = projects.length
    ? [
        table(["Project", "Last run", "Actions"], projects.map(rowOf)),
        faint("Forgetting a project deletes none of its files."),
      ]
    : [
        faint(
          "No project is registered yet. Give the folder that has its firn.config.json; firn init writes one.",
        ),
      ];
  return [titleRow("Projects"), make("section", {}, ...list), section("Register a project", registering)];
}

/** @param {HTMLInputElement} box @param {(Node | string | false)[]} words */
const tick = (box, ...words) => make("label", { className: "tick" }, box, ...words);

/** @param {{ id: string, contract: any, profiles: { name: string }[] }} data */
export function projectView({ id, contract, profiles }) {
  const box = (checked = false) => make("input", { type: "checkbox", checked });
  /** @type {{ name: string, type: string, externalWrite?: boolean, box: HTMLInputElement }[]} */
  const tests = contract.tests.map((/** @type {object} */ test) => ({ ...test, box: box(true) }));
  const names = new Set([
    "general",
    contract.profile ?? "general",
    ...profiles.map(({ name }) => name),
    ISOLATED,
  ]);
  const [runtime, profile] = [choice(RUNTIMES), choice([...names], contract.profile ? "general" : ISOLATED)];
  const [headful, writes] = [box(), box()];
  const start = async () => {
    const chosen = tests.filter(({ box }) => box.checked).map(({ name }) => name);
    if (!chosen.length) throw new Error("No test is chosen. Next: tick at least one.");
    const isolated = profile.value === ISOLATED;
    const wishes = {
      tests: chosen,
      runtime: runtime.value,
      profile: isolated ? null : profile.value,
      isolated,
    };
    location.assign(
      route(
        "run",
        id,
        await call("run-start", {
          project: id,
          ...wishes,
          headful: headful.checked,
          external_write: writes.checked,
        }),
      ),
    );
  };
  const tickAll = (/** @type {boolean} */ checked) => async () =>
    tests.forEach(({ box }) => (box.checked = checked));
  const ticks = tests.map(({ name, type, externalWrite, box }) =>
    tick(
      box,
      name,
      make("span", { className: "faint" }, externalWrite ? `${type}, writes externally` : type),
    ),
  );
  const fields = form(
    start,
    make(
      "fieldset",
      {},
      make("legend", {}, "Tests"),
      make("div", { className: "ticks" }, ...ticks),
      row(button("All", tickAll(true)), button("None", tickAll(false))),
    ),
    make("div", { className: "fields" }, field("Runtime", runtime), field("Profile", profile)),
    tick(headful, "Show browser window"),
    contract.externalWrites === "confirm" && tick(writes, "Let any test write beyond this machine"),
    contract.profile &&
      contract.profile !== "general" &&
      faint(`On the command line this project uses the profile ${contract.profile}.`),
    make("p", {}, make("button", { className: "primary" }, "Start run")),
  );
  return [titleRow(contract.name, link("Its runs", "runs", id)), section("New run", fields)];
}
