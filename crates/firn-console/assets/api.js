// Calls to the server. The login is kept in this origin's storage, since a cookie would also go to every other port of the host.

const LOGIN_KEY = "login";

/** @param {string} cause @param {string} hint */
export const withNextStep = (cause, hint) => `${cause}. Next: ${hint}${hint.endsWith("?") ? "" : "."}`;

/** An error with its cause and its next step. `details.field` names the form's field that is at fault. */
export class Fault extends Error {
  /** @param {{ code?: string, message: string, hint: string, details?: { field?: string, cause?: string } }} error */
  constructor({ code, message, hint, details = {} }) {
    super(withNextStep(message.charAt(0).toUpperCase() + message.slice(1), hint));
    this.code = code;
    this.reason = message;
    this.hint = hint;
    this.details = details;
  }
}

/** @returns {{ login: string, csrf: string } | null} */
export const storedLogin = () => JSON.parse(localStorage.getItem(LOGIN_KEY) ?? "null");

/** Calls `listener` when another tab has logged in. @param {() => void} listener */
export const onLogin = (listener) =>
  addEventListener("storage", ({ key }) => key === LOGIN_KEY && listener());

/** @param {string} name @param {object} args */
async function post(name, args) {
  const { login = "", csrf = "" } = storedLogin() ?? {};
  const headers = { authorization: `Bearer ${login}`, "x-csrf-token": csrf };
  const response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(args) }).catch(
    () => {
      throw new Fault({
        message: "the console did not answer",
        hint: "once it is back, see whether that was done",
      });
    },
  );
  if (!response.ok) throw new Fault((await response.json()).error);
  return response;
}

/** @param {string} name @param {object} args @returns {Promise<any>} */
export const call = async (name, args = {}) => (await (await post(name, args)).json()).data;

/** A URL for a run's file. Its user revokes it. @param {object} file @param {string} type */
export async function fetchFile(file, type) {
  const bytes = await (await post("run-bytes", { ...file, reveal: true })).blob();
  return URL.createObjectURL(new Blob([bytes], { type }));
}

/** Returns the view that the link is for. @param {string} token @returns {Promise<string>} */
export async function logIn(token) {
  const { login, csrf, route } = await call("login", { token });
  localStorage.setItem(LOGIN_KEY, JSON.stringify({ login, csrf }));
  return route;
}
