// The package in real Pi: what its model is offered, and a call.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { mockModel } from "./model.js";
import { REPOSITORY, run } from "./programs.js";

/** Runs `steps` in a session over Pi's RPC mode. They get a function that sends a prompt and awaits its end. */
async function inSession(program, options, steps) {
  const args = ["--mode", "rpc", "--no-session", "--provider", "mock", "--model", "m"];
  const pi = spawn(program, args, { ...options, stdio: ["pipe", "pipe", "inherit"], timeout: 120_000 });
  const closed = once(pi, "close");
  const lines = createInterface({ input: pi.stdout })[Symbol.asyncIterator]();
  async function prompt(message) {
    pi.stdin.write(`${JSON.stringify({ type: "prompt", message })}\n`);
    for (;;) {
      const { value, done } = await lines.next();
      assert.ok(!done, `Pi ended before it had answered ${message}`);
      const event = JSON.parse(value);
      assert.ok(event.success !== false && event.type !== "extension_error", value);
      if (event.type === (message.startsWith("/") ? "response" : "agent_settled")) return;
    }
  }
  try {
    await steps(prompt);
  } finally {
    pi.stdin.end();
    await closed;
  }
  assert.equal(pi.exitCode, 0);
}

export async function checkPi({ hosts, scratch, env, page }) {
  const [cwd, agent] = [join(scratch, "pi-project"), join(scratch, "pi-agent")];
  for (const folder of [cwd, agent]) mkdirSync(folder);
  const options = { cwd, env: { ...env, PI_CODING_AGENT_DIR: agent, PI_OFFLINE: "1" } };
  const model = await mockModel();
  const mock = { baseUrl: model.url, api: "openai-completions", apiKey: "mock", models: [{ id: "m" }] };
  writeFileSync(join(agent, "models.json"), JSON.stringify({ providers: { mock } }));

  async function expectOffered(prompt, when, count) {
    model.offered = [];
    await prompt("Hello.");
    assert.ok(model.offered.includes("read"), "Pi's own tools are missing");
    assert.equal(model.offered.filter((name) => name.startsWith("browser_")).length, count);
    console.log(`pi ${when}: the model is offered ${count} browser tools`);
  }

  async function answerTo(prompt, name, args) {
    model.script = [[name, args]];
    await prompt("Go on.");
    const answer = model.answers.at(-1);
    console.log(`pi ${name}: ${JSON.stringify(answer)}`);
    return answer;
  }

  try {
    await run(hosts.pi, ["install", REPOSITORY], options);
    console.log("pi install: the package is installed");
    await inSession(hosts.pi, options, async (prompt) => {
      await expectOffered(prompt, "at first", 0);
      await prompt("/browser on");
      await expectOffered(prompt, "after /browser on", 14);
      assert.match(await answerTo(prompt, "browser_open", { url: page }), /Title: "Lamp shop"\nStatus: 200/);
      await prompt("/browser off");
      await expectOffered(prompt, "after /browser off", 0);
      assert.match(await answerTo(prompt, "browser_snapshot", {}), /not found/);
      await prompt("/browser startup on");
    });
    await inSession(hosts.pi, options, (prompt) =>
      expectOffered(prompt, "in a session after /browser startup on", 14),
    );
  } finally {
    model.close();
  }
}
