// After each random change, the outline that was kept must equal that of a whole walk: its lines, what is in view, and
// the identities that refs are matched by.

import { IdentityBuilder } from "/page/identity-builder.js";
import { KeptOutline } from "/page/kept-outline.js";
import { writeLines } from "/page/lines.js";
import { markViewport } from "/page/viewport.js";

import { CHANGES, hostClass } from "./changes.js";
import { FIXED_RULES, Random, body, rule } from "./page.js";

customElements.define("x-host", hostClass());

/** The lines that the engine would hold after this report. */
function reportOf(outline, former) {
  markViewport(outline);
  const { report, parts, inView } = writeLines(outline, former?.report ?? 0, true);
  const lines = parts.flatMap(({ start, end, lines }) => [
    ...(former?.lines.slice(start, end) ?? []),
    ...lines.map((line) => JSON.stringify(line)),
  ]);
  const builder = new IdentityBuilder(outline);
  const identities = builder.identities();
  const facts = [
    ...lines,
    ...identities.map((identity) => JSON.stringify({ ...identity, time: 0, pageText: 0 })),
    JSON.stringify([inView, builder.pageText, outline.elements, outline.title]),
  ];
  return { report, lines, identities, facts };
}

class Trial {
  totals = { steps: 0, lines: 0, keptLines: 0, identities: 0, keptIdentities: 0 };
  observer = new MutationObserver((records) => this.outlines.mutations.add(records));

  start(seed) {
    const random = (this.random = new Random(seed));
    document.head.innerHTML = `<style>${FIXED_RULES}</style><style>${random.several(4, 12, () => rule(random))}</style>`;
    document.body.innerHTML = body(random);
    Object.assign(this, { seed, outlines: new KeptOutline(0), last: undefined, steps: 0 });
    this.check(["start"]);
  }

  check(changes) {
    this.outlines.mutations.add(this.observer.takeRecords());
    const outline = this.outlines.walk();
    for (const root of [document, ...outline.shadowRoots])
      this.observer.observe(root, {
        subtree: true,
        childList: true,
        attributeOldValue: true,
        characterData: true,
      });
    const keptLines = outline.items.flatMap(function kept(item) {
      return [...(item.written ? [item] : []), ...item.children.flatMap(kept)];
    });
    const known = new Set(this.last?.identities);
    const kept = (this.last = reportOf(outline, this.last));
    const whole = reportOf(new KeptOutline(Infinity).walk());
    const at = whole.facts.findIndex((fact, index) => fact !== kept.facts[index]);
    if (at >= 0)
      throw new Error(
        `seed ${this.seed}, step ${this.steps} (${changes}):\nkept  ${kept.facts[at]}\nwhole ${whole.facts[at]}\nafter ${whole.facts[at - 1]}`,
      );
    this.totals.steps++;
    this.totals.lines += kept.lines.length;
    this.totals.keptLines += keptLines.length;
    this.totals.identities += kept.identities.length;
    this.totals.keptIdentities += kept.identities.filter((identity) => known.has(identity)).length;
  }

  /** Checks first, since the caller may have moved the pointer. */
  async run(steps) {
    const { random } = this;
    const any = (selector) => {
      const all = document.querySelectorAll(selector);
      return all.length ? random.pick(all) : undefined;
    };
    this.check(["pointer"]);
    for (const end = this.steps + steps; this.steps < end; this.steps++) {
      const names = Array.from({ length: 1 + random.below(2) }, () => random.pick(Object.keys(CHANGES)));
      for (const name of names) {
        await null;
        CHANGES[name](random, any, this.outlines);
      }
      this.check(names);
    }
    return this.totals;
  }
}

globalThis.trial = new Trial();
