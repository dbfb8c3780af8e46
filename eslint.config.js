import js from "@eslint/js";
import html from "eslint-plugin-html";
import globals from "globals";

/** A form's fields shadow these. */
const SHADOWED =
  `childNodes closest contains firstChild firstElementChild localName matches nextSibling nodeName
  nodeType parentElement parentNode scrollLeft scrollTop shadowRoot textContent`.split(/\s+/);

export default [
  { ignores: ["target"] },
  {
    ...js.configs.recommended,
    files: ["**/*.js", "**/*.html"],
    languageOptions: { globals: globals.browser },
  },
  {
    files: ["crates/firn-engine/page/**"],
    ignores: ["**/native.js", "**/plain-value.js", "**/extension-*.js"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...SHADOWED.map((property) => ({ property, message: "Use its function in native.js." })),
      ],
    },
  },
  {
    files: ["crates/firn-engine/page/extension-*.js", "examples/**", "integrations/chrome/**"],
    languageOptions: { globals: globals.webextensions },
  },
  {
    files: ["integrations/**", "bench/field/programs/shop/common/{api/*,dev-server.js}"],
    languageOptions: { globals: globals.node },
  },
  { files: ["**/*.html"], plugins: { html }, languageOptions: { sourceType: "script" } },
  {
    files: ["crates/firn/tests/gauntlet/**"],
    languageOptions: {
      globals: { $: false, report: false, state: false, slowRequest: false, onSignal: false },
    },
  },
];
