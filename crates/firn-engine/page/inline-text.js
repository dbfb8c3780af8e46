// Whether text that the markup splits into several nodes also looks split.

import { nodeNameOf, textOf } from "./native.js";

const WORD_EDGE = /^[\p{L}\p{N}]{2}$/u;
const LEAST_GAP_PX = 3;

/** Whether only a `<mark>`, such as a search highlight, separates this text from the previous one. @param {Node} source A text node, or an element that holds only text. */
export function continuesMark(source) {
  const before = source.previousSibling;
  if (before === null) return false;
  return nodeNameOf(before) === "MARK"
    ? source instanceof Text
    : nodeNameOf(source) === "MARK" && before instanceof Text && textOf(before).trim() !== "";
}

/** Whether a margin or padding separates two texts as a space would. @param {string} before @param {string} text @param {Node} source */
export function hasGapBefore(before, text, source) {
  if (!WORD_EDGE.test(before.slice(-1) + text[0])) return false;
  /** @param {Node | null} node @param {"Start" | "End"} side */
  const gapAt = (node, side) => {
    const style = node instanceof Element ? getComputedStyle(node) : null;
    return style ? parseFloat(style[`marginInline${side}`]) + parseFloat(style[`paddingInline${side}`]) : 0;
  };
  return gapAt(source, "Start") + gapAt(source.previousSibling, "End") >= LEAST_GAP_PX;
}
