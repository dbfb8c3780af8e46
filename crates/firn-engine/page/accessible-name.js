// Accessible names, after W3C accname 1.2 and HTML-AAM.

import { holdsOnlyText, isPdf, labelsOf, normalizeText, referencedBy, renderedChildren } from "./dom.js";
import { DISPLAY, GENERATES_TEXT, StyledNode } from "./style-cache.js";
import { closest, tagOf, textOf } from "./native.js";
import { FIELD_ROLES, NAMED_BY_CONTENT, words } from "./roles.js";
import { isSecretField, trackField, valueOf } from "./states.js";

/**
 * @typedef {object} Traversal
 * @property {Element} root The element being named.
 * @property {Set<Element>} visited
 * @property {boolean} referenced Inside an `aria-labelledby` target, where further references are not followed.
 * @property {boolean} includeHidden A hidden element that is named on purpose contributes all its text.
 */

/** @typedef {{ text: string, fromContent: boolean }} Name */

const NEVER_TEXT = words("script style noscript template title desc iframe video audio");
/** Containers whose content does not add to the name of what is around them. */
const NAME_BARRIERS = words(`alertdialog application dialog document feed grid log menu menubar navigation
  radiogroup tablist tabpanel toolbar tree treegrid`);
/** Tags that get no name from HTML itself. */
const UNNAMED_TAGS = words("a b code div em h1 h2 h3 h4 h5 h6 i li ol p pre span strong td th tr ul");
const VALUE_TAGS = words("input select textarea");
const CAPTION_TAGS = new Map([
  ["fieldset", "legend"],
  ["table", "caption"],
]);
const BUTTON_DEFAULTS = new Map([
  ["submit", "Submit"],
  ["reset", "Reset"],
  ["image", "Submit"],
  ["file", "Choose File"],
]);

/**
 * @param {Element} element @param {"::before" | "::after"} pseudo
 * @param {boolean} asDrawn Whether to return the rendered text, even if it has a text alternative.
 */
export function generatedText(element, pseudo, asDrawn = false) {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (
    content === "none" ||
    !content.includes('"') ||
    style.display === "none" ||
    style.visibility !== "visible"
  )
    return "";
  /** @type {string[]} */
  const tokens = content.match(/url\("(?:[^"\\]|\\.)*"\)|"(?:[^"\\]|\\.)*"|\//g) ?? [];
  // What follows a slash is the text alternative.
  const slash = tokens.lastIndexOf("/");
  const chosen = asDrawn && slash >= 0 ? tokens.slice(0, slash) : tokens.slice(slash + 1);
  const strings = chosen.filter((token) => token.startsWith('"'));
  const text = strings
    .map((token) => token.slice(1, -1))
    .join("")
    .replace(
      /\\([0-9a-f]{1,6}) ?|\\(.)/gi,
      (_, hex, plain) => plain ?? String.fromCodePoint(parseInt(hex, 16)),
    );
  return style.display === "inline" && (asDrawn || slash < 0) ? text : ` ${text} `;
}

/** @param {StyledNode} styled @param {Traversal} traversal @param {boolean} [visible] */
function contentText(styled, traversal, visible = true) {
  const { element, tag } = styled;
  const collapsed = tag === "details" && !element.hasAttribute("open");
  const isLeaf = visible && !collapsed && holdsOnlyText(element, tag);
  let text = isLeaf ? textOf(element) : "";
  const children = isLeaf ? [] : renderedChildren(element);
  for (let index = 0; index < children.length; index++) {
    const child = children[index];
    if (child instanceof Text) text += visible && !collapsed ? child.data : "";
    else if (child instanceof Element && (!collapsed || tagOf(child) === "summary"))
      text += partText(child, traversal, styled);
  }
  return styled.read(GENERATES_TEXT)
    ? generatedText(element, "::before") + text + generatedText(element, "::after")
    : text;
}

/** The text that an element adds to another element's name. @param {Element} element @param {Traversal} traversal @param {StyledNode | null} [parent] @returns {string} */
function partText(element, traversal, parent = null) {
  const tag = tagOf(element);
  if (NEVER_TEXT.has(tag) || traversal.visited.has(element)) return "";
  if (tag === "br") return " ";
  if (!traversal.includeHidden && element.getAttribute("aria-hidden") === "true") return "";
  const styled = new StyledNode(element, tag, parent);
  const isDrawn = element.checkVisibility({ visibilityProperty: true });
  const display = isDrawn ? styled.read(DISPLAY) : styled.style().display;
  if (!traversal.includeHidden && !isDrawn) {
    if (display === "none") return "";
    if (styled.style().visibility !== "visible") return contentText(styled, traversal, false);
  }
  traversal.visited.add(element);
  const role = styled.role();
  if (FIELD_ROLES.has(role) && element !== traversal.root) {
    const value = isSecretField(element) ? "" : valueOf(element, role);
    // The field may be hidden, and then has no line that tracks it.
    trackField(element);
    if (value) return ` ${value} `;
  }
  const own = styled.shared.isPlain && UNNAMED_TAGS.has(tag) ? "" : authoredText(element, role, traversal);
  if (own) return ` ${own} `;
  const isSubtree = role === "group" && traversal.root.getAttribute("role") === "treeitem";
  if ((NAME_BARRIERS.has(role) || isSubtree) && !traversal.referenced) return " ";
  const content = VALUE_TAGS.has(tag) ? "" : contentText(styled, traversal);
  const tooltip = content.trim() || (role === "generic" && !traversal.referenced) ? "" : tooltipText(element);
  const text = tooltip ? ` ${tooltip} ` : content;
  return display === "inline" || display === "contents" ? text : ` ${text} `;
}

/** @param {Element} element */
function isHiddenFromNames(element) {
  const hasNoBox =
    getComputedStyle(element).display !== "contents" &&
    !element.checkVisibility({ visibilityProperty: true });
  return hasNoBox || closest(element, "[aria-hidden=true]") !== null;
}

/** The name that ARIA or HTML markup gives. @param {Element} element @param {string} role @param {Traversal} traversal */
function authoredText(element, role, traversal) {
  if (!traversal.referenced && element.hasAttribute("aria-labelledby")) {
    const parts = referencedBy(element, "aria-labelledby").map((label) =>
      partText(label, {
        root: traversal.root,
        visited: new Set(),
        referenced: true,
        includeHidden: isHiddenFromNames(label),
      }),
    );
    if (parts.join("").trim()) return parts.join(" ");
  }
  return (
    element.getAttribute("aria-label")?.trim() ||
    (role === "none" ? "" : nativeText(element, traversal).trim())
  );
}

/** @param {Element} element @param {Traversal} traversal @returns {string} */
function nativeText(element, traversal) {
  const tag = tagOf(element);
  if (UNNAMED_TAGS.has(tag)) return "";
  if (tag === "img" || tag === "area") return element.getAttribute("alt") ?? "";
  if (tag === "optgroup" || tag === "option") return element.getAttribute("label") ?? "";
  if (element instanceof SVGElement) {
    const title = element.querySelector(":scope > title");
    return title ? textOf(title) : "";
  }
  const captionTag = CAPTION_TAGS.get(tag);
  if (captionTag) {
    const caption = element.querySelector(`:scope > ${captionTag}`);
    return caption ? partText(caption, traversal) : "";
  }
  const labelled = labelsOf(element)
    .map((label) => partText(label, traversal))
    .join(" ");
  if (labelled.trim() || !(element instanceof HTMLInputElement)) return labelled;
  const { type } = element;
  if (type === "image") return element.alt || element.getAttribute("value") || element.title || "Submit";
  const shown = /^(button|submit|reset)$/.test(type) ? element.getAttribute("value") : null;
  return shown ?? BUTTON_DEFAULTS.get(type) ?? "";
}

/** @param {Element} element */
function tooltipText(element) {
  return (
    // The further lines of a tooltip are details, such as a date, which change.
    element.getAttribute("title")?.trim().split("\n")[0] ||
    element.getAttribute("placeholder") ||
    element.getAttribute("aria-placeholder") ||
    ""
  );
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {boolean} [allowContent] False for a container whose content is shown anyway.
 * @param {StyledNode} [styled]
 * @returns {Name}
 */
export function nameOf(
  element,
  role,
  allowContent = NAMED_BY_CONTENT.has(role),
  styled = new StyledNode(element, tagOf(element), null),
) {
  if (role === "iframe" && isPdf()) return { text: "PDF viewer: use text or download", fromContent: false };
  const { isPlain, hasTooltip } = styled.shared;
  const isUnnamed = isPlain && UNNAMED_TAGS.has(styled.tag);
  if (isUnnamed && !allowContent && !hasTooltip) return { text: "", fromContent: false };
  /** @type {Traversal} */
  const traversal = {
    root: element,
    visited: new Set().add(element),
    referenced: false,
    includeHidden: false,
  };
  const authored = isUnnamed ? "" : normalizeText(authoredText(element, role, traversal));
  if (authored) return { text: authored, fromContent: false };
  const content =
    allowContent && !VALUE_TAGS.has(styled.tag) ? normalizeText(contentText(styled, traversal)) : "";
  return content
    ? { text: content, fromContent: true }
    : { text: normalizeText(tooltipText(element)), fromContent: false };
}
