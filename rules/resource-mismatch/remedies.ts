// Chooses, as the author would, what to do with an action that fits no resource, or a resource that fits no action.
import { isNeverCarried } from "../../src/access/conditions/keys.js";
import { actionsOf, listedEntries, targetsOf } from "../../src/access/grants/actions.js";
import { arnPattern, isTypeWide } from "../../src/access/resources/arn.js";
import { canBeTarget } from "../../src/access/resources/of-type.js";
import { typedValue } from "../../src/access/resources/typed.js";
import { relativeOf, type Relative } from "../../src/advice/relatives.js";
import { typeWideArn } from "../../src/advice/arn-style.js";
import { referenceTo, withIndexes } from "../../src/advice/new-statement.js";
import type { Deployment } from "../../src/deployment/model.js";
import type { Resource, Resources } from "../../src/deployment/resources.js";
import { nameOf } from "../../src/policy/describe.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { isConditional } from "../../src/policy/presence.js";
import { plainText, type Text } from "../../src/policy/text.js";
import { keySupport } from "../../src/reference/aws/key-support.js";
import { meaningOf } from "../../src/reference/aws/references.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { onlyDescribes, onlyReads, riskOf } from "../../src/reference/calls/gravity.js";
import { ON_NO_RESOURCE } from "../../src/reference/needs/sdk-calls.js";
import { collect, uniqueBy } from "../../src/support/collections.js";
import { code, codeList } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { detached } from "../repairs.js";
import type { Affected } from "../shared/helpers.js";
import { homeFor, REMOVAL, siblingsOf, type Remedy } from "../shared/remedies.js";

export const UNKNOWN_RESOURCE = {
  cause: "the policy does not show which resource was meant, or when",
  remedy: "Write its ARN by hand",
};
const DENIES_MORE = "The `Deny` will apply where it never has. Check that nothing relies on the calls that it stops.";
const STAR = plainText("*");

interface Kin extends Relative {
  readonly of: Value;
  readonly target: Target;
}

/** For each of the resources, its parent or child that the action takes. The shortest format is the most usual. */
function kinOf(resources: readonly Value[], { targets }: Action): Kin[] {
  const sorted = [...targets].sort((a, b) => (a.type.arns[0]?.length ?? 0) - (b.type.arns[0]?.length ?? 0));
  return collect(resources, (value) =>
    collect(sorted, (target) => {
      const relative = relativeOf(value, target.type);
      return relative && { ...relative, of: value, target };
    }).slice(0, 1),
  );
}

function arnsOf(kin: readonly Kin[]): Text[] {
  return uniqueBy(kin, ({ arn }) => arn.written).map(({ arn }) => detached(arn));
}

/** What the statement's ARNs would be if they were of the action's type: their relatives, or resources of the same names. */
export function arnsMeantFor({ resources }: Statement, action: Action): Text[] {
  const [values, head] = [resources?.values ?? [], action.targets[0]?.type.heads[0]];
  const kin = kinOf(values, action);
  if (kin.length > 0) return arnsOf(kin);
  const own = values.filter((value) => arnPattern(value).service === action.service);
  if (head === undefined || own.length === 0) return [STAR];
  return own.map(({ masked }) => plainText(masked.replace(/^((?:[^:]*:){5})[^/:]*[/:]/, `$1${head}`)));
}

function isHarmless(action: Action): boolean {
  return ["reads", "writes"].includes(riskOf(action));
}

/** Whether giving the actions this relative is what the author plainly meant, a guess, or more than they can have meant. */
function certaintyOf({ isChild, lost, sample, target }: Kin, actions: readonly Action[]): "plain" | "guess" | "excess" {
  const reads = actions.every(onlyReads);
  if (isChild) return reads || !isTypeWide(arnPattern(sample), target.type) ? "plain" : "guess";
  if (reads) return lost.length === 0 ? "plain" : "guess";
  return lost.length === 0 && actions.every(isHarmless) ? "guess" : "excess";
}

/** Why giving the actions these relatives is a guess, if it is. */
function basisFor(
  { effect, principals }: Statement,
  kin: readonly Kin[],
  actions: readonly Action[],
): string | undefined {
  if (effect === "Deny") return DENIES_MORE;
  const arns = codeList(
    arnsOf(kin).map(({ written }) => written),
    3,
  );
  if (principals?.values.some(({ value }) => value.written === "*"))
    return `The statement's principal is \`*\`. Check that anyone who meets its conditions may use ${arns}.`;
  return kin.some((each) => certaintyOf(each, actions) !== "plain")
    ? `${arns} is derived from the statement's own resources. Check that all of it was meant.`
    : undefined;
}

/** The key prefixes to which listing a bucket must be confined, so that it shows only the objects that the statement names. */
function prefixesFor({ effect, conditions }: Statement, kin: readonly Kin[], actions: readonly Action[]): Text[] {
  const isConfined =
    effect === "Allow" &&
    conditions.every(({ name }) => name !== "s3:prefix") &&
    kin.every(
      ({ lost, target }) => lost.length > 0 && actions.every((each) => keySupport(each, target, "s3:prefix") === "yes"),
    );
  return isConfined
    ? uniqueBy(
        collect(kin, ({ lost }) => lost.map(detached)),
        ({ written }) => written,
      )
    : [];
}

interface Dead extends Affected {
  readonly policy: Policy;
  readonly statement: Statement;
  /** The entries that the same finding is about. */
  readonly companions: readonly Value[];
}

/** Gives the action `arns`: in a statement that has them, or else in its own, less the conditions that it cannot meet there. */
function moveTo(dead: Dead, arns: readonly Text[], target: Target | undefined, basis: string | undefined): Remedy {
  const { policy, statement, entry, action } = dead;
  const unmet = statement.conditions.filter((each) =>
    actionsOf(entry).every((one) => isNeverCarried(each, one, target)),
  );
  const kept = statement.conditions.filter((each) => !unmet.includes(each));
  const without = unmet.map((each) => statement.conditions.indexOf(each));
  const keys = codeList(unmet.map(({ key }) => key.written));
  return {
    to: homeFor(policy, statement, action, arns, kept) ?? { kind: "own", arns, without },
    basis:
      basis ?? (unmet.length > 0 ? `${code(entry.written)} never supplies ${keys}, so it is not tested.` : undefined),
  };
}

function onRelatives(dead: Dead, kin: readonly Kin[]): Remedy {
  const { statement, entry, companions } = dead;
  const [actions, arns, target] = [actionsOf(entry), arnsOf(kin), kin[0]?.target];
  const remedy = moveTo(dead, arns, target, basisFor(statement, kin, actions));
  const prefixes = prefixesFor(statement, kin, actions);
  const without = remedy.to.kind === "own" ? remedy.to.without : undefined;
  if (prefixes.length > 0) {
    const basis = `Listing is confined to ${codeList(prefixes.map(({ written }) => written))}, like the statement's objects. Check that callers send such a prefix.`;
    return { to: { kind: "own", arns, without: without ?? [], prefixes }, basis };
  }
  // An ARN that joins the statement is given to all of its actions, so none that works today may be able to take it.
  const others = listedEntries(statement).filter((each) => !companions.includes(each));
  const takes = (each: Value): boolean =>
    actionsOf(each).some(({ targets }) =>
      targets.some((other) => kin.some(({ sample }) => canBeTarget(sample, other))),
    );
  const isAlike = (each: Value): boolean => {
    const own = actionsOf(each);
    return (
      !takes(each) ||
      (prefixesFor(statement, kin, own).length === 0 && kin.every((one) => certaintyOf(one, own) !== "excess"))
    );
  };
  // A computed ARN does not show its type, so `fix` could not prove that of the others.
  const isComputed = arns.some(({ written }) => written.startsWith("${replace("));
  const fits =
    !isComputed && without?.length === 0 && others.length > 0 && !others.some(takes) && companions.every(isAlike);
  return fits ? { ...remedy, to: { kind: "beside", arns } } : remedy;
}

/** A move to the one statement that names resources of the action's type. */
function onSibling({ policy, statement, entry, action }: Dead): Remedy | undefined {
  const fitting = ({ resources }: Statement): Value[] =>
    resources?.values.map(typedValue).filter((value) => action.targets.some((target) => canBeTarget(value, target))) ??
    [];
  const isNamed = (value: Value): boolean =>
    arnPattern(value).service === action.service &&
    !action.targets.some(({ type }) => isTypeWide(arnPattern(value), type));
  const [home, ...others] = siblingsOf(policy, statement, statement.conditions).filter(
    (other) => fitting(other).length > 0 && fitting(other).every(isNamed),
  );
  if (!home || others.length > 0 || hasWildcard(entry.written) || !isHarmless(action)) return undefined;
  return {
    to: { kind: "statement", index: policy.statements.indexOf(home) },
    basis: `Only ${nameOf(home)} names resources that ${code(entry.written)} takes. Check that it was meant for those.`,
  };
}

/** Whether the action reads something that has no tags and only an id for a name, such as a Route 53 change. */
function isMadeAtRunTime(action: Action, { type }: Target): boolean {
  return onlyReads(action) && type.conditionKeys.length === 0 && /:[\w-]+\/\$\{\w*Id\}$/.test(type.arns[0] ?? "");
}

function needsStar(actions: readonly Action[]): boolean {
  const takesNone = (action: Action): boolean => action.targets.length === 0 || ON_NO_RESOURCE.has(action.id);
  return actions.every(takesNone) || (actions.some(takesNone) && actions.every(onlyDescribes));
}

/** Removes an action that another statement has. That is a guess if this one may have meant other resources of its service. */
export function removalOf({ effect, resources }: Statement, action: Action): Remedy {
  const own = resources?.values.filter((value) => arnPattern(typedValue(value)).service === action.service) ?? [];
  const isMet = effect === "Deny" || action.targets.length === 0 || kinOf(own, action).length === own.length;
  return isMet ? { to: REMOVAL.to } : REMOVAL;
}

/** Undefined if a resource was meant that the policy does not show, so that removal would only hide the gap. */
export function remedyFor(dead: Dead): Remedy | undefined {
  const { statement, entry, action } = dead;
  const [actions, isDeny] = [actionsOf(entry), statement.effect === "Deny"];
  const kin = kinOf(statement.resources?.values ?? [], action);
  if (kin.some(({ of }) => isConditional(of))) return undefined;
  // A `Deny` on some objects of any bucket was not meant for the whole of every bucket.
  if (isDeny && kin.some(({ lost, sample, target }) => lost.length > 0 && isTypeWide(arnPattern(sample), target.type)))
    return undefined;
  if (kin.length > 0)
    return isDeny || kin.every((each) => certaintyOf(each, actions) !== "excess") ? onRelatives(dead, kin) : REMOVAL;
  // In a resource policy, `*` means only the resource that the policy is on.
  if (needsStar(actions) && !statement.principals) {
    if (isDeny) return moveTo(dead, [STAR], undefined, DENIES_MORE);
    if (!actions.every(isHarmless)) return REMOVAL;
    const basis = `${code(entry.written)} works only on \`*\`, and is not read-only. Check that it is needed.`;
    return moveTo(dead, [STAR], targetsOf(action)[0], actions.every(onlyReads) ? undefined : basis);
  }
  const [only, ...more] = action.targets;
  const isOwnService = statement.resources?.values.some(
    (value) => arnPattern(typedValue(value)).service === action.service,
  );
  if (
    only &&
    more.length === 0 &&
    isOwnService &&
    !isDeny &&
    !hasWildcard(entry.written) &&
    isMadeAtRunTime(action, only)
  ) {
    const arn = typeWideArn(only.type, statement.resources?.values ?? []);
    return moveTo(dead, [arn], only, `The id of a ${code(only.type.name)} is not known in advance, so any is allowed.`);
  }
  // If nothing in the statement works, and it names the action's own service, then its `Resource` is the mistake.
  const isResourceWrong = isOwnService && dead.companions.length === statement.actions?.values.length;
  return isDeny || isResourceWrong ? undefined : (onSibling(dead) ?? REMOVAL);
}

const MAX_CANDIDATES = 3;
/** In CloudFormation, a role that refers to a resource which refers to the role makes a cycle. These types seldom name one. */
const NAMES_NO_ROLE =
  /^(sqs:queue|sns:topic|dynamodb:table|kinesis:stream|logs:log-group|secretsmanager:Secret|ssm:parameter)$/;

function arnReference({ address, templateType: type }: Resource, resources: Resources): Text | undefined {
  const attributes = (type.includes("::") ? [undefined, "Arn"] : ["arn"]).filter(
    (attribute) => meaningOf({ type, attribute })?.form === "arn",
  );
  return attributes.length > 0 ? withIndexes(referenceTo(address, attributes[0]), resources) : undefined;
}

/** Real ARNs that the action takes: relatives of the statement's, or else the few that the policy's own template makes. */
export function candidatesFor({ resources }: Deployment, statement: Statement, action: Action): Text[] {
  const kin = kinOf(statement.resources?.values ?? [], action);
  if (kin.length > 0) return arnsOf(kin);
  if (statement.effect !== "Allow") return [];
  const made = collect(action.targets, ({ type }) => resources.ofType(`${action.service}:${type.name}`)).filter(
    (each) =>
      each.span.source === statement.node.span.source &&
      each.address === each.alias &&
      (!each.templateType.includes("::") || NAMES_NO_ROLE.test(each.type)),
  );
  return made.length > MAX_CANDIDATES ? [] : collect(made, (each) => arnReference(each, resources));
}

/** The ARNs to write in place of one that no action takes. None if it is to be removed. `actions` are those of its service. */
export function replacementFor(
  statement: Statement,
  value: Value,
  actions: readonly Action[],
): { arns: Text[]; basis: string | undefined } {
  const kin = collect(actions, (action) => kinOf([value], action));
  const isExcess =
    statement.effect === "Allow" && kin.some((each) => each.lost.length > 0 || certaintyOf(each, actions) === "excess");
  return kin.length === 0 || isExcess
    ? { arns: [], basis: REMOVAL.basis }
    : { arns: arnsOf(kin), basis: basisFor(statement, kin, actions) };
}
