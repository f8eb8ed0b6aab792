// The policies that go with the caller: its own, its boundary, its organization's SCPs, and what may hide more of them.
import { all, unknown, type Answer } from "../answer.js";
import type { Binding } from "../request/evaluation-order.js";
import { holdingsOf, type Holding } from "../../deployment/holdings.js";
import type { Holder } from "../../deployment/model.js";
import type { Policy } from "../../policy/model.js";
import { both, sharedBy, type Presence } from "../../policy/presence.js";
import { splitAction } from "../../reference/aws/actions.js";
import type { Layer } from "../../reference/calls/denials.js";
import { IMPLIED_POLICY_ACTIONS, mayDeny } from "../../reference/roles/managed-policies.js";
import { groupBy, unique, type Some } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { bindingOf, organizationBindings, unseenBinding, whether, type Assumed } from "./bindings.js";
import { blindSpots } from "./blind-spots.js";
import type { Question } from "./question.js";
import { deploymentHolding, type Candidate, type KnownPolicies } from "./known-policies.js";
import { fillFor } from "./fill.js";
import { fitOf, namesOf } from "./holders.js";

/** `ways` are the attachments of one policy, which a template may attach several times under different conditions. */
function attached(ways: Some<Holding>, assumed: Assumed, question: Question): Binding[] {
  const [{ layer, policies, arn, kind }] = ways;
  const presences = ways.map(({ presence }) => presence);
  const span = policies[0]?.document.span ?? arn?.span;
  const applies = span ? whether(presences, assumed, span) : "no";
  if (!span || applies === "no") return [];
  if (kind === "inline" || kind === "own" || !arn)
    return [bindingOf(layer, policies, applies, { ...assumed, presence: both(assumed.presence, sharedBy(presences)) })];
  const isImplied = kind === "generated";
  if (isImplied && !IMPLIED_POLICY_ACTIONS.get(arn.written)?.includes(question.action)) return [];
  const noun = layer === "boundary" ? "permissions boundary" : "managed policy";
  const doubt = unknown("presence", `the ${noun} ${code(arn.written)}, which is not in the paths`, span);
  const { blame } = question;
  const isBlamed = blame?.how === "explicit" && (blame.layer ?? layer) === layer;
  const canDeny = isBlamed || (!isImplied && mayDeny(arn.masked, splitAction(question.action)[0]));
  return [{ ...unseenBinding(layer, doubt, canDeny), applies }];
}

function byFramework({ impliedActions, declaration }: Holder, { action }: Question): Binding[] {
  if (!declaration || !impliedActions?.includes(action)) return [];
  return [
    unseenBinding(
      "identity",
      unknown("presence", "what the Serverless Framework adds to the role", declaration),
      false,
    ),
  ];
}

function heldBy(holder: Holder, presence: Presence, question: Question): Binding[] {
  const byPolicy = groupBy(holdingsOf(holder), (each) =>
    each.kind === "inline" ? each : `${each.layer} ${each.address ?? each.arn?.written ?? ""}`,
  );
  const bindings = [...byPolicy.values()].flatMap((ways) =>
    attached(ways, { tests: holder.tests, presence }, question),
  );
  return [...bindings, ...byFramework(holder, question)];
}

/** Policies that the caller's unit attaches to a role whose name it is given, which may be the caller. */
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
      return heldBy(other, [], question).map((binding) => ({ ...binding, applies: all([applies, binding.applies]) }));
    });
}

/** A bare document has no kind for a session policy, so its name must say so, and AWS must have blamed one. */
function layerOfLoose({ kind, isBare, source }: Policy, { blame }: Question): Layer | undefined {
  if (kind !== "identity" && kind !== "boundary") return undefined;
  return isBare && blame?.layer === "session" && /session[^/]*$/i.test(source.path) ? "session" : kind;
}

function looseBindings(seen: KnownPolicies, isAlone: boolean, question: Question): Binding[] {
  const policies = isAlone && seen.isAllBare ? seen.policies : [...seen.loose];
  const fill = fillFor({ account: question.caller.account, deployment: undefined }, question);
  return [...groupBy(policies, (policy) => layerOfLoose(policy, question))].flatMap(([layer, group]) =>
    layer ? { ...bindingOf(layer, group, "yes"), fill } : [],
  );
}

/** Why none of the caller's identity policies is there to be judged. */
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
    return heldBy(holder, taken, question).map((binding) => ({ ...binding, fill }));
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
