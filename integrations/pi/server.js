// One `firn mcp --isolated` process, and the MCP that is needed to run commands in it.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { findFirn } from "../binary.js";

/** What a browser needs. Pi's environment also holds its providers' keys. */
const PASSED_ON = [
  /^(PATH|HOME|TMPDIR|XDG_\w+|FIRN_(HOME|BROWSER|PROXY))$/,
  /^(LANG|LANGUAGE|LC_\w+|TZ|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY)$/,
  /^(https?|all|no)_proxy$/i,
];
const GRACE_MS = 5000;
const KEPT_ERROR_CHARS = 1000;

/**
 * What `firn --json` prints.
 * @typedef {{ code: string, category: string, message: string, hint: string, details?: any }} Failure
 * @typedef {{ ok: true, data: any, meta: { notices?: string[] } } | { ok: false, error: Failure }} Envelope
 */

export class Server {
  #child;
  #ready;
  #gone;
  #lastId = 0;
  /** @type {Map<number, { resolve(result: any): void, reject(error: Error): void }>} */
  #pending = new Map();
  /** Why it takes no more commands. @type {Error | undefined} */
  ending;

  /** @param {string} workingFolder @param {string} workspace One more folder for its files. */
  constructor(workingFolder, workspace) {
    const passed = Object.entries(process.env).filter(([name]) => PASSED_ON.some((form) => form.test(name)));
    const child = spawn(findFirn(), ["mcp", "--tools", "catalog", "--isolated", "--workspace", workspace], {
      cwd: workingFolder,
      env: Object.fromEntries(passed),
    });
    this.#child = child;
    let said = "";
    child.stderr.setEncoding("utf8").on("data", (text) => (said = (said + text).slice(-KEPT_ERROR_CHARS)));
    child.on("error", (error) => (said = error.message));
    // A broken pipe means that firn has ended, which "close" reports with the cause.
    child.stdin.on("error", () => {});
    this.#gone = new Promise((resolve) => child.on("close", resolve)).then((status) => {
      const cause = said.trim() || (child.signalCode ?? `status ${status}`);
      this.#end(new Error(`firn ended (${cause}). Next: start again with browser_open, or run firn doctor`));
    });
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive(line));
    const clientInfo = { name: "firn-pi", version: "1" };
    this.#ready = this.#request("initialize", {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo,
    }).then(() => this.#send({ method: "notifications/initialized" }));
  }

  /** @param {string} command @param {object} args @param {number} [timeoutMs] @returns {Promise<Envelope>} */
  async command(command, args, timeoutMs) {
    await this.#ready;
    const call = { name: "command", arguments: { command, args, timeout_ms: timeoutMs } };
    return JSON.parse((await this.#request("tools/call", call)).content[0].text);
  }

  /** Resolves once the process, and with it the browser, is gone. @param {Error} reason What open calls fail with. */
  async stop(reason) {
    for (const requestId of this.#pending.keys())
      this.#send({ method: "notifications/cancelled", params: { requestId } });
    this.#end(reason);
    this.#child.stdin.end();
    const impatience = setTimeout(() => this.#child.kill("SIGKILL"), GRACE_MS);
    await this.#gone;
    clearTimeout(impatience);
  }

  /** @param {Error} reason */
  #end(reason) {
    this.ending ??= reason;
    for (const { reject } of this.#pending.values()) reject(this.ending);
    this.#pending.clear();
  }

  /** @param {object} message */
  #send(message) {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** @param {string} method @param {object} params @returns {Promise<any>} */
  #request(method, params) {
    if (this.ending) return Promise.reject(this.ending);
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  /** @param {string} line */
  #receive(line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      const start = JSON.stringify(line.slice(0, 100));
      void this.stop(new Error(`firn printed ${start}, which is not MCP. Next: check which firn is on PATH`));
      return;
    }
    const waiter = message?.method ? undefined : this.#pending.get(message?.id);
    if (!waiter) return;
    this.#pending.delete(message.id);
    if (message.error) waiter.reject(new Error(`firn refused the call: ${message.error.message}`));
    else waiter.resolve(message.result);
  }
}
