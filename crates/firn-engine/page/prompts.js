// The browser's own prompts. Most block a tab's input while they show, so a prompt that nobody can answer is declined.

/** A prompt that comes this soon after the engine's input counts as caused by that input. */
const ACTION_MS = 2000;
const LONGEST_URL = 8000;
const MODAL_PROMPTS = new Set(["passkey", "security-key", "print", "payment", "screen", "device"]);
const WEB_SCHEMES = /^(https?|about|blob|data|file|filesystem|javascript|chrome[\w-]*|edge|view-source):/;

let isHeadful = false;
let actedAt = -Infinity;
/** @type {Promise<unknown>} */
let permissionCheck = Promise.resolve();

export const noteHeadful = () => void (isHeadful = true);
export const noteAction = () => void (actedAt = performance.now());
export const actionTime = () => actedAt;
const isByAction = () => performance.now() - actedAt < ACTION_MS;

/** Settles once the engine has been told of each permission that the page lacks and has asked for. */
export const permissionsChecked = () => permissionCheck;

/** @param {string} name */
async function checkPermission(name) {
  const { state } = await navigator.permissions.query({ name: /** @type {PermissionName} */ (name) });
  if (state === "prompt" || (state === "denied" && !isHeadful))
    globalThis.firnTell(`prompt permission ${name}`);
}

/** `passkey-sign.js` sets it. */
const hasAuthenticator = () => Boolean(Reflect.get(globalThis, "firnHasAuthenticator"));

/** Has `prompt-hooks.js` hold the request until the engine resumes it. @param {Event} event */
function onPasskeyRequest(event) {
  event.stopImmediatePropagation();
  if (!hasAuthenticator() || !(event instanceof CustomEvent)) return;
  event.preventDefault();
  globalThis.firnTell(`passkey request ${event.detail}`);
}

export const resumePasskeyRequest = () => void dispatchEvent(new Event("firn-passkey-ready"));

/** Handles the events that `prompt-hooks.js` and `picker-hooks.js` dispatch. @param {Event} event */
function onPrompt(event) {
  event.stopImmediatePropagation();
  const name = event instanceof CustomEvent ? String(event.detail) : "";
  if (name === "picker") return void ((!isHeadful || isByAction()) && event.preventDefault());
  if (name === "extension") return void globalThis.firnTell("prompt extension open");
  if (name === "passkey" && hasAuthenticator()) return;
  if (!MODAL_PROMPTS.has(name)) return void (permissionCheck = checkPermission(name).catch(() => {}));
  // In a headless browser, printing shows nothing. In a headful one, its dialog would block the page until a person closed it.
  if (
    name === "print"
      ? isHeadful && isByAction()
      : !isHeadful || (name === "security-key" && hasAuthenticator())
  )
    event.preventDefault();
  globalThis.firnTell(`prompt ${name} ${event.defaultPrevented || !isHeadful ? "declined" : "open"}`);
}

/** @param {NavigateEvent} event */
function onNavigate(event) {
  const { url } = event.destination;
  if (event.isTrusted && event.downloadRequest !== null && url.startsWith("http"))
    globalThis.firnTell(`download ${url.slice(0, LONGEST_URL)}`);
  if (WEB_SCHEMES.test(url) || !event.cancelable || (isHeadful && !isByAction())) return;
  event.preventDefault();
  globalThis.firnTell(`prompt app ${url.slice(0, 500)}`);
}

export function watchPrompts() {
  addEventListener("firn-prompt", onPrompt, { capture: true });
  addEventListener("firn-passkey", onPasskeyRequest, { capture: true });
  globalThis.navigation?.addEventListener("navigate", onNavigate);
}
