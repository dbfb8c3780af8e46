// node playwright-state.js BROWSER URL OUT [IN]: opens the URL with the state in IN, waits for its promise `done`,
// prints its text, and saves the state.

import process from "node:process";
import { chromium } from "playwright-core";

const [program, url, path, storageState] = process.argv.slice(2);
// On Windows BROWSER is a .cmd file, which Node refuses to start.
const [executablePath, ...args] = JSON.parse(process.env.BROWSER_WORDS ?? "null") ?? [program];
const browser = await chromium.launch({ executablePath, args });
try {
  const context = await browser.newContext({ storageState });
  const page = await context.newPage();
  await page.goto(url);
  await page.evaluate("globalThis.done");
  console.log(await page.innerText("body"));
  await context.storageState({ path, indexedDB: true });
} finally {
  await browser.close();
}
