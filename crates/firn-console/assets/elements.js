// The parts that views are laid out with.

import { route } from "./address.js";
import { make } from "./render.js";

/** @import { Child, Description } from "./render.js" */
/** @import { GivenParams } from "./address.js" */

/** @param {Child} label @param {string} view @param {GivenParams} params */
export const link = (label, view, params = {}) => make("a", { href: route(view, params) }, label);

/** @param {Description} element @param {import("./render.js").Props} props @returns {Description} */
export const withProps = (element, props) => ({ ...element, props: { ...element.props, ...props } });

/** Makes a control's name say which row it is of. @param {Description} control @param {string} what */
export const about = (control, what) =>
  withProps(control, { "aria-label": `${control.children[0]} ${what}` });

/** @param {Child[]} children */
export const row = (...children) => make("div", { class: "row" }, ...children);

/** @param {string} title @param {Child[]} actions */
export const titleRow = (title, ...actions) =>
  make("div", { class: "row title" }, make("h1", { tabindex: -1 }, title), row(...actions));

/** @param {string | false} title @param {Child[]} children */
export const section = (title, ...children) =>
  make("section", {}, title && make("h2", {}, title), ...children);

/** @param {Child[]} children */
export const warning = (...children) => make("section", { class: "warning", role: "status" }, ...children);

/** @param {string} title @param {Child} content */
export const fold = (title, content, open = false) =>
  make("details", { open }, make("summary", {}, title), content);

/** @param {Child[]} text */
export const faint = (...text) => make("p", { class: "faint" }, ...text);

/** @param {Child[]} text */
export const bad = (...text) => make("p", { class: "bad" }, ...text);

/** @param {Child} text */
export const code = (text) => make("code", {}, text);

/** @param {Child[]} text */
export const block = (...text) => make("pre", {}, ...text);

/** @param {string} lines Each begins with `-` or `+`. */
export const difference = (lines) =>
  block(
    lines.split("\n").map((line) => make({ "+": "ins", "-": "del" }[line[0]] ?? "span", {}, `${line}\n`)),
  );

/** @param {string} name */
export const status = (name, label = name.replaceAll("-", " ")) =>
  make("span", { class: `status ${name}` }, label);

/** On a narrow screen each row becomes a card, whose cells show their titles. @param {string[]} titles @param {[key: string | number, ...cells: Child[]][]} rows */
export function table(titles, rows) {
  const head = titles.map((title) => make("th", { scope: "col" }, title));
  const body = rows.map(([key, ...cells]) =>
    make(
      "tr",
      { key },
      cells.map((cell, at) => make("td", { "data-title": titles[at] }, cell)),
    ),
  );
  return make("table", {}, make("thead", {}, make("tr", {}, head)), make("tbody", {}, body));
}

/** Leaves out what has no value. @param {Record<string, Child>} all */
export function facts(all) {
  const given = Object.entries(all).filter(([, value]) => value);
  const pairs = given.map(([key, value]) => make("div", { key }, make("dt", {}, key), make("dd", {}, value)));
  return pairs.length > 0 && make("dl", {}, pairs);
}

/** The first page has the newest. @param {{ page: number, pages: number }} place @param {string} view @param {GivenParams} params */
export function pager({ page, pages }, view, params) {
  const to = (/** @type {string} */ label, /** @type {number} */ page) =>
    link(label, view, { ...params, page });
  return (
    pages > 1 &&
    make(
      "nav",
      { class: "row pager", "aria-label": "Pages" },
      page > 2 && to("First", 1),
      page > 1 && to("Newer", page - 1),
      make("span", { class: "faint" }, `Page ${page} of ${pages}`),
      page < pages && to("Older", page + 1),
      page < pages - 1 && to("Last", pages),
    )
  );
}
