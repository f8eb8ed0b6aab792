// `can` answers whether a role, user or service may take an action on a resource, under all the policies of one template or module.
import { holdingsOf, whenOf } from "../../deployment/holdings.js";
import type { Deployment, Holder } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { canHold } from "../../policy/logic.js";
import type { Statement } from "../../policy/model.js";
import { both, type Presence } from "../../policy/presence.js";
import { textOf, unknownPart, type Text } from "../../policy/text.js";
import { actionsMatching, findAction } from "../../reference/aws/actions.js";
import type { Layer } from "../../reference/calls/denials.js";
import { memoizeWeakly, unique } from "../../support/collections.js";
import { maskMarks } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { wholeOf, type Span } from "../../support/source.js";
import { hasWildcard } from "../../support/wildcard.js";
import { all, any, unknown, type Answer } from "../answer.js";
import type { Caller } from "../request/principals.js";
import { authorize } from "./authorize.js";
import { callerOfArn } from "./caller.js";
import { knownPoliciesOf } from "./known-policies.js";
import { Marks, PARTITION } from "./marks.js";
import { questionOf } from "./question.js";

export interface RequestContext {
  readonly deployment: Deployment;
  /**
   * The request's condition keys. An empty list says that a key is absent, and a key that is left out may have any value. A string
   * is the value itself. In a template's `Text`, a `*` stands for any text, as it does in the resource.
   */
  readonly keys?: Readonly<Record<string, readonly (string | Text)[]>>;
  /** The template conditions to assume true, such as the conditions under which the resource exists. */
  readonly presence?: Presence;
  /** The unit's own resource that the request is for. It is then known to have no policy but those that the unit gives it. */
  readonly on?: Resource | undefined;
}

export interface Ruling {
  /** `yes` if every request that matches the question is allowed, `no` if none is, and otherwise why we cannot tell. */
  readonly isAllowed: Answer;
  /** The `Allow` statements that caused a yes, or the `Deny` statements that caused a no. Empty for an implicit deny. */
  readonly statements: readonly Statement[];
  /** For a no, the kinds of policy that must allow the request and do not. */
  readonly lacking: readonly Layer[];
}

const knownPoliciesIn = memoizeWeakly((deployment: Deployment) => {
  const { holders, placements, resourcePolicies } = deployment;
  const policies = [...holders.flatMap(holdingsOf), ...placements, ...resourcePolicies].flatMap(
    (each) => each.policies,
  );
  return {
    ...knownPoliciesOf({ policies: unique(policies), deployments: [deployment] }),
    loose: new Set([]),
    isAllBare: false,
  };
});

/** The identity that a role or user calls AWS with. If it has no ARN to call with, as a group has not, a name is made up. */
function callerOf({ type, alias, name }: Holder, { resources }: Deployment, marks: Marks): Caller {
  const kind = type === "user" || type === "group" ? "user" : "role";
  const own = resources.at(alias ?? name)?.arn;
  const account = marks.spell(textOf([unknownPart("${AWS::AccountId}")]));
  const anyone = `arn:${PARTITION}:iam::${account}:${kind}/${marks.fresh()}`;
  const caller = callerOfArn(own?.masked.startsWith("arn:") ? marks.spell(own) : anyone);
  const session = `arn:${PARTITION}:sts::${caller.account ?? ""}:assumed-role/${caller.name ?? ""}/${marks.fresh()}`;
  return kind === "role" ? { ...caller, arn: session } : caller;
}

/** The ARNs to evaluate, with a placeholder for each wildcard. `*` gives ARNs of every resource type that the action takes. */
function resourcesFor(action: string, resource: string | Text, marks: Marks): string[] {
  const asked = marks.spell(resource);
  const formats = asked === "*" ? findAction(action)?.targets.flatMap(({ type }) => type.allArns) : undefined;
  if (formats?.length === 0) return [asked];
  const patterns = formats?.map((format) => format.replace("${Partition}", PARTITION).replace(/\$\{[^}]*\}/g, "*"));
  return (patterns ?? [asked]).map((pattern) => pattern.replace(/[*?]+/g, marks.fresh));
}

function together(rulings: readonly Ruling[], action: string, span: Span): Ruling {
  const answers = rulings.map(({ isAllowed }) => isAllowed);
  const isMixed = answers.includes("yes") && answers.includes("no");
  const isAllowed = isMixed
    ? unknown("request", `which request under ${code(action)} is made`, span)
    : answers.includes("yes")
      ? all(answers)
      : any(answers);
  return {
    isAllowed,
    statements: typeof isAllowed === "string" ? unique(rulings.flatMap((each) => each.statements)) : [],
    lacking: isAllowed === "no" ? unique(rulings.flatMap((each) => each.lacking)) : [],
  };
}

/**
 * Whether `who` may take the action on the resource. `who` is a role or user of the template, or a service such as
 * `sns.amazonaws.com`. The action and resource may have wildcards, and the resource may have references such as `${Bucket.Arn}`.
 */
export function can(who: Holder | string, action: string, resource: string | Text, context: RequestContext): Ruling {
  return rulingOn(who, action, resource, context, false);
}

/** `can`'s ruling if that is a no, and otherwise undefined. Blind spots are slow to search, and can only undo a no, so they come last. */
export function refusalOf(...asked: Parameters<typeof can>): Ruling | undefined {
  const bare = rulingOn(...asked, true);
  if (bare.isAllowed !== "no") return undefined;
  const ruling = asked[3].deployment.blindSpots.length > 0 ? can(...asked) : bare;
  return ruling.isAllowed === "no" ? ruling : undefined;
}

function rulingOn(
  who: Holder | string,
  action: string,
  resource: string | Text,
  context: RequestContext,
  skipsBlindSpots: boolean,
): Ruling {
  const { deployment, keys = {}, presence, on } = context;
  const marks = new Marks();
  const holder = typeof who === "string" ? undefined : who;
  const caller: Caller = typeof who === "string" ? { type: "service", name: who } : callerOf(who, deployment, marks);
  const span = holder?.declaration ?? wholeOf({ path: "<request>", text: action });
  if (!canHold(whenOf(deployment, both(holder?.presence, presence))))
    return {
      isAllowed: unknown("presence", "conditions of the template that never hold together", span),
      statements: [],
      lacking: [],
    };
  const valueOf = (value: string | Text): string =>
    typeof value === "string" ? marks.spell(value) : marks.spell(value).replace(/\*+/g, marks.fresh);
  const entries = Object.entries(keys).map(([key, values]) => [key, values.map(valueOf)] as const);
  const common = {
    caller,
    on,
    skipsBlindSpots,
    presence: both(holder?.presence, presence),
    span,
    fillIn: () => marks.fill,
    hidden: { mask: maskMarks, pathless: [], areApart: marks.areApart },
  };
  const rule = (id: string, arn: string): Ruling => {
    const question = questionOf({ ...common, action: id, resource: arn }, { entries });
    const { isAllowed, judged, lacking } = authorize(knownPoliciesIn(deployment), holder && [holder], question, {
      skipsOtherActions: true,
    }).outcome;
    const effect = isAllowed === "yes" ? "Allow" : "Deny";
    const applying = judged.filter(({ applies, binding }) => all([applies, binding.applies]) === "yes");
    return {
      isAllowed,
      lacking,
      statements: applying.map(({ statement }) => statement).filter((each) => each.effect === effect),
    };
  };
  const actions = hasWildcard(action) ? actionsMatching(action).map(({ id }) => id) : [action];
  const rulings = actions.flatMap((id) => resourcesFor(id, resource, marks).map((arn) => rule(id, arn)));
  return together(rulings, action, span);
}
