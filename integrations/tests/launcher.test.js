// Which firn the launcher runs, in a copy of the package.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";

let root, launcher;

function put(folder, script) {
  mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(join(root, folder, "firn"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

const surroundings = () => ({ cwd: root, env: { PATH: `project:${join(root, "path")}` } });

function launch() {
  const options = { ...surroundings(), input: "hello\n", encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(process.execPath, [launcher, "mcp", "two words"], options);
  return [status, stdout, stderr];
}

beforeEach(() => {
  root = realpathSync(mkdtempSync(join(tmpdir(), "firn-launcher-")));
  launcher = join(root, "integrations/launcher.js");
  for (const file of ["package.json", "integrations/launcher.js", "integrations/binary.js"])
    cpSync(new URL(`../../${file}`, import.meta.url), join(root, file));
  put("project", "echo the project");
});
afterEach(() => rmSync(root, { recursive: true }));

test("the packed binary comes first", () => {
  put("integrations/bin", "echo packed");
  put("path", "echo on PATH");
  assert.deepEqual(launch(), [0, "packed\n", ""]);
});

test("the one on PATH gets the arguments and streams, and gives the status", () => {
  put("path", 'read line; echo "$line|$1|$2"; echo trouble >&2; exit 14');
  assert.deepEqual(launch(), [14, "hello|mcp|two words\n", "trouble\n"]);
});

test("with neither it gives the one line that installs firn", () => {
  const install = "run: cargo install --locked --path";
  assert.deepEqual(launch(), [
    10,
    "",
    `firn is not on PATH. Next: in a checkout of firn, ${install} crates/firn\n`,
  ]);
  mkdirSync(join(root, "crates/firn"), { recursive: true });
  assert.deepEqual(launch(), [10, "", `firn is not on PATH. Next: ${install} ${root}/crates/firn\n`]);
});

test("a signal reaches firn", async () => {
  put("path", "echo ready; read line");
  const child = spawn(process.execPath, [launcher], surroundings());
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  assert.deepEqual(await once(child, "close"), [143, null]);
});
