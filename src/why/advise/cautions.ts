// Warns when following the advice of `why` would allow more than the denied request, such as a privilege escalation.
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

/** A denied request, with the caller's policies and the deployment that the caller belongs to. */
export interface Denied {
  readonly denial: Denial;
  readonly holder: Holder | undefined;
  readonly identityPolicies: readonly Policy[];
  readonly boundaryPolicies: readonly Policy[];
  readonly deployment: Deployment;
}

/** The caller as a holder, under the real name from the message. A template may have only part of the name, or none. */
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
  // A session's ARN omits the role's path. If the denied resource has the caller's name, take the path from that ARN.
  const [, path, name] = /^\w+(\/(?:.*\/)?)([^/]+)$/.exec(splitFields(resource).resource) ?? [];
  return {
    ...own,
    type: caller.type,
    deployedName: stringNode(caller.name, span),
    path: stringNode((name === caller.name ? path : caller.path) ?? "/", span),
  };
}

/** Turns plain JSON into policy nodes. Each object gets its own span object, by which the engine tells statements apart. */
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

/** Warns of an action that escalates privilege on some resources, like `iam:PutRolePolicy`, even if no file shows how. */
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

/** Warns of what `additions` would open up. `told` has statements whose bypassed conditions were already warned of. */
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
