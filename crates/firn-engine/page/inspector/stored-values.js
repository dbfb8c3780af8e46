// The values of IndexedDB as JSON, in the encoding of Playwright's `storageState`. That has no form for a blob or
// a `DataView`, so those get forms of their own.

/** The typed arrays, by their names in the encoding. @type {Record<string, any>} */
const VIEW_TYPES = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};
/** The values that JSON lacks, or that the encoding writes by name. @type {Map<string, unknown>} */
const NAMED_VALUES = new Map(
  Object.entries({ undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 }),
);

export class Uncopyable extends Error {}

/** @param {ArrayBufferLike} buffer */
function bytesAsText(buffer) {
  return btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {string} text */
function textAsBytes(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;
}

/** @param {any} value @param {Map<object, number>} ids The containers met so far. @returns {Promise<any>} */
export async function encodeValue(value, ids = new Map()) {
  for (const [name, named] of NAMED_VALUES) if (Object.is(value, named)) return { v: name };
  if (typeof value === "bigint") return { bi: String(value) };
  if (typeof value !== "object") return value;
  if (ids.has(value)) return { ref: ids.get(value) };
  const type = Object.prototype.toString.call(value).slice(8, -1);
  if (type === "Date") return { d: value.toJSON() ?? "" };
  if (type === "RegExp") return { r: { p: value.source, f: value.flags } };
  if (type === "Error") return { e: { n: value.name, m: value.message, s: value.stack } };
  if (type === "ArrayBuffer") return { ab: { b: bytesAsText(value) } };
  if (value instanceof Blob) {
    const { name, lastModified } = /** @type {File} */ (value);
    return { blob: { b: bytesAsText(await value.arrayBuffer()), type: value.type, name, lastModified } };
  }
  const k = Object.keys(VIEW_TYPES).find((name) => VIEW_TYPES[name].name === type);
  if (ArrayBuffer.isView(value) && (k || type === "DataView")) {
    const b = bytesAsText(value.buffer.slice(value.byteOffset, value.byteOffset + value.byteLength));
    return k ? { ta: { b, k } } : { view: { b } };
  }
  const form = { Array: "a", Set: "s", Map: "m", Object: "o" }[type];
  if (!form) throw new Uncopyable(`it holds a value of the type ${type}, which cannot be copied`);
  const id = ids.size + 1;
  ids.set(value, id);
  const members = [];
  // One after the other, so that a container is written before any reference to it.
  for (const member of form === "o" ? Object.entries(value) : value) {
    const isPair = form === "o" || form === "m";
    members.push(
      isPair
        ? { k: await encodeValue(member[0], ids), v: await encodeValue(member[1], ids) }
        : await encodeValue(member, ids),
    );
  }
  return { [form]: members, id };
}

/** @param {any} encoded @param {Map<number, object>} containers @returns {any} */
export function decodeValue(encoded, containers = new Map()) {
  if (typeof encoded !== "object" || encoded === null) return encoded;
  const decode = (/** @type {any} */ inner) => decodeValue(inner, containers);
  /** @template {object} T @param {T} container @param {any[]} members @param {(container: T, member: any) => unknown} add */
  const filled = (container, members, add) => {
    containers.set(encoded.id, container);
    for (const member of members) add(container, member);
    return container;
  };
  const asOwn = { enumerable: true, writable: true, configurable: true };
  /** @type {Record<string, (content: any) => unknown>} */
  const makers = {
    v: (name) => NAMED_VALUES.get(name),
    bi: BigInt,
    ref: (id) => containers.get(id),
    d: (text) => new Date(text),
    r: ({ p, f }) => new RegExp(p, f),
    e: ({ n, m, s }) => Object.assign(new Error(m), { name: n, stack: s }),
    ab: ({ b }) => textAsBytes(b),
    ta: ({ b, k }) => new VIEW_TYPES[k](textAsBytes(b)),
    view: ({ b }) => new DataView(textAsBytes(b)),
    blob: ({ b, name, ...about }) =>
      name === undefined ? new Blob([textAsBytes(b)], about) : new File([textAsBytes(b)], name, about),
    a: (items) => filled(/** @type {unknown[]} */ ([]), items, (array, item) => array.push(decode(item))),
    s: (items) => filled(new Set(), items, (set, item) => set.add(decode(item))),
    m: (pairs) => filled(new Map(), pairs, (map, { k, v }) => map.set(decode(k), decode(v))),
    o: (pairs) =>
      filled({}, pairs, (object, { k, v }) =>
        Object.defineProperty(object, k, { ...asOwn, value: decode(v) }),
      ),
  };
  const form = Object.keys(encoded).find((name) => Object.hasOwn(makers, name));
  if (!form) throw new Uncopyable("a value is in an unknown encoding");
  return makers[form](encoded[form]);
}
