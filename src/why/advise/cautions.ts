// What following the advice would open besides the denied request. The advice is still given, since nothing else would work.
import { sayHazard } from "../../../rules/shared/hazard-wording.js";
import { isAdministrator } from "../../advice/administrator.js";
import { splitFields } from "../../access/resources/arn.js";
import { newHazards, withEntries, withPolicies, type Hazard } from "../../../rules/shared/hazards.js";
import { PASS_ROLE } from "../../../rules/passrole-scope/pass-role.js";
import { standIn, type Deployment, type Holder } from "../../deployment/model.js";
import { rolesNamedBy } from "../../deployment/roles.js";
import { buildPolicy } from "../../policy/build.js";
import type { Policy, Statement } from "../../policy/model.js";
import { plainText } from "../../policy/text.js";
import { listNode, objectNode, stringNode, type Node } from "../../policy/tree.js";
import { ASSUMES_ROLE, powerOverOne } from "../../reference/roles/escalations.js";
import { collect, uniqueBy } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import type { Span } from "../../support/source.js";
import type { Addition } from "./closest.js";
import type { Denial } from "../denial.js";

/** Who was denied, and what it has. */
export interface Denied {
  readonly denial: Denial;
  readonly holder: Holder | undefined;
  readonly identityPolicies: readonly Policy[];
  readonly boundaryPolicies: readonly Policy[];
  readonly deployment: Deployment;
}

/** The message has the caller's real name, where a template may have only a pattern and a bare document has none. */
function callerOf({
  denial: { caller, resource = "", span },
  holder,
  identityPolicies,
  boundaryPolicies,
}: Denied): Holder {
  const known = holder ?? standIn("", identityPolicies);
  const bare = { kind: "inline", policies: boundaryPolicies, presence: [] } as const;
  const boundaries = known.boundaries.length === 0 && boundaryPolicies.length > 0 ? [bare] : known.boundaries;
  const own = { ...known, policies: identityPolicies, boundaries };
  if ((caller.type !== "role" && caller.type !== "user") || !caller.name || known.type === "permission-set") return own;
  // A session's ARN has no path. A name is unique in its account, so a resource of the same name shows the path.
  const [, path, name] = /^\w+(\/(?:.*\/)?)([^/]+)$/.exec(splitFields(resource).resource) ?? [];
  return {
    ...own,
    type: caller.type,
    deployedName: stringNode(caller.name, span),
    path: stringNode((name === caller.name ? path : caller.path) ?? "/", span),
  };
}

/** Each statement gets a span of its own, since the engine tells statements apart by their spans. */
function nodeOf(data: unknown, span: Span): Node {
  if (typeof data !== "object" || data === null) return stringNode(String(data), span);
  if (Array.isArray(data))
    return listNode(
      data.map((item) => nodeOf(item, span)),
      span,
    );
  const members = Object.entries(data).map(([name, value]) => [name, nodeOf(value, span)] as const);
  return objectNode(Object.fromEntries(members), { ...span });
}

function extended(statement: Statement, additions: readonly Addition[]): Statement {
  let result = statement;
  for (const addition of additions) {
    if ("statement" in addition || addition.to !== statement) continue;
    const { element, values } = addition;
    if (typeof element === "string") {
      result = withEntries(result, element === "Action" ? "actions" : "resources", values);
    } else {
      const more = {
        ...element,
        values: [...element.values, ...values.map((each) => stringNode(each, element.key.span))],
      };
      result = { ...result, conditions: result.conditions.map((each) => (each === element ? more : each)) };
    }
  }
  return result;
}

function withAdditions(holder: Holder, additions: readonly Addition[], span: Span): Holder {
  const policyFor = (kind: "identity" | "boundary"): Policy => {
    const Statement = collect(additions, (each) => ("statement" in each && each.layer === kind ? each.statement : []));
    return buildPolicy(nodeOf({ Version: "2012-10-17", Statement }, span), {
      name: "",
      kind,
      syntax: { format: "json" },
    });
  };
  const grown = withPolicies(holder, (policy) => ({
    ...policy,
    statements: policy.statements.map((statement) => extended(statement, additions)),
  }));
  return {
    ...grown,
    policies: [...grown.policies, policyFor("identity")],
    boundaries: grown.boundaries.map((boundary) =>
      boundary.policies.length > 0
        ? { ...boundary, policies: [...boundary.policies, policyFor("boundary")] }
        : boundary,
    ),
  };
}

/** The paths do not show a way up, but the action would be one for some resources, and the paths may not show which. */
function cautionOfAction(
  { denial: { action, known, resource }, deployment }: Denied,
  caller: Holder,
): string | undefined {
  if (isAdministrator(caller)) return undefined;
  const roles =
    [ASSUMES_ROLE, PASS_ROLE].includes(action) && resource ? rolesNamedBy(deployment, plainText(resource)) : [];
  const administrator = roles.find(isAdministrator);
  if (administrator)
    return `let the holder raise its own rights, since ${code(administrator.name)} is an administrator`;
  const isOnItself = caller.type === "user" && resource?.endsWith(`/${caller.deployedName?.written ?? ""}`) === true;
  const power = known && powerOverOne(known);
  return power && !(isOnItself && power.isHarmlessOnItself)
    ? `let the holder ${power.can}. That raises its own rights if ${power.when}`
    : undefined;
}

function sentencesOf(change: string, hazards: readonly Hazard[], ofAction: string | undefined): string[] {
  const clauses = uniqueBy(hazards, ({ kind }) => kind).map(sayHazard);
  const rises = hazards.some(({ kind }) => kind === "escalation");
  return [...clauses, ...(rises || !ofAction ? [] : [ofAction])].map((clause) => `Caution: ${change} would ${clause}.`);
}

/** `told` has the statements of which the advice already says that it goes round their conditions. */
export function cautionsOfAdding(denied: Denied, additions: readonly Addition[], told: readonly Statement[]): string[] {
  if (additions.length === 0) return [];
  const caller = callerOf(denied);
  const hazards = newHazards(caller, withAdditions(caller, additions, denied.denial.span), denied.deployment);
  const untold = hazards.filter(
    (each) => each.kind !== "voided" || !told.some(({ node }) => node === each.guarded.node),
  );
  return sentencesOf("this addition", untold, cautionOfAction(denied, caller));
}

export function cautionsOfRemoving(denied: Denied, denies: readonly Statement[]): string[] {
  const caller = callerOf(denied);
  const freed = withPolicies(caller, (policy) => ({
    ...policy,
    statements: policy.statements.filter((statement) => !denies.includes(statement)),
  }));
  const hazards = newHazards(caller, freed, denied.deployment);
  return sentencesOf("removing the `Deny`", hazards, cautionOfAction(denied, caller));
}
