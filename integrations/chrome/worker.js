// Keeps the connection to the daemon while the user wants it, and handles the popup's commands.

import { Refusal, connect, isListening, parseCode } from "./link.js";
import { Tabs } from "./tabs.js";

const POLL_MS = 500;

/**
 * @typedef {{address?: import("./link.js").Address, isOff?: boolean}} Settings
 * @typedef {{wish: "look" | "pair" | "connect" | "disconnect" | "share" | "unshare" | "agree" | "decline", code: string, tabId: number, questionId?: string}} PopupCommand
 * @typedef {{state: "unpaired" | "off" | "waiting" | "connected", trouble: string, ownCount: number, standing?: string, question?: import("./login.js").Question}} View
 */

/** @type {Tabs | undefined} */
let tabs;
/** Why the connection was refused. While this is set, the worker reconnects only if the user asks. */
let refusal = "";
let isPolling = false;

/** Reads the settings. The call also keeps Chrome from stopping this worker. @returns {Promise<Settings>} */
const settings = () => chrome.storage.local.get();

/** @param {Tabs | undefined} next */
function use(next) {
  tabs?.end();
  tabs = next;
  chrome.action.setBadgeText({ text: next ? "on" : "" });
}

/** @param {WebSocket} socket */
function begin(socket) {
  const own = new Tabs(socket);
  use(own);
  socket.onclose = () => tabs === own && use(undefined);
}

/** Polls for the daemon, which starts on demand and should find Chrome connected by its first command. */
async function pollDaemon() {
  if (isPolling) return;
  isPolling = true;
  for (let now = await settings(); now.address && !now.isOff && !refusal; now = await settings()) {
    if (!tabs && (await isListening(now.address.port))) {
      await connect(now.address, false, begin).catch((error) => {
        if (error instanceof Refusal && !tabs) refusal = error.message;
      });
      if ((await settings()).isOff) use(undefined);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  isPolling = false;
}

/** @param {string} code */
async function pair(code) {
  const { port, secret } = parseCode(code);
  if (!(await isListening(port))) throw new Error("no firn listens for that code; run firn install chrome");
  await turnOn({ address: { port, secret: await connect({ port, secret }, true, begin) } });
}

/** @param {Settings} changes */
async function turnOn(changes) {
  refusal = "";
  await chrome.storage.local.set({ ...changes, isOff: false });
  pollDaemon();
}

async function disconnect() {
  await chrome.storage.local.set({ isOff: true });
  use(undefined);
}

/** @param {PopupCommand} wish @returns {Promise<View>} */
async function handleCommand({ wish, code, tabId, questionId }) {
  let trouble = "";
  try {
    if (wish === "pair") await pair(code);
    if (wish === "connect") await turnOn({});
    if (wish === "disconnect") await disconnect();
    if (wish === "share") await tabs?.share(tabId);
    if (wish === "unshare") await tabs?.forget(tabId);
    if (wish === "agree" || wish === "decline") tabs?.login.answer(questionId, wish === "agree");
  } catch (error) {
    trouble = /** @type {Error} */ (error).message;
  }
  const { address, isOff } = await settings();
  const idle = isOff || refusal ? "off" : "waiting";
  const state = tabs ? "connected" : address ? idle : "unpaired";
  return {
    state,
    trouble: trouble || refusal,
    ownCount: tabs?.ownCount ?? 0,
    standing: tabs?.ownershipOf(tabId),
    question: tabs?.login.question,
  };
}

chrome.runtime.onMessage.addListener((wish, _, respond) => {
  handleCommand(wish).then(respond);
  return true;
});
chrome.debugger.onEvent.addListener((source, method, params) => tabs?.onEvent(source, method, params));
// Cancel, in Chrome's own bar, means the same as Disconnect.
chrome.debugger.onDetach.addListener(({ tabId }, reason) =>
  reason === "canceled_by_user" ? disconnect() : tabs?.onDetached(Number(tabId)),
);
chrome.tabs.onRemoved.addListener((tabId) => tabs?.forget(tabId));
chrome.tabs.onUpdated.addListener((tabId) => tabs?.onUpdated(tabId));
chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) =>
  tabs?.onPopup(sourceTabId, tabId),
);
chrome.runtime.onStartup.addListener(pollDaemon);
// An alarm restarts the polling if Chrome stops the worker.
chrome.alarms.onAlarm.addListener(pollDaemon);
chrome.alarms.create({ periodInMinutes: 0.5 });
use(undefined);
pollDaemon();
