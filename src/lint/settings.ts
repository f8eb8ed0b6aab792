import { existsSync } from "node:fs";
import path from "node:path";
import { isRuleId, namesRule } from "../../rules/index.js";
import { POLICY_KINDS, type PolicyKind } from "../policy/model.js";
import { InputError } from "../support/errors.js";
import { ancestorsOf } from "../support/paths.js";
import { code, codeList } from "../support/phrases.js";
import { BASELINE_NAME, readBaseline, type Baseline } from "./baseline.js";
import { CONFIG_NAME, readConfig, ruleSetting, unknownRule, type Config } from "./config.js";
import { DISK } from "./store.js";

export interface LintOptions {
  /** What relative paths start from. Default: the process's working folder. */
  cwd?: string;
  /** A configuration file, or `false` for none and no default baseline. Default: the nearest `policy-lint.json`. */
  config?: string | false;
  /** A baseline file. Default: `policy-lint.baseline.json` beside the configuration, else in `cwd`. */
  baseline?: string;
  /** Only these rules. */
  rules?: readonly string[];
  /** The kind of every bare document. */
  kind?: PolicyKind;
}

export interface Settings extends Pick<LintOptions, "rules" | "kind"> {
  readonly cwd: string;
  readonly config: Config;
  readonly baseline: Baseline;
  /** Whether Access Analyzer's findings are among those of this run. */
  readonly isCrossChecked: boolean;
}

export function findConfig(folder: string): string | undefined {
  return ancestorsOf(folder)
    .map((ancestor) => path.join(ancestor, CONFIG_NAME))
    .find((file) => existsSync(file));
}

/** `createsBaseline` lets a baseline that was named not exist yet. */
export function resolveSettings(
  options: LintOptions & { isCrossChecked?: boolean },
  createsBaseline = false,
): Settings {
  const { rules, kind, isCrossChecked = false } = options;
  const stray = rules?.find((id) => !isRuleId(id));
  if (stray !== undefined) throw new InputError(unknownRule(stray));
  if (kind && !POLICY_KINDS.includes(kind))
    throw new InputError(`${code(kind)} is not a kind of policy. The kinds are ${codeList(POLICY_KINDS)}.`);
  const cwd = path.resolve(options.cwd ?? ".");
  const configFile = options.config ?? findConfig(cwd);
  const config = configFile ? readConfig(path.resolve(cwd, configFile), cwd, DISK) : { folder: cwd };
  const baselineFile = options.baseline ? path.resolve(cwd, options.baseline) : path.join(config.folder, BASELINE_NAME);
  const isWanted = options.baseline !== undefined || options.config !== false || createsBaseline;
  const mustExist = options.baseline !== undefined && !createsBaseline;
  const baseline =
    mustExist || (isWanted && existsSync(baselineFile))
      ? readBaseline(baselineFile, cwd, DISK)
      : { path: baselineFile, findings: [] };
  return { cwd, config, baseline, rules, kind, isCrossChecked };
}

/** `--rule` runs a rule even where the configuration turns it off. */
export function isSelected({ rules, config }: Settings, id: string): boolean {
  return rules?.length ? rules.some((name) => namesRule(name, id)) : ruleSetting(config, id).level !== "off";
}
