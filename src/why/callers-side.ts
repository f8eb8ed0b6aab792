// The policies that go with the caller: its own, its boundary, its organization's SCPs, and what may hide more of them.
import { unknown, type Answer } from "../access/answer.js";
import type { Binding } from "../access/request/evaluation-order.js";
import { type Attachment, type Holder } from "../deployment/model.js";
import type { Policy } from "../policy/model.js";
import { both, type Presence } from "../policy/presence.js";
import { splitAction } from "../reference/aws/actions.js";
import type { Layer } from "../reference/calls/denials.js";
import { FRAMEWORK_GRANTS, IMPLIED_POLICY_ACTIONS, mayDeny } from "../reference/roles/managed-policies.js";
import { groupBy, unique } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { bindingOf, organizationBindings, sharedPresence, unseenBinding, whether } from "./bindings.js";
import { blindSpots } from "./blind-spots.js";
import type { Denial } from "./denial.js";
import { deploymentHolding, type KnownPolicies } from "./estate.js";
import { fillFor } from "./fill.js";
import { fitOf, namesOf, type Candidate } from "./holders.js";

function attached(layer: Layer, attachment: Attachment, when: Presence, taken: Presence, denial: Denial): Binding[] {
  const { policies, arn, kind } = attachment;
  const isImplied = kind === "generated";
  const presence = both(when, attachment.presence);
  const span = policies[0]?.document.span ?? arn?.span;
  if (!span) return [];
  const applies = whether(presence, taken, span);
  if (policies.length > 0 || !arn) return [bindingOf(layer, policies, applies, both(taken, presence))];
  if (isImplied && !IMPLIED_POLICY_ACTIONS.get(arn.written)?.includes(denial.action)) return [];
  const noun = layer === "boundary" ? "permissions boundary" : "managed policy";
  const doubt = unknown("presence", `the ${noun} ${code(arn.written)}, which is not in the paths`, span);
  const { blame } = denial;
  const isBlamed = blame?.how === "explicit" && (blame.layer ?? layer) === layer;
  const canDeny = isBlamed || (!isImplied && mayDeny(arn.masked, splitAction(denial.action)[0]));
  return [{ ...unseenBinding(layer, doubt, canDeny), applies }];
}

function byFramework({ name, alias, declaration }: Holder, { action }: Denial): Binding[] {
  if (!declaration || (alias !== "IamRoleLambdaExecution" && !name.startsWith("functions/"))) return [];
  const mayGrant = FRAMEWORK_GRANTS.some(
    ([key, actions]) => actions.includes(action) && key.test(declaration.source.text),
  );
  const doubt = unknown("presence", "what the Serverless Framework adds to the role", declaration);
  return mayGrant ? [unseenBinding("identity", doubt, false)] : [];
}

function heldBy(holder: Holder, taken: Presence, denial: Denial): Binding[] {
  return [
    ...[{ group: holder, presence: taken }, ...holder.groups].flatMap(({ group, presence }) =>
      group.attachments.flatMap((attachment) => attached("identity", attachment, presence, taken, denial)),
    ),
    ...byFramework(holder, denial),
    ...holder.boundaries.flatMap((attachment) => attached("boundary", attachment, taken, taken, denial)),
  ];
}

/** Policies that the caller's unit attaches to a role whose name it is given, which may be the caller. */
function mayBeHeld(estate: KnownPolicies, candidate: Candidate, denial: Denial): Binding[] {
  const others = deploymentHolding(estate, candidate[0])?.holders ?? [];
  return others
    .filter((other) => !other.declaration && !candidate.includes(other) && fitOf(other, denial.caller) !== "none")
    .flatMap((other) => {
      const span = other.deployedName?.span ?? denial.span;
      const applies = unknown("value", `whether ${code(other.name)} is the caller`, span);
      return heldBy(other, [], denial).map((binding) => ({ ...binding, applies }));
    });
}

/** A bare document has no kind for a session policy, so its name must say so, and AWS must have blamed one. */
function layerOfLoose({ kind, isBare, source }: Policy, { blame }: Denial): Layer | undefined {
  if (kind !== "identity" && kind !== "boundary") return undefined;
  return isBare && blame?.layer === "session" && /session[^/]*$/i.test(source.path) ? "session" : kind;
}

function looseBindings(estate: KnownPolicies, isAlone: boolean, denial: Denial): Binding[] {
  const policies = isAlone && estate.isAllBare ? estate.policies : [...estate.loose];
  const fill = fillFor({ account: denial.caller.account, deployment: undefined }, denial);
  return [...groupBy(policies, (policy) => layerOfLoose(policy, denial))].flatMap(([layer, group]) =>
    layer ? { ...bindingOf(layer, group, "yes", sharedPresence(group)), fill } : [],
  );
}

/** Why none of the caller's identity policies is there to be judged. */
function absence({ holders }: KnownPolicies, { caller, span }: Denial): Answer {
  const who = caller.name === undefined ? "the caller" : `the ${caller.type} ${code(caller.name)}`;
  const reason =
    holders.length > 0
      ? `the policies of ${who}, which is not among the holders in the paths: ${namesOf(holders)}`
      : `the identity policies of ${who}, which are not in the paths`;
  return unknown("request", reason, holders[0]?.declaration ?? span);
}

export function callersSide(estate: KnownPolicies, candidate: Candidate | undefined, denial: Denial): Binding[] {
  const { caller, span } = denial;
  const taken = candidate?.[0].presence ?? [];
  const held = (candidate ?? []).flatMap((holder) => {
    const home = { account: caller.account, deployment: deploymentHolding(estate, holder) };
    const fill = fillFor(home, denial, holder);
    return heldBy(holder, taken, denial).map((binding) => ({ ...binding, fill }));
  });
  const loose = looseBindings(estate, !candidate, denial);
  const isSeen = candidate !== undefined || loose.some(({ layer }) => layer === "identity");
  const needsSession = caller.type === "federated-user" && !loose.some(({ layer }) => layer === "session");
  const session = unknown("request", "the session policy, without which a federated user may do nothing", span);
  const scps = unique(estate.policies.filter(({ kind }) => kind === "scp"));
  return [
    ...held,
    ...(candidate ? mayBeHeld(estate, candidate, denial) : []),
    ...loose,
    ...(isSeen ? blindSpots(estate, candidate, denial) : [unseenBinding("identity", absence(estate, denial), false)]),
    ...(needsSession ? [unseenBinding("session", session, false)] : []),
    ...organizationBindings("scp", scps, estate, denial),
  ];
}
