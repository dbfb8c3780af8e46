// Builds elements. Text only ever becomes text nodes.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} properties @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  const shown = children.filter((child) => child !== false && child !== null && child !== undefined);
  element.append(...shown.map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

/** @param {unknown} error Null takes the last one away. */
export function showFault(error) {
  const text = error instanceof Error ? error.message : "";
  document.getElementById("fault")?.replaceChildren(text.charAt(0).toUpperCase() + text.slice(1));
}

/** Does what the user asked for, and then shows its effect or its error. @param {() => Promise<unknown>} change */
export async function attempt(change) {
  try {
    await change();
    showFault(null);
    dispatchEvent(new Event("changed"));
  } catch (error) {
    showFault(error);
    scrollTo(0, 0);
  }
}

/** @param {string} label @param {() => Promise<unknown>} change */
export const button = (label, change, className = "") =>
  make("button", { type: "button", className, onclick: () => attempt(change) }, label);

/** @param {string[]} parts */
export const route = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** @param {Child} label @param {string[]} parts */
export const link = (label, ...parts) => make("a", { href: route(...parts) }, label);

/** @param {string} title @param {Child[]} actions */
export const titleRow = (title, ...actions) =>
  make("div", { className: "row" }, make("h1", { tabIndex: -1 }, title), ...actions);

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => make("section", {}, make("h2", {}, title), ...children);

/** @param {string} text */
export const faint = (text) => make("p", { className: "faint" }, text);

/** @param {string} name */
export const status = (name) => make("span", { className: `status ${name}` }, name);

/** @param {string | null} time */
export const when = (time) =>
  time ? new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" }) : "–";

/** @param {string[]} titles @param {Child[][]} rows */
export const table = (titles, rows) =>
  make(
    "table",
    {},
    make("thead", {}, make("tr", {}, ...titles.map((title) => make("th", { scope: "col" }, title)))),
    make("tbody", {}, ...rows.map((cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell))))),
  );

/** Leaves out what has no value. @param {Record<string, Child>} all */
export const facts = (all) =>
  make(
    "dl",
    {},
    ...Object.entries(all).flatMap(([name, value]) =>
      value ? [make("dt", {}, name), make("dd", {}, value)] : [],
    ),
  );

/** @param {unknown} value */
export const jsonBlock = (value) => make("pre", {}, JSON.stringify(value, null, 2));
