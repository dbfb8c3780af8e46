// Profiles, and the doctor.

import { call } from "./api.js";
import { about, button, faint, make, status, table, titleRow, when } from "./elements.js";

/** @param {any[]} profiles */
export function profilesView(profiles) {
  const rows = profiles.map(({ name, runtime, lock, browser_version: version, last_used: used }) => [
    name,
    runtime ?? "–",
    version ?? "–",
    lock.replaceAll("-", " "),
    when(used),
    about(
      button("Reset", () => call("profile-reset", { name, runtime })),
      name,
    ),
  ]);
  const content = rows.length
    ? [
        table(["Profile", "Runtime", "Version", "State", "Last used", "Actions"], rows),
        faint("A reset deletes a profile with all its logins, once you have confirmed it."),
      ]
    : [faint("There is no profile yet. The first page that firn opens makes one.")];
  return [titleRow("Profiles"), make("section", {}, ...content)];
}

/** @param {any[]} runtimes */
export function doctorView(runtimes) {
  const rows = runtimes.map(({ runtime, available, version, capabilities, error_code: code }) => [
    runtime,
    status(available ? "available" : "unavailable"),
    version ?? "–",
    capabilities,
    code ? make("code", {}, code) : "–",
  ]);
  return [
    titleRow("Doctor"),
    make(
      "section",
      {},
      table(["Runtime", "Availability", "Version", "Capabilities", "Failure"], rows),
      faint("firn doctor checks more, and says what to do."),
    ),
  ];
}
