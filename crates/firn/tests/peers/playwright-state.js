// node playwright-state.js BROWSER URL OUT [IN]: opens the URL with the state in IN, prints its text, and saves the state.

import process from "node:process";
import { chromium } from "playwright-core";

const [executablePath, url, path, storageState] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
try {
  const context = await browser.newContext({ storageState });
  const page = await context.newPage();
  await page.goto(url);
  console.log(await page.innerText("body"));
  await context.storageState({ path });
} finally {
  await browser.close();
}
