// Not part of the bundle: this runs in the page's own world and in its workers, where it mocks WebSocket servers.

/**
 * @typedef {object} SocketRule
 * @property {string} route
 * @property {string} source A regular expression for URLs.
 * @property {number} delay
 * @property {boolean} blocks
 * @property {boolean} passes Whether the socket is real, and only its events are delayed.
 * @property {string[]} greetings
 * @property {[string, string][]} replies Pairs of a text to find in a message, and the reply to send.
 */

/** Replaces any earlier rules with `rules`. Sockets that match no rule stay real. @param {SocketRule[] | null} rules */
export function routeSockets(rules) {
  rules ??= [];
  const scope = /** @type {any} */ (globalThis);
  const key = Symbol.for("firn.socketRules");
  const isInstalled = key in scope;
  Object.defineProperty(scope, key, { value: rules, configurable: true });
  if (isInstalled || rules.length === 0) return;
  const [CONNECTING, OPEN, CLOSING, CLOSED] = [0, 1, 2, 3];
  const ABNORMAL = 1006;

  /** @param {SocketRule} rule @param {URL} url @param {string} protocol @param {Function} kind */
  function mockSocket(rule, url, protocol, kind) {
    const id = Math.random().toString(36);
    const report = (/** @type {string} */ event, data = "") =>
      scope.firnSocket?.(JSON.stringify({ id, event, data, route: rule.route }));
    const socket = Reflect.construct(EventTarget, [], kind);
    const define = (/** @type {object} */ members) => {
      for (const [name, value] of Object.entries(members))
        Object.defineProperty(socket, name, { value, writable: true, configurable: true });
    };
    const receive = (/** @type {string} */ data) => {
      if (socket.readyState !== OPEN) return;
      report("received", data);
      socket.dispatchEvent(new MessageEvent("message", { data, origin: url.origin }));
    };
    const end = (/** @type {number} */ code, reason = "") => {
      socket.readyState = CLOSED;
      report("close");
      socket.dispatchEvent(new CloseEvent("close", { code, reason, wasClean: code !== ABNORMAL }));
    };
    define({ url: url.href, protocol, extensions: "", binaryType: "blob", bufferedAmount: 0 });
    define({
      readyState: CONNECTING,
      send(/** @type {unknown} */ data) {
        if (socket.readyState === CONNECTING)
          throw new DOMException("Still connecting.", "InvalidStateError");
        const text = typeof data === "string" ? data : "(binary)";
        if (socket.readyState === OPEN) report("sent", text);
        const reply = rule.replies.find(([part]) => text.includes(part));
        if (reply) setTimeout(receive, rule.delay, reply[1]);
      },
      close(code = 1005, reason = "") {
        if (socket.readyState >= CLOSING) return;
        socket.readyState = CLOSING;
        setTimeout(end, 0, code, reason);
      },
    });
    for (const type of ["open", "message", "error", "close"]) {
      define({ [`on${type}`]: null });
      socket.addEventListener(type, (/** @type {Event} */ event) => socket[`on${type}`]?.(event));
    }
    report("new", url.href);
    setTimeout(() => {
      if (socket.readyState !== CONNECTING) return;
      socket.readyState = rule.blocks ? CLOSED : OPEN;
      report(rule.blocks ? "blocked" : "open");
      for (const greeting of rule.greetings) setTimeout(receive, 0, greeting);
      socket.dispatchEvent(new Event(rule.blocks ? "error" : "open"));
      if (rule.blocks) end(ABNORMAL);
    }, rule.delay);
    return socket;
  }

  /** @param {SocketRule} rule @param {WebSocket} socket */
  function delayEvents(rule, socket) {
    scope.firnSocket?.(JSON.stringify({ id: "", event: "passed", data: "", route: rule.route }));
    const released = new WeakSet();
    const hold = (/** @type {Event} */ event) => {
      if (released.has(event)) return;
      event.stopImmediatePropagation();
      const copy = Reflect.construct(event.constructor, [event.type, event]);
      released.add(copy);
      setTimeout(() => socket.dispatchEvent(copy), rule.delay);
    };
    for (const type of ["open", "message", "error", "close"]) socket.addEventListener(type, hold, true);
    return socket;
  }

  scope.WebSocket = new Proxy(WebSocket, {
    construct(real, args, kind) {
      const address = URL.parse(args[0], scope.document?.baseURI ?? location.href)?.href.replace(
        /^http/,
        "ws",
      );
      const rule =
        address && scope[key].find((/** @type {SocketRule} */ one) => new RegExp(one.source).test(address));
      if (rule?.passes) return delayEvents(rule, Reflect.construct(real, args, kind));
      return rule
        ? mockSocket(rule, new URL(address), [args[1] ?? []].flat()[0] ?? "", kind)
        : Reflect.construct(real, args, kind);
    },
  });
}
