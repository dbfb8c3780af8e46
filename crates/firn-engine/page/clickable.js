// Which elements without a control role are clickable. Listeners are often on an ancestor, so styles count too.

import { isRepeated, tagAndClassOf } from "./rows.js";
import { normalizeText } from "./dom.js";
import { HAS_POINTER } from "./style-cache.js";
import { firstChildOf, idOf, matches, textOf } from "./native.js";
import { noteChangedLine } from "./kept-blocks.js";
import { tracked } from "./readings.js";
import { isRendered } from "./visibility.js";
import { isReadable } from "./text-patterns.js";

/** @import { StyledNode } from "./style-cache.js" */
/** @import { Item, Scope } from "./outline.js" */

/** A listener on an element with more text segments than this is taken for event delegation. */
const CLICKABLE_SEGMENTS = 16;

/** Whether the element is an empty tab stop, which dialogs use to trap the focus. @param {Element} element */
const isFocusTrap = (element) => !firstChildOf(element) && element.getBoundingClientRect().height <= 1;

/** Whether the element is an icon with its own name. Such an icon is a separate target inside a clickable element. @param {Scope} scope */
function isNamedIcon({ element, styled: { shared, tag } }) {
  const isNamed = shared.hasTooltip || (!shared.isPlain && element.hasAttribute("aria-label"));
  return isNamed && tag !== "img" && (tag === "svg" || !isReadable(textOf(element)));
}

/** Whether the element is styled as a link. Even without an address, a link is a separate target inside a clickable element. @param {StyledNode} styled */
export const looksLikeLink = ({ tag, shared }) =>
  tag === "a" || (shared.styleKey !== "" && /(^|\s)link(\s|$)/.test(shared.styleKey));

/** @param {Scope} scope @param {Scope} parent */
export function hasClickableStyle(scope, parent) {
  const { element, styled } = scope;
  if (
    styled.read(HAS_POINTER) &&
    (!parent.styled.read(HAS_POINTER) || isNamedIcon(scope) || looksLikeLink(styled))
  )
    return true;
  return (
    !styled.shared.isPlain &&
    matches(element, "[draggable=true], [tabindex='0']:not(pre, [role])") &&
    !tracked(element, isFocusTrap)
  );
}

/** Whether the parts are choices side by side, such as Day, Week and Month, and not the cells of a repeated row. @param {Scope} scope @param {Item[]} parts */
function isSegmentedControl({ element }, parts) {
  const topOf = (/** @type {Element} */ part) => part.getBoundingClientRect().top;
  const [first, last] = [parts[0].scope.element, parts[parts.length - 1].scope.element];
  return parts.length > 2 && !isRepeated(element) && tracked(element, () => topOf(first) === topOf(last));
}

/** Whether the item is a separator, a backdrop, or the handle of a chart's axis. @param {Item} item */
const isDecoration = ({ role, scope: { element, styled, inPicture } }) =>
  role === "listitem" ||
  !tracked(element, isRendered) ||
  /(shade|backdrop|scrim)(\s|$|-root)/i.test(`${idOf(element)} ${styled.shared.styleKey}`) ||
  (inPicture && styled.style().cursor.endsWith("-resize"));

/** Whether the item is a control, or holds nothing but controls. @param {Item} item @returns {boolean} */
const isOnlyControls = ({ hasRef, children, role }) =>
  hasRef || (children.length > 0 && role !== "heading" && children.every(isOnlyControls));

/**
 * Decides whether an element that might take clicks is a target itself, and makes a target of each of its
 * children if they are the alike rows of a list that it listens for.
 * @param {Item} item @param {boolean} looksClickable @param {(child: Item) => void} register
 */
export function refineClickable(item, looksClickable, register) {
  const { scope } = item;
  const holdsControls = scope.endControl > scope.firstControl;
  const segments = scope.endSegment - scope.firstSegment;
  const rows = item.children;
  const kindOf = (/** @type {Item} */ row) => tagAndClassOf(row.scope.element);
  const isList =
    !holdsControls &&
    rows.length > 1 &&
    rows.every((row) => row.role === "text" && row.scope !== scope && kindOf(row) === kindOf(rows[0])) &&
    new Set(rows.map((row) => row.scope)).size === rows.length &&
    (!looksClickable || isSegmentedControl(scope, rows));
  if (isList) {
    for (const row of rows) {
      Object.assign(row, { role: "clickable", name: normalizeText(row.name), node: row.scope.element });
      noteChangedLine(row, scope);
      register(row);
    }
  }
  const onlyControls = (holdsControls || (isList && looksClickable)) && rows.every(isOnlyControls);
  if (onlyControls || (!looksClickable && segments > CLICKABLE_SEGMENTS)) return false;
  const isBare = item.name === "" && segments === 0 && rows.length === 0;
  if (scope.inButton ? !(isNamedIcon(scope) && item.name) : isBare && isDecoration(item)) return false;
  if (item.role === "generic" || item.role === "list") item.role = "clickable";
  if (scope.disabled && item.states) item.states.disabled = true;
  return true;
}
