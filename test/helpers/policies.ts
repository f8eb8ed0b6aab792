import { lintText } from "../../src/index.js";
import { readSource } from "../../src/readers/index.js";

export const ROLE = "arn:aws:iam::111122223333:role/node";
export const KEY = "arn:aws:kms:eu-west-1:111122223333:key/1";

export const allow = (Action, Resource = "*", Condition = undefined) => ({
  Effect: "Allow",
  Action,
  Resource,
  Condition,
});
export const deny = (...parts) => ({ ...allow(...parts), Effect: "Deny" });
export const equals = (key, value) => ({ StringEquals: { [key]: value } });
export const ec2 = (...types) => types.map((type) => `arn:aws:ec2:*:*:${type}/*`);

export const policy = (...Statement) => JSON.stringify({ Version: "2012-10-17", Statement }, null, 2);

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

export const read = (text, path = "policy.json") => readSource({ path, text });
