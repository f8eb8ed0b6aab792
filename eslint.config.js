import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

/** Imports point one way: a folder may not import from those named after it. */
function forbidImports(files, folders) {
  const patterns = [{ regex: `\\.\\./(src/)?(${folders.join("|")})/`, message: "See docs/architecture.md." }];
  return { files, rules: { "no-restricted-imports": ["error", { patterns }] } };
}

const top = ["cli", "eslint"];
const features = ["review", "git", "fix", "why", "explain", "diff", "rbac", "access-analyzer", "reporters", ...top];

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
    },
  },
  { files: ["**/*.cts"], rules: { "@typescript-eslint/no-require-imports": ["error", { allowAsImport: true }] } },
  forbidImports(["src/support/**"], ["reference", "policy", "readers", "rules", "lint", ...features]),
  forbidImports(["src/reference/**"], ["policy", "readers", "rules", "lint", ...features]),
  forbidImports(["src/policy/**"], ["readers", "rules", "lint", ...features]),
  forbidImports(["src/readers/**"], ["rules", "lint", ...features]),
  forbidImports(["rules/**"], ["readers", "lint", ...features]),
  forbidImports(["src/lint/**"], features),
);
