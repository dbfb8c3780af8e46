// The clipboard, for a person who copies and pastes in the console.

import { focusedElement } from "../dom.js";
import { matches } from "../native.js";

/** Returns false in a page that may not write it, such as one served over plain HTTP. @param {string} text */
export const copyText = async (text) =>
  (await navigator.clipboard?.writeText(text).then(
    () => true,
    () => false,
  )) ?? false;

/** The element that has the keyboard, if it is in this document. */
function ownFocus() {
  const focused = document.hasFocus() ? focusedElement() : null;
  return focused && !matches(focused, "iframe, frame") ? focused : null;
}

export function focusedSelection() {
  const focused = ownFocus();
  return focused && !matches(focused, "input[type=password]") ? String(getSelection() ?? "") : "";
}

/** Gives the focused element a `paste` event, and returns whether the page has cancelled that. @param {string} text */
export function offerPaste(text) {
  const target = ownFocus();
  if (!target) return false;
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const facts = { clipboardData, bubbles: true, cancelable: true, composed: true };
  return !target.dispatchEvent(new ClipboardEvent("paste", facts));
}
