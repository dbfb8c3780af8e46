// Not part of the bundle: this runs in each new document, beside the bundle, while the tab has a virtual authenticator.

/** Tells `prompts.js` that a request for a passkey shows no prompt. @param {true | null} isOn */
export function markAuthenticator(isOn) {
  Object.assign(globalThis, { firnHasAuthenticator: isOn });
}
