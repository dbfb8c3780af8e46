// Pairs the refs of earlier walks with the controls of a new one.

import { differenceOf, hasSamePreceding, labelKeyOf } from "./identity.js";

/** @import { IdentityBuilder } from "./identity-builder.js" */
/** @import { Identity } from "./identity.js" */
/** @import { Item } from "./outline.js" */
/** @import { RefEntry, Report } from "./refs.js" */

/**
 * What `refs.js` knows of the earlier walks.
 * @typedef {object} RefHistory
 * @property {Report["action"]} action
 * @property {number} reports The number of the last report.
 * @property {Map<string, RefEntry>} entryOfKey
 * @property {(entry: RefEntry, item: Item) => void} attach
 * @property {(node: Element) => boolean} isBound Whether an entry is bound to the node's control.
 */

/** With more candidates than this, a ref follows a re-rendered control only on an exact match. */
const MAX_CANDIDATES = 50;

/** Binds each unbound entry to the control that is the same by the ref rules, the surest match first. */
export class RefMatcher {
  /** @param {IdentityBuilder} builder @param {Identity[]} identities @param {number[]} open The indexes of the controls without an entry. @param {RefHistory} history */
  constructor(builder, identities, open, history) {
    this.open = open;
    this.builder = builder;
    this.identities = identities;
    this.history = history;
    this.controls = builder.outline.controls;
    this.indexOfNode = new Map(open.map((index) => [this.controls[index].node, index]));
  }

  /** @param {RefEntry} entry @param {number | undefined} index */
  fits(entry, index) {
    if (index === undefined || entry.item || !entry.identity || this.controls[index].entry) return false;
    const {
      history: { action, reports },
      builder,
      controls,
      identities,
    } = this;
    const wasAway = entry.reportedIn > 0 && entry.reportedIn < reports;
    if (wasAway && !hasSamePreceding(entry.identity, identities[index])) return false;
    const own =
      action && entry.reportedIn === reports ? { ...action, isOnControl: entry === action.entry } : null;
    const standsUnder = (/** @type {string} */ text) => builder.standsUnder(controls[index], text);
    return differenceOf(entry.identity, identities[index], standsUnder, own) === null;
  }

  /** Whether the entry's node is gone or is now another control, and not just hidden. @param {RefEntry} entry */
  hasLeft(entry) {
    const node = entry.element.deref();
    // A page may render a new menu, and keep the old one hidden.
    if (!node?.isConnected || entry.identity?.navigates) return true;
    return this.indexOfNode.has(node) || this.history.isBound(node);
  }

  /** @param {RefEntry[]} candidates @param {boolean} isExact */
  bySameNode(candidates, isExact) {
    for (const entry of candidates) {
      const index = entry.item
        ? undefined
        : this.indexOfNode.get(/** @type {Element} */ (entry.element.deref()));
      if (index === undefined || (isExact && entry.identity?.key !== this.identities[index].key)) continue;
      if (this.fits(entry, index)) this.history.attach(entry, this.controls[index]);
    }
  }

  /** @param {(entry: RefEntry) => boolean} isCandidate */
  bySameKey(isCandidate) {
    for (const index of this.open) {
      const { key, isUnique } = this.identities[index];
      const entry = isUnique && !this.controls[index].entry ? this.history.entryOfKey.get(key) : undefined;
      if (entry && isCandidate(entry) && this.hasLeft(entry) && this.fits(entry, index))
        this.history.attach(entry, this.controls[index]);
    }
  }

  /** Binds a re-rendered control with small changes, if it and the entry match only each other. @param {RefEntry[]} candidates */
  bySimilarity(candidates) {
    const lost = candidates.filter((entry) => !entry.item && entry.identity?.isUnique && this.hasLeft(entry));
    const free = lost.length ? this.open.filter((index) => !this.controls[index].entry) : [];
    const byLabel = Map.groupBy(free, (index) => labelKeyOf(this.identities[index]));
    const titled = Map.groupBy(
      free,
      (index) => labelKeyOf(this.identities[index]) + this.identities[index].title,
    );
    const claims = lost.flatMap((entry) => {
      const was = /** @type {Identity} */ (entry.identity);
      const rivals = titled.get(labelKeyOf(was) + was.title) ?? byLabel.get(labelKeyOf(was)) ?? [];
      const fitting = rivals.length > MAX_CANDIDATES ? [] : rivals.filter((index) => this.fits(entry, index));
      return fitting.map((index) => ({ entry, index, isOnly: fitting.length === 1 }));
    });
    for (const [index, [{ entry, isOnly }, rival]] of Map.groupBy(claims, ({ index }) => index))
      if (isOnly && !rival) this.history.attach(entry, this.controls[index]);
  }

  /** @param {RefEntry[]} candidates @param {(entry: RefEntry) => boolean} isCandidate */
  run(candidates, isCandidate) {
    this.bySameNode(candidates, true);
    this.bySameKey(isCandidate);
    this.bySameNode(candidates, false);
    this.bySimilarity(candidates);
  }
}
