// A view's address, such as `#/run?project=shop&run=20270104-080000-000-1`.

/** @typedef {Record<string, string | undefined>} Params */
/** @typedef {Record<string, string | number | null | undefined>} GivenParams */

/** @param {string} view @param {GivenParams} params */
export function route(view, params = {}) {
  const given = Object.entries(params).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${view}${query && "?"}${query}`;
}

/** @returns {{ name: string, params: Params }} */
export function currentAddress() {
  const { pathname, searchParams } = new URL(location.hash.slice(1).replace(/^\/*/, "/"), location.origin);
  return { name: pathname.slice(1), params: Object.fromEntries(searchParams) };
}

/** @param {string} view @param {GivenParams} params */
export const go = (view, params) => location.assign(route(view, params));

/** Changes the view's address, and adds no step to the browser's history. @param {GivenParams} changed */
export function setParams(changed) {
  const { name, params } = currentAddress();
  history.replaceState(history.state, "", route(name, { ...params, ...changed }));
  dispatchEvent(new Event("hashchange"));
}
