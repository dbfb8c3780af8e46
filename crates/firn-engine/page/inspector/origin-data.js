// An origin's local storage and IndexedDB, written out and read back in as Playwright's `storageState` has them.

import { Refusal } from "../resolve.js";
import { readStorage } from "./storage.js";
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

/** The origin's local storage and databases, and those that cannot be copied. @param {string} expected */
export async function exportOrigin(expected) {
  if (origin !== expected) throw new Refusal("PAGE_CHANGED", "the page has left its origin", "try again");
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
  return { origin, localStorage: readStorage(false), ...found };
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

/** Adds the records to the database, which is created or upgraded if need be. @param {DatabaseCopy} copy */
async function importDatabase({ name, version, stores }) {
  const own = (await indexedDB.databases()).find((database) => database.name === name)?.version ?? 0;
  const opening = indexedDB.open(name, Math.max(own, version));
  opening.onupgradeneeded = () => createStores(opening, stores);
  const blocked = new Promise((_, reject) => {
    opening.onblocked = () => reject(new Uncopyable("a tab has an older version of it open"));
  });
  /** @type {IDBDatabase} */
  const database = await Promise.race([resultOf(opening), blocked]);
  try {
    if (stores.some((store) => ![...database.objectStoreNames].includes(store.name)))
      throw new Uncopyable(`the profile has version ${own} of it, with other stores`);
    if (stores.length === 0) return;
    const transaction = database.transaction(database.objectStoreNames, "readwrite");
    const ended = new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
    try {
      for (const { name, records } of stores)
        for (const { key, keyEncoded, value, valueEncoded } of records)
          transaction
            .objectStore(name)
            .put(value ?? decodeValue(valueEncoded), key ?? decodeValue(keyEncoded));
    } catch (error) {
      transaction.abort();
      throw error;
    }
    await ended;
    if (transaction.error) throw transaction.error;
  } finally {
    database.close();
  }
}

/** @param {{localStorage: {name: string, value: string}[], indexedDB?: DatabaseCopy[]}} data */
export async function importOrigin({ localStorage: items, indexedDB: databases = [] }) {
  const refusal = (/** @type {string} */ cause) =>
    new Refusal("VALUE_REJECTED", cause, "close the site's tabs, or save the state again");
  for (const database of databases) {
    await importDatabase(database).catch((error) => {
      // The browser's own message may quote a value.
      const cause =
        error instanceof Uncopyable ? error.message : `the browser finds it invalid (${error.name})`;
      throw refusal(`the IndexedDB database ${JSON.stringify(database.name)} cannot be loaded: ${cause}`);
    });
  }
  try {
    for (const { name, value } of items) localStorage.setItem(name, value);
  } catch {
    throw refusal("its local storage is too large");
  }
}

export async function storageHeld() {
  const databases = await indexedDB.databases();
  return [localStorage.length > 0 && "localStorage", databases.length > 0 && "IndexedDB"].filter(Boolean);
}
