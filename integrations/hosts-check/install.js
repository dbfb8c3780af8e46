// The real hosts, and the Node and pnpm that they need, under target/hosts.

import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { REPOSITORY, run } from "./programs.js";

const NODE = "node@24.24.0";
const PNPM = "pnpm@10.34.10";
const DSH = "@deepseek-ai/dsh@0.1.0-rc.8";
const PI = "@earendil-works/pi-coding-agent@1.10.0";
/** dsh's own ranges admit later versions of Cordis, on which it ends as it starts. */
const overrides = {
  "@deepseek-ai/cordis": "4.0.1",
  "@deepseek-ai/cordis-plugin-group": "1.0.1",
  "@deepseek-ai/cordis-plugin-hmr": "1.0.16",
  "@deepseek-ai/cordis-plugin-include": "1.0.6",
  "@deepseek-ai/cordis-plugin-loader": "1.0.2",
  "@deepseek-ai/cordis-plugin-timer": "1.1.3",
};

/** Installs the packages unless that has been done, and returns their node_modules/.bin. */
async function provide(packages, [installer, ...args], env) {
  const folder = join(REPOSITORY, "target/hosts", packages.join("+").replace(/@[\w-]+\//, ""));
  const done = join(folder, "installed");
  if (!existsSync(done)) {
    console.log(`installing ${packages.join(" and ")} from npm into ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, pnpm: { overrides } }));
    await run(installer, [...args, ...packages], { cwd: folder, env, timeout: 900_000 });
    writeFileSync(done, "");
  }
  return join(folder, "node_modules/.bin");
}

export async function installHosts() {
  // The node package gets its binary through an install script. Nothing else may run one.
  const programs = await provide([NODE, PNPM], ["npm", "install", "--no-audit", "--no-fund"], process.env);
  // npm takes many minutes to resolve dsh.
  const pnpm = ["pnpm", "add", "--ignore-scripts", "--config.node-linker=hoisted"];
  const env = { ...process.env, PATH: programs + delimiter + process.env.PATH };
  return {
    programs,
    dsh: join(await provide([DSH], pnpm, env), "dsh"),
    pi: join(await provide([PI], pnpm, env), "pi"),
  };
}
