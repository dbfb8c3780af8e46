// Profiles, and the doctor.

import { call } from "./api.js";
import { button } from "./controls.js";
import { about, code, faint, section, status, table, titleRow } from "./elements.js";
import { when } from "./format.js";

/** @type {Record<string, string>} */
const LOCKS = {
  free: "free",
  stale: "free",
  "in-use": "a browser has it open",
  "other-browser": "in use by a browser that firn did not start",
  "other-host": "in use on another machine",
};

/** @param {any[]} profiles */
export function profilesView(profiles) {
  const list = table(
    ["Profile", "Runtime", "State", "Last used", "Actions"],
    profiles.map(({ name, runtime, lock, users, browser_version: version, last_used: used }) => [
      `${name} ${runtime}`,
      name,
      [runtime ?? "–", version && faint(version)],
      users.length > 0 ? `in use by ${users.join(", ")}` : LOCKS[lock],
      when(used),
      about(
        button("Reset", () => call("profile-reset", { name, runtime })),
        name,
      ),
    ]),
  );
  const content =
    profiles.length > 0
      ? [list, faint("A reset deletes a profile with all its logins, once you have confirmed it.")]
      : faint("There is no profile yet. The first page that firn opens makes one.");
  return [titleRow("Profiles"), section(false, content)];
}

/** @param {any[]} runtimes */
export function doctorView(runtimes) {
  const list = table(
    ["Runtime", "Availability", "Version", "Can do"],
    runtimes.map(({ runtime, available, version, capabilities, error_code: failure }) => [
      runtime,
      runtime,
      [status(available ? "available" : "unavailable"), failure && faint(code(failure))],
      version ?? "–",
      capabilities.join(", ") || "–",
    ]),
  );
  return [
    titleRow("Doctor"),
    section(false, list, faint("In a terminal, ", code("firn doctor"), " checks more, and says what to do.")),
  ];
}
