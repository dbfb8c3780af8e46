// Keeps the outline of a large document between walks, so that a walk visits only what may have changed.

import { DocumentState } from "./invalidation.js";
import { KeptBlocks } from "./kept-blocks.js";
import { markBehindModal, setBehind } from "./modal.js";
import { Mutations } from "./mutations.js";
import { Scope } from "./outline.js";
import { notingReadings } from "./readings.js";
import { StyledNode, sharingStyles } from "./style-cache.js";
import { forgetSheets } from "./style-sheets.js";
import { routeOf } from "./text-patterns.js";
import { markEmphasis } from "./visual-state.js";
import { Walker } from "./walk.js";

/** @import { Item, Outline } from "./outline.js" */

let walks = 0;

/** @param {number} elements How many will be visited. @param {boolean} notesBlocks @param {KeptBlocks | null} kept @returns {Outline} */
function walkDocument(elements, notesBlocks, kept) {
  forgetSheets();
  const walker = new Walker(++walks, notesBlocks, kept);
  const { output: items, scopes, controls, segments, readings, shadowRoots } = walker;
  const root = document.documentElement;
  const visitRoot = () => walker.visit(root, new Scope(new StyledNode(root, "", null), null, 0, 0));
  if (root) sharingStyles(elements, () => notingReadings(notesBlocks ? readings : null, visitRoot));
  /** @type {Item[]} */
  const headings = [];
  let [hasMain, layer] = [false, /** @type {Element | undefined} */ (undefined)];
  for (let at = 0; at < scopes.length; at++) {
    const scope = scopes[at];
    if (scope.headingItem) headings.push(scope.headingItem);
    hasMain ||= scope.inMain;
    layer = scope.layer ?? layer;
  }
  const rank = headings.reduce((best, { states }) => Math.min(best, Number(states?.level)), Infinity);
  const outline = {
    walk: walks,
    items,
    scopes,
    controls,
    segments,
    readings,
    shadowRoots,
    keptRuns: kept?.runs ?? [],
    elements: walker.elements,
    headings,
    hasMain,
    isCovered: false,
    route: routeOf(location),
    title: headings.find(({ states }) => states?.level === rank)?.name ?? "",
    time: Date.now(),
    base: document.baseURI,
  };
  markEmphasis(outline);
  if (kept?.former.isCovered) setBehind(items, false);
  outline.isCovered = markBehindModal(outline, layer);
  return outline;
}

export class KeptOutline {
  /** @type {{ outline: Outline, state: DocumentState } | null} */
  kept = null;
  /** What has changed since the last walk. */
  mutations = new Mutations();
  /** The results of `elementsMatching`, as of the last walk. @type {Map<string, Element[]>} */
  searches = new Map();

  /** @param {number} leastElements A document with fewer elements is always walked whole. */
  constructor(leastElements) {
    this.leastElements = leastElements;
  }

  /** Whether further mutations need to be known, beyond the fact that there were some. */
  get followsMutations() {
    return this.kept?.state.styles != null && !this.mutations.areTooMany;
  }

  /** The document's elements that match a selector of tags and attributes. Nothing may have changed since the last walk. @param {string} selector */
  elementsMatching(selector) {
    const found = this.searches.get(selector) ?? [...document.querySelectorAll(selector)];
    this.searches.set(selector, found);
    return found;
  }

  /** The outline of the document as it is now. That of the walk before is not valid afterwards. */
  walk() {
    const { kept, mutations } = this;
    if (!this.followsMutations) this.searches.clear();
    for (const [selector, found] of mutations.isStructural ? this.searches : [])
      this.searches.set(selector, mutations.matching(selector, found));
    this.kept = null;
    this.mutations = new Mutations();
    const elements = kept ? kept.outline.elements : document.getElementsByTagName("*").length;
    if (elements < this.leastElements) return walkDocument(elements, false, null);
    const state = new DocumentState(mutations, kept?.state.listed, kept?.state.styles);
    const invalidation = kept && state.invalidationSince(kept.state, kept.outline, mutations);
    const outline = invalidation
      ? walkDocument(invalidation.size, true, new KeptBlocks(kept.outline, invalidation))
      : walkDocument(elements, state.styles !== null, null);
    if (outline.elements >= this.leastElements) this.kept = { outline, state };
    return outline;
  }
}
