// Says what follows from the advice of `why`: which permissions the call will need next, and what else the edit would allow.
import { PASS_ROLE } from "../../../rules/passrole-scope/pass-role.js";
import { sayHazard } from "../../../rules/shared/hazard-wording.js";
import { newHazards, withEntries, withPolicies, type Hazard } from "../../../rules/shared/hazards.js";
import { grantsOf } from "../../access/grants/grants.js";
import { splitFields } from "../../access/resources/arn.js";
import { isAdministrator } from "../../advice/administrator.js";
import { standIn, type Deployment, type Holder } from "../../deployment/model.js";
import { rolesNamedBy } from "../../deployment/roles.js";
import { buildPolicy } from "../../policy/build.js";
import type { Policy, Statement } from "../../policy/model.js";
import { plainText } from "../../policy/text.js";
import { listNode, objectNode, stringNode, type Node } from "../../policy/tree.js";
import { findAction } from "../../reference/aws/actions.js";
import { hasListedTagging, taggingActionsFor } from "../../reference/aws/tagging.js";
import { isCopyByName } from "../../reference/calls/copies.js";
import { FEATURES } from "../../reference/calls/launches.js";
import { SEQUELS } from "../../reference/calls/needs.js";
import { ASSUMES_ROLE, powerOverOne } from "../../reference/roles/escalations.js";
import { collect, uniqueBy } from "../../support/collections.js";
import { code, codeList, listOf } from "../../support/phrases.js";
import type { Span } from "../../support/source.js";
import type { Denial } from "../denial.js";
import { isAlwaysNeeded, otherArns, type AdviceContext } from "./arns.js";
import type { Addition } from "./closest.js";

/** Sentences on the other permissions that the call will need next, leaving out any that `additions` already grant. */
export function needsNext(advising: AdviceContext, additions: readonly Addition[]): string[] {
  const { denial, policies } = advising;
  const { known, action } = denial;
  // The table of needs says what else a refused link needs.
  if (denial.refusal) return [];
  const added = additions.flatMap((each) => ("statement" in each ? each.statement : []));
  const isMissing = (id: string): boolean => {
    const other = findAction(id);
    return other !== undefined && grantsOf(policies, other).length === 0 && !added.some(({ Action }) => Action === id);
  };
  const { callsAction } = denial;
  const own =
    callsAction && isMissing(callsAction) ? [`The call also needs its own action, ${code(callsAction)}.`] : [];
  if (!known) return own;
  const given = added.filter(({ Action }) => Action === action).flatMap(({ Resource = [] }) => Resource);
  const others = otherArns(advising).filter(({ arn }) => !given.includes(arn));
  const required = others.filter(({ target }) => isAlwaysNeeded(known, target)).map(({ arn }) => arn);
  const optional = others
    .filter(({ target }) => !isAlwaysNeeded(known, target))
    .map(({ target: { type }, arn }) => `${code(arn)} if it ${FEATURES.get(type.name) ?? `names a ${type.name}`}`);
  const tagging =
    hasListedTagging(known) && known.creates !== "never" ? taggingActionsFor(known).map(({ id }) => id) : [];
  const sequels = [...(SEQUELS.get(action) ?? [])];
  if (tagging.length > 0 && tagging.every(isMissing))
    sequels.push({ actions: tagging.slice(0, 1), when: "if it sends tags" });
  return [
    ...own,
    required.length > 0 ? `The same call also needs ${code(action)} on ${codeList(required, Infinity)}.` : "",
    optional.length > 0 ? `The same call needs ${code(action)} on ${listOf(optional)}.` : "",
    isCopyByName(known) ? `The same call needs ${code(action)} on the ARNs of both its source and its copy.` : "",
    ...sequels.map(({ actions, when }) => {
      const missing = actions.filter(isMissing);
      return missing.length > 0 ? `The call also needs ${codeList(missing)} ${when}.` : "";
    }),
  ].filter(Boolean);
}

/** A denied request, with the caller's policies and the deployment that the caller belongs to. */
export interface Denied {
  readonly denial: Denial;
  readonly holder: Holder | undefined;
  readonly identityPolicies: readonly Policy[];
  readonly boundaryPolicies: readonly Policy[];
  readonly deployment: Deployment;
}

/** The caller's role or user, renamed as the error message names it. A template may have only part of that name, or none. */
function callerOf({ denial, holder, identityPolicies, boundaryPolicies }: Denied): Holder {
  const { caller, resource = "", span } = denial;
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
  const nodeOfItem = (item: unknown): Node => nodeOf(item, span);
  if (Array.isArray(data)) return listNode(data.map(nodeOfItem), span);
  const members = Object.entries(data).map(([name, value]) => [name, nodeOfItem(value)] as const);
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
      const added = values.map((each) => stringNode(each, element.key.span));
      const more = { ...element, values: [...element.values, ...added] };
      result = { ...result, conditions: result.conditions.map((each) => (each === element ? more : each)) };
    }
  }
  return result;
}

function withAdditions(holder: Holder, additions: readonly Addition[], span: Span): Holder {
  const policyFor = (kind: "identity" | "boundary"): Policy => {
    const Statement = collect(additions, (each) => ("statement" in each && each.layer === kind ? each.statement : []));
    const document = nodeOf({ Version: "2012-10-17", Statement }, span);
    return buildPolicy(document, { name: "", kind, syntax: { format: "json" } });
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

/** Warns that an action like `iam:PutRolePolicy` can raise the caller's rights, even if the user's files show no way to do so. */
function cautionOfAction({ denial, deployment }: Denied, caller: Holder): string | undefined {
  const { action, known, resource } = denial;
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

/** Warns of the extra access that `additions` give. Omits that they defeat a condition in `told`: the advice says so already. */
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
