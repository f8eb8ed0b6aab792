import { actionsOf, entryFor, listedEntries, spansServices } from "../src/access/actions.js";
import { arnPattern } from "../src/access/arn.js";
import { isTagCondition } from "../src/access/guards.js";
import { otherGuard, untaggedScope, type OpenScope } from "../src/access/tag-scope.js";
import type { Condition, Policy, Statement, Value } from "../src/policy/model.js";
import { stringNode } from "../src/policy/tree.js";
import { actionsMatching, isReadOnly } from "../src/reference/actions.js";
import { lookUp, TAG_CAVEATS } from "../src/reference/corrections.js";
import { addsTags, isTagConditionable } from "../src/reference/tagging.js";
import type { Action, Target } from "../src/reference/types.js";
import { collect, groupBy, unique, type Some } from "../src/support/collections.js";
import { agree, code, codeList } from "../src/support/phrases.js";
import { hasWildcard } from "../src/support/wildcard.js";
import { aboutCauses, callerNote, citeEach, entriesOf, written, type Affected } from "./helpers.js";
import type { Problem, Rule, Severity } from "./rule.js";

interface Untagged extends Affected {
  readonly severity: Severity;
  readonly scope: OpenScope;
  readonly guard: Condition | undefined;
}

export const tagConditionable: Rule = {
  id: "tag-conditionable",
  description: "An action that tags could confine is granted on `*` with no tag condition",
  severity: "warning",
  kinds: ["identity"],
  check: (policy) =>
    policy.statements
      .filter(
        ({ effect, hasUnknownConditions, conditions, resources }) =>
          effect === "Allow" &&
          !hasUnknownConditions &&
          (resources?.isNegated === true || (resources?.values.some(mayBeWide) ?? false)) &&
          !conditions.some(isTagCondition),
      )
      .flatMap((statement) => {
        const untagged = collect(candidates(statement), (entry) => worstOf(policy, statement, entry));
        return aboutCauses(
          untagged,
          ({ severity }) => severity,
          (items) => describe(policy, statement, items),
        );
      }),
};

function mayBeWide({ written: text }: Value): boolean {
  return text.includes("*");
}

/** These stand in for all services under `*` and `NotAction`, where one example makes the point. */
const SAMPLE_SERVICES = ["ec2", "kms", "secretsmanager", "iam", "rds"];

function sampleOf(statement: Statement): Action[] {
  const named = collect(statement.resources?.values ?? [], (value) => arnPattern(value).service || undefined);
  return collect(unique([...named, ...SAMPLE_SERVICES]), (service) => actionsMatching(`${service}:*`)).filter(
    (action) => entryFor(statement, action),
  );
}

function candidates(statement: Statement): readonly Value[] {
  return statement.actions?.isNegated ? [stringNode("*", statement.actions.member.key.span)] : listedEntries(statement);
}

function worstOf(policy: Policy, statement: Statement, entry: Value): Untagged | undefined {
  let found: Untagged | undefined;
  for (const action of statement.actions?.isNegated || spansServices(entry) ? sampleOf(statement) : actionsOf(entry)) {
    if (!isTagConditionable(action) || (found && isReadOnly(action))) continue;
    const scope = untaggedScope(policy, statement, entry, action);
    if (!scope) continue;
    const guard = otherGuard(scope.conditions, action);
    if (!guard && !isReadOnly(action)) return { entry, action, severity: "warning", scope, guard };
    found ??= { entry, action, severity: "info", scope, guard };
  }
  return found;
}

function isReferredTo({ part }: Target): boolean {
  return part === "referred-to";
}

/** Without those that a create call only refers to, if that leaves any. */
function ownTargets({ scope: { targets } }: Untagged): readonly Target[] {
  return targets.some(isReferredTo) && !targets.every(isReferredTo)
    ? targets.filter((target) => !isReferredTo(target))
    : targets;
}

function keyAdvice(items: readonly Untagged[]): string[] {
  const named = items.filter(({ entry, action }) => !hasWildcard(entry.written) && !addsTags(action));
  const byKey = groupBy(named, (item) => ownTargets(item)[0]?.tagKey ?? "");
  const advice = [...byKey].map(
    ([key, group]) =>
      `${code(`${key}/KEY`)} ${/request/i.test(key) ? "on what is created by" : "for"} ${codeList(entriesOf(group), 3)}`,
  );
  const refers = named.some((item) => ownTargets(item) !== item.scope.targets);
  const wildcards = entriesOf(items.filter(({ entry }) => hasWildcard(entry.written)));
  return [
    advice.length > 0 ? `Name the resources, or require ${advice.join("; and ")}.` : "",
    refers
      ? "What a create call only refers to, such as a subnet, carries no request tag and needs a statement without that condition."
      : "",
    wildcards.length > 0
      ? `Spell out ${codeList(wildcards, 3)}, then require \`aws:RequestTag/KEY\` for what is created and \`aws:ResourceTag/KEY\` for what exists.`
      : "",
  ];
}

function taggingAdvice(items: readonly Untagged[]): string[] {
  const tagging = items.filter(({ entry, action }) => !hasWildcard(entry.written) && addsTags(action));
  const others = entriesOf(tagging.filter(({ action }) => action.id !== "ec2:CreateTags"));
  return [
    tagging.some(({ action }) => action.id === "ec2:CreateTags")
      ? "`ec2:CreateTags` needs two statements: one with `ec2:CreateAction` naming this policy's create actions, and one with `aws:ResourceTag/KEY` for retagging."
      : "",
    others.length > 0
      ? `For ${codeList(others, 3)}, \`aws:ResourceTag/KEY\` confines retagging but may deny tagging at creation, and \`aws:RequestTag/KEY\` alone lets the holder tag anything.`
      : "",
  ];
}

function takeOnlyStar(actions: readonly Action[]): boolean {
  return actions.length > 0 && actions.every(({ targets }) => targets.length === 0);
}

function harmOf(items: readonly Untagged[]): string {
  const typesOf = (some: readonly Untagged[]): string => {
    const types = unique(collect(some, ownTargets).map(({ type }) => type.name));
    return types.length > 3 || some.some(({ entry }) => hasWildcard(entry.written))
      ? "resource that these actions take"
      : codeList(types, 3, "or");
  };
  const creates = ({ scope }: Untagged): boolean => scope.targets.some(({ part }) => part === "created");
  if (items.every(creates)) return `create any ${typesOf(items)} without the tag that would mark it as its own`;
  return `${items.every(({ action }) => isReadOnly(action)) ? "read" : "act on"} any ${typesOf(items)}, whoever it belongs to`;
}

function adviceFor(statement: Statement, items: readonly Untagged[]): string {
  const mustStay = written(listedEntries(statement).filter((listed) => takeOnlyStar(actionsOf(listed))));
  return [
    ...keyAdvice(items),
    ...taggingAdvice(items),
    mustStay.length > 0 ? `${codeList(mustStay, 2)} must stay on \`*\`, in a statement without the condition.` : "",
    ...unique(collect(unique(items.map(({ action }) => action.service)), (service) => lookUp(TAG_CAVEATS, service))),
  ]
    .filter(Boolean)
    .join(" ");
}

function describe(policy: Policy, statement: Statement, items: Some<Untagged>): Problem {
  const { entry, severity, guard } = items[0];
  const names = statement.actions?.isNegated ? ["NotAction"] : entriesOf(items);
  const resources = written(collect(unique(items.map(({ scope }) => scope.resources)), (each) => each));
  const where = statement.resources?.isNegated ? "all but its `NotResource`" : codeList(resources, 1);
  let help: string | undefined;
  let consequence: string | undefined;
  // Most of these findings are info, and only counted. What a count does not need is worked out when it is read.
  return {
    severity,
    statement,
    span: entry.span,
    summary: `${codeList(names, 2)} ${agree(names, "is", "are")} granted on ${where} with no tag condition.`,
    get consequence() {
      return (consequence ??= `${guard ? `${code(guard.key.written)} narrows the call, but the` : "The"} holder can ${harmOf(items)}.${callerNote(policy)}`);
    },
    get help() {
      return (help ??= adviceFor(statement, items));
    },
    get resourceTypes() {
      return unique(collect(items, ({ scope }) => scope.targets).map(({ type }) => type.name));
    },
    get citations() {
      return citeEach(items);
    },
    repair: { kind: "tag-condition", entries: items.map((item) => item.entry) },
  };
}
