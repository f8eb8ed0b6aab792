import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", ".cache"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: { process: "readonly" } } },
  {
    files: ["{src,rules,scripts}/**/*.{ts,cts}"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "no-restricted-syntax": [
        "error",
        {
          selector: 'CallExpression[callee.name="load"] > Literal[value=/^\\..*\\.js$/]',
          message: "Under tsx, `load` makes a second copy of our own module. Import the module in a lazy.ts.",
        },
      ],
    },
  },
  {
    files: ["src/reporters/query/page/assets/*.js"],
    languageOptions: { globals: { addEventListener: "readonly", document: "readonly", location: "readonly" } },
  },
  { files: ["**/*.cts"], rules: { "@typescript-eslint/no-require-imports": ["error", { allowAsImport: true }] } },
);
