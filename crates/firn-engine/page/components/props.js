// Turns a component's props into small, plain JSON.

import { firstString, ownValue, stemOf, tagNameOf } from "./reading.js";

/** @import { Internal } from "./types.js" */

const PROP_LIMITS = { keys: 20, depth: 2, items: 5, string: 200, bytes: 1500 };
/** Stands for a value that only running the app's code would give. */
export const NOT_READ = "(not read)";

/** The name of a React or Vue component type. @param {Internal} type @returns {string | undefined} */
export function typeName(type) {
  if (typeof type === "string") return type;
  if (typeof type === "symbol")
    return /^(react\.fragment|v-fgt)$/.test(`${type.description}`) ? "Fragment" : undefined;
  if (!type) return undefined;
  const file = firstString(type, "__file");
  const name = firstString(type, "displayName", "name", "__name") ?? (file && stemOf(file));
  // React Refresh's `_c` variables lend their names to anonymous functions.
  if (name && !/^_c\d*$/.test(name)) return name;
  return ownValue(type, "$$typeof") && typeName(ownValue(type, "render") ?? ownValue(type, "type"));
}

/** A short text for an object whose properties say little. @param {Internal} value */
function labelOf(value) {
  const isElement = /element$/.test(ownValue(value, "$$typeof")?.description);
  if (isElement || ownValue(value, "__v_isVNode"))
    return `<${typeName(ownValue(value, "type")) ?? "Anonymous"}>`;
  try {
    if (value instanceof Element) return `<${tagNameOf(value)}>`;
    if (value instanceof Date) return Date.prototype.toISOString.call(value);
    for (const type of [Map, Set])
      if (value instanceof type) return `${type.name}(${Reflect.get(type.prototype, "size", value)})`;
  } catch {
    // A proxy of one of these, or an invalid date.
    return classNameOf(value);
  }
  const isOpaque = [EventTarget, Promise, RegExp, URL, Blob].some((type) => value instanceof type);
  return isOpaque || ArrayBuffer.isView(value) ? classNameOf(value) : undefined;
}

/** @param {object} value */
const classNameOf = (value) =>
  firstString(ownValue(Object.getPrototypeOf(value), "constructor"), "name") ?? "Object";

/** @param {Internal} object @param {string} key */
function storedValue(object, key) {
  const descriptor = Object.getOwnPropertyDescriptor(object, key);
  const value = descriptor?.get ? NOT_READ : descriptor?.value;
  if (typeof value !== "object" || !ownValue(value, "__v_isRef")) return value;
  // A computed or custom ref of Vue has no `_rawValue`, and its cached value may be outdated.
  return Object.hasOwn(value, "_rawValue") ? ownValue(value, "_rawValue") : NOT_READ;
}

/** @param {string} text @param {number} length */
const cutTo = (text, length) => (text.length > length ? text.slice(0, length) + "…" : text).toWellFormed();

/** @param {Internal} value @param {typeof PROP_LIMITS} limits @param {object[]} outer @returns {Internal} */
function plainProp(value, limits, outer) {
  if (typeof value === "string") return cutTo(value, limits.string);
  if (typeof value === "function")
    return cutTo(`ƒ ${firstString(value, "name") ?? ""}`.trim(), limits.string);
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (typeof value !== "object") return cutTo(String(value), limits.string);
  if (outer.includes(value)) return "(circular)";
  const label = outer.length ? labelOf(value) : undefined;
  if (label) return label;

  const plainAt = (/** @type {string} */ key) =>
    plainProp(storedValue(value, key), limits, [...outer, value]);
  if (Array.isArray(value)) {
    if (value.length && outer.length > limits.depth) return `Array(${value.length})`;
    const items = Array.from({ length: Math.min(value.length, limits.items) }, (_, index) =>
      plainAt(`${index}`),
    );
    return value.length > items.length ? [...items, `… ${value.length - items.length} more`] : items;
  }
  if (outer.length > limits.depth) return "{…}";
  const keys = Object.keys(value).filter((key) => storedValue(value, key) !== undefined);
  const entries = keys.slice(0, limits.keys).map((key) => [cutTo(key, 60), plainAt(key)]);
  if (keys.length > entries.length) entries.push(["…", `${keys.length - entries.length} more`]);
  return Object.fromEntries(entries);
}

/** Shows less of each value until all fit. @param {Internal} props @returns {object | null} */
export function plainProps(props) {
  if (!props || typeof props !== "object") return null;
  let plain = null;
  for (const tighter of [
    {},
    { depth: 1 },
    { depth: 1, string: 60 },
    { depth: 0, string: 40 },
    { depth: 0, string: 20, keys: 8 },
  ]) {
    try {
      plain = plainProp(props, { ...PROP_LIMITS, ...tighter }, []);
    } catch {
      // A revoked proxy or a window of another origin, which less depth may avoid.
      continue;
    }
    if (new TextEncoder().encode(JSON.stringify(plain)).length <= PROP_LIMITS.bytes) break;
  }
  return plain;
}
