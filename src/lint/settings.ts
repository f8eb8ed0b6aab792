// Resolves a lint's options into `Settings`, and says which rules those settings turn on.
import path from "node:path";
import { namesRule } from "../../rules/index.js";
import { UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import { InputError } from "../support/errors.js";
import { exists } from "../tree/tree.js";
import { isKnownRule, ruleSetting, unknownRule } from "../workspace/config.js";
import { configFor } from "../workspace/overrides.js";
import { openWorkspace, type TreeOptions, type Workspace, type WorkspaceOptions } from "../workspace/workspace.js";
import { BASELINE_NAME, readBaseline, type Baseline } from "./baseline/file.js";

export interface LintOptions extends WorkspaceOptions {
  /** A baseline file. Default: `policy-lint.baseline.json` beside the configuration, else in `cwd`. */
  baseline?: string;
  /** Run only the rules with these ids. */
  rules?: readonly string[];
}

export interface Settings extends Workspace, Pick<LintOptions, "rules"> {
  readonly baseline: Baseline;
  /** Whether Access Analyzer's findings are among those of this run. */
  readonly isCrossChecked: boolean;
  /** Whether to list each value that could not be worked out, as `--verbose` does, rather than only count them. */
  readonly listsUnresolved: boolean;
}

export type RunOptions = LintOptions & TreeOptions & Partial<Pick<Settings, "isCrossChecked" | "listsUnresolved">>;

/** Reads the configuration and the baseline. A missing `--baseline` file is an error unless `createsBaseline` is set. */
export function resolveSettings(options: RunOptions, createsBaseline = false): Settings {
  const { rules, isCrossChecked = false, listsUnresolved = false } = options;
  const workspace = openWorkspace(options);
  const { cwd, config, tree } = workspace;
  const stray = rules?.find((id) => !isKnownRule(config, id));
  if (stray !== undefined) throw new InputError(unknownRule(config, stray));
  const baselineFile = options.baseline ? path.resolve(cwd, options.baseline) : path.join(config.folder, BASELINE_NAME);
  if (options.baseline) tree.trust(baselineFile);
  const isWanted = options.baseline !== undefined || options.config !== false || createsBaseline;
  const mustExist = options.baseline !== undefined && !createsBaseline;
  const baseline =
    mustExist || (isWanted && exists(tree, baselineFile))
      ? readBaseline(baselineFile, cwd, tree)
      : { path: baselineFile, findings: [] };
  return { ...workspace, baseline, rules, isCrossChecked, listsUnresolved };
}

/** The settings with the configuration's `overrides` for `file` applied. A relative `file` starts from `settings.cwd`. */
export function settingsFor(settings: Settings, file: string): Settings {
  if (!settings.config.overrides?.length && !settings.config.house?.length) return settings;
  const config = configFor(settings.config, path.resolve(settings.cwd, file));
  return config === settings.config ? settings : { ...settings, config };
}

/** Whether the rule's findings are reported. `--rule` selects a rule even if the configuration turns that rule off. */
export function isSelected({ rules, config }: Settings, id: string): boolean {
  return rules?.length ? rules.some((name) => namesRule(name, id)) : ruleSetting(config, id).level !== "off";
}

/** Whether the rule runs. `--rule unused-suppression` runs the other rules silently, to see which suppressions are needed. */
export function isRun(settings: Settings, id: string): boolean {
  return (
    isSelected(settings, id) ||
    (settings.rules?.includes(UNUSED_SUPPRESSION.id) === true && ruleSetting(settings.config, id).level !== "off")
  );
}
