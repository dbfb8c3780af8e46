// The page's content as text or markup, for reading.

import { markupWithoutCode, withoutCode } from "./code-slots.js";
import { NOWHERE, UNCLIPPED, clipInside, clipOf, wordsShownIn } from "./clipping.js";
import { closestWhere, isExponent, renderedChildren, renderedParent, shadowOf } from "./dom.js";
import { frameIdOf } from "./listeners.js";
import { isObscured, matchesBackground, transformedText } from "./legibility.js";
import { generatedText } from "./accessible-name.js";
import { matches, tagOf } from "./native.js";
import { words } from "./roles.js";
import { currentOutline } from "./snapshot.js";
import { isSecretField, valueOf } from "./states.js";
import {
  SHOWN,
  TEXT_HIDDEN,
  hasInvisibleText,
  hidingByBox,
  hidingByOpacity,
  isTransparent,
  offeredOptions,
} from "./visibility.js";

/** @import { Area, Clip } from "./clipping.js" */

/** Marks where a frame's content goes: the frame's id stands between two marks. Page text cannot hold the mark. */
export const FRAME_MARK = "\u0000";
const NOT_CONTENT = words("head script style template noscript title defs desc video audio canvas");

/**
 * How an assertion reads the page.
 * @typedef {object} Reading
 * @property {boolean} asDrawn Whether to apply `text-transform` and include generated content.
 * @property {boolean} surely Whether to take only text that is surely visible, instead of all that may be.
 */

/**
 * @typedef {object} Writer
 * @property {(text: string, preformatted: boolean) => string} text
 * @property {(element: Element, content: string, display: string, depth: number) => string} element
 * @property {(element: Element, style: CSSStyleDeclaration) => boolean} [skips]
 * @property {(element: Element) => string | null} [leaf] Writes an element whose children do not count, such as a field.
 * @property {(mark: string) => string} [frame] Wraps the mark of a frame.
 * @property {boolean} [unfolds] Whether to write what a closed `<details>` holds.
 * @property {Reading | null} [reading]
 */

/** Whether the element hides all its descendants, however they are positioned. @param {Element} element @param {CSSStyleDeclaration} style @param {Reading | null} [reading] */
const concealsContent = (element, style, reading) =>
  (isTransparent(style) && hidingByOpacity(element, style) !== SHOWN) ||
  (reading?.surely === true && isObscured(element, style));

/** The text that an assertion counts. A partly clipped text counts in full, unless `surely` is set. @param {Text} node @param {Area} area @param {Reading} reading */
function countedText(node, area, { surely }) {
  const shown = wordsShownIn(node, area);
  return surely || !shown.trim() ? shown : node.data;
}

/** @param {HTMLSelectElement} select @param {Reading | null} [reading] */
const optionsShown = (select, reading) =>
  reading?.asDrawn && (select.multiple || select.size > 1)
    ? offeredOptions(select)
    : [...select.selectedOptions].slice(0, 1);

/** Writes what a person can read of an element. @param {Element} element @param {Writer} writer @param {number} depth @param {Clip} outerClip @returns {string} */
export function writeVisible(element, writer, depth, outerClip = UNCLIPPED) {
  const style = getComputedStyle(element);
  const [{ display }, { reading }] = [style, writer];
  if (display === "none" || NOT_CONTENT.has(tagOf(element)) || writer.skips?.(element, style)) return "";
  if (concealsContent(element, style, reading)) return "";
  const hasBox = display !== "inline" && display !== "contents";
  if (
    hasBox &&
    (style.contentVisibility === "hidden" || hidingByBox(element, style.position) === TEXT_HIDDEN)
  )
    return "";
  const clip = clipInside(element, style, outerClip, Boolean(reading));
  const visible = style.visibility === "visible" && clip.flow !== NOWHERE;
  const frame = frameIdOf(element);
  if (frame) {
    const mark = `\n${FRAME_MARK}${frame}${FRAME_MARK}\n`;
    return visible ? (writer.frame?.(mark) ?? mark) : "";
  }
  const leaf = visible ? writer.leaf?.(element) : null;
  if (typeof leaf === "string") return leaf;
  if (tagOf(element) === "textarea") return "";
  const collapsed = element instanceof HTMLDetailsElement && !element.open && !writer.unfolds;
  const legible =
    visible && !collapsed && !hasInvisibleText(style) && !(reading?.surely && matchesBackground(style));
  const preformatted = style.whiteSpace.startsWith("pre");
  const write = (/** @type {string} */ text) =>
    writer.text(
      (reading?.asDrawn ? transformedText(text, style, element) : text).replaceAll(FRAME_MARK, ""),
      preformatted,
    );
  if (element instanceof HTMLSelectElement)
    return visible
      ? write(
          ` ${optionsShown(element, reading)
            .map(({ label }) => label)
            .join(" ")} `,
        )
      : "";
  if (matches(element, "input[type=button], input[type=submit], input[type=reset]"))
    return visible ? write(` ${element.getAttribute("value") ?? ""} `) : "";
  const generated = (/** @type {"::before" | "::after"} */ pseudo) =>
    reading?.asDrawn && visible ? write(generatedText(element, pseudo, true)) : "";
  let content = (legible && isExponent(element) ? "^" : "") + generated("::before");
  for (const child of renderedChildren(element)) {
    if (child instanceof Text && legible)
      content += write(withoutCode(reading ? countedText(child, clip.flow, reading) : child.data, child));
    else if (child instanceof Element && (!collapsed || tagOf(child) === "summary"))
      content += writeVisible(child, writer, depth + 1, clip);
  }
  return visible ? writer.element(element, content + generated("::after"), display, depth) : content;
}

/** Placeholder for a space that must survive the whitespace clean-up. */
const KEPT_SPACE = "\u0001";

/** @type {Set<Element>} */
let leftOut = new Set();

/** Has `visibleText` pass over these elements, until the next call. @param {Element[]} elements */
export function leaveOut(elements) {
  leftOut = new Set(elements);
}

/** What a field holds, or null for any other element. @param {Element} element */
function fieldText(element) {
  if (!matches(element, "textarea, input:not([type=button], [type=submit], [type=reset], [type=image])"))
    return null;
  if (matches(element, "[type=checkbox], [type=radio]"))
    return matches(element, ":checked") ? " [x] " : " [ ] ";
  return matches(element, "[type=password]") || isSecretField(element)
    ? ""
    : ` ${valueOf(element).replaceAll(FRAME_MARK, "")} `;
}

/** @param {Element} element @param {Reading | null} [reading] */
export function visibleText(element, reading, hasFields = false) {
  if (!element.checkVisibility() && getComputedStyle(element).display !== "contents") return "";
  const parent = reading ? renderedParent(element) : null;
  if (closestWhere(parent, (outer) => concealsContent(outer, getComputedStyle(outer), reading))) return "";
  const text = writeVisible(
    element,
    {
      reading,
      skips: (inner) => leftOut.has(inner),
      leaf: hasFields ? fieldText : undefined,
      text: (data, preformatted) =>
        preformatted ? data.replaceAll(" ", KEPT_SPACE) : data.replace(/\s+/g, " "),
      element(inner, content, display) {
        if (tagOf(inner) === "br") return "\n";
        if (!reading && inner instanceof HTMLImageElement && inner.alt)
          return ` ${inner.alt.replace(/[\s\0]+/g, " ")} `;

        if (display === "table-cell") return `${content.trim()}\t`;
        if (display === "inline" || display === "contents") return content;
        return display.startsWith("inline") ? ` ${content} ` : `\n${content}\n`;
      },
    },
    0,
    clipOf(parent),
  );
  const lines = text.split("\n").map((line) => line.replace(/ +/g, " ").replace(/^ |\s+$/g, ""));
  return lines
    .filter((line) => line !== "")
    .join("\n")
    .replaceAll(KEPT_SPACE, " ");
}

/** Whether the element's value attribute is secret. A web component that wraps a password field has that attribute too. @param {Element} element */
function holdsSecret(element) {
  const isToken =
    matches(element, "meta, [type=hidden]") &&
    /token|csrf|secret|nonce/i.test(element.getAttribute("name") ?? "");
  return isToken || matches(element, "[type=password]") || isSecretField(element);
}

/** An attribute as it is serialized in HTML. @param {string} name @param {string} value */
function serialized(name, value) {
  const holder = document.createElement("i");
  holder.setAttribute(name, value);
  return holder.outerHTML.slice("<i".length, -"></i>".length);
}

/** The markup as it is now, shadow roots included, without the values of secret fields. @param {Element} element */
export function markupOf(element) {
  const { shadowRoots } = currentOutline();
  const roots = [element, shadowOf(element) ?? [], shadowRoots].flat();
  const inner = element.getHTML({ shadowRoots });
  const shell = element.outerHTML;
  const closing = `</${tagOf(element)}>`;
  const opening = shell.slice(0, shell.length - element.innerHTML.length - closing.length);
  let markup = markupWithoutCode(shell.endsWith(closing) ? opening + inner + closing : shell, element);
  const holders = roots.flatMap((root) => [...root.querySelectorAll("[value], meta[content]")]);
  for (const holder of [element, ...holders].filter(holdsSecret)) {
    const name = tagOf(holder) === "meta" ? "content" : "value";
    const value = holder.getAttribute(name);
    if (value) markup = markup.replaceAll(serialized(name, value), serialized(name, "[redacted]"));
  }
  return element === document.documentElement && document.doctype
    ? `<!DOCTYPE ${document.doctype.name}>\n${markup}`
    : markup;
}
