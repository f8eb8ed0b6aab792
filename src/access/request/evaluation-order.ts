// Combines all the policies that apply to one request into a decision. It follows the IAM guide's "How AWS enforcement code
// logic evaluates requests" and "Cross-account policy evaluation logic".
import { withValues } from "../../policy/build.js";
import type { Entries, Policy, Statement, Value } from "../../policy/model.js";
import { ALWAYS, both, isConditional } from "../../policy/presence.js";
import type { Layer } from "../../reference/calls/denials.js";
import { memoizeWeakly } from "../../support/collections.js";
import { all, answerOf, any, causesOf, not, unknown, type Answer } from "../answer.js";
import { evaluate, matchAction, verdictOf, type Decision, type Evaluation } from "./evaluate.js";
import { hasIdentityPolicies, namingOf, type Caller, type Naming } from "./principals.js";
import type { Fill, Request } from "./request.js";

/**
 * Keeps or drops the list items that depend on a template condition, so that the statement matches the most requests (`isWidest`)
 * or the fewest. Keeping an item widens `Action`, for example, but narrows `NotAction`.
 */
function atExtreme(statement: Statement, isWidest: boolean): Statement {
  const { actions, resources, principals, conditions } = statement;
  const keeps = (isNegated: boolean, value: Value): boolean => !isConditional(value) || isNegated !== isWidest;
  const trim = (list: Entries): Entries =>
    withValues(
      list,
      list.values.filter((value) => keeps(list.isNegated, value)),
    );
  return {
    ...statement,
    actions: actions && trim(actions),
    resources: resources && trim(resources),
    principals: principals && {
      ...principals,
      values: principals.values.filter(({ value }) => keeps(principals.isNegated, value)),
    },
    conditions: conditions.map((condition) => ({
      ...condition,
      values: condition.values.filter((value) => keeps(condition.operator?.isNegated ?? false, value)),
    })),
  };
}

function listsOf({ actions, resources, principals, conditions }: Statement): Pick<Entries, "isNegated" | "values">[] {
  return [
    actions,
    resources,
    principals && { isNegated: principals.isNegated, values: principals.values.map(({ value }) => value) },
    ...conditions.map(({ operator, values }) => ({ isNegated: operator?.isNegated ?? false, values })),
  ].filter((list) => list !== undefined);
}

/**
 * `evaluate` cannot handle a list item that depends on a template condition, as in `Action: [a, b if IsProd]`. So such a statement
 * becomes two: its narrowest form, `[a]` (unless that is empty), and its widest, `[a, b]`, marked as possibly not deployed.
 */
const splitByPresence = memoizeWeakly((statement: Statement): Statement[] => {
  const switched = listsOf(statement).flatMap(({ values }) => values.filter(isConditional));
  if (switched.length === 0) return [statement];
  const presence = switched.reduce((all, value) => both(all, value.presence), statement.presence);
  const narrowest = atExtreme(statement, false);
  const isEmptied = listsOf(narrowest).some(({ isNegated, values }) => !isNegated && values.length === 0);
  return [...(isEmptied ? [] : [narrowest]), { ...atExtreme(statement, true), presence }];
});

/** A piece of a policy document. A document that a template merges, or chooses with a conditional, has several pieces. */
interface Part {
  readonly policy: Policy;
  readonly isDeployed: Answer;
  /** Whether a conditional statement is deployed, assuming that its policy is deployed. */
  readonly has: (statement: Statement) => Answer;
}

/** A policy document and how it applies: as identity policy, boundary, SCP and so on. `parts` is empty if we lack its text. */
export interface Binding {
  readonly layer: Layer;
  /** Whether the document is attached to this request's caller or resource. */
  readonly applies: Answer;
  readonly parts: readonly Part[];
  /** Whether the statements that we could not read allow the request, and whether they deny it. */
  readonly unseen?: { readonly allows: Answer; readonly denies: Answer } | undefined;
  readonly fill?: Fill;
}

export interface Situation {
  readonly request: Request;
  readonly caller: Caller;
  readonly bindings: readonly Binding[];
  readonly isSameAccount: Answer;
  /** True for a KMS key or a role to be assumed: the key policy or trust policy must allow even callers in the same account. */
  readonly needsOwnPolicy: boolean;
  /** Whether to assume that the resource's policy allows the request, when that policy is needed but is not in the input. */
  readonly absentOwnPolicy: Answer;
  /** True to leave statements about other actions unjudged. They decide nothing, but `why` looks among them for a near miss. */
  readonly skipsOtherActions?: boolean;
}

export interface Judged extends Evaluation {
  readonly policy: Policy;
  readonly binding: Binding;
  readonly naming: Naming;
}

export interface Authorization {
  readonly decision: Decision;
  readonly isAllowed: Answer;
  readonly judged: readonly Judged[];
  /** The policy layers that must allow the request and certainly do not, in the order in which AWS checks them. */
  readonly lacking: readonly Layer[];
}

/** Drops a conditional statement that is certainly not deployed, and makes it unconditional if it certainly is. */
function settled(statement: Statement, has: Part["has"]): Statement[] {
  if (!isConditional(statement)) return [statement];
  const answer = has(statement);
  return answer === "no" ? [] : [answer === "yes" ? { ...statement, presence: ALWAYS } : statement];
}

function judge({ request, caller, bindings, skipsOtherActions }: Situation): Judged[] {
  const hasBoundary = any(bindings.filter(({ layer }) => layer === "boundary").map(({ applies }) => applies));
  const isForAction = (statement: Statement): boolean => matchAction(statement, request) !== "no";
  return bindings.flatMap((binding) => {
    const seen = { ...request, fill: binding.fill };
    // An SCP's `Allow` of other actions does decide something: it shows that the SCP is an allow list.
    const isSkipping = skipsOtherActions && binding.layer !== "scp";
    return binding.parts.flatMap(({ policy, isDeployed, has }) =>
      policy.statements
        .filter((statement) => !isSkipping || splitByPresence(statement).some(isForAction))
        .flatMap((each) => settled(each, has))
        .flatMap(splitByPresence)
        .filter((statement) => !isSkipping || isForAction(statement))
        .map((statement) => {
          const naming = namingOf(statement, caller, seen, hasBoundary);
          const isForCaller = all([isDeployed, any([naming.itself, naming.role, naming.account])]);
          return { ...evaluate(statement, seen, isForCaller), policy, binding, naming };
        }),
    );
  });
}

/** Whether a policy layer applies to the caller. SCPs and RCPs exempt service-linked roles; SCPs also exempt services. An IAM user has no session policy. */
function isBoundBy({ layer }: Binding, caller: Caller): boolean {
  const isServiceLinked = caller.type === "role" && caller.name?.startsWith("AWSServiceRoleFor") === true;
  if (layer === "rcp") return !isServiceLinked;
  if (layer === "scp") return !isServiceLinked && hasIdentityPolicies(caller);
  if (layer === "resource" || layer === "trust" || layer === "endpoint") return true;
  return hasIdentityPolicies(caller) && caller.type !== "root" && (layer !== "session" || caller.type !== "user");
}

export function decideInOrder(situation: Situation): Authorization {
  const { caller, isSameAccount, needsOwnPolicy, absentOwnPolicy } = situation;
  const bindings = situation.bindings.filter((binding) => isBoundBy(binding, caller));
  const judged = judge({ ...situation, bindings });
  const byBinding = new Map(bindings.map((binding): [Binding, Judged[]] => [binding, []]));
  for (const each of judged) byBinding.get(each.binding)?.push(each);
  // `other` is the `Effect` to leave out, so that a statement whose `Effect` is unknown counts as both `Allow` and `Deny`.
  const statementsOf = (binding: Binding, other: "Allow" | "Deny"): Judged[] =>
    (byBinding.get(binding) ?? []).filter(({ statement }) => statement.effect !== other);
  const allows = (binding: Binding, level?: keyof Naming): Answer =>
    any([
      binding.unseen?.allows ?? "no",
      ...statementsOf(binding, "Deny").map(({ applies, naming }) => (level ? all([applies, naming[level]]) : applies)),
    ]);
  const denies = (binding: Binding): Answer =>
    any([binding.unseen?.denies ?? "no", ...statementsOf(binding, "Allow").map(({ applies }) => applies)]);
  const inLayer = (...layers: Layer[]): Binding[] => bindings.filter(({ layer }) => layers.includes(layer));
  const grants = (among: readonly Binding[], level?: keyof Naming): Answer =>
    any(among.map((binding) => all([binding.applies, allows(binding, level)])));
  const passes = (limit: Binding): Answer => any([not(limit.applies), allows(limit)]);

  // 1. A `Deny` in any policy is final.
  const isDenied = any(bindings.map((binding) => all([binding.applies, denies(binding)])));

  // 2. RCPs can only deny, since `RCPFullAWSAccess` cannot be detached.
  // 3. Each level of the organization needs an SCP that allows. A deny-only SCP is assumed to sit beside `FullAWSAccess`.
  const allowLists = inLayer("scp").filter((binding) => statementsOf(binding, "Deny").length > 0);
  const scp = acrossLevels(allowLists, allowLists.map(passes));

  // 4. An endpoint's policy, a boundary and a session policy grant nothing, and limit what others grant.
  const limit = (layer: Layer): Answer => all(inLayer(layer).map(passes));
  const [endpoint, boundary, session] = [limit("endpoint"), limit("boundary"), limit("session")];
  const identity = caller.type === "root" ? "yes" : grants(inLayer("identity"));

  // 5. Within one account, the resource's policy suffices if it names the caller. If it names the caller's role, the boundary
  // and the session policy must allow too.
  const own = inLayer("resource", "trust");
  const byResource = any([grants(own, "itself"), all([grants(own, "role"), boundary, session])]);

  // 6. Otherwise an identity policy must allow. Across accounts, or for a key or a role, the resource's policy must too.
  const hasOwn = any(own.filter(({ parts }) => parts.length > 0).map(({ applies }) => applies));
  const isNeeded = needsOwnPolicy || isSameAccount === "no" || !hasIdentityPolicies(caller);
  const admitted = isNeeded ? admittedBy(own, hasOwn, absentOwnPolicy, grants(own), passes) : "yes";
  const isGranted = hasIdentityPolicies(caller)
    ? any([all([isSameAccount, byResource]), all([identity, boundary, session, admitted])])
    : admitted;

  const isAllowed = all([not(isDenied), scp, endpoint, isGranted]);
  const steps: [Layer, Answer][] = [
    ["scp", scp],
    ["endpoint", endpoint],
    [own.some(({ layer }) => layer === "trust") ? "trust" : "resource", admitted],
    ["identity", hasIdentityPolicies(caller) ? any([identity, all([isSameAccount, grants(own, "role")])]) : "yes"],
    ["boundary", boundary],
    ["session", session],
  ];
  const lacking = steps.flatMap(([layer, answer]) => (isAllowed === "no" && answer === "no" ? layer : []));
  return { decision: verdictOf(isAllowed, isDenied).decision, isAllowed, judged, lacking };
}

/**
 * Combines the SCPs' answers. One SCP must allow at each level of the organization, but the input does not show the levels,
 * so the result is unknown when some SCPs allow and others do not.
 */
function acrossLevels(allowLists: readonly Binding[], answers: readonly Answer[]): Answer {
  const span = allowLists[answers.indexOf("no")]?.parts[0]?.policy.document.span;
  if (!span || answers.every((answer) => answer === "no")) return all(answers);
  const doubt = unknown("presence", "whether this SCP is attached beside one that allows the request", span);
  return { causes: causesOf([doubt, ...answers]) };
}

/** Whether the resource's policy allows the request. If we cannot tell which policy is attached, all candidates must allow. */
function admittedBy(
  own: readonly Binding[],
  hasOwn: Answer,
  absent: Answer,
  granted: Answer,
  passes: (binding: Binding) => Answer,
): Answer {
  const eachAllows = all(own.filter(({ parts }) => parts.length > 0).map(passes));
  return any([granted, all([answerOf(hasOwn !== "yes"), absent, eachAllows])]);
}
