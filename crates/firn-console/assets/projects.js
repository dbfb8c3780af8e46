// The registered projects.

import { go } from "./address.js";
import { call } from "./api.js";
import { button, field, form, input } from "./controls.js";
import { about, bad, code, faint, link, row, section, status, table, titleRow } from "./elements.js";
import { count, when } from "./format.js";
import { make } from "./render.js";

/** @param {any} project @returns {[string, ...import("./render.js").Child[]]} */
function rowOf({ id: project, label, config, latest, stillFailing, fault, forgotten }) {
  if (forgotten)
    return [
      project,
      [make("s", {}, label), faint(config)],
      make("span", { role: "status" }, "Forgotten. Its files stay."),
      // In the place of Forget, so that the keyboard stays on it.
      row(
        false,
        about(
          button("Undo", () => call("project-restore", { project })),
          `forgetting ${label}`,
        ),
      ),
    ];
  const failing = `${count(stillFailing.length, "other test")} failed earlier`;
  const earlier =
    stillFailing.length > 0 &&
    make("p", {}, link(status("failed", failing), "run", { project, run: stillFailing[0].run }));
  const last = latest
    ? [
        link(status(latest.status), "run", { project, run: latest.run }),
        faint(when(latest.startedAt)),
        !latest.isWhole && faint(latest.tally),
        earlier,
      ]
    : "No runs yet";
  return [
    project,
    [link(label, "runs", { project }), faint(config), fault && bad(fault)],
    last,
    row(
      about(
        button("New run", () => go("project", { project })),
        label,
      ),
      about(
        button("Forget", () => call("project-remove", { project })),
        label,
      ),
    ),
  ];
}

const registering = () =>
  form(
    async (values, form) => {
      await call("project-add", values);
      form.reset();
    },
    make(
      "div",
      { class: "fields wide" },
      field("Folder", input("root", null, { required: true, placeholder: "~/shop" })),
      field("Config file", input("config", null, { placeholder: "firn.config.json" })),
    ),
    make("button", {}, "Register"),
  );

/** @param {any[]} projects */
export const projectListView = (projects) => [
  titleRow("Projects"),
  section(
    false,
    projects.length > 0
      ? table(["Project", "Last run", "Actions"], projects.map(rowOf))
      : faint("No project is registered yet. Give the folder that has its ", code("firn.config.json"), "."),
  ),
  section("Register a project", registering()),
];
