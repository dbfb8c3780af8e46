// Acts as a browser for the daemon, with only the tabs that agents have opened or the user has shared.

import { LoginConsent } from "./login.js";

/** A shared tab's popup belongs to the agent if it opens this soon after the agent's input, and otherwise to the user. */
const POPUP_DELAY_MS = 2000;
const NOT_ALLOWED = "Not allowed";

/**
 * @typedef {{id: number, method: string, params: any, sessionId?: string}} Call
 * @typedef {{tabId: number, targetId: string, isShared: boolean, openerId?: string, sessionId?: string, inputAt?: number}} Tab
 */

export class Tabs {
  /** @type {Map<number, Tab>} */
  #tabs = new Map();
  /** The tab of each session, including the sessions of frames and workers. @type {Map<string, Tab>} */
  #sessions = new Map();
  #socket;
  #isOver = false;
  login = new LoginConsent();

  /** @param {WebSocket} socket */
  constructor(socket) {
    this.#socket = socket;
    socket.onmessage = (event) => this.#answer(JSON.parse(event.data));
  }

  get ownCount() {
    return [...this.#tabs.values()].filter((tab) => !tab.isShared).length;
  }

  /** @param {number} tabId */
  ownershipOf(tabId) {
    const tab = this.#tabs.get(tabId);
    return tab && (tab.isShared ? "shared" : "own");
  }

  /** @param {object} message */
  #send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** @param {Call} call */
  async #answer({ id, method, params, sessionId }) {
    try {
      const result = await (sessionId
        ? this.#callTab(sessionId, method, params)
        : this.#callBrowser(method, params));
      this.#send({ id, result: result ?? {} });
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      // The protocol's own errors come as JSON.
      this.#send({ id, error: message.startsWith("{") ? JSON.parse(message) : { message } });
    }
  }

  /** @param {string} sessionId @param {string} method @param {any} params */
  #callTab(sessionId, method, params) {
    const tab = this.#sessions.get(sessionId);
    if (!tab) throw new Error("Session with given id not found");
    if (method === "Firn.getLoginCookies") return this.login.takeCookies(tab.tabId);
    const readsCookies = /\.get(All)?Cookies$/.test(method);
    const leavesTab = method.startsWith("Target.") && method !== "Target.setAutoAttach";
    // Refuse extension pages, since this extension's own page could share any tab.
    const entersExtension = method === "Page.navigate" && params.url.startsWith("chrome-extension:");
    if (readsCookies || leavesTab || entersExtension) throw new Error(NOT_ALLOWED);
    // The real `Page.bringToFront` would also take the keyboard focus from the user's window.
    if (method === "Page.bringToFront") {
      return tab.isShared ? {} : chrome.tabs.update(tab.tabId, { active: true }).then(() => ({}));
    }
    if (method.startsWith("Input.")) tab.inputAt = Date.now();
    const inner = sessionId === tab.sessionId ? {} : { sessionId };
    return chrome.debugger.sendCommand({ tabId: tab.tabId, ...inner }, method, params);
  }

  /** @param {string} method @param {any} params */
  async #callBrowser(method, params) {
    switch (method) {
      case "Browser.getVersion":
        return { product: await product(), userAgent: navigator.userAgent };
      case "Firn.askForLogin":
        return this.login.ask(params);
      case "Firn.withdrawQuestion":
        return this.login.withdraw();
      case "Target.setDiscoverTargets":
        return;
      case "Target.createTarget": {
        const created = await chrome.windows.create({ url: "about:blank", focused: false });
        return { targetId: (await this.#add(Number(created?.tabs?.[0].id), false)).targetId };
      }
      case "Target.attachToTarget":
        return this.#attach(this.#find(params.targetId));
      case "Target.closeTarget":
        return chrome.tabs.remove(this.#find(params.targetId).tabId);
      case "Target.detachFromTarget": {
        const tab = this.#sessions.get(params.sessionId);
        if (!tab) return;
        return tab.sessionId === params.sessionId
          ? this.#detach(tab)
          : chrome.debugger.sendCommand({ tabId: tab.tabId }, method, params);
      }
      default:
        throw new Error(NOT_ALLOWED);
    }
  }

  /** @param {string} targetId */
  #find(targetId) {
    const tab = [...this.#tabs.values()].find((tab) => tab.targetId === targetId);
    if (!tab) throw new Error("No target with given id found");
    return tab;
  }

  /** @param {number} tabId @param {boolean} isShared */
  async #add(tabId, isShared) {
    const targetInfo = await describe(tabId);
    this.#tabs.set(tabId, { tabId, targetId: targetInfo.targetId, isShared });
    if (this.#isOver) await this.end();
    return targetInfo;
  }

  /** @param {Tab} tab */
  async #attach(tab) {
    const [targetInfo] = await Promise.all([
      describe(tab.tabId),
      chrome.debugger.attach({ tabId: tab.tabId }, "1.3"),
    ]);
    const sessionId = crypto.randomUUID();
    tab.sessionId = sessionId;
    this.#sessions.set(sessionId, tab);
    const { openerId } = tab;
    this.#send({
      method: "Target.attachedToTarget",
      params: { sessionId, targetInfo: { ...targetInfo, openerId } },
    });
    return { sessionId };
  }

  /** @param {Tab} tab */
  async #detach(tab) {
    if (!tab.sessionId) return;
    this.#endSessions(tab);
    await chrome.debugger.detach({ tabId: tab.tabId }).catch(() => {});
  }

  /** @param {Tab} tab */
  #endSessions(tab) {
    for (const [id, its] of this.#sessions) if (its === tab) this.#sessions.delete(id);
    if (tab.sessionId)
      this.#send({ method: "Target.detachedFromTarget", params: { sessionId: tab.sessionId } });
    delete tab.sessionId;
  }

  /** @param {number} tabId */
  async share(tabId) {
    if (this.#tabs.has(tabId)) return;
    this.#send({ method: "Target.targetCreated", params: { targetInfo: await this.#add(tabId, true) } });
  }

  /** Forgets a tab that has closed or is no longer shared. @param {number} tabId */
  async forget(tabId) {
    const tab = this.#tabs.get(tabId);
    if (!tab) return;
    this.#tabs.delete(tabId);
    this.#send({ method: "Target.targetDestroyed", params: { targetId: tab.targetId } });
    await this.#detach(tab);
  }

  /** @param {number} tabId */
  async onUpdated(tabId) {
    if (!this.#tabs.get(tabId)?.isShared) return;
    this.#send({ method: "Target.targetInfoChanged", params: { targetInfo: await describe(tabId) } });
  }

  /** @param {number} sourceTabId @param {number} tabId */
  async onPopup(sourceTabId, tabId) {
    const opener = this.#tabs.get(sourceTabId);
    if (!opener || (opener.isShared && Date.now() - (opener.inputAt ?? 0) > POPUP_DELAY_MS)) return;
    const targetInfo = { ...(await this.#add(tabId, false)), openerId: opener.targetId };
    this.#find(targetInfo.targetId).openerId = opener.targetId;
    this.#send({ method: "Target.targetCreated", params: { targetInfo } });
  }

  /** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} params */
  onEvent({ tabId, sessionId }, method, params) {
    const tab = this.#tabs.get(Number(tabId));
    if (!tab?.sessionId) return;
    if (method === "Target.attachedToTarget") this.#sessions.set(params.sessionId, tab);
    if (method === "Target.detachedFromTarget") this.#sessions.delete(params.sessionId);
    this.#send({ method, params, sessionId: sessionId ?? tab.sessionId });
  }

  /** Chrome has ended the session, as it does on a page that extensions may not see. @param {number} tabId */
  onDetached(tabId) {
    const tab = this.#tabs.get(tabId);
    if (tab) this.#endSessions(tab);
  }

  /** Closes the agents' own tabs, and detaches from the shared ones. */
  async end() {
    this.#isOver = true;
    this.#socket.close();
    const tabs = [...this.#tabs.values()];
    this.#tabs.clear();
    await Promise.allSettled(
      tabs.map((tab) => (tab.isShared ? this.#detach(tab) : chrome.tabs.remove(tab.tabId))),
    );
  }
}

/** @param {number} tabId */
async function describe(tabId) {
  const target = (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId);
  if (!target) throw new Error("No target with given id found");
  return { targetId: target.id, type: "page", url: target.url, title: target.title };
}

/** The product name with Chrome's full version. The user agent holds only the major version. */
async function product() {
  const hints = await /** @type {any} */ (navigator).userAgentData.getHighEntropyValues(["uaFullVersion"]);
  return `Chrome/${hints.uaFullVersion || /Chrome\/(\S+)/.exec(navigator.userAgent)?.[1]}`;
}
