// Not part of the bundle: this runs in the page's own world, since no protocol event tells of a timer.

/** Reports to `page-timers.js` each timer that input starts, directly or through a chain of timers. */
export function hookTimers() {
  // In a sandboxed frame, each listener would log an error.
  // eslint-disable-next-line no-restricted-properties -- `matches` of a MediaQueryList, not of an element
  if (!matchMedia("(scripting: enabled)").matches) return;
  const { CustomEvent, Proxy, Set, setTimeout } = globalThis;
  const [{ apply }, send, now] = [Reflect, dispatchEvent.bind(globalThis), performance.now.bind(performance)];
  /** A chain of timers that lasts longer than this counts as polling. */
  const CHAIN_MS = 3000;
  const watched = new Set();
  /** @type {Event | undefined} */
  let input;
  /** While a watched timer runs, the time of the input that began its chain. */
  let chainStart = 0;

  /** @param {string} name @param {ProxyHandler<Function>} handler */
  const hook = (name, handler) =>
    Reflect.set(globalThis, name, new Proxy(Reflect.get(globalThis, name), handler));
  const tell = (/** @type {number[]} */ ...facts) =>
    send(new CustomEvent("firn-timer", { detail: facts.join() }));
  for (const type of [
    "click",
    "dblclick",
    "mousedown",
    "mouseup",
    "keydown",
    "keyup",
    "input",
    "change",
    "submit",
    "drop",
  ])
    addEventListener(type, (event) => void (input?.eventPhase || (input = event)), {
      capture: true,
      passive: true,
    });

  for (const name of ["setTimeout", "setInterval"]) {
    hook(name, {
      apply(target, self, values) {
        const start = input?.eventPhase ? now() : chainStart;
        if (!start || now() - start > CHAIN_MS) return apply(target, self, values);
        // Timers with equal delays run in order, so two extra timers bracket the page's timer without adding to its stack traces.
        const delay = Number(values[1]) || 0;
        setTimeout(() => (chainStart = start), delay);
        const id = apply(target, self, values);
        setTimeout(() => void ((chainStart = 0), watched.delete(id) && tell(id)), delay);
        watched.add(id);
        tell(id, start, now() + delay);
        return id;
      },
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    hook(name, {
      apply(target, self, values) {
        if (watched.delete(values[0])) tell(values[0]);
        return apply(target, self, values);
      },
    });
  }
}
