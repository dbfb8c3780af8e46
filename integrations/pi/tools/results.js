// What tools return.

/** @typedef {import("../types.js").Result} Result */

/** @param {string} text @param {object} [details] @returns {Result} */
export const said = (text, details = {}) => ({ content: [{ type: "text", text }], details });

/** @param {object} value */
export const json = (value) => said(JSON.stringify(value), value);

/** @param {unknown} value */
export const jsonLength = (value) => JSON.stringify(value).length;

/** The text, cut so that it takes at most `room` characters between the quotes of JSON. @param {string} text @param {number} room */
export function cut(text, room) {
  if (jsonLength(text) - 2 <= room) return text;
  let kept = "";
  for (const character of text) {
    room -= jsonLength(character) - 2;
    if (room < 1) break;
    kept += character;
  }
  return `${kept}…`;
}

/** An action's summary, and what followed from it. @param {import("../browser.js").Browser} browser @param {string} summary @param {any} changes */
export function acted(browser, summary, changes) {
  const {
    page,
    lines = [],
    errors = [],
    failed_requests = [],
    pending_requests = [],
    tabs = [],
    downloads = [],
  } = changes;
  const report = [
    browser.withRefs(summary) + (changes.nothing_visible ? " (no visible change)" : ""),
    ...(page ? [`now at ${page.url}`] : []),
    ...lines.map((/** @type {string} */ line) => browser.withRefs(line)),
    ...errors.map((/** @type {string} */ error) => `console error ${JSON.stringify(error)}`),
    ...failed_requests.map((/** @type {string} */ request) => `failed ${request}`),
    ...pending_requests.map((/** @type {string} */ request) => `pending ${request}`),
    ...tabs.map(
      (/** @type {{ url: string }} */ tab) => `opened ${tab.url} in a tab that the tools do not reach`,
    ),
    ...downloads.map((/** @type {object} */ download) => `download ${JSON.stringify(download)}`),
    ...browser.takeNotices().map((notice) => `note: ${notice}`),
  ];
  return said(report.join("\n"), changes);
}
