// When the model is offered the tools.

import assert from "node:assert/strict";
import { existsSync, linkSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { standIn } from "./support/pi.js";

const NAMES = `open set_viewport snapshot click fill press select_option wait_for diagnostics screenshot save_baseline
  compare_screenshot accessibility close`;
const ON = ["read", ...NAMES.split(/\s+/).map((name) => `browser_${name}`)];
const OFF = ["read"];
const YES = '{"schema":1,"startupActivation":true}';

let pi, settings, other;

async function activeAtStart() {
  await pi.emit("session_start");
  return pi.active;
}

beforeEach(() => {
  pi = standIn();
  [settings, other] = [join(pi.agent, "specpi/browser-qa/settings.json"), join(pi.root, "other.json")];
  mkdirSync(dirname(settings), { recursive: true });
  writeFileSync(other, YES);
});
afterEach(() => pi.end());

test("on and off change only our tools, and only for the session", async () => {
  assert.deepEqual(await activeAtStart(), OFF);
  await assert.rejects(pi.call("close"), /tools are off/);
  await pi.command("on");
  await pi.command(" ON ");
  assert.deepEqual(pi.active, ON);
  assert.equal(
    (await pi.command("")).text,
    "Browser tools are on in this session. New sessions start with them off.",
  );
  await pi.command("off");
  assert.deepEqual(pi.active, OFF);
  await pi.command("on");
  assert.deepEqual(await activeAtStart(), OFF);
});

test("tools that Pi restores from earlier in a session are withdrawn again", async () => {
  pi.active = [...ON];
  await pi.emit("session_tree");
  assert.deepEqual(pi.active, OFF);
});

test("a word that it does not know changes nothing", async () => {
  await activeAtStart();
  const { level, text } = await pi.command("startup yes");
  assert.match(text, /has no "startup yes"\. Next: use \/browser \[on/);
  assert.deepEqual([level, pi.active, existsSync(settings)], ["error", OFF, false]);
});

test("startup changes later sessions only", async () => {
  await activeAtStart();
  await pi.command("startup on");
  assert.deepEqual(pi.active, OFF);
  assert.deepEqual([readFileSync(settings, "utf8").trim(), statSync(settings).mode & 0o777], [YES, 0o600]);
  assert.deepEqual(await activeAtStart(), ON);
  await pi.command("startup off");
  assert.deepEqual(pi.active, ON);
  assert.deepEqual(await activeAtStart(), OFF);
});

test("startup is not saved without an interface", async () => {
  pi.context.hasUI = false;
  await assert.rejects(pi.command("startup on"), /Nothing was saved/);
  assert.equal(existsSync(settings), false);
});

test("saving replaces a link, and leaves what it led to", async () => {
  symlinkSync(other, settings);
  await pi.command("startup off");
  assert.equal(readFileSync(other, "utf8"), YES);
  assert.equal(JSON.parse(readFileSync(settings, "utf8")).startupActivation, false);
});

for (const [kind, make, expected] of [
  ["4096 bytes", () => writeFileSync(settings, YES.padEnd(4096)), ON],
  ["4097 bytes", () => writeFileSync(settings, YES.padEnd(4097)), OFF],
  ["broken JSON", () => writeFileSync(settings, YES.slice(0, -1)), OFF],
  ["null", () => writeFileSync(settings, "null"), OFF],
  ["another schema", () => writeFileSync(settings, YES.replace("1", "2")), OFF],
  ["a string for true", () => writeFileSync(settings, YES.replace("true", '"true"')), OFF],
  ["a symbolic link", () => symlinkSync(other, settings), OFF],
  ["a hard link", () => linkSync(other, settings), OFF],
  ["a folder", () => mkdirSync(settings), OFF],
])
  test(`a preference that is ${kind} means ${expected === ON ? "on" : "off"}`, async () => {
    make();
    assert.deepEqual(await activeAtStart(), expected);
  });
