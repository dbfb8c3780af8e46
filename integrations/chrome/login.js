// The user's consent to copy one site's login into a profile of firn. No other cookies leave this browser.

/** @typedef {{id: string, origin: string, profile: string, domain?: string}} Question */

/** The domain whose subdomains count as the site's. None for a name like localhost, below which are unrelated apps. @param {string} host */
const domainOf = (host) => (/\.\d*[a-z]/.test(host) ? host.replace(/^www\.(?=.+\.)/, "") : undefined);

/** Whether the cookie is sent to the host, or belongs to one of the site's subdomains. @param {string} host @param {string} domain */
function isOfSite(host, domain) {
  const own = `.${domain.replace(/^\./, "")}`;
  const isSent = domain === host || (domain.startsWith(".") && `.${host}`.endsWith(own));
  return isSent || (domainOf(host) !== undefined && own.endsWith(`.${domainOf(host)}`));
}

export class LoginConsent {
  /** @type {Question | undefined} */
  question;
  /** @type {((agreed: boolean) => void) | undefined} */
  #respond;
  /** The origin that the user has agreed to, until its cookies are taken. @type {string | undefined} */
  #agreedTo;

  /** @param {{origin: string, profile: string}} asked */
  async ask({ origin, profile }) {
    if (this.question) throw new Error("another login is waiting for an answer");
    this.question = {
      id: crypto.randomUUID(),
      origin: new URL(origin).origin,
      profile,
      domain: domainOf(new URL(origin).hostname),
    };
    chrome.action.setBadgeText({ text: "?" });
    const agreed = await new Promise((resolve) => (this.#respond = resolve));
    return { agreed };
  }

  /** @param {string | undefined} id The question that the popup was showing. @param {boolean} agreed */
  answer(id, agreed) {
    if (!this.question || id !== this.question.id) return;
    this.#agreedTo = agreed ? this.question.origin : undefined;
    this.question = undefined;
    chrome.action.setBadgeText({ text: "on" });
    this.#respond?.(agreed);
  }

  withdraw() {
    this.answer(this.question?.id, false);
    this.#agreedTo = undefined;
  }

  /** @param {number} tabId A tab that the debugger is attached to. */
  async takeCookies(tabId) {
    if (!this.#agreedTo) throw new Error("Not allowed");
    const { hostname } = new URL(this.#agreedTo);
    this.#agreedTo = undefined;
    /** @type {any} */
    const { cookies } = await chrome.debugger.sendCommand({ tabId }, "Network.getAllCookies");
    const belongs = (/** @type {any} */ { domain, partitionKey }) =>
      isOfSite(hostname, domain) &&
      (!partitionKey || isOfSite(hostname, `.${new URL(partitionKey.topLevelSite).hostname}`));
    return { cookies: cookies.filter(belongs) };
  }
}
