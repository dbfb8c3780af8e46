// Takes blocks over from the former outline, in place of walking them. A block begins and ends its own lines, so these
// depend only on what is inside it and on what it inherits.

import { inheritsSame } from "./outline.js";
import { ROW_ROLES, scopeAround } from "./rows.js";

/** @import { Invalidation } from "./invalidation.js" */
/** @import { Item, Outline, Scope } from "./outline.js" */
/** @import { Walker } from "./walk.js" */

/**
 * What walking a block has produced, beyond the ranges in its scope.
 * @typedef {object} Block
 * @property {Item[]} items Its outermost items.
 * @property {Item | null} headingBefore
 * @property {Item | null} headingAfter
 * @property {number} elements
 * @property {number} hiddenElements
 * @property {number} readings
 */

/**
 * Adjacent blocks that were kept, with nothing new or gone between them.
 * @typedef {object} KeptRun
 * @property {Scope} first
 * @property {Scope} last
 * @property {number} formerEnd The index in the former outline of the scope after the run.
 * @property {number} segmentShift
 * @property {number} controlShift
 * @property {boolean} isInRow Whether the run is inside a row that was walked again.
 */

/** Notes that `changer` has changed a line of a block inside it, which therefore no longer has that block's own result. @param {Item} line @param {Scope} changer */
export function noteChangedLine(line, changer) {
  line.written = null;
  for (let scope = /** @type {Scope | null} */ (line.scope); scope && scope !== changer; scope = scope.parent)
    scope.block = null;
}

export class KeptBlocks {
  /** @type {KeptRun[]} */
  runs = [];
  /** For each scope that is being walked again, its former scope. @type {Map<Scope, Scope>} */
  formers = new Map();
  /** For those scopes, the former scopes of their children, if these inherit the same. @type {Map<Scope, Map<Element, Scope>>} */
  children = new Map();

  /** @param {Outline} former It is taken apart, and cannot be read afterwards. @param {Invalidation} invalidation */
  constructor(former, invalidation) {
    this.former = former;
    this.invalidation = invalidation;
  }

  /** The element's scope in the former outline, unless all inside must be walked again. @param {Element} element @param {Scope} parent */
  formerScopeOf(element, parent) {
    if (this.invalidation.subtrees.has(element)) return undefined;
    if (!parent.parent) return this.former.scopes[0];
    const former = this.formers.get(parent);
    if (former && !this.children.has(parent))
      this.children.set(parent, inheritsSame(former, parent) ? this.childrenOf(former) : new Map());
    return former && this.children.get(parent)?.get(element);
  }

  /** @param {Scope} former */
  childrenOf({ index, innerScopes }) {
    const { scopes } = this.former;
    /** @type {Map<Element, Scope>} */
    const children = new Map();
    for (let at = index + 1; at <= index + innerScopes; at += 1 + scopes[at].innerScopes)
      children.set(scopes[at].element, scopes[at]);
    return children;
  }

  /** Adds the block to the walk as if it had been visited. False if it must be visited. @param {Scope} scope A former scope. @param {Scope} parent @param {Walker} walker */
  keep(scope, parent, walker) {
    const { block } = scope;
    if (!block || this.invalidation.visited.has(scope.element)) return false;
    const { scopes, segments, controls, readings } = this.former;
    const { index, firstReading } = scope;
    const [was, now] = [block.headingBefore, walker.heading];
    const segmentShift = walker.segments.length - scope.firstSegment;
    const controlShift = walker.controls.length - scope.firstControl;
    const readingShift = walker.readings.length - firstReading;
    scope.parent = parent;
    if (was?.node === now?.node && was?.name === now?.name) this.addToRun(scope, segmentShift, controlShift);
    for (let at = scope.firstSegment; at < scope.endSegment; at++) walker.segments.push(segments[at]);
    for (let at = firstReading; at < firstReading + block.readings; at++) walker.readings.push(readings[at]);
    for (let at = scope.firstControl; at < scope.endControl; at++) {
      if (controls[at].heading === was) controls[at].heading = now;
      walker.controls.push(controls[at]);
    }
    for (let at = index; at <= index + scope.innerScopes; at++) {
      const inner = scopes[at];
      inner.index = walker.scopes.push(inner) - 1;
      inner.firstSegment += segmentShift;
      inner.endSegment += segmentShift;
      inner.firstControl += controlShift;
      inner.endControl += controlShift;
      inner.firstReading += readingShift;
      if (was === now || !inner.block) continue;
      if (inner.block.headingBefore === was) inner.block.headingBefore = now;
      if (inner.block.headingAfter === was) inner.block.headingAfter = now;
    }
    for (const item of block.items) walker.output.push(item);
    walker.heading = block.headingAfter;
    walker.elements += block.elements;
    walker.hiddenElements += block.hiddenElements;
    return true;
  }

  /** @param {Scope} scope With its former index. @param {number} segmentShift @param {number} controlShift */
  addToRun(scope, segmentShift, controlShift) {
    const [run, formerEnd] = [this.runs.at(-1), scope.index + 1 + scope.innerScopes];
    const goesOn =
      run?.last.parent === scope.parent &&
      run.formerEnd === scope.index &&
      run.segmentShift === segmentShift &&
      run.controlShift === controlShift &&
      run.last.endSegment === scope.firstSegment + segmentShift &&
      run.last.endControl === scope.firstControl + controlShift;
    if (goesOn) {
      run.last = scope;
      run.formerEnd = formerEnd;
      return;
    }
    // A long article is not taken for a row.
    const row = scopeAround(scope.parent, ({ role }) => ROW_ROLES.has(role) && role !== "article");
    this.runs.push({
      first: scope,
      last: scope,
      formerEnd,
      segmentShift,
      controlShift,
      isInRow: row !== null,
    });
  }
}
