// An origin's local storage and IndexedDB, written out as JSON and read back in.

import { Refusal } from "../resolve.js";

const LARGEST_COPY = 20_000_000;
const SHARE_HINT = 'add "state": "shared" to the test, which then uses the profile itself';

/** @typedef {{name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean}} IndexCopy */
/** @typedef {{name: string, keyPath: string | string[] | null, autoIncrement: boolean, indexes: IndexCopy[], records: any[]}} StoreCopy */
/** @typedef {{name: string, version: number, stores: StoreCopy[]}} DatabaseCopy */

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {ArrayBufferLike} buffer */
function bytesAsText(buffer) {
  return btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {string} text */
function textAsBytes(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;
}

/** Encodes a value as JSON. A type that JSON lacks becomes an array that begins with the type's name. @param {any} value @param {object[]} around @returns {Promise<any>} */
async function packValue(value, around = []) {
  if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
  if (typeof value !== "object") return [typeof value, String(value)];
  const type = Object.prototype.toString.call(value).slice(8, -1);
  const each = (/** @type {Iterable<any>} */ items) =>
    Promise.all(Array.from(items, (item) => packValue(item, [...around, value])));
  if (!around.includes(value)) {
    if (type === "Object") return [type, await each(Object.entries(value))];
    if (["Array", "Map", "Set"].includes(type)) return [type, await each(value)];
    if (type === "Date") return [type, value.getTime()];
    if (type === "RegExp") return [type, value.source, value.flags];
    if (type === "ArrayBuffer") return [type, bytesAsText(value)];
    if (ArrayBuffer.isView(value))
      return [
        "View",
        bytesAsText(value.buffer.slice(value.byteOffset, value.byteOffset + value.byteLength)),
        type,
      ];
    if (value instanceof Blob)
      return [type, bytesAsText(await value.arrayBuffer()), value.type, /** @type {File} */ (value).name];
  }
  throw new Refusal(
    "UNSUPPORTED",
    "its IndexedDB holds a value of the type {} that cannot be copied",
    SHARE_HINT,
    { parts: [type] },
  );
}

/** @param {any} packed @returns {any} */
function unpackValue(packed) {
  if (!Array.isArray(packed)) return packed;
  const [type, content, detail, name] = packed;
  /** @type {Record<string, () => unknown>} */
  const makers = {
    undefined: () => undefined,
    number: () => Number(content),
    bigint: () => BigInt(content),
    Object: () => Object.fromEntries(content.map(unpackValue)),
    Array: () => content.map(unpackValue),
    Map: () => new Map(content.map(unpackValue)),
    Set: () => new Set(content.map(unpackValue)),
    Date: () => new Date(content ?? NaN),
    RegExp: () => new RegExp(content, detail),
    ArrayBuffer: () => textAsBytes(content),
    View: () => new /** @type {any} */ (globalThis)[detail](textAsBytes(content)),
    Blob: () => new Blob([textAsBytes(content)], { type: detail }),
    File: () => new File([textAsBytes(content)], name, { type: detail }),
  };
  return makers[type]();
}

/** @param {IDBDatabase} database @param {string} name @returns {Promise<StoreCopy>} */
async function exportStore(database, name) {
  const store = database.transaction(name).objectStore(name);
  const indexes = Array.from(store.indexNames, (index) => {
    const { keyPath, unique, multiEntry } = store.index(index);
    return { name: index, keyPath, unique, multiEntry };
  });
  const { keyPath, autoIncrement } = store;
  const [keys, values] = await Promise.all([resultOf(store.getAllKeys()), resultOf(store.getAll())]);
  const records = await Promise.all(keys.map((key, at) => packValue([key, values[at]])));
  return { name, keyPath, autoIncrement, indexes, records };
}

/** The origin's local storage and databases, or null if both are empty. @param {string} expected */
export async function exportOrigin(expected) {
  if (origin !== expected) throw new Refusal("PAGE_CHANGED", "the page has left its origin", "try again");
  const items = Array.from({ length: localStorage.length }, (_, at) => localStorage.key(at) ?? "")
    .sort()
    .map((name) => [name, localStorage.getItem(name)]);
  /** @type {DatabaseCopy[]} */
  const databases = [];
  for (const { name = "" } of await indexedDB.databases()) {
    const database = await resultOf(indexedDB.open(name));
    const exporting = Promise.all(
      Array.from(database.objectStoreNames, (store) => exportStore(database, store)),
    );
    databases.push({
      name,
      version: database.version,
      stores: await exporting.finally(() => database.close()),
    });
  }
  if (JSON.stringify([items, databases]).length > LARGEST_COPY)
    throw new Refusal("UNSUPPORTED", "its storage is over 20 MB, too much to copy", SHARE_HINT);
  return items.length + databases.length > 0 ? { items, databases } : null;
}

/** @param {{items: [string, string][], databases: DatabaseCopy[]}} data */
export async function importOrigin({ items, databases }) {
  for (const [name, value] of items) localStorage.setItem(name, value);
  for (const { name, version, stores } of databases) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name, keyPath, autoIncrement, indexes, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        for (const [key, value] of records.map(unpackValue))
          store.put(value, keyPath === null ? key : undefined);
      }
    };
    (await resultOf(opening)).close();
  }
}

export async function storageHeld() {
  const databases = await indexedDB.databases();
  return [localStorage.length > 0 && "localStorage", databases.length > 0 && "IndexedDB"].filter(Boolean);
}
