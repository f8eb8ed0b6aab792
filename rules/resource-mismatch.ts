// The `resource-mismatch` rule: an action that fits no resource of its statement, or a resource that fits no action.
import { actionsOf, entryFor, listedEntries, spansServices, targetsOf } from "../src/access/grants/actions.js";
import { arnPattern, canBe, isTypeWide, namesTemplate } from "../src/access/resources/arn.js";
import { canBeTarget, resourcesFor } from "../src/access/resources/of-type.js";
import { typedStatement, typedValue } from "../src/access/resources/typed.js";
import { arnForm } from "../src/advice/arn-style.js";
import { doubtAbout } from "../src/advice/mismatch.js";
import type { Holder } from "../src/deployment/model.js";
import type { Statement, Value } from "../src/policy/model.js";
import { resourceTypesOf } from "../src/reference/aws/actions.js";
import { hasSeveralPages } from "../src/reference/aws/citations.js";
import type { Action } from "../src/reference/aws/types.js";
import { MISTAKEN_TYPES } from "../src/reference/resources/identifiers.js";
import { collect, mapSome, unique, type Some } from "../src/support/collections.js";
import { UNKNOWN, widest } from "../src/support/masks.js";
import { agree, code, codeList } from "../src/support/phrases.js";
import { hasWildcard, overlaps } from "../src/support/wildcard.js";
import { actionsIn, typesIn, type Severity } from "./finding.js";
import { arnFault, hasOwnTypeWord, misspellingOf } from "./invalid-arn/faults.js";
import { shapeFault } from "./invalid-arn/shapes.js";
import { servicesFor } from "./policy-grammar/placement.js";
import { correction } from "./repairs.js";
import type { FindingOf, Messages, Rule } from "./rule.js";
import {
  byCause,
  cite,
  citeEach,
  deadGrantSeverity,
  itemFor,
  written,
  type Affected,
  type AffectedItem,
} from "./shared/helpers.js";

/**
 * The ARNs in `Resource` that none of the statement's actions can act on. `statement` must come from `typedStatement`. Returns
 * none if some action is unknown to us, or if no ARN at all fits an action.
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
  // Assume the same resource if either ARN is unknown, or if one is a literal name and the other a reference like `${Bucket.Arn}`.
  if (!other.fields || !pattern.fields) return true;
  if (pattern.service !== other.service) return false;
  const isMixed = (typedValue(unused) === unused) !== (typedValue(working) === working);
  const holdsChild =
    pattern.fields.resource !== "" &&
    ["/", ":"].some((step) => overlaps(widest(other.text), `${widest(pattern.text)}${step}*`));
  return isMixed || overlaps(a, b) || (typedValue(unused) === unused && !pattern.text.includes(UNKNOWN) && holdsChild);
}

/** Whether the ARN names one resource of a type often confused with the action's, such as a bucket for its objects. */
function isMistakenFor(value: Value, { targets }: Action): boolean {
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
function isReachedAnyway(holders: readonly Holder[], own: Statement, unused: Value, action: Action): boolean {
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

const UNUSED_MESSAGES = {
  "unused-resource": (data: Unused) => ({
    summary: `${code(data.arn)} is of ${data.type ? `the type ${code(data.type)}, which no action of the statement takes` : "no type that an action of the statement takes"}.`,
    consequence: `This statement ${data.isDeny ? "denies" : "allows"} nothing on it.`,
    help: helpFor(data),
    citations: [cite(data.actionId)],
  }),
} satisfies Messages;

/** Reports the statement's unused resources. `typed` is `statement` with a sample ARN in place of each reference. */
function unusedFindings(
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

interface Mismatch extends Affected {
  readonly severity: Severity;
  readonly doubt: string | undefined;
}

interface Dead {
  readonly isDeny: boolean;
  readonly isGrantedElsewhere: boolean;
  /** The corrected ARN, if the statement has a misspelt resource that was meant for these actions. */
  readonly corrected: string | undefined;
  readonly doubt: string | undefined;
}

interface Unmatched extends AffectedItem {
  /** The ARN formats that the action takes, written in the style of the statement's own ARNs. */
  readonly forms: readonly string[];
}

function harmOf({ isDeny, isGrantedElsewhere, doubt }: Dead, them: string): string {
  return (
    doubt ??
    `This statement never ${isDeny ? "denies" : "allows"} ${them}${isGrantedElsewhere ? ", though another does" : ""}.`
  );
}

const MESSAGES = {
  ...UNUSED_MESSAGES,
  "takes-only-star"(data: Dead, items: Some<Unmatched>) {
    const names = actionsIn(items);
    const them = agree(names, "it", "them");
    return {
      summary: `${codeList(names, 3)} ${agree(names, "takes", "take")} only \`*\`, but the statement lists ARNs.`,
      consequence: harmOf(data, them),
      help: `Move ${them} to a statement with \`"Resource": "*"\`, or remove ${them} if nothing needs ${them}.`,
      citations: citeEach(items),
    };
  },
  "takes-other-types"(data: Dead, items: Some<Unmatched>) {
    const names = actionsIn(items);
    const them = agree(names, "it", "them");
    // Put the shortest ARN format first: a bucket is likelier to be meant than an access point.
    const forms = unique(items.flatMap((item) => item.forms)).sort((a, b) => a.length - b.length);
    return {
      summary: `${codeList(names, 3)} ${agree(names, "acts", "act")} on ${codeList(typesIn(items), 3, "or")}, which no resource of the statement can be.`,
      consequence: harmOf(data, them),
      help: data.corrected
        ? `Write ${code(data.corrected)}.`
        : `List an ARN of the form ${codeList(forms, 3, "or")}, or remove ${them}.`,
      citations: citeEach(items),
    };
  },
} satisfies Messages;

export const resourceMismatch: Rule = {
  id: "resource-mismatch",
  description: "An action has no resource of its type in the statement, or a resource has no action",
  severity: "warning",
  messages: MESSAGES,
  check: (policy, { holders, deployment, isSelected }) =>
    collect(policy.statements, (statement) => {
      const resources = statement.resources?.isNegated === false ? statement.resources.values : [];
      if (resources.length === 0 || resources.some(({ written }) => written === "*")) return [];
      const typed = typedStatement(statement);
      // Skip another service's actions in a resource policy. `policy-grammar` reports them, and no ARN would make them work.
      const services = isSelected("policy-grammar") ? servicesFor(policy, deployment) : undefined;
      const entries = listedEntries(statement).filter(
        (entry) =>
          !services || spansServices(entry) || actionsOf(entry).some(({ service }) => services.includes(service)),
      );
      const mismatches = collect(entries, (entry) => judge(holders, statement, typed, entry));
      const unmatched = byCause(
        mismatches,
        ({ action, severity, doubt }) => `${severity} ${String(action.targets.length === 0)} ${doubt ?? ""}`,
        (group) => report(statement, resources, group),
      );
      // An action with no resource and a resource with no action are usually one mistake, so report only the action.
      return mismatches.some(({ action, severity }) => severity !== "info" && action.targets.length > 0)
        ? unmatched
        : [...unmatched, ...unusedFindings(holders, statement, typed)];
    }),
};

/** Whether the ARN is malformed, and may fit the action once the fault that `invalid-arn` reports is corrected. */
function isMeantFor(resource: Value, { targets }: Action): boolean {
  const fault = arnFault(resource);
  const { fields } = arnPattern(resource);
  if (!fault) return false;
  return (
    !("type" in fault) ||
    !fields ||
    targets.some(({ type }) => type.arns.some((template) => namesTemplate(fields, template)))
  );
}

const UNUSED_LISTING = "The statement does not apply to such a call, which matters only if something makes it.";

/** Whether the entry is a `List` or `Describe` call of the sort that authors copy in with other actions, and seldom need. */
function isListing({ written }: Value, { name, targets }: Action): boolean {
  return /^(List|Describe)/.test(name) && (targets.length === 0 || hasWildcard(written));
}

function judge(holders: readonly Holder[], statement: Statement, typed: Statement, entry: Value): Mismatch | undefined {
  const resources = typed.resources?.values ?? [];
  const actions = actionsOf(entry);
  const mayFit = (action: Action): boolean =>
    targetsOf(action).some((target) => resourcesFor(typed, target).length > 0) ||
    hasSeveralPages(action.service) ||
    resources.some((resource) => isMeantFor(resource, action));
  const action = actions.find(({ targets }) => targets.length > 0) ?? actions[0];
  if (!action || actions.some(mayFit)) return undefined;
  const doubt =
    actions.map((each) => doubtAbout(each, resources)).find(Boolean) ??
    (typed !== statement && isListing(entry, action) ? UNUSED_LISTING : undefined);
  if (doubt) return { entry, action, doubt, severity: "info" };
  // Lower to info if another statement grants the action on this same bucket or table, but not if on a different one.
  const isUnreached = (value: Value): boolean =>
    actions.length === 1 && isMistakenFor(value, action) && !isReachedAnyway(holders, statement, value, action);
  const isLost = statement.resources?.values.every(isUnreached);
  return { entry, action, doubt, severity: isLost ? "warning" : deadGrantSeverity(holders, statement, entry) };
}

function report(statement: Statement, resources: readonly Value[], group: Some<Mismatch>): FindingOf<typeof MESSAGES> {
  const [{ entry, action, severity, doubt }] = group;
  const [meant] = collect(resources, (value) => {
    const { type, corrected } = (shapeFault(value) ? undefined : misspellingOf(statement, value)) ?? {};
    return action.targets.some((target) => target.type === type) ? { value, corrected } : undefined;
  });
  return {
    severity,
    statement,
    span: entry.span,
    repair: meant && correction(meant.value, meant.corrected),
    messageId: action.targets.length === 0 ? "takes-only-star" : "takes-other-types",
    data: {
      isDeny: statement.effect === "Deny",
      isGrantedElsewhere: severity === "info",
      doubt,
      corrected: meant?.corrected?.written,
    },
    items: mapSome(group, (each) => {
      const types = unique(each.action.targets.map(({ type }) => type));
      const typeNames = types.map(({ name }) => name);
      return { ...itemFor(each, typeNames), forms: types.map((type) => arnForm(type, resources)) };
    }),
  };
}
