// The official SDK's client orders from a form: with each set of tools, and then over HTTP.
// Usage: node mcp-client.js BROWSER_EXECUTABLE FIRN FORM_URL

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [browser, firn, url] = process.argv.slice(2);
const env = { ...process.env, CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" };
const program = (command, ...args) => new StdioClientTransport({ command, args, env });

async function using(transport, task) {
  const client = new Client({ name: "firn-tests", version: "0" });
  await client.connect(transport);
  const call = async (name, args = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    assert.ok(!isError, `${name}: ${content[0].text}`);
    return { text: content[0].text, image: content.find((block) => block.type === "image") };
  };
  try {
    return await task(call, (await client.listTools()).tools, client);
  } finally {
    await client.close();
  }
}

await using(program(firn, "mcp"), async (call) => {
  await call("open", { url });
  const field = /textbox "Name" (@e\d+)/.exec((await call("snapshot")).text)[1];
  const commands = [`fill ${field} Ada`, "select label=Size Large", "click text=Send"];
  assert.match((await call("batch", { commands })).text, /Thanks, Ada/);
  assert.match((await call("screenshot")).image.mimeType, /^image\//);
});

const flags = [
  "--headless",
  "--isolated",
  "--no-usage-statistics",
  "--no-performance-crux",
  `--executablePath=${browser}`,
];
const original = fileURLToPath(new URL("../../../../node_modules/.bin/chrome-devtools-mcp", import.meta.url));
const theirs = await using(program(original, ...flags, "--categoryExtensions"), (_, tools) => tools);

await using(program(firn, "mcp", "--tools", "chrome-devtools", ...flags), async (call, tools) => {
  assert.ok(theirs.length > 33);
  for (const { name, inputSchema } of theirs) {
    const ours = tools.find((tool) => tool.name === name)?.inputSchema;
    assert.ok(ours, `${name} is missing`);
    for (const [parameter, { type, enum: choices = [] }] of Object.entries(inputSchema.properties)) {
      const own = ours.properties[parameter];
      assert.equal(
        own?.type.replace("integer", "number"),
        type.replace("integer", "number"),
        `${name} ${parameter}`,
      );
      assert.deepEqual(
        choices.filter((choice) => own.enum && !own.enum.includes(choice)),
        [],
        `${name} ${parameter}`,
      );
    }
    assert.deepEqual(
      (ours.required ?? []).filter((one) => !inputSchema.required?.includes(one)),
      [],
      name,
    );
  }
  assert.match((await call("new_page", { url })).text, /^2: Order .* \[selected\]$/m);
  const snapshot = (await call("take_snapshot", { pageId: 2 })).text;
  const uid = (line) => new RegExp(`uid=(\\d+_\\d+) ${line}`).exec(snapshot)[1];
  const elements = [
    { uid: uid("textbox"), value: "Bo" },
    { uid: uid("combobox"), value: "Large" },
  ];
  await call("fill_form", { elements });
  await call("click", { uid: uid('button "Send"') });
  await call("wait_for", { text: ["Thanks, Bo"] });
});

await using(program(firn, "mcp", "--root", ".", "--tools", "workspace"), async (call, _, client) => {
  const { runId, status } = JSON.parse((await call("run")).text);
  assert.equal(status, "passed");
  const run = JSON.parse((await call("inspect_run", { runId })).text);
  const path = run.tests[0].files.find((file) => file.endsWith(".png"));
  assert.equal((await call("read_screenshot", { runId, path })).image.mimeType, "image/png");
  const [contract, summary] = (await client.listResources()).resources;
  assert.match((await client.readResource(contract)).contents[0].text, /"order"/);
  assert.match((await client.readResource(summary)).contents[0].text, /passed/);
});

const server = spawn(firn, ["mcp", "--http"], { stdio: ["ignore", "pipe", "inherit"] });
try {
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const address = new URL((await lines.next()).value);
  const Authorization = (await lines.next()).value.replace("Authorization: ", "");
  assert.equal(address.hostname, "127.0.0.1");
  for (const [headers, status] of [
    [{}, 401],
    [{ Authorization: `${Authorization}x` }, 401],
    [{ Authorization, Origin: "http://shop.test" }, 403],
  ]) {
    assert.equal((await fetch(address, { method: "POST", headers, body: "{}" })).status, status);
  }
  const overHttp = () =>
    new StreamableHTTPClientTransport(address, { requestInit: { headers: { Authorization } } });
  await using(overHttp(), async (call) => {
    await call("open", { url });
    await using(overHttp(), async (other) =>
      assert.doesNotMatch((await other("inspect", { what: "tabs" })).text, /Order/),
    );
    assert.match((await call("fill", { target: "label=Name", text: "Di", submit: true })).text, /Thanks, Di/);
  });
} finally {
  server.kill();
  await once(server, "exit");
}
