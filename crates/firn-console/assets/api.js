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
    throw new Error("The service has ended. Next: open a new link from firn automation ui.");
  });
  const { ok, data, error } = await response.json();
  if (ok) return data;
  throw new Error(`${error.message}. Next: ${error.hint}.`);
}

/** @param {string} token */
export async function logIn(token) {
  const { login, csrf } = await call("login", { token });
  credentials = { authorization: `Bearer ${login}`, "x-csrf-token": csrf };
}
