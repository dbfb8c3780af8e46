// Works out which elements a walk must visit again. Every other block reads as it did, so its lines are kept.

import { codeSlots } from "./code-slots.js";
import { renderedParent } from "./dom.js";
import { idOf } from "./native.js";
import { StyleState, areSameLists, differing } from "./style-watch.js";
import { testIdSelector } from "./test-ids.js";

/** @import { Mutations } from "./mutations.js" */
/** @import { Outline } from "./outline.js" */

/** Elements that an id ties to another element, which gives them a name or a role or takes theirs. */
const REFERRERS =
  "label[for], [aria-labelledby], input[list], :is(button, input, meter, output, progress, select, textarea)[id]";
/** Elements whose content changes without any sign: SVG animations, fallback content, and the areas of image maps. */
const UNWATCHED = "animate, set, object, img[usemap]";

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

  /** Adds the controls and labels that are tied to an element which has changed or gone. @param {Set<string>} lostIds */
  addReferrers(lostIds) {
    const inner = [...this.subtrees].flatMap((element) => [...element.querySelectorAll("[id], label")]);
    const ids = new Set(lostIds);
    /** @type {[Element, string[]][] | undefined} */
    let referrers;
    for (let size = -1; size !== this.visited.size;) {
      size = this.visited.size;
      for (const element of [...this.visited, ...inner]) {
        ids.add(idOf(element));
        if (!(element instanceof HTMLLabelElement)) continue;
        this.subtrees.add(element);
        this.addElement(element.control);
      }
      ids.delete("");
      if (ids.size === 0) continue;
      referrers ??= [...document.querySelectorAll(REFERRERS)].map((element) => [
        element,
        idsNamedBy(element),
      ]);
      for (const [element, named] of referrers) if (named.some((id) => ids.has(id))) this.addElement(element);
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
  /** @param {DocumentState | null} former @param {Mutations} mutations Those since `former`. */
  constructor(former, mutations) {
    this.styles = StyleState.read(former?.styles ?? null, mutations.isStructural || mutations.areTooMany);
    /** What every line may depend on. */
    this.conditions = [
      document.documentElement,
      document.designMode,
      innerWidth,
      innerHeight,
      codeSlots(),
      testIdSelector(""),
      ...document.querySelectorAll(":modal"),
    ];
  }

  /** Null if the whole document must be walked. @param {DocumentState} former @param {Outline} outline @param {Mutations} mutations */
  invalidationSince(former, outline, mutations) {
    if (!this.styles || !former.styles || mutations.areTooMany) return null;
    const restyled = this.styles.restyledSince(former.styles);
    if (!restyled || !areSameLists(this.conditions, former.conditions)) return null;
    const invalidation = new Invalidation();
    const unwatched = [...document.querySelectorAll(UNWATCHED)].flatMap((one) => renderedParent(one) ?? []);
    // The style sheets of shadow trees are not watched.
    const hosts = outline.shadowRoots.map(({ host }) => host);
    for (const element of [...mutations.restyled, ...restyled, ...unwatched, ...hosts])
      invalidation.addSubtree(element);
    for (const { element, read, value } of outline.readings)
      if (element.isConnected && read(element) !== value) invalidation.addSubtree(element);
    // Among peers that may stand out, the hovered one is not taken as a sample.
    for (const element of [
      ...mutations.touched,
      ...differing(this.styles.inRareState, former.styles.inRareState),
    ])
      invalidation.addElement(element);
    invalidation.addReferrers(mutations.lostIds);
    return invalidation;
  }
}
