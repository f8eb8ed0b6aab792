import { actionsOf, listedEntries, targetsOf } from "../src/access/actions.js";
import { lacksKey, mayBeNeverCarried } from "../src/access/keys.js";
import { resourcesFor } from "../src/access/resources.js";
import { allValuesAre, failsWhenAbsent, isReadable } from "../src/policy/conditions.js";
import type { Condition, Policy, Statement } from "../src/policy/model.js";
import { splitAction } from "../src/reference/actions.js";
import { citeAction, citeTable } from "../src/reference/citations.js";
import {
  conditionKeysOf,
  findConditionKey,
  GLOBAL_KEYS,
  isFederationKey,
  tagRoleOf,
} from "../src/reference/condition-keys.js";
import { referenceDate } from "../src/reference/data.js";
import { keySupport, tagKeysOf } from "../src/reference/key-support.js";
import type { Action, Target } from "../src/reference/types.js";
import { collect, unique, uniqueBy, type Some } from "../src/support/collections.js";
import { agree, code, codeList } from "../src/support/phrases.js";
import { nearestSpellings } from "../src/support/spelling.js";
import { aboutCauses, citeEach, deadGrantSeverity, entriesOf, written, type Affected } from "./helpers.js";
import type { Problem, Rule, Severity } from "./rule.js";

export const unsupportedConditionKey: Rule = {
  id: "unsupported-condition-key",
  description: "A condition key does not exist, or the action never supplies it",
  severity: "warning",
  check: (policy) =>
    collect(policy.statements, (statement) => {
      if (statement.conditions.length === 0) return [];
      const readable = statement.conditions.filter(
        (condition) => isReadable(condition) && !isFederationKey(condition.name),
      );
      const unknown = uniqueBy(
        readable.filter((condition) => !exists(statement, condition)),
        ({ name }) => name,
      );
      // In a trust policy every key comes from the one call that assumes the role.
      const decisive =
        policy.kind === "trust"
          ? []
          : readable.filter((condition) => mayBeNeverCarried(condition) && decidesWhenAbsent(statement, condition));
      return [
        ...unknown.map((condition) => noSuchKey(policy, statement, condition)),
        ...neverSupplied(policy, statement, decisive),
      ];
    }),
};

function exists(statement: Statement, { name }: Condition): boolean {
  const isListedFor = (action: Action): boolean =>
    targetsOf(action).some((target) => keySupport(action, target, name) === "yes");
  return findConditionKey(name) !== undefined || listedEntries(statement).flatMap(actionsOf).some(isListedFor);
}

/** An `Allow` whose test passes without the key has lost nothing. A `Deny` has lost its exception, unless it has another. */
function decidesWhenAbsent({ effect, conditions }: Statement, condition: Condition): boolean {
  const { operator } = condition;
  const holdsByDefault =
    operator?.family === "Null" ? allValuesAre(condition, "true") : operator?.isNegated === true && !operator.ifExists;
  return (
    failsWhenAbsent(condition) ||
    (effect === "Deny" && holdsByDefault && conditions.every(({ name }) => name === condition.name))
  );
}

function outcome({ effect }: Statement, condition: Condition, them: string): string {
  if (failsWhenAbsent(condition))
    return effect === "Deny" ? `This \`Deny\` never applies to ${them}` : `This statement never allows ${them}`;
  return effect === "Deny"
    ? `The condition always holds, so this \`Deny\` always applies to ${them}`
    : "The condition always holds, so it limits nothing";
}

function similarKeys({ key, name }: Condition, actions: readonly Action[]): string[] {
  const [stem = "", ...tag] = key.written.split("/");
  const services = unique([splitAction(name)[0], ...actions.map(({ service }) => service)]);
  const stems = unique(
    [...GLOBAL_KEYS, ...services.flatMap(conditionKeysOf)].map((known) => known.name.replace(/\/.*/, "/")),
  );
  const suffix = (text: string): string => splitAction(text.toLowerCase())[1].replace("/", "");
  const near = nearestSpellings(
    stem,
    stems.map((known) => known.replace("/", "")),
  );
  const similar = stems.filter((known) =>
    near.length > 0 ? near.includes(known.replace("/", "")) : suffix(known) === suffix(stem),
  );
  return similar.map((known) => (known.endsWith("/") ? known + (tag.join("/") || "KEY") : known));
}

function noSuchKey(policy: Policy, statement: Statement, condition: Condition): Problem {
  const entries = listedEntries(statement);
  const actions = entries.flatMap(actionsOf);
  const similar = similarKeys(condition, actions);
  const isHarmless =
    failsWhenAbsent(condition) &&
    actions.length > 0 &&
    entries.every((entry) => deadGrantSeverity(policy, statement, entry) === "info");
  return {
    severity: isHarmless ? "info" : "warning",
    statement,
    span: condition.key.span,
    subject: condition.name,
    summary: `${code(condition.key.written)} is not a condition key in the reference of ${referenceDate()}.`,
    consequence: `${outcome(statement, condition, "its actions")}.`,
    help:
      similar.length > 0
        ? `Write ${codeList(similar, 2, "or")}.`
        : "Use a key that the reference lists for these actions.",
    actions: written(entries),
    citations: [
      ...actions.slice(0, 1).map(citeAction),
      citeTable(actions[0]?.service ?? splitAction(condition.name)[0], "condition keys"),
    ],
  };
}

interface Unsupplied extends Affected {
  readonly condition: Condition;
  readonly severity: Severity;
}

function neverSupplied(policy: Policy, statement: Statement, conditions: readonly Condition[]): Problem[] {
  if (conditions.length === 0) return [];
  const unsupplied = collect(listedEntries(statement), (entry): Unsupplied | undefined => {
    const actions = actionsOf(entry);
    const isReached = (target: Target | undefined): boolean => resourcesFor(statement, target).length > 0;
    const condition = conditions.find(({ name }) =>
      actions.every((action) =>
        targetsOf(action).every((target) => lacksKey(action, target, name) || !isReached(target)),
      ),
    );
    const action = condition && actions.find((each) => targetsOf(each).some(isReached));
    return action && { entry, action, condition, severity: deadGrantSeverity(policy, statement, entry) };
  });
  return aboutCauses(
    unsupplied,
    ({ condition, severity }) => `${severity} ${condition.name}`,
    (items) => describeUnsupplied(statement, items),
  );
}

function describeUnsupplied(statement: Statement, items: Some<Unsupplied>): Problem {
  const [{ condition, severity }] = items;
  const names = entriesOf(items);
  const them = agree(names, "it", "them");
  const stemsOf = (action: Action): string[] =>
    action.targets
      .filter((target) => resourcesFor(statement, target).length > 0)
      .flatMap((target) => tagKeysOf(action, target))
      .filter((key) => key.includes("/"))
      .map((key) => key.replace(/\/.*/, "/KEY"));
  const shared = tagRoleOf(condition.name)
    ? unique(stemsOf(items[0].action)).filter((key) => items.every(({ action }) => stemsOf(action).includes(key)))
    : [];
  return {
    severity,
    statement,
    span: condition.key.span,
    subject: condition.name,
    summary: `${codeList(names, 3)} never ${agree(names, "supplies", "supply")} ${code(condition.key.written)} for the statement's resources.`,
    consequence: `${outcome(statement, condition, them)}${severity === "info" ? ", though another does" : ""}.`,
    help: `Move ${them} to a statement without this condition${shared.length > 0 ? `, or with ${codeList(shared, 1, "or")} in its place` : ""}.`,
    citations: citeEach(items),
  };
}
