// From the flags to how a lint is run.
import type { CrossChecker, Run } from "../lint/run.js";
import { resolveSettings } from "../lint/settings.js";
import { workspaceOptionsOf, type AnalyzerFlags, type InputFlags } from "./flags.js";

function showProgress(done: number, total: number): void {
  if (process.stderr.isTTY)
    process.stderr.write(done < total ? `\rAccess Analyzer: ${done} of ${total} documents` : "\r\x1b[K");
}

/** Without `--access-analyzer`, the AWS SDK is never loaded. */
export function runOf(flags: InputFlags & AnalyzerFlags & { verbose?: boolean }, createsBaseline = false): Run {
  const { baseline, rule, accessAnalyzer, region, profile, verbose, allowEmpty } = flags;
  const options = {
    ...workspaceOptionsOf(flags),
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
  return {
    settings: resolveSettings(options, createsBaseline),
    crossChecker: accessAnalyzer ? crossChecker : undefined,
    allowsEmpty: allowEmpty,
  };
}
