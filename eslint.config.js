import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist/", ".venv/"] },
  js.configs.recommended,
  {
    // ASSETS is the assets folder's path within the site. The build fills it in.
    languageOptions: { globals: { ...globals.browser, ASSETS: "readonly" } },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
];
