// Runs Lighthouse on a tab whose protocol session firn relays over stdio, one JSON message per line.
//
// The first line in is the job. The last line out is `{done}` or `{failed}`.

import { EventEmitter } from "node:events";
import process from "node:process";

/**
 * @typedef {object} Job
 * @property {string} sessionId
 * @property {string} url
 * @property {"navigation" | "snapshot"} mode
 * @property {"desktop" | "mobile"} device
 * @property {string[]} categories The categories to audit; empty means all.
 */

/** Lighthouse's own report shows an audit as passed from this score up. */
const PASSING_SCORE = 0.9;
const MAX_CULPRITS = 3;
const MAX_CULPRIT_LENGTH = 160;
/** Lighthouse forgives a frame or worker that goes away only if the error has these words. */
const TARGET_CLOSED = "Target closed";

/** @type {Map<string, Session>} */
const sessions = new Map();
/** @type {Map<number, { session: Session, resolve: (result: any) => void, reject: (error: Error) => void }>} */
const pendingCalls = new Map();
let lastCallId = 0;
let isFinished = false;

/** As much of Puppeteer's `CDPSession` as Lighthouse uses. */
class Session extends EventEmitter {
  /** @param {string} sessionId */
  constructor(sessionId) {
    super();
    this.sessionId = sessionId;
    this.setMaxListeners(0);
    sessions.set(sessionId, this);
  }

  id() {
    return this.sessionId;
  }

  /** @param {string} method @param {object} [params] @returns {Promise<any>} */
  async send(method, params = {}) {
    if (isFinished || !sessions.has(this.sessionId)) throw new Error(TARGET_CLOSED);
    const id = ++lastCallId;
    process.stdout.write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\n`);
    const result = await new Promise((resolve, reject) =>
      pendingCalls.set(id, { session: this, resolve, reject }),
    );
    // Disable the cache for a cold load, since Lighthouse would empty the whole profile's cache. A worker may refuse the call.
    if (method === "Network.enable")
      await this.send("Network.setCacheDisabled", { cacheDisabled: true }).catch(() => {});
    return result;
  }

  /** Does nothing: firn detaches the session when this process ends. */
  async detach() {}

  /** @param {string} method @param {any} params */
  receive(method, params) {
    if (method === "Target.attachedToTarget") this.emit("sessionattached", new Session(params.sessionId));
    if (method === "Target.detachedFromTarget") sessions.get(params.sessionId)?.close();
    this.emit(method, params);
    this.emit("*", method, params);
  }

  close() {
    sessions.delete(this.sessionId);
    for (const [id, call] of pendingCalls) {
      if (call.session !== this) continue;
      pendingCalls.delete(id);
      call.reject(new Error(TARGET_CLOSED));
    }
  }
}

/** @param {any} message */
function dispatch({ id, result, error, method, params = {}, sessionId }) {
  if (id === undefined) return sessions.get(sessionId)?.receive(method, params);
  const call = pendingCalls.get(id);
  pendingCalls.delete(id);
  if (error) call?.reject(new Error(error.message));
  else call?.resolve(result);
}

/** Lighthouse's trace engine calls iterator helpers, which Node 20 lacks. */
function addIteratorHelpers() {
  const prototype = Object.getPrototypeOf(Object.getPrototypeOf([].values()));
  /** @param {string} name @param {(items: any, parameters: any[]) => unknown} helper */
  function add(name, helper) {
    /** @this {Iterable<unknown>} @param {any[]} parameters */
    function value(...parameters) {
      return helper([...this], parameters);
    }
    if (!(name in prototype))
      Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
  for (const name of ["every", "find", "forEach", "reduce", "some"])
    add(name, (items, parameters) => items[name](...parameters));
  for (const name of ["filter", "map"]) add(name, (items, [callback]) => items[name](callback).values());
  add("flatMap", (items, [callback]) =>
    items
      .flatMap((/** @type {unknown} */ item, /** @type {number} */ at) => [...callback(item, at)])
      .values(),
  );
  add("toArray", (items) => items);
}

/** The selectors and URLs in an audit's details, which nest tables and lists. @param {any} part @returns {string[]} */
function culpritsIn(part) {
  if (!part || typeof part !== "object") return [];
  const own = [part.selector, part.node?.selector, part.url, part.scriptUrl].find(
    (name) => name && typeof name === "string",
  );
  if (own) return [own];
  return part.type === "debugdata" ? [] : Object.values(part).flatMap(culpritsIn);
}

/** @param {string} text */
const shortened = (text) =>
  text.length > MAX_CULPRIT_LENGTH ? `${text.slice(0, MAX_CULPRIT_LENGTH - 1)}…` : text;

/**
 * A category's score out of 100. Null if no audit has weight, as for performance in a snapshot, where Lighthouse gives 0.
 * @param {{ score: number | null, auditRefs: { weight: number }[] }} category
 */
const scoreOf = ({ score, auditRefs }) =>
  score !== null && auditRefs.some(({ weight }) => weight > 0) ? Math.round(score * 100) : null;

/** @param {any} report */
function summaryOf(report) {
  /** @type {any[]} */
  const categories = Object.values(report.categories);
  const audits = categories.flatMap((category) =>
    category.auditRefs.map((/** @type {any} */ { id, weight, group }) => ({
      ...report.audits[id],
      category: category.id,
      weight,
      group,
    })),
  );
  const failed = audits
    .filter(({ score, group }) => score !== null && score < PASSING_SCORE && group !== "hidden")
    .sort((one, other) => one.score - other.score || other.weight - one.weight)
    // An audit can belong to two categories.
    .filter(({ id }, at, all) => all.findIndex((audit) => audit.id === id) === at);
  return {
    version: report.lighthouseVersion,
    url: report.finalDisplayedUrl,
    scores: Object.fromEntries(categories.map((category) => [category.id, scoreOf(category)])),
    metrics: Object.fromEntries(
      audits
        .filter(({ group, displayValue }) => group === "metrics" && displayValue)
        .map(({ id, displayValue }) => [id, displayValue]),
    ),
    failed: failed.map(({ id, title, displayValue, category, details }) => ({
      id,
      title,
      value: displayValue ?? "",
      category,
      items: [...new Set(culpritsIn(details))].slice(0, MAX_CULPRITS).map(shortened),
    })),
    errored: Object.values(report.audits)
      .filter(({ scoreDisplayMode }) => scoreDisplayMode === "error")
      .map(({ id, errorMessage }) => ({ id, message: errorMessage ?? "" })),
    warnings: report.runWarnings,
  };
}

/** @param {Job} job */
async function runJob({ sessionId, url, mode, device, categories }) {
  const session = new Session(sessionId);
  const page = {
    url: async () => (await session.send("Target.getTargetInfo")).targetInfo.url,
    target: () => ({ createCDPSession: async () => session }),
  };
  addIteratorHelpers();
  const { defaultConfig, desktopConfig, generateReport, navigation, snapshot } = await import("lighthouse");
  const known = Object.keys(defaultConfig.categories);
  const unknown = categories.find((category) => !known.includes(category));
  if (unknown) throw new Error(`Lighthouse has no category "${unknown}"; it has ${known.join(", ")}`);
  const options = {
    config: device === "desktop" ? desktopConfig : undefined,
    flags: {
      onlyCategories: categories.length ? categories : undefined,
      // Keep the storage, since the profile holds the user's logins.
      disableStorageReset: true,
      // firn starts the browser without a back/forward cache.
      skipAudits: ["bf-cache"],
      // The full-page screenshot resizes the viewport, which can close the menu or dialog that is being audited.
      disableFullPageScreenshot: mode === "snapshot",
    },
  };
  const { lhr: report } = await (mode === "snapshot"
    ? snapshot(page, options)
    : navigation(page, url, options));
  if (report.runtimeError) throw new Error(report.runtimeError.message);
  const reports = { json: generateReport(report, "json"), html: generateReport(report, "html") };
  return { ...summaryOf(report), reports };
}

/** @param {object} outcome */
function finish(outcome) {
  if (isFinished) return;
  isFinished = true;
  // Truncation can split a surrogate pair, and Rust refuses a lone surrogate.
  const line = JSON.stringify(outcome, (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  process.stdout.write(`${line}\n`, () => process.exit());
}

/** @param {any} error */
const fail = (error) =>
  finish({ failed: error?.friendlyMessage?.formattedDefault ?? error?.message ?? `${error}` });

/** Yields the lines of stdin. `readline` would also break at U+2028, which JSON allows in a string. */
async function* inputLines() {
  let unfinished = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield* lines;
  }
}

// Stdout is for messages alone.
console.log = console.info = console.debug = console.error;
process.on("uncaughtException", fail);
// Lighthouse sets up frames and workers without awaiting them; losing one need not lose the run.
process.on("unhandledRejection", (error) => console.error(error));

let hasJob = false;
for await (const line of inputLines()) {
  if (hasJob) dispatch(JSON.parse(line));
  else runJob(JSON.parse(line)).then((done) => finish({ done }), fail);
  hasJob = true;
  // Code that awaits a reply must get to add its listeners before the next event is delivered.
  await new Promise((resolve) => process.nextTick(resolve));
}
process.exit();
