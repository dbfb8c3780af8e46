// The connection on which the server sends the view's data, and what needs a person. It is made again whenever it is lost.

import { Fault, onLogin, storedLogin } from "./api.js";
import { redraw } from "./render.js";

const RETRY_MS = 1000;
/** The server sends something at least every two seconds. */
const SILENCE_MS = 8000;

/** @typedef {{ call: string | null, args: object, onreply: (reply: unknown) => void }} Subscription */

export const connection = {
  /** @type {"opening" | "open" | "lost" | "refused"} */
  state: "opening",
  /** The confirmation that is waited for. @type {{ id: string, what: string } | null} */
  question: null,
  /** The tabs that a person has or is asked to. @type {{ agent: string, tab: any }[]} */
  tabs: [],
};

/** @type {WebSocket | null} */
let socket = null;
/** @type {Subscription} */
let subscription = { call: null, args: {}, onreply() {} };
let subscriptionId = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

function sendSubscription() {
  const { call, args } = subscription;
  const message = { id: ++subscriptionId, call: document.hidden ? null : call, args };
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** From now on, `onreply` gets the call's data or its fault whenever that changes. @param {Subscription} wanted */
export function subscribe(wanted) {
  subscription = wanted;
  sendSubscription();
}

/** @param {"lost" | "refused"} state */
function disconnect(state) {
  clearTimeout(timer);
  if (socket) Object.assign(socket, { onopen: null, onmessage: null, onclose: null }).close();
  socket = null;
  Object.assign(connection, { state, question: null });
  if (state === "lost") timer = setTimeout(connect, RETRY_MS);
  redraw();
}

function expectMessage() {
  clearTimeout(timer);
  timer = setTimeout(disconnect, SILENCE_MS, "lost");
}

/** @param {MessageEvent<string>} event */
function receive({ data }) {
  const { refused, status, view, reply } = JSON.parse(data);
  if (refused) return disconnect("refused");
  expectMessage();
  if (status?.ok) Object.assign(connection, status.data, { state: "open" });
  if (view === subscriptionId) subscription.onreply(reply.ok ? reply.data : new Fault(reply.error));
  if (status || reply) redraw();
}

export function connect() {
  if (socket) return;
  const login = storedLogin();
  if (!login) return disconnect("refused");
  expectMessage();
  socket = Object.assign(new WebSocket(`ws://${location.host}/events`), {
    onopen() {
      socket?.send(JSON.stringify(login));
      sendSubscription();
    },
    onmessage: receive,
    onclose: () => disconnect("lost"),
  });
}

onLogin(connect);
document.addEventListener("visibilitychange", sendSubscription);
