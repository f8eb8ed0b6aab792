// For one kind of policy that fails to allow a request, finds the statement that came closest and says what to add.
import { entryFor, listedEntries } from "../../access/grants/actions.js";
import { all, any } from "../../access/answer.js";
import { homeFor } from "../../access/grants/coverage.js";
import { evaluate, isAsWritten } from "../../access/request/evaluate.js";
import type { Judged } from "../../access/request/evaluation-order.js";
import { grantsOf } from "../../access/grants/grants.js";
import { isTagCondition } from "../../access/conditions/guards.js";
import { unmeetable } from "../../access/conditions/keys.js";
import { resourcesFor } from "../../access/resources/of-type.js";
import { describeCondition, nameOf } from "../../policy/describe.js";
import type { Condition, Statement } from "../../policy/model.js";
import { knownAction, splitAction } from "../../reference/aws/actions.js";
import { nameOfTarget } from "../../reference/calls/copies.js";
import { LAYER_NAMES, type Layer } from "../../reference/calls/denials.js";
import { LAUNCH_NEEDS } from "../../reference/calls/launches.js";
import { unique } from "../../support/collections.js";
import { code, codeList, listOf, printable } from "../../support/phrases.js";
import { hasWildcard } from "../../support/wildcard.js";
import { arnsToAdd, remarksOn, type AdviceContext } from "./arns.js";
import type { PlainStatement } from "../denial.js";
import { isRedacted } from "../redaction.js";
import { isWideOpen, missingTagging, suggest } from "./suggestion.js";

/** A suggested edit: a new statement, or more `values` for the actions, resources or a condition of the statement `to`. */
export type Addition = { readonly layer: Layer } & (
  | { readonly statement: PlainStatement }
  | { readonly to: Statement; readonly element: "Action" | "Resource" | Condition; readonly values: readonly string[] }
);

export interface Advice {
  readonly help: string;
  readonly additions: readonly Addition[];
}

export interface Closest extends Advice {
  readonly layer: Layer;
  readonly reason: "action-not-granted" | "resource-not-covered" | "condition-failed";
  readonly statements: readonly Statement[];
  readonly message: string;
}

export interface LayerContext extends AdviceContext {
  readonly layer: Layer;
  /** The `Allow` statements in this kind of policy, each with the result of testing it against the request. */
  readonly allows: readonly Judged[];
  /** Whether editing `statement` would also change the access of other holders, as in a shared managed policy. */
  readonly isShared: (statement: Statement) => boolean;
}

/** Actions that are always suggested in a statement of their own, since their conditions would block any other action in it. */
const SET_APART = ["iam:PassRole", "kms:CreateGrant"];

/** Puts `text` in backticks as `code` does, but never shortens it, because the user will paste it into a policy. */
function fullCode(text: string): string {
  return `\`${printable(text).replaceAll("`", "\\u0060")}\``;
}

function failed({ conditions }: Judged): Condition[] {
  return conditions.filter(({ holds }) => holds === "no").map(({ condition }) => condition);
}

function isForCaller({ naming }: Judged): boolean {
  return any([naming.itself, naming.role, naming.account]) !== "no";
}

/** Whether we may advise adding values to the statement: it is the user's, is certainly deployed, and no other holder shares it. */
function canGrow({ statement, policy, binding }: Judged, { isShared }: LayerContext): boolean {
  const isDeployed = binding.parts.find((part) => part.policy === policy)?.isDeployed ?? "no";
  return (
    !statement.supplier && !isShared(statement) && all([isAsWritten(statement), binding.applies, isDeployed]) === "yes"
  );
}

function holds({ conditions }: Judged): boolean {
  return conditions.every((each) => each.holds === "yes");
}

export function newStatements(layer: Layer, advising: AdviceContext, lead = "Add"): Advice {
  const own = advising.denial.remedy?.inTemplate;
  if (own?.layer === layer) {
    const help = own.help.replace(/^Add/, lead);
    return { help, additions: own.statements.map((statement) => ({ layer, statement })) };
  }
  const { statements, remarks } = suggest(layer, advising);
  const texts = statements.map((statement) => fullCode(JSON.stringify(statement)));
  const noun = statements.length === 1 ? "a statement" : "the statements";
  const where = layer === "identity" ? "" : ` to the ${LAYER_NAMES[layer]}`;
  return {
    help: [`${lead} ${noun} ${listOf(texts)}${where}.`, ...remarks].join(" "),
    additions: statements.map((statement) => ({ layer, statement })),
  };
}

function inLayer({ layer }: LayerContext): string {
  return layer === "identity" ? "" : ` of the ${LAYER_NAMES[layer]}`;
}

/** Advises a second `Allow` without the failed condition, and warns that this defeats the condition if a call could meet it. */
function besideGuard(closest: Judged, advising: LayerContext, guard: string): Advice {
  const { known, target } = advising.denial;
  const dead = known && target && unmeetable(failed(closest), known, target);
  if (dead) {
    const lead = `The call never carries ${code(dead.key.written)} for the ${nameOfTarget(target)}, so add`;
    return newStatements(advising.layer, advising, lead);
  }
  const { help, additions } = newStatements(advising.layer, advising, "Make the request meet the condition, or add");
  return {
    help: `${help} Caution: this addition would void ${guard} for what it allows, since one \`Allow\` is enough.`,
    additions,
  };
}

function conditionFailed(closest: Judged, advising: LayerContext): Closest {
  const { layer, denial } = advising;
  const { statement } = closest;
  const failures = failed(closest).map((condition) => ({
    condition,
    actual: denial.context.get(condition.name) ?? [],
  }));
  const clauses = failures.map(
    ({ condition, actual }) =>
      `${describeCondition(condition)}, but the request ${actual.length > 0 ? `has ${codeList(actual)}` : "lacks that key"}`,
  );
  const canExtend = failures.every(
    ({ condition: { operator }, actual }) =>
      actual.length > 0 &&
      !actual.some((value) => hasWildcard(value) || isRedacted(value)) &&
      operator?.isNegated === false &&
      /String|Arn/.test(operator.family),
  );
  const additions = failures.map(({ condition, actual }) => ({
    layer,
    to: statement,
    element: condition,
    values: actual.filter((value) => !condition.values.some(({ written }) => written === value)),
  }));
  const words = additions.map(
    ({ element, values }) => `${listOf(values.map(fullCode))} to the values of ${code(element.key.written)}`,
  );
  const guard = `the guard on ${codeList(unique(failures.map(({ condition }) => condition.key.written)), 3)}`;
  const help = `Add ${listOf(words)}. Caution: that loosens ${guard} for every action and resource of the statement. If the guard is right, change the request.`;
  return {
    layer,
    reason: "condition-failed",
    statements: [statement],
    message: `The action and the resource match ${nameOf(statement)}${inLayer(advising)}, which applies only when ${clauses.join("; and when ")}.`,
    ...(canExtend && canGrow(closest, advising) ? { help, additions } : besideGuard(closest, advising, guard)),
  };
}

/** Whether the statement lists an action like `ec2:RunInstances` that is allowed on no resource yet. A new ARN could change that. */
function startsLaunch(statement: Statement, { policies }: LayerContext): boolean {
  const launches = [...LAUNCH_NEEDS.keys()].map(knownAction);
  return launches.some((launch) => entryFor(statement, launch) && grantsOf(policies, launch).length === 0);
}

/** A hint for the commonest S3 mistake: `Resource` has `bucket` where `bucket/*` is needed, or the reverse. Else empty. */
function sayBucketSlip(granting: readonly Judged[], { denial }: LayerContext): string {
  const [, bucket, key] = /^(arn:[^:]*:s3:::[^/]+)(\/)?/.exec(denial.resource ?? "") ?? [];
  const other = { ...denial, resource: key ? bucket : `${bucket ?? ""}/*` };
  const slip =
    bucket &&
    granting.find(({ statement, binding: { fill } }) => evaluate(statement, { ...other, fill }).resource === "yes");
  if (!slip) return "";
  return key
    ? ` The ARN in ${nameOf(slip.statement)} is the bucket's own. With \`/*\` after it, it would cover every object.`
    : ` The ARN in ${nameOf(slip.statement)} is that of the objects, and this action needs the bucket's own, without \`/*\`.`;
}

function resourceNotCovered(granting: readonly [Judged, ...Judged[]], advising: LayerContext): Closest {
  const { layer, denial } = advising;
  const { action, known, target, resource } = denial;
  const usable = granting.filter((each) => failed(each).length === 0);
  const isOpen = arnsToAdd(advising).some((arn) => isWideOpen(advising, arn));
  const canTag = known !== undefined && !missingTagging(advising.policies, known, arnsToAdd(advising));
  const isFit = (each: Judged): boolean =>
    canGrow(each, advising) &&
    holds(each) &&
    !startsLaunch(each.statement, advising) &&
    (!isOpen || (canTag && each.statement.conditions.some(isTagCondition)));
  const statementsOf = (some: readonly Judged[]): Statement[] => some.map(({ statement }) => statement);
  const home =
    known && target && !SET_APART.includes(action)
      ? homeFor(statementsOf(usable.filter(isFit)), known, target)
      : undefined;
  const near =
    (known && target && homeFor(statementsOf(usable), known, target)) ??
    statementsOf(usable).find((each) => resourcesFor(each, target).length > 0 && !each.resources?.isNegated);
  const values = arnsToAdd(advising, home);
  const isAlone = (denial.remedy?.actions.length ?? 1) === 1;
  const canAdd = home && isAlone && layer !== "scp" && (home.hasVariables || !values.join().includes("${"));
  return {
    layer,
    reason: "resource-not-covered",
    statements: [home ?? near ?? granting[0].statement],
    message: `${code(action)} is granted, but no statement${inLayer(advising)} covers ${target ? `the ${target.type.name} ` : ""}${code(resource ?? "*")}.${sayBucketSlip(granting, advising)}`,
    ...(canAdd
      ? {
          help: [
            `Add ${listOf(values.map(fullCode))} to the resources of ${nameOf(home)}${inLayer(advising)}.`,
            ...remarksOn(denial, values),
          ].join(" "),
          additions: [{ layer, to: home, element: "Resource", values }],
        }
      : newStatements(layer, advising)),
  };
}

/** Whether the denied action can join this statement's `Action` list without gaining more than the denied resource. */
function takesAction(each: Judged, advising: LayerContext): boolean {
  const { known, target, action, resource } = advising.denial;
  const { resources, principals, conditions } = each.statement;
  if (!known || SET_APART.includes(action) || LAUNCH_NEEDS.has(action) || resources?.isNegated !== false) return false;
  if (each.resource !== "yes" || conditions.length > 0 || principals || !canGrow(each, advising)) return false;
  if (known.targets.length === 0) return true;
  const reached = new Set(known.targets.flatMap((other) => resourcesFor(each.statement, other)));
  const [only] = reached;
  // An ARN for objects in one named bucket, such as `logs/*`, counts as narrow, since policies seldom name single objects.
  const isNarrow = only && (only.written === resource || /^arn:[^:]*:s3:::[^*?/]+\//.test(only.masked));
  return target !== undefined && reached.size === 1 && isNarrow === true && !isWideOpen(advising, only.written);
}

function actionNotGranted(advising: LayerContext): Closest {
  const { layer, allows, denial } = advising;
  const { action, remedy, caller } = denial;
  const values = remedy?.actions ?? [action];
  const [service] = splitAction(action.toLowerCase());
  const related = allows.filter(({ statement }) =>
    listedEntries(statement).some(({ written }) => written.toLowerCase().startsWith(`${service}:`)),
  );
  const home = related.find((each) => takesAction(each, advising))?.statement;
  const forOthers = allows.find((each) => each.action === "yes" && each.resource !== "no");
  const near = forOthers ?? related.find((each) => each.resource === "yes" && holds(each)) ?? related[0];
  return {
    layer,
    reason: "action-not-granted",
    statements: [home ?? near?.statement ?? []].flat(),
    message: forOthers
      ? `${code(action)} is granted by ${nameOf(forOthers.statement)}${inLayer(advising)}, but its principal is not ${caller.type === "service" ? code(caller.name ?? "") : "the caller"}.`
      : `No statement${inLayer(advising)} grants ${code(action)}.`,
    ...(home
      ? {
          help: `Add ${codeList(values, Infinity)} to the actions of ${nameOf(home)}${inLayer(advising)}.`,
          additions: [{ layer, to: home, element: "Action", values }],
        }
      : newStatements(layer, advising)),
  };
}

export function closestIn(advising: LayerContext): Closest {
  const granting = advising.allows
    .filter((each) => each.action !== "no" && isForCaller(each))
    .toSorted((a, b) => failed(a).length - failed(b).length);
  const covering = granting.find((each) => each.resource !== "no" && failed(each).length > 0);
  if (covering) return conditionFailed(covering, advising);
  const [first, ...rest] = granting;
  return first ? resourceNotCovered([first, ...rest], advising) : actionNotGranted(advising);
}
