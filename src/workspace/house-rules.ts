// From the `houseRules` of a configuration to rules. One that could never be met is a mistake, named with its place.
import type { Severity } from "../../rules/finding.js";
import { houseRule } from "../../rules/house/index.js";
import type { Rule } from "../../rules/rule.js";
import { targetsOf } from "../access/grants/actions.js";
import { lacksKey } from "../access/conditions/keys.js";
import { buildPolicy } from "../policy/build.js";
import { VALUE_FORMS } from "../policy/condition-values.js";
import type { Condition, PolicyKind, Statement, Value } from "../policy/model.js";
import { OPERATORS } from "../policy/operators.js";
import { maskPlaceholders, plainText } from "../policy/text.js";
import { itemsOf, listNode, mapTree, objectNode, stringNode, toPlain, valueAt, type Node } from "../policy/tree.js";
import { actionsMatching, splitAction } from "../reference/aws/actions.js";
import { conditionKeysOf, findConditionKey, GLOBAL_KEYS, isFederationKey } from "../reference/aws/condition-keys.js";
import { keySupport } from "../reference/aws/key-support.js";
import { suggestActions } from "../reference/names/suggestions.js";
import { code, codeList } from "../support/phrases.js";
import { didYouMean } from "../support/spelling.js";
import { mistakeAt } from "./own-files.js";

/** One of `houseRules`, as it is written. */
export interface HouseRuleData {
  id: string;
  actions: string[];
  reason: string;
  files?: string[];
  kinds?: PolicyKind[];
  severity?: Severity;
  conditions?: object;
  resources?: string[];
  forbid?: boolean;
}

export interface HouseRule extends Rule {
  readonly data: HouseRuleData;
}

function statementOf(members: Readonly<Record<string, Node | undefined>>, { span }: Node): Statement {
  const Statement = objectNode({ Effect: stringNode("Allow", span), ...members }, span);
  const document = objectNode({ Version: stringNode("2012-10-17", span), Statement }, span);
  return buildPolicy(document, { name: "", syntax: { format: "json" } }).statements[0] as Statement;
}

/** A placeholder in a rule stands for what the same one does in a policy. */
function withUnknowns(block: Node | undefined): Node | undefined {
  return block && mapTree(block, (node) => (node.kind === "string" ? { ...node, ...maskPlaceholders(node) } : node));
}

function checkAction({ written, span }: Value): void {
  if (written === "*" || actionsMatching(written).length > 0) return;
  const { names } = suggestActions(written);
  const hint = names.length > 0 ? ` Did you mean ${codeList(names, 3, "or")}?` : "";
  throw mistakeAt(span, `${code(written)} names no action in AWS's reference.${hint}`);
}

function checkKey({ key, name }: Condition, entry: Value): void {
  const known = findConditionKey(name);
  if (isFederationKey(name) || (known && entry.written === "*")) return;
  const isCarried = actionsMatching(entry.written).some((action) =>
    targetsOf(action).some((target) =>
      known ? !lacksKey(action, target, name) : keySupport(action, target, name) === "yes",
    ),
  );
  if (isCarried) return;
  const others = [...GLOBAL_KEYS, ...conditionKeysOf(splitAction(name)[0])].map((each) => each.name);
  throw mistakeAt(
    key.span,
    known
      ? `${code(entry.written)} never carries ${code(key.written)}. ${code(`policy-lint explain ${entry.written}`)} lists its keys.`
      : `${code(entry.written)} never carries ${code(key.written)}, which is no key in AWS's reference.${didYouMean(key.written, others)}`,
  );
}

function checkCondition(condition: Condition, actions: readonly Value[]): void {
  const { operator, operatorName, values } = condition;
  if (!operator) {
    const hint = didYouMean(operatorName.written, OPERATORS.keys());
    throw mistakeAt(operatorName.span, `${code(operatorName.written)} is not a condition operator.${hint}`);
  }
  const form = VALUE_FORMS[operator.family];
  const stray = form && values.find(({ written }) => !written.includes("{") && !form.test(written));
  if (stray)
    throw mistakeAt(stray.span, `${code(operatorName.written)} takes ${form.name}, not ${code(stray.written)}.`);
  for (const entry of actions) checkKey(condition, entry);
}

/** No call reaches another partition, so a rule that names one holds for a copy of the policy in any other. */
function inAnyPartition({ written, span }: Value): Value {
  if (written !== "*" && !/^arn:([^:]*:){4}|^arn:.*\*$/.test(written))
    throw mistakeAt(span, `${code(written)} is not an ARN, or \`*\`.`);
  return stringNode(maskPlaceholders(plainText(written.replace(/^arn:(\$\{[^}]*\}|[^:]*):/, "arn:*:"))), span);
}

function readHouseRule(node: Node): HouseRule {
  const data = toPlain(node) as HouseRuleData;
  const { id, reason, severity = "warning", kinds = ["identity"], forbid = false } = data;
  const { actions, resources, conditions } = statementOf(
    {
      Action: valueAt(node, "actions"),
      Resource: valueAt(node, "resources"),
      Condition: withUnknowns(valueAt(node, "conditions")),
    },
    node,
  );
  if (forbid === (conditions.length > 0 || resources !== undefined))
    throw mistakeAt(
      (forbid ? (valueAt(node, "forbid") ?? node) : node).span,
      forbid
        ? "A house rule that has `forbid` takes no `conditions` or `resources`."
        : 'A house rule needs `conditions`, `resources` or `"forbid": true`.',
    );
  const entries = actions?.values ?? [];
  for (const entry of entries) checkAction(entry);
  for (const condition of conditions) checkCondition(condition, entries);
  const confinement = resources && {
    written: data.resources ?? [],
    bounds: statementOf({ Resource: listNode(resources.values.map(inAnyPartition), node.span) }, node),
  };
  const definition = { id, reason, severity, kinds, conditions, actions: data.actions, isForbidden: forbid };
  return { ...houseRule({ ...definition, resources: confinement }), data };
}

/** `root` has passed the schema. */
export function readHouseRules(root: Node): HouseRule[] {
  const ids = new Set<string>();
  return itemsOf(valueAt(root, "houseRules")).map((node) => {
    const rule = readHouseRule(node);
    if (ids.has(rule.id))
      throw mistakeAt((valueAt(node, "id") ?? node).span, `Two house rules have the id ${code(rule.data.id)}.`);
    ids.add(rule.id);
    return rule;
  });
}
