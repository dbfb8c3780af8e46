#!/usr/bin/env node
// Runs firn with this process's arguments, streams and signals, for a host that can only name a file of this package.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { findFirn } from "./binary.js";

/** firn's own status for a fault in its surroundings. */
const ENVIRONMENT_FAULT = 10;

try {
  const program = findFirn();
  // First, since a signal between the start and these would end only this process.
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
    process.on(signal, () => firn.kill(signal));
  const firn = spawn(program, process.argv.slice(2), { stdio: "inherit" });
  const [status, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(firn, "exit"));
  process.exitCode = status ?? 128 + constants.signals[signal];
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = ENVIRONMENT_FAULT;
}
