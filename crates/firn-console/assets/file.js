// A page of a run's log or requests.

import { duration, faint, link, make, pager, table, titleRow } from "./elements.js";

/** @param {string} line */
function requestRow(line) {
  try {
    const {
      method,
      url,
      status,
      failure_reason: failure,
      resource_type: type,
      duration_ms: millis,
      ok,
    } = JSON.parse(line);
    return [
      make("span", { className: ok ? "" : "bad" }, status ?? failure ?? "pending"),
      method,
      make("code", {}, url),
      type,
      millis === null ? "–" : duration(millis),
    ];
  } catch {
    return ["", "", make("code", {}, line), "", ""];
  }
}

/** @param {{ path: string, page: number, pages: number, lines: string[] }} data @param {string} project @param {string} run @param {string} file */
export function fileView({ path, page, pages, lines }, project, run, file) {
  const content = path.startsWith("network/")
    ? table(["Status", "Method", "URL", "Type", "Time"], lines.map(requestRow))
    : make("pre", {}, lines.join("\n"));
  return [
    titleRow(path, link("Back to the run", "run", project, run)),
    make(
      "section",
      {},
      lines.length ? content : faint("It is empty."),
      pager(page, pages, ["Previous", "Next"], "file", project, run, file),
    ),
  ];
}
