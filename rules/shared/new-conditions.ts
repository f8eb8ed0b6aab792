// Words the conditions that a statement lacks, in the syntax of the statement's own file.
import { onOneLine, type Fields, type Notation } from "../../src/advice/snippet.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { oneOrMany } from "../../src/support/collections.js";
import { code, listOf } from "../../src/support/phrases.js";

export interface WantedCondition {
  readonly operator: string;
  readonly key: string;
  readonly values: readonly string[];
}

export function notationOf({ syntax: { format }, source }: Policy): Notation {
  if (format === "json") return /\.(tf|tofu)$/.test(source.path) ? "heredoc" : "json";
  return format === "yaml" ? "yaml" : "hcl";
}

/** Quotes members of an object, without the braces around them. */
export function membersText(fields: Fields, notation: Notation): string {
  return code(onOneLine(fields, notation).slice(2, -2));
}

/** Completes "Add ...". */
export function conditionsText(policy: Policy, statement: Statement, wanted: readonly WantedCondition[]): string {
  const { format, form } = policy.syntax;
  if (format === "hcl-blocks") {
    // HCL has no way to write a block of several arguments on one line.
    const blocks = wanted.map(({ operator, key, values }) =>
      listOf([{ test: operator }, { variable: key }, { values }].map((field) => membersText(field, "hcl"))),
    );
    return `a \`condition\` block with ${blocks.join(", and another with ")}`;
  }
  const tests = Object.fromEntries(wanted.map(({ operator, key, values }) => [operator, { [key]: oneOrMany(values) }]));
  const name = form === "credentials-request" ? "policyCondition" : "Condition";
  return statement.conditions.length > 0
    ? `${membersText(tests, notationOf(policy))} to the ${code(name)}`
    : membersText({ [name]: tests }, notationOf(policy));
}
