// Waiting, also in a sandboxed frame, where `setTimeout` never fires and logs an error in the page's console.

// eslint-disable-next-line no-restricted-properties -- `matches` of a MediaQueryList, not of an element
export const runsScripts = () => matchMedia("(scripting: enabled)").matches;

/** @param {number} milliseconds @returns {Promise<unknown>} */
export const delay = (milliseconds) =>
  runsScripts()
    ? new Promise((resolve) => setTimeout(resolve, milliseconds))
    : scheduler.postTask(() => {}, { delay: milliseconds });

/** Waits for the next animation frame, or for a short timeout where no frames are drawn. @returns {Promise<unknown>} */
export function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    delay(100).then(resolve);
  });
}
