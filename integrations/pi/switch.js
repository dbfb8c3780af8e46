// The /browser command, which decides whether the model is offered the tools.

import { readStartup, saveStartup } from "./preference.js";

const FORMS = ["on", "off", "status", "startup", "startup on", "startup off"];

/** @param {boolean} isOn */
const state = (isOn) => (isOn ? "on" : "off");

/**
 * Returns a function that says whether the tools are on.
 * @param {import("./types.js").Pi} pi @param {string[]} names @param {() => boolean} isRunning
 */
export function registerSwitch(pi, names, isRunning) {
  let isOn = false;

  /** @param {boolean} wanted */
  function turn(wanted) {
    isOn = wanted;
    const others = pi.getActiveTools().filter((name) => !names.includes(name));
    pi.setActiveTools(isOn ? [...others, ...names] : others);
  }

  /** @param {string} form @param {boolean} hasUI */
  function obey(form, hasUI) {
    if (!FORMS.includes(form))
      throw new Error(`/browser has no "${form}". Next: use /browser [on|off|status|startup [on|off]]`);
    if (form === "on" || form === "off") turn(form === "on");
    if (form.startsWith("startup ")) {
      if (!hasUI)
        throw new Error("Nothing was saved, as Pi has no interface here. Next: run it in an interactive Pi");
      saveStartup(form === "startup on");
    }
    const here = `Browser tools are ${state(isOn)} in this session`;
    const browser = isRunning() ? ", and a browser is open" : "";
    return `${here}${browser}. New sessions start with them ${state(readStartup())}.`;
  }

  pi.registerCommand("browser", {
    description: "Offer or withdraw the browser tools: on, off, status, startup [on|off]",
    getArgumentCompletions: (prefix) =>
      FORMS.filter((form) => form.startsWith(prefix)).map((form) => ({ value: form, label: form })),
    async handler(words, context) {
      try {
        const form = words.trim().toLowerCase().split(/\s+/).join(" ") || "status";
        context.ui.notify(obey(form, context.hasUI), "info");
      } catch (error) {
        // Without an interface a notice goes nowhere.
        if (!context.hasUI) throw error;
        context.ui.notify(/** @type {Error} */ (error).message, "error");
      }
    },
  });

  pi.on("session_start", () => turn(readStartup()));
  // Going to an earlier point of a session brings back the tools that were active there.
  pi.on("session_tree", () => turn(isOn));
  pi.on("session_shutdown", () => void (isOn = false));
  return () => isOn;
}
