// The official SDK's client at the revision 2026-07-28, which has no sessions and no requests from the server.
// Usage: node mcp-sessionless.js BROWSER_EXECUTABLE FIRN PAGE_URL ROOT

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [browser, firn, url, root, otherServer] = process.argv.slice(2);
const REVISION = "2026-07-28";
const env = { ...process.env, FIRN_MCP_TOKEN: "a token of the tests" };
const headers = { Authorization: `Bearer ${env.FIRN_MCP_TOKEN}` };
const overHttp = (address) =>
  new StreamableHTTPClientTransport(new URL(address), { requestInit: { headers } });

async function connected(name, transport, roots) {
  const options = {
    versionNegotiation: { mode: { pin: REVISION } },
    capabilities: roots ? { roots: {} } : {},
  };
  const client = new Client({ name, version: "0" }, options);
  if (roots)
    client.setRequestHandler("roots/list", () => ({
      roots: roots.map((one) => ({ uri: pathToFileURL(one).href })),
    }));
  await client.connect(transport);
  assert.equal(client.getNegotiatedProtocolVersion(), REVISION);
  const call = async (tool, args, more) =>
    (await client.callTool({ name: tool, arguments: args }, more)).content[0].text;
  return { client, call, tabs: () => call("inspect", { what: "tabs" }) };
}

/** What every transport must do. */
async function useAll(transport) {
  const roots = [root];
  const { client, call } = await connected("one", transport, roots);
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "open"));
  assert.match(await call("open", { url }), /Order/);
  const save = (name) => call("batch", { commands: [`storage-save --overwrite '${path.join(root, name)}'`] });
  assert.match(await save("permitted.json"), /saved/);
  roots.pop();
  assert.match(await save("refused.json"), /PATH_REFUSED/);
  const reports = [];
  const onprogress = ({ progress }) => reports.push(progress);
  await call("wait", { seconds: 4.5 }, { onprogress });
  assert.ok(
    reports.length > 0 && reports.every((one, at) => at === 0 || one > reports[at - 1]),
    String(reports),
  );
  return { client, call };
}

if (otherServer) {
  const { tabs, call } = await connected("one", overHttp(otherServer));
  assert.equal(await tabs(), "no tabs");
  await call("open", { url });
  process.exit(0);
}

const piped = await useAll(new StdioClientTransport({ command: firn, args: ["mcp"], env }));
await piped.client.close();

const server = spawn(firn, ["mcp", "--http", "--isolated"], { env, stdio: ["ignore", "pipe", "inherit"] });
try {
  const [address] = await once(createInterface({ input: server.stdout }), "line");
  const one = await useAll(overHttp(address));
  await one.call("eval", { code: "document.cookie = 'user=ada'" });
  const two = await connected("two", overHttp(address));
  assert.equal(await two.tabs(), "no tabs");
  await two.call("open", { url });
  assert.equal(await two.call("eval", { code: "document.cookie" }), '""');
  assert.equal(await (await connected("one", overHttp(`${address}?client=third`))).tabs(), "no tabs");

  // A client of the same name in another process is apart too, and its browser ends with it.
  execFileSync(process.execPath, [fileURLToPath(import.meta.url), browser, firn, url, root, address]);
  const browsers = () => JSON.parse(execFileSync(firn, ["status", "--json"])).data.browsers.length;
  while (browsers() > 2);
  assert.equal(await one.call("eval", { code: "document.cookie" }), '"user=ada"');
  assert.match(await (await connected("two", overHttp(address))).tabs(), /may share tabs/);

  const post = (body) => fetch(address, { method: "POST", headers, body }).then((reply) => reply.json());
  const huge = JSON.stringify({
    method: "tools/call",
    params: { text: "a".repeat(17 << 20) },
    jsonrpc: "2.0",
    id: 7,
  });
  assert.deepEqual([(await post(huge)).id, (await post('{"id": 8, "method"')).id], [7, 8]);
} finally {
  server.kill();
  await once(server, "exit");
}
