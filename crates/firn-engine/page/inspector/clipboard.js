// Writes the clipboard from a frame of its own: the page hears no `copy` event, and a focused password field cannot forbid it.

/** @type {HTMLIFrameElement | null} */
let copyFrame = null;

export function prepareCopy() {
  copyFrame?.remove();
  copyFrame = document.createElement("iframe");
  copyFrame.style.setProperty("display", "none", "important");
  document.documentElement.append(copyFrame);
}

/** Returns whether the clipboard has the text now. @param {string} text */
export function copyText(text) {
  const own = copyFrame?.contentDocument;
  own?.addEventListener("copy", (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  });
  const isCopied = own?.execCommand("copy") ?? false;
  copyFrame?.remove();
  return isCopied;
}
