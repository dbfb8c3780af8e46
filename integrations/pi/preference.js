// Whether sessions start with the tools on. The file is SpecPi Browser QA's, so a choice made there carries over.

import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { agentFolder } from "./files.js";

const MOST_BYTES = 4096;

const settingsPath = () => join(agentFolder(), "specpi", "browser-qa", "settings.json");

/** Anything but a small plain file that says yes means off. */
export function readStartup() {
  try {
    const about = lstatSync(settingsPath());
    if (!about.isFile() || about.nlink !== 1 || about.size > MOST_BYTES) return false;
    const settings = JSON.parse(readFileSync(settingsPath(), "utf8"));
    return settings.schema === 1 && settings.startupActivation === true;
  } catch {
    return false;
  }
}

/** @param {boolean} startupActivation */
export function saveStartup(startupActivation) {
  const path = settingsPath();
  // A rename replaces a link, where a write would follow it.
  const draft = `${path}.${randomUUID()}`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${JSON.stringify({ schema: 1, startupActivation })}\n`, {
      mode: 0o600,
      flag: "wx",
    });
    try {
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  } catch (cause) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (cause);
    throw new Error(`Cannot save ${path} (${code}). Next: make it a file that you can write`, { cause });
  }
}
