import js from "@eslint/js";
import html from "eslint-plugin-html";
import globals from "globals";

export default [
  { ignores: ["target"] },
  {
    ...js.configs.recommended,
    files: ["**/*.js", "**/*.html"],
    languageOptions: { globals: globals.browser },
  },
  {
    files: ["examples/**", "integrations/chrome/**"],
    languageOptions: { globals: globals.webextensions },
  },
  { files: ["integrations/**"], languageOptions: { globals: globals.node } },
  { files: ["**/*.html"], plugins: { html }, languageOptions: { sourceType: "script" } },
  {
    files: ["crates/firn/tests/gauntlet/**"],
    languageOptions: {
      globals: { $: false, report: false, state: false, slowRequest: false, onSignal: false },
    },
  },
];
