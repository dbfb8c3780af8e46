// When the browser is discarded, and what its process is given.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { findFirn } from "../binary.js";
import { standIn } from "./support/pi.js";
import { serve } from "./support/site.js";

const FIRN = findFirn();
const { PATH } = process.env;
const PAGES = {
  "/in": `<button>Go</button><script>document.cookie = "user=ada; max-age=999"; localStorage.user = "ada";
    console.error("old"); new EventSource("/held")</script>`,
  "/who": `<button>Go</button><script>document.title = document.cookie + localStorage.length</script>`,
};

let pi, site;
const recorded = (name) => readFileSync(join(pi.root, name), "utf8");
const whoIsIn = async () => (await pi.call("open", { url: `${site.url}/who` })).details.title;
const putOnPath = (script) => writeFileSync(join(pi.root, "firn"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

/** Leaves a cookie and an item behind. The stream that the page holds closes when the browser does. */
async function signIn() {
  const held = site.requested("/held").then((response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    return response;
  });
  await pi.call("open", { url: `${site.url}/in` });
  return { browserGone: once(await held, "close"), pid: Number(recorded("pid")) };
}

async function assertDiscarded({ browserGone, pid }) {
  assert.throws(() => process.kill(pid, 0), { code: "ESRCH" });
  await browserGone;
}

beforeEach(async () => {
  [pi, site] = [standIn(), await serve(PAGES)];
  putOnPath(`echo $$ > '${pi.root}/pid'; env > '${pi.root}/env'; exec '${FIRN}' "$@"`);
  process.env.PATH = pi.root + delimiter + PATH;
  await pi.command("on");
});
afterEach(async () => {
  await pi.end();
  site.close();
});

test("close discards the browser with its data, refs and diagnostics", { timeout: 30000 }, async () => {
  const session = await signIn();
  const [{ controls }, { nextCursor }] = [await pi.json("snapshot"), await pi.json("diagnostics")];
  assert.deepEqual((await pi.call("close")).details, { closed: true });
  await assertDiscarded(session);
  assert.deepEqual((await pi.call("close")).details, { closed: false });

  assert.equal(await whoIsIn(), "0");
  await pi.call("snapshot");
  await assert.rejects(pi.call("click", { target: controls[0].ref }), /is no ref of this browser/);
  const { records, contextChanged } = await pi.json("diagnostics", { cursor: nextCursor });
  assert.deepEqual([records, contextChanged], [[], true]);
});

test("off keeps the browser, and cancelling a call discards it", { timeout: 30000 }, async () => {
  const session = await signIn();
  assert.match((await pi.command("off")).text, /off in this session, and a browser is open/);
  await pi.command("on");
  const cancel = new AbortController();
  site.requested("/never").then(() => cancel.abort());
  await assert.rejects(
    pi.call("open", { url: `${site.url}/never` }, cancel.signal),
    /cancelled, so the browser was discarded/,
  );
  await assertDiscarded(session);
  assert.equal(await whoIsIn(), "0");
});

test("shutdown discards it, and a waiting call starts no other", { timeout: 30000 }, async () => {
  const session = await signIn();
  assert.equal(await whoIsIn(), "user=ada1");
  const asked = site.requested("/never");
  const calls = Promise.allSettled([pi.call("open", { url: `${site.url}/never` }), whoIsIn()]);
  await asked;
  await pi.emit("session_shutdown");
  await assertDiscarded(session);
  const [running, waiting] = await calls;
  assert.match(running.reason.message, /The session ended/);
  assert.match(waiting.reason.message, /tools are off/);
});

test("a firn that ends is quoted, is given no keys, and is started again", { timeout: 30000 }, async (t) => {
  const variables = { OPENAI_API_KEY: "sk-1", FIRN_PROFILE: "work", LC_TIME: "C" };
  Object.assign(process.env, variables);
  t.after(() => Object.keys(variables).forEach((name) => delete process.env[name]));
  putOnPath(`env > '${pi.root}/env'; echo no such command >&2; exit 64`);
  await assert.rejects(whoIsIn(), /firn ended \(no such command\)/);
  const names = recorded("env").match(/^\w+(?==)/gm);
  assert.deepEqual(
    [...Object.keys(variables), "PI_CODING_AGENT_DIR"].filter((name) => names.includes(name)),
    ["LC_TIME"],
  );
  process.env.PATH = PATH;
  assert.equal(await whoIsIn(), "0");
});
