// Reading and selecting the content of editors: elements that are `contenteditable`.

import { childNodesOf, matches, textOf } from "./native.js";
import { nextFrame } from "./timers.js";

/** Taller than an empty line. */
const SPACER_PX = 60;

/** Its children, without the white space between them. @param {Element} editor */
const partsOf = (editor) =>
  childNodesOf(editor).filter((node) => node instanceof Element || textOf(node).trim());

/** @param {Element} editor */
export function selectContent(editor) {
  // Chromium does not replace a selection that begins or ends in a picture, a rule or a part that cannot be edited.
  const parts = partsOf(editor);
  const isSolid = (/** @type {Node | undefined} */ part) =>
    part instanceof Element && matches(part, "img, hr, [contenteditable=false]");
  if (isSolid(parts[0])) editor.prepend(document.createElement("br"));
  if (isSolid(parts.at(-1))) editor.append(document.createElement("br"));
  getSelection()?.selectAllChildren(editor);
}

/** The text as it was typed, where `innerText` puts an empty line between paragraphs. @param {HTMLElement} editor */
export function typedText(editor) {
  const parts = partsOf(editor);
  const paragraphs = parts
    .filter((part) => part instanceof HTMLElement)
    .filter((part) => matches(part, "p, div"));
  if (paragraphs.length < parts.length) return editor.innerText.trim();
  return paragraphs
    .map(({ innerText }) => innerText.replace(/\n$/, ""))
    .join("\n")
    .trim();
}

/** Whether spacers stand for the text that is out of view. @param {HTMLElement} editor */
export const drawsOnlyPart = (editor) =>
  [...editor.querySelectorAll("div:empty, span:empty")].some((spacer) => {
    const { width, height } = spacer.getBoundingClientRect();
    return height > SPACER_PX || (width > innerWidth && matches(spacer, "span"));
  });

/** What a focused editor would put on the clipboard, which stays as it is. Empty if it has no say. @param {HTMLElement} editor */
export async function copiedText(editor) {
  getSelection()?.selectAllChildren(editor);
  // An editor learns of the selection by an event.
  await nextFrame();
  await nextFrame();
  const clipboardData = new DataTransfer();
  editor.dispatchEvent(new ClipboardEvent("copy", { clipboardData, bubbles: true, cancelable: true }));
  getSelection()?.collapseToEnd();
  return clipboardData.getData("text/plain");
}
