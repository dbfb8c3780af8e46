// The form that starts a run of a project.

import { go } from "./address.js";
import { Fault, call } from "./api.js";
import { button, choice, field, form, tick } from "./controls.js";
import { link, row, section, titleRow, withProps } from "./elements.js";
import { make } from "./render.js";

const RUNTIMES = ["auto", "chromium", "chrome", "headless-shell"];
/** No profile can have this name. */
const ISOLATED = "isolated (empty, for this run)";

/** Starts it, and shows it. @param {{ project: string } & Record<string, unknown>} options */
export const startRun = async (options) =>
  go("run", { project: options.project, run: await call("run-start", options) });

/** @param {HTMLFormElement | null} form */
const testBoxes = (form) => [
  .../** @type {NodeListOf<HTMLInputElement>} */ (form?.querySelectorAll(".ticks input") ?? []),
];

/** @param {any[]} tests */
function testChoice(tests) {
  const tickAll =
    (/** @type {boolean} */ checked) =>
    (/** @type {HTMLButtonElement} */ { form }) =>
      testBoxes(form).forEach((box) => (box.checked = checked));
  const ticks = tests.map(({ name, type, externalWrite }) => {
    const kind = make("span", { class: "faint" }, externalWrite ? `${type}, writes externally` : type);
    return withProps(tick({ value: name, checked: true }, name, kind), { key: name });
  });
  return make(
    "fieldset",
    {},
    make("legend", {}, "Tests"),
    make("div", { class: "ticks" }, ticks),
    row(button("All", tickAll(true)), button("None", tickAll(false))),
  );
}

/** @param {{ project: any, contract: any, profiles: { name: string }[] }} data */
export function newRunView({ project: { id: project, label }, contract, profiles }) {
  const names = new Set([
    "general",
    contract.profile ?? "general",
    ...profiles.map(({ name }) => name),
    ISOLATED,
  ]);
  /** @param {Record<string, string>} values @param {HTMLFormElement} form */
  const start = ({ runtime, profile, headful, writes }, form) => {
    const tests = testBoxes(form).flatMap((box) => (box.checked ? [box.value] : []));
    if (tests.length === 0)
      throw new Fault({ message: "nothing is ticked under Tests", hint: "tick at least one" });
    const isolated = profile === ISOLATED;
    const switches = { isolated, headful: Boolean(headful), external_write: Boolean(writes) };
    return startRun({ project, tests, runtime, profile: isolated ? null : profile, ...switches });
  };
  const ownProfile =
    contract.profile && contract.profile !== "general" ? `Its config names ${contract.profile}.` : undefined;
  const fields = form(
    start,
    testChoice(contract.tests),
    make(
      "div",
      { class: "fields wide" },
      field("Runtime", choice("runtime", RUNTIMES)),
      field("Profile", choice("profile", [...names], contract.profile ? "general" : ISOLATED), ownProfile),
    ),
    tick({ name: "headful" }, "Show browser window"),
    contract.externalWrites === "confirm" &&
      tick({ name: "writes" }, "Let any test write beyond this machine"),
    make("p", {}, make("button", { class: "primary" }, "Start run")),
  );
  return [titleRow(label, link("Its runs", "runs", { project })), section("New run", fields)];
}
