// The library's public API. Everything that is not exported here is private.
import type { Severity } from "../rules/finding.js";
import { RULES } from "../rules/index.js";
import { brokenExpectations } from "./lint/expect/index.js";
import { configuredRules } from "./lint/configured-rules.js";
import { judgeEach } from "./lint/judge.js";
import { conclude, concludeJudged, type LintResult } from "./lint/outcome.js";
import { toReport, type Report } from "./lint/report.js";
import { resolveSettings, type LintOptions, type Settings } from "./lint/settings.js";
import { InputError } from "./support/errors.js";
import { withTexts } from "./tree/tree.js";
import { discover, inputFor } from "./workspace/discover.js";
import { loadFiles } from "./workspace/load.js";
import { openWorkspace, unusedValueErrors } from "./workspace/workspace.js";

export type { LintOptions, Report };
export { InputError } from "./support/errors.js";

interface RuleInfo {
  id: string;
  description: string;
  /** The highest severity that the rule reports. */
  severity: Severity;
}

function reportOn(result: LintResult, settings: Settings): Report {
  const report = toReport(result);
  const unused = unusedValueErrors(settings.given);
  if (unused.length > 0) throw new InputError(unused.join(" "));
  return report;
}

/** Lints files, folders and globs. A file that cannot be read is `failed` in the report; bad options throw `InputError`. */
export function lint(paths: readonly string[], options: LintOptions = {}): Report {
  const settings = resolveSettings(options);
  const { inputs } = discover(paths, settings);
  return reportOn(
    concludeJudged(judgeEach(inputs, settings), settings, brokenExpectations(inputs, settings)),
    settings,
  );
}

/** Lints a string. `options.path` sets the format and policy kind as a file name would; without it they are inferred. */
export function lintText(text: string, options: LintOptions & { path?: string } = {}): Report {
  const settings = resolveSettings(options);
  const input = inputFor(settings.cwd, options.path ?? "policy");
  const unsaved = { ...settings, tree: withTexts(settings.tree, new Map([[input.absolute, text]])) };
  return reportOn(conclude(loadFiles([input], unsaved), settings, brokenExpectations([input], unsaved)), settings);
}

/** Lists the built-in rules. If `options` is passed, also lists the house rules and expectations of the configuration that it selects. */
export function listRules(options?: Pick<LintOptions, "cwd" | "config">): RuleInfo[] {
  const own = options ? configuredRules(openWorkspace(options).config) : [];
  return [...RULES, ...own].map(({ id, description, severity }) => ({ id, description, severity }));
}
