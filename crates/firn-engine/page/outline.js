// The data types that one walk of the document produces.

/** @import { KnownIdentity } from "./identity-builder.js" */
/** @import { Block, KeptRun } from "./kept-blocks.js" */
/** @import { Written } from "./lines.js" */
/** @import { Reading } from "./readings.js" */
/** @import { StyledNode } from "./style-cache.js" */
/** @import { States } from "./states.js" */

/** The kinds of text segment: what a text means to the row or group around it. */
export const PROSE = 0;
export const BUTTON_TEXT = 1;
export const FIELD_VALUE = 2;

/**
 * A piece of visible text, in reading order.
 * @typedef {object} Segment
 * @property {string} text
 * @property {number} kind
 * @property {number} liveLevel The level of the nearest enclosing live region or status.
 * @property {number} rowLevel The level of the nearest enclosing row.
 * @property {boolean} isLabel Whether the text is a field's label.
 * @property {boolean} isBadge
 * @property {Item | null} run The text line that the segment is a part of.
 * @property {number} hash The hash of its text, or 0 until that is needed.
 */

/** One line of a snapshot, with the lines below it. */
export class Item {
  /** @param {string} role @param {string} name @param {Node} node @param {Scope} scope */
  constructor(role, name, node, scope) {
    this.role = role;
    this.name = name;
    this.node = node;
    this.scope = scope;
    /** @type {Item[]} */
    this.children = [];
    /** @type {States | null} */
    this.states = null;
    this.hasRef = false;
    /** Where a link led at the time of the walk. */
    this.href = "";
    /** The heading that this item stands under. @type {Item | null} */
    this.heading = null;
    /** The id of the item's ref entry, once bound. */
    this.entry = 0;
    /** Whether a modal dialog blocks the item. */
    this.isBehind = false;
    /** How the item stands out among its siblings, and among the icons of its kind. */
    this.look = "";
    this.iconLook = "";

    // The rest are results that stay valid while the item is kept from one walk to the next.
    /** Whether `look` has been set on the items below this one. */
    this.hasLooks = false;
    /** @type {string | null} */
    this.styleKey = null;
    /** @type {string | null} */
    this.lineText = null;
    /** @type {string | null} */
    this.crossDocumentText = null;
    /** @type {KnownIdentity | null} */
    this.known = null;
    /** @type {Written | null} */
    this.written = null;
  }
}

/** An element during and after the walk: what it inherits, and which segments and controls lie in it. */
export class Scope {
  /** @param {StyledNode} styled @param {Scope | null} parent @param {number} firstSegment @param {number} firstControl */
  constructor(styled, parent, firstSegment, firstControl) {
    this.element = styled.element;
    this.styled = styled;
    this.parent = parent;
    this.firstSegment = firstSegment;
    this.endSegment = firstSegment;
    this.firstControl = firstControl;
    this.endControl = firstControl;
    /** The number of the walk that made the scope. */
    this.walk = 0;
    /** The scope's index in the outline, where the scopes inside it follow. */
    this.index = 0;
    this.innerScopes = 0;
    this.firstReading = 0;
    /** What a later walk needs to keep the element's lines. Null if it must visit the element. @type {Block | null} */
    this.block = null;
    /** The item, if the element is a heading. @type {Item | null} */
    this.headingItem = null;
    /** The dialog or menu for which the page has made this element `aria-hidden`. @type {Element | undefined} */
    this.layer = undefined;
    this.role = "generic";
    this.hasBox = false;
    this.isPlainBox = false;
    this.inView = true;
    /** Whether the element's content may be in the viewport, if only by overflowing. */
    this.reachesView = true;
    /** The states named by the classes of descendants that have no line of their own. */
    this.innerStates = "";
    /** False under `visibility: hidden`. */
    this.visible = true;
    /** @type {typeof PAGE_SCOPE} */
    const outer = parent ?? PAGE_SCOPE;
    this.level = outer.level + 1;
    /** How the content is hidden: `SHOWN`, `TEXT_HIDDEN` or `ALL_HIDDEN`. */
    this.hiding = outer.hiding;
    /** Whether a clipping ancestor also clips what is positioned absolutely. */
    this.clipsAbsolute = outer.clipsAbsolute;
    /** Whether text here is already shown as a name. */
    this.textIsName = outer.textIsName;
    this.textKind = outer.textKind;
    /** The level of the nearest enclosing live region. */
    this.liveLevel = outer.liveLevel;
    /** The level of the nearest enclosing row or list item. */
    this.rowLevel = outer.rowLevel;
    this.inNavigation = outer.inNavigation;
    /** Whether the element is in a header, a sidebar or a menu outside the main content. */
    this.inPageLayout = outer.inPageLayout;
    this.inMain = outer.inMain;
    this.inPicture = outer.inPicture;
    this.inLabel = outer.inLabel;
    /** Whether the element is in a button or a link, whose parts are not separate targets. */
    this.inButton = outer.inButton;
    /** Whether the page hides the element from screen readers while a dialog or a menu is open. */
    this.isUnderModal = outer.isUnderModal;
    /** Whether the element is fixed to the viewport, outside any scroll container. */
    this.isFixed = outer.isFixed;
    this.preformatted = outer.preformatted;
    this.inControl = outer.inControl;
    /** Whether an ancestor handles clicks for the element (event delegation). */
    this.delegated = outer.delegated;
    /** Whether the pointer cursor here was set on a whole list or table. */
    this.hasClickableRows = outer.hasClickableRows;
    this.disabled = outer.disabled;
    /** The name of the nearest enclosing named group, such as the question that radio buttons answer. */
    this.groupName = outer.groupName;
  }
}

/** What the outermost scope inherits. */
const PAGE_SCOPE = {
  level: -1,
  hiding: 0,
  clipsAbsolute: false,
  textIsName: false,
  textKind: PROSE,
  liveLevel: -1,
  rowLevel: -1,
  inNavigation: false,
  inPageLayout: false,
  inMain: false,
  inPicture: false,
  inLabel: false,
  inButton: false,
  isUnderModal: false,
  isFixed: false,
  preformatted: false,
  inControl: false,
  delegated: false,
  hasClickableRows: false,
  disabled: false,
  groupName: "",
};

const PASSED_DOWN = /** @type {(keyof Scope)[]} */ ([...Object.keys(PAGE_SCOPE), "role", "visible"]);

/** Whether two scopes of an element give its children the same context. @param {Scope} one @param {Scope} other */
export const inheritsSame = (one, other) => PASSED_DOWN.every((name) => one[name] === other[name]);

/**
 * @typedef {object} Outline
 * @property {number} walk The number of the walk.
 * @property {Scope[]} scopes In document order.
 * @property {Reading[]} readings
 * @property {KeptRun[]} keptRuns The parts that were taken over from the former outline.
 * @property {Item[]} items The top-level items.
 * @property {Item[]} controls Every item that has a ref, in the order in which they end.
 * @property {Segment[]} segments
 * @property {ShadowRoot[]} shadowRoots
 * @property {number} elements How many elements were visited.
 * @property {string} route The part of the URL that may say which record is shown.
 * @property {string} title The first heading of the highest rank.
 * @property {Item[]} headings
 * @property {boolean} hasMain
 * @property {boolean} isCovered Whether a modal dialog blocks some of the items.
 * @property {string} base The base URL of the document's links.
 * @property {number} time
 */
