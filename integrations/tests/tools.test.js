// Each tool, on a real page.

import assert from "node:assert/strict";
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { standIn } from "./support/pi.js";
import { serve } from "./support/site.js";

const PAGES = {
  "/form": `<title>Order</title><h1>Lamps</h1>
    <input id=name type=text aria-label=Name onkeydown="if (event.key == 'Enter') out.textContent = 'Hello ' + value">
    <button onclick="out.textContent = 'Saved'">Save</button><button disabled>Pay</button>
    <button onclick="out.textContent = 'Sure: ' + confirm('Sure?')">Delete</button><p id=out>Nothing yet</p>`,
  "/select": `<p id=out></p><script>const show = (list) => out.textContent = [...list.selectedOptions].map((o) => o.index)</script>
    <select id=one onchange=show(this)><option>-<option value=2>1<option value=1>2<option value=x>Twin<option value=y>Twin</select>
    <select id=many multiple onchange=show(this)><option>a<option>b<option>c</select>`,
  "/later": `<p id=spinner>Loading</p><p id=done hidden>All done</p><script>
    fetch("/go").then(() => { spinner.remove(); done.hidden = false; location.hash = "done";
      document.body.insertAdjacentHTML("beforeend", "<i id=flag hidden></i>") })</script>`,
  "/slow": `<title>Early</title><img src=/image><script>onload = () => document.title = "Loaded";
    const entries = performance.getEntriesByType.bind(performance);
    performance.getEntriesByType = (type) => (fetch("/asked"), entries(type))</script>`,
  "/polling": `<title>Early</title><script>onload = () => fetch("/data").then(() => document.title = "Quiet")</script>`,
  "/unsaved": `<title>Draft</title><input><script>onbeforeunload = (event) => event.preventDefault()</script>`,
  "/media": `<p id=out></p><script>(onresize = () => out.textContent = [innerWidth, innerHeight,
    matchMedia("(prefers-reduced-motion: reduce) and (prefers-color-scheme: light)").matches])()</script>`,
  "/long": `${"<button>Buy</button>".repeat(120)}<p>${'"quoted" '.repeat(5000)}</p><div style="height: 9000px"></div>`,
  "/faults": `<button id=log onclick="console.error('again')">Log</button>
    <button id=flood onclick="for (let n = 0; n < 8; n++) console.error(n + ' word'.repeat(200))">Flood</button>
    <script>console.log("fine"); console.error("logged (http://a.test/b?who=ada#mail:3:4)"); fetch("/gone?who=ada#mail"); throw Error("thrown")</script>`,
  "/box": `<body style="margin: 0; height: 1000px">
    <div id=box style="width: 100px; height: 100px; background: white" onclick="style.background = 'black'"></div>`,
  "/barriers": `<title>Barriers</title><img id=a src=data:,><img id=b src=data:,><form><input id=city></form>`,
};

let pi, site;
const open = (path, more) => pi.call("open", { url: site.url + path, ...more });
const shows = (text) => pi.call("wait_for", { condition: "text", target: "#out", text });
const sizeOf = (png) => [png.readUInt32BE(16), png.readUInt32BE(20)];

before(async () => {
  [pi, site] = [standIn(), await serve(PAGES)];
  await pi.command("on");
});
after(async () => {
  await pi.end();
  site.close();
});

test("a tool that needs a page is refused before one is open", async () => {
  await assert.rejects(
    pi.call("save_baseline", { path: "blank.png" }),
    /No page is open\. Next: call browser_open/,
  );
});

test("diagnostics lists, filters, pages and clears", async () => {
  await open("/faults", { waitUntil: "networkidle" });
  const all = await pi.json("diagnostics");
  assert.deepEqual(
    all.records.map(({ category, message }) => [category, message]),
    [
      ["console", "logged (http://a.test/b:3:4)"],
      ["pageerror", "Uncaught Error: thrown"],
      ["http", "HTTP 404"],
    ],
  );
  assert.match(all.records[2].url, /\/gone$/);
  assert.deepEqual((await pi.json("diagnostics", { category: "http" })).records, [all.records[2]]);

  const first = await pi.json("diagnostics", { maxEntries: 1 });
  assert.deepEqual([first.records, first.hasMore, first.retainedRecords], [[all.records[0]], true, 3]);
  const rest = await pi.json("diagnostics", { cursor: first.nextCursor });
  assert.deepEqual([rest.records, rest.hasMore], [all.records.slice(1), false]);

  const cleared = await pi.json("diagnostics", { category: "http", clear: true });
  assert.deepEqual([cleared.records.length, cleared.clearedRecords, cleared.retainedRecords], [1, 3, 0]);
  await pi.call("click", { target: "#log" });
  const later = await pi.json("diagnostics", { cursor: first.nextCursor, clear: true });
  assert.deepEqual([later.records.map(({ message }) => message), later.cursorGap], [["again"], true]);
  await assert.rejects(pi.call("diagnostics", { cursor: "7" }), /"7" is no cursor/);
});

test("diagnostics loses no record to maxChars", async () => {
  await open("/faults", { waitUntil: "networkidle" });
  await pi.call("diagnostics", { clear: true });
  await pi.call("click", { target: "#flood" });
  let [seen, page] = ["", { hasMore: true }];
  while (page.hasMore) {
    const text = await pi.text("diagnostics", { maxChars: 1000, cursor: page.nextCursor });
    assert.ok(text.length <= 1000, text);
    page = JSON.parse(text);
    seen += page.records.map(({ message }) => message[0]).join("");
  }
  assert.equal(seen, "01234567");
});

test("open gives the URL, title and status, and takes only HTTP", async () => {
  const bare = await pi.call("open", { url: `${site.url.slice("http://".length)}/form` });
  assert.deepEqual(bare.details, { url: `${site.url}/form`, title: "Order", status: 200 });
  assert.match((await open("/nowhere")).content[0].text, /Title: "Missing"\nStatus: 404/);
  for (const url of ["file:///tmp/page.html", "about:blank", "localhost.test"])
    await assert.rejects(pi.call("open", { url }), /is not an HTTP\(S\) URL/);
});

test("open says that a page has loaded only once it has", async () => {
  // The image comes only after firn's own wait, when the tool asks the page how far it is.
  Promise.all([site.requested("/image"), site.requested("/asked")]).then((all) =>
    all.map((one) => one.end()),
  );
  assert.equal((await open("/slow", { waitUntil: "load" })).details.title, "Loaded");
  site.requested("/data").then((response) => response.end());
  assert.equal((await open("/polling", { waitUntil: "networkidle" })).details.title, "Quiet");
});

test("open leaves a page that asks to stay", async () => {
  await open("/unsaved");
  await pi.call("click", { target: "input" });
  assert.equal((await open("/form")).details.title, "Order");
  await pi.call("click", { target: "text=Delete" });
  await shows("Sure: false");
});

test("set_viewport sizes a page that is light and still", async () => {
  await open("/media");
  await shows("1440,900,true");
  await pi.call("set_viewport", { preset: "mobile" });
  await shows("390,844,true");
  await pi.call("set_viewport", { width: 500, height: 400 });
  await open("/media");
  await shows("500,400,true");
  for (const unclear of [{}, { width: 500 }, { preset: "tablet", height: 400 }])
    await assert.rejects(pi.call("set_viewport", unclear), /either preset, or both width and height/);
});

test("snapshot gives refs that click takes", async () => {
  await open("/form");
  const { controls, url, title, text, truncated } = await pi.json("snapshot");
  assert.deepEqual([url, title, truncated], [`${site.url}/form`, "Order", false]);
  assert.match(text, /^Lamps\n.*Nothing yet$/s);
  assert.deepEqual(
    controls.map(({ tag, role, name, type, disabled }) => [tag, role, name, type, disabled]),
    [
      ["input", "textbox", "Name", "text", false],
      ["button", "button", "Save", null, false],
      ["button", "button", "Pay", null, true],
      ["button", "button", "Delete", null, false],
    ],
  );
  assert.match(controls[1].ref, /^@spec-[\da-f-]{36}-\d+$/);
  assert.match(await pi.text("click", { target: controls[1].ref }), /^clicked button "Save"\n.*"Saved"/s);
  await open("/form");
  await assert.rejects(pi.call("click", { target: controls[1].ref }), /STALE_SNAPSHOT/);
});

test("snapshot stays whole JSON within its limits", async () => {
  await open("/long");
  for (const [maxChars, controls] of [
    [30000, 100],
    [1100, 5],
  ]) {
    const text = await pi.text("snapshot", { maxChars });
    assert.ok(text.length <= maxChars && text.length > maxChars - 10, `${text.length}`);
    const page = JSON.parse(text);
    assert.deepEqual([page.controls.length, page.truncated, page.text.at(-1)], [controls, true, "…"]);
  }
});

test("click refuses an ambiguous target, and names refs that work", async () => {
  await open("/form");
  const { message } = await pi.call("click", { target: "button" }).then(assert.fail, (error) => error);
  assert.match(message, /^AMBIGUOUS_REF: css=button matches 3 elements/);
  await shows("Nothing yet");
  const target = /"Delete" (@spec-[\w-]+)/.exec(message)[1];
  assert.match(await pi.text("click", { target }), /dismissed dialog confirm "Sure\?"/);
  await shows("Sure: false");
});

test("fill and press reach their target", async () => {
  await open("/form");
  await pi.call("fill", { target: "#name", value: "Ada" });
  await pi.call("click", { target: "text=Save" });
  await pi.call("press", { key: "Enter", target: "#name" });
  await shows("Hello Ada");
  for (const key of ["ControlOrMeta+A", "x", "Enter"]) await pi.call("press", { key });
  await shows("Hello x");
  await assert.rejects(pi.call("press", { key: "Enter", target: "h1", timeoutMs: 500 }), /focus/);
});

test("select_option keeps values, labels and indexes apart", async () => {
  await open("/select");
  for (const [target, options, indexes] of [
    ["#one", [{ value: "1" }], "2"],
    ["#one", [{ label: "1" }], "1"],
    ["#one", [{ index: 4 }], "4"],
    ["#many", [{ index: 0 }, { label: "c" }], "0,2"],
  ]) {
    await pi.call("select_option", { target, options });
    await shows(indexes);
  }
  for (const [option, refusal] of [
    [{ label: "Twin" }, /cannot be told from another option/],
    [{ value: "Twin" }, /#one has no option {"value":"Twin"}/],
    [{ index: 1, label: "1" }, /exactly one of/],
  ])
    await assert.rejects(
      pi.call("select_option", { target: "#one", options: [option], timeoutMs: 300 }),
      refusal,
    );
});

test("wait_for fails until each condition holds", async () => {
  const go = site.requested("/go");
  await open("/later");
  const conditions = [
    { condition: "attached", target: "#flag" },
    { condition: "detached", target: "#spinner" },
    { condition: "visible", target: "#done" },
    { condition: "hidden", target: "text=Loading" },
    { condition: "text", target: "#done", text: "All done" },
    { condition: "url", url: `${site.url}/later#done` },
  ];
  const fails = (condition) =>
    assert.rejects(pi.call("wait_for", { ...condition, timeoutMs: 200 }), /ASSERTION_FAILED/);
  for (const condition of conditions) await fails(condition);
  (await go).end();
  for (const condition of conditions) await pi.call("wait_for", condition);
  await fails({ condition: "text", target: "#done", text: "All" });
  await fails({ condition: "url", url: `${site.url}/later` });
  await assert.rejects(
    pi.call("wait_for", { condition: "detached", target: "text=x" }),
    /need a CSS selector/,
  );
  await assert.rejects(pi.call("wait_for", { ...conditions[5], target: "p" }), /give it url only/);
});

test("screenshot saves and shows a PNG, and replaces none unasked", async () => {
  await pi.call("set_viewport", { width: 500, height: 400 });
  await open("/box");
  const { content, details } = await pi.call("screenshot");
  assert.equal(dirname(details.path), join(pi.agent, "browser-qa/artifacts/session-1"));
  assert.deepEqual(Buffer.from(content[1].data, "base64"), readFileSync(details.path));
  assert.deepEqual(sizeOf(readFileSync(details.path)), [500, 400]);

  const path = join(pi.project, "shot.png");
  writeFileSync(path, "mine");
  await assert.rejects(pi.call("screenshot", { path: "shot.png" }), /FILE_EXISTS.*overwrite: true/);
  assert.equal(readFileSync(path, "utf8"), "mine");
  await pi.call("screenshot", { path: "shot.png", overwrite: true, fullPage: true });
  assert.deepEqual(sizeOf(readFileSync(path)), [500, 1000]);
  await open("/long");
  await assert.rejects(pi.call("screenshot", { fullPage: true }), /the most is 8192 a side/);
});

test("compare_screenshot passes and fails against save_baseline", async () => {
  await pi.call("set_viewport", { width: 500, height: 400 });
  await open("/box");
  await pi.call("save_baseline", { path: "base.png" });
  async function compare(more) {
    const { content, details } = await pi.call("compare_screenshot", { baselinePath: "base.png", ...more });
    assert.deepEqual(Buffer.from(content[1].data, "base64"), readFileSync(details.diffPath));
    return [content[0].text.slice(0, 4), details.pass, details.dimensionsMatch, details.diffPixelRatio];
  }
  assert.deepEqual(await compare(), ["PASS", true, true, 0]);
  await pi.call("click", { target: "#box" });
  assert.deepEqual(await compare({ currentPath: "now.png" }), ["FAIL", false, true, 0.05]);
  assert.deepEqual(sizeOf(readFileSync(join(pi.project, "now.png"))), [500, 400]);
  assert.deepEqual(await compare({ maxDiffPixelRatio: 0.06 }), ["PASS", true, true, 0.05]);
  assert.deepEqual(await compare({ threshold: 1 }), ["PASS", true, true, 0]);
  assert.deepEqual((await compare({ fullPage: true, maxDiffPixelRatio: 1 })).slice(0, 3), [
    "FAIL",
    false,
    false,
  ]);
  await assert.rejects(compare({ diffPath: "base.png", overwrite: true }), /are one file/);
});

test("no picture is read or written in Pi's folder, or outside the project", async () => {
  await open("/box");
  symlinkSync(pi.agent, join(pi.project, "link"));
  for (const path of [".pi/agent/new.png", "link/new.png", ".pi/agent/browser-qa/artifacts/../../new.png"])
    for (const [tool, parameters] of [
      ["screenshot", { path }],
      ["save_baseline", { path }],
      ["compare_screenshot", { baselinePath: path }],
      ["compare_screenshot", { baselinePath: "base.png", currentPath: path }],
      ["compare_screenshot", { baselinePath: "base.png", diffPath: path }],
    ])
      await assert.rejects(pi.call(tool, parameters), /leads into Pi's own folder/);
  await assert.rejects(pi.call("screenshot", { path: "../out.png" }), /PATH_REFUSED/);
  assert.deepEqual([join(pi.agent, "new.png"), join(pi.root, "out.png")].filter(existsSync), []);
});

test("accessibility groups what fails by rule", async () => {
  await open("/barriers");
  const rules = ({ violations }) => violations.map(({ rule }) => rule);
  const whole = await pi.json("accessibility");
  const { helpUrl, guidance, ...images } = whole.violations[0];
  assert.deepEqual(images, {
    rule: "image-alt",
    impact: "critical",
    affectedNodes: 2,
    targets: ["#a", "#b"],
  });
  assert.match(`${guidance} ${helpUrl}`, /^Images must .* https:.*image-alt/);
  assert.deepEqual(
    [rules(whole), whole.totals.violationNodes, whole.truncated],
    [["image-alt", "label"], 3, false],
  );
  assert.deepEqual(rules(await pi.json("accessibility", { include: "form" })), ["label"]);
  assert.ok(rules(await pi.json("accessibility", { profile: "best-practice" })).includes("region"));
  const one = await pi.json("accessibility", { maxFindings: 1 });
  assert.deepEqual([rules(one), one.totals.violations, one.truncated], [["image-alt"], 2, true]);
  await assert.rejects(pi.call("accessibility", { include: "img", timeoutMs: 1000 }), /AMBIGUOUS_REF/);
});
