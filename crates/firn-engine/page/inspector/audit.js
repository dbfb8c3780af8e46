// Runs axe-core, which the engine has put in this world, on this document alone.

import { resolveRef, summaryOf } from "../resolve.js";

/** Rules that judge a whole page, and so are skipped in frames. */
const PAGE_RULES = [
  "document-title",
  "html-has-lang",
  "bypass",
  "landmark-one-main",
  "page-has-heading-one",
  "region",
  "meta-viewport",
];
/** The rule that frames must be tested. It is skipped because each frame gets its own run. */
const FRAME_RULE = "frame-tested";

/** @param {{ tags: string[], within: number | null, isTop: boolean, most: number }} options */
export async function audit({ tags, within, isTop, most }) {
  const { axe } = /** @type {any} */ (globalThis);
  const skipped = [FRAME_RULE, ...(isTop ? [] : PAGE_RULES)];
  const results = await axe.run(within === null ? document : resolveRef(within).element, {
    runOnly: tags,
    rules: Object.fromEntries(skipped.map((rule) => [rule, { enabled: false }])),
    resultTypes: ["violations", "incomplete"],
    iframes: false,
    preload: false,
    elementRef: true,
  });
  const findings = (/** @type {any[]} */ rules, /** @type {boolean} */ certain) =>
    rules.map(({ id, impact, help, helpUrl, nodes }) => ({
      rule: id,
      impact: impact ?? "minor",
      guidance: help,
      helpUrl: helpUrl.split("?")[0],
      certain,
      count: nodes.length,
      nodes: nodes.slice(0, most).map((/** @type {any} */ { element, target, any, all, none }) => ({
        // The name of the whole page would be all of its text.
        mention:
          element === document.documentElement ? { role: "html", name: "", entry: 0 } : summaryOf(element),
        selector: target.flat().join(" >> "),
        // If any of several fixes would do, the rule's own help text is clearer than one fix's message.
        reason: [...all, ...none, ...(any.length === 1 ? any : [])][0]?.message ?? "",
      })),
    }));
  return [...findings(results.violations, true), ...findings(results.incomplete, false)];
}
