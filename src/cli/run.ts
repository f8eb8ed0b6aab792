// From the flags to how a lint is run.
import type { CrossChecker, Run } from "../lint/run.js";
import { resolveSettings } from "../lint/settings.js";
import type { Tree } from "../tree/tree.js";
import { idleGlobNotices } from "../workspace/idle-globs.js";
import { workspaceOptionsOf, type AnalyzerFlags, type InputFlags } from "./flags.js";
import { printNotice } from "./output.js";

function showProgress(done: number, total: number): void {
  if (process.stderr.isTTY)
    process.stderr.write(done < total ? `\rAccess Analyzer: ${done} of ${total} documents` : "\r\x1b[K");
}

/** Without `--access-analyzer`, the AWS SDK is never loaded. */
export function runOf(
  flags: InputFlags & AnalyzerFlags & { verbose?: boolean },
  { createsBaseline = false, tree }: { createsBaseline?: boolean; tree?: Tree } = {},
): Run {
  const { baseline, rule, accessAnalyzer, region, profile, verbose, allowEmpty } = flags;
  const options = {
    ...workspaceOptionsOf(flags),
    tree,
    baseline,
    rules: rule,
    isCrossChecked: accessAnalyzer,
    listsUnresolved: verbose,
  };
  const crossChecker: CrossChecker = async (files) =>
    (await import("../access-analyzer/cross-check.js")).crossCheck(files, {
      region,
      profile,
      onProgress: showProgress,
    });
  const settings = resolveSettings(options, createsBaseline);
  for (const notice of idleGlobNotices(settings)) printNotice(notice);
  return {
    settings,
    crossChecker: accessAnalyzer ? crossChecker : undefined,
    allowsEmpty: allowEmpty,
  };
}
