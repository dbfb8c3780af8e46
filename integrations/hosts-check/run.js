// Checks the package in real DeepSeek Harness and real Pi, with a mock model. It needs firn on PATH, and a browser.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { findFirn } from "../binary.js";
import { serve } from "../tests/support/site.js";
import { checkDsh } from "./dsh.js";
import { installHosts } from "./install.js";
import { checkPi } from "./pi.js";
import { run } from "./programs.js";

const firn = findFirn();
const hosts = await installHosts();
const site = await serve({ "/": "<title>Lamp shop</title><h1>Lamps</h1>" });
const scratch = mkdtempSync(join(tmpdir(), "firn-hosts-"));
// The hosts get none of the user's settings or keys.
const env = {
  PATH: [hosts.programs, dirname(firn), process.env.PATH].join(delimiter),
  HOME: scratch,
  FIRN_HOME: join(scratch, "firn"),
  FIRN_BROWSER: process.env.FIRN_BROWSER,
};
try {
  await checkDsh({ hosts, scratch, env, page: `${site.url}/` });
  await checkPi({ hosts, scratch, env, page: `${site.url}/` });
  console.log("both hosts passed");
} finally {
  site.close();
  await run(firn, ["stop"], { env });
  rmSync(scratch, { recursive: true });
}
