// Draws ref labels and masks over the page during a screenshot.

/** @import { Box } from "./boxes.js" */

const MASK_COLOUR = "#f0f";
const REF_COLOUR = "#d00";
const LABEL_HEIGHT = 14;

/** @type {HTMLElement | null} */
let layer = null;

/** Styles are set through the object model, which no content security policy forbids. @param {string} style */
function styled(style, tag = "div") {
  const element = /** @type {HTMLElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", tag));
  element.style.cssText = style;
  return element;
}

/** A mark without a label is a mask. @param {[Box, string | null][]} marks In the viewport's coordinates. */
export function drawMarks(marks) {
  eraseMarks();
  const own = ["all: initial", "position: absolute", "left: 0", "top: 0", "pointer-events: none"];
  layer = styled(own.map((rule) => `${rule} !important;`).join(""), "firn-marks");
  const root = layer.attachShadow({ mode: "closed" });
  document.documentElement.append(layer);
  // The top layer is above every dialog, and outside the page's transforms.
  layer.popover = "manual";
  layer.showPopover();
  const corner = layer.getBoundingClientRect();
  const zoom = layer.currentCSSZoom;
  for (const [{ x, y, width, height }, label] of marks) {
    const [left, top] = [x - corner.x, y - corner.y];
    const place = `position: absolute; zoom: ${1 / zoom}; left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px;`;
    const mark = styled(place + (label ? `outline: 1px solid ${REF_COLOUR}` : `background: ${MASK_COLOUR}`));
    if (label) {
      const tag = styled(
        `position: absolute; left: -1px; top: ${y >= LABEL_HEIGHT ? -LABEL_HEIGHT : 0}px; padding: 0 2px; color: #fff;
        background: ${REF_COLOUR}; font: bold 11px/${LABEL_HEIGHT}px sans-serif; white-space: pre; z-index: 1`,
      );
      tag.append(label);
      mark.append(tag);
    }
    root.append(mark);
  }
}

export function eraseMarks() {
  layer?.remove();
  layer = null;
}
