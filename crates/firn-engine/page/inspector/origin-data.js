// An origin's local storage and IndexedDB, written out and read back in as Playwright's `storageState` has them.

import { Refusal } from "../resolve.js";
import { readStorage } from "./storage.js";
import { withMarkers, withoutMarkers } from "./surrogates.js";
import { Uncopyable, decodeValue, encodeValue } from "./stored-values.js";

const LARGEST_COPY = 20_000_000;

/** @typedef {{keyPath?: string, keyPathArray?: string[]}} Keyed */
/** @typedef {Keyed & {name: string, unique: boolean, multiEntry: boolean}} IndexCopy */
/** @typedef {{key?: any, keyEncoded?: any, value?: any, valueEncoded?: any}} RecordCopy */
/** @typedef {Keyed & {name: string, autoIncrement: boolean, indexes: IndexCopy[], records: RecordCopy[]}} StoreCopy */
/** @typedef {{name: string, version: number, stores: StoreCopy[]}} DatabaseCopy */

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {IDBObjectStore | IDBIndex} keyed @returns {Keyed} */
const keyPathCopy = ({ keyPath }) =>
  Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined };

/** How many records are read at once, so that a large database is given up early. */
const RECORDS_AT_ONCE = 200;

/** @param {IDBDatabase} database @param {string} name @param {{left: number}} room @returns {Promise<StoreCopy>} */
async function exportStore(database, name, room) {
  const open = () => database.transaction(name).objectStore(name);
  const store = open();
  const indexes = Array.from(store.indexNames, (index) => store.index(index)).map((index) => ({
    name: index.name,
    ...keyPathCopy(index),
    multiEntry: index.multiEntry,
    unique: index.unique,
  }));
  /** @type {RecordCopy[]} */
  const records = [];
  /** @type {IDBKeyRange | null} */
  let rest = null;
  do {
    const reading = open();
    /** @type {[IDBValidKey[], any[]]} */
    const [keys, values] = await Promise.all([
      resultOf(reading.getAllKeys(rest, RECORDS_AT_ONCE)),
      resultOf(reading.getAll(rest, RECORDS_AT_ONCE)),
    ]);
    for (const [at, key] of keys.entries()) {
      const keyEncoded = store.keyPath === null ? await encodeValue(key) : undefined;
      records.push({ keyEncoded, valueEncoded: await encodeValue(values[at]) });
      room.left -= JSON.stringify(records.at(-1)).length;
      if (room.left < 0) throw new Uncopyable("the origin's storage is over 20 MB, too much to copy");
    }
    rest = keys.length === RECORDS_AT_ONCE ? IDBKeyRange.lowerBound(keys.at(-1), true) : null;
  } while (rest);
  return { name, autoIncrement: store.autoIncrement, ...keyPathCopy(store), indexes, records };
}

/** @param {string} expected */
function requireOrigin(expected) {
  if (origin !== expected) throw new Refusal("PAGE_CHANGED", "the page has left its origin", "try again");
}

/** The origin's local storage and databases, and those that cannot be copied. @param {string} expected */
export async function exportOrigin(expected) {
  requireOrigin(expected);
  /** @type {{indexedDB: DatabaseCopy[], leftOut: {name: string, cause: string}[]}} */
  const found = { indexedDB: [], leftOut: [] };
  let left = LARGEST_COPY;
  for (const { name = "" } of await indexedDB.databases()) {
    const [database, room] = [await resultOf(indexedDB.open(name)), { left }];
    try {
      const stores = [];
      for (const store of database.objectStoreNames) stores.push(await exportStore(database, store, room));
      found.indexedDB.push({ name, version: database.version, stores });
      left = room.left;
    } catch (error) {
      if (!(error instanceof Uncopyable)) throw error;
      found.leftOut.push({ name, cause: error.message });
    } finally {
      database.close();
    }
  }
  return withMarkers({ origin, localStorage: readStorage(false), ...found });
}

/** Creates the stores and indexes that the database lacks. @param {IDBOpenDBRequest} opening @param {StoreCopy[]} stores */
function createStores({ result: database, transaction }, stores) {
  for (const { name, keyPath, keyPathArray, autoIncrement, indexes } of stores) {
    const store = [...database.objectStoreNames].includes(name)
      ? /** @type {IDBTransaction} */ (transaction).objectStore(name)
      : database.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
    for (const index of indexes.filter((index) => ![...store.indexNames].includes(index.name)))
      store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
  }
}

/**
 * Adds the records, and settles once all are written. A trial then aborts the transaction.
 * @param {IDBTransaction} transaction @param {StoreCopy[]} stores @param {boolean} isTrial
 */
async function putRecords(transaction, stores, isTrial) {
  const ended = new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
  try {
    const requests = stores.flatMap(({ name, records }) =>
      records.map(({ key, keyEncoded, value, valueEncoded }) =>
        transaction.objectStore(name).put(value ?? decodeValue(valueEncoded), key ?? decodeValue(keyEncoded)),
      ),
    );
    const last = requests.at(-1);
    if (isTrial && last) last.onsuccess = () => transaction.abort();
    else if (isTrial) transaction.abort();
  } catch (error) {
    transaction.abort();
    throw error;
  }
  await ended;
  if (transaction.error) throw transaction.error;
}

/** Adds the records to the database, which is created or upgraded if need be. @param {DatabaseCopy} copy @param {boolean} isTrial */
async function importDatabase({ name, version, stores }, isTrial) {
  const own = (await indexedDB.databases()).find((database) => database.name === name)?.version ?? 0;
  const opening = indexedDB.open(name, Math.max(own, version));
  if (own < version) {
    return new Promise((resolve, reject) => {
      opening.onblocked = () => reject(new Uncopyable("a tab has an older version of it open; close that"));
      opening.onerror = () => reject(opening.error);
      opening.onupgradeneeded = () => {
        opening.onerror = null;
        opening.onsuccess = () => opening.result.close();
        const transaction = /** @type {IDBTransaction} */ (opening.transaction);
        try {
          createStores(opening, stores);
          resolve(putRecords(transaction, stores, isTrial));
        } catch (error) {
          transaction.abort();
          reject(error);
        }
      };
    });
  }
  const database = await resultOf(opening);
  try {
    const names = [...database.objectStoreNames];
    if (stores.some((store) => !names.includes(store.name)))
      throw new Uncopyable(`the profile has version ${own} of it, with other stores`);
    if (stores.length > 0) await putRecords(database.transaction(names, "readwrite"), stores, isTrial);
  } finally {
    database.close();
  }
}

/** What the browser's errors mean here. Their own messages may quote a value. @type {Record<string, string>} */
const FAULTS = {
  ConstraintError: "a record is not unique in one of its indexes",
  DataError: "a record does not have the key that its store wants",
  QuotaExceededError: "it is too large",
};

/** @typedef {{name: string, value: string}[]} Items */

/** @param {string} cause */
const loadRefusal = (cause) =>
  new Refusal(
    "VALUE_REJECTED",
    cause,
    "save the state again, or load it into a profile that has no data of the site",
  );

/** @param {Storage} area @param {Items} items @param {boolean} isTrial */
function setItems(area, items, isTrial) {
  const former = items.map(({ name }) => ({ name, value: area.getItem(name) }));
  try {
    for (const { name, value } of items) area.setItem(name, value);
  } catch {
    throw loadRefusal("its items do not fit into the storage");
  } finally {
    for (const { name } of isTrial ? former : []) area.removeItem(name);
    for (const { name, value } of isTrial ? former : []) if (value !== null) area.setItem(name, value);
  }
}

/**
 * A trial only finds out whether the data can be added, and undoes it all.
 * @param {{localStorage: Items, sessionStorage?: Items, indexedDB?: DatabaseCopy[]}} marked
 */
export async function importOrigin(marked, isTrial = false) {
  const data = withoutMarkers(marked);
  for (const database of data.indexedDB ?? []) {
    await importDatabase(database, isTrial).catch((error) => {
      const cause = error instanceof Uncopyable ? error.message : (FAULTS[error.name] ?? "it is not valid");
      throw loadRefusal(`the IndexedDB database ${JSON.stringify(database.name)} cannot be loaded: ${cause}`);
    });
  }
  if (isTrial) setItems(sessionStorage, data.sessionStorage ?? [], true);
  setItems(localStorage, data.localStorage, isTrial);
}

/** The origin and its session storage, or null in a page that has none. */
export const exportSession = () => (origin === "null" ? null : withMarkers([origin, readStorage(true)]));

/** @param {string} expected @param {Items} items */
export function importSession(expected, items) {
  requireOrigin(expected);
  setItems(sessionStorage, withoutMarkers(items), false);
}

export async function storageHeld() {
  const databases = await indexedDB.databases();
  return [localStorage.length > 0 && "localStorage", databases.length > 0 && "IndexedDB"].filter(Boolean);
}
