// The element that a person means by the node that they have pointed at.

import { closestWhere } from "../dom.js";
import { matches } from "../native.js";
import { summaryOf } from "../resolve.js";

const WHOLE_CONTROLS =
  "button, a[href], select, summary, [role=button], [role=link], [role=tab], [role=menuitem], [role=option]";

/** A control's label or icon stands for the control, and a shape for its picture. @param {Element} element */
export function pickedElement(element) {
  const around = (/** @type {string} */ selector) =>
    closestWhere(element, (outer) => matches(outer, selector));
  return summaryOf(around(WHOLE_CONTROLS) ?? around("svg") ?? element);
}
