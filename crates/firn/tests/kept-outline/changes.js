// Random changes to a page, those that no mutation shows included.

import { rememberNode, setHandlers } from "/page/listeners.js";
import { markSecret } from "/page/states.js";

import { CLASSES, DECLARATIONS, IDS, WORDS, fragment, row, rule } from "./page.js";

const ATTRIBUTES = [
  ["hidden", ""],
  ["disabled", ""],
  ["open", ""],
  ["inert", ""],
  ["data-on", ""],
  ["aria-hidden", "true"],
  ["aria-label", "Named"],
  ["aria-selected", "true"],
  ["role", "dialog"],
  ["role", "listitem"],
];

const listeners = new Map();
let lateElements = 0;

/** Each takes the generator, a function that picks an element by a selector, and the outline that is being kept. */
export const CHANGES = {
  nothing() {},
  text(random, any) {
    const leaf = any("p, b, span, button, a, label, h1, h2, h3, .entry, option, legend");
    if (leaf?.firstChild instanceof Text && random.below(2))
      leaf.firstChild.data = random.pick(["", ...WORDS]);
    else if (leaf) leaf.textContent = random.pick(["", ...WORDS]);
  },
  widen: (random, any) => any(".squeezer > span")?.replaceChildren("wide ".repeat(random.pick([1, 6, 20]))),
  insert: (random, any) =>
    any("body :not(table, tbody, tr, option)")?.insertAdjacentHTML(
      random.pick(["beforebegin", "afterbegin", "beforeend", "afterend"]),
      fragment(random),
    ),
  insertRow: (random, any) => any("tr")?.insertAdjacentHTML("afterend", row(random)),
  remove: (random, any) =>
    any(random.pick(["tr", "[id]", "label", "h1, h2, h3", "div > * > *:not(tbody)"]))?.remove(),
  move(random, any) {
    const kind = random.pick(["tr", ".card", "li", "p"]);
    const [moved, before] = [any(kind), any(kind)];
    if (moved && !moved.contains(before)) before.after(moved);
  },
  toggleClass: (random, any) => any("body :not(main, table, tbody)")?.classList.toggle(random.pick(CLASSES)),
  toggleAttribute(random, any) {
    const [name, value] = random.pick(ATTRIBUTES);
    const element = any(random.pick([`body [${name}]`, "div > *", "details, fieldset"]));
    if (element?.hasAttribute(name)) element.removeAttribute(name);
    else element?.setAttribute(name, value);
  },
  setId: (random, any) =>
    any(random.pick(["[id]", "input", "p"]))?.setAttribute("id", random.pick(["", ...IDS])),
  pointLabel: (random, any) => any("label")?.setAttribute("for", random.pick(IDS)),
  setStyle: (random, any) => any("div > * > *")?.setAttribute("style", random.pick(DECLARATIONS)),
  clearStyle: (_, any) => any("body [style]")?.removeAttribute("style"),
  tick(random, any) {
    const box = any(
      random.pick(["[type=checkbox], [type=radio]", "div > [type=checkbox], div > [type=radio]"]),
    );
    if (box) box[random.pick(["checked", "checked", "indeterminate"])] = random.below(3) > 0;
  },
  type(random, any) {
    const field = any("input:not([type]), textarea");
    if (field) field.value = random.pick(["", "Ada", "4242424242424242"]);
  },
  choose(random, any) {
    const option = any("option");
    if (option) option.selected = random.below(2) === 0;
  },
  reject: (random, any) => any("input:not([type])")?.setCustomValidity(random.pick(["", "No"])),
  keepSecret(_, any) {
    const field = any("input:not([type])");
    if (field) markSecret(field);
  },
  focus: (_, any) => any("div > :is(input, button, a, [tabindex])")?.focus(),
  scroll: (random) => scrollTo(0, random.below(4) * 500),
  target: (random) => location.replace(`#${random.pick(IDS)}`),
  route: (random) => history.replaceState(null, "", `/view/${random.pick(IDS)}`),
  popover: (_, any) => any("[popover]:not([role])")?.togglePopover(),
  dialog(random, any) {
    const [open, closed] = [any("dialog[open]"), any("dialog:not([open])")];
    if (open) open.close();
    else closed?.[random.pick(["show", "showModal"])]();
  },
  animate(random, any) {
    const [former] = document.getAnimations();
    if (former) return former[random.pick(["cancel", "finish", "cancel"])]();
    any("div > *")?.animate({ visibility: ["hidden", "hidden"] }, { duration: 1e9, fill: "forwards" });
  },
  addRule: (random) => document.styleSheets[1].insertRule(rule(random)),
  editRule(random) {
    const rules = [...document.styleSheets[1].cssRules].filter(({ style }) => style);
    if (rules.length) random.pick(rules).style.cssText = random.pick(DECLARATIONS);
  },
  define(_, any) {
    const name = `x-late-${lateElements}`;
    if (!any(name)) return any("div > div")?.insertAdjacentHTML("beforeend", `<${name}>Light</${name}>`);
    lateElements++;
    customElements.define(name, hostClass());
  },
  editShadow(random, any) {
    const inner = any("x-host")?.shadowRoot.querySelector("p");
    if (inner) inner.textContent = random.pick(WORDS);
  },
  listen(random, any, outlines) {
    const [id, element] = [listeners.size + 1, any(random.pick(["div", "ul", "div:has(> .entry)"]))];
    if (!element) return;
    rememberNode(id, element);
    listeners.set(id, random.pick([1, 4])).set(1 + random.below(id), random.pick([0, 1]));
    for (const node of setHandlers([...listeners], [])) outlines.mutations.restyled.add(node);
  },
};

export const hostClass = () =>
  class extends HTMLElement {
    constructor() {
      super();
      this.attachShadow({ mode: "open" }).innerHTML = "<p>Shadow</p><slot></slot><button>Inside</button>";
    }
  };
