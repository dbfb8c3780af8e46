// Which column of a table each control stands in. It reads the outline, since the document may have changed since.

/** @import { Item } from "./outline.js" */

/** @param {Item} cell @param {number} place */
const columnNumber = ({ node }, place) => (node instanceof HTMLTableCellElement ? node.cellIndex : place);

/** The header of each control's column, where it has one. @param {Item[]} items */
export function columnHeaders(items) {
  /** @type {Map<Item, string>} */
  const found = new Map();
  /** @param {Item} item @param {string[]} headers Those of the table around it. @param {string | undefined} header */
  const visit = (item, headers, header) => {
    if (item.hasRef && header) found.set(item, header);
    const inner = /^(table|grid|treegrid)$/.test(item.role) ? [] : headers;
    item.children.forEach((child, place) => {
      const column = item.role === "row" ? columnNumber(child, place) : -1;
      if (child.role === "columnheader" && column >= 0) inner[column] = child.name;
      else visit(child, inner, column >= 0 ? inner[column] : header);
    });
  };
  for (const item of items) visit(item, [], undefined);
  return found;
}
