import type { Policy, Statement } from "../src/policy/model.js";
import { OPERATORS } from "../src/policy/operators.js";
import { isKnown, knownTextOf } from "../src/policy/text.js";
import { isOpaque, memberOf, membersOf, openingOf, valueAt, visit, type Node } from "../src/policy/tree.js";
import { GUIDE } from "../src/reference/citations.js";
import { collect } from "../src/support/collections.js";
import { code } from "../src/support/phrases.js";
import { contains } from "../src/support/source.js";
import { nearestSpellings } from "../src/support/spelling.js";
import { elementFaults, KIND_NAMES } from "./grammar/elements.js";
import type { Fault } from "./grammar/fault.js";
import { hasMisspelt, shapeFaults } from "./grammar/shape.js";
import type { Problem, Rule } from "./rule.js";

export const policyGrammar: Rule = {
  id: "policy-grammar",
  description: "The document is not valid JSON, or not a valid policy of its kind",
  severity: "error",
  check(policy) {
    const { document, statements } = policy;
    if (isOpaque(document)) return [];
    return [
      ...shapeFaults(document),
      ...documentFaults(policy),
      ...textFaults(policy),
      ...(isHeldByIam(policy) ? sidFaults(statements) : []),
      ...collect(statements, (statement) => [...elementFaults(policy, statement), ...operatorFaults(statement)]),
    ].map((fault) => ({
      ...grammarProblem(fault),
      statement: statements.find(({ node }) => contains(node.span, fault.span)),
    }));
  },
};

export function grammarProblem(fault: Fault): Problem {
  return {
    severity: "error",
    consequence: "AWS refuses the policy.",
    subject: fault.summary,
    citations: [GUIDE.grammar],
    ...fault,
  };
}

/** Other services are laxer than IAM about `Sid`, `Id` and characters. */
function isHeldByIam({ kind }: Policy): boolean {
  return kind !== "resource" && kind !== "scp";
}

function documentFaults(policy: Policy): Fault[] {
  const { document, kind } = policy;
  const [id, statement] = [memberOf(document, "Id"), memberOf(document, "Statement")];
  const faults: Fault[] = [];
  if (statement && !memberOf(document, "Version") && !hasMisspelt(document, "Version")) {
    faults.push({
      severity: "warning",
      span: statement.key.span,
      summary: "`Version` is missing.",
      consequence: "AWS then reads the policy in its 2008 language, where policy variables are plain text.",
      help: 'Add `"Version": "2012-10-17"`.',
    });
  }
  if (id && isHeldByIam(policy) && kind !== "trust")
    faults.push({ span: id.key.span, summary: `\`Id\` is not allowed in ${KIND_NAMES[kind]}.`, help: "Remove it." });
  if (statement?.value.kind === "array" && statement.value.items.length === 0 && !statement.value.isIndirect) {
    faults.push({
      span: openingOf(statement.value),
      summary: "`Statement` is an empty list.",
      help: "Add a statement, or remove the policy.",
    });
  }
  return faults;
}

function duplicateFaults(node: Node, faults: Fault[], parent = "", grandparent = ""): void {
  if (node.kind === "array") for (const item of node.items) if (item.kind !== "string") duplicateFaults(item, faults);
  if (node.kind !== "object") return;
  const names = new Set<string>();
  for (const { key, value } of node.members) {
    // Condition keys that differ only in case are the same key.
    const name = grandparent === "Condition" ? key.written.toLowerCase() : key.written;
    if (names.size === names.add(name).size && !isOpaque(key)) {
      faults.push({
        span: key.span,
        summary: `${code(key.written)} appears more than once in this object.`,
        consequence: "AWS refuses the policy, or a tool on the way keeps one and drops the other.",
        help: "Merge them into one.",
      });
    }
    if (value.kind !== "string") duplicateFaults(value, faults, key.written, parent);
  }
}

function textFaults(policy: Policy): Fault[] {
  const { document } = policy;
  const faults: Fault[] = [];
  duplicateFaults(document, faults);
  if (!isHeldByIam(policy)) return faults;
  visit(document, (node) => {
    const character = node.kind === "string" ? /[^\t\n\r -\xff]/u.exec(knownTextOf(node))?.[0] : undefined;
    if (character)
      faults.push({
        span: node.span,
        summary: `IAM does not allow the character ${code(character)}.`,
        help: "Use only characters up to U+00FF.",
      });
  });
  return faults;
}

function sidFaults(statements: readonly Statement[]): Fault[] {
  const faults: Fault[] = [];
  const taken = new Set<string>();
  for (const { sid, isConditional } of statements) {
    if (!sid) continue;
    const { span, written } = sid;
    if (/[^A-Za-z\d]/.test(knownTextOf(sid)))
      faults.push({
        span,
        summary: `The \`Sid\` ${code(written)} holds more than letters and digits.`,
        help: "Use only `A-Z`, `a-z` and `0-9`.",
      });
    if (!isKnown(sid) || isConditional) continue;
    if (taken.has(written))
      faults.push({
        span,
        summary: `An earlier statement has the \`Sid\` ${code(written)} too.`,
        help: "Give each statement its own `Sid`.",
      });
    taken.add(written);
  }
  return faults;
}

function operatorFaults({ node }: Statement): Fault[] {
  return membersOf(valueAt(node, "Condition"))
    .filter(({ key }) => isKnown(key) && !OPERATORS.has(key.written))
    .map(({ key: { span, written } }) => {
      const [near] = nearestSpellings(written, OPERATORS.keys());
      const help =
        written.includes(":") && !/^for/i.test(written)
          ? `Put the key under an operator, as in ${code(`"StringEquals": { "${written}": ... }`)}.`
          : "Use one of IAM's condition operators.";
      return {
        span,
        summary: `${code(written)} is not a condition operator.`,
        help: near ? `Write ${code(near)}.` : help,
      };
    });
}
