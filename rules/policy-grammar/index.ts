// The `policy-grammar` rule. It gathers the checks in this folder, and itself checks keys, `Sid`s, characters and operators.
import type { Deployment } from "../../src/deployment/model.js";
import { isRcp } from "../../src/policy/kinds.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { OPERATORS } from "../../src/policy/operators.js";
import { isConditional } from "../../src/policy/presence.js";
import { isKnown, knownTextOf } from "../../src/policy/text.js";
import { isOpaque, itemsOf, memberOf, membersOf, openingOf, valueAt, visit, type Node } from "../../src/policy/tree.js";
import { isVerbatim } from "../../src/policy/verbatim.js";
import { collect, groupBy } from "../../src/support/collections.js";
import { contains, type Span } from "../../src/support/source.js";
import type { Rule } from "../rule.js";
import { elementFaults, shapeFaults, versionFaults } from "./structure.js";
import { ERROR_IDENTITIES } from "./errors.js";
import { GRAMMAR_IDENTITIES } from "./identities.js";
import { LOCKOUT_MESSAGES, lockoutFindings } from "./lockouts.js";
import { faultOf, GRAMMAR_MESSAGES, type Fault, type Offence } from "./messages.js";
import { foreignOffences, rcpOffences, rcpVersionOffences, servicesFor } from "./placement.js";
import { principalOffences } from "./principals.js";
import { rewriteFaults } from "./rewrites.js";
import { substitutionOffences, variableOffences } from "./variables.js";

function listOffences({ node, conditions }: Statement): Offence[] {
  return collect(conditions, ({ operator, operatorName, key, values }): Offence | undefined => {
    if (values.length < 2) return undefined;
    const has = (word: string): boolean =>
      values.some((each) => each.written.toLowerCase() === word && !isConditional(each));
    if ((operator?.family === "Bool" || operator?.family === "Null") && has("true") && has("false"))
      return { id: "several-booleans", at: key, severity: "warning" };
    const items = itemsOf(valueAt(node, "Condition", operatorName.written, key.written));
    const isMixed =
      items.some((item) => item.kind === "literal" && item.value !== null) &&
      items.some((item) => item.kind === "string" && isKnown(item));
    return isMixed ? { id: "mixed-value-types", at: key, severity: "info" } : undefined;
  });
}

/** Runs the checks on what a policy's values say, as opposed to the policy's structure. */
function valueFaults(policy: Policy, deployment: Deployment): Fault[] {
  const { statements } = policy;
  const isOrganizations = isRcp(policy);
  const services = servicesFor(policy, deployment);
  return [
    ...(isOrganizations ? rcpVersionOffences(policy).map((offence) => faultOf(undefined, offence)) : []),
    ...substitutionOffences(policy).map((offence) => faultOf(statementAt(policy, offence.at.span), offence)),
    ...collect(statements, (statement) =>
      [
        ...(isOrganizations ? rcpOffences(statement) : principalOffences(policy, statement, deployment)),
        ...(services ? foreignOffences(statement, services) : []),
        ...variableOffences(policy, statement),
        ...listOffences(statement),
      ].map((offence) => faultOf(statement, offence)),
    ),
  ];
}

export const policyGrammar: Rule = {
  id: "policy-grammar",
  description: "The document is not valid JSON, or not a valid policy of its kind",
  severity: "error",
  messages: { ...GRAMMAR_MESSAGES, ...LOCKOUT_MESSAGES },
  identities: { ...GRAMMAR_IDENTITIES, ...ERROR_IDENTITIES },
  check(policy, { deployment }) {
    const { document, statements } = policy;
    if (isOpaque(document)) return [];
    const rewritten = rewriteFaults(policy);
    // A date that `yamldecode` has made of `Version` is reported by its cause, and not as a wrong value too.
    const isExplained = ({ span }: Fault): boolean =>
      rewritten.some((each) => each.span === span && each.severity === "error");
    return [
      ...rewritten,
      ...shapeFaults(document).filter((fault) => !isExplained(fault)),
      ...documentFaults(policy),
      ...textFaults(policy),
      ...(isHeldByIam(policy) ? sidFaults(statements) : []),
      ...mergedSidFaults(policy),
      ...collect(statements, (statement) => [...elementFaults(policy, statement), ...operatorFaults(statement)]),
      ...valueFaults(policy, deployment),
      ...lockoutFindings(policy, deployment),
    ].map((fault) => ({ severity: "error", ...fault, statement: statementAt(policy, fault.span) }));
  },
};

function statementAt({ statements }: Policy, span: Span): Statement | undefined {
  return statements.find(({ node }) => contains(node.span, span));
}

/** Whether IAM itself stores the policy. Other services are laxer about `Sid`, `Id` and which characters are allowed. */
function isHeldByIam({ kind }: Policy): boolean {
  return kind !== "resource" && kind !== "scp";
}

function documentFaults(policy: Policy): Fault[] {
  const { document, kind } = policy;
  const [id, statement] = [memberOf(document, "Id"), memberOf(document, "Statement")];
  const faults = versionFaults(policy);
  if (id && isHeldByIam(policy) && kind !== "trust")
    faults.push({ severity: "info", span: id.key.span, messageId: "forbidden-id", data: { name: "Id", kind } });
  if (statement?.value.kind === "array" && statement.value.items.length === 0 && !statement.value.isIndirect) {
    faults.push({ span: openingOf(statement.value), messageId: "no-statements", data: { name: "Statement" } });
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
      faults.push({ span: key.span, messageId: "duplicate-key", data: { name: key.written } });
    }
    if (value.kind !== "string") duplicateFaults(value, faults, key.written, parent);
  }
}

function textFaults(policy: Policy): Fault[] {
  const { document } = policy;
  const faults: Fault[] = [];
  duplicateFaults(document, faults);
  if (!isHeldByIam(policy) || isVerbatim(document)) return faults;
  visit(document, (node) => {
    const character = node.kind === "string" ? /[^\t\n\r -\xff]/u.exec(knownTextOf(node))?.[0] : undefined;
    if (character) faults.push({ span: node.span, messageId: "forbidden-character", data: { name: character } });
  });
  return faults;
}

function sidFaults(statements: readonly Statement[]): Fault[] {
  const faults: Fault[] = [];
  const taken = new Set<string>();
  for (const statement of statements) {
    const { sid } = statement;
    if (!sid) continue;
    const { span, written } = sid;
    if (/[^A-Za-z\d]/.test(knownTextOf(sid)))
      faults.push({ span, messageId: "sid-characters", data: { name: written } });
    if (!isKnown(sid) || isConditional(statement)) continue;
    if (taken.has(written)) faults.push({ span, messageId: "duplicate-sid", data: { name: written } });
    taken.add(written);
  }
  return faults;
}

/** Finds a `Sid` that is repeated once Terraform merges a document's sources. Terraform refuses that in any kind of policy. */
function mergedSidFaults(policy: Policy): Fault[] {
  const own = new Set(isHeldByIam(policy) ? policy.statements.map(({ sid }) => sid?.span) : []);
  const sids = collect(itemsOf(valueAt(policy.deployed, "Statement")), (statement) => {
    const sid = valueAt(statement, "Sid");
    return sid?.kind === "string" && isKnown(sid) && !isConditional(statement) ? sid : undefined;
  });
  return collect([...groupBy(sids, ({ written }) => written).values()], ([, ...repeats]) =>
    repeats
      .filter(({ span }) => !own.has(span) && span.source === policy.source && policy.syntax.format === "hcl-blocks")
      .map(({ span, written }): Fault => ({ span, messageId: "merged-sid", data: { name: written } })),
  );
}

function operatorFaults({ node }: Statement): Fault[] {
  return membersOf(valueAt(node, "Condition"))
    .filter(({ key }) => isKnown(key) && !OPERATORS.has(key.written))
    .map(({ key }) => ({ span: key.span, messageId: "unknown-operator", data: { name: key.written } }));
}
