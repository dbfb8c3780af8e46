// One tab, large. A person who has taken it over uses it with their own mouse and keyboard.
// During `firn pick`, they point at its elements with the mouse alone.

import { call } from "./api.js";
import { button, faint, field, link, make, route, row, section, showFault, titleRow } from "./elements.js";
import { commandList, tabLink } from "./live.js";
import { PickPanel } from "./pick.js";
import { TabScreen } from "./screen.js";

const FRAME_MS = 120;
const BUTTONS = ["left", "middle", "right"];

/** Input goes in order, each once the last has arrived. */
let sending = Promise.resolve();
let unsent = 0;
/** The last move that came while other input was under way. @type {[tab: string, input: object] | null} */
let heldMove = null;
/** @type {WeakMap<TabScreen, HTMLElement>} */
const dialogBoxes = new WeakMap();
/** @type {WeakMap<TabScreen, PickPanel>} */
const pickPanels = new WeakMap();

/** @param {string} tab @param {object} input @returns {Promise<void>} */
function send(tab, input) {
  unsent++;
  heldMove = null;
  sending = sending.then(() =>
    call("tab-input", { tab, input })
      .catch(showFault)
      .finally(() => void (--unsent === 0 && heldMove && send(...heldMove))),
  );
  return sending;
}

/** @param {TabScreen} screen @param {KeyboardEvent} event */
function onKey({ tab }, event) {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  if (key === "F2") return document.getElementById("hand-back")?.focus();
  const isChord =
    (ctrlKey || metaKey || altKey) && !event.getModifierState("AltGraph") && !(altKey && /[^ -~]/.test(key));
  // Pasting comes as an event of its own, with this machine's clipboard.
  if (/^(Shift|Control|Alt|Meta|CapsLock|Dead|Process|Unidentified)/.test(key) || (isChord && key === "v"))
    return;
  event.preventDefault();
  if ([...key].length === 1 && !isChord) return send(tab, { type: "text", text: key });
  const held = Object.entries({ Control: ctrlKey, Meta: metaKey, Alt: altKey, Shift: shiftKey }).filter(
    ([, is]) => is,
  );
  send(tab, { type: "key", chord: [...held.map(([name]) => name), key === " " ? "Space" : key].join("+") });
}

/** @param {TabScreen} screen @param {boolean} isTaken @param {boolean} isPicking */
function connectInput(screen, isTaken, isPicking) {
  const { tab, element, image } = screen;
  const moveTo = (/** @type {MouseEvent} */ event) => ({ type: "move", at: screen.pointOf(event) });
  const onButton = (/** @type {MouseEvent} */ event) => {
    if (isPicking && event.button !== 0) return;
    // Inspect mode picks the element under the last move, wherever the press is.
    if (isPicking && event.type === "mousedown") send(tab, moveTo(event));
    send(tab, {
      type: "button",
      at: screen.pointOf(event),
      button: BUTTONS[event.button] ?? "left",
      down: event.type === "mousedown",
      clicks: event.detail,
    });
  };
  /** @param {boolean} isOn @param {Record<string, (event: never) => unknown>} handlers */
  const onlyIf = (isOn, handlers) =>
    Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, isOn ? handler : null]));
  Object.assign(
    image,
    onlyIf(isTaken || isPicking, {
      onmousedown: onButton,
      onmouseup: onButton,
      onpointerdown: (/** @type {PointerEvent} */ event) => image.setPointerCapture(event.pointerId),
      onmousemove(/** @type {MouseEvent} */ event) {
        if (unsent === 0) send(tab, moveTo(event));
        else heldMove = [tab, moveTo(event)];
      },
      oncontextmenu: () => false,
      onwheel(/** @type {WheelEvent} */ event) {
        event.preventDefault();
        if (unsent < 3)
          send(tab, { type: "wheel", at: screen.pointOf(event), by: [event.deltaX, event.deltaY] });
      },
    }),
  );
  Object.assign(
    element,
    {
      id: "screen",
      tabIndex: isTaken ? 0 : -1,
      role: isTaken ? "application" : null,
      ariaLabel: isTaken ? "The page" : null,
    },
    onlyIf(isTaken, {
      onkeydown: (/** @type {KeyboardEvent} */ event) => onKey(screen, event),
      onpaste: (/** @type {ClipboardEvent} */ { clipboardData }) =>
        clipboardData?.getData("text") && send(tab, { type: "text", text: clipboardData.getData("text") }),
    }),
  );
  element.classList.toggle("taken", isTaken);
  element.classList.toggle("picking", isPicking);
}

/** The page's own alert, confirm or prompt is in no picture. @param {TabScreen} screen */
function dialogBox(screen) {
  const box = dialogBoxes.get(screen) ?? make("div", { role: "status" });
  dialogBoxes.set(screen, box);
  screen.ondialog = (dialog) => {
    const said = dialog ? `The page asks: ${dialog.message}` : "";
    if ((box.querySelector("p")?.textContent ?? "") === said) return;
    const text = dialog?.type === "prompt" ? make("input") : null;
    const answer = (/** @type {boolean} */ accept) => () => {
      screen.element.focus();
      return send(screen.tab, { type: "dialog", accept, text: accept ? text?.value : null });
    };
    box.replaceChildren(
      ...(dialog
        ? [
            make("p", {}, said),
            row(
              text && field("Answer", text),
              button("Accept", answer(true)),
              button("Dismiss", answer(false)),
            ),
          ]
        : []),
    );
  };
  return box;
}

/** @param {TabScreen} screen */
function pickPanel(screen) {
  const panel = pickPanels.get(screen) ?? new PickPanel((input) => send(screen.tab, input));
  pickPanels.set(screen, panel);
  screen.onpicking = (state) => panel.show(state);
  return panel.element;
}

/** Popups come and go during a login, and the person must not lose track of them. @param {any[]} tabs */
function alsoTaken(tabs) {
  const taken = tabs.filter((tab) => tab.taken_over);
  return taken.length > 0 && make("section", { role: "status" }, row("You also have", ...taken.map(tabLink)));
}

/** @param {any[]} agents @param {string} id */
export function tabView(agents, id) {
  const isIt = (/** @type {any} */ tab) => tab.page_id === id;
  const agent = agents.find(({ tabs }) => tabs.some(isIt));
  // A login's popup ends by closing itself, and the person has yet to hand the asking tab back.
  const asked = agents.flatMap(({ tabs }) => tabs).filter((tab) => tab.asking);
  if (!agent && asked.length === 1) location.replace(route("tab", asked[0].page_id));
  if (!agent)
    return [
      titleRow(id, link("All agents", "live")),
      make("section", {}, faint("This tab has been closed.")),
      alsoTaken(agents.flatMap(({ tabs }) => tabs)),
    ];
  const { title, url, taken_over: taken, picking = false, asking } = agent.tabs.find(isIt);
  const screen = TabScreen.of(id, FRAME_MS);
  connectInput(screen, taken, picking);
  const toggle = button(
    taken ? "Hand back" : "Take over",
    () => sending.then(() => call("tab-take", { tab: id, taken: !taken })),
    "primary",
  );
  const others = agent.tabs.filter((/** @type {any} */ tab) => !isIt(tab));
  const state = taken
    ? `You have this tab, and ${agent.agent} is told to wait. Click and type in the picture; F2 leaves it.`
    : picking
      ? `${agent.agent} waits while you point. Your clicks pick elements, and do not reach the page.`
      : `It belongs to ${agent.agent}. Take it over to log in, or to pass a second factor.`;
  return [
    titleRow(title || id, link("All agents", "live"), !picking && Object.assign(toggle, { id: "hand-back" })),
    Boolean(asking) &&
      make(
        "section",
        { className: "asking", role: "alert" },
        row(
          make("strong", {}, `${agent.agent} asks: ${asking}`),
          button("Decline", () => send(id, { type: "decline" })),
        ),
        faint(
          "Do that in the picture, and then press Hand back. Check the page's address before you enter anything.",
        ),
      ),
    alsoTaken(others),
    make(
      "section",
      {},
      make("code", { className: "address" }, url),
      dialogBox(screen),
      screen.element,
      faint(state),
    ),
    picking && pickPanel(screen),
    others.length > 0 && section("Its other tabs", row(...others.map(tabLink))),
    section("Recent commands", commandList(agent.commands)),
  ];
}
