// Roles, after WAI-ARIA 1.3 and HTML-AAM.

import { closestWhere, renderedParent } from "./dom.js";
import { closest, firstChildOf, matches, parentElementOf, tagOf } from "./native.js";

/** @param {string} list */
export const words = (list) => new Set(list.split(/\s+/));

export const CONTROL_ROLES = words(`button checkbox combobox gridcell link listbox menuitem menuitemcheckbox
  menuitemradio option radio scrollbar searchbox slider spinbutton switch tab textbox treeitem`);
export const FIELD_ROLES = words("combobox listbox searchbox slider spinbutton textbox");
export const CHECKABLE_ROLES = words("checkbox menuitemcheckbox menuitemradio radio switch");
export const NAMED_BY_CONTENT = words(`button cell checkbox columnheader gridcell heading link menuitem
  menuitemcheckbox menuitemradio option radio row rowheader switch tab tooltip treeitem`);
/** Roles that only style or wrap text. A snapshot shows their content without a line for the element. */
export const PLAIN_ROLES = words(`caption code definition emphasis generic insertion list mark none paragraph
  rowgroup sectionfooter sectionheader separator strong subscript superscript term time`);
export const LANDMARK_ROLES = words("banner complementary contentinfo form main navigation region search");

const KNOWN_ROLES = new Set([
  ...CONTROL_ROLES,
  ...NAMED_BY_CONTENT,
  ...PLAIN_ROLES,
  ...LANDMARK_ROLES,
  ...words(`alert alertdialog application article blockquote deletion dialog document feed figure grid group img
    listitem log marquee math menu menubar meter note progressbar radiogroup status table tablist tabpanel timer
    toolbar tree treegrid`),
]);

const ROLE_SYNONYMS = new Map(
  Object.entries({
    image: "img",
    presentation: "none",
    directory: "list",
    "graphics-symbol": "img",
    "doc-backlink": "link",
    "doc-biblioref": "link",
    "doc-glossref": "link",
    "doc-noteref": "link",
  }),
);

const ROLE_OF_TAG = new Map(
  Object.entries({
    address: "group",
    article: "article",
    blockquote: "blockquote",
    button: "button",
    caption: "caption",
    code: "code",
    datalist: "listbox",
    dd: "definition",
    del: "deletion",
    details: "group",
    dfn: "term",
    dialog: "dialog",
    dt: "term",
    em: "emphasis",
    fieldset: "group",
    figure: "figure",
    form: "form",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
    hgroup: "group",
    hr: "separator",
    ins: "insertion",
    main: "main",
    mark: "mark",
    math: "math",
    menu: "list",
    meter: "meter",
    nav: "navigation",
    ol: "list",
    optgroup: "group",
    option: "option",
    output: "status",
    p: "paragraph",
    progress: "progressbar",
    s: "deletion",
    search: "search",
    strong: "strong",
    sub: "subscript",
    sup: "superscript",
    table: "table",
    textarea: "textbox",
    time: "time",
    ul: "list",
    // These tags have no ARIA role, but an agent needs a word for them.
    iframe: "iframe",
    frame: "iframe",
    video: "video",
    audio: "audio",
    canvas: "canvas",
  }),
);

const ROLE_OF_INPUT = new Map(
  Object.entries({
    button: "button",
    checkbox: "checkbox",
    file: "button",
    image: "button",
    number: "spinbutton",
    radio: "radio",
    range: "slider",
    reset: "button",
    search: "searchbox",
    submit: "button",
  }),
);

/** The tags that may have a role without declaring it, for the roles that are most often looked for. */
const TAGS_OF_ROLE = new Map(
  Object.entries({
    button:
      "button, summary, input:is([type=button], [type=file], [type=image], [type=reset], [type=submit])",
    checkbox: "input",
    combobox: "input, select",
    heading: "h1, h2, h3, h4, h5, h6",
    link: "a, area",
    listitem: "li",
    radio: "input",
    row: "tr",
    searchbox: "input",
    textbox: "input:not([type=checkbox]), textarea, body, [contenteditable]",
  }),
);

/** A selector for all elements that may have the role. @param {string} role */
export const selectorForRole = (role) => (TAGS_OF_ROLE.has(role) ? `${TAGS_OF_ROLE.get(role)}, [role]` : "*");

/** @param {string} role */
export const canonicalRole = (role) => ROLE_SYNONYMS.get(role) ?? role;

/** @param {Element} element */
function hasOwnName(element) {
  return ["aria-label", "aria-labelledby", "title"].some((name) => element.getAttribute(name)?.trim());
}

/** @param {Element} element @param {string} scopes */
function isScopedBy(element, scopes) {
  return closestWhere(renderedParent(element), (outer) => matches(outer, scopes)) !== null;
}

const SECTIONS = "article, aside, nav, section, [role=article], [role=complementary], [role=navigation]";
const SECTIONS_OR_MAIN = `${SECTIONS}, main, [role=main]`;

/** @param {Element} element */
function tableRoleAround(element) {
  const table = closest(element, "table");
  return table ? roleOf(table) : "none";
}

/** @param {Element} cell */
function headerRole(cell) {
  const scope = cell.getAttribute("scope") ?? "";
  if (scope) return scope.startsWith("row") ? "rowheader" : "columnheader";
  const besideData = [
    cell.previousElementSibling,
    cell.nextElementSibling,
    parentElementOf(cell)?.lastElementChild,
  ].some((other) => other && tagOf(other) === "td" && firstChildOf(other));
  return besideData ? "rowheader" : "columnheader";
}

/** @param {Element} element @param {string} tag @returns {string} */
function implicitRole(element, tag) {
  switch (tag) {
    case "div":
    case "span":
      return "generic";
    case "a":
    case "area":
      return element.hasAttribute("href") || element.hasAttribute("xlink:href") ? "link" : "generic";
    case "body":
      return document.designMode === "on" ? "textbox" : "generic";
    case "li":
      return matches(element, ":is([role=none], [role=presentation]) > *") ? "none" : "listitem";
    case "input": {
      const { type, list } = /** @type {HTMLInputElement} */ (element);
      const suggests = list && /^(text|search|email|tel|url|number)$/.test(type);
      return suggests ? "combobox" : (ROLE_OF_INPUT.get(type) ?? "textbox");
    }
    case "select": {
      const { multiple, size } = /** @type {HTMLSelectElement} */ (element);
      return multiple || size > 1 ? "listbox" : "combobox";
    }
    case "img":
      return element.getAttribute("alt") === "" && !hasOwnName(element) ? "none" : "img";
    case "svg":
      return hasOwnName(element) || element.querySelector(":scope > title") ? "img" : "generic";
    case "summary":
      return matches(element, "details > *") ? "button" : "generic";
    case "section":
      return hasOwnName(element) ? "region" : "generic";
    case "aside":
      return isScopedBy(element, SECTIONS) && !hasOwnName(element) ? "generic" : "complementary";
    case "header":
      return isScopedBy(element, SECTIONS_OR_MAIN) ? "sectionheader" : "banner";
    case "footer":
      return isScopedBy(element, SECTIONS_OR_MAIN) ? "sectionfooter" : "contentinfo";
    case "tr":
    case "td":
    case "th": {
      const table = tableRoleAround(element);
      if (table === "none") return "none";
      if (tag === "td") return table.endsWith("grid") ? "gridcell" : "cell";
      return tag === "tr" ? "row" : headerRole(element);
    }
    default:
      return ROLE_OF_TAG.get(tag) ?? "generic";
  }
}

/** The outermost element of an editable area. @param {Element} element */
export function isEditingHost(element) {
  return (
    element instanceof HTMLElement &&
    element.isContentEditable &&
    !parentElementOf(element)?.isContentEditable
  );
}

/** @param {Element} element @param {string} [tag] @returns {string} */
export function roleOf(element, tag = tagOf(element)) {
  if (!element.hasAttributes()) return implicitRole(element, tag);
  const declared = element
    .getAttribute("role")
    ?.toLowerCase()
    .split(/\s+/)
    .map(canonicalRole)
    .find((role) => KNOWN_ROLES.has(role));
  // An element that takes the focus or has ARIA properties keeps its role in spite of `none`.
  const overruled =
    declared === "none" &&
    matches(element, "a[href], button, input, select, textarea, [tabindex], [aria-label], [aria-labelledby]");
  if (declared && !overruled && (declared !== "region" || hasOwnName(element))) return declared;
  const role = implicitRole(element, tag);
  const isEditor = element.hasAttribute("contenteditable") && PLAIN_ROLES.has(role) && isEditingHost(element);
  return isEditor ? "textbox" : role;
}

export const TOGGLES =
  "input[type=checkbox], input[type=radio], [role=checkbox], [role=switch], [role=radio]";
export const TABLE_CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
