// The `unsupported-condition-key` rule: a condition key that does not exist, or that an action's requests never carry.
import { actionsOf, listedEntries, targetsOf } from "../../src/access/grants/actions.js";
import { lacksKey, mayBeNeverCarried } from "../../src/access/conditions/keys.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { typedStatement } from "../../src/access/resources/typed.js";
import type { Holder } from "../../src/deployment/model.js";
import { allValuesAre, failsWhenAbsent, isReadable } from "../../src/policy/conditions.js";
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { citeTable } from "../../src/reference/aws/citations.js";
import { findConditionKey, isFederationKey, tagRoleOf } from "../../src/reference/aws/condition-keys.js";
import { lookUp } from "../../src/reference/corrections.js";
import { referenceDate, servicePrefixes } from "../../src/reference/aws/data.js";
import { UNLISTED_KEYS } from "../../src/reference/keys/doubts.js";
import { keySupport, tagKeysOf } from "../../src/reference/aws/key-support.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { collect, mapSome, unique, uniqueBy, type Some } from "../../src/support/collections.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import { actionsIn, type Item, type Severity } from "../finding.js";
import { byCause, cite, citeEach, deadGrantSeverity, written, type Affected } from "../shared/helpers.js";
import {
  adviceFor,
  isMetAnyway,
  REMOVAL,
  repairOf,
  sayMoves,
  typedText,
  wouldEmpty,
  type Advised,
  type Remedy,
} from "../shared/remedies.js";
import type { FindingOf, Messages, Rule } from "../rule.js";
import { DENY_MESSAGES, denyFindings } from "./denies.js";
import { keysMeant, renaming } from "./meant.js";
import { remedyFor } from "./remedies.js";

interface Absent {
  readonly key: string;
  readonly isDeny: boolean;
  /** True if the condition fails when a request lacks the key, and false if it then holds. */
  readonly fails: boolean;
}

interface UnsuppliedItem extends Item {
  readonly actionId: string;
  /** If the unsupported key is a tag key, the tag keys that the action does support, such as `aws:RequestTag/KEY`. */
  readonly tagKeys: readonly string[];
  readonly advice: Advised["advice"] | undefined;
}

function outcome({ isDeny, fails }: Absent, them: string): string {
  if (fails) return isDeny ? `This \`Deny\` never applies to ${them}` : `This statement never allows ${them}`;
  return isDeny
    ? `The condition always holds, so this \`Deny\` always applies to ${them}`
    : "The condition always holds, so it limits nothing";
}

const MESSAGES = {
  ...DENY_MESSAGES,
  "no-such-key": (data: Absent & { similar: readonly string[]; actionId: string | undefined }) => ({
    summary: `${code(data.key)} is not a condition key in the reference of ${referenceDate()}.`,
    consequence: `${outcome(data, "its actions")}.`,
    help:
      data.similar.length > 0
        ? `Write ${codeList(data.similar, 2, "or")}.`
        : "Use a key that the reference lists for these actions.",
    citations: [
      ...(data.actionId ? [cite(data.actionId)] : []),
      citeTable(splitAction(data.actionId ?? data.key.toLowerCase())[0], "condition keys"),
    ],
  }),
  "key-in-doubt": ({ key, doubt, actionId }: { key: string; doubt: string; actionId: string | undefined }) => ({
    summary: `The reference of ${referenceDate()} does not list ${code(key)}, which may work all the same.`,
    consequence: doubt,
    help: "Test that the statement does what you mean. Do not just remove the condition, which would change what it covers.",
    citations: [actionId ? cite(actionId) : citeTable(splitAction(key.toLowerCase())[0], "condition keys")],
  }),
  "never-supplied"(data: Absent & { isGrantedElsewhere: boolean }, items: Some<UnsuppliedItem>) {
    const names = actionsIn(items);
    const them = agree(names, "it", "them");
    const shared = unique(items[0].tagKeys).filter((key) => items.every(({ tagKeys }) => tagKeys.includes(key)));
    const advised = collect(items, ({ action, advice }) => advice && { action, advice });
    const moving = `${them} to a statement without this condition${shared.length > 0 ? `, or with ${codeList(shared, 1, "or")} in its place` : ""}`;
    const isLost = !data.isGrantedElsewhere && advised.every(({ advice }) => advice.to.kind === "nowhere");
    return {
      summary: `${codeList(names, 3)} never ${agree(names, "supplies", "supply")} ${code(data.key)} for the statement's resources.`,
      consequence: `${outcome(data, them)}${data.isGrantedElsewhere ? ", though another does" : ""}.`,
      help:
        advised.length < items.length
          ? `Move ${moving}. Name the resources there, or remove ${them} if nothing needs ${them}.`
          : `${sayMoves(advised)}${isLost ? ` If something needs ${them}, move ${moving}, and name the resources there.` : ""}`,
      citations: citeEach(items),
    };
  },
} satisfies Messages;

type Found = FindingOf<typeof MESSAGES>;

function absentFrom({ effect }: Statement, condition: Condition): Absent {
  return { key: condition.key.written, isDeny: effect === "Deny", fails: failsWhenAbsent(condition) };
}

export const unsupportedConditionKey: Rule = {
  id: "unsupported-condition-key",
  description: "A condition key does not exist, or the action never supplies it",
  severity: "warning",
  messages: MESSAGES,
  check: (policy, context) =>
    collect(policy.statements, (statement) => {
      if (statement.conditions.length === 0) return [];
      const readable = statement.conditions.filter(
        (condition) => isReadable(condition) && !isFederationKey(condition.name),
      );
      const unknown = uniqueBy(
        readable.filter((condition) => !exists(statement, condition)),
        ({ name }) => name,
      );
      // Skip trust policies: all their condition keys come from the one call that assumes the role.
      const decisive =
        policy.kind === "trust"
          ? []
          : readable.filter((condition) => mayBeNeverCarried(condition) && decidesWhenAbsent(statement, condition));
      const unsupplied = neverSupplied(policy, context.holders, statement, decisive);
      const reported = actionsIn(unsupplied.flatMap(({ items }): readonly Item[] => items ?? []));
      return [
        ...unknown.map((condition) => noSuchKey(policy, context.holders, statement, condition)),
        ...unsupplied,
        ...(policy.kind === "trust" ? [] : denyFindings(statement, reported, policy, context)),
      ];
    }),
};

function exists(statement: Statement, { name }: Condition): boolean {
  const isListedFor = (action: Action): boolean =>
    targetsOf(action).some((target) => keySupport(action, target, name) === "yes");
  return findConditionKey(name) !== undefined || listedEntries(statement).flatMap(actionsOf).some(isListedFor);
}

/**
 * Whether a missing key breaks the statement. It does if the condition then fails. It also does for "`Deny` unless the key is X"
 * with no other key tested, which then always denies. An `Allow` whose condition holds without the key still works.
 */
function decidesWhenAbsent({ effect, conditions }: Statement, condition: Condition): boolean {
  const { operator } = condition;
  const holdsByDefault =
    operator?.family === "Null" ? allValuesAre(condition, "true") : operator?.isNegated === true && !operator.ifExists;
  return (
    failsWhenAbsent(condition) ||
    (effect === "Deny" && holdsByDefault && conditions.every(({ name }) => name === condition.name))
  );
}

/** A sentence on why the condition key may be real although the reference lacks it, if there is a reason to think so. */
function doubtAbout({ name }: Condition, entries: readonly Value[]): string | undefined {
  const [prefix] = splitAction(name);
  const isOfUnlistedService =
    !servicePrefixes().has(prefix) && entries.some(({ written }) => splitAction(written.toLowerCase())[0] === prefix);
  return isOfUnlistedService
    ? "The reference lacks the whole service, and so cannot say which keys it has."
    : lookUp(UNLISTED_KEYS, name)[0];
}

/** Whether another statement does for the entry all that this one would do without the condition. */
function isMet(holders: readonly Holder[], statement: Statement, condition: Condition, entry: Value): boolean {
  const { resources, conditions } = statement;
  const meant = resources?.isNegated === false ? resources.values.map(typedText) : [];
  const others = conditions.filter((each) => each !== condition);
  return actionsOf(entry).every((action) => isMetAnyway(holders, statement, action, meant, others));
}

/** Info if the condition makes the entry dead, and another statement allows or denies its actions anyway. */
function severityOf(holders: readonly Holder[], statement: Statement, condition: Condition, entry: Value): Severity {
  if (statement.effect !== "Deny" || !failsWhenAbsent(condition)) return deadGrantSeverity(holders, statement, entry);
  return isMet(holders, statement, condition, entry) ? "info" : "warning";
}

function noSuchKey(policy: Policy, holders: readonly Holder[], statement: Statement, condition: Condition): Found {
  const entries = listedEntries(statement);
  const actions = entries.flatMap(actionsOf);
  const place = { statement, span: condition.key.span, subject: condition.name, actions: written(entries) };
  const doubt = doubtAbout(condition, entries);
  if (doubt) {
    const data = { key: condition.key.written, doubt, actionId: actions[0]?.id };
    return { ...place, severity: "info", messageId: "key-in-doubt", data };
  }
  const meant = keysMeant(policy, statement, condition, actions);
  const isHarmless =
    failsWhenAbsent(condition) &&
    actions.length > 0 &&
    entries.every((entry) => severityOf(holders, statement, condition, entry) === "info");
  return {
    ...place,
    severity: isHarmless ? "info" : "warning",
    ...renaming(statement, condition, meant),
    messageId: "no-such-key",
    data: { ...absentFrom(statement, condition), similar: meant.keys, actionId: actions[0]?.id },
  };
}

interface Unsupplied extends Affected {
  readonly condition: Condition;
  readonly severity: Severity;
}

function neverSupplied(
  policy: Policy,
  holders: readonly Holder[],
  statement: Statement,
  conditions: readonly Condition[],
): Found[] {
  if (conditions.length === 0) return [];
  // An action that fits none of the resources is left to `resource-mismatch`, which knows the type of a reference.
  const typed = typedStatement(statement);
  const unsupplied = collect(listedEntries(statement), (entry): Unsupplied | undefined => {
    const actions = actionsOf(entry);
    const isReached = (target: Target | undefined): boolean => resourcesFor(typed, target).length > 0;
    const condition = conditions.find(({ name }) =>
      actions.every((action) =>
        targetsOf(action).every((target) => lacksKey(action, target, name) || !isReached(target)),
      ),
    );
    const action = condition && actions.find((each) => targetsOf(each).some(isReached));
    return action && { entry, action, condition, severity: severityOf(holders, statement, condition, entry) };
  });
  return byCause(
    unsupplied,
    ({ condition, severity }) => `${severity} ${condition.name}`,
    (group) => reportUnsupplied(policy, holders, statement, group),
  );
}

function reportUnsupplied(
  policy: Policy,
  holders: readonly Holder[],
  statement: Statement,
  group: Some<Unsupplied>,
): Found {
  const [{ condition, severity }] = group;
  const stemsOf = (action: Action): string[] =>
    action.targets
      .filter((target) => resourcesFor(statement, target).length > 0)
      .flatMap((target) => tagKeysOf(action, target))
      .filter((key) => key.includes("/"))
      .map((key) => key.replace(/\/.*/, "/KEY"));
  const remedied = collect(group, (each) => {
    const removal = (): Remedy => (isMet(holders, statement, condition, each.entry) ? { to: REMOVAL.to } : REMOVAL);
    const remedy = severity === "info" ? removal() : remedyFor(policy, statement, condition, each);
    return remedy && { entry: each.entry, remedy };
  });
  const advised = wouldEmpty(policy, statement, remedied) ? [] : remedied;
  const adviceOf = (entry: Value): UnsuppliedItem["advice"] => {
    const remedy = advised.find((each) => each.entry === entry)?.remedy;
    return remedy && adviceFor(policy, statement, remedy, advised);
  };
  return {
    ...(remedied.length === group.length
      ? repairOf(policy, statement, remedied)
      : {
          whyNoRepair: {
            cause: "no key of the call can stand in for this one",
            remedy: "Decide what the `Deny` is to stop",
          },
        }),
    severity,
    statement,
    span: condition.key.span,
    subject: condition.name,
    messageId: "never-supplied",
    data: { ...absentFrom(statement, condition), isGrantedElsewhere: severity === "info" },
    items: mapSome(group, ({ entry, action }) => ({
      action: entry.written,
      actionId: action.id,
      resourceTypes: [],
      tagKeys: tagRoleOf(condition.name) ? stemsOf(action) : [],
      advice: adviceOf(entry),
    })),
  };
}
