import path from "node:path";
import type { Severity } from "../../rules/finding.js";
import { HOUSE_PREFIX } from "../../rules/house/messages.js";
import { isRuleId, namesRule, RULES } from "../../rules/index.js";
import type { FixValues } from "../../rules/repairs.js";
import type { RuleOptions } from "../../rules/rule.js";
import type { PolicyKind } from "../policy/model.js";
import { follow, itemsOf, membersOf, valueAt, type Node } from "../policy/tree.js";
import { servicePrefixes } from "../reference/aws/data.js";
import { load } from "../support/package.js";
import { matchesGlob, relativePath } from "../support/paths.js";
import { code } from "../support/phrases.js";
import type { Validator } from "../support/schema.js";
import type { Span } from "../support/source.js";
import { didYouMean } from "../support/spelling.js";
import { readHouseRules, type HouseRule, type HouseRuleData } from "./house-rules.js";
import { mistakeAt, readOwnFile, type OwnFile } from "./own-files.js";
import type { Tree } from "../tree/tree.js";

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

/** What `policy-lint.json` holds. */
export interface ConfigData {
  rules?: Record<string, Level | [Level, RuleOptions?]>;
  ignore?: string[];
  kinds?: Record<string, PolicyKind>;
  suppress?: Suppression[];
  fix?: FixValues;
  houseRules?: HouseRuleData[];
  overrides?: Override[];
  families?: string[];
}

export interface Override extends Pick<ConfigData, "rules" | "fix"> {
  files: string[];
}

export interface Config extends ConfigData {
  /** What its globs are relative to. */
  readonly folder: string;
  readonly file?: OwnFile;
  /** The rules that `houseRules` make. */
  readonly house?: readonly HouseRule[];
  /** In place of `ignore` and `kinds`, in a review of a change that edits those. */
  readonly treatment?: {
    readonly ignores: (file: string) => boolean;
    readonly kindOf: (file: string) => PolicyKind | undefined;
  };
}

/** Of every rule that can be named under this configuration. */
export function ruleIdsOf({ houseRules = [] }: ConfigData): string[] {
  return [...RULES.map(({ id }) => id), ...houseRules.map(({ id }) => HOUSE_PREFIX + id)];
}

export function isKnownRule(config: ConfigData, id: string): boolean {
  return isRuleId(id) || id === `${HOUSE_PREFIX}*` || ruleIdsOf(config).includes(id);
}

export function unknownRule(config: ConfigData, id: string): string {
  const ids = ruleIdsOf(config);
  const hint = didYouMean(id, ids) || didYouMean(HOUSE_PREFIX + id, ids.slice(RULES.length));
  return `There is no rule ${code(id)}.${hint || " `policy-lint rules` lists them."}`;
}

/** The whole file, and each override. */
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
    if (stray)
      throw mistakeAt(
        stray.span,
        `${code(key.written)} has no option ${code(stray.written)}.${didYouMean(stray.written, known)}`,
      );
  }
}

export function readConfig(file: string, cwd: string, tree: Tree): Config {
  const own = readOwnFile(file, cwd, tree, (load("#validate/config") as { default: Validator }).default);
  checkRules(own);
  checkServices(own);
  return { ...(own.data as ConfigData), folder: path.dirname(file), file: own, house: readHouseRules(own.root) };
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
  // As in `.gitignore`, the last glob that matches decides, and `!` takes a file back out.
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
