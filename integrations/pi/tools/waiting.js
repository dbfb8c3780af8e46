// Waiting for a condition.

import { DEFAULT_TIMEOUT_MS, TARGET, TIMEOUT, object, oneOf, text } from "./parameters.js";
import { said } from "./results.js";

/** @typedef {{ target: string, text: string, url: string }} Given */

/** firn finds hidden elements only by CSS, so by anything else it could take one for detached. @param {string} target @param {number} expected */
function count(target, expected) {
  if (target.startsWith("css=")) return { target, expected };
  throw new Error("attached and detached need a CSS selector. Next: give one, or wait for visible or hidden");
}

/** The parameters that each takes, and its command. @type {Record<string, [string[], string, (given: Given) => object]>} */
const CONDITIONS = {
  attached: [["target"], "verify-count", ({ target }) => count(target, 1)],
  detached: [["target"], "verify-count", ({ target }) => count(target, 0)],
  visible: [["target"], "verify-state", ({ target }) => ({ target, state: "visible" })],
  hidden: [["target"], "verify-state", ({ target }) => ({ target, state: "hidden" })],
  text: [["target", "text"], "verify-text", ({ target, text }) => ({ in: target, text, exact: true })],
  url: [["url"], "verify-url", ({ url }) => ({ expected: url, exact: true })],
};

/** @type {import("../types.js").Tool} */
export const waitFor = {
  name: "browser_wait_for",
  label: "Wait",
  description:
    "Wait until a condition holds, and fail if it does not. url takes no target; the others need one, and an ambiguous one is refused. attached and detached take only a CSS selector.",
  parameters: object(
    {
      condition: oneOf(...Object.keys(CONDITIONS)),
      target: TARGET,
      text: { type: "string", description: "For text: the target's whole visible text" },
      url: text("For url: the whole URL"),
      timeoutMs: TIMEOUT,
    },
    ["condition"],
  ),
  async run({ condition, timeoutMs = DEFAULT_TIMEOUT_MS, ...given }, browser) {
    const [needed, command, argsFor] = CONDITIONS[condition];
    if (Object.keys(given).sort().join() !== needed.join())
      throw new Error(`The parameters do not fit ${condition}. Next: give it ${needed.join(" and ")} only`);
    const target = given.target && browser.target(given.target);
    await browser.onPage(command, argsFor({ ...given, target }), timeoutMs);
    return said(`The condition ${condition} holds`, { condition });
  },
};
