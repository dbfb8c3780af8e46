// Pairs the refs of earlier walks with the controls of a new one.

import { differenceOf, familyOf, hasSameLeadUp } from "./identity.js";

/** @import { Surroundings } from "./context.js" */
/** @import { Identity } from "./identity.js" */
/** @import { Item } from "./outline.js" */
/** @import { Entry, Report } from "./refs.js" */

/**
 * What `refs.js` knows of the earlier walks.
 * @typedef {object} Ledger
 * @property {Report["action"]} action
 * @property {number} reports The number of the last report.
 * @property {Map<string, Entry>} entryOfKey
 * @property {(entry: Entry, item: Item) => void} attach
 */

/** With more candidates than this, a ref follows a re-rendered control only on an exact match. */
const MOST_RIVALS = 50;

/** Binds each unbound entry to the control that is the same by the ref rules, the surest match first. */
export class Matching {
  /** @param {Surroundings} around @param {Identity[]} identities @param {Ledger} ledger */
  constructor(around, identities, ledger) {
    this.around = around;
    this.identities = identities;
    this.ledger = ledger;
    this.controls = around.outline.controls;
    this.placeOf = new Map(this.controls.map(({ node }, place) => [node, place]));
  }

  /** @param {Entry} entry @param {number | undefined} place */
  fits(entry, place) {
    if (place === undefined || entry.item || !entry.identity || this.controls[place].entry) return false;
    const {
      ledger: { action, reports },
      around,
      controls,
      identities,
    } = this;
    const wasAway = entry.reportedIn > 0 && entry.reportedIn < reports;
    if (wasAway && !hasSameLeadUp(entry.identity, identities[place])) return false;
    const own = action && entry.reportedIn === reports ? { ...action, isOnIt: entry === action.entry } : null;
    const standsUnder = (/** @type {string} */ text) => around.standsUnder(controls[place], text);
    return differenceOf(entry.identity, identities[place], standsUnder, own) === null;
  }

  /** Whether the entry's node is gone or is now another control, and not just hidden. @param {Entry} entry */
  hasLeft(entry) {
    const node = entry.element.deref();
    // A page may render a new menu, and keep the old one hidden.
    return !node?.isConnected || this.placeOf.has(node) || entry.identity?.navigates === true;
  }

  /** @param {Entry[]} candidates @param {boolean} isExact */
  bySameNode(candidates, isExact) {
    for (const entry of candidates) {
      const place = entry.item ? undefined : this.placeOf.get(/** @type {Element} */ (entry.element.deref()));
      if (place === undefined || (isExact && entry.identity?.key !== this.identities[place].key)) continue;
      if (this.fits(entry, place)) this.ledger.attach(entry, this.controls[place]);
    }
  }

  /** @param {(entry: Entry) => boolean} isCandidate */
  bySameKey(isCandidate) {
    this.identities.forEach(({ key, isUnique }, place) => {
      const entry = isUnique && !this.controls[place].entry ? this.ledger.entryOfKey.get(key) : undefined;
      if (entry && isCandidate(entry) && this.hasLeft(entry) && this.fits(entry, place))
        this.ledger.attach(entry, this.controls[place]);
    });
  }

  /** Binds a re-rendered control with small changes, if it and the entry match only each other. @param {Entry[]} candidates */
  byLikeness(candidates) {
    const lost = candidates.filter((entry) => !entry.item && entry.identity?.isUnique && this.hasLeft(entry));
    const free = lost.length ? [...this.controls.keys()].filter((place) => !this.controls[place].entry) : [];
    const families = Map.groupBy(free, (place) => familyOf(this.identities[place]));
    const titled = Map.groupBy(
      free,
      (place) => familyOf(this.identities[place]) + this.identities[place].title,
    );
    const claims = lost.flatMap((entry) => {
      const was = /** @type {Identity} */ (entry.identity);
      const rivals = titled.get(familyOf(was) + was.title) ?? families.get(familyOf(was)) ?? [];
      const fitting = rivals.length > MOST_RIVALS ? [] : rivals.filter((place) => this.fits(entry, place));
      return fitting.map((place) => ({ entry, place, isOnly: fitting.length === 1 }));
    });
    for (const [place, [{ entry, isOnly }, rival]] of Map.groupBy(claims, ({ place }) => place))
      if (isOnly && !rival) this.ledger.attach(entry, this.controls[place]);
  }

  /** @param {Entry[]} candidates @param {(entry: Entry) => boolean} isCandidate */
  run(candidates, isCandidate) {
    this.bySameNode(candidates, true);
    this.bySameKey(isCandidate);
    this.bySameNode(candidates, false);
    this.byLikeness(candidates);
  }
}
