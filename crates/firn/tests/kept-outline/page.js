// Random markup and style sheets, with everything that makes one element's lines depend on another element.

export class Random {
  constructor(seed) {
    this.state = seed * 7919 + 1;
  }

  below(count) {
    this.state = (this.state * 48271) % 2147483647;
    return this.state % count;
  }

  pick(list) {
    return list[this.below(list.length)];
  }

  several(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index)).join("");
  }
}

export const CLASSES = "a b c d active selected card badge nav link shut scroller drawer".split(" ");
export const WORDS = "Save Delete Edit Next Ada Oslo Paid Running 7 12 2027 $5 Sure? | Invoice".split(" ");
export const IDS = ["one", "two", "three", "four"];

export const DECLARATIONS = [
  "display: none",
  "display: block",
  "display: inline",
  "display: contents",
  "visibility: hidden",
  "visibility: visible",
  "opacity: 0",
  "cursor: pointer",
  "font-weight: 700",
  "background: gold",
  "color: transparent",
  "margin-inline: 8px",
  "height: 0; overflow: hidden",
  "position: absolute; left: -9999px",
  "--shown: none",
];

const SELECTORS = [
  ".a + .b",
  ".c ~ p",
  ".a + * + div",
  "tr:nth-child(7n) button",
  "li:last-child",
  "div > p:first-child",
  ".d:has(> .a)",
  ".b:has(:checked) > p",
  "p:has(+ .c)",
  ".c:empty + *",
  ":checked + *",
  ":checked ~ .d",
  "input:invalid + *",
  ":placeholder-shown + *",
  ":focus + *",
  ".card:focus-within p",
  ".card:not(:focus-within) > .a",
  "tr:hover a",
  "li:hover + li",
  ".card:hover > p",
  ".a:not(:hover) > .b",
  ":is(.b:hover *).c",
  ":target",
  ":disabled + *",
  "div:focus",
  "input:hover",
  ":popover-open + *",
  "x-late:not(:defined)",
  ".a .b",
  "#two",
  "[data-on] > p",
  ".d::before",
];

export function rule(random) {
  const [selector, body] = [random.pick(SELECTORS), random.pick(DECLARATIONS)];
  if (selector.includes("::")) return `${random.pick(["", ".a + "])}${selector} { content: "Note" }`;
  return random.pick([
    `${selector} { ${body} }`,
    `${selector} { ${body} }`,
    `${selector}, .unused:hover { ${body} }`,
    `@media (min-width: 10px) { ${selector} { ${body} } }`,
    `.card { & > .a + * { ${body} } &:hover .b { ${body} } }`,
    `@scope (.c + .d) to (li:first-child) { p { ${body} } }`,
  ]);
}

export const FIXED_RULES = `
  .scroller { max-height: var(--room, 60px); overflow: auto }
  .drawer { position: fixed; left: 100vw; top: 0 }
  .squeezer { display: flex; width: 300px; container-type: inline-size }
  .squeezed { flex: 1; min-width: 0; overflow: hidden; container-type: inline-size }
  @container (max-width: 120px) { .wide { display: none } }
  .variable { display: var(--shown, block) }
  .menu > ul { display: none } .menu:hover > ul { display: block }
  .selected { background: gold }`;

const text = (random) => random.several(1, 2, () => `${random.pick(WORDS)} `);

function attributes(random) {
  const classes = random.below(2) ? ` class="${random.several(1, 2, () => `${random.pick(CLASSES)} `)}"` : "";
  return classes + (random.below(14) ? "" : ` id="${random.pick(IDS)}"`);
}

export function row(random) {
  const number = random.below(60);
  return `<tr${random.below(9) ? "" : attributes(random)}><td><input type=checkbox aria-label="Choose ${number}">
    <td><a href="/orders/${number}">Order ${number}</a><td><b>${text(random)}</b><td><button>${random.pick(["Refund", "Edit"])}</button></tr>`;
}

export function fragment(random, depth = 0) {
  const own = attributes(random);
  const [words, id] = [text(random), random.pick(IDS)];
  const inner = (least = 1, most = 3) => random.several(least, most, () => fragment(random, depth + 1));
  const leaves = [
    () => words,
    () => `<p${own}>${words}</p>`,
    () => `<div${own}>${words}</div>`,
    () => `<div${own}></div>`,
    () => `<p class=variable>${words}<mark>${words}</mark>x 2<sup>3</sup></p>`,
    () => `<span${own}>${words}</span>`,
    () => `<button${own}>${words}</button>`,
    () => `<button${own}><i class="icon-star"></i></button>`,
    () => `<a href="/${id}"${own}>${words}</a>`,
    () => `<h${1 + random.below(3)}${own}>${words}</h${1 + random.below(3)}>`,
    () => `<input type=${random.pick(["checkbox", "radio"])} name=${id}${own}>`,
    () => `<input type=checkbox hidden id=${id}><div class=d>${words}</div>`,
    () => `<div><input required placeholder=Name id=${id}><p>${words}</p></div>`,
    () => `<div><label for=${id}>${words}</label></div>`,
    () => `<div><button aria-labelledby="${id}">${words}</button></div>`,
    () => `<div><input list=${id}></div><datalist id=${random.pick(IDS)}></datalist>`,
    () => `<div><select${random.pick(["", " multiple"])}><option>${words}<option${own}>Other</select></div>`,
    () => `<div><textarea>${words}</textarea></div>`,
    () => `<div tabindex=0${own}>${random.pick(["", words])}</div>`,
    () => `<div role=status>${words}</div>`,
    () => `<div class=menu>${words}<ul><li><a href=/m>More</a></ul></div>`,
    () => `<div><x-late>${words}</x-late></div>`,
    () => `<div><x-host>${words}</x-host></div>`,
    () =>
      `<div class=squeezer><span style="white-space: nowrap">${words}</span><div class=squeezed><p class=wide>Wide</p>Rest</div></div>`,
  ];
  const containers = [
    () => `<div${own}>${inner()}</div>`,
    () => `<div class=card>${inner(2, 4)}</div>`,
    () => `<section${own}>${inner()}</section>`,
    () => `<nav${own}>${inner()}</nav>`,
    () => `<span${own}>${inner()}</span>`,
    () => `<label>${words}<div>${inner()}</div><div><input></div></label>`,
    () => `<ul${own}>${random.several(2, 4, () => `<li${attributes(random)}>${inner(1, 2)}</li>`)}</ul>`,
    () => `<div${own}>${random.several(3, 4, () => `<div class=entry>${text(random)}</div>`)}</div>`,
    () => `<details><summary>${words}</summary>${inner()}</details>`,
    () => `<fieldset${random.pick(["", " disabled"])}><legend>${words}</legend>${inner()}</fieldset>`,
    () => `<dialog>${inner()}</dialog>`,
    () => `<div popover=manual>${inner()}</div>`,
    () =>
      `<div role=${random.pick(["group", "button", "alert", "menu"])} aria-labelledby=${id}>${inner()}</div>`,
  ];
  return random.pick(depth < 2 && random.below(3) === 0 ? containers : leaves)();
}

export function body(random) {
  const part = () =>
    `<div${random.below(4) ? "" : attributes(random)}>${random.several(4, 9, () => fragment(random))}</div>`;
  const table = `<table><tr><th>Pick<th>Order<th>State<th></tr>${random.several(45, 50, () => row(random))}</table>`;
  const cards = random.several(
    25,
    30,
    (at) => `<div class=card><p>Lamp ${at}</p><p>${text(random)}</p><button>Add</button></div>`,
  );
  const around = random.pick([
    ["", ""],
    ["<ul><li>", "</ul>"],
    ["<article>", "</article>"],
  ]);
  return `${part()}<main>${part()}${table}${part()}${around[0]}<div>${cards}</div>${around[1]}</main>${part()}`;
}
