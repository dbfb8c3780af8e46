// Splits CSS selector lists, ignoring the commas inside brackets and strings.

/** The selectors in a list such as `a, :is(b, c)`. @param {string} list */
export function splitSelectors(list) {
  const selectors = [""];
  let depth = 0;
  for (const [token] of list.matchAll(/\\.|"(?:\\.|[^"\\])*"|[^\\"(),]+|./gs)) {
    depth += token === "(" ? 1 : token === ")" ? -1 : 0;
    if (token === "," && depth === 0) selectors.push("");
    else selectors[selectors.length - 1] += token;
  }
  return selectors.map((selector) => selector.trim());
}
