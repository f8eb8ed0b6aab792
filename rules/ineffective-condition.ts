import { actionsOf, listedEntries } from "../src/access/actions.js";
import { requiresKey } from "../src/access/guards.js";
import { VALUE_FORMS } from "../src/policy/condition-values.js";
import { failsWhenAbsent } from "../src/policy/conditions.js";
import type { Condition, Statement } from "../src/policy/model.js";
import type { Family, Operator } from "../src/policy/operators.js";
import { isKnown, POLICY_VARIABLE } from "../src/policy/text.js";
import { splitAction } from "../src/reference/actions.js";
import { citeAction, citeTable, GUIDE } from "../src/reference/citations.js";
import { findConditionKey, tagRoleOf, type ConditionKey } from "../src/reference/condition-keys.js";
import { LITERAL_STAR_KEYS, lookUp } from "../src/reference/corrections.js";
import type { KeyType } from "../src/reference/global-keys.js";
import { collect } from "../src/support/collections.js";
import { code } from "../src/support/phrases.js";
import { written } from "./helpers.js";
import type { Problem, Rule } from "./rule.js";

interface Subject {
  readonly statement: Statement;
  readonly condition: Condition;
  readonly operator: Operator;
  readonly key: ConditionKey | undefined;
}

type Fault = Pick<Problem, "severity" | "span" | "summary" | "consequence" | "help" | "repair"> & {
  readonly isAboutSets?: boolean;
};

const CHECKS = Object.entries({ wildcard: literalWildcard, set: setOperatorFault, type: typeFault });

export const ineffectiveCondition: Rule = {
  id: "ineffective-condition",
  description: "A condition's operator cannot do what it seems to for its key or value",
  severity: "warning",
  check: ({ statements }) =>
    collect(statements, (statement) =>
      collect(statement.conditions, (condition) => {
        const { operator, name } = condition;
        if (!operator) return [];
        const subject = { statement, condition, operator, key: findConditionKey(name) };
        return collect(CHECKS, ([cause, check]) => toProblems(subject, cause, check(subject)));
      }),
    ),
};

function toProblems({ statement, condition }: Subject, cause: string, fault: Fault | undefined): Problem[] {
  if (!fault) return [];
  const entries = listedEntries(statement);
  const [action] = entries.flatMap(actionsOf);
  const reference = action ? citeAction(action) : citeTable(splitAction(condition.name)[0], "condition keys");
  return [
    {
      ...fault,
      statement,
      subject: `${cause} ${condition.name}`,
      actions: written(entries),
      citations: [reference, fault.isAboutSets ? GUIDE.sets : GUIDE.operators],
    },
  ];
}

function literalWildcard({ condition, operator }: Subject): Fault | undefined {
  const value = condition.values.find(({ masked }) => masked.replace(POLICY_VARIABLE, "").includes("*"));
  if (
    !value ||
    operator.family !== "String" ||
    operator.comparison === "Like" ||
    lookUp(LITERAL_STAR_KEYS, condition.name).length > 0
  )
    return undefined;
  const name = condition.operatorName.written.replace(/Equals(IgnoreCase)?/, "Like");
  return {
    severity: "warning",
    span: value.span,
    summary: `${code(condition.operatorName.written)} takes the \`*\` in ${code(value.written)} literally.`,
    consequence: `No real value of ${code(condition.key.written)} equals it.`,
    help: `Use ${code(name)}.`,
    // Under IgnoreCase, the other values would start to mind their case.
    repair: operator.comparison === "Equals" ? { kind: "like-operator", condition, name } : undefined,
  };
}

function isMadePresent({ conditions }: Statement, name: string): boolean {
  const sendsATag = conditions.some((other) => tagRoleOf(other.name) === "request" && failsWhenAbsent(other));
  return requiresKey(conditions, name) || (tagRoleOf(name) === "names" && sendsATag);
}

function setOperatorFault({ statement, condition, operator, key }: Subject): Fault | undefined {
  const { operatorName } = condition;
  const [keyName, bare] = [code(condition.key.written), operatorName.written.replace(/^For\w+:/, "")];
  const common = { span: condition.key.span, isAboutSets: true };
  if (operator.family === "Null") return undefined;
  if (!operator.set && key?.isMultivalued) {
    return {
      ...common,
      severity: "warning",
      summary: `${keyName} holds several values, but ${code(bare)} has no set operator.`,
      consequence: "AWS does not define the result when a request carries more than one.",
      help: `Write ${code(`ForAnyValue:${bare}`)} if one match is enough, or ${code(`ForAllValues:${bare}`)} if all must match.`,
    };
  }
  if (operator.set !== "ForAllValues") return undefined;
  const isPresent = isMadePresent(statement, condition.name);
  if (key?.isMultivalued === false) {
    return {
      ...common,
      severity: isPresent ? "info" : "warning",
      summary: `${keyName} holds a single value, but is tested with \`ForAllValues\`.`,
      consequence: isPresent
        ? "The set operator adds nothing here."
        : "The condition also holds for every request that lacks the key.",
      help: `Write ${code(bare)}.`,
    };
  }
  if (statement.effect !== "Allow" || isPresent) return undefined;
  return {
    ...common,
    severity: "info",
    summary: `\`ForAllValues\` holds when ${keyName} is absent, and nothing here makes it present.`,
    consequence: "A request without the key is allowed.",
    help: `If the key is required, add ${code(`"Null": { "${condition.key.written}": "false" }`)}.`,
  };
}

const FAMILY_FOR: Record<KeyType, Family> = {
  String: "String",
  ARN: "Arn",
  Bool: "Bool",
  Numeric: "Numeric",
  Date: "Date",
  IPAddress: "IpAddress",
};

function typeFault({ condition, operator, key }: Subject): Fault | undefined {
  const { operatorName, values } = condition;
  const keyFamily = key && FAMILY_FOR[key.type];
  // A String key may hold anything, and a String operator compares anything as text.
  const family =
    operator.family === "String" && keyFamily === "Bool" && operator.comparison !== "Like" ? "Bool" : operator.family;
  const form = VALUE_FORMS[family];
  const unreadable = values.find(
    (value) => isKnown(value) && !value.written.includes("${") && form?.test(value.written) === false,
  );
  if (unreadable && form) {
    return {
      severity: "warning",
      span: unreadable.span,
      summary: `${code(operatorName.written)} on ${code(condition.key.written)} needs ${form.name}, not ${code(unreadable.written)}.`,
      consequence: "The value never matches.",
      help: `Write ${form.name}, or use an operator for this kind of value.`,
    };
  }
  if (!keyFamily || keyFamily === "String" || operator.family === keyFamily || operator.family === "Null")
    return undefined;
  if (key.name === "aws:EpochTime" && operator.family === "Date") return undefined;
  const comparesAsText =
    operator.family === "String" && !(keyFamily === "IpAddress" && values.some((value) => value.written.includes("/")));
  return {
    severity: comparesAsText ? "info" : "warning",
    span: condition.key.span,
    summary: `${code(condition.key.written)} is of type ${key.type}, but is tested with ${code(operatorName.written)}.`,
    consequence: comparesAsText
      ? `It is compared as plain text${keyFamily === "Arn" ? ", so a wildcard can run across the ARN's fields" : ""}.`
      : "The comparison cannot succeed.",
    help: `Use ${keyFamily === "Arn" ? code(operatorName.written.replace(/String(Not)?(Equals(IgnoreCase)?|Like)|^\w+$/, "Arn$1Like")) : `a ${code(keyFamily)} operator`}.`,
  };
}
