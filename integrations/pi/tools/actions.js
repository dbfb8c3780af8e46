// Clicking, typing and choosing.

import { DEFAULT_TIMEOUT_MS, TARGET, TIMEOUT, object, text } from "./parameters.js";
import { countdown, poll } from "./patience.js";
import { acted, cut } from "./results.js";

/**
 * @typedef {import("../types.js").Tool} Tool
 * @typedef {{ label: string, value: string | null }} Option
 * @typedef {{ label?: string, value?: string, index?: number }} Choice
 */

/** @param {import("../browser.js").Browser} browser @param {string} command @param {object} args @param {number} [timeoutMs] */
async function act(browser, command, args, timeoutMs) {
  const { summary, changes } = await browser.onPage(command, args, timeoutMs);
  return acted(browser, summary, changes);
}

/** @type {Tool} */
export const click = {
  name: "browser_click",
  label: "Click",
  description:
    "Click an element and report what changed. A target that is ambiguous, hidden, covered or disabled is refused.",
  parameters: object({ target: TARGET }, ["target"]),
  run: ({ target }, browser) => act(browser, "click", { target: browser.target(target) }),
};

/** @type {Tool} */
export const fill = {
  name: "browser_fill",
  label: "Fill a field",
  description:
    "Replace a field's value. An ambiguous target, or a value that the page does not keep, is refused.",
  parameters: object({ target: TARGET, value: { type: "string" } }, ["target", "value"]),
  run: ({ target, value }, browser) => act(browser, "fill", { target: browser.target(target), text: value }),
};

/** @type {Tool} */
export const press = {
  name: "browser_press",
  label: "Press a key",
  description: "Press a key in the target, or else where the focus is. An ambiguous target is refused.",
  parameters: object(
    {
      key: text("Such as Enter or Shift+Tab. Modifiers: Control, ControlOrMeta, Alt, Shift, Meta"),
      target: TARGET,
      timeoutMs: TIMEOUT,
    },
    ["key"],
  ),
  async run({ key, target, timeoutMs = DEFAULT_TIMEOUT_MS }, browser) {
    if (target !== undefined) await browser.onPage("focus", { target: browser.target(target) }, timeoutMs);
    return act(browser, "press", { key }, timeoutMs);
  },
};

/** @param {string} words */
const squash = (words) => words.trim().replace(/\s+/g, " ");

/** @param {Option[]} options @param {Choice} choice */
const optionsFor = (options, { label, value, index }) =>
  options.filter(
    (option, at) =>
      at === index || option.value === value || (label !== undefined && option.label === squash(label)),
  );

/**
 * firn's select takes a word for a label before it takes it for a value, so one option's value can name another.
 * Returns a word that leads to this choice alone.
 * @param {Option[]} options @param {Choice} choice
 */
function wordFor(options, choice) {
  const [wanted, ...others] = optionsFor(options, choice);
  /** @param {string | null} word */
  const leadsThere = (word) => {
    if (word === null) return false;
    const labelled = optionsFor(options, { label: word });
    const reached = labelled.length ? labelled : optionsFor(options, { value: word });
    return reached[0] === wanted && reached.every(({ value }) => value === wanted.value);
  };
  const word = [wanted.label, wanted.value].find(leadsThere);
  if (typeof word === "string" && others.every(({ value }) => value === wanted.value)) return word;
  throw new Error(
    `${JSON.stringify(choice)} cannot be told from another option. Next: give its value, or choose it with browser_press`,
  );
}

/** @type {Tool} */
export const selectOption = {
  name: "browser_select_option",
  label: "Select options",
  description:
    "Choose options of a select, in place of its former choice. An ambiguous target or option is refused.",
  parameters: object(
    {
      target: TARGET,
      options: {
        type: "array",
        description: "Each has exactly one of value, label and index",
        minItems: 1,
        maxItems: 50,
        items: object({
          value: { type: "string" },
          label: { type: "string" },
          index: { type: "integer", minimum: 0 },
        }),
      },
      timeoutMs: TIMEOUT,
    },
    ["target", "options"],
  ),
  async run({ target: given, options: asked, timeoutMs = DEFAULT_TIMEOUT_MS }, browser) {
    const choices = /** @type {Choice[]} */ (asked);
    const unclear = choices.find((choice) => Object.keys(choice).length !== 1);
    if (unclear)
      throw new Error(
        `${JSON.stringify(unclear)} is unclear. Next: give exactly one of value, label and index`,
      );
    const [target, left] = [browser.target(given), countdown(timeoutMs)];
    /** @type {Option[]} */
    let options = [];
    const missing = () => choices.find((choice) => optionsFor(options, choice).length === 0);
    await poll(left, async () => {
      ({ options } = await browser.onPage("options", { target }, timeoutMs));
      return missing() ? undefined : true;
    });
    if (missing()) {
      const listed = cut(JSON.stringify(options.map(({ label, value }) => ({ label, value }))), 1000);
      throw new Error(`${given} has no option ${JSON.stringify(missing())}. Next: choose among ${listed}`);
    }
    const values = [...new Set(choices.map((choice) => wordFor(options, choice)))];
    return act(browser, "select", { target, values }, timeoutMs);
  },
};
