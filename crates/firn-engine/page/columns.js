// Finds each control's table column. Reads only the outline, since the document may have changed after the walk.

/** @import { Item } from "./outline.js" */

/** @param {Item} cell */
const colSpanOf = ({ node }) => (node instanceof HTMLTableCellElement ? node.colSpan : 1);

/** The header of each control's column, where it has one. @param {Item[]} items */
export function columnHeaders(items) {
  /** @type {Map<Item, string>} */
  const found = new Map();
  /** @param {Item} item @param {string[]} headers The enclosing table's column headers. @param {string | undefined} header */
  const visit = (item, headers, header) => {
    if (item.hasRef && header) found.set(item, header);
    const inner = /^(table|grid|treegrid)$/.test(item.role) ? [] : headers;
    if (item.role !== "row") return item.children.forEach((child) => visit(child, inner, header));
    // A short row's cells are shifted by a cell that spans from a row above, so their columns are unknown.
    const isWhole = item.children.reduce((width, cell) => width + colSpanOf(cell), 0) >= inner.length;
    let column = 0;
    for (const cell of item.children) {
      if (cell.role === "columnheader")
        for (let at = 0; at < colSpanOf(cell); at++) inner[column + at] = cell.name;
      else visit(cell, inner, isWhole ? inner[column] : undefined);
      column += colSpanOf(cell);
    }
  };
  for (const item of items) visit(item, [], undefined);
  return found;
}
