// A copy of the document in the form that Playwright's trace viewer renders.

import { withoutCode } from "../code-slots.js";
import { shadowOf } from "../dom.js";
import { frameIdOf } from "../listeners.js";
import { childNodesOf, matches, nodeNameOf, scrollOf, tagOf, textOf } from "../native.js";
import { isSecretField } from "../states.js";

/** @typedef {Record<string, string>} TracedAttributes */
/** Text, or a tag followed by its attributes and children. @typedef {string | unknown[]} TracedNode */

/** Elements that would run, fetch or redirect in the viewer. The head gets a new `base` with the resolved address. */
const UNTRACED_ELEMENTS =
  "script, noscript, base, meta[http-equiv], link:not([rel~=stylesheet i]), link[rel~=alternate i]";

/** @param {CSSStyleSheet | null} sheet */
function tracedRules(sheet) {
  try {
    return sheet && (sheet.disabled ? "" : Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n"));
  } catch {
    return null; // A cross-origin sheet cannot be read.
  }
}

/** A shorthand that has a `var()` and is partly overridden is written out as empty longhands. */
const losesDeclarations = (/** @type {string} */ rules) => /[{;] [a-z][a-z-]*: ;/.test(rules);

/** A style element's live rules, since rules that a script inserted are not in its text. @param {Element & LinkStyle} style */
function tracedStyleText(style) {
  const [rules, text] = [tracedRules(style.sheet), textOf(style)];
  return rules === null || (text.trim() && losesDeclarations(rules)) ? text : rules;
}

/** @param {Document | ShadowRoot} root @returns {TracedNode[]} */
const tracedAdoptedSheets = (root) =>
  root.adoptedStyleSheets.map((sheet) => [
    "template",
    { __playwright_style_sheet_: tracedRules(sheet) ?? "" },
  ]);

/** @param {Element} element */
const hasUntracedValue = (element) =>
  isSecretField(element) || (element instanceof HTMLInputElement && element.type === "hidden");

/** The element's attributes, plus the trace viewer's attributes for state that markup lacks. @param {Element} element */
function tracedAttributes(element) {
  /** @type {TracedAttributes} */
  const attributes = {};
  for (const name of element.getAttributeNames()) {
    const value = element.getAttribute(name) ?? "";
    if (!/^(on|__playwright|(srcdoc|integrity|nonce)$)/i.test(name) && !/^\s*javascript:/i.test(value))
      attributes[name] = value;
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    if (hasUntracedValue(element)) delete attributes.value;
    else if (matches(element, "[type=checkbox i], [type=radio i]"))
      attributes.__playwright_checked_ = String(matches(element, ":checked"));
    else if (element.type !== "file") attributes.__playwright_value_ = element.value;
  } else if (element instanceof HTMLOptionElement) {
    attributes.__playwright_selected_ = String(element.selected);
  } else if (element instanceof HTMLImageElement) {
    if (element.currentSrc) attributes.__playwright_current_src__ = element.currentSrc;
  } else if (element instanceof HTMLMetaElement) {
    if (/[cx]srf|token|nonce/i.test(`${element.name} ${attributes.property} ${element.id}`))
      delete attributes.content;
  } else if (element instanceof HTMLDialogElement && matches(element, ":modal")) {
    // `showModal` refuses a dialog that is open already.
    delete attributes.open;
    attributes.__playwright_dialog_open_ = "modal";
  } else if (/^(i?frame|canvas)$/.test(tagOf(element))) {
    // The viewer fills a canvas from the screencast, and so must know where it was.
    const { left, top, right, bottom } = element.getBoundingClientRect();
    attributes.__playwright_bounding_rect__ = JSON.stringify({ left, top, right, bottom });
    const frameId = frameIdOf(element);
    attributes.src = frameId ? `/snapshot/${frameId}` : "";
  }
  if ("popover" in attributes && matches(element, ":popover-open"))
    attributes.__playwright_popover_open_ = "true";
  const scrolled = scrollOf(element);
  if (scrolled.top) attributes.__playwright_scroll_top_ = String(scrolled.top);
  if (scrolled.left) attributes.__playwright_scroll_left_ = String(scrolled.left);
  return attributes;
}

/** @param {Element | null} target What the viewer highlights for the action. @param {string} callId */
export function traceSnapshot(target, callId) {
  /** @type {{ url: string, content: string }[]} */
  const resourceOverrides = [];
  const definedTags = new Set();
  /** @type {TracedAttributes} */
  let bodyAttributes = {};

  /** @param {Node} node @returns {TracedNode[]} */
  function copy(node) {
    if (node instanceof Text) return [withoutCode(node.data, node)];
    if (!(node instanceof Element) || matches(node, UNTRACED_ELEMENTS)) return [];
    const attributes = tracedAttributes(node);
    if (node === target) attributes.__playwright_target__ = callId;
    if (node === document.body) bodyAttributes = attributes;
    if (nodeNameOf(node).includes("-") && node instanceof HTMLElement && matches(node, ":defined"))
      definedTags.add(tagOf(node));
    if (node instanceof HTMLStyleElement || node instanceof SVGStyleElement)
      return [["STYLE", attributes, tracedStyleText(node)]];
    if (node instanceof HTMLLinkElement) {
      const rules = tracedRules(node.sheet);
      if (rules !== null && !losesDeclarations(rules) && !node.href.startsWith("data:"))
        resourceOverrides.push({ url: node.href, content: rules.toWellFormed() });
    }
    const shadow = shadowOf(node);
    const shadowContent = shadow && [...copyChildren(shadow), ...tracedAdoptedSheets(shadow)];
    return [
      [
        nodeNameOf(node),
        attributes,
        ...(node === document.head ? [["BASE", { href: document.baseURI }]] : []),
        ...(shadowContent ? [["template", { __playwright_shadow_root_: "open" }, ...shadowContent]] : []),
        ...(hasUntracedValue(node) || node instanceof HTMLIFrameElement ? [] : copyChildren(node)),
        // Adopted style sheets go in the head, where they disturb no `:last-child`.
        ...(node === (document.head ?? document.documentElement) ? tracedAdoptedSheets(document) : []),
      ],
    ];
  }
  const copyChildren = (/** @type {Node} */ parent) => childNodesOf(parent).flatMap(copy);

  const [html = ["HTML", {}]] = copyChildren(document);
  if (definedTags.size) bodyAttributes.__playwright_custom_elements__ = [...definedTags].join();
  return {
    doctype: document.doctype?.name,
    // Sent as a string, because a document can nest deeper than a JSON parser allows.
    htmlJson: JSON.stringify(html),
    viewport: { width: innerWidth, height: innerHeight },
    url: location.href,
    resourceOverrides,
  };
}
