// axe-core's findings, by rule.

import { integer, object, oneOf, text } from "./parameters.js";
import { cut, json } from "./results.js";

const MOST_BYTES = 24 * 1024;
const MOST_TARGETS = 5;
/** firn's largest page of findings. It has one for each element that fails a rule. */
const MOST_NODES = 1000;

/**
 * @typedef {{ rule: string, impact: string, guidance: string, help_url: string, certain: boolean, selector: string }} Finding
 * @typedef {{ rule: string, impact: string, guidance: string, helpUrl: string, affectedNodes: number, targets: string[] }} Group
 */

/** @param {Finding[]} findings */
function byRule(findings) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  for (const { rule, impact, guidance, help_url: helpUrl, selector } of findings) {
    const group = groups.get(rule) ?? { rule, impact, guidance, helpUrl, affectedNodes: 0, targets: [] };
    groups.set(rule, group);
    if (++group.affectedNodes <= MOST_TARGETS) group.targets.push(cut(selector, 300));
  }
  return [...groups.values()];
}

/** @type {import("../types.js").Tool} */
export const accessibility = {
  name: "browser_accessibility",
  label: "Check accessibility",
  description:
    "Run axe-core on the page as it is. Returns JSON with violations, and incomplete checks that a person must judge. No findings is no proof of conformance.",
  parameters: object({
    include: text("A CSS selector with exactly one match, to check only that"),
    profile: {
      ...oneOf("wcag22aa", "best-practice"),
      description: "Default wcag22aa; best-practice adds to it",
    },
    maxFindings: integer(1, 100, "How many rules to list; default 50"),
    timeoutMs: integer(1, 30000, "Default 15000"),
  }),
  async run({ include, profile = "wcag22aa", maxFindings = 50, timeoutMs = 15000 }, browser) {
    const args = {
      in: include && `css=${include}`,
      best_practice: profile === "best-practice",
      limit: MOST_NODES,
    };
    const audit = await browser.onPage("a11y", args, timeoutMs);
    const findings = /** @type {Finding[]} */ (audit.findings);
    const violations = byRule(findings.filter(({ certain }) => certain));
    const incomplete = byRule(findings.filter(({ certain }) => !certain));
    const totals = {
      violations: violations.length,
      incomplete: incomplete.length,
      violationNodes: audit.violations,
      incompleteNodes: audit.to_review,
      uncheckedFrames: audit.unchecked_frames,
    };
    const hasMoreTargets = [...violations, ...incomplete].some((group) => group.affectedNodes > MOST_TARGETS);
    const result = { violations, incomplete, totals, truncated: audit.more > 0 || hasMoreTargets };
    while (
      violations.length + incomplete.length > maxFindings ||
      Buffer.byteLength(JSON.stringify(result)) > MOST_BYTES
    ) {
      (incomplete.length ? incomplete : violations).pop();
      result.truncated = true;
    }
    return json(result);
  },
};
