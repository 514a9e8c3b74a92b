import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment"];

export default [
  { ignores: ["**/third_party"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Make elements with dom.js." }))],
    },
  },
  { files: ["engine/**"], languageOptions: { globals: { ...globals.browser, uPlot: "readonly", dagre: "readonly" } } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
