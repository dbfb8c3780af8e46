// Has chrome-devtools-mcp record a page load, and prints the LCP and CLS that it reports (rounded by it).
// Usage: node devtools-trace.js BROWSER_EXECUTABLE URL OUT.json

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import path from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";

const [browser, url, out] = process.argv.slice(2);
if (!out) {
  console.error("usage: node devtools-trace.js BROWSER_EXECUTABLE URL OUT.json");
  process.exit(2);
}
const filePath = path.resolve(out);
// On Windows BROWSER_EXECUTABLE is a .cmd file, which Node refuses to start.
/** @type {string[]} */
const [executable, ...flags] = JSON.parse(process.env.BROWSER_WORDS ?? "null") ?? [browser];

const require = createRequire(import.meta.url);
const manifest = require.resolve("chrome-devtools-mcp/package.json");
const server = spawn(
  process.execPath,
  [
    path.join(path.dirname(manifest), require(manifest).bin["chrome-devtools-mcp"]),
    "--headless",
    "--isolated",
    "--no-usage-statistics",
    "--no-performance-crux",
    "--no-page-id-routing",
    `--executablePath=${executable}`,
    ...flags.map((flag) => `--chromeArg=${flag}`),
    `--filesystemRoot=${path.dirname(filePath)}`,
    ...(process.getuid?.() === 0 ? ["--chromeArg=--no-sandbox"] : []),
  ],
  {
    env: { ...process.env, CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" },
    stdio: ["pipe", "pipe", "inherit"],
  },
);
const exited = once(server, "exit");
const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
let lastId = 0;

/** @param {object} message */
function send(message) {
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

/** @param {string} method @param {object} params */
async function request(method, params) {
  const id = ++lastId;
  send({ id, method, params });
  for (;;) {
    const line = await lines.next();
    if (line.done) throw new Error(`the server exited during ${method}`);
    const reply = JSON.parse(line.value);
    if (reply.id !== id || reply.method) continue;
    if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
    return reply.result;
  }
}

/** @param {string} name @param {object} args @returns {Promise<string>} */
async function callTool(name, args) {
  const { content, isError } = await request("tools/call", { name, arguments: args });
  const text = content.map((/** @type {{text?: string}} */ block) => block.text ?? "").join("\n");
  if (isError) throw new Error(`${name}: ${text}`);
  return text;
}

try {
  const clientInfo = { name: "firn-tests", version: "0" };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  await callTool("navigate_page", { type: "url", url });
  const summary = await callTool("performance_start_trace", { reload: true, autoStop: true, filePath });
  const lastSet = summary.split("## insight set id:").at(-1) ?? "";
  const [lcp, cls] = [/- LCP: ([\d.]+) ms/, /- CLS: ([\d.]+)/].map((metric) => lastSet.match(metric)?.[1]);
  if (!lcp || !cls) throw new Error(`no LCP or no CLS in:\n${summary}`);
  console.log(JSON.stringify({ lcp_ms: Number(lcp), cls: Number(cls) }));
} finally {
  // The server closes its browser when its input ends.
  server.stdin.end();
  await exited;
}
