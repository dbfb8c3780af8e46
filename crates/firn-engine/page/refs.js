// The refs of this document. After each walk, every ref is bound to the control that is still the same, or to none.

import { Surroundings } from "./context.js";
import { Matching } from "./matching.js";

/** @import { Identity, OwnAction } from "./identity.js" */
/** @import { Item, Outline } from "./outline.js" */

/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {WeakRef<Element>} element
 * @property {Identity | null} identity The identity that the agent knows. Null for an entry that is pinned to a locator's element.
 * @property {Item | null} item The control's item in the latest walk.
 * @property {string} shownName The control's name when the agent last saw it.
 * @property {boolean} [isLate] Whether the control appeared by itself, after the reply to the previous action.
 * @property {number} madeAfter The number of the last report before the entry was made.
 * @property {number} reportedIn The number of the last report that included the entry.
 */

/**
 * Why the engine asked for a walk.
 * @typedef {object} Report
 * @property {boolean} isSeen Whether the agent will read the report.
 * @property {(Omit<OwnAction, "isOnIt"> & { entry: Entry | undefined, item: Item | null }) | null} action The action that has changed the page since the last report.
 */

/** How many refs whose elements are gone are remembered, in case they come back. */
const LOST_LIMIT = 20_000;

/** @type {Map<number, Entry>} */
const entries = new Map();
/** @type {WeakMap<Node, Entry>} */
const entryOfNode = new WeakMap();
/** @type {WeakMap<Node, Entry>} */
const pinOfNode = new WeakMap();
/** The latest entry with each key that was unique. @type {Map<string, Entry>} */
const entryOfKey = new Map();
/** @type {Entry[]} */
let bound = [];
/** The entries of the last report. A walk in the middle of an action may have unbound some of them. @type {Entry[]} */
let reported = [];
let reports = 0;
/** The latest walk. Its identities are worked out only once they are needed. @type {{ outline: Outline, around?: Surroundings, identities?: Identity[] } | null} */
let walk = null;
let lastId = 0;

/** @param {Element} element @param {string} shownName */
function addEntry(element, shownName) {
  /** @type {Entry} */
  const entry = {
    id: ++lastId,
    element: new WeakRef(element),
    identity: null,
    item: null,
    shownName,
    madeAfter: reports,
    reportedIn: 0,
  };
  entries.set(entry.id, entry);
  return entry;
}

/** @param {number} id */
export const entryById = (id) => entries.get(id);

/** The entry that the latest walk bound to this element. @param {Element} element */
export function boundEntry(element) {
  const entry = entryOfNode.get(element);
  return entry?.item?.node === element ? entry : undefined;
}

/** An entry that stays with this exact node, however the node changes. @param {Element} element */
export function pin(element) {
  const entry = pinOfNode.get(element) ?? addEntry(element, "");
  pinOfNode.set(element, entry);
  return entry;
}

/** @param {Element} element @param {Entry} entry */
export const isPinned = (element, entry) => pinOfNode.get(element) === entry;

/** @param {Entry} entry */
function releaseKey(entry) {
  if (entry.identity && entryOfKey.get(entry.identity.key) === entry) entryOfKey.delete(entry.identity.key);
}

/** @param {Entry} entry @param {Identity} identity */
function setIdentity(entry, identity) {
  releaseKey(entry);
  entry.identity = identity;
  if (identity.isUnique) entryOfKey.set(identity.key, entry);
  else entryOfKey.delete(identity.key);
}

/** The controls of the latest walk, and their identities at the same indexes. */
export function currentIdentities() {
  if (!walk) return { controls: [], identities: [], around: null };
  const { controls } = walk.outline;
  if (!walk.identities) {
    const identities = (walk.identities = (walk.around = new Surroundings(walk.outline)).identities());
    controls.forEach(({ entry }, at) =>
      setIdentity(/** @type {Entry} */ (entries.get(entry)), identities[at]),
    );
  }
  return { controls, identities: walk.identities, around: walk.around ?? null };
}

/** The identity, as the agent knows it, of a control of the latest walk. @param {Element} element */
export function identityOfElement(element) {
  const entry = boundEntry(element);
  if (entry) currentIdentities();
  return entry?.identity ?? null;
}

/** @param {Entry} entry @param {Item} item */
function attach(entry, item) {
  const element = /** @type {Element} */ (item.node);
  if (entry.element.deref() !== element) entry.element = new WeakRef(element);
  entry.item = item;
  item.entry = entry.id;
  entryOfNode.set(element, entry);
  bound.push(entry);
}

/** @param {Outline} outline @param {Report | null} report */
function rebind(outline, report) {
  const { around: former } = currentIdentities();
  const action = report?.action ?? null;
  const wentElsewhere =
    former && (former.outline.route !== outline.route || former.outline.title !== outline.title);
  if (action?.item && wentElsewhere) former.menus.prove(action.item);
  const previous = bound;
  for (const entry of bound) entry.item = null;
  bound = [];
  const around = new Surroundings(outline);
  const identities = around.identities();
  const matching = new Matching(around, identities, { action, reports, entryOfKey, attach });
  // Match the refs that the agent may know first, then those made since the last report, then any that come back.
  matching.run(reported, ({ reportedIn }) => reportedIn === reports);
  const returning = outline.controls.flatMap(({ node, entry }) =>
    entry ? [] : (entryOfNode.get(node) ?? []),
  );
  matching.run(
    [...new Set([...previous.filter(({ reportedIn }) => reportedIn !== reports), ...returning])],
    () => true,
  );
  outline.controls.forEach((item, place) => {
    if (!item.entry)
      attach(
        Object.assign(addEntry(/** @type {Element} */ (item.node), item.name), {
          isLate: report !== null && !action,
        }),
        item,
      );
    const [entry, now] = [/** @type {Entry} */ (entries.get(item.entry)), identities[place]];
    const was = entry.identity;
    if (now.isInPopup) now.opener = was?.opener ?? action?.record;
    // A route often changes before its content does.
    const awaitsContent = was && !report?.isSeen && was.pageText === now.pageText;
    if (!was || report?.isSeen || action)
      setIdentity(entry, awaitsContent ? { ...now, route: was.route } : now);
    else if (report) Object.assign(was, { holder: now.holder, list: now.list });
  });
  walk = { outline, around, identities };
  forgetOldest();
}

/** @param {Outline} outline @param {Report | null} report Null for a walk that only the script reads. */
export function bindRefs(outline, report) {
  if (walk) rebind(outline, report);
  else {
    for (const item of outline.controls)
      attach(addEntry(/** @type {Element} */ (item.node), item.name), item);
    walk = { outline };
  }
  if (!report) return;
  reports++;
  reported = bound;
  for (const entry of bound) {
    entry.reportedIn = reports;
    if (report.isSeen || report.action) entry.shownName = entry.item?.name ?? "";
  }
}

function forgetOldest() {
  let excess = entries.size - bound.length - LOST_LIMIT;
  for (const entry of entries.values()) {
    if (excess <= 0) return;
    if (entry.item) continue;
    entries.delete(entry.id);
    releaseKey(entry);
    const element = entry.element.deref();
    if (element && entryOfNode.get(element) === entry) entryOfNode.delete(element);
    if (element && pinOfNode.get(element) === entry) pinOfNode.delete(element);
    excess--;
  }
}
