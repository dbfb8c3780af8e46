// One pass over the rendered document, which yields everything a snapshot and its refs need.

import { withoutCode } from "./code-slots.js";
import { continuesMark, hasGapBefore } from "./inline-text.js";
import { hasClickableStyle, looksLikeLink, refineClickable } from "./clickable.js";
import { showClassState } from "./visual-state.js";
import { isExponent, labelsOf, normalizeText, renderedChildren, shadowOf } from "./dom.js";
import { inGridOrder } from "./grid-order.js";
import { LISTENS, listenersOf } from "./listeners.js";
import {
  DISPLAY,
  HAS_POINTER,
  IS_INERT,
  IS_LEGIBLE,
  MAY_SCROLL,
  SKIPS_CONTENT,
  StyledNode,
} from "./style-cache.js";
import { areasOf } from "./image-maps.js";
import { isBlank, isInertAndUnseen, isOutOfReach, measureVisibility } from "./walk-visibility.js";
import { modalLayerFor } from "./modal.js";
import { nameOf } from "./accessible-name.js";
import { firstChildOf, firstElementOf, matches, nextSiblingOf, nodeTypeOf, tagOf, textOf } from "./native.js";
import { BUTTON_TEXT, FIELD_VALUE, Item, PROSE, Scope } from "./outline.js";
import {
  CONTROL_ROLES,
  FIELD_ROLES,
  LANDMARK_ROLES,
  NAMED_BY_CONTENT,
  PLAIN_ROLES,
  roleOf,
  words,
} from "./roles.js";
import { GROUP_SEGMENTS, ROW_ROLES, isRepeated, sizeOf } from "./rows.js";
import { revealsOnHover } from "./style-sheets.js";
import { statesOf } from "./states.js";
import { finishItem } from "./simplify.js";
import { SHOWN, offeredOptions } from "./visibility.js";
import { tracked } from "./readings.js";

/** @import { KeptBlocks } from "./kept-blocks.js" */
/** @import { Segment } from "./outline.js" */
/** @import { Reading } from "./readings.js" */

const UNRENDERED = words("head script style template noscript defs title desc metadata symbol datalist");
const STYLING_TAGS = words("b code em i small span strong");
/** Tags that get a state only from ARIA attributes. */
const STATELESS_TAGS = words("a area div li ol p span td th tr ul");
/** Tags whose children are not drawn, or are described by the element's value. */
const LEAF_TAGS = words("iframe frame input textarea video audio canvas progress meter img");
/** Roles that take a name from their content, but whose content a snapshot shows line by line. */
const TABULAR_ROLES = words("row cell gridcell columnheader rowheader tooltip");
const LAYOUT_ROLES = words("banner complementary navigation");
const ROW_HOLDERS = words("list rowgroup table");
const LIVE_ROLES = words("alert log marquee status timer");
const MEDIA_ROLES = words("iframe video audio canvas");
const REGION_ROLES = new Set([
  ...LANDMARK_ROLES,
  ...words("article grid group list menu radiogroup table tabpanel tree treegrid"),
]);
/** Roles that contain their headings: a heading inside does not apply to what follows the element. */
const HEADING_SCOPES = new Set([
  ...LANDMARK_ROLES,
  ...words("alertdialog article dialog listitem row tabpanel link"),
]);
/** Roles whose names say what the controls inside are about. */
const NAMING_ROLES = words("alertdialog dialog grid group radiogroup table");
/** The deepest level at which libraries put `aria-hidden` on the page behind a dialog. */
const MAX_ARIA_HIDDEN_LEVEL = 5;
/** Tags whose lines depend on the content of their siblings. */
const NEVER_KEPT = words("sup th");
const { ELEMENT_NODE, TEXT_NODE } = Node;
const OPAQUE_AND_VISIBLE = { opacityProperty: true, visibilityProperty: true };

/** @param {Element} element */
const overflows = (element) => element.scrollHeight > element.clientHeight + 4;

export class Walker {
  /** @param {number} walk Its number. @param {boolean} notesBlocks Whether a later walk may keep blocks. @param {KeptBlocks | null} kept */
  constructor(walk, notesBlocks, kept) {
    this.walk = walk;
    this.notesBlocks = notesBlocks;
    this.kept = kept;
    /** @type {Scope[]} */
    this.scopes = [];
    /** @type {Reading[]} */
    this.readings = [];
    /** @type {Item[]} */
    this.controls = [];
    /** @type {Segment[]} */
    this.segments = [];
    /** @type {ShadowRoot[]} */
    this.shadowRoots = [];
    /** Where new items go. @type {Item[]} */
    this.output = [];
    /** The text item that inline text still joins. @type {Item | null} */
    this.run = null;
    /** @type {Item | null} */
    this.heading = null;
    /** Whether an inline box began or ended since the last text. Such an edge separates words, but not punctuation. */
    this.atBoxEdge = false;
    this.elements = 0;
    this.hiddenElements = 0;
    /** How many segments there were where a block last began or ended. No text joins those. */
    this.closedSegments = 0;
  }

  endLine() {
    this.run = null;
    this.closedSegments = this.segments.length;
  }

  /** @param {Element} element @param {Scope} parent */
  visit(element, parent) {
    const former = this.kept?.formerScopeOf(element, parent);
    if (former && this.kept?.keep(former, parent, this)) {
      if (former.block?.items.length === 0) showClassState(former, undefined);
      return this.endLine();
    }
    const { elements, hiddenElements } = this;
    const firstReading = this.readings.length;
    const tag = tagOf(element);
    if (UNRENDERED.has(tag)) return;
    if (tag === "br") return this.addSpace(parent.preformatted ? "\n" : " ");
    this.elements++;
    const styled = new StyledNode(element, tag, parent.styled);
    const layer =
      styled.shared.isAriaHidden &&
      !parent.isUnderModal &&
      parent.level < MAX_ARIA_HIDDEN_LEVEL &&
      tracked(element, modalLayerFor);
    if (!layer && styled.shared.isAriaHidden) {
      this.hiddenElements++;
      return;
    }
    const isVisible = element.checkVisibility(OPAQUE_AND_VISIBLE);
    const display = isVisible ? /** @type {string} */ (styled.read(DISPLAY)) : styled.style().display;
    const hasSemantics = !styled.shared.isPlain;
    if (display === "none" || (hasSemantics && isInertAndUnseen(element))) {
      this.hiddenElements++;
      return;
    }
    if (isVisible && display === "inline" && !hasSemantics && isStyledText(styled, parent)) {
      if (parent.hiding === SHOWN) this.addText(textOf(element), element, parent, styled, false);
      return;
    }
    const inline = display === "inline" || display === "contents";
    const block = !inline && !display.startsWith("inline");
    if (block) this.endLine();
    else if (!inline) this.atBoxEdge = true;
    if (!isVisible && !inline && parent.visible && isBlank(styled)) {
      this.hiddenElements++;
      return;
    }
    const scope = this.openScope(styled, parent);
    scope.firstReading = firstReading;
    scope.hasBox = !inline;
    if (former) this.kept?.formers.set(scope, former);
    const shown = measureVisibility(scope, parent, isVisible);
    if (!scope.visible) this.hiddenElements++;
    if (shown && tag === "sup" && isExponent(element)) this.addSpace("^");
    if (tag === "pre") scope.preformatted = true;
    else if (tag === "svg") scope.inPicture = true;
    if (layer) [scope.layer, scope.isUnderModal] = [layer, true];
    if (styled.shared.isStatus || (hasSemantics && element.hasAttribute("aria-live")))
      scope.liveLevel = scope.level;
    if (hasSemantics && element.getAttribute("aria-disabled") === "true") scope.disabled = true;

    const headingBefore = this.heading;
    const firstLine = this.output.length;
    if (shown) this.describe(element, tag, scope, parent, hasSemantics, !inline);
    else if (!LEAF_TAGS.has(tag)) this.visitChildren(element, tag, scope, !inline);
    if (shown && tag === "img") this.addAreas(element, scope);
    if (this.heading !== headingBefore && this.keepsHeadingIn(scope)) this.heading = headingBefore;

    scope.endSegment = this.segments.length;
    scope.endControl = this.controls.length;
    if (styled.shared.classStates || scope.innerStates) showClassState(scope, this.output[firstLine]);
    scope.innerScopes = this.scopes.length - scope.index - 1;
    // Whether two texts share a line depends on the small boxes around them.
    if (former && Math.min(sizeOf(former), sizeOf(scope)) <= GROUP_SEGMENTS)
      rewrite(this.output.slice(firstLine));
    if (block) this.endLine();
    else if (!inline) this.atBoxEdge = true;
    if (!block || !this.notesBlocks || NEVER_KEPT.has(tag)) return;
    scope.block = {
      items: this.output.slice(firstLine),
      headingBefore,
      headingAfter: this.heading,
      elements: this.elements - elements,
      hiddenElements: this.hiddenElements - hiddenElements,
      readings: this.readings.length - firstReading,
    };
  }

  /** @param {StyledNode} styled @param {Scope} parent */
  openScope(styled, parent) {
    const scope = new Scope(styled, parent, this.segments.length, this.controls.length);
    scope.walk = this.walk;
    scope.index = this.scopes.push(scope) - 1;
    return scope;
  }

  /** Whether the latest heading, which is inside the element, says nothing about what follows. @param {Scope} scope */
  keepsHeadingIn({ element, role, firstControl }) {
    if (HEADING_SCOPES.has(role) || tagOf(element) === "section") return true;
    // In a row of an accordion, a heading after the toggle belongs to the panel.
    return this.heading !== null && this.heading.scope.firstControl > firstControl && isRepeated(element);
  }

  /**
   * Gives the element a snapshot line if it needs one, and visits its children.
   * @param {Element} element @param {string} tag @param {Scope} scope @param {Scope} parent
   * @param {boolean} hasSemantics @param {boolean} hasBox
   */
  describe(element, tag, scope, parent, hasSemantics, hasBox) {
    if (tag === "label" && this.describeLabel(/** @type {HTMLLabelElement} */ (element), scope)) return;
    const role = (scope.role =
      scope.styled.shared.isStruck && !hasBox && scope.styled.role() === "generic"
        ? "deletion"
        : scope.styled.role());
    if (LIVE_ROLES.has(role)) scope.liveLevel = scope.level;
    if (ROW_ROLES.has(role)) scope.rowLevel = scope.level;
    else if (role === "navigation" || role === "menubar") scope.inNavigation = true;
    else if (role === "main") scope.inMain = true;
    if (!scope.inMain && LAYOUT_ROLES.has(role)) scope.inPageLayout = true;
    if (CONTROL_ROLES.has(role) || MEDIA_ROLES.has(role)) return this.addControl(element, tag, role, scope);
    // These elements also take their name from a label, and their text would otherwise be dropped with the label's.
    if (role === "progressbar" || role === "meter" || tag === "output") scope.textIsName = false;

    const isPage = tag === "body" || tag === "html";
    const listeners = isPage ? 0 : listenersOf(element);
    const hasClickStyle = !isPage && !scope.inControl && hasClickableStyle(scope, parent);
    // A pointer cursor on a whole list means that its rows are clickable.
    if (hasClickStyle && ROW_HOLDERS.has(role)) scope.hasClickableRows = true;
    const looksClickable = hasClickStyle && !ROW_HOLDERS.has(role);
    // A framework's root listens for every kind of event, which does not make the root a target.
    const reacts =
      listeners & LISTENS.everything
        ? 0
        : listeners & (LISTENS.click | LISTENS.press | LISTENS.hover | LISTENS.drop);
    const mayClick = hasClickStyle || (reacts & (LISTENS.click | LISTENS.press)) !== 0;
    const scrolls =
      hasBox && !isPage && !scope.isPlainBox && scope.styled.read(MAY_SCROLL) && tracked(element, overflows);
    const labelled = hasSemantics && !scope.textIsName && matches(element, "[aria-label], [aria-labelledby]");
    const isSublist = role === "list" && parent.role === "listitem";
    const plain = (PLAIN_ROLES.has(role) && !isSublist) || scope.textIsName || scope.hiding !== SHOWN;
    const hiddenBefore = this.hiddenElements;

    if (plain && !mayClick && !reacts && !scrolls && !(labelled && scope.hiding === SHOWN)) {
      const start = this.output.length;
      if (!LEAF_TAGS.has(tag)) this.visitChildren(element, tag, scope, hasBox);
      if (hasBox && !isPage && this.isHoverTrigger(scope, hiddenBefore)) {
        const item = new Item("generic", "", element, scope);
        item.children = this.output.splice(start);
        item.states = { hoverable: true };
        this.register(item);
        finishItem(item, this.output);
        this.run = null;
      }
      return;
    }

    const name = nameOf(element, role, role === "heading", scope.styled);
    const item = new Item(
      PLAIN_ROLES.has(role) && role !== "list" ? "generic" : role,
      name.text,
      element,
      scope,
    );
    item.states = quickStatesOf(element, tag, role, scope.styled);
    if (name.fromContent || role === "img") scope.textIsName = true;
    if (role === "img" && name.text) this.addSegment(name.text, PROSE, scope);
    if (mayClick) scope.delegated = true;
    if (name.text && NAMING_ROLES.has(role)) scope.groupName = name.text;
    if (role === "heading") scope.headingItem = this.heading = item;
    this.visitInto(item, tag, hasBox);
    scope.endSegment = this.segments.length;
    scope.endControl = this.controls.length;

    if (scrolls) item.states.scrollable = true;
    if (reacts & LISTENS.drop) item.states.droppable = true;
    const takesClicks = mayClick && refineClickable(item, looksClickable, (child) => this.register(child));
    const hoverable =
      !takesClicks &&
      ((reacts & LISTENS.hover && scope.endControl === scope.firstControl) ||
        this.isHoverTrigger(scope, hiddenBefore));
    if (hoverable) item.states.hoverable = true;
    const isRegion = role.endsWith("dialog") || (item.name !== "" && REGION_ROLES.has(role));
    const isDelegatedRow =
      parent.delegated &&
      (role === "listitem" || role === "row") &&
      (parent.hasClickableRows || !parent.styled.read(HAS_POINTER)) &&
      scope.endControl === scope.firstControl &&
      (item.name !== "" || item.children.length > 0);
    if (takesClicks || hoverable || scrolls || isRegion || isDelegatedRow || item.states.droppable)
      this.register(item);
    finishItem(item, this.output);
  }

  /** Whether the element has text and also hidden content that a `:hover` rule would show. @param {Scope} scope @param {number} hiddenBefore */
  isHoverTrigger(scope, hiddenBefore) {
    const segments = this.segments.length - scope.firstSegment;
    return (
      this.hiddenElements > hiddenBefore &&
      segments > 0 &&
      segments < 8 &&
      !scope.textIsName &&
      !scope.inControl &&
      this.controls.length === scope.firstControl &&
      !scope.preformatted &&
      revealsOnHover(scope.element)
    );
  }

  /** @param {Element} element @param {string} tag @param {string} role @param {Scope} scope */
  addControl(element, tag, role, scope) {
    const name = nameOf(element, role, NAMED_BY_CONTENT.has(role) && !TABULAR_ROLES.has(role), scope.styled);
    const item = new Item(role, name.text, element, scope);
    const states = (item.states = quickStatesOf(element, tag, role, scope.styled));
    if (scope.disabled) states.disabled = true;
    if (scope.styled.read(IS_INERT)) states.inert = true;
    if (role === "link") item.href = element.getAttribute("href") ?? "";

    if (states.value && FIELD_ROLES.has(role)) this.addSegment(String(states.value), FIELD_VALUE, scope);
    if (role === "button" || role.startsWith("menuitem")) scope.textKind = BUTTON_TEXT;
    scope.textIsName = name.fromContent || "value" in states || (scope.textIsName && role === "link");
    scope.inControl = role !== "listbox" && role !== "gridcell";
    scope.inButton = role === "button" && !matches(element, "[role]");
    if (tag === "select" && element instanceof HTMLSelectElement) this.addOptions(element, item);
    else this.visitInto(item, tag, false);
    this.register(item);
    finishItem(item, this.output);
    this.run = null;
  }

  /** @param {Element} image @param {Scope} scope */
  addAreas(image, scope) {
    for (const area of areasOf(image))
      this.addControl(area, "area", "link", this.openScope(new StyledNode(area, "area", null), scope));
  }

  /** @param {HTMLSelectElement} select @param {Item} item */
  addOptions(select, item) {
    for (const option of offeredOptions(select)) {
      const child = new Item("option", normalizeText(option.label), option, item.scope);
      child.states = statesOf(option, "option", "option");
      // The options of a closed drop-down cannot be clicked, and the select's value already shows which is selected.
      if (item.role === "listbox") this.register(child);
      else delete child.states.selected;
      item.children.push(child);
    }
  }

  /**
   * A label's text is its control's name. If the control is not drawn, the label stands in for it.
   * @param {HTMLLabelElement} label @param {Scope} scope
   */
  describeLabel(label, scope) {
    const control = label.control;
    // A script cannot read a custom element's role, so that element's line may lack the label's text.
    if (!control || tagOf(control).includes("-")) return false;
    const drawn =
      control.checkVisibility({ visibilityProperty: true }) && control.getAttribute("aria-hidden") !== "true";
    const standsIn =
      !drawn &&
      matches(control, "[type=checkbox], [type=radio], [type=file]") &&
      labelsOf(control)[0] === label;
    if (!drawn && !standsIn) return false;
    if (standsIn) this.addControl(control, "input", roleOf(control), scope);
    scope.textIsName = !matches(control, "[aria-label], [aria-labelledby]");
    scope.inControl = scope.inLabel = true;
    this.visitChildren(label, "label", scope, false);
    return true;
  }

  /** @param {Item} item */
  register(item) {
    item.hasRef = true;
    item.heading = this.heading;
    if (isOutOfReach(item.scope) && !matches(item.scope.element, "input"))
      item.states = { ...item.states, offscreen: true };
    this.controls.push(item);
  }

  /** @param {Item} item @param {string} tag @param {boolean} hasBox */
  visitInto(item, tag, hasBox) {
    const outer = this.output;
    this.output = item.children;
    this.run = null;
    if (!LEAF_TAGS.has(tag)) this.visitChildren(item.scope.element, tag, item.scope, hasBox);
    this.output = outer;
    this.run = null;
  }

  /** @param {Element} element @param {string} tag @param {Scope} scope @param {boolean} hasBox */
  visitChildren(element, tag, scope, hasBox) {
    if (tag === "details" && !element.hasAttribute("open")) {
      const summary = element.querySelector(":scope > summary");
      if (summary) this.visit(summary, scope);
      return;
    }
    if (hasBox && !scope.isPlainBox && scope.styled.read(SKIPS_CONTENT)) return;
    const showsText = scope.hiding === SHOWN && scope.visible;
    const shadow = shadowOf(element);
    if (shadow) this.shadowRoots.push(shadow);
    else if (tag === "slot") return this.visitSlotted(element, scope, showsText);
    else if (firstElementOf(element) === null) {
      if (showsText) this.addText(textOf(element), element, scope, scope.styled, false);
      return;
    }
    const reordered = !shadow && !scope.styled.shared.isPlain && inGridOrder(element);
    if (reordered) return reordered.forEach((child) => this.visit(child, scope));
    // Whether the last node ended in a segment that adjacent text belongs to.
    let afterText = false;
    for (let child = firstChildOf(shadow ?? element); child; child = nextSiblingOf(child)) {
      const type = nodeTypeOf(child);
      if (type === TEXT_NODE)
        afterText =
          showsText && this.addText(/** @type {Text} */ (child).data, child, scope, scope.styled, afterText);
      else if (type === ELEMENT_NODE) {
        this.visit(/** @type {Element} */ (child), scope);
        afterText = false;
      }
    }
  }

  /** @param {Element} slot @param {Scope} scope @param {boolean} showsText */
  visitSlotted(slot, scope, showsText) {
    for (const child of renderedChildren(slot)) {
      if (child instanceof Element) this.visit(child, scope);
      else if (showsText && child instanceof Text)
        this.addText(child.data, child, scope, scope.styled, false);
    }
  }

  /**
   * @param {string} text @param {Node} source The text node, or an element that holds only text.
   * @param {Scope} scope @param {StyledNode} styled @param {boolean} afterText
   */
  addText(text, source, scope, styled, afterText) {
    text = withoutCode(text, source);
    if (text.trim() === "") {
      this.addSpace(text);
      return afterText;
    }
    if (!styled.read(IS_LEGIBLE)) return false;
    if (afterText || (this.segments.length > this.closedSegments && continuesMark(source)))
      this.segments[this.segments.length - 1].text += text;
    else this.addSegment(text, scope.textKind, scope);
    const segment = this.segments[this.segments.length - 1];
    if (styled.shared.isStatus && styled !== scope.styled) segment.liveLevel = scope.level + 1;
    segment.isBadge = styled.shared.isBadge || styled.tag === "sup";
    if (scope.textIsName) return true;
    const isSpaced = this.atBoxEdge || (this.run !== null && hasGapBefore(this.run.name, text, source));
    const parts = isSpaced && !/^[\s.,;:!?)]/.test(text) && !this.run?.name.endsWith("(");
    if (this.run) this.run.name += parts ? ` ${text}` : text;
    else this.output.push((this.run = new Item("text", text, firstChildOf(source) ?? source, scope)));
    segment.run = this.run;
    this.atBoxEdge = false;
    return true;
  }

  /** @param {string} text @param {number} kind @param {Scope} scope */
  addSegment(text, kind, scope) {
    const { liveLevel, rowLevel, inLabel } = scope;
    this.segments.push({
      text,
      kind,
      liveLevel,
      rowLevel,
      isLabel: inLabel,
      isBadge: false,
      run: null,
      hash: 0,
    });
  }

  /** @param {string} space */
  addSpace(space) {
    if (this.run) this.run.name += space;
  }
}

/** @param {Element} element @param {string} tag @param {string} role @param {StyledNode} styled */
const quickStatesOf = (element, tag, role, { shared }) =>
  shared.isPlain && STATELESS_TAGS.has(tag) ? {} : statesOf(element, tag, role);

/** Whether an inline element only styles its text, as most elements of a page do. @param {StyledNode} styled @param {Scope} parent */
function isStyledText(styled, parent) {
  const { element, tag } = styled;
  return (
    STYLING_TAGS.has(tag) &&
    firstElementOf(element) === null &&
    (tag !== "span" || shadowOf(element) === null) &&
    listenersOf(element) === 0 &&
    !styled.shared.classStates &&
    !styled.shared.isStruck &&
    (parent.inControl ||
      !styled.read(HAS_POINTER) ||
      (parent.styled.read(HAS_POINTER) && !looksLikeLink(styled)))
  );
}

/** Has the items' lines written again in the next report. @param {Item[]} items */
function rewrite(items) {
  for (const item of items) {
    item.written = null;
    rewrite(item.children);
  }
}
