import policyLint from "policy-lint/eslint";

export default [policyLint.configs.recommended];
