// The refs of this document. After each walk, every ref is bound to the element that has its meaning, or to none.

import { Surroundings } from "./context.js";
import { Meaning, stillMeans, survivesOwnAction } from "./meaning.js";

/** @import { Item, Outline } from "./outline.js" */

/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {WeakRef<Element>} element
 * @property {Meaning | null} meaning Null for an element that a locator or a refusal named, which stands for itself.
 * @property {Item | null} item Where the latest walk found it.
 * @property {string} shownName Its name when the agent last saw it.
 * @property {boolean} rebuilt Whether it moved to another node since then.
 * @property {boolean} ticked Whether a clock around it moved since then.
 */

/** How many refs whose elements are gone are remembered, in case they come back. */
const LOST_LIMIT = 20_000;

/** @type {Map<number, Entry>} */
const entries = new Map();
/** @type {WeakMap<Node, Entry>} */
const entryOfNode = new WeakMap();
/** @type {WeakMap<Node, Entry>} */
const pinOfNode = new WeakMap();
/** The latest entry with each unique meaning. @type {Map<string, Entry>} */
const entryOfKey = new Map();
/** @type {Entry[]} */
let bound = [];
/** The first walk, whose meanings are worked out only when there is a second one to compare. @type {Outline | null} */
let unread = null;
let lastId = 0;

/** @param {Element} element @param {string} shownName */
function addEntry(element, shownName) {
  /** @type {Entry} */
  const entry = {
    id: ++lastId,
    element: new WeakRef(element),
    meaning: null,
    item: null,
    shownName,
    rebuilt: false,
    ticked: false,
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

/** An entry for this very node, whatever it comes to mean. @param {Element} element */
export function pin(element) {
  const entry = pinOfNode.get(element) ?? addEntry(element, "");
  pinOfNode.set(element, entry);
  return entry;
}

/** @param {Element} element @param {Entry} entry */
export const isPinned = (element, entry) => pinOfNode.get(element) === entry;

/** @param {Outline} outline */
function readMeanings(outline) {
  const around = new Surroundings(outline);
  const meanings = outline.controls.map((item) => new Meaning(item, around));
  const countKeys = () => {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const { key } of meanings) counts.set(key, (counts.get(key) ?? 0) + 1);
    return counts;
  };
  // Rows that differ only in a time of day are told apart by it.
  const withClocksIgnored = countKeys();
  const alike = meanings.filter(({ key }) => withClocksIgnored.get(key) !== 1);
  for (const meaning of alike) if (meaning.key.includes("⏱")) meaning.key += meaning.wording;
  const counts = alike.length ? countKeys() : withClocksIgnored;
  for (const meaning of meanings) meaning.unique = counts.get(meaning.key) === 1;
  return { around, meanings, alike: new Set(alike) };
}

/** @param {Entry} entry @param {Meaning} meaning */
function setMeaning(entry, meaning) {
  if (entry.meaning && entryOfKey.get(entry.meaning.key) === entry) entryOfKey.delete(entry.meaning.key);
  entry.meaning = meaning;
  if (meaning.unique) entryOfKey.set(meaning.key, entry);
  else entryOfKey.delete(meaning.key);
}

/** @param {Entry} entry @param {Item} item */
function attach(entry, item) {
  const element = /** @type {Element} */ (item.node);
  if (entry.element.deref() !== element)
    Object.assign(entry, { element: new WeakRef(element), rebuilt: true });
  entry.item = item;
  item.entry = entry.id;
  entryOfNode.set(element, entry);
  bound.push(entry);
}

/**
 * @param {Outline} outline
 * @param {{ actedOn: Element | null } | null} ownAction Given if the changes since the last walk come from our action.
 */
export function bindRefs(outline, ownAction) {
  const { controls } = outline;
  const newEntry = (/** @type {Item} */ item) => addEntry(/** @type {Element} */ (item.node), item.name);
  if (bound.length === 0 && entryOfKey.size === 0 && !unread) {
    for (const item of controls) attach(newEntry(item), item);
    unread = outline;
    return;
  }
  if (unread) readMeanings(unread).meanings.forEach((meaning, index) => setMeaning(bound[index], meaning));
  unread = null;

  const previous = new Set(bound);
  for (const entry of bound) entry.item = null;
  bound = [];
  const { around, meanings, alike } = readMeanings(outline);
  const nodes = new Set(controls.map(({ node }) => node));
  const titleKey = (/** @type {Meaning | null} */ was) => `${was?.role}\n${was?.name}\n${was?.title}`;
  /** @type {Map<string, Entry[]> | undefined} */
  let byTitle;
  const titleWasUnique = (/** @type {Meaning} */ was) =>
    (byTitle ??= Map.groupBy(previous, ({ meaning }) => titleKey(meaning))).get(titleKey(was))?.length === 1;

  /** Binds each item that is still free to the entry that `choose` gives. @param {(item: Item, now: Meaning) => Entry | undefined} choose */
  const pass = (choose) =>
    controls.forEach((item, index) => {
      const entry = item.entry ? undefined : choose(item, meanings[index]);
      if (!entry || entry.item) return;
      entry.ticked ||=
        entry.meaning !== null &&
        entry.meaning.key === meanings[index].key &&
        entry.meaning.wording !== meanings[index].wording &&
        entry.meaning.key.includes("⏱");
      attach(entry, item);
    });

  // The same node with the same meaning.
  pass((item, now) => {
    const entry = entryOfNode.get(item.node);
    const was = entry?.meaning;
    return was?.key === now.key && was.route === now.route && was.ticksInto(now) ? entry : undefined;
  });
  // Another node with the meaning, if there is exactly one and the old node is gone or reused, not just hidden.
  pass((item, now) => {
    const entry = now.unique ? entryOfKey.get(now.key) : undefined;
    const old = entry?.element.deref();
    const vacated = !old?.isConnected || nodes.has(old);
    const was = entry?.meaning;
    const fits = was?.setting === now.setting && was.ticksInto(now) && !was.isLeftBehindBy(now);
    return vacated && fits ? entry : undefined;
  });
  // The same node, changed in ways that do not matter.
  /** @type {[Entry, Meaning][]} */
  const followed = [];
  pass((item, now) => {
    const entry = entryOfNode.get(item.node);
    if (!entry?.meaning || entry.item) return undefined;
    if (
      ownAction &&
      previous.has(entry) &&
      survivesOwnAction(entry.meaning, item, around, ownAction.actedOn, titleWasUnique)
    ) {
      followed.push([entry, now]);
      return entry;
    }
    return stillMeans(entry.meaning, item, alike.has(now), around) ? entry : undefined;
  });
  for (const [entry, now] of followed) setMeaning(entry, now);
  pass((item, now) => {
    const entry = newEntry(item);
    setMeaning(entry, now);
    return entry;
  });
  forgetOldest();
}

function forgetOldest() {
  let excess = entries.size - bound.length - LOST_LIMIT;
  for (const entry of entries.values()) {
    if (excess <= 0) return;
    if (entry.item) continue;
    entries.delete(entry.id);
    if (entry.meaning && entryOfKey.get(entry.meaning.key) === entry) entryOfKey.delete(entry.meaning.key);
    const element = entry.element.deref();
    if (element && entryOfNode.get(element) === entry) entryOfNode.delete(element);
    if (element && pinOfNode.get(element) === entry) pinOfNode.delete(element);
    excess--;
  }
}

/** Notes that the agent has now seen the entry as it is. @param {Entry} entry */
export function markSeen(entry) {
  entry.shownName = entry.item?.name ?? entry.shownName;
  entry.rebuilt = entry.ticked = false;
}

export function markAllSeen() {
  bound.forEach(markSeen);
}
