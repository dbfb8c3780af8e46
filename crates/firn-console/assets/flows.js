// The kept flows: the user's own, and each project's.

import { bad, code, facts, faint, section, titleRow, withProps } from "./elements.js";
import { make } from "./render.js";

/** @param {any} flow */
function flowView({ name, parameters, outputs, site, path, steps, obstacle }) {
  /** @type {{ name: string, description: string | null, optional: boolean }[]} */
  const taken = parameters;
  const needed = taken.filter(({ optional }) => !optional).map(({ name }) => ` --set ${name}=…`);
  const summary = make(
    "summary",
    {},
    make("strong", {}, `${name}(${taken.map((one) => one.name + (one.optional ? "?" : "")).join(", ")})`),
    make("span", { class: "faint" }, outputs.length > 0 && `gives ${outputs.join(", ")}`),
    make("span", { class: "faint end" }, site ?? "the project's server"),
  );
  const described = taken.filter(({ description }) => description);
  const details = facts({
    Steps: make(
      "ol",
      {},
      steps.map((/** @type {string} */ step) => make("li", {}, code(step))),
    ),
    Parameters:
      described.length > 0 &&
      described.map(({ name, description }) => make("div", {}, `${name}: ${description}`)),
    "An agent calls": !obstacle && code(`firn flow run ${name}${needed.join("")}`),
    "Only for tests": obstacle && `It ${obstacle}.`,
    "Kept in": code(path),
  });
  return make(
    "div",
    { class: "test", key: name },
    make("details", {}, summary, make("div", { class: "attempt" }, details)),
  );
}

/** @param {{ project: any, flows: any[], faults: string[] }[]} groups */
export function flowsView(groups) {
  const sections = groups
    .filter(({ flows, faults }) => flows.length + faults.length > 0)
    .map(({ project, flows, faults }) =>
      withProps(
        section(
          project?.label ?? "For any folder",
          faults.map((fault) => bad(fault)),
          flows.map(flowView),
        ),
        { key: project?.id ?? "" },
      ),
    );
  const none = faint(
    "No flow is kept yet. An agent keeps what it has just done with ",
    code("firn keep NAME"),
    ". A project's flows appear once it is registered.",
  );
  return [titleRow("Flows"), sections.length > 0 ? sections : section(false, none)];
}
