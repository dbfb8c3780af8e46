// The shapes that one walk of the document produces.

/** @import { Look } from "./look.js" */
/** @import { States } from "./states.js" */

/** What a piece of text is to the row or group around it. */
export const PROSE = 0;
export const BUTTON_TEXT = 1;
export const FIELD_VALUE = 2;

/**
 * A piece of visible text, in reading order.
 * @typedef {{ text: string, kind: number, liveLevel: number }} Segment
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
    /** The id of its ref, once bound. */
    this.entry = 0;
  }
}

/** An element during and after the walk: what it inherits, and which segments and controls lie in it. */
export class Scope {
  /** @param {Look} look @param {Scope | null} parent @param {number} firstSegment @param {number} firstControl */
  constructor(look, parent, firstSegment, firstControl) {
    this.element = look.element;
    this.look = look;
    this.parent = parent;
    this.firstSegment = firstSegment;
    this.endSegment = firstSegment;
    this.firstControl = firstControl;
    this.endControl = firstControl;
    this.role = "generic";
    this.isPlainBox = false;
    /** False under `visibility: hidden`. */
    this.visible = true;
    /** @type {typeof PAGE_SCOPE} */
    const outer = parent ?? PAGE_SCOPE;
    this.level = outer.level + 1;
    /** One of the constants of visibility.js. */
    this.hiding = outer.hiding;
    /** Whether a clipping ancestor also clips what is positioned absolutely. */
    this.clipsAbsolute = outer.clipsAbsolute;
    /** Whether text here is already shown as a name. */
    this.textIsName = outer.textIsName;
    this.textKind = outer.textKind;
    /** The level of the nearest live region around it. */
    this.liveLevel = outer.liveLevel;
    this.preformatted = outer.preformatted;
    this.inControl = outer.inControl;
    /** Whether an element around it takes clicks on behalf of what is inside. */
    this.delegated = outer.delegated;
    /** Whether the pointer cursor here was set on a whole list or table. */
    this.pointsAtRows = outer.pointsAtRows;
    this.disabled = outer.disabled;
    this.inView = outer.inView;
    /** The name of the nearest named group around it, such as the question that radio buttons answer. */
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
  preformatted: false,
  inControl: false,
  delegated: false,
  pointsAtRows: false,
  disabled: false,
  inView: true,
  groupName: "",
};

/**
 * @typedef {object} Outline
 * @property {Item[]} items The top level.
 * @property {Item[]} controls Every item that has a ref, in the order in which they end.
 * @property {Segment[]} segments
 * @property {ShadowRoot[]} shadowRoots
 * @property {number} elements How many were visited.
 * @property {string} path The URL's path and route at the time.
 * @property {string} query
 * @property {number} time
 */
