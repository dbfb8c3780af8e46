// Screenshots, baselines, and comparing with them.

import { readFile, stat } from "node:fs/promises";
import { Refusal } from "../browser.js";
import { object, text } from "./parameters.js";
import { said } from "./results.js";

/** @typedef {import("../types.js").Tool} Tool */

const MOST_SIDE = 8192;
const MOST_PIXELS = 8_000_000;
const MOST_INLINE_BYTES = 5 * 1024 * 1024;

const CAPTURE = {
  overwrite: { type: "boolean", description: "Replace files that exist" },
  fullPage: { type: "boolean", description: "Take the whole page, not the viewport" },
};
const PNG = text("A .png file in the project");
/** @param {string} description */
const fraction = (description) => ({ type: "number", minimum: 0, maximum: 1, description });

/** Runs a command that takes a picture, unless that would be too large. @param {import("../browser.js").Browser} browser @param {string} command @param {object} args @param {{ fullPage?: boolean, overwrite?: boolean }} given */
async function capture(browser, command, args, { fullPage = false, overwrite = false }) {
  const { page } = await browser.onPage("info");
  const [width, height] = fullPage
    ? [page.page_width, page.page_height]
    : [page.viewport_width, page.viewport_height];
  if (Math.max(width, height) > MOST_SIDE || width * height > MOST_PIXELS) {
    const next = fullPage ? "leave out fullPage" : "set a smaller viewport";
    throw new Error(
      `The picture would be ${width}x${height}; the most is ${MOST_SIDE} a side and ${MOST_PIXELS} pixels. Next: ${next}`,
    );
  }
  return browser.run(command, { ...args, full_page: fullPage, overwrite });
}

/** @param {string} report @param {object} details @param {string} path @returns {Promise<import("../types.js").Result>} */
async function withPicture(report, details, path) {
  if ((await stat(path)).size > MOST_INLINE_BYTES)
    return said(`${report}\nIt is too large to show.`, details);
  const result = said(report, details);
  result.content.push({ type: "image", data: await readFile(path, "base64"), mimeType: "image/png" });
  return result;
}

/** @type {Tool} */
export const screenshot = {
  name: "browser_screenshot",
  label: "Take a screenshot",
  description: "Save a PNG of the page and show it. Without a path it goes among the session's artifacts.",
  parameters: object({ path: PNG, ...CAPTURE }),
  async run(given, browser) {
    const path = browser.files.output(given.path, "screenshot");
    const saved = await capture(browser, "screenshot", { path }, given);
    const preview = saved.preview ? `, and a smaller copy as ${saved.preview}` : "";
    return withPicture(`Saved ${path} (${saved.width}x${saved.height})${preview}`, saved, path);
  },
};

/** @type {Tool} */
export const saveBaseline = {
  name: "browser_save_baseline",
  label: "Save a baseline",
  description: "Save a steady PNG of the page, for browser_compare_screenshot.",
  parameters: object({ path: PNG, ...CAPTURE }, ["path"]),
  async run(given, browser) {
    const path = browser.files.picture(given.path);
    const saved = await capture(browser, "baseline", { action: "save", path }, given);
    return said(`Saved the baseline ${path} (${saved.width}x${saved.height})`, saved);
  },
};

/** @type {Tool} */
export const compareScreenshot = {
  name: "browser_compare_screenshot",
  label: "Compare with a baseline",
  description:
    "Compare the page with a baseline. Returns PASS or FAIL, and a picture of the differences. Another size is a FAIL. The three paths must be different files.",
  parameters: object(
    {
      baselinePath: PNG,
      currentPath: PNG,
      diffPath: PNG,
      ...CAPTURE,
      threshold: fraction("How far two colours may differ; default 0.1"),
      maxDiffPixelRatio: fraction(
        "The share of pixels that may differ; default 0.01, more than a changed word",
      ),
    },
    ["baselinePath"],
  ),
  async run({ threshold = 0.1, maxDiffPixelRatio = 0.01, ...given }, browser) {
    const paths = {
      path: browser.files.picture(given.baselinePath),
      current: browser.files.output(given.currentPath, "current"),
      diff: browser.files.output(given.diffPath, "diff"),
    };
    const args = { action: "compare", ...paths, threshold, max_diff_ratio: maxDiffPixelRatio };
    const found = await capture(browser, "baseline", args, given).catch((error) => {
      if (error instanceof Refusal && error.code === "BASELINE_DIFFERS") return error.details;
      throw error;
    });
    const [was, now] = [found.baseline_size.join("x"), found.current_size.join("x")];
    const details = {
      pass: found.passed,
      dimensionsMatch: was === now,
      diffPixels: found.diff_pixels,
      diffPixelRatio: found.diff_pixel_ratio,
      baselinePath: paths.path,
      currentPath: paths.current,
      diffPath: paths.diff,
    };
    const cause = details.dimensionsMatch
      ? `${details.diffPixels} pixels differ (ratio ${details.diffPixelRatio.toFixed(6)}, at most ${maxDiffPixelRatio} allowed)`
      : `the page is ${now} and the baseline ${was}`;
    const report = `${details.pass ? "PASS" : "FAIL"}: ${cause}\nCurrent: ${paths.current}\nDiff: ${paths.diff}`;
    return withPicture(report, details, paths.diff);
  },
};
