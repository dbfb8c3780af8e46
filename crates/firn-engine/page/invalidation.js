// Works out which elements a walk must visit again. Every other block reads as it did, so its lines are kept.

import { codeSlots } from "./code-slots.js";
import { renderedParent } from "./dom.js";
import { areSameLists, differing } from "./lists.js";
import { idOf, matches } from "./native.js";
import { StyleState } from "./style-watch.js";
import { testIdSelector } from "./test-ids.js";

/** @import { Mutations } from "./mutations.js" */
/** @import { Outline } from "./outline.js" */

/** Elements that an id ties to another element, which gives them a name or a role or takes theirs. */
const REFERRERS =
  "label[for], [aria-labelledby], input[list], :is(button, input, meter, output, progress, select, textarea)[id]";
/** Elements whose content changes without any sign: SVG animations, fallback content, and the areas of image maps. */
const UNWATCHED = "animate, set, object, img[usemap]";
/** Elements that the browser shows, hides or gives a shadow tree without a mutation. */
const SWITCHED = "dialog, [popover], :not(:defined)";

export class Invalidation {
  /** Elements to walk again with all that is inside. @type {Set<Element>} */
  subtrees = new Set();
  /** Elements to visit again, though blocks inside may be kept. It holds the ancestors of each of its elements. @type {Set<Element>} */
  visited = new Set();

  /** @param {Element | null} element */
  addElement(element) {
    for (let at = element; at && !this.visited.has(at); at = renderedParent(at)) this.visited.add(at);
  }

  /** @param {Element} element */
  addSubtree(element) {
    if (!element.isConnected) return;
    this.subtrees.add(element);
    for (const one of [element, element.previousElementSibling, element.nextElementSibling])
      this.addElement(one);
  }

  /** How many elements will be walked from scratch. */
  get size() {
    return [...this.subtrees].reduce((sum, one) => sum + 1 + one.getElementsByTagName("*").length, 0);
  }

  /** Adds the controls and labels that are tied to an element which has changed or gone. @param {Element[]} referrers @param {Set<string>} lostIds */
  addReferrers(referrers, lostIds) {
    const inner = [...this.subtrees].flatMap((element) => [...element.querySelectorAll("[id], label")]);
    const [ids, named] = [new Set(lostIds), referrers.map(idsNamedBy)];
    for (let size = -1; size !== this.visited.size;) {
      size = this.visited.size;
      for (const element of [...this.visited, ...inner]) {
        ids.add(idOf(element));
        if (!(element instanceof HTMLLabelElement)) continue;
        this.subtrees.add(element);
        this.addElement(element.control);
      }
      ids.delete("");
      for (const [at, element] of referrers.entries())
        if (named[at].some((id) => ids.has(id))) this.addElement(element);
    }
  }
}

/** @param {Element} element */
const idsNamedBy = (element) => [
  ...(element.getAttribute("aria-labelledby")?.split(/\s+/) ?? []),
  element.getAttribute("for") ?? element.getAttribute("list") ?? "",
  idOf(element),
];

/** The state of the document at a walk, apart from its elements. */
export class DocumentState {
  /** @param {Mutations} mutations Those since the former state. @param {Element[]} [formerListed] @param {StyleState | null} [formerStyles] */
  constructor(mutations, formerListed, formerStyles = null) {
    const listed = mutations.matching(`${REFERRERS}, ${UNWATCHED}, ${SWITCHED}`, formerListed);
    /** The elements of every kind that needs special care, found in one search. */
    this.listed = listed;
    const those = (/** @type {string} */ selector) => listed.filter((element) => matches(element, selector));
    this.referrers = those(REFERRERS);
    const switched = those(`${UNWATCHED}, ${SWITCHED}`);
    this.unwatched = switched.filter((element) => matches(element, UNWATCHED));
    this.switchedOn = switched.filter((element) => matches(element, ":popover-open, :not(:defined)"));
    const modal = [
      switched.filter((element) => matches(element, ":modal")),
      document.fullscreenElement ?? [],
    ].flat();
    const isStructural = mutations.isStructural || mutations.areTooMany;
    this.styles = StyleState.read(formerStyles, isStructural);
    /** What every line may depend on. */
    this.conditions = [
      document.documentElement,
      document.designMode,
      innerWidth,
      innerHeight,
      codeSlots(),
      testIdSelector(""),
      ...modal,
    ];
  }

  /** Null if the whole document must be walked. @param {DocumentState} former @param {Outline} outline @param {Mutations} mutations */
  invalidationSince(former, outline, mutations) {
    if (!this.styles || !former.styles || mutations.areTooMany) return null;
    const restyled = this.styles.restyledSince(former.styles);
    if (!restyled || !areSameLists(this.conditions, former.conditions)) return null;
    const invalidation = new Invalidation();
    const unwatched = this.unwatched.flatMap((one) => renderedParent(one) ?? []);
    const switched = differing(this.switchedOn, former.switchedOn);
    // The style sheets of shadow trees are not watched.
    const hosts = outline.shadowRoots.map(({ host }) => host);
    for (const element of [...mutations.restyled, ...restyled, ...switched, ...unwatched, ...hosts])
      invalidation.addSubtree(element);
    for (const { element, read, value } of outline.readings)
      if (element.isConnected && read(element) !== value) invalidation.addSubtree(element);
    // Among peers that may stand out, the hovered one is not taken as a sample.
    for (const element of [...mutations.touched, ...this.styles.switchedSince(":hover", former.styles)])
      invalidation.addElement(element);
    invalidation.addReferrers(this.referrers, mutations.lostIds);
    return invalidation;
  }
}
