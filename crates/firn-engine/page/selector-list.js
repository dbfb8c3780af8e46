// Takes CSS selectors apart, leaving what is inside brackets and strings whole.

const SELECTOR_TOKEN = /\\[0-9a-f]{1,6} ?|\\.|"(?:\\.|[^"\\])*"|::|[\w-]+|./gis;

/** The parts of `text` between the separators that no brackets enclose. @param {string} text @param {string[]} separators */
function splitOutsideBrackets(text, separators) {
  const parts = [""];
  let depth = 0;
  for (const [token] of text.matchAll(SELECTOR_TOKEN)) {
    depth += token === "(" || token === "[" ? 1 : token === ")" || token === "]" ? -1 : 0;
    if (depth === 0 && separators.includes(token)) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return parts;
}

/** The selectors in a list such as `a, :is(b, c)`. @param {string} list */
export const splitSelectors = (list) =>
  list.includes(",") ? splitOutsideBrackets(list, [","]).map((selector) => selector.trim()) : [list.trim()];

/** The compound selectors in a selector: `a.b` and `c` in `a.b > c`. @param {string} selector */
export const compoundsOf = (selector) => splitOutsideBrackets(selector, [" ", ">", "+", "~"]).filter(Boolean);

/** The selector for the element that a pseudo-element belongs to: `a` for `a::before`. @param {string} selector */
export function withoutPseudoElement(selector) {
  if (!selector.includes("::")) return selector;
  const [own, ...pseudoElements] = splitOutsideBrackets(selector, ["::"]);
  return pseudoElements.length && /(^|[ >+~])$/.test(own) ? `${own}*` : own;
}
