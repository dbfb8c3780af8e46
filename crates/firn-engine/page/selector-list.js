// Takes CSS selectors apart, leaving what is inside brackets and strings whole.

const SELECTOR_TOKEN = /\\[0-9a-f]{1,6} ?|\\.|"(?:\\.|[^"\\])*"|::|:?[\w-]+|./gis;

/** The parts of `text` between the separators that no brackets enclose, and those separators. @param {string} text @param {string[]} separators */
function splitOutsideBrackets(text, separators) {
  /** @type {string[][]} */
  const [parts, found] = [[""], []];
  let depth = 0;
  for (const [token] of text.matchAll(SELECTOR_TOKEN)) {
    depth += token === "(" || token === "[" ? 1 : token === ")" || token === "]" ? -1 : 0;
    if (depth === 0 && separators.includes(token)) parts[found.push(token)] = "";
    else parts[parts.length - 1] += token;
  }
  return [parts, found];
}

/** The selectors in a list such as `a, :is(b, c)`. @param {string} list */
export const splitSelectors = (list) =>
  list.includes(",")
    ? splitOutsideBrackets(list, [","])[0].map((selector) => selector.trim())
    : [list.trim()];

/**
 * Takes out of a selector those of the pseudo-classes `states` that no brackets enclose.
 * `before` has each with the selector up to it: `[":hover", "ul li:is(*)"]` for `ul li:hover a`.
 * @param {string} selector @param {string[]} states
 */
export function splitAtStates(selector, states) {
  const [parts, found] = splitOutsideBrackets(selector, states);
  const upTo = (/** @type {number} */ end) => parts.slice(0, end).join(":is(*)");
  return {
    stateless: upTo(parts.length),
    before: found.map((state, at) => [state, `${upTo(at + 1)}:is(*)`]),
  };
}

/** The selector for the element that a pseudo-element belongs to: `a` for `a::before`. @param {string} selector */
export function withoutPseudoElement(selector) {
  if (!selector.includes("::")) return selector;
  const [own, ...pseudoElements] = splitOutsideBrackets(selector, ["::"])[0];
  return pseudoElements.length && /(^|[ >+~])$/.test(own) ? `${own}*` : own;
}
