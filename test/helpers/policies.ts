import { lintText } from "../../src/index.js";
import { readUnit } from "../../src/readers/index.js";
import { policy } from "./statements.js";

export * from "./statements.js";

export const findingsIn = (text, path = "policy.json", options = {}) =>
  lintText(text, { path, config: false, ...options }).findings;

/** What one rule finds in a policy of these statements. */
export const checker =
  (rule) =>
  (...statements) =>
    findingsIn(policy(...statements), "policy.json", { rules: [rule] });

export const severities = (findings) => findings.map(({ severity }) => severity);

export const serious = (findings) => findings.filter(({ severity }) => severity !== "info");

export function underlined(text, { line, column, endLine, endColumn }) {
  const lines = text.split(/\r?\n/).slice(line - 1, endLine);
  lines[lines.length - 1] = lines.at(-1).slice(0, endColumn - 1);
  return lines.join("\n").slice(column - 1);
}

export const read = (text, path = "policy.json") => readUnit({ sources: [{ path, text }] });
