// The policies that go with the resource: its own, a role's trust policy, RCPs, and an endpoint's.
import { entryForId } from "../grants/actions.js";
import { answerOf, unknown, type Answer } from "../answer.js";
import { splitFields } from "../resources/arn.js";
import { evaluate } from "../request/evaluate.js";
import type { Binding, Situation } from "../request/evaluation-order.js";
import { hasIdentityPolicies, type Caller } from "../request/principals.js";
import type { Deployment } from "../../deployment/model.js";
import { TRUST_ACTION } from "../../reference/calls/denials.js";
import { groupBy, unique } from "../../support/collections.js";
import { hasMark, UNKNOWN, widest } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { overlaps } from "../../support/wildcard.js";
import { bindingOf, organizationBindings, assumingDeployed, unseenBinding } from "./bindings.js";
import { callerOfArn } from "./caller.js";
import { maskAccount, serviceOf, type Question } from "./question.js";
import { deploymentHolding, type Candidate, type KnownPolicies } from "./known-policies.js";
import { fillFor } from "./fill.js";
import { findHolder, type HolderMatches } from "./holders.js";
import { isForService, isOnResource, layerOf, placedIn, type Placed } from "./placement.js";

/** The role that the request would assume. `--role` names it where the caller can be no holder. */
export function findAssumed(seen: KnownPolicies, { resource, caller, hidden }: Question): HolderMatches {
  const role: Caller = resource?.includes(":role/") ? callerOfArn(resource) : { type: "role" };
  return findHolder(seen, role, hidden, !hasIdentityPolicies(caller));
}

function trustBindings(
  seen: KnownPolicies,
  question: Question,
  fillIn: (deployment?: Deployment) => Binding["fill"],
): Binding[] {
  const { candidates, by } = findAssumed(seen, question);
  const withTrust = candidates.map(([role]) => role).filter(({ trust }) => trust.length > 0);
  const forAction = withTrust.filter(({ trust }) =>
    trust.some(({ statements }) => statements.some((each) => entryForId(each, question.action.toLowerCase()))),
  );
  const roles = by === "unnamed" && forAction.length > 0 ? forAction : withTrust;
  // With no ARN, a role that a caller in the paths assumes is likelier to be another than the only one there.
  const isSure =
    candidates.length === 1 && by !== "possible" && (by !== "unnamed" || !hasIdentityPolicies(question.caller));
  const held = roles.map((role) => {
    const doubt = unknown(
      "resource",
      `whether ${code(role.name)} is the role to be assumed`,
      role.declaration ?? question.span,
      "role",
    );
    const binding = bindingOf("trust", role.trust, isSure ? "yes" : doubt, role);
    return { ...binding, fill: fillIn(deploymentHolding(seen, role)) };
  });
  const given = (seen.isAllBare && held.length === 0 ? seen.policies : [...seen.loose]).filter(
    ({ kind }) => kind === "trust",
  );
  return given.length > 0 ? [...held, { ...bindingOf("trust", given, "yes"), fill: fillIn() }] : held;
}

function grantsWithoutDocuments({ whole }: KnownPolicies, question: Question): Binding[] {
  const causes = whole.blindSpots
    .filter(({ kind, services }) => kind === "permission" && services?.includes(serviceOf(question)))
    .map(({ cause, span }) => ({ kind: "presence", reason: cause, span }) as const);
  return causes.length > 0 ? [unseenBinding("resource", { causes }, false)] : [];
}

function ownBinding(
  placed: Placed,
  seen: KnownPolicies,
  question: Question,
  fill: Binding["fill"],
  isKey: boolean,
): Binding {
  const { policies, deployment } = placed;
  // A key's policy always allows something, so one that only denies is an RCP or a fragment.
  const onlyDenies = policies.every(({ statements }) => statements.every(({ effect }) => effect === "Deny"));
  const applies = isOnResource(placed, seen, question, fill);
  const assumed = assumingDeployed(policies, deployment);
  const presence = question.presence ?? assumed.presence;
  return { ...bindingOf(isKey && onlyDenies ? "rcp" : "resource", policies, applies, { ...assumed, presence }), fill };
}

function endpointBindings(endpoints: readonly Placed[], { span }: Question): Binding[] {
  return endpoints.map(({ policies, carrier }) => {
    const name = code(carrier?.name ?? policies[0]?.name ?? "");
    const doubt = unknown("request", `whether the request went through ${name}`, carrier?.span ?? span);
    return bindingOf("endpoint", policies, endpoints.length === 1 ? "yes" : doubt);
  });
}

/** A statement for another principal may be for the one that the service really called as. */
function forOtherPrincipals(own: readonly Binding[], question: Question): Binding[] {
  return own.flatMap(({ parts, fill, applies }) =>
    parts
      .flatMap(({ policy }) => policy.statements)
      .filter((each) => each.effect === "Allow" && evaluate(each, { ...question, fill }).applies !== "no")
      .map(({ node }) => {
        const doubt = unknown("request", "which principal the service called as", node.span);
        return { ...unseenBinding("resource", doubt, false), applies };
      }),
  );
}

function compareAccounts({ caller, owner, hidden, span }: Question): Answer {
  const doubt = unknown("request", "whether the resource is in the caller's account", span);
  if (owner === undefined || caller.account === undefined) return doubt;
  const [own, other] = [maskAccount(hidden, caller.account), maskAccount(hidden, owner)];
  if (hasMark(owner) && owner === caller.account) return "yes";
  if (!(own + other).includes(UNKNOWN)) return answerOf(own === other);
  return overlaps(widest(own), widest(other)) ? doubt : "no";
}

export function resourcesSide(
  seen: KnownPolicies,
  candidate: Candidate | undefined,
  question: Question,
): Omit<Situation, "request" | "caller"> {
  const { caller, owner, blame, known, target, span, resource } = question;
  const home = candidate && deploymentHolding(seen, candidate[0]);
  const accounts = compareAccounts(question);
  const region = resource?.startsWith("arn:") ? splitFields(resource).region : undefined;
  const fillIn = (deployment?: Deployment): Binding["fill"] => {
    const isHome = deployment !== undefined && deployment === home && accounts !== "no";
    const account = owner ?? (isHome ? caller.account : undefined);
    return fillFor({ account, region, deployment }, question, isHome ? candidate?.[0] : undefined);
  };
  const byLayer = groupBy(placedIn(seen), layerOf);
  const isTrust = TRUST_ACTION.test(question.action);
  const isKey = serviceOf(question) === "kms" && (target ? target.type.name === "key" : Boolean(known?.targets.length));
  const hasOwnPolicy = !isTrust && known?.targets.length !== 0 && (isKey || serviceOf(question) !== "kms");
  const onResource = (hasOwnPolicy ? (byLayer.get("resource") ?? []) : [])
    .map((placed) => ({ placed, binding: ownBinding(placed, seen, question, fillIn(placed.deployment), isKey) }))
    .filter(({ binding }) => binding.applies !== "no");
  const own = onResource.map(({ binding }) => binding);
  const endpoints = blame?.layer === "endpoint" ? (byLayer.get("endpoint") ?? []) : [];
  const rcps = unique((byLayer.get("rcp") ?? []).flatMap(({ policies }) => policies));
  const bindings = [
    ...own,
    ...(question.hasOtherPrincipals ? forOtherPrincipals(own, question) : []),
    ...(isTrust ? trustBindings(seen, question, fillIn) : []),
    // Such a document is of the kind `resource`, since it has a `Resource` and only denies.
    ...(isTrust ? (byLayer.get("resource") ?? []) : [])
      .filter(({ policies, carrier }) => !carrier && isForService(policies, question))
      .map(({ policies }) => bindingOf("rcp", policies, "yes")),
    ...grantsWithoutDocuments(seen, question),
    ...organizationBindings("rcp", rcps, seen, question),
    ...endpointBindings(endpoints, question),
  ];
  const needsOwnPolicy = isTrust || isKey;
  // Within one account AWS would not have asked the resource's policy to allow.
  const isShownAcross = blame?.layer === "resource" && blame.how === "implicit" && !needsOwnPolicy;
  const isMadeTogether = own.length > 0 && home && onResource.every(({ placed }) => placed.deployment === home);
  const isSameAccount =
    typeof accounts === "string" ? accounts : isShownAcross ? "no" : isMadeTogether ? "yes" : accounts;
  const noun = isTrust ? "trust policy" : isKey ? "key policy" : "resource-based policy";
  const where = accounts === "no" ? ` in account ${code(owner ?? "")}` : "";
  const mustBeSeen = !hasIdentityPolicies(caller) || (accounts === "no" && !blame?.layer);
  const absentOwnPolicy = mustBeSeen ? unknown("resource", `a ${noun}${where} that is not in the paths`, span) : "yes";
  return { bindings, isSameAccount, needsOwnPolicy, absentOwnPolicy };
}
