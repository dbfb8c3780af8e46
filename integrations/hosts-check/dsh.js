// The bundle in real dsh: added, composed, called by a model, and removed.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { mockModel } from "./model.js";
import { REPOSITORY, run } from "./programs.js";

const PROFILE = ["--profile", "headless"];

async function checkSource(kind, source, { dsh, model, page }) {
  await dsh("plugin", ...PROFILE, "add", source);
  console.log(`dsh plugin add: the ${kind} package is installed`);

  const rows = /^# == firn\n(?:[^#].*\n)+/m.exec(await dsh(...PROFILE, "--dump-config"))?.[0] ?? "";
  assert.match(rows, /serverName: chrome-devtools\n.*toolCallTimeoutMs: 120000/s);
  console.log(`dsh --dump-config:\n${rows.trimEnd()}`);

  Object.assign(model, {
    script: [["mcp__chrome-devtools__new_page", { url: page }]],
    offered: [],
    answers: [],
  });
  await dsh(...PROFILE, "Open the shop.");
  const offered = model.offered.filter((name) => name.startsWith("mcp__chrome-devtools__"));
  assert.ok(offered.includes("mcp__chrome-devtools__take_snapshot"), `offered: ${model.offered}`);
  assert.match(JSON.stringify(model.answers), /Lamp shop/);
  console.log(`dsh: the model is offered ${offered.length} mcp__chrome-devtools__ tools, and new_page works`);

  await dsh("plugin", ...PROFILE, "remove", "firn");
  assert.doesNotMatch(await dsh(...PROFILE, "--dump-config"), /# == firn|chrome-devtools/);
  console.log("dsh plugin remove: the row is gone");
}

export async function checkDsh({ hosts, scratch, env, page }) {
  const cwd = join(scratch, "dsh-project");
  mkdirSync(cwd);
  const name = await run("npm", ["pack", "--silent", "--pack-destination", scratch], { cwd: REPOSITORY });
  const packed = join(scratch, name.trim());
  // A copy is linked and not the checkout, since pnpm can delete a linked folder's node_modules.
  await run("tar", ["-xzf", packed], { cwd: scratch });
  const model = await mockModel();
  try {
    for (const [kind, source] of Object.entries({ linked: join(scratch, "package"), packed })) {
      const settings = {
        DSH_HOME: join(scratch, `dsh-${kind}`),
        DEEPSEEK_BASE_URL: model.url,
        DEEPSEEK_API_KEY: "mock",
      };
      const dsh = (...args) => run(hosts.dsh, args, { cwd, env: { ...env, ...settings } });
      await checkSource(kind, source, { dsh, model, page });
    }
  } finally {
    model.close();
  }
}
