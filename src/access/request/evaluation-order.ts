// What all the policies that bear on one request decide together.
// It follows the IAM guide's "How AWS enforcement code logic evaluates requests" and "Cross-account policy evaluation logic".
import type { Entries, Policy, Statement, Value } from "../../policy/model.js";
import { ALWAYS, both, isConditional } from "../../policy/presence.js";
import { isKnown } from "../../policy/text.js";
import type { Layer } from "../../reference/calls/denials.js";
import { all, answerOf, any, causesOf, not, unknown, type Answer } from "../answer.js";
import { evaluate, verdictOf, type Decision, type Evaluation } from "./evaluate.js";
import { hasIdentityPolicies, namingOf, type Caller, type Naming } from "./principals.js";
import type { Fill, Request } from "./request.js";

// A template may switch single entries of a statement on and off. The engine knows only whole statements that may be absent.

/** The statement at its narrowest or widest. A conditional entry widens a list, and narrows a negated one. */
function atExtreme(statement: Statement, isWidest: boolean): Statement {
  const { actions, resources, principals, conditions } = statement;
  const keeps = (isNegated: boolean, value: Value): boolean => !isConditional(value) || isNegated !== isWidest;
  const trim = (entries: Entries): Entries => {
    const values = entries.values.filter((value) => keeps(entries.isNegated, value));
    return { ...entries, values, known: values.every(isKnown) ? values : values.filter(isKnown) };
  };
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

/** The part of a statement that is sure to be deployed, if any, and then all that may be, as a conditional statement. */
function splitByPresence(statement: Statement): Statement[] {
  const switched = listsOf(statement).flatMap(({ values }) => values.filter(isConditional));
  if (switched.length === 0) return [statement];
  const presence = switched.reduce((all, value) => both(all, value.presence), statement.presence);
  const narrowest = atExtreme(statement, false);
  const isEmptied = listsOf(narrowest).some(({ isNegated, values }) => !isNegated && values.length === 0);
  return [...(isEmptied ? [] : [narrowest]), { ...atExtreme(statement, true), presence }];
}

/** One part of a document, or one branch of a conditional in it. */
interface Part {
  readonly policy: Policy;
  readonly isDeployed: Answer;
  /** Whether a conditional statement is in the policy, given that the policy is deployed. */
  readonly has: (statement: Statement) => Answer;
}

/** One document, or something unseen in the place of one, as it bears on the request. */
export interface Binding {
  readonly layer: Layer;
  /** Whether it is the caller's, or the resource's. */
  readonly applies: Answer;
  readonly parts: readonly Part[];
  /** What the rest of it, which was not read, does with the request. */
  readonly unseen?: { readonly allows: Answer; readonly denies: Answer } | undefined;
  readonly fill?: Fill;
}

export interface Situation {
  readonly request: Request;
  readonly caller: Caller;
  readonly bindings: readonly Binding[];
  readonly isSameAccount: Answer;
  /** A key's policy and a role's trust policy must allow even a caller in their own account. */
  readonly needsOwnPolicy: boolean;
  /** What to take the resource's own policy to say, where it must allow and is not among the bindings. */
  readonly absentOwnPolicy: Answer;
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
  /** The layers whose `Allow` the request needs and is sure to lack, in AWS's order. */
  readonly lacking: readonly Layer[];
}

/** Leaves out a statement that is sure not to be deployed, and drops the conditions of one that is sure to be. */
function settled(statement: Statement, has: Part["has"]): Statement[] {
  if (!isConditional(statement)) return [statement];
  const answer = has(statement);
  return answer === "no" ? [] : [answer === "yes" ? { ...statement, presence: ALWAYS } : statement];
}

function judge({ request, caller, bindings }: Situation): Judged[] {
  const hasBoundary = any(bindings.filter(({ layer }) => layer === "boundary").map(({ applies }) => applies));
  return bindings.flatMap((binding) => {
    const seen = { ...request, fill: binding.fill };
    return binding.parts.flatMap(({ policy, isDeployed, has }) =>
      policy.statements
        .flatMap((each) => settled(each, has))
        .flatMap(splitByPresence)
        .map((statement) => {
          const naming = namingOf(statement, caller, seen, hasBoundary);
          const isForCaller = all([isDeployed, any([naming.itself, naming.role, naming.account])]);
          return { ...evaluate(statement, seen, isForCaller), policy, binding, naming };
        }),
    );
  });
}

/** Organizations' policies bind neither a service nor its service-linked role, and an SCP binds only an account's own. */
function isBoundBy({ layer }: Binding, caller: Caller): boolean {
  const isServiceLinked = caller.type === "role" && caller.name?.startsWith("AWSServiceRoleFor") === true;
  if (layer === "rcp") return !isServiceLinked;
  if (layer === "scp") return !isServiceLinked && hasIdentityPolicies(caller);
  if (layer === "resource" || layer === "trust" || layer === "endpoint") return true;
  return hasIdentityPolicies(caller) && caller.type !== "root";
}

export function decideInOrder(situation: Situation): Authorization {
  const { caller, isSameAccount, needsOwnPolicy, absentOwnPolicy } = situation;
  const bindings = situation.bindings.filter((binding) => isBoundBy(binding, caller));
  const judged = judge({ ...situation, bindings });
  const byBinding = new Map(bindings.map((binding): [Binding, Judged[]] => [binding, []]));
  for (const each of judged) byBinding.get(each.binding)?.push(each);
  // A statement whose effect is not known may be either.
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
  // 3. Each level of the organization needs an SCP that allows. Those that only deny stand beside `FullAWSAccess`.
  const allowLists = inLayer("scp").filter((binding) => statementsOf(binding, "Deny").length > 0);
  const scp = acrossLevels(allowLists, allowLists.map(passes));

  // 4. An endpoint's policy, a boundary and a session policy grant nothing, and limit what others grant.
  const limit = (layer: Layer): Answer => all(inLayer(layer).map(passes));
  const [endpoint, boundary, session] = [limit("endpoint"), limit("boundary"), limit("session")];
  const identity = caller.type === "root" ? "yes" : grants(inLayer("identity"));

  // 5. In one account the resource's policy suffices if it names the caller, or names its role within the limits.
  const own = inLayer("resource", "trust");
  const byResource = any([grants(own, "itself"), all([grants(own, "role"), boundary, session])]);

  // 6. Otherwise the identity policies must allow. So must the resource's, across accounts, or for a key or a role.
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

/** SCPs at one level add up, and those at different levels must each allow. Their levels are not in the input. */
function acrossLevels(allowLists: readonly Binding[], answers: readonly Answer[]): Answer {
  const span = allowLists[answers.indexOf("no")]?.parts[0]?.policy.document.span;
  if (!span || answers.every((answer) => answer === "no")) return all(answers);
  const doubt = unknown("presence", "whether this SCP is attached beside one that allows the request", span);
  return { causes: causesOf([doubt, ...answers]) };
}

/** Where it is not known which policy is the resource's, the answer still stands if it is the same for each. */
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
