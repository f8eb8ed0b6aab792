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
  const notation = notationOf(policy);
  const testOf = ({ key, values }: WantedCondition): Fields => ({ [key]: oneOrMany(values) });
  const operatorsOf = (own: readonly WantedCondition[]): Fields =>
    Object.fromEntries(own.map((each) => [each.operator, testOf(each)]));
  const name = form === "credentials-request" ? "policyCondition" : "Condition";
  if (statement.conditions.length === 0) return membersText({ [name]: operatorsOf(wanted) }, notation);
  // A second operator of the same name would replace the first.
  const joining = wanted.filter(({ operator }) =>
    statement.conditions.some((each) => each.operatorName.written === operator),
  );
  const fresh = wanted.filter((each) => !joining.includes(each));
  return listOf([
    ...(fresh.length > 0 ? [`${membersText(operatorsOf(fresh), notation)} to the ${code(name)}`] : []),
    ...joining.map((each) => `${membersText(testOf(each), notation)} under ${code(each.operator)}`),
  ]);
}
