// The refs of this document. After each walk, every ref is bound to the control that is still the same, or to none.

import { IdentityBuilder } from "./identity-builder.js";
import { confirmMenu } from "./menus.js";
import { RefMatcher } from "./ref-matcher.js";

/** @import { Identity, OwnAction } from "./identity.js" */
/** @import { Item, Outline } from "./outline.js" */

/**
 * @typedef {object} RefEntry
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
 * @property {(Omit<OwnAction, "isOnControl"> & { entry: RefEntry | undefined, menu: Item[] }) | null} action The action that has changed the page since the last report. `menu` is the target with its alike siblings.
 */

/** How many refs whose elements are gone are remembered, in case they come back. */
const LOST_LIMIT = 20_000;

/** @type {Map<number, RefEntry>} */
const entries = new Map();
/** @type {WeakMap<Node, RefEntry>} */
const entryOfNode = new WeakMap();
/** @type {WeakMap<Node, RefEntry>} */
const pinOfNode = new WeakMap();
/** The latest entry with each key that was unique. @type {Map<string, RefEntry>} */
const entryOfKey = new Map();
/** @type {RefEntry[]} */
let bound = [];
/** The entries of the last report. A walk in the middle of an action may have unbound some of them. @type {RefEntry[]} */
let reported = [];
let reports = 0;
/** The latest walk. Its identities are worked out only once they are needed. @type {{ outline: Outline, builder?: IdentityBuilder, identities?: Identity[] } | null} */
let walk = null;
let lastId = 0;

/** @param {Element} element @param {string} shownName */
function addEntry(element, shownName) {
  /** @type {RefEntry} */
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

/** @param {Element} element @param {RefEntry} entry */
export const isPinned = (element, entry) => pinOfNode.get(element) === entry;

/** @param {RefEntry} entry */
function releaseKey(entry) {
  if (entry.identity && entryOfKey.get(entry.identity.key) === entry) entryOfKey.delete(entry.identity.key);
}

/** @param {RefEntry} entry @param {Identity} identity */
function setIdentity(entry, identity) {
  releaseKey(entry);
  entry.identity = identity;
  if (identity.isUnique) entryOfKey.set(identity.key, entry);
  else entryOfKey.delete(identity.key);
}

/** The controls of the latest walk, and their identities at the same indexes. */
export function currentIdentities() {
  if (!walk) return { controls: [], identities: [], builder: null };
  const { controls } = walk.outline;
  if (!walk.identities) {
    const identities = (walk.identities = (walk.builder = new IdentityBuilder(walk.outline)).identities());
    controls.forEach(({ entry }, at) =>
      setIdentity(/** @type {RefEntry} */ (entries.get(entry)), identities[at]),
    );
  }
  return { controls, identities: walk.identities, builder: walk.builder ?? null };
}

/** The identity, as the agent knows it, of a control of the latest walk. @param {Element} element */
export function identityOfElement(element) {
  const entry = boundEntry(element);
  if (entry) currentIdentities();
  return entry?.identity ?? null;
}

/** @param {RefEntry} entry @param {Item} item */
function attach(entry, item) {
  const element = /** @type {Element} */ (item.node);
  if (entry.element.deref() !== element) entry.element = new WeakRef(element);
  entry.item = item;
  item.entry = entry.id;
  entryOfNode.set(element, entry);
  bound.push(entry);
}

/**
 * Binds each kept control to its entry again, if the agent knows it by the very identity that it still has.
 * Returns the indexes of the other controls.
 * @param {IdentityBuilder} builder @param {Identity[]} identities @param {boolean} isLearnt Whether the agent learns of this walk.
 */
function bindUnchanged(builder, identities, isLearnt) {
  const { controls, time } = builder.outline;
  const open = [];
  for (let index = 0; index < controls.length; index++) {
    const item = controls[index];
    const [entry, identity] = [item.entry ? entries.get(item.entry) : undefined, identities[index]];
    if (entry?.identity === identity && entry.reportedIn === reports) {
      entry.item = item;
      bound.push(entry);
      if (!isLearnt) continue;
      identity.time = time;
      identity.pageText = builder.pageText;
    } else {
      item.entry = 0;
      identities[index] = builder.renewed(item);
      open.push(index);
    }
  }
  return open;
}

/** @param {Outline} outline @param {Report | null} report */
function rebind(outline, report) {
  const { builder: former } = currentIdentities();
  const action = report?.action ?? null;
  const wentElsewhere =
    former && (former.outline.route !== outline.route || former.outline.title !== outline.title);
  if (action && wentElsewhere) confirmMenu(action.menu);
  const previous = bound;
  for (const entry of bound) entry.item = null;
  bound = [];
  const builder = new IdentityBuilder(outline);
  const identities = builder.identities();
  const open = bindUnchanged(builder, identities, Boolean(report?.isSeen || action));
  const isBound = (/** @type {Element} */ node) => boundEntry(node) !== undefined;
  const matcher = new RefMatcher(builder, identities, open, { action, reports, entryOfKey, attach, isBound });
  // Match the refs that the agent may know first, then those made since the last report, then any that come back.
  matcher.run(
    reported.filter(({ item }) => !item),
    ({ reportedIn }) => reportedIn === reports,
  );
  const returning = open
    .map((index) => outline.controls[index])
    .flatMap(({ node, entry }) => (entry ? [] : (entryOfNode.get(node) ?? [])));
  matcher.run(
    [...new Set([...previous.filter(({ reportedIn }) => reportedIn !== reports), ...returning])],
    () => true,
  );
  for (const index of open) {
    const item = outline.controls[index];
    if (!item.entry)
      attach(
        Object.assign(addEntry(/** @type {Element} */ (item.node), item.name), {
          isLate: report !== null && !action,
        }),
        item,
      );
    const [entry, now] = [/** @type {RefEntry} */ (entries.get(item.entry)), identities[index]];
    const was = entry.identity;
    if (now.isInPopup) now.opener = was?.opener ?? action?.record;
    // A route often changes before its content does.
    const awaitsContent = was && !report?.isSeen && was.pageText === now.pageText && was.route !== now.route;
    if (!was || report?.isSeen || action)
      setIdentity(entry, awaitsContent ? { ...now, route: was.route } : now);
    else if (report) Object.assign(was, { containerKey: now.containerKey, list: now.list });
  }
  walk = { outline, builder, identities };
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
