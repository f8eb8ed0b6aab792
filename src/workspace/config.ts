// Reads and checks `policy-lint.json`, builds rules from its `houseRules`, and looks up what it says of a rule or a file.
import path from "node:path";
import { EXPECT_PREFIX, type ExpectationData } from "../../rules/expect.js";
import type { Severity } from "../../rules/finding.js";
import { houseRule } from "../../rules/house/index.js";
import { HOUSE_PREFIX } from "../../rules/house/messages.js";
import { isRuleId, namesRule, RULES } from "../../rules/index.js";
import type { FixValues } from "../../rules/repairs.js";
import type { Rule, RuleOptions } from "../../rules/rule.js";
import { lacksKey } from "../access/conditions/keys.js";
import { targetsOf } from "../access/grants/actions.js";
import { mistakeInAction } from "../access/who/requests.js";
import { buildPolicy } from "../policy/build.js";
import { VALUE_FORMS } from "../policy/condition-values.js";
import type { Condition, PolicyKind, Statement, Value } from "../policy/model.js";
import { OPERATORS } from "../policy/operators.js";
import { maskPlaceholders, plainText } from "../policy/text.js";
import {
  follow,
  itemsOf,
  listNode,
  mapTree,
  membersOf,
  objectNode,
  stringNode,
  toPlain,
  valueAt,
  type Node,
} from "../policy/tree.js";
import { actionsMatching, splitAction } from "../reference/aws/actions.js";
import { conditionKeysOf, findConditionKey, GLOBAL_KEYS, isFederationKey } from "../reference/aws/condition-keys.js";
import { servicePrefixes } from "../reference/aws/data.js";
import { keySupport } from "../reference/aws/key-support.js";

import { load } from "../support/package.js";
import { matchesGlob, relativePath } from "../support/paths.js";
import { code } from "../support/phrases.js";
import type { Validator } from "../support/schema.js";
import type { Span } from "../support/source.js";
import { didYouMean } from "../support/spelling.js";
import type { Tree } from "../tree/tree.js";
import { readExpectations, type Expectation } from "./expectations.js";
import { mistakeAt, readOwnFile, type OwnFile } from "./own-files.js";

/** One item of `houseRules`, as the user wrote it: a rule of the user's own, about how some actions may be granted. */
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

/** Masks placeholders such as `${Tag}` in a house rule's conditions, so that they match the same placeholder in a policy. */
function withUnknowns(block: Node | undefined): Node | undefined {
  return block && mapTree(block, (node) => (node.kind === "string" ? { ...node, ...maskPlaceholders(node) } : node));
}

function checkAction({ written, span }: Value): void {
  const mistake = mistakeInAction(written);
  if (mistake) throw mistakeAt(span, mistake);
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
  const hint = known
    ? `. ${code(`policy-lint explain ${entry.written}`)} lists its keys.`
    : `, which is no key in AWS's reference.${didYouMean(key.written, others)}`;
  throw mistakeAt(key.span, `${code(entry.written)} never carries ${code(key.written)}${hint}`);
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

/** Replaces an ARN's partition with `*`. No request crosses partitions, so a rule with `arn:aws:` also fits GovCloud. */
function inAnyPartition({ written, span }: Value): Value {
  if (written !== "*" && !/^arn:([^:]*:){4}|^arn:.*\*$/.test(written))
    throw mistakeAt(span, `${code(written)} is not an ARN, or \`*\`.`);
  return stringNode(maskPlaceholders(plainText(written.replace(/^arn:(\$\{[^}]*\}|[^:]*):/, "arn:*:"))), span);
}

function readHouseRule(node: Node): HouseRule {
  const data = toPlain(node) as HouseRuleData;
  const { id, reason, severity = "warning", kinds = ["identity"], forbid = false } = data;
  const [Action, Resource] = [valueAt(node, "actions"), valueAt(node, "resources")];
  const Condition = withUnknowns(valueAt(node, "conditions"));
  const { actions, resources, conditions } = statementOf({ Action, Resource, Condition }, node);
  const hasLimits = conditions.length > 0 || resources !== undefined;
  const { span } = (forbid && valueAt(node, "forbid")) || node;
  if (forbid && hasLimits)
    throw mistakeAt(span, "A house rule that has `forbid` takes no `conditions` or `resources`.");
  if (!forbid && !hasLimits) throw mistakeAt(span, 'A house rule needs `conditions`, `resources` or `"forbid": true`.');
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

/** Builds the house rules of a schema-valid configuration. Throws, with the place, if a rule could never be met. */
function readHouseRules(root: Node): HouseRule[] {
  const ids = new Set<string>();
  return itemsOf(valueAt(root, "houseRules")).map((node) => {
    const rule = readHouseRule(node);
    if (ids.has(rule.id))
      throw mistakeAt((valueAt(node, "id") ?? node).span, `Two house rules have the id ${code(rule.data.id)}.`);
    ids.add(rule.id);
    return rule;
  });
}

export const CONFIG_NAME = "policy-lint.json";

type Level = Severity | "off";

export interface Suppression {
  rule: string;
  reason: string;
  files?: string[];
  sid?: string;
  actions?: string[];
  resourceTypes?: string[];
}

export interface ConfigData {
  rules?: Record<string, Level | [Level, RuleOptions?]>;
  ignore?: string[];
  kinds?: Record<string, PolicyKind>;
  suppress?: Suppression[];
  fix?: FixValues;
  houseRules?: HouseRuleData[];
  expect?: ExpectationData[];
  overrides?: Override[];
  families?: string[];
}

export interface Override extends Pick<ConfigData, "rules" | "fix"> {
  files: string[];
}

export interface Config extends ConfigData {
  /** The folder that the configuration's globs are relative to. */
  readonly folder: string;
  readonly file?: OwnFile;
  readonly house?: readonly HouseRule[];
  readonly expectations?: readonly Expectation[];
  /** Replaces `ignore` and `kinds` during a review, so that a change cannot hide a file by editing those settings. */
  readonly treatment?: {
    readonly ignores: (file: string) => boolean;
    readonly kindOf: (file: string) => PolicyKind | undefined;
  };
}

export function ruleIdsOf({ houseRules = [], expect = [] }: ConfigData): string[] {
  return [
    ...RULES.map(({ id }) => id),
    ...houseRules.map(({ id }) => HOUSE_PREFIX + id),
    ...expect.map(({ id }) => EXPECT_PREFIX + id),
  ];
}

export function isKnownRule(config: ConfigData, id: string): boolean {
  return isRuleId(id) || id === `${HOUSE_PREFIX}*` || id === `${EXPECT_PREFIX}*` || ruleIdsOf(config).includes(id);
}

export function unknownRule(config: ConfigData, id: string): string {
  const ids = ruleIdsOf(config);
  const hint =
    didYouMean(id, ids) ||
    didYouMean(HOUSE_PREFIX + id, ids.slice(RULES.length)) ||
    didYouMean(EXPECT_PREFIX + id, ids.slice(RULES.length));
  return `There is no rule ${code(id)}.${hint || " `policy-lint rules` lists them."}`;
}

/** The objects that may hold `rules` and `fix`: the configuration's root, and each item of `overrides`. */
function layersOf(root: Node): Node[] {
  return [root, ...itemsOf(valueAt(root, "overrides"))];
}

function checkServices({ root }: OwnFile): void {
  for (const { key } of layersOf(root).flatMap((layer) => membersOf(valueAt(layer, "fix", "tagByService")))) {
    if (!servicePrefixes().has(key.written)) throw mistakeAt(key.span, unknownService(key.written));
  }
}

export function unknownService(prefix: string): string {
  return `${code(prefix)} is not the prefix of a service's actions, such as \`kms\`.${didYouMean(prefix, servicePrefixes())}`;
}

function checkRules({ root, data }: OwnFile): void {
  const config = data as ConfigData;
  const settings = layersOf(root).flatMap((layer) => membersOf(valueAt(layer, "rules")));
  const suppressed = itemsOf(valueAt(root, "suppress")).map((suppression) => valueAt(suppression, "rule"));
  for (const name of [...settings.map(({ key }): Node | undefined => key), ...suppressed]) {
    if (name?.kind === "string" && !isKnownRule(config, name.written))
      throw mistakeAt(name.span, unknownRule(config, name.written));
  }
  for (const { key, value } of settings) {
    const known = RULES.find(({ id }) => id === key.written)?.options ?? [];
    const stray = membersOf(itemsOf(value)[1]).find((option) => !known.includes(option.key.written))?.key;
    if (!stray) continue;
    const hint = didYouMean(stray.written, known);
    throw mistakeAt(stray.span, `${code(key.written)} has no option ${code(stray.written)}.${hint}`);
  }
}

export function readConfig(file: string, cwd: string, tree: Tree): Config {
  const own = readOwnFile(file, cwd, tree, (load("#validate/config") as { default: Validator }).default);
  checkRules(own);
  checkServices(own);
  return {
    ...(own.data as ConfigData),
    folder: path.dirname(file),
    file: own,
    house: readHouseRules(own.root),
    expectations: readExpectations(own.root),
  };
}

export function ruleSetting({ rules = {} }: Config, id: string): { level: Level | undefined; options: RuleOptions } {
  const setting = Object.hasOwn(rules, id)
    ? rules[id]
    : Object.entries(rules).find(([name]) => namesRule(name, id))?.[1];
  const [level, options = {}] = Array.isArray(setting) ? setting : [setting];
  return { level, options };
}

export function matchesAny({ folder }: Config, globs: readonly string[], file: string): boolean {
  const relative = globs.length > 0 ? relativePath(folder, file) : "";
  // As in `.gitignore`, the last glob that matches decides, and a glob that starts with `!` excludes the file.
  const last = globs.findLast((glob) => matchesGlob(glob.replace(/^!?(\.\/)?/, "") || "**", relative));
  return last !== undefined && !last.startsWith("!");
}

export function isIgnored(config: Config, absolute: string): boolean {
  return config.treatment?.ignores(absolute) ?? matchesAny(config, config.ignore ?? [], absolute);
}

export function configuredKind(config: Config, file: string): PolicyKind | undefined {
  if (config.treatment) return config.treatment.kindOf(file);
  return Object.entries(config.kinds ?? {}).findLast(([glob]) => matchesAny(config, [glob], file))?.[1];
}

export function spanOfSuppression({ file }: Config, index: number): Span | undefined {
  return file && follow(file.root, ["suppress", String(index), "rule"]).span;
}
