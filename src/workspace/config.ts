import path from "node:path";
import type { Severity } from "../../rules/finding.js";
import { isRuleId, namesRule, RULES } from "../../rules/index.js";
import type { FixValues } from "../../rules/repairs.js";
import type { RuleOptions } from "../../rules/rule.js";
import type { PolicyKind } from "../policy/model.js";
import { follow, itemsOf, membersOf, valueAt, type Node } from "../policy/tree.js";
import { load } from "../support/package.js";
import { matchesGlob, relativePath } from "../support/paths.js";
import { code } from "../support/phrases.js";
import type { Validator } from "../support/schema.js";
import type { Span } from "../support/source.js";
import { didYouMean } from "../support/spelling.js";
import { mistakeAt, readOwnFile, type OwnFile } from "./own-files.js";
import type { Store } from "./store.js";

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
}

export interface Config extends ConfigData {
  /** What its globs are relative to. */
  readonly folder: string;
  readonly file?: OwnFile;
}

export function unknownRule(id: string): string {
  return `There is no rule ${code(id)}.${
    didYouMean(
      id,
      RULES.map((rule) => rule.id),
    ) || " `policy-lint rules` lists them."
  }`;
}

function checkRules({ root }: OwnFile): void {
  const settings = membersOf(valueAt(root, "rules"));
  const suppressed = itemsOf(valueAt(root, "suppress")).map((suppression) => valueAt(suppression, "rule"));
  for (const name of [...settings.map(({ key }): Node | undefined => key), ...suppressed]) {
    if (name?.kind === "string" && !isRuleId(name.written)) throw mistakeAt(name.span, unknownRule(name.written));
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

export function readConfig(file: string, cwd: string, store: Store): Config {
  const own = readOwnFile(file, cwd, store, (load("#validate/config") as { default: Validator }).default);
  checkRules(own);
  return { ...(own.data as ConfigData), folder: path.dirname(file), file: own };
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
  return matchesAny(config, config.ignore ?? [], absolute);
}

export function configuredKind(config: Config, file: string): PolicyKind | undefined {
  return Object.entries(config.kinds ?? {}).findLast(([glob]) => matchesAny(config, [glob], file))?.[1];
}

export function spanOfSuppression({ file }: Config, index: number): Span | undefined {
  return file && follow(file.root, ["suppress", String(index), "rule"]).span;
}
