import assert from "node:assert/strict";
import test from "node:test";

import {
  splitAtStates,
  splitSelectors,
  withoutPseudoElement,
} from "../../../firn-engine/page/selector-list.js";

test("any list of selectors splits into the selectors that it was made of", () => {
  const parts = [
    "a",
    " > li",
    ":is(b, c)",
    ":not(:has(d, e), f)",
    '[x="a,(b"]',
    '[y="\\",)"]',
    "#a\\,b",
    ".w-\\(x",
  ];
  let seed = 17;
  const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const several = (make) => Array.from({ length: 1 + below(4) }, make);
  for (let round = 0; round < 500; round++) {
    const selectors = several(() => `p${several(() => parts[below(parts.length)]).join("")}`);
    assert.deepEqual(splitSelectors(selectors.join(", ")), selectors);
  }
});

test("a pseudo-element gives way to its element", () => {
  const selectors = ["a:hover::before", "p > ::marker", "::selection", '[x="::a"]', ".a\\:\\:b"];
  assert.deepEqual(selectors.map(withoutPseudoElement), ["a:hover", "p > *", "*", '[x="::a"]', ".a\\:\\:b"]);
});

test("only whole states outside brackets are taken out", () => {
  assert.deepEqual(splitAtStates(".hover\\:hover li:hover :not(:hover):focus-within", [":hover", ":focus"]), {
    stateless: ".hover\\:hover li:is(*) :not(:hover):focus-within",
    before: [[":hover", ".hover\\:hover li:is(*)"]],
  });
});
