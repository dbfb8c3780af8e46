// Not part of the bundle: this runs in the page's own world and in its workers, where it replaces the clock.

/**
 * @typedef {object} Setting
 * @property {number} timeMs
 * @property {number | null} sinceMs For a running clock, the real time at which it showed `timeMs`.
 * @property {number} advancedMs The sum of all advances.
 */

/**
 * @typedef {object} Timer
 * @property {() => void} run
 * @property {number} due On the scale of `performance.now()`.
 * @property {number | null} interval
 * @property {number} native The id of the browser's timer that waits for it.
 */

/** Installs the clock, or gives an installed one its new setting. Null is the real time. @param {Setting | null} first */
export function setClock(first) {
  const KEY = Symbol.for("firn.clock");
  const installed = Reflect.get(globalThis, KEY);
  if (installed || !first) return void installed?.(first);

  const { Date: RealDate, MessageChannel, Promise, Proxy, setTimeout, clearTimeout } = globalThis;
  const [realTime, realElapsed] = [RealDate.now, performance.now.bind(performance)];
  /** Browsers delay a timer that a timer has set by at least this. */
  const LEAST_NESTED_MS = 4;
  /** @type {Map<number, Timer>} */
  const timers = new Map();
  /** @type {Setting | null} */
  let setting = first;
  /** How far `performance.now()` is ahead, and how much of the advances it has yet to make. */
  let [skipped, owed] = [0, 0];
  /** During an advance, the elapsed time, which then moves only from timer to timer. @type {number | null} */
  let cursor = null;

  const elapsed = () => cursor ?? realElapsed() + skipped;
  const now = () =>
    setting
      ? Math.floor(setting.timeMs - owed + (setting.sinceMs ? realTime() - setting.sinceMs : 0))
      : realTime();

  /** @param {object | undefined} holder @param {string} name @param {ProxyHandler<Function>} handler */
  const hook = (holder, name, handler) =>
    holder && name in holder && Reflect.set(holder, name, new Proxy(Reflect.get(holder, name), handler));

  hook(RealDate, "now", { apply: now });
  hook(globalThis, "Date", {
    apply: () => new RealDate(now()).toString(),
    construct: (target, values, newTarget) =>
      Reflect.construct(target, values.length ? values : [now()], newTarget),
  });
  RealDate.prototype.constructor = Date;
  hook(Object.getPrototypeOf(performance), "now", { apply: elapsed });
  hook(globalThis, "requestAnimationFrame", {
    apply: (target, self, [draw]) =>
      Reflect.apply(target, self, [(/** @type {number} */ at) => draw(at + skipped)]),
  });
  const formats = Intl.DateTimeFormat.prototype;
  hook(formats, "formatToParts", {
    apply: (target, self, [date = now()]) => Reflect.apply(target, self, [date]),
  });
  const boundFormat = Object.getOwnPropertyDescriptor(formats, "format")?.get;
  Object.defineProperty(formats, "format", {
    get() {
      const format = boundFormat?.call(this);
      return (date = now()) => format(date);
    },
  });
  const temporal = Reflect.get(globalThis, "Temporal");
  const instant = () => temporal.Instant.fromEpochMilliseconds(now());
  /** @returns {any} */
  const zoned = (zone = temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  hook(temporal?.Now, "instant", { apply: instant });
  hook(temporal?.Now, "zonedDateTimeISO", { apply: (_, __, [zone]) => zoned(zone) });
  for (const part of ["Date", "Time", "DateTime"])
    hook(temporal?.Now, `plain${part}ISO`, { apply: (_, __, [zone]) => zoned(zone)[`toPlain${part}`]() });

  /** @param {number} id @param {Timer} timer */
  function fire(id, timer) {
    if (timer.interval === null) timers.delete(id);
    else wait(id, timer, Math.max(LEAST_NESTED_MS, timer.interval));
    timer.run();
  }

  /** @param {number} id 0 for a new timer, which takes the browser's id. @param {Timer} timer @param {number} delay */
  function wait(id, timer, delay) {
    clearTimeout(timer.native);
    timer.due = elapsed() + delay;
    timer.native = Number(setTimeout(() => cursor === null && fire(id, timer), delay));
    id ||= timer.native;
    timers.set(id, timer);
    return id;
  }

  for (const name of ["setTimeout", "setInterval"]) {
    hook(globalThis, name, {
      apply(target, self, values) {
        const [callback, given, ...rest] = values;
        if (typeof callback !== "function") return Reflect.apply(target, self, values);
        const delay = Math.max(cursor === null ? 0 : LEAST_NESTED_MS, Number(given) | 0);
        const run = () => callback.apply(globalThis, rest);
        return wait(0, { run, due: 0, interval: name === "setInterval" ? delay : null, native: 0 }, delay);
      },
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    hook(globalThis, name, {
      apply(target, self, [id]) {
        Reflect.apply(target, self, [timers.get(Number(id))?.native ?? id]);
        timers.delete(Number(id));
      },
    });
  }

  /** Runs each timer that falls due, in a task of its own, so that the promises which it settles run in between. */
  async function advance() {
    const { port1, port2 } = new MessageChannel();
    const began = realElapsed();
    let at = (cursor = elapsed());
    while (true) {
      await new Promise((resolve) => ((port1.onmessage = resolve), port2.postMessage(0)));
      /** @type {[number, Timer] | undefined} */
      let next;
      for (const entry of timers)
        if (entry[1].due <= at + owed && (!next || entry[1].due < next[1].due)) next = entry;
      const step = next ? Math.max(0, next[1].due - at) : owed;
      [cursor, at, owed, skipped] = [at + step, at + step, owed - step, skipped + step];
      if (!next) break;
      try {
        fire(...next);
      } catch (error) {
        reportError(error);
      }
    }
    const took = realElapsed() - began;
    cursor = null;
    for (const [id, timer] of [...timers]) wait(id, timer, Math.max(0, timer.due + took - elapsed()));
  }

  Object.defineProperty(globalThis, KEY, {
    value(/** @type {Setting | null} */ next) {
      owed = next ? owed + Math.max(0, next.advancedMs - (setting ?? next).advancedMs) : 0;
      setting = next;
      if (owed > 0 && cursor === null) void advance();
    },
  });
  const isLate = globalThis.document?.scripts.length > 0;
  addEventListener("firn-clock-busy", (event) => cursor !== null && event.preventDefault(), true);
  addEventListener("firn-clock-late", (event) => isLate && event.preventDefault(), true);
}
