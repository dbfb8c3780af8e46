// Reading and selecting the content of editors: elements that are `contenteditable`.

import { childNodesOf, matches, textOf } from "./native.js";
import { nextFrame } from "./timers.js";

/** An empty element taller than this is a virtualized editor's spacer for undrawn lines, and not an empty line. */
const SPACER_PX = 60;

/** The editor's child nodes, without whitespace-only text. @param {Element} editor */
const partsOf = (editor) =>
  childNodesOf(editor).filter((node) => node instanceof Element || textOf(node).trim());

/** @param {Element} editor */
export function selectContent(editor) {
  // Chromium does not replace a selection that begins or ends in a picture, a rule or a part that cannot be edited.
  const parts = partsOf(editor);
  const isAtomic = (/** @type {Node | undefined} */ part) =>
    part instanceof Element && matches(part, "img, hr, [contenteditable=false]");
  if (isAtomic(parts[0])) editor.prepend(document.createElement("br"));
  if (isAtomic(parts.at(-1))) editor.append(document.createElement("br"));
  getSelection()?.selectAllChildren(editor);
}

/** The editor's text as it was typed; `innerText` would put an empty line between paragraphs. @param {HTMLElement} editor */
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

/** Whether the editor is virtualized: spacers stand in for the text that is out of view. @param {HTMLElement} editor */
export const isVirtualized = (editor) =>
  [...editor.querySelectorAll("div:empty, span:empty")].some((spacer) => {
    const { width, height } = spacer.getBoundingClientRect();
    return height > SPACER_PX || (width > innerWidth && matches(spacer, "span"));
  });

/** What a focused editor would copy, without changing the clipboard. Empty if the editor does not handle `copy`. @param {HTMLElement} editor */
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
