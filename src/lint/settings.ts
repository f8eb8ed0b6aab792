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
  /** Only these rules. */
  rules?: readonly string[];
}

export interface Settings extends Workspace, Pick<LintOptions, "rules"> {
  readonly baseline: Baseline;
  /** Whether Access Analyzer's findings are among those of this run. */
  readonly isCrossChecked: boolean;
  /** Whether to keep each unresolved value, and not only their count. */
  readonly listsUnresolved: boolean;
}

export type RunOptions = LintOptions & TreeOptions & Partial<Pick<Settings, "isCrossChecked" | "listsUnresolved">>;

/** `createsBaseline` lets a baseline that was named not exist yet. */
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

/** With the configuration as it holds for one file. A relative path starts from the working folder. */
export function settingsFor(settings: Settings, file: string): Settings {
  const config = configFor(settings.config, path.resolve(settings.cwd, file));
  return config === settings.config ? settings : { ...settings, config };
}

/** `--rule` runs a rule even where the configuration turns it off. */
export function isSelected({ rules, config }: Settings, id: string): boolean {
  return rules?.length ? rules.some((name) => namesRule(name, id)) : ruleSetting(config, id).level !== "off";
}

/** Asked for by name, `unused-suppression` needs the other rules run, though not shown. */
export function isRun(settings: Settings, id: string): boolean {
  return (
    isSelected(settings, id) ||
    (settings.rules?.includes(UNUSED_SUPPRESSION.id) === true && ruleSetting(settings.config, id).level !== "off")
  );
}
