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
    /** The heading that this item stands under. @type {Item | null} */
    this.heading = null;
    /** The id of its ref, once bound. */
    this.entry = 0;
  }
}

/** An element during and after the walk: what it inherits, and which segments and controls lie in it. */
export class Scope {
  level = 0;
  role = "generic";
  /** One of the constants of visibility.js. */
  hiding = 0;
  /** Whether a clipping ancestor also clips what is positioned absolutely. */
  clipsAbsolute = false;
  /** Whether text here is already shown as a name. */
  textIsName = false;
  textKind = PROSE;
  /** The level of the nearest live region around it. */
  liveLevel = -1;
  preformatted = false;
  inControl = false;
  /** Whether an element around it takes clicks on behalf of what is inside. */
  delegated = false;
  disabled = false;
  inView = true;
  pointer = false;
  /**
   * Whether its own text can be read; decided when the first of it is met.
   * @type {boolean | null}
   */
  legible = null;

  /** @param {Look} look @param {Scope | null} parent @param {number} firstSegment @param {number} firstControl */
  constructor(look, parent, firstSegment, firstControl) {
    this.element = look.element;
    this.look = look;
    this.parent = parent;
    this.firstSegment = firstSegment;
    this.endSegment = firstSegment;
    this.firstControl = firstControl;
    this.endControl = firstControl;
    if (!parent) return;
    this.level = parent.level + 1;
    this.hiding = parent.hiding;
    this.clipsAbsolute = parent.clipsAbsolute;
    this.textIsName = parent.textIsName;
    this.textKind = parent.textKind;
    this.liveLevel = parent.liveLevel;
    this.preformatted = parent.preformatted;
    this.inControl = parent.inControl;
    this.delegated = parent.delegated;
    this.disabled = parent.disabled;
    this.inView = parent.inView;
  }
}

/**
 * @typedef {object} Outline
 * @property {Item[]} items The top level.
 * @property {Item[]} controls Every item that has a ref, in the order in which they end.
 * @property {Segment[]} segments
 * @property {ShadowRoot[]} shadowRoots
 * @property {number} elements How many were visited.
 * @property {string} path The URL's path and route at the time.
 * @property {number} time
 */
