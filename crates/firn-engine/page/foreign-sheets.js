// The rules of style sheets from other origins. No script may read those, so the engine is asked for their text.

/** By URL. Null until the text has come, and for good if it cannot be had. @type {Map<string, CSSRuleList | null>} */
const sheetCopies = new Map();

/** The sheet's rules, or else null. @param {CSSStyleSheet} sheet */
export function rulesOf(sheet) {
  try {
    return sheet.cssRules;
  } catch {
    const url = String(sheet.href);
    if (!sheetCopies.has(url)) globalThis.firnTell(`sheet ${url}`);
    return sheetCopies.set(url, sheetCopies.get(url) ?? null).get(url) ?? null;
  }
}

/** @param {string} url @param {string} text */
export function copySheet(url, text) {
  // A sheet that a script makes leaves out its imports.
  if (/@import/i.test(text)) return;
  const copy = new CSSStyleSheet();
  copy.replaceSync(text);
  sheetCopies.set(url, copy.cssRules);
}
