// The policies that go with the resource: its own, a role's trust policy, RCPs, and an endpoint's.
import { entryForId } from "../access/grants/actions.js";
import { answerOf, unknown, type Answer } from "../access/answer.js";
import { splitFields } from "../access/resources/arn.js";
import { evaluate } from "../access/request/evaluate.js";
import type { Binding, Situation } from "../access/request/evaluation-order.js";
import { hasIdentityPolicies, type Caller } from "../access/request/principals.js";
import type { Deployment } from "../deployment/model.js";
import { GRANT_SERVICES, TRUST_ACTION } from "../reference/calls/denials.js";
import { groupBy, unique } from "../support/collections.js";
import { UNKNOWN, widest } from "../support/masks.js";
import { code } from "../support/phrases.js";
import { textAt } from "../support/source.js";
import { overlaps } from "../support/wildcard.js";
import { bindingOf, organizationBindings, sharedPresence, unseenBinding } from "./bindings.js";
import { callerOfArn } from "./read/caller.js";
import type { Denial } from "./denial.js";
import { deploymentHolding, type KnownPolicies } from "./estate.js";
import { fillFor } from "./fill.js";
import { findHolder, type Candidate, type HolderMatches } from "./holders.js";
import { isForService, isOnResource, layerOf, placedIn, serviceOf, type Placed } from "./placement.js";
import { maskAccount } from "./redaction.js";

/** The role that the request would assume. `--role` names it where the caller can be no holder. */
export function findAssumed(estate: KnownPolicies, { resource, caller }: Denial): HolderMatches {
  const role: Caller = resource?.includes(":role/") ? callerOfArn(resource) : { type: "role" };
  return findHolder(estate, role, !hasIdentityPolicies(caller));
}

function trustBindings(
  estate: KnownPolicies,
  denial: Denial,
  fillIn: (deployment?: Deployment) => Binding["fill"],
): Binding[] {
  const { candidates, by } = findAssumed(estate, denial);
  const withTrust = candidates.map(([role]) => role).filter(({ trust }) => trust.length > 0);
  const forAction = withTrust.filter(({ trust }) =>
    trust.some(({ statements }) => statements.some((each) => entryForId(each, denial.action.toLowerCase()))),
  );
  const roles = by === "unnamed" && forAction.length > 0 ? forAction : withTrust;
  // With no ARN, a role that a caller in the paths assumes is likelier to be another than the only one there.
  const isSure =
    candidates.length === 1 && by !== "possible" && (by !== "unnamed" || !hasIdentityPolicies(denial.caller));
  const held = roles.map((role) => {
    const doubt = unknown(
      "resource",
      `whether ${code(role.name)} is the role to be assumed`,
      role.declaration ?? denial.span,
    );
    const binding = bindingOf("trust", role.trust, isSure ? "yes" : doubt, role.presence);
    return { ...binding, fill: fillIn(deploymentHolding(estate, role)) };
  });
  const given = (estate.isAllBare && held.length === 0 ? estate.policies : [...estate.loose]).filter(
    ({ kind }) => kind === "trust",
  );
  return given.length > 0
    ? [...held, { ...bindingOf("trust", given, "yes", sharedPresence(given)), fill: fillIn() }]
    : held;
}

function grantsWithoutDocuments({ whole }: KnownPolicies, denial: Denial): Binding[] {
  const type = GRANT_SERVICES.find(([service]) => service === serviceOf(denial))?.[1];
  const causes = whole.blindSpots
    .filter((spot) => spot.kind === "permission" && type?.test(`${spot.cause} ${textAt(spot.span)}`))
    .map(({ cause, span }) => ({ kind: "presence", reason: cause, span }) as const);
  return causes.length > 0 ? [unseenBinding("resource", { causes }, false)] : [];
}

function ownBinding(
  placed: Placed,
  estate: KnownPolicies,
  denial: Denial,
  fill: Binding["fill"],
  isKey: boolean,
): Binding {
  const { policies } = placed;
  // A key's policy always allows something, so one that only denies is an RCP or a fragment.
  const onlyDenies = policies.every(({ statements }) => statements.every(({ effect }) => effect === "Deny"));
  const applies = isOnResource(placed, estate, denial, fill);
  return { ...bindingOf(isKey && onlyDenies ? "rcp" : "resource", policies, applies, sharedPresence(policies)), fill };
}

function endpointBindings(endpoints: readonly Placed[], { span }: Denial): Binding[] {
  return endpoints.map(({ policies, carrier }) => {
    const name = code(carrier?.name ?? policies[0]?.name ?? "");
    const doubt = unknown("request", `whether the request went through ${name}`, carrier?.span ?? span);
    return bindingOf("endpoint", policies, endpoints.length === 1 ? "yes" : doubt, sharedPresence(policies));
  });
}

/** A statement for another principal may be for the one that the service really called as. */
function forOtherPrincipals(own: readonly Binding[], denial: Denial): Binding[] {
  return own.flatMap(({ parts, fill, applies }) =>
    parts
      .flatMap(({ policy }) => policy.statements)
      .filter((each) => each.effect === "Allow" && evaluate(each, { ...denial, fill }).applies !== "no")
      .map(({ node }) => {
        const doubt = unknown("request", "which principal the service called as", node.span);
        return { ...unseenBinding("resource", doubt, false), applies };
      }),
  );
}

function compareAccounts({ caller, owner, span }: Denial): Answer {
  const doubt = unknown("request", "whether the resource is in the caller's account", span);
  if (owner === undefined || caller.account === undefined) return doubt;
  const [own, other] = [maskAccount(caller.account), maskAccount(owner)];
  if (!(own + other).includes(UNKNOWN)) return answerOf(own === other);
  return overlaps(widest(own), widest(other)) ? doubt : "no";
}

export function resourcesSide(
  estate: KnownPolicies,
  candidate: Candidate | undefined,
  denial: Denial,
): Omit<Situation, "request" | "caller"> {
  const { caller, owner, blame, known, target, span, resource } = denial;
  const home = candidate && deploymentHolding(estate, candidate[0]);
  const accounts = compareAccounts(denial);
  const region = resource?.startsWith("arn:") ? splitFields(resource).region : undefined;
  const fillIn = (deployment?: Deployment): Binding["fill"] => {
    const isHome = deployment !== undefined && deployment === home && accounts !== "no";
    const account = owner ?? (isHome ? caller.account : undefined);
    return fillFor({ account, region, deployment }, denial, isHome ? candidate?.[0] : undefined);
  };
  const byLayer = groupBy(placedIn(estate), layerOf);
  const isTrust = TRUST_ACTION.test(denial.action);
  const isKey = serviceOf(denial) === "kms" && (target ? target.type.name === "key" : Boolean(known?.targets.length));
  const hasOwnPolicy = !isTrust && known?.targets.length !== 0 && (isKey || serviceOf(denial) !== "kms");
  const onResource = (hasOwnPolicy ? (byLayer.get("resource") ?? []) : [])
    .map((placed) => ({ placed, binding: ownBinding(placed, estate, denial, fillIn(placed.deployment), isKey) }))
    .filter(({ binding }) => binding.applies !== "no");
  const own = onResource.map(({ binding }) => binding);
  const endpoints = blame?.layer === "endpoint" ? (byLayer.get("endpoint") ?? []) : [];
  const rcps = unique((byLayer.get("rcp") ?? []).flatMap(({ policies }) => policies));
  const bindings = [
    ...own,
    ...(denial.hasOtherPrincipals ? forOtherPrincipals(own, denial) : []),
    ...(isTrust ? trustBindings(estate, denial, fillIn) : []),
    // Such a document is of the kind `resource`, since it has a `Resource` and only denies.
    ...(isTrust ? (byLayer.get("resource") ?? []) : [])
      .filter(({ policies, carrier }) => !carrier && isForService(policies, denial))
      .map(({ policies }) => bindingOf("rcp", policies, "yes")),
    ...grantsWithoutDocuments(estate, denial),
    ...organizationBindings("rcp", rcps, estate, denial),
    ...endpointBindings(endpoints, denial),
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
