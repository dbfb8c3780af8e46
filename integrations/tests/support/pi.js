// A stand-in for the object that Pi gives an extension, with a project and an agent folder of its own.

import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import extension from "../../pi/index.js";

export function standIn() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "firn-pi-")));
  const project = join(root, "project");
  // Inside the project, as when Pi is started in the home folder.
  const agent = join(project, ".pi", "agent");
  mkdirSync(agent, { recursive: true });
  process.env.PI_CODING_AGENT_DIR = agent;

  const [tools, commands, handlers, notices] = [new Map(), new Map(), [], []];
  const context = {
    cwd: project,
    hasUI: true,
    ui: { notify: (text, level) => notices.push({ text, level }) },
    sessionManager: { getSessionId: () => "session-1" },
  };
  const pi = {
    root,
    project,
    agent,
    tools,
    context,
    active: ["read"],
    async emit(event) {
      for (const [name, handler] of handlers) if (name === event) await handler({}, context);
    },
    async command(words) {
      await commands.get("browser").handler(words, context);
      return notices.pop();
    },
    call: (name, parameters = {}, signal) =>
      tools.get(`browser_${name}`).execute("call", parameters, signal, undefined, context),
    text: async (name, parameters) => (await pi.call(name, parameters)).content[0].text,
    json: async (name, parameters) => JSON.parse(await pi.text(name, parameters)),
    async end() {
      await pi.emit("session_shutdown");
      rmSync(root, { recursive: true });
    },
  };
  extension({
    registerTool(tool) {
      tools.set(tool.name, tool);
      // As in the versions of Pi that have no defaultActive.
      pi.active.push(tool.name);
    },
    registerCommand: (name, command) => commands.set(name, command),
    getActiveTools: () => [...pi.active],
    setActiveTools: (names) => (pi.active = names),
    on: (event, handler) => handlers.push([event, handler]),
  });
  return pi;
}
