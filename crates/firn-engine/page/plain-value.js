// Not part of the bundle: `eval` runs this in the page's own world, where any built-in may have been replaced.

/**
 * Turns the result of the user's code into plain data, calling it first if it is a function. A large result comes as the
 * start of its JSON, with the size of the whole.
 * @param {number} limit How many characters of JSON are wanted.
 * @param {unknown} result
 * @param {Element[]} elements
 */
export async function plainValue(limit, result, ...elements) {
  const MAX_DEPTH = 40;
  const LARGEST_PLAIN = 100_000;
  let size = 0;
  /**
   * @param {any} value
   * @param {unknown[]} parents
   * @returns {unknown}
   */
  const convert = (value, parents) => {
    size += typeof value === "string" ? value.length + 1 : 1;
    if (typeof value === "number") return isFinite(value) ? value : `${value}`;
    if (typeof value === "bigint" || typeof value === "symbol") return value.toString();
    if (typeof value === "function") return `[function ${value.name}]`;
    if (value === null || typeof value !== "object") return value;
    if (parents.indexOf(value) >= 0) return "[circular]";
    if (parents.length >= MAX_DEPTH) return "[too deep]";
    if (value === value.window) return "[window]";
    if (value instanceof Node)
      return `<${value.nodeName.toLowerCase()}${value instanceof Element && value.id ? `#${value.id}` : ""}>`;
    if (value instanceof Error || value instanceof RegExp) return `${value}`;
    const path = [...parents, value];
    if (typeof value[Symbol.iterator] === "function") return [...value].map((item) => convert(item, path));
    if (typeof value.toJSON === "function") return convert(value.toJSON(), path);
    /** @type {Record<string, unknown>} */
    const copy = {};
    for (const key in value) if (typeof value[key] !== "function") copy[key] = convert(value[key], path);
    return copy;
  };
  const value = convert(await (typeof result === "function" ? result(...elements) : result), []);
  if (size <= LARGEST_PLAIN) return { value };
  const json = JSON.stringify(value);
  return {
    json: json.slice(0, limit),
    dropped: json.length > limit ? new Blob([json.slice(limit)]).size : 0,
  };
}
