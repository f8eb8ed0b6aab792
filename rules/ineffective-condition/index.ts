// The `ineffective-condition` rule, and its checks of a condition's operator. Other files here check values and resources.
import { requiresKey } from "../../src/access/conditions/guards.js";
import { mayBeNeverCarried } from "../../src/access/conditions/keys.js";
import { actionsOf, listedEntries, spansServices, targetsOf } from "../../src/access/grants/actions.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { VALUE_FORMS } from "../../src/policy/condition-values.js";
import { failsWhenAbsent } from "../../src/policy/conditions.js";
import type { Condition, Policy, Statement } from "../../src/policy/model.js";
import type { Family, Operator } from "../../src/policy/operators.js";
import { isKnown, POLICY_VARIABLE } from "../../src/policy/text.js";
import { GUIDE } from "../../src/reference/aws/citations.js";
import { findConditionKey, tagRoleOf, type ConditionKey } from "../../src/reference/aws/condition-keys.js";
import { keySupport } from "../../src/reference/aws/key-support.js";
import type { Action } from "../../src/reference/aws/types.js";
import { LITERAL_STAR_KEYS, LITERAL_STAR_VALUES, lookUp } from "../../src/reference/corrections.js";
import { PLAINLY_TESTED_KEYS } from "../../src/reference/keys/doubts.js";
import type { KeyType } from "../../src/reference/keys/global.js";
import { collect, unique } from "../../src/support/collections.js";
import { code, codeList } from "../../src/support/phrases.js";
import type { FindingOf, Messages, Rule, RuleFinding } from "../rule.js";
import { written } from "../shared/helpers.js";
import { MFA_MESSAGES, mfaFindings } from "./mfa.js";
import { RESOURCE_MESSAGES, resourceFindings } from "./resources.js";
import { TLS_MESSAGES, tlsFindings } from "./tls.js";
import { citationsOf, VALUE_MESSAGES, valueFindings, type Tested } from "./values.js";

function withoutSet(operator: string): string {
  return operator.replace(/^For\w+:/, "");
}

function asLike(operator: string): string {
  return operator.replace(/Equals(IgnoreCase)?/, "Like");
}

/** The actions whose requests may lack the condition key. They pass today only because `ForAllValues` holds on a missing key. */
interface Keyless {
  readonly keyless: readonly string[];
  /** Every action of the statement may lack the key. */
  readonly isEveryAction: boolean;
}

function helpWithoutSet({
  operator,
  keyless,
  isEveryAction,
  hasPattern,
}: Tested & Keyless & { hasPattern: boolean }): string {
  const plain = code(withoutSet(hasPattern ? asLike(operator) : operator));
  if (keyless.length === 0) return `Write ${plain}.`;
  const names = codeList(keyless, 3);
  return isEveryAction
    ? `The key can be absent for ${names}, where a plain operator fails. First split out the actions or resources that lack it, into a statement without this condition.`
    : `First split ${names} out into a statement without this condition, since the key can be absent there. Then write ${plain}.`;
}

const MESSAGES = {
  ...VALUE_MESSAGES,
  ...RESOURCE_MESSAGES,
  ...MFA_MESSAGES,
  ...TLS_MESSAGES,
  "literal-wildcard": (data: Tested & { value: string }) => ({
    summary: `${code(data.operator)} takes the \`*\` in ${code(data.value)} literally.`,
    consequence: `No real value of ${code(data.key)} equals it.`,
    help: `Use ${code(asLike(data.operator))}.`,
    citations: citationsOf(data, GUIDE.operators),
  }),
  "no-set-operator": (data: Tested & { excuse: string | undefined }) => ({
    summary: `${code(data.key)} holds several values, but ${code(data.operator)} has no set operator.`,
    consequence: data.excuse ?? "AWS does not define the result when a request carries more than one.",
    help: data.excuse
      ? "It can stay as it is. If a request may carry several values, test one that does."
      : `Write ${code(`ForAnyValue:${data.operator}`)} if one match is enough, or ${code(`ForAllValues:${data.operator}`)} if all must match.`,
    citations: citationsOf(data, GUIDE.sets),
  }),
  "set-operator-on-single-value": (data: Tested & Keyless & { isPresent: boolean; hasPattern: boolean }) => ({
    summary: `${code(data.key)} holds a single value, but is tested with \`ForAllValues\`.`,
    consequence: data.isPresent
      ? "The set operator adds nothing here."
      : "The condition also holds for every request that lacks the key.",
    help: helpWithoutSet(data),
    citations: citationsOf(data, GUIDE.sets),
  }),
  "holds-without-key": (data: Tested) => ({
    summary: `\`ForAllValues\` holds when ${code(data.key)} is absent, and nothing here makes it present.`,
    consequence: "A request without the key is allowed.",
    help: `If the key is required, add ${code(`"Null": { "${data.key}": "false" }`)}.`,
    citations: citationsOf(data, GUIDE.sets),
  }),
  "unreadable-value": (data: Tested & { value: string; family: Family }) => {
    const form = VALUE_FORMS[data.family]?.name ?? "another kind of value";
    return {
      summary: `${code(data.operator)} on ${code(data.key)} needs ${form}, not ${code(data.value)}.`,
      consequence: "The value never matches.",
      help: `Write ${form}, or use an operator for this kind of value.`,
      citations: citationsOf(data, GUIDE.operators),
    };
  },
  "wrong-operator-type": (data: Tested & { type: KeyType; comparesAsText: boolean }) => ({
    summary: `${code(data.key)} is of type ${data.type}, but is tested with ${code(data.operator)}.`,
    consequence: data.comparesAsText
      ? `It is compared as plain text${data.type === "ARN" ? ", so a wildcard can run across the ARN's fields" : ""}.`
      : "The comparison cannot succeed.",
    help: `Use ${data.type === "ARN" ? code(data.operator.replace(/String(Not)?(Equals(IgnoreCase)?|Like)|^\w+$/, "Arn$1Like")) : `a ${code(FAMILY_FOR[data.type])} operator`}.`,
    citations: citationsOf(data, GUIDE.operators),
  }),
} satisfies Messages;

interface CheckedCondition {
  readonly statement: Statement;
  readonly condition: Condition;
  readonly operator: Operator;
  readonly key: ConditionKey | undefined;
  readonly data: Tested;
}

type Found = FindingOf<typeof MESSAGES> | undefined;

/** The keys here (`wildcard`, `set`, `type`) go into their findings' fingerprints, so renaming one breaks users' baselines. */
const CHECKS = Object.entries({ wildcard: literalWildcard, set: setOperatorFault, type: typeFault });

export const ineffectiveCondition: Rule = {
  id: "ineffective-condition",
  description: "A condition's operator or value cannot do what it seems to",
  severity: "warning",
  messages: MESSAGES,
  check: (policy, context) =>
    collect(policy.statements, (statement) =>
      statement.conditions.length === 0
        ? undefined
        : [
            ...collect(statement.conditions, (condition) => checkCondition(policy, statement, condition)),
            ...resourceFindings(context.holders, statement),
            ...mfaFindings(statement, policy, context),
            ...tlsFindings(statement, policy, context),
          ],
    ),
};

function checkCondition(policy: Policy, statement: Statement, condition: Condition): RuleFinding[] {
  const { operator, operatorName, name } = condition;
  if (!operator) return [];
  const entries = listedEntries(statement);
  const first = entries.find((entry) => actionsOf(entry).length > 0);
  const data = {
    operator: operatorName.written,
    key: condition.key.written,
    actionId: first && actionsOf(first)[0]?.id,
  };
  const checked = { statement, condition, operator, key: findConditionKey(name), data };
  const findings = collect(CHECKS, ([check, find]) => {
    const found = find(checked);
    return found && { ...found, statement, subject: `${check} ${name}`, actions: written(entries) };
  });
  const isReported = ({ span }: RuleFinding): boolean => findings.some((found) => found.span === span);
  return [...findings, ...valueFindings(policy, statement, condition, data).filter((found) => !isReported(found))];
}

function literalWildcard({ statement, condition, operator, data }: CheckedCondition): Found {
  if (operator.family !== "String" || operator.comparison === "Like") return undefined;
  const value = condition.values.find(
    ({ masked }) => masked.replace(POLICY_VARIABLE, "").includes("*") && !LITERAL_STAR_VALUES.test(masked),
  );
  if (!value || lookUp(LITERAL_STAR_KEYS, condition.name).length > 0) return undefined;
  const repair = {
    kind: "like-operator",
    condition: statement.conditions.indexOf(condition),
    name: asLike(data.operator),
  } as const;
  return {
    severity: "warning",
    span: value.span,
    messageId: "literal-wildcard",
    data: { ...data, value: value.written },
    // Do not repair `StringEqualsIgnoreCase`: `StringLike` would make the other values case-sensitive.
    repair: operator.comparison === "Equals" ? repair : undefined,
  };
}

function isMadePresent({ conditions }: Statement, name: string): boolean {
  const sendsATag = conditions.some((other) => tagRoleOf(other.name) === "request" && failsWhenAbsent(other));
  return requiresKey(conditions, name) || (tagRoleOf(name) === "names" && sendsATag);
}

function keylessIn(statement: Statement, condition: Condition, operator: Operator): Keyless {
  // Negated and `IfExists` operators hold without the key anyway, so dropping `ForAllValues` would block nothing.
  if (operator.isNegated || operator.ifExists || !mayBeNeverCarried(condition))
    return { keyless: [], isEveryAction: false };
  if (statement.actions?.isNegated) return { keyless: ["NotAction"], isEveryAction: true };
  const mayLack = (action: Action): boolean =>
    targetsOf(action).some(
      (target) => resourcesFor(statement, target).length > 0 && keySupport(action, target, condition.name) !== "yes",
    );
  const entries = listedEntries(statement);
  const actions = unique(entries.flatMap(actionsOf));
  const keyless = actions.filter(mayLack).map(({ id }) => id);
  const broad = written(entries.filter(spansServices));
  return { keyless: [...keyless, ...broad], isEveryAction: keyless.length === actions.length };
}

function setOperatorFault({ statement, condition, operator, key, data }: CheckedCondition): Found {
  const { span } = condition.key;
  if (operator.family === "Null") return undefined;
  if (!operator.set && key?.isMultivalued) {
    const [excuse] = lookUp(PLAINLY_TESTED_KEYS, condition.name);
    return { severity: excuse ? "info" : "warning", span, messageId: "no-set-operator", data: { ...data, excuse } };
  }
  if (operator.set !== "ForAllValues") return undefined;
  const isPresent = isMadePresent(statement, condition.name);
  if (key?.isMultivalued === false) {
    // `ForAllValues` passes when the key is absent. That is only info if the key must be present, or `IfExists` shows it is meant.
    const severity = isPresent || operator.ifExists ? "info" : "warning";
    const keyless = isPresent ? { keyless: [], isEveryAction: false } : keylessIn(statement, condition, operator);
    const hasPattern = condition.values.some((value) => value.written.includes("*"));
    return {
      severity,
      span,
      messageId: "set-operator-on-single-value",
      data: { ...data, ...keyless, isPresent, hasPattern },
    };
  }
  return statement.effect === "Allow" && !isPresent
    ? { severity: "info", span, messageId: "holds-without-key", data }
    : undefined;
}

const FAMILY_FOR: Record<KeyType, Family> = {
  String: "String",
  ARN: "Arn",
  Bool: "Bool",
  Numeric: "Numeric",
  Date: "Date",
  IPAddress: "IpAddress",
};

function typeFault({ condition, operator, key, data }: CheckedCondition): Found {
  const { values } = condition;
  const keyFamily = key && FAMILY_FOR[key.type];
  // A String operator can compare any text, but an exact match on a Boolean key still needs `true` or `false`.
  const family =
    operator.family === "String" && keyFamily === "Bool" && operator.comparison !== "Like" ? "Bool" : operator.family;
  const unreadable = values.find(
    (value) => isKnown(value) && !value.written.includes("${") && VALUE_FORMS[family]?.test(value.written) === false,
  );
  if (unreadable) {
    const { span, written: value } = unreadable;
    return { severity: "warning", span, messageId: "unreadable-value", data: { ...data, value, family } };
  }
  if (!keyFamily || keyFamily === "String" || operator.family === keyFamily || operator.family === "Null")
    return undefined;
  if (key.name === "aws:EpochTime" && operator.family === "Date") return undefined;
  const comparesAsText =
    operator.family === "String" && !(keyFamily === "IpAddress" && values.some((value) => value.written.includes("/")));
  return {
    severity: comparesAsText ? "info" : "warning",
    span: condition.key.span,
    messageId: "wrong-operator-type",
    data: { ...data, type: key.type, comparesAsText },
  };
}
