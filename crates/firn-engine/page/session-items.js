// Not part of the bundle: this runs in each new document while a loaded state has session storage for a tab to come.

/** @param {Record<string, {name: string, value: string}[]> | null} byOrigin */
export function setSessionItems(byOrigin) {
  // The marker is that of `inspector/surrogates.js`.
  const items = JSON.parse(JSON.stringify(byOrigin?.[origin] ?? []).replaceAll("\u{10fffd}", "\\u"));
  if (top === self) for (const { name, value } of items) sessionStorage.setItem(name, value);
}
