// Not part of the bundle: this runs in each new document while a loaded state has session storage for a tab to come.

/** @param {Record<string, {name: string, value: string}[]> | null} byOrigin */
export function setSessionItems(byOrigin) {
  if (top === self)
    for (const { name, value } of byOrigin?.[origin] ?? []) sessionStorage.setItem(name, value);
}
