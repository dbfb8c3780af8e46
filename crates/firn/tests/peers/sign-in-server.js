// node sign-in-server.js PORT KEY: a site with a password, TOTP codes and passkeys, which real libraries verify.
// Ada's password is "correct horse". /code?form=… chooses how the code is asked for.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import process from "node:process";
import { json, text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import * as webAuthn from "@simplewebauthn/server";
import { TOTP } from "otpauth";
import { build } from "vite";

const [port, secret] = process.argv.slice(2);
const totp = new TOTP({ secret });
const expected = { expectedOrigin: `http://localhost:${port}`, expectedRPID: "localhost" };
const sessions = new Map();
const passkeys = new Map();

const boxes = (attributes) => `<div role=group aria-label=Code>${`<input ${attributes}>`.repeat(6)}</div>`;
const GATHER = `<input type=hidden name=code><script>
  const all = () => [...document.querySelectorAll("[role=group] input")];
  const gather = () => (document.forms[0].code.value = all().map((box) => box.value).join(""));
</script>`;
const CODE_FORMS = {
  field: "<label>Code <input name=code></label>",
  // Each input replaces every box, as a careless component does.
  boxes: `${boxes("maxlength=1 size=1")}${GATHER}<script>addEventListener("input", ({ target }) => {
    const at = all().indexOf(target);
    gather();
    for (const box of all()) box.replaceWith(Object.assign(document.createElement("input"), { maxLength: 1, size: 1, value: box.value }));
    all()[at + 1]?.focus();
  })</script>`,
  // These take keys alone, and send the form with the last.
  keys: `${boxes("style=width:2em")}${GATHER}<script>addEventListener("keydown", (event) => {
    event.preventDefault();
    event.target.value = event.key;
    if (gather().length === 6) document.forms[0].submit();
  })</script>`,
  // As Radix builds them: wide, and the first takes a whole pasted code.
  wide: `${boxes("style=width:140px").replace("<input", "<input maxlength=6")}${GATHER}<script>oninput = gather</script>`,
  slots: "<div id=slots></div><script src=/slots.js></script>",
};

const PASSKEY_PAGE = `<button id=register>Add a passkey</button> <button id=use>Use a passkey</button><p role=status></p><script>
  const post = (path, body) => fetch(path, { method: "POST", body: JSON.stringify(body ?? {}) }).then((reply) => reply.json());
  const ceremony = (path, run) => async () => {
    const outcome = await run(await post(path + "/options")).then((made) => post(path, made), (error) => error.name);
    document.querySelector("p").textContent = outcome;
  };
  const { parseCreationOptionsFromJSON: toCreate, parseRequestOptionsFromJSON: toGet } = PublicKeyCredential;
  register.onclick = ceremony("/register", (options) => navigator.credentials.create({ publicKey: toCreate(options) }));
  use.onclick = ceremony("/use", (options) => navigator.credentials.get({ publicKey: toGet(options) }));
</script>`;

async function slotsScript() {
  const entry = fileURLToPath(new URL("code-slots.js", import.meta.url));
  const lib = { entry, name: "slots", formats: ["iife"] };
  const define = { "process.env.NODE_ENV": '"production"' };
  const [built] = await build({
    configFile: false,
    logLevel: "silent",
    define,
    build: { write: false, lib },
  });
  return built.output[0].code;
}

const remembered = (session, options) => ((session.challenge = options.challenge), JSON.stringify(options));
const fields = async (request) => new URLSearchParams(await text(request));
const codePage = (form) => `<form method=post action=/code>${CODE_FORMS[form]}<button>Verify</button></form>`;

const ROUTES = {
  "GET /": () =>
    "<form method=post action=/password><label>Password <input type=password name=password></label><button>Next</button></form>",
  "POST /password": async (request, session) => {
    session.hasPassword = (await fields(request)).get("password") === "correct horse";
    return session.hasPassword ? codePage("field") : "Wrong password";
  },
  "GET /code": (request) => codePage(request.url.split("=")[1]),
  "GET /slots.js": slotsScript,
  "GET /key": () => `Your key is ${secret.toLowerCase().replace(/.{4}/g, "$& ")}`,
  "POST /code": async (request, session) => {
    const token = (await fields(request)).get("code") ?? request.headers["x-code"];
    return session.hasPassword && totp.validate({ token }) !== null
      ? `Signed in with ${token}`
      : "Wrong code";
  },
  "GET /passkey": () => PASSKEY_PAGE,
  "POST /register/options": async (request, session) => {
    const userName = new URL(request.headers.referer).searchParams.get("user") ?? "ada";
    const account = {
      rpName: "Shop",
      rpID: "localhost",
      userName,
      userID: new TextEncoder().encode(userName),
    };
    return remembered(session, await webAuthn.generateRegistrationOptions(account));
  },
  "POST /register": async (request, { challenge }) => {
    const response = await json(request);
    const made = await webAuthn.verifyRegistrationResponse({
      response,
      expectedChallenge: challenge,
      ...expected,
    });
    passkeys.set(response.id, made.registrationInfo.credential);
    return '"Passkey added"';
  },
  "POST /use/options": async (_, session) =>
    remembered(session, await webAuthn.generateAuthenticationOptions({ rpID: "localhost" })),
  "POST /use": async (request, { challenge }) => {
    const response = await json(request);
    const credential = passkeys.get(response.id);
    const used = await webAuthn.verifyAuthenticationResponse({
      response,
      credential,
      expectedChallenge: challenge,
      ...expected,
    });
    credential.counter = used.authenticationInfo.newCounter;
    return JSON.stringify(used.verified ? `Welcome, ${atob(response.response.userHandle)}` : "Refused");
  },
};

createServer(async (request, response) => {
  const id = /session=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1] ?? randomUUID();
  sessions.set(id, sessions.get(id) ?? {});
  const route = ROUTES[`${request.method} ${request.url.split("?")[0]}`] ?? (() => "");
  const body = await Promise.resolve(route(request, sessions.get(id))).catch((error) =>
    JSON.stringify(error.message),
  );
  const type = request.url.endsWith(".js") ? "text/javascript" : "text/html";
  response
    .writeHead(200, { "Content-Type": type, "Set-Cookie": `session=${id}; HttpOnly; Path=/` })
    .end(body);
}).listen(Number(port), "127.0.0.1");
