// Calls to the server. The login lives only here, so it ends with the page.

/** @type {Record<string, string>} */
let credentials = {};

/** @param {string} name @param {object} args @returns {Promise<any>} */
export async function call(name, args = {}) {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: credentials,
    body: JSON.stringify(args),
  }).catch(() => {
    throw new Error("The console has ended. Next: run firn ui again.");
  });
  const { ok, data, error } = await response.json();
  if (ok) return data;
  throw new Error(`${error.message}. Next: ${error.hint}.`);
}

/** Returns the view that the link is for. @param {string} token @returns {Promise<string>} */
export async function logIn(token) {
  const { login, csrf, route } = await call("login", { token });
  credentials = { authorization: `Bearer ${login}`, "x-csrf-token": csrf };
  return route;
}

/** A URL for bytes that came in base64. Its user revokes it. @param {string} base64 @param {string} type */
export const urlOf = (base64, type) =>
  URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], { type }));
