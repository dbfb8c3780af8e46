// The page's content as text or markup, for reading.

import { raisesFigure, renderedChildren, shadowOf } from "./dom.js";
import { frameIdOf } from "./handlers.js";
import { closest, matches, tagOf, textOf } from "./native.js";
import { words } from "./roles.js";
import { currentOutline } from "./snapshot.js";
import { isSecretField } from "./states.js";
import { SHOWN, hasInvisibleInk, hidingByBox, hidingByOpacity } from "./visibility.js";

/** Marks where a frame's content goes: its id stands between two of these. Page text cannot hold the mark. */
const FRAME_MARK = "\u0000";
const NOT_CONTENT = words("head script style template noscript title defs desc video audio canvas textarea");
const MARKDOWN_TAGS = words(
  "a b blockquote br code del em h1 h2 h3 h4 h5 h6 hr i li ol p pre strong table tbody td th thead tr ul",
);
/** Deeper markup is flattened, since the converter recurses. */
const MARKUP_DEPTH = 60;

/** @param {string} text */
const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/**
 * @typedef {object} Writer
 * @property {(text: string, preformatted: boolean) => string} text
 * @property {(element: Element, content: string, display: string, depth: number) => string} element
 * @property {(element: Element) => boolean} [skips]
 */

/** Writes what a person can read of an element. @param {Element} element @param {Writer} writer @param {number} depth @returns {string} */
function writeVisible(element, writer, depth) {
  const style = getComputedStyle(element);
  const { display } = style;
  if (display === "none" || NOT_CONTENT.has(tagOf(element)) || writer.skips?.(element)) return "";
  if (style.opacity === "0" && hidingByOpacity(element, style) !== SHOWN) return "";
  const hasBox = display !== "inline" && display !== "contents";
  if (hasBox && (style.contentVisibility === "hidden" || hidingByBox(element, style.position) !== SHOWN))
    return "";
  const visible = style.visibility === "visible";
  const frame = frameIdOf(element);
  if (frame) return visible ? `\n${FRAME_MARK}${frame}${FRAME_MARK}\n` : "";
  if (element instanceof HTMLSelectElement)
    return visible ? writer.text(` ${element.selectedOptions[0]?.label ?? ""} `, false) : "";
  const collapsed = element instanceof HTMLDetailsElement && !element.open;
  const legible = visible && !collapsed && !hasInvisibleInk(style);
  const preformatted = style.whiteSpace.startsWith("pre");
  let content = legible && raisesFigure(element) ? "^" : "";
  for (const child of renderedChildren(element)) {
    if (child instanceof Text && legible)
      content += writer.text(child.data.replaceAll(FRAME_MARK, ""), preformatted);
    else if (child instanceof Element && (!collapsed || tagOf(child) === "summary"))
      content += writeVisible(child, writer, depth + 1);
  }
  return visible ? writer.element(element, content, display, depth) : content;
}

/** Stands for a space that must survive the clean-up of the lines. */
const KEPT_SPACE = "\u0001";

/** @param {Element} element */
export function visibleText(element) {
  if (!element.checkVisibility() && getComputedStyle(element).display !== "contents") return "";
  const text = writeVisible(
    element,
    {
      text: (data, preformatted) =>
        preformatted ? data.replaceAll(" ", KEPT_SPACE) : data.replace(/\s+/g, " "),
      element(inner, content, display) {
        if (tagOf(inner) === "br") return "\n";
        if (matches(inner, "input[type=button], input[type=submit], input[type=reset]"))
          return ` ${inner.getAttribute("value") ?? ""} `;
        if (display === "table-cell") return `${content.trim()}\t`;
        if (display === "inline" || display === "contents") return content;
        return display.startsWith("inline") ? ` ${content} ` : `\n${content}\n`;
      },
    },
    0,
  );
  const lines = text.split("\n").map((line) => line.replace(/ +/g, " ").replace(/^ |\s+$/g, ""));
  return lines
    .filter((line) => line !== "")
    .join("\n")
    .replaceAll(KEPT_SPACE, " ");
}

/** The visible content as plain markup for the Markdown converter: the main part, if the page marks one. */
export function readableHtml() {
  const mains = currentOutline().items.length
    ? [...document.querySelectorAll("main, [role=main]")].filter((main) => main.checkVisibility())
    : [];
  const root =
    mains.length === 1 && textOf(mains[0]).trim() ? mains[0] : (document.body ?? document.documentElement);
  return writeVisible(
    root,
    {
      skips: (element) => matches(element, "[aria-hidden=true]:not(span), svg"),
      text: escapeHtml,
      element(element, content, display, depth) {
        const tag = tagOf(element);
        if (element instanceof HTMLImageElement) {
          const source = element.currentSrc.startsWith("data:") ? "" : element.currentSrc;
          return element.alt ? `<img alt="${escapeHtml(element.alt)}" src="${escapeHtml(source)}">` : "";
        }
        const inline = display.startsWith("inline") || display === "contents";
        if (depth > MARKUP_DEPTH) return inline ? content : ` ${content} `;
        if (element instanceof HTMLAnchorElement) {
          const leadsAway =
            /^(https?|mailto):/.test(element.href) && !element.getAttribute("href")?.startsWith("#");
          return leadsAway && content.trim()
            ? `<a href="${escapeHtml(element.href)}">${content}</a>`
            : content;
        }
        if (tag === "br" || tag === "hr") return `<${tag}>`;
        const language = tag === "code" ? (/\blanguage-\w+/.exec(element.className)?.[0] ?? "") : "";
        if (MARKDOWN_TAGS.has(tag)) return `<${tag}${language && ` class="${language}"`}>${content}</${tag}>`;
        if (display === "inline" || display === "contents" || closest(element, "pre")) return content;
        return inline ? ` ${content} ` : `<div>${content}</div>`;
      },
    },
    0,
  );
}

/** A web component that wraps a password field has its attributes too. @param {Element} element */
function holdsSecret(element) {
  const isToken =
    matches(element, "meta, [type=hidden]") &&
    /token|csrf|secret|nonce/i.test(element.getAttribute("name") ?? "");
  return isToken || matches(element, "[type=password]") || isSecretField(element);
}

/** An attribute as markup spells it. @param {string} name @param {string} value */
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
  let markup = shell.endsWith(closing) ? opening + inner + closing : shell;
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
