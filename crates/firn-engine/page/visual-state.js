// State that only a class or a style shows: a switch that is on, the selected tab, an unread row.

import { noteChangedLine } from "./kept-blocks.js";
import { firstElementOf, matches, textOf } from "./native.js";
import { GROUP_SEGMENTS, isRepeated, isWholePage, sizeOf } from "./rows.js";

/** @import { Item, Outline, Scope } from "./outline.js" */

const DECLARED_STATES = ["checked", "selected", "pressed", "current", "expanded", "collapsed", "class"];
const PEER_ROLES = /^(button|clickable|link|listitem|menuitem|option|row|tab|text|treeitem)$/;
/** With more styles than this among peers, a style is taken for decoration and not for a state. */
const MOST_STYLES = 4;
/** The least spread of red, green and blue at which a colour no longer counts as grey. */
const LEAST_CHROMA = 12;

/** @param {Item} item */
const declaresState = ({ states }) => states !== null && DECLARED_STATES.some((name) => name in states);

/**
 * Puts the state that an element's classes name on the element's line, or else passes the state to the parent scope.
 * @param {Scope} scope @param {Item | undefined} line The first line that the element produced.
 */
export function showClassState(scope, line) {
  const own = scope.styled.shared.classStates;
  const controls = scope.endControl - scope.firstControl;
  if (!line) {
    if (scope.parent && scope.hiding === 0 && scope.visible)
      scope.parent.innerStates ||= own || scope.innerStates;
    return;
  }
  const isItsLine = line.scope === scope && line.hasRef;
  const wrapsIt = line.hasRef && controls === 1 && sizeOf(scope) === sizeOf(line.scope);
  const isRecord =
    sizeOf(scope) <= GROUP_SEGMENTS && (/^(row|listitem)$/.test(scope.role) || isRepeated(scope.element));
  const words = isItsLine ? own || scope.innerStates : wrapsIt || isRecord ? own : "";
  const isNative = matches(line.scope.element, "input, select, textarea");
  if (
    !words ||
    declaresState(line) ||
    isNative ||
    !(line.hasRef || line.name || line.children.length) ||
    (words === "disabled" && line.states?.disabled)
  )
    return;
  line.states = { ...line.states, class: words };
  noteChangedLine(line, scope);
}

/** @param {string} colour */
function chromaOf(colour) {
  const parts = (colour.match(/[\d.]+/g) ?? []).map(Number);
  const alpha = parts[3] ?? 1;
  if (colour.startsWith("oklch")) return parts[1] * 500 * alpha;
  return (
    (Math.max(...parts.slice(0, 3)) - Math.min(...parts.slice(0, 3))) *
    (colour.startsWith("color") ? 255 : 1) *
    alpha
  );
}

/** @param {Item} item */
function appearanceOf({ scope: { element } }) {
  let inner = element;
  for (let next = firstElementOf(inner); next; next = firstElementOf(inner)) inner = next;
  const inside = document.createTreeWalker(element, NodeFilter.SHOW_ELEMENT);
  let holder = /** @type {Element | null} */ (inside.nextNode());
  while (holder && (firstElementOf(holder) || !textOf(holder).trim()))
    holder = /** @type {Element | null} */ (inside.nextNode());
  const [box, text] = [getComputedStyle(element), getComputedStyle(holder ?? element)];
  return {
    bold: Number(text.fontWeight) >= 600,
    struck: (box.textDecorationLine + text.textDecorationLine).includes("line-through"),
    chroma: Math.max(
      chromaOf(box.backgroundColor),
      holder ? 0 : chromaOf(getComputedStyle(inner).backgroundColor),
    ),
    paint: [box.backgroundColor, text.color, box.borderBottomColor].join(),
  };
}

/** The classes and inline colours by which an item may differ from its peers. @param {Item} item */
function styleKeyOf({ scope, name, children }) {
  const part = name ? null : firstElementOf(scope.element);
  const inner = part ? `${part.getAttribute("class")} ${part.getAttribute("style")}` : "";
  return `${scope.parent?.styled.shared.styleKey}>${scope.styled.shared.styleKey}>${children[0]?.scope.styled.shared.styleKey}>${inner}`;
}

/** Marks the peers that visibly stand out from the others. @param {Item[]} peers @param {"look" | "iconLook"} mark */
function markHighlighted(peers, mark) {
  const styles = [...Map.groupBy(peers, (item) => (item.styleKey ??= styleKeyOf(item))).values()];
  const { role, name, scope } = peers[0];
  const isPaintedByScript = peers.length === 1 && scope.styled.shared.styleKey.includes("background");
  if ((styles.length < 2 && !isPaintedByScript) || styles.length > MOST_STYLES || peers.some(declaresState))
    return;
  // Only a single link or button can stand out among others that have names.
  if (name && /button|link/.test(role) && styles.every(({ length }) => length > 1)) return;
  const appearances = styles.map((items) =>
    appearanceOf(items.find((item) => !matches(item.scope.element, ":hover")) ?? items[0]),
  );
  const palest = isPaintedByScript ? 0 : Math.min(...appearances.map(({ chroma }) => chroma));
  if (palest > LEAST_CHROMA * 1.5 && styles.every(({ length }) => length > 1)) return;
  styles.forEach((items, at) => {
    const [own, others] = [appearances[at], appearances.filter((_, other) => other !== at)];
    const isOddOne =
      items.length === 1 &&
      others.length > 0 &&
      (peers.length > 2 || own.chroma > others[0].chroma + LEAST_CHROMA) &&
      new Set(others.map(({ paint }) => paint)).size === 1;
    // Among buttons that do different things, colour shows the purpose and not a state.
    if (role === "text" && !own.bold && !own.struck) return;
    if (name && /button|link/.test(role) && !(isOddOne && sizeOf(items[0].scope) > 0)) return;
    const look = [
      own.bold && others.some(({ bold }) => !bold) && "bold",
      own.struck && others.some(({ struck }) => !struck) && "struck",
      (own.chroma > palest + LEAST_CHROMA ||
        (isOddOne && own.paint !== others[0].paint && own.chroma >= others[0].chroma && name !== "")) &&
        "highlighted",
    ].filter(Boolean);
    for (const item of look.length ? items : []) item[mark] = look.join(" ");
  });
}

/** Whether a text item may be a list entry. Paragraphs are excluded, as their styles differ for other reasons than state. @param {Item} item */
const peersAreListed = ({ scope }) => scope.styled.tag === "div" && !isWholePage(scope.parent ?? scope);

/** @param {Item} one @param {Item} next */
const arePeers = (one, next) =>
  one.role === next.role &&
  one.scope !== next.scope &&
  (one.role !== "text" || (peersAreListed(one) && one.scope.parent === next.scope.parent)) &&
  one.scope.styled.tag === next.scope.styled.tag &&
  (one.scope.parent === next.scope.parent ||
    (one.scope.parent?.parent === next.scope.parent?.parent &&
      one.scope.parent?.styled.tag === next.scope.parent?.styled.tag));

/** @param {Item[]} items */
function markAmongSiblings(items) {
  for (const item of items) item.look = "";
  for (let start = 0, end = 1; start < items.length; start = end++) {
    const isPeer =
      PEER_ROLES.test(items[start].role) && (items[start].name !== "" || items[start].children.length > 0);
    while (isPeer && end < items.length && arePeers(items[end - 1], items[end])) end++;
    const peers = end - start > (items[start].role === "text" ? 2 : 1) ? items.slice(start, end) : [];
    const rows = peers.filter(({ children }) => children[0]?.role !== "columnheader");
    if (rows.length > 1) markHighlighted(rows, "look");
  }
  for (const item of items) {
    if (item.children.length && !item.hasLooks) markAmongSiblings(item.children);
    item.hasLooks = true;
  }
}

/** @param {Outline} outline */
export function markEmphasis({ items, controls }) {
  markAmongSiblings(items);
  const icons = controls.filter(
    ({ name, role, children }) => !name && !children.length && /^(clickable|button)$/.test(role),
  );
  for (const icon of icons) icon.iconLook = "";
  for (const peers of Map.groupBy(icons, ({ role, states }) => `${role} ${states?.hint}`).values())
    markHighlighted(peers, "iconLook");
}
