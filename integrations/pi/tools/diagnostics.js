// What went wrong in the page. firn never forgets on request, so clearing is a cursor that is kept here.

import { MAX_CHARS, MOST_CHARS, integer, object, oneOf, text } from "./parameters.js";
import { cut, json, jsonLength } from "./results.js";

/** @typedef {import("../browser.js").Browser} Browser */

/** Small enough for one record to fit in the least maxChars. */
const [MESSAGE_CHARS, URL_CHARS] = [350, 200];

/** A query or a fragment may hold anything of the user's. A line and a column after it stay. @param {string} text */
function withoutQueries(text) {
  return text.replace(
    /(\b[a-z][a-z\d+.-]{1,30}:\/\/[^\s?#]*|(?<=^|[\s"'(])\/[^\s?#]*)[?#]\S*?(?=(?::\d+){0,2}[)"',.]*(?:\s|$))/gi,
    "$1",
  );
}

/** @param {any} record One of firn's. @param {number} scale */
function recordOf(record, scale) {
  const { category, request_id, method, status, failure_reason, location, count } = record;
  const [messageChars, urlChars] = [MESSAGE_CHARS * scale, URL_CHARS * scale];
  if (request_id) {
    const message = cut(withoutQueries(failure_reason ?? `HTTP ${status}`), urlChars);
    return { category, message, method, url: cut(record.url.replace(/[?#].*/s, ""), messageChars), status };
  }
  return {
    category,
    message: cut(withoutQueries(record.text), messageChars),
    location: cut(withoutQueries(location ?? ""), urlChars),
    count,
  };
}

/** How many records firn has, and has dropped, since the last clearing. @param {Browser} browser */
async function census(browser) {
  const read = (/** @type {number} */ cursor) => browser.run("diagnostics", { cursor, limit: 1000 });
  let page = await read(browser.cleared.cursor);
  const { total, dropped } = page;
  while (page.more > 0) page = await read(page.next_cursor);
  return { total, dropped, end: page.next_cursor };
}

/** @param {string | undefined} cursor @param {Browser} browser */
function placeOf(cursor, browser) {
  if (cursor === undefined) return { place: 0, contextChanged: false };
  const [, id, place] = /^([\da-f-]{36}):(\d{1,9})$/.exec(cursor) ?? [];
  if (!id)
    throw new Error(`${JSON.stringify(cursor)} is no cursor. Next: give a nextCursor, or leave it out`);
  return { place: id === browser.id ? Number(place) : 0, contextChanged: id !== browser.id };
}

/** @type {import("../types.js").Tool} */
export const diagnostics = {
  name: "browser_diagnostics",
  label: "List page errors",
  description:
    "Return JSON with uncaught errors, console errors, failed requests and HTTP errors since the browser started, oldest first and redacted.",
  parameters: object({
    maxEntries: integer(1, 100, "Default 50"),
    maxChars: MAX_CHARS,
    category: oneOf("pageerror", "console", "requestfailed", "http"),
    cursor: text("An earlier nextCursor, for only what came after it"),
    clear: { type: "boolean", description: "Then drop every record, also those not returned" },
  }),
  async run({ maxEntries = 50, maxChars = MOST_CHARS, category, cursor, clear = false }, browser) {
    const { place, contextChanged } = placeOf(cursor, browser);
    const { cleared } = browser;
    // Counted before the listing, so that clearing drops nothing that came after it.
    const kept = browser.isRunning ? await census(browser) : { total: 0, dropped: 0, end: 0 };

    /** @param {number} limit */
    async function list(limit) {
      const page = browser.isRunning
        ? await browser.run("diagnostics", { cursor: Math.max(place, cleared.cursor), category, limit })
        : { records: [], next_cursor: 0, more: 0, dropped: 0 };
      return {
        records: /** @type {object[]} */ (page.records).map((one) =>
          recordOf(one, Math.min(maxChars / 1000, 6)),
        ),
        nextCursor: `${browser.id}:${clear ? Math.max(kept.end, page.next_cursor) : page.next_cursor}`,
        hasMore: page.more > 0 && !clear,
        cursorGap: page.dropped > 0 || (cursor !== undefined && place < cleared.cursor),
        contextChanged,
        retainedRecords: clear ? 0 : kept.total,
        droppedRecords: kept.dropped,
        clearedRecords: cleared.records + (clear ? kept.total : 0),
      };
    }

    let result = await list(maxEntries);
    while (jsonLength(result) > maxChars && result.records.length > 1) {
      while (jsonLength(result) > maxChars && result.records.length > 1) result.records.pop();
      // Only firn knows the cursor at which fewer records end.
      result = await list(result.records.length);
    }
    if (clear) browser.cleared = { cursor: kept.end, records: result.clearedRecords };
    return json(result);
  },
};
