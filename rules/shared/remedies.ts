// What to do with an action that its statement can never match: the repair, and the help that describes the same edit.
import { actionsOf, entryFor, listedEntries } from "../../src/access/grants/actions.js";
import { asAuthored, pasted, pastedStatement, pasteStyleOf, type PasteStyle } from "../../src/advice/pasting.js";
import type { Holder } from "../../src/deployment/model.js";
import { nameData, sayName, type StatementName } from "../../src/policy/describe.js";
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import { isConditional } from "../../src/policy/presence.js";
import { resolved } from "../../src/policy/references.js";
import { isKnown, type Text } from "../../src/policy/text.js";
import type { Action } from "../../src/reference/aws/types.js";
import { collect, groupBy, memoizeWeakly, unique } from "../../src/support/collections.js";
import { agree, code, codeList, listOf } from "../../src/support/phrases.js";
import { matches } from "../../src/support/wildcard.js";
import { detached, type Destination } from "../repairs.js";
import type { RuleFinding } from "../rule.js";

export interface Remedy {
  readonly to: Destination;
  /** Set if the remedy is a guess at what was meant: a sentence on what it rests on. */
  readonly basis?: string | undefined;
}

export const REMOVAL: Remedy = {
  to: { kind: "nowhere" },
  basis: "What is removed never had any effect here, so access is unchanged. Check that nothing was meant to use it.",
};

/** The text of a value as its author typed it. */
export function typedText(value: Value): Text {
  return detached(asAuthored(value));
}

const conditionKey = memoizeWeakly(({ operatorName, name, values }: Condition): string =>
  JSON.stringify([operatorName.written, name, values.map(({ written }) => written).sort()]),
);

const keyOf = memoizeWeakly((to: Destination) => JSON.stringify(to));

function audienceOf({ effect, principals }: Statement, conditions: readonly Condition[]): string {
  const who = principals?.values.map(({ type, value }) => `${type} ${value.written}`).sort();
  return JSON.stringify([effect, principals?.isNegated, who, conditions.map(conditionKey).sort()]);
}

const ownAudienceOf = memoizeWeakly((statement: Statement) => audienceOf(statement, statement.conditions));

/** The policy's other statements that an action of `statement` could join, if it is to keep just these `conditions`. */
export function siblingsOf(policy: Policy, statement: Statement, conditions: readonly Condition[]): Statement[] {
  if (statement.hasUnknownConditions || statement.node.isRepeated || isConditional(statement)) return [];
  const audience = audienceOf(statement, conditions);
  return policy.statements.filter(
    (other) =>
      other !== statement &&
      !isConditional(other) &&
      other.node.span.source === statement.node.span.source &&
      !(other.hasUnknownConditions || other.node.isRepeated === true || other.node.isIndirect) &&
      other.resources?.isNegated === false &&
      other.actions?.isNegated === false &&
      !other.actions.member.value.isIndirect &&
      ownAudienceOf(other) === audience,
  );
}

/** A move to the statement that lists exactly `arns`, for the same service and under the same `conditions`, if there is one. */
export function homeFor(
  policy: Policy,
  statement: Statement,
  { service }: Action,
  arns: readonly Text[],
  conditions: readonly Condition[],
): Destination | undefined {
  const wanted = unique(arns.map(({ written }) => written))
    .sort()
    .join();
  const home = siblingsOf(policy, statement, conditions).find(
    (other) =>
      unique(other.resources?.values.map((value) => typedText(value).written) ?? [])
        .sort()
        .join() === wanted && listedEntries(other).some((entry) => actionsOf(entry)[0]?.service === service),
  );
  return home && { kind: "statement", index: policy.statements.indexOf(home) };
}

/** Whether every holder has another statement of the same `Effect` for the action on each of `meant`, with no condition that `statement` lacks. */
export function isMetAnyway(
  holders: readonly Holder[],
  statement: Statement,
  action: Action,
  meant: readonly Text[],
  conditions = statement.conditions,
): boolean {
  const own = conditions.map(conditionKey);
  const isAsWide = (other: Statement): boolean =>
    other.node.span !== statement.node.span &&
    !other.hasUnknownConditions &&
    !isConditional(other) &&
    other.resources?.isNegated === false &&
    entryFor(other, action) !== undefined &&
    other.conditions.every((each) => own.includes(conditionKey(each))) &&
    audienceOf(other, []) === audienceOf(statement, []);
  const covers = (value: Value, arn: Text): boolean =>
    typedText(value).written === arn.written ||
    (isKnown(resolved(value)) && matches(resolved(value).masked, arn.masked));
  return holders.every(({ policies }) => {
    const others = collect(policies, ({ statements }) => statements).filter(isAsWide);
    const values = collect(others, ({ resources }) => resources?.values);
    return meant.length > 0 && meant.every((arn) => values.some((value) => covers(value, arn)));
  });
}

/** A remedy with the names that its help needs, as plain data. */
export interface Advised {
  readonly action: string;
  readonly advice: {
    readonly to: Destination;
    readonly effect: string;
    readonly style: PasteStyle;
    readonly home: StatementName | undefined;
    /** The elements that a new statement copies, other than `Action` and `Resource`. */
    readonly copied: readonly string[];
    readonly resources: readonly Text[];
    readonly without: readonly string[];
    /** Whether the statement keeps no action. */
    readonly isWhole: boolean;
  };
}

export interface Remedied {
  readonly entry: Value;
  readonly remedy: Remedy;
}

export function adviceFor(
  policy: Policy,
  statement: Statement,
  { to }: Remedy,
  group: readonly Remedied[],
): Advised["advice"] {
  const home = to.kind === "statement" ? policy.statements[to.index] : undefined;
  const without = collect(to.kind === "own" ? (to.without ?? []) : [], (index) => statement.conditions[index]);
  const alike = group.filter(({ remedy }) => keyOf(remedy.to) === keyOf(to));
  return {
    to,
    effect: statement.effect ?? "Allow",
    style: pasteStyleOf(policy),
    home: home && nameData(home),
    copied: [
      ...(statement.principals ? ["principals"] : []),
      ...(statement.conditions.length > without.length ? [without.length > 0 ? "other conditions" : "conditions"] : []),
    ],
    resources: to.kind === "own" && !to.arns ? (statement.resources?.values.map(typedText) ?? []) : [],
    without: without.map(({ key }) => key.written),
    isWhole: alike.length === statement.actions?.values.length,
  };
}

function sayMove(names: readonly string[], them: string, advice: Advised["advice"]): string {
  const { to, effect, style, home, copied, resources, without, isWhole } = advice;
  if (to.kind === "nowhere") return isWhole ? "Remove the statement." : `Remove ${them}.`;
  if (to.kind === "statement") return `Move ${them} to ${home ? sayName(home) : "another statement"}.`;
  const arns = listOf((to.arns ?? []).map((arn) => pasted(arn, style)));
  if (to.kind === "beside") return `Add ${arns} to the statement's resources.`;
  const prefixes = listOf((to.prefixes ?? []).map((prefix) => pasted(prefix, style)));
  const changes = [
    without.length > 0 && `leave out the test of ${codeList(without)}`,
    to.key && `test ${code(to.key.name)} in place of this key`,
    prefixes && `add a \`StringLike\` test of \`s3:prefix\` for ${prefixes}`,
  ].filter((change) => typeof change === "string" && change !== "") as string[];
  const sentence = (steps: string[]): string => `${listOf(steps).replace(/^./, (first) => first.toUpperCase())}.`;
  if (isWhole) return sentence([...(arns ? [`write ${arns} in place of the statement's resources`] : []), ...changes]);
  const statement = pastedStatement({ effect, actions: names, resources: to.arns ?? resources }, style);
  const steps = [...(copied.length > 0 ? [`copy the ${listOf(copied)}`] : []), ...changes];
  return `Move ${them} to a new statement: ${statement}.${steps.length > 0 ? ` ${sentence(steps)}` : ""}`;
}

/** A sentence for each place that the items are to go. */
export function sayMoves(items: readonly Advised[]): string {
  const groups = [...groupBy(items, ({ advice }) => JSON.stringify(advice.to)).values()];
  return groups
    .map((group) => {
      const names = unique(group.map(({ action }) => action));
      return sayMove(names, groups.length > 1 ? codeList(names, 3) : agree(names, "it", "them"), group[0].advice);
    })
    .join(" ");
}

/** Whether removing the entries would leave the policy with no statement that is always there. */
export function wouldEmpty(policy: Policy, statement: Statement, group: readonly Remedied[]): boolean {
  return (
    group.length === statement.actions?.values.length &&
    group.every(({ remedy }) => remedy.to.kind === "nowhere") &&
    policy.statements.every((other) => other.node.span === statement.node.span || isConditional(other))
  );
}

/** The repair of a finding about `group`, or its inference if any remedy is a guess. `unused` are resources to drop with it. */
export function repairOf(
  policy: Policy,
  statement: Statement,
  group: readonly Remedied[],
  unused: readonly number[] = [],
): Pick<RuleFinding, "repair" | "inference" | "whyNoRepair"> {
  if (wouldEmpty(policy, statement, group))
    return {
      whyNoRepair: {
        cause: "removing the statement would leave the policy empty",
        remedy: "Correct it, or delete the policy",
      },
    };
  const moves = group.map(({ entry, remedy }) => ({ action: entry.written, to: remedy.to }));
  const widens = statement.effect === "Allow" && moves.some(({ to }) => to.kind !== "nowhere");
  const repair = { kind: "move-actions", moves, unused, widens } as const;
  const basis = unique(collect(group, ({ remedy }) => remedy.basis)).join(" ");
  return basis ? { inference: { repair, basis } } : { repair };
}
