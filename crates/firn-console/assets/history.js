// A project's runs, and each test's course through them.

import {
  button,
  duration,
  faint,
  link,
  make,
  pager,
  route,
  section,
  status,
  table,
  titleRow,
  when,
} from "./elements.js";

/** A bar for each run, the oldest first: its height is the duration, and its colour the result. @param {({ status: string, durationMs: number } | undefined)[]} results */
function chart(results) {
  const ran = results.filter((result) => result !== undefined);
  const longest = Math.max(1, ...ran.map(({ durationMs }) => durationMs));
  const bars = results.map((result) => {
    const bar = make(
      "span",
      result ? { className: result.status, title: `${result.status}, ${duration(result.durationMs)}` } : {},
    );
    bar.style.height = `${result ? 15 + (85 * result.durationMs) / longest : 4}%`;
    return bar;
  });
  return make(
    "div",
    {
      className: "chart",
      role: "img",
      ariaLabel: `Oldest first: ${ran.map(({ status }) => status).join(", ")}`,
    },
    ...bars,
  );
}

/** @param {any[]} runs The newest first. */
function trends(runs) {
  /** @type {Map<string, any>[]} */
  const byName = runs.map(({ tests }) => new Map(tests.map((/** @type {any} */ test) => [test.name, test])));
  const rows = [...new Set(byName.flatMap((tests) => [...tests.keys()]))].map((name) => {
    const results = byName.map((tests) => tests.get(name)).reverse();
    const ran = results.filter(Boolean);
    const times = ran.map(({ durationMs }) => durationMs).sort((one, other) => one - other);
    return [
      name,
      chart(results),
      `${ran.filter(({ status }) => status === "passed").length} of ${ran.length}`,
      duration(times[times.length >> 1]),
    ];
  });
  return (
    rows.length > 0 &&
    section("Tests in these runs", table(["Test", "Duration and result", "Passed", "Median"], rows))
  );
}

/** @param {any} data Null if there is no project. */
export function historyView(data) {
  if (!data)
    return [
      titleRow("Runs"),
      make(
        "section",
        {},
        make(
          "p",
          {},
          "There are none, since no project is registered. ",
          link("Register one", "projects"),
          ".",
        ),
      ),
    ];
  const { id, name, projects, runs, page, pages, total, fault } = data;
  const others = projects.map((/** @type {any} */ one) =>
    Object.assign(link(one.name, "runs", one.id), { ariaCurrent: one.id === id ? "true" : null }),
  );
  const rows = runs.map((/** @type {any} */ run) => [
    link(run.startedAt ? when(run.startedAt) : run.id, "run", id, run.id),
    status(run.status),
    run.tally,
    run.durationMs === undefined ? "–" : duration(run.durationMs),
  ]);
  return [
    titleRow(
      `Runs of ${name}`,
      button("New run", async () => location.assign(route("project", id)), "primary"),
    ),
    others.length > 1 && make("nav", { className: "row switch", ariaLabel: "Projects" }, ...others),
    section(
      total ? `History (${total.toLocaleString()})` : "History",
      rows.length
        ? table(["Started", "Status", "Tests", "Duration"], rows)
        : fault
          ? make("p", { className: "bad" }, fault)
          : faint("There is no run here yet."),
      pager(page, pages, ["Newer", "Older"], "runs", id),
    ),
    trends(runs),
  ];
}
