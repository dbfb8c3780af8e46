// One file of a run: a log that may still be growing, a list of requests, a picture, or anything else to save.

import { route, setParams } from "./address.js";
import { button, field, input } from "./controls.js";
import { code, faint, link, section, table, titleRow } from "./elements.js";
import { count, duration } from "./format.js";
import { make } from "./render.js";
import { RunFiles, mediaTypeOf, save } from "./run-files.js";

/** @import { Params } from "./address.js" */
/** @typedef {{ from: number, total: number, pageSize: number, lines: [number, string][] }} Text */

const END = "end";
/** How many lines stand above one that was found. */
const CONTEXT_LINES = 10;

/** A log opens at its end, and follows that. @param {Params} params */
const startOf = ({ file, from, search }) => from ?? (file?.endsWith(".log") && !search ? END : "0");

/** Opening a file is asking for it, so a sensitive one is revealed. @param {Params} params */
export function fileQuery(params) {
  const from = startOf(params);
  return { ...params, reveal: true, from: from === END ? null : Number(from) || 0 };
}

/** @param {any[]} requests @param {boolean} isBrief */
export function requestTable(requests, isBrief) {
  return table(
    ["Status", "Method", "URL", ...(isBrief ? [] : ["Type", "Time"])],
    requests.map(
      (
        { method, url, status, failure_reason: failure, resource_type: type, duration_ms: millis, ok },
        at,
      ) => [
        at,
        make("span", { class: !ok && "bad" }, status ?? failure ?? "pending"),
        method,
        code(url),
        ...(isBrief ? [] : [type, typeof millis === "number" ? duration(millis) : "–"]),
      ],
    ),
  );
}

/** A line that was cut off is no JSON. @param {string} line */
function requestOf(line) {
  try {
    return { ...JSON.parse(line) };
  } catch {
    return { url: line, status: "" };
  }
}

/** @param {string} line @param {string} search */
function marked(line, search) {
  if (!search) return line;
  const pattern = new RegExp(`(${search.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")})`, "i");
  return line.split(pattern).map((part, at) => (at % 2 ? make("mark", {}, part) : part));
}

/** @param {Text} text @param {Params} params */
function lineList({ from, lines }, params) {
  const [{ search = "" }, isFollowing] = [params, startOf(params) === END];
  const numberOf = (/** @type {number} */ number) =>
    search
      ? make(
          "a",
          {
            href: route("file", {
              ...params,
              search: null,
              line: number,
              from: Math.max(0, number - 1 - CONTEXT_LINES),
            }),
            "aria-label": `Go to line ${number}`,
          },
          number,
        )
      : make("span", { "data-number": number });
  // Whoever scrolls up or selects wants the lines to stay where they are.
  const hold = () => isFollowing && setParams({ from });
  return make(
    "div",
    {
      class: "lines",
      role: "region",
      "aria-label": "Lines",
      tabindex: 0,
      onselectstart: hold,
      onscroll: (/** @type {any} */ { currentTarget: box }) =>
        box.scrollTop + box.clientHeight < box.scrollHeight - 4 && hold(),
      after(/** @type {HTMLElement} */ box) {
        const start = `${from} ${search}`;
        if (isFollowing) box.scrollTop = box.scrollHeight;
        else if (box.dataset.start !== start) box.scrollTop = 0;
        box.dataset.start = start;
      },
    },
    lines.map(([key, line]) =>
      make(
        "div",
        { key, class: String(key) === params.line && "found" },
        numberOf(key),
        code(marked(line, search)),
      ),
    ),
  );
}

/** @param {Text} text @param {Params} params */
function linePager({ from, total, pageSize, lines }, params) {
  const to = (/** @type {string} */ label, /** @type {string | number} */ from) =>
    link(label, "file", { ...params, from });
  const whole = params.search ? `${count(total, "line")} found` : count(total, "line");
  return make(
    "nav",
    { class: "row pager", "aria-label": "Lines to show" },
    from > 0 && [to("First", 0), to("Earlier", Math.max(0, from - pageSize))],
    make(
      "span",
      { class: "faint" },
      lines.length < total ? `${from + 1} to ${from + lines.length} of ${whole}` : whole,
    ),
    from + lines.length < total && to("Later", from + pageSize),
    startOf(params) !== END &&
      (params.file?.endsWith(".log") || from + lines.length < total) &&
      to("Follow the end", END),
  );
}

/** @param {Text} text @param {Params} params */
function textView(text, params) {
  const oninput = (/** @type {any} */ { currentTarget }) =>
    setParams({ search: currentTarget.value, from: null });
  const after = (/** @type {HTMLInputElement} */ box) =>
    box.value !== (params.search ?? "") && (box.value = params.search ?? "");
  const isNetworkLog = /(^|\/)network\/.*\.jsonl$/.test(params.file ?? "");
  const content = isNetworkLog
    ? requestTable(
        text.lines.map(([, line]) => requestOf(line)),
        false,
      )
    : lineList(text, params);
  return [
    make("search", {}, field("Search", input("search", null, { type: "search", oninput, after }))),
    text.total > 0
      ? [content, linePager(text, params)]
      : faint(params.search ? "No line has that." : "It is empty."),
  ];
}

/** @param {{ verified: boolean, text: Text | null }} data @param {Params} params */
export function fileView({ verified, text }, params) {
  const { project, run, file = "" } = params;
  const [files, name] = [new RunFiles({ project, run }, [], ""), file.replace(/^evidence\/[^/]+\//, "")];
  if (mediaTypeOf(file)) files.reveal(file);
  const content = text
    ? textView(text, params)
    : faint("It is no text, or is larger than 50 MB. Save it to open it.");
  return [
    titleRow(
      name,
      link("Back to the run", "run", { project, run }),
      button("Save", () => save({ project, run }, file)),
    ),
    section(
      false,
      mediaTypeOf(file) ? files.picture(file, name) : content,
      text &&
        faint(
          verified
            ? "It matches its hash in the run's manifest."
            : "No manifest lists it, so it is not verified.",
        ),
    ),
  ];
}
