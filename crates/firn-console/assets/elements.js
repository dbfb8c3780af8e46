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

/** A second click or Enter must not start a second run. @param {() => Promise<unknown>} change */
function once(change) {
  let isBusy = false;
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    await attempt(change);
    isBusy = false;
  };
}

/** @param {string} label @param {() => Promise<unknown>} change */
export const button = (label, change, className = "") =>
  make("button", { type: "button", className, onclick: once(change) }, label);

/** @param {(string | number)[]} parts */
export const route = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** @param {Child} label @param {(string | number)[]} parts */
export const link = (label, ...parts) => make("a", { href: route(...parts) }, label);

/** @param {string} title @param {Child[]} actions */
export const titleRow = (title, ...actions) =>
  make("div", { className: "row" }, make("h1", { tabIndex: -1 }, title), ...actions);

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => make("section", {}, make("h2", {}, title), ...children);

/** @param {string} text */
export const faint = (text) => make("p", { className: "faint" }, text);

/** @param {string} name */
export const status = (name) => make("span", { className: `status ${name}` }, name.replaceAll("-", " "));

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

/** @param {number} millis */
export const duration = (millis) =>
  millis < 1000
    ? `${Math.round(millis)} ms`
    : millis < 120_000
      ? `${(millis / 1000).toFixed(1)} s`
      : `${Math.round(millis / 60_000)} min`;

/** @param {Child[]} children */
export const row = (...children) => make("div", { className: "row" }, ...children);

/** @param {string} title @param {HTMLElement} control */
export const field = (title, control) => make("label", {}, title, control);

/** @param {string[]} options @param {string} [chosen] */
export const choice = (options, chosen) =>
  make("select", {}, ...options.map((name) => make("option", { selected: name === chosen }, name)));

/** @param {() => Promise<unknown>} submit @param {Child[]} children */
export const form = (submit, ...children) => make("form", { onsubmit: once(submit) }, ...children);

/** @param {number} page @param {number} pages @param {[string, string]} words For the way back and the way on. @param {string[]} parts The route without its page. */
export const pager = (page, pages, [back, on], ...parts) =>
  pages > 1 &&
  make(
    "nav",
    { className: "row pager", ariaLabel: "Pages" },
    page > 2 && link("First", ...parts, 1),
    page > 1 && link(back, ...parts, page - 1),
    make("span", { className: "faint" }, `Page ${page} of ${pages}`),
    page < pages && link(on, ...parts, page + 1),
    page < pages - 1 && link("Last", ...parts, pages),
  );

/** Makes the control's name say which row it is of. @template {HTMLElement} T @param {T} control @param {string} what */
export const about = (control, what) =>
  Object.assign(control, { ariaLabel: `${control.textContent} ${what}` });
