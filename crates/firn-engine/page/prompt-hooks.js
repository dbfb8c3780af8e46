// Not part of the bundle: this runs in the page's own world, since no protocol event tells of the browser's own prompts.

/** Reports to `prompts.js` each call that would show a prompt, and lets that module decline the prompt. */
export function hookPrompts() {
  const { CustomEvent, DOMException, Promise, Proxy } = globalThis;
  const [{ apply }, send] = [Reflect, dispatchEvent.bind(globalThis)];
  /** @param {string} type @param {string[]} methods @param {(options: any) => string | false} promptOf */
  const hook = (type, methods, promptOf) => {
    const named = Reflect.get(globalThis, type);
    const owner = type === "window" || type === "Notification" ? named : named?.prototype;
    for (const method of methods.filter((name) => owner?.[name])) {
      owner[method] = new Proxy(owner[method], {
        apply(target, self, values) {
          const detail = promptOf(values[0]);
          if (!detail || send(new CustomEvent("firn-prompt", { detail, cancelable: true })))
            return apply(target, self, values);
          return detail === "print"
            ? undefined
            : Promise.reject(new DOMException("The prompt was cancelled.", "NotAllowedError"));
        },
      });
    }
  };
  /** Holds a request while firn puts the passkey for it into the tab's virtual authenticator, if there is one. @param {"get" | "create"} method */
  const holdForPasskey = (method) => {
    const owner = globalThis.CredentialsContainer?.prototype;
    if (!owner) return;
    const [{ stringify }, listen] = [JSON, addEventListener.bind(globalThis)];
    /** @param {{id: any}} descriptor */
    const idOf = ({ id }) =>
      btoa(String.fromCharCode(...new Uint8Array(id.buffer ?? id, id.byteOffset, id.byteLength)));
    /** @param {any} options */
    const isHeld = ({ publicKey: { rp, rpId, allowCredentials, excludeCredentials }, mediation }) => {
      const registers = method === "create";
      const ids = Array.from((registers ? excludeCredentials : allowCredentials) ?? [], idOf);
      const site = (registers ? rp?.id : rpId) ?? location.hostname;
      const detail = stringify({ registers, isConditional: mediation === "conditional", site, ids });
      return !send(new CustomEvent("firn-passkey", { detail, cancelable: true }));
    };
    owner[method] = new Proxy(owner[method], {
      apply(target, self, values) {
        const ask = () => apply(target, self, values);
        try {
          if (isHeld(values[0]))
            return new Promise((resume) => listen("firn-passkey-ready", resume, { once: true })).then(ask);
        } catch {
          // It is no request for a passkey, or one whose fault the browser is to name.
        }
        return ask();
      },
    });
  };
  holdForPasskey("get");
  holdForPasskey("create");
  // A conditional request only adds to a field's suggestions.
  hook(
    "CredentialsContainer",
    ["get", "create"],
    (options) =>
      options?.publicKey &&
      options.mediation !== "conditional" &&
      (options.publicKey.authenticatorSelection?.authenticatorAttachment === "cross-platform"
        ? "security-key"
        : "passkey"),
  );
  hook("window", ["print"], () => "print");
  hook("PaymentRequest", ["show"], () => "payment");
  hook("MediaDevices", ["getDisplayMedia"], () => "screen");
  for (const type of ["USB", "HID", "Serial", "Bluetooth"])
    hook(type, ["requestDevice", "requestPort"], () => "device");
  hook("MediaDevices", ["getUserMedia"], (options) => (options?.video ? "camera" : "microphone"));
  hook("Geolocation", ["getCurrentPosition", "watchPosition"], () => "geolocation");
  hook("Notification", ["requestPermission"], () => "notifications");
  hook("PushManager", ["subscribe"], () => "notifications");
  hook("Clipboard", ["read", "readText"], () => "clipboard-read");
  hook("Navigator", ["requestMIDIAccess"], () => "midi");

  // The browser prompts for only some of an extension's optional permissions, and answers at once for the others.
  const permissions =
    location.protocol === "chrome-extension:" && Reflect.get(globalThis, "chrome")?.permissions;
  if (!permissions) return;
  permissions.request = new Proxy(permissions.request, {
    apply(target, self, [wanted, callback]) {
      const timer = setTimeout(() => send(new CustomEvent("firn-prompt", { detail: "extension" })), 250);
      if (callback)
        return apply(target, self, [
          wanted,
          (/** @type {boolean} */ isGranted) => (clearTimeout(timer), callback(isGranted)),
        ]);
      return apply(target, self, [wanted]).finally(() => clearTimeout(timer));
    },
  });
}
