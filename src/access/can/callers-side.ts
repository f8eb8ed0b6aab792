// Gathers the caller's policies for a request: identity policies, permissions boundary, session policy and SCPs. It also notes what
// we could not read, such as a registry module, that may give the caller more policies.
import { holdingsOf, type Holding } from "../../deployment/holdings.js";
import { type BlindSpot, type Deployment, type Holder } from "../../deployment/model.js";
import type { Policy } from "../../policy/model.js";
import { both, sharedBy, type Presence } from "../../policy/presence.js";
import type { Layer } from "../../reference/calls/denials.js";
import { collect, groupBy, memoize, memoizeWeakly, unique, type Some } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { contains } from "../../support/source.js";
import { all, unknown, type Answer, type Cause } from "../answer.js";
import type { Binding } from "../request/evaluation-order.js";
import { bindingOf, fillFor, organizationBindings, unseenBinding, whether, type Assumed } from "./bindings.js";
import { hidingSpotsOf, mentions, textOfSpot, typedAddressIn } from "./blind-spots.js";
import { deployedNameOf, fitOf, namesOf } from "./holders.js";
import { deploymentHolding, type Candidate, type KnownPolicies } from "./known-policies.js";
import { serviceOf, type Question } from "./question.js";

/** A role's name in a blind spot counts as a mention only beside one of these words, since a VPC or cluster may share the name. */
const isAboutHolders = memoizeWeakly((spot: BlindSpot) =>
  /role|user|principal|iam|attach|polic/i.test(textOfSpot(spot)),
);

/**
 * Whether something that we could not read may give the caller policies. A module can do so only for a role that it contains or is
 * passed, whereas other unread text in the caller's own template or module may do anything.
 */
function canReach(spot: BlindSpot, holder: Holder, isOwnUnit: boolean, callerName: string | undefined): boolean {
  if (spot.keepsToOwnRoles) return false;
  const { name, alias, declaration } = holder;
  const isInside = declaration?.source === spot.span.source && contains(declaration, spot.span);
  if (isOwnUnit && (isInside || spot.kind !== "generator")) return true;
  if (spot.direction === "gives" && !isOwnUnit) return false;
  const addresses = isOwnUnit ? [name, alias, typedAddressIn(name)] : [];
  const text = textOfSpot(spot);
  const names = isAboutHolders(spot) ? [callerName, deployedNameOf(holder)] : [];
  const words = [...addresses, ...names].filter((word) => word && !word.includes(UNKNOWN));
  return mentions(text, words as string[]) || (isOwnUnit && spot.cause.includes(code(name)));
}

/** The blind spots that may give a holder policies, by the name that it calls with. A holder is asked about many times. */
const spotsReaching = memoizeWeakly((spots: readonly BlindSpot[]) =>
  memoize((holder: Holder) =>
    memoize((isOwnUnit: boolean) =>
      memoize((name: string | undefined) => spots.filter((spot) => canReach(spot, holder, isOwnUnit, name))),
    ),
  ),
);

function blindSpots(seen: KnownPolicies, candidate: Candidate | undefined, question: Question): Binding[] {
  if (question.skipsBlindSpots) return [];
  const units = candidate?.map((holder) => deploymentHolding(seen, holder)) ?? [];
  // If the caller was not found, count blind spots only in units that define no role, user, group or permission set.
  const isOwn = (deployment: Deployment): boolean =>
    candidate ? units.includes(deployment) : !deployment.holders.some(({ type }) => type);
  const service = serviceOf(question);
  const spots = collect(seen.deployments, (deployment) => {
    const hiding = hidingSpotsOf(deployment);
    if (!candidate) return isOwn(deployment) ? hiding : undefined;
    if (hiding.length === 0) return undefined;
    return spotsReaching(hiding)(candidate[0])(isOwn(deployment))(question.caller.name);
  }).filter(({ services }) => services?.includes(service) ?? true);
  const causeOf = ({ cause, span }: BlindSpot): Cause => ({ kind: "presence", reason: cause, span });
  const grants = spots.filter(({ direction }) => direction === "gives").map(causeOf);
  const causes = [
    ...spots.filter(({ direction }) => direction !== "gives").map(causeOf),
    ...(seen.faults ?? []).filter(({ deployment }) => isOwn(deployment)).map(({ cause }) => cause),
  ];
  return [
    ...(causes.length > 0 ? [unseenBinding("identity", { causes }, true)] : []),
    ...(grants.length > 0 ? [unseenBinding("identity", { causes: grants }, false)] : []),
  ];
}

/** Prepares one of the caller's policies for evaluation. `ways` are its attachments, which may each have their own conditions. */
function attached(ways: Some<Holding>, assumed: Assumed): Binding[] {
  const [{ layer, policies, arn, kind }] = ways;
  const presences = ways.map(({ presence }) => presence);
  const span = policies[0]?.document.span ?? arn?.span;
  const applies = span ? whether(presences, assumed, span) : "no";
  if (!span || applies === "no") return [];
  if (kind !== "unknown")
    return [bindingOf(layer, policies, applies, { ...assumed, presence: both(assumed.presence, sharedBy(presences)) })];
  const noun = layer === "boundary" ? "permissions boundary" : "managed policy";
  const doubt = unknown("presence", `the ${noun} ${code(arn.written)}, which is not in the paths`, span);
  return [{ ...unseenBinding(layer, doubt, true), applies }];
}

function heldBy(holder: Holder, presence: Presence): Binding[] {
  const byPolicy = groupBy(holdingsOf(holder), (each) =>
    each.kind === "inline" ? each : `${each.layer} ${each.address ?? each.arn?.written ?? ""}`,
  );
  const assumed = { tests: holder.tests, presence };
  const groups = holder.groups.flatMap(({ group, span = group.deployedName?.span, presence: joined }) => {
    if (group.declaration || !span) return [];
    const doubt = unknown("presence", `the policies of the group ${code(group.name)}, which is not in the paths`, span);
    return { ...unseenBinding("identity", doubt, true), applies: whether([joined], assumed, span) };
  });
  return [...[...byPolicy.values()].flatMap((ways) => attached(ways, assumed)), ...groups];
}

/** Policies that may be the caller's: its template attaches them to an outside role whose name, say `${var.role}`, may match. */
function mayBeHeld(seen: KnownPolicies, candidate: Candidate, question: Question): Binding[] {
  const others = deploymentHolding(seen, candidate[0])?.holders ?? [];
  return others
    .filter(
      (other) =>
        !other.declaration && !candidate.includes(other) && fitOf(other, question.caller, question.hidden) !== "none",
    )
    .flatMap((other) => {
      const span = other.deployedName?.span ?? question.span;
      const applies = unknown("value", `whether ${code(other.name)} is the caller`, span);
      return heldBy(other, []).map((binding) => ({ ...binding, applies: all([applies, binding.applies]) }));
    });
}

/** Matches `session.json` and `app-session-policy.json`, but not a policy for Session Manager or for a table of sessions. */
const SESSION_FILE =
  /(?:(?:^|\/)session(?:[-_.]?\d+)?|(?<!ssm|start)[-_.]session|(?<!(?:ssm|start)[-_.]?)session[-_.]?policy[^/]*)\.\w+$/i;

/** Which kind of policy an unattached one counts as. If AWS's error blames a session policy, any file named `*session*` is one. */
function layerOfLoose({ kind, isBare, source }: Policy, { blame }: Question): Layer | undefined {
  if (kind !== "identity" && kind !== "boundary") return undefined;
  const named = blame?.layer === "session" ? /session[^/]*$/i : SESSION_FILE;
  return isBare && named.test(source.path) ? "session" : kind;
}

function looseBindings(seen: KnownPolicies, isAlone: boolean, question: Question): Binding[] {
  const policies = isAlone && seen.isAllBare ? seen.policies : [...seen.loose];
  const fill = fillFor({ account: question.caller.account, deployment: undefined }, question);
  return [...groupBy(policies, (policy) => layerOfLoose(policy, question))].flatMap(([layer, group]) =>
    layer ? { ...bindingOf(layer, group, "yes"), fill } : [],
  );
}

function absence({ holders }: KnownPolicies, { caller, span }: Question): Answer {
  const who = caller.name === undefined ? "the caller" : `the ${caller.type} ${code(caller.name)}`;
  const reason =
    holders.length > 0
      ? `the policies of ${who}, which is not among the holders in the paths: ${namesOf(holders)}`
      : `the identity policies of ${who}, which are not in the paths`;
  return unknown("request", reason, holders[0]?.declaration ?? span);
}

export function callersSide(seen: KnownPolicies, candidate: Candidate | undefined, question: Question): Binding[] {
  const { caller, span } = question;
  const taken = both(candidate?.[0].presence, question.presence);
  const held = (candidate ?? []).flatMap((holder) => {
    const home = { account: caller.account, deployment: deploymentHolding(seen, holder) };
    const fill = fillFor(home, question, holder);
    return heldBy(holder, taken).map((binding) => ({ ...binding, fill }));
  });
  const loose = looseBindings(seen, !candidate, question);
  const isSeen = candidate !== undefined || loose.some(({ layer }) => layer === "identity");
  const needsSession = caller.type === "federated-user" && !loose.some(({ layer }) => layer === "session");
  const session = unknown("request", "the session policy, without which a federated user may do nothing", span);
  const scps = unique(seen.policies.filter(({ kind }) => kind === "scp"));
  return [
    ...held,
    ...(candidate ? mayBeHeld(seen, candidate, question) : []),
    ...loose,
    ...(isSeen ? blindSpots(seen, candidate, question) : [unseenBinding("identity", absence(seen, question), false)]),
    ...(needsSession ? [unseenBinding("session", session, false)] : []),
    ...organizationBindings("scp", scps, seen, question),
  ];
}
