// Finds and reports a resource that none of its statement's actions can act on, although others beside it work.
import { actionsOf, entryFor, listedEntries, targetsOf } from "../../src/access/grants/actions.js";
import { arnPattern, canBe, isTypeWide } from "../../src/access/resources/arn.js";
import { canBeTarget, resourcesFor } from "../../src/access/resources/of-type.js";
import { typedValue } from "../../src/access/resources/typed.js";
import { arnForm } from "../../src/advice/arn-style.js";
import { doubtAbout } from "../../src/advice/mismatch.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import { hasSeveralPages } from "../../src/reference/aws/citations.js";
import type { Action } from "../../src/reference/aws/types.js";
import { MISTAKEN_TYPES } from "../../src/reference/resources/identifiers.js";
import { collect, unique } from "../../src/support/collections.js";
import { UNKNOWN, widest } from "../../src/support/masks.js";
import { code, codeList } from "../../src/support/phrases.js";
import { hasWildcard, overlaps } from "../../src/support/wildcard.js";
import { arnFault, hasOwnTypeWord, misspellingOf } from "../invalid-arn/faults.js";
import { shapeFault } from "../invalid-arn/shapes.js";
import type { FindingOf, Messages } from "../rule.js";
import { cite, written } from "../shared/helpers.js";

/**
 * The resources that no action of `statement` takes. `statement` must come from `typedStatement`. Empty unless every
 * action is known and at least one resource is usable.
 */
function unusedArns(statement: Statement): Value[] {
  const values = statement.resources?.values ?? [];
  const entries = listedEntries(statement);
  if (values.length < 2 || entries.length !== statement.actions?.values.length) return [];
  const left = new Set(values);
  for (const entry of entries) {
    const actions = actionsOf(entry);
    if (actions.length === 0) return [];
    for (const action of actions) {
      for (const target of targetsOf(action)) for (const value of resourcesFor(statement, target)) left.delete(value);
      if (left.size === 0) return [];
    }
  }
  const actions = collect(entries, actionsOf);
  const mayWork = (value: Value): boolean =>
    actions.some(
      (action) =>
        doubtAbout(action, [value]) !== undefined ||
        (hasSeveralPages(action.service) && arnPattern(value).service === action.service),
    );
  return left.size === values.length ? [] : [...left].filter((value) => !mayWork(value));
}

/** The name of the parent resource in an ARN, as written: the bucket of an object, or the table of a stream. */
function rootOf({ written }: Value): string {
  const [, bucket] = /^arn:[^/]*?:s3:::([^/]*)/.exec(written) ?? [];
  if (bucket !== undefined) return bucket;
  const [, reference] = /^\$\{([^}]*?)(?:\.\w+)?\}/.exec(written) ?? [];
  return (
    reference ??
    written.replace(/^.*?:(stateMachine|execution|express):|[/:][/:*]*$|(:log-stream:|\/(index|stream)\/).*/g, "")
  );
}

function isRelated(unused: Value, working: Value): boolean {
  const [a, b] = [rootOf(unused), rootOf(working)];
  const [pattern, other] = [arnPattern(typedValue(unused)), arnPattern(typedValue(working))];
  // An unknown ARN may be the same resource. So may one given by name in one place and by reference in the other.
  if (!other.fields || !pattern.fields) return true;
  if (pattern.service !== other.service) return false;
  const isMixed = (typedValue(unused) === unused) !== (typedValue(working) === working);
  const holdsChild =
    pattern.fields.resource !== "" &&
    ["/", ":"].some((step) => overlaps(widest(other.text), `${widest(pattern.text)}${step}*`));
  return isMixed || overlaps(a, b) || (typedValue(unused) === unused && !pattern.text.includes(UNKNOWN) && holdsChild);
}

/** Whether the ARN names one resource of a type often confused with the action's, such as a bucket for its objects. */
export function isMistakenFor(value: Value, { targets }: Action): boolean {
  const pattern = arnPattern(typedValue(value));
  return (
    targets.some(({ type }) => type.service === pattern.service) &&
    resourceTypesOf(pattern.service).some(
      (type) =>
        MISTAKEN_TYPES.has(`${pattern.service}:${type.name}`) && canBe(pattern, type) && !isTypeWide(pattern, type),
    )
  );
}

/** Whether some statement covers what the `unused` ARN was meant for, as when `bucket/*` is listed beside `bucket`. */
export function isReachedAnyway(holders: readonly Holder[], own: Statement, unused: Value, action: Action): boolean {
  const statements = [own, ...collect(holders, ({ policies }) => collect(policies, ({ statements }) => statements))];
  return statements.some(
    (statement) =>
      statement.effect === own.effect &&
      entryFor(statement, action) !== undefined &&
      statement.resources?.values.some(
        (value) => action.targets.some((target) => canBeTarget(typedValue(value), target)) && isRelated(unused, value),
      ),
  );
}

interface Unused {
  readonly arn: string;
  /** The ARN's resource type. Undefined if it fits no type in the reference. */
  readonly type: string | undefined;
  readonly isDeny: boolean;
  readonly actionId: string;
  /** The ARN formats that the statement's actions take within this ARN's service, to suggest instead. */
  readonly forms: readonly string[];
}

function helpFor({ type, forms }: Unused): string {
  if (type === "alias") return "List the key's own ARN, or test `kms:ResourceAliases` to choose a key by its alias.";
  const rest = "add the action that it is for, or remove it.";
  return forms.length > 0 ? `Write it in the form ${codeList(forms, 2, "or")}, ${rest}` : `Either ${rest}`;
}

export const UNUSED_MESSAGES = {
  "unused-resource": (data: Unused) => ({
    summary: `${code(data.arn)} is of ${data.type ? `the type ${code(data.type)}, which no action of the statement takes` : "no type that an action of the statement takes"}.`,
    consequence: `This statement ${data.isDeny ? "denies" : "allows"} nothing on it.`,
    help: helpFor(data),
    citations: [cite(data.actionId)],
  }),
} satisfies Messages;

/** Reports the statement's unused resources. `typed` is `statement` with a sample ARN in place of each reference. */
export function unusedFindings(
  holders: readonly Holder[],
  statement: Statement,
  typed: Statement,
): FindingOf<typeof UNUSED_MESSAGES>[] {
  const resources = statement.resources?.values ?? [];
  return collect(unusedArns(typed), (unused) => {
    const value = resources[typed.resources?.values.indexOf(unused) ?? -1] ?? unused;
    // Skip an ARN that is faulty in itself: `invalid-arn` reports it, with the cause.
    if (arnFault(value) ?? shapeFault(value) ?? misspellingOf(statement, value)) return undefined;
    const pattern = arnPattern(unused);
    const entries = listedEntries(statement);
    const actions = collect(entries, actionsOf);
    const kin = actions.filter(({ targets }) => targets.some(({ type }) => type.service === pattern.service));
    const action = kin[0] ?? actions[0];
    if (!action || kin.some((each) => isReachedAnyway(holders, statement, value, each))) return undefined;
    const type = resourceTypesOf(pattern.service).find((each) => canBe(pattern, each));
    // An unused wildcard ARN is usually a leftover. An ARN of one specific resource was meant to work, so it is a warning.
    const isMeant =
      isMistakenFor(value, action) || (!hasWildcard(value.masked) && (type !== undefined || hasOwnTypeWord(pattern)));
    const forms = unique(collect(kin, ({ targets }) => targets.map((target) => arnForm(target.type, [value]))));
    return {
      severity: isMeant ? "warning" : "info",
      statement,
      span: value.span,
      subject: value.written,
      actions: written(entries),
      resourceTypes: type ? [type.name] : [],
      messageId: "unused-resource",
      data: {
        arn: value.written,
        type: type?.name,
        isDeny: statement.effect === "Deny",
        actionId: action.id,
        forms: forms.sort((a, b) => a.length - b.length).slice(0, 2),
      },
    } as const;
  });
}
