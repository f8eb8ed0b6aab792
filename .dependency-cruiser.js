// Imports point down this list, and no file reaches itself. See docs/architecture.md.
const LAYERS = [
  "src/cli/",
  "src/eslint/",
  "src/index.ts",
  "src/reporters/",
  "src/review/",
  "src/fix/",
  "src/drift/",
  "src/merge/",
  "src/diff/",
  "src/why/",
  "src/query/",
  "src/explain/",
  "src/access-analyzer/",
  "src/rbac/",
  "src/lint/",
  "src/workspace/",
  "src/tree/",
  "src/readers/",
  "rules/",
  "src/advice/",
  "src/access/",
  "src/deployment/",
  "src/policy/",
  "src/reference/",
  "src/support/",
].map((layer) => `^${layer}`);

export default {
  forbidden: [
    { name: "cycle", from: {}, to: { circular: true } },
    ...LAYERS.slice(1).map((layer, index) => ({
      name: "upward-import",
      from: { path: layer },
      to: { path: LAYERS.slice(0, index + 1) },
    })),
    { name: "in-no-layer", from: {}, to: { pathNot: LAYERS } },
    { name: "in-no-layer", from: { pathNot: LAYERS }, to: {} },
  ].map((rule) => ({ ...rule, severity: "error" })),
  options: {
    includeOnly: "^(src|rules)/",
    // A type is a dependency too.
    tsPreCompilationDeps: true,
  },
};
