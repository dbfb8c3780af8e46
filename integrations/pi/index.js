// The Pi extension: SpecPi Browser QA's tools, on a throw-away browser of firn's.

import { Browser } from "./browser.js";
import { registerSwitch } from "./switch.js";
import { accessibility } from "./tools/accessibility.js";
import { click, fill, press, selectOption } from "./tools/actions.js";
import { diagnostics } from "./tools/diagnostics.js";
import { close, open, setViewport } from "./tools/page.js";
import { compareScreenshot, saveBaseline, screenshot } from "./tools/pictures.js";
import { snapshot } from "./tools/snapshot.js";
import { waitFor } from "./tools/waiting.js";

const TOOLS = [
  open,
  setViewport,
  snapshot,
  click,
  fill,
  press,
  selectOption,
  waitFor,
  diagnostics,
  screenshot,
  saveBaseline,
  compareScreenshot,
  accessibility,
  close,
];

/** @param {import("./types.js").Pi} pi */
export default function (pi) {
  /** @type {Browser | undefined} */
  let browser;
  /** A tool may take several commands, which another call must not come between. @type {Promise<unknown>} */
  let queue = Promise.resolve();
  const isOn = registerSwitch(
    pi,
    TOOLS.map(({ name }) => name),
    () => browser?.isRunning ?? false,
  );

  /**
   * @param {import("./types.js").Tool} tool @param {object} parameters
   * @param {AbortSignal | undefined} signal @param {import("./types.js").Context} context
   */
  async function call(tool, parameters, signal, context) {
    if (!isOn()) throw new Error("The browser tools are off. Next: ask the user to run /browser on");
    if (!browser || browser.hasEnded) browser = new Browser(context);
    const own = browser;
    const cancel = () => own.discard("The call was cancelled");
    signal?.addEventListener("abort", cancel);
    try {
      if (signal?.aborted) await cancel();
      return await tool.run(parameters, own);
    } finally {
      signal?.removeEventListener("abort", cancel);
      if (signal?.aborted) await cancel();
    }
  }

  for (const tool of TOOLS) {
    const { name, label, description, parameters } = tool;
    pi.registerTool({
      name,
      label,
      description,
      parameters,
      defaultActive: false,
      executionMode: "sequential",
      execute(_id, given, signal, _onUpdate, context) {
        const result = queue.then(() => call(tool, given, signal, context));
        queue = result.catch(() => {});
        return result;
      },
    });
  }
  pi.on("session_shutdown", () => browser?.discard("The session ended"));
}
