// One throw-away browser, from its first command until it is discarded.

import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { Files } from "./files.js";
import { Server } from "./server.js";

/** firn's own hints name flags and commands that a model in Pi does not have. @type {Record<string, string>} */
const HINTS = {
  FILE_EXISTS: "pass overwrite: true, or give another path",
  FILE_NOT_FOUND: "correct the path, or make the baseline with browser_save_baseline",
  OPTION_NOT_FOUND: "choose one that it has",
  BROWSER_LOST: "start again with browser_open",
};
const QUOTED_OR_REF = /"(?:[^"\\]|\\.)*"|(?<![\w@])@e(\d+)\b/g;

/** An error of firn's. */
export class Refusal extends Error {
  /** @param {import("./server.js").Failure} failure */
  constructor({ code, message, hint, details }) {
    super(`${code}: ${message}. Next: ${HINTS[code] ?? hint}`);
    this.code = code;
    this.details = details;
  }
}

export class Browser {
  /** Part of each ref and cursor, since the next browser counts from 1 again. */
  id = randomUUID();
  hasPage = false;
  /** The diagnostics up to this cursor of firn's are cleared, and this many records went with them. */
  cleared = { cursor: 0, records: 0 };
  /** @type {Server | undefined} */
  #server;
  /** @type {Promise<void> | undefined} */
  #prepared;
  /** @type {Error | undefined} */
  #discarded;
  /** @type {string[]} */
  #notices = [];

  /** @param {import("./types.js").Context} context */
  constructor(context) {
    this.files = new Files(context.cwd, context.sessionManager.getSessionId());
  }

  get hasEnded() {
    return Boolean(this.#discarded ?? this.#server?.ending);
  }

  get isRunning() {
    return Boolean(this.#server) && !this.hasEnded;
  }

  /** Runs a command, starting the browser if need be, and returns its data. @param {string} command @param {object} [args] @param {number} [timeoutMs] */
  async run(command, args = {}, timeoutMs) {
    if (this.#discarded) throw this.#discarded;
    await (this.#prepared ??= this.#prepare());
    return this.#send(command, args, timeoutMs);
  }

  /** The same for a command that would pass for the wrong reason on a blank page. @type {Browser["run"]} */
  async onPage(command, args, timeoutMs) {
    if (!this.hasPage) throw new Error("No page is open. Next: call browser_open");
    return this.run(command, args, timeoutMs);
  }

  /** @param {string} cause */
  async discard(cause) {
    this.#discarded ??= new Error(
      `${cause}, so the browser was discarded. Next: start again with browser_open`,
    );
    await this.#server?.stop(this.#discarded);
  }

  /** What firn has remarked on since this was last asked, such as a dialog that it dismissed. */
  takeNotices() {
    return [...new Set(this.#notices.splice(0))];
  }

  /** @param {string} number That of a ref of firn's. */
  ref(number) {
    return `@spec-${this.id}-${number}`;
  }

  /** firn's text with its refs in our form. What is quoted is the page's, and stays. @param {string} text */
  withRefs(text) {
    return text.replace(QUOTED_OR_REF, (found, number) => (number ? this.ref(number) : found));
  }

  /** A tool's target as firn writes it. @param {string} given */
  target(given) {
    const target = given.trim();
    if (target.startsWith("text=")) return `text=${JSON.stringify(target.slice("text=".length))}`;
    if (!target.startsWith("@")) return `css=${target}`;
    const [, id, number] = /^@spec-(.+)-(\d+)$/.exec(target) ?? [];
    if (id !== this.id) throw new Error(`${target} is no ref of this browser. Next: call browser_snapshot`);
    return `@e${number}`;
  }

  async #prepare() {
    try {
      mkdirSync(this.files.artifacts, { recursive: true, mode: 0o700 });
      this.#server = new Server(this.files.workingFolder, this.files.allArtifacts);
      await this.#send("emulate", { viewport: "desktop", color_scheme: "light", reduced_motion: "reduce" });
      // No tool answers a dialog, so one that stayed open would block the page for good.
      await this.#send("dialog-setup", { action: "dismiss" });
    } catch (error) {
      await this.discard("It did not start");
      throw error;
    }
  }

  /** @param {string} command @param {object} args @param {number} [timeoutMs] */
  async #send(command, args, timeoutMs) {
    const reply = await /** @type {Server} */ (this.#server).command(command, args, timeoutMs);
    if (reply.ok) {
      // firn recalls the emulation at each open, which here is always the same.
      this.#notices.push(...(reply.meta.notices ?? []).filter((notice) => !notice.startsWith("in effect:")));
      return reply.data;
    }
    if (reply.error.code === "BROWSER_LOST") await this.discard("It was lost");
    throw new Refusal({ ...reply.error, message: this.withRefs(reply.error.message) });
  }
}
