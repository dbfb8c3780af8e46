// Opening, sizing and discarding the page.

import { Refusal } from "../browser.js";
import { integer, object, oneOf, text } from "./parameters.js";
import { countdown, poll } from "./patience.js";
import { acted, said } from "./results.js";

/** @typedef {import("../types.js").Tool} Tool */

const OPEN_TIMEOUT_MS = 30000;
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(?=$|[:/?#])/i;
/** @type {Record<string, [number, number]>} */
const PRESETS = { desktop: [1440, 900], tablet: [834, 1112], mobile: [390, 844] };

/** @param {string} given */
function webAddress(given) {
  const url = given.trim().replace(LOOPBACK, "http://$1");
  if (/^https?:\/\//i.test(url)) return url;
  throw new Error(`${JSON.stringify(given)} is not an HTTP(S) URL. Next: start it with http:// or https://`);
}

/** @param {import("../browser.js").Browser} browser @param {string} url */
async function load(browser, url) {
  try {
    return await browser.run("open", { url });
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "NAVIGATION_FAILED")) throw error;
    // A failure carries no notices; the next reply does.
    await browser.run("tabs");
    if (!browser.takeNotices().includes("dismissed dialog beforeunload")) throw error;
  }
  // The old page asked to stay. By way of a blank one, no dialog of the new page is accepted with it.
  await browser.run("dialog-setup", { action: "accept" });
  try {
    await browser.run("open", { url: "about:blank" });
  } finally {
    await browser.run("dialog-setup", { action: "dismiss" });
  }
  return browser.run("open", { url });
}

/** For a page that firn gave up waiting for. @param {import("../browser.js").Browser} browser @param {string} waitUntil @param {() => number} left */
async function awaitEvent(browser, waitUntil, left) {
  const event = waitUntil === "domcontentloaded" ? "domContentLoadedEventEnd" : "loadEventEnd";
  const code = `performance.getEntriesByType("navigation")[0].${event} > 0`;
  if (await poll(left, async () => (await browser.run("eval", { code })).result || undefined)) return;
  throw new Error(
    `The page is open, but did not reach ${waitUntil} in ${OPEN_TIMEOUT_MS} ms. Next: use it as it is, or see browser_diagnostics`,
  );
}

/** @type {Tool} */
export const open = {
  name: "browser_open",
  label: "Open a page",
  description:
    "Load an HTTP(S) URL in a throw-away headless browser that has no logins. Returns the URL, title and status. Dialogs are dismissed.",
  parameters: object(
    {
      url: text("localhost, 127.0.0.1 and [::1] need no scheme"),
      waitUntil: {
        ...oneOf("commit", "domcontentloaded", "load", "networkidle"),
        description: "The least to wait for; default domcontentloaded",
      },
    },
    ["url"],
  ),
  async run({ url, waitUntil = "domcontentloaded" }, browser) {
    const left = countdown(OPEN_TIMEOUT_MS);
    const { page, changes } = await load(browser, webAddress(url));
    if (!page) return acted(browser, "No page was loaded", changes);
    browser.hasPage = true;
    if (page.loading && waitUntil !== "commit") await awaitEvent(browser, waitUntil, left);
    if (waitUntil === "networkidle") await browser.run("wait-network", {}, left());
    const now = page.loading || waitUntil === "networkidle" ? (await browser.run("info")).page : page;
    const details = { url: now.url, title: now.title, status: page.status ?? null };
    const summary = `Opened ${details.url}\nTitle: ${JSON.stringify(details.title)}\nStatus: ${details.status}`;
    return { ...acted(browser, summary, changes), details };
  },
};

/** @type {Tool} */
export const setViewport = {
  name: "browser_set_viewport",
  label: "Set the viewport",
  description:
    "Size the viewport by a preset, or by width and height. desktop (the initial one) is 1440x900, tablet 834x1112, mobile 390x844.",
  parameters: object({
    preset: oneOf(...Object.keys(PRESETS)),
    width: integer(200, 4096),
    height: integer(200, 4096),
  }),
  async run({ preset, ...size }, browser) {
    if (preset ? size.width || size.height : !size.width || !size.height)
      throw new Error("The size is unclear. Next: give either preset, or both width and height");
    const [width, height] = preset ? PRESETS[preset] : [size.width, size.height];
    await browser.run("emulate", { viewport: `${width}x${height}` });
    return said(`The viewport is ${width}x${height}`, { width, height });
  },
};

/** @type {Tool} */
export const close = {
  name: "browser_close",
  label: "Close the browser",
  description: "Discard the browser with its cookies, storage and diagnostics. Saved pictures stay.",
  parameters: object({}),
  async run(_, browser) {
    const closed = browser.isRunning;
    await browser.discard("It was closed");
    return said(closed ? "The browser is closed and its data discarded" : "No browser was open", { closed });
  },
};
