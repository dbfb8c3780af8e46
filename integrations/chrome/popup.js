// Shows the worker's state, and passes on what the user asks for.

const REFRESH_MS = 500;

/** @param {string} selector */
const query = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
/** The error of the user's last command, which a refresh must not clear. */
let lastError = "";
/** The question on show, so that an answer never counts for a later one. @type {string | undefined} */
let questionId;

/** @param {import("./worker.js").View} view */
function statusText({ state, ownCount, standing }) {
  const tabs = `Agents have ${ownCount === 1 ? "1 tab" : `${ownCount} tabs`} of their own`;
  const here = { own: "This is one of them.", shared: "They can use this tab too." }[standing ?? ""];
  return {
    unpaired: "Not paired. Once it is, agents can open any site here with your logins.",
    off: "Disconnected. Agents use firn's own browser.",
    waiting: "Paired. It connects when firn is next used.",
    connected: `Connected. ${tabs}. ${here ?? "They cannot see this one."}`,
  }[state];
}

/** @param {string} selector @param {string} text */
function setText(selector, text) {
  // Write only a changed text, or a screen reader would repeat it at each refresh.
  if (query(selector).textContent !== text) query(selector).textContent = text;
}

/** @param {string} wish */
async function sendCommand(wish) {
  const answered = questionId;
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  const code = /** @type {HTMLInputElement} */ (query("input")).value;
  /** @type {import("./worker.js").View} */
  const view = await chrome.runtime.sendMessage({ wish, code, tabId: tab?.id, questionId: answered });
  const { state, standing, trouble, question } = view;
  questionId = question?.id;
  setText(
    "#question",
    question
      ? `Copy your login at ${question.origin} into firn's profile “${question.profile}”? Agents that use the profile can then act as you there${question.domain ? `, and on every site under ${question.domain}` : ""}.`
      : "",
  );
  if (wish !== "look") lastError = trouble;
  setText("#state", statusText(view));
  setText("#trouble", lastError || trouble);
  query("form").hidden = state === "connected";
  const offered = {
    agree: Boolean(question),
    decline: Boolean(question),
    share: state === "connected" && !standing,
    unshare: standing === "shared",
    disconnect: state === "connected" || state === "waiting",
    connect: state === "off",
  };
  for (const [name, isOffered] of Object.entries(offered)) query(`[data-wish=${name}]`).hidden = !isOffered;
}

addEventListener("click", ({ target }) => {
  const { wish } = /** @type {HTMLElement} */ (target).dataset;
  if (wish) sendCommand(wish);
});
addEventListener("submit", (event) => {
  event.preventDefault();
  sendCommand("pair");
});
setInterval(sendCommand, REFRESH_MS, "look");
sendCommand("look");
