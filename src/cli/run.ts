// Turns the flags of `lint`, `baseline`, `fix` and `review` into a `Run`.
import type { CrossChecker, Run } from "../lint/run.js";
import { resolveSettings } from "../lint/settings.js";
import type { Tree } from "../tree/tree.js";
import { idleGlobNotices } from "../workspace/idle-globs.js";
import { workspaceOptionsOf, type AnalyzerFlags, type InputFlags } from "./flags.js";
import { printNotice } from "./output.js";
import { showCrossCheck } from "./progress.js";

/** Resolves the settings, and warns of globs that match nothing. The AWS SDK is loaded only for `--access-analyzer`. */
export function runOf(
  flags: InputFlags & AnalyzerFlags & { verbose?: boolean },
  { createsBaseline = false, tree }: { createsBaseline?: boolean; tree?: Tree } = {},
): Run {
  const { baseline, rule, accessAnalyzer, region, profile, verbose, allowEmpty } = flags;
  const options = { tree, baseline, rules: rule, isCrossChecked: accessAnalyzer, listsUnresolved: verbose };
  const crossChecker: CrossChecker = async (files) => {
    const { crossCheck } = await import("../access-analyzer/cross-check.js");
    return crossCheck(files, { region, profile, onProgress: showCrossCheck });
  };
  const settings = resolveSettings({ ...workspaceOptionsOf(flags), ...options }, createsBaseline);
  for (const notice of idleGlobNotices(settings)) printNotice(notice);
  return { settings, crossChecker: accessAnalyzer ? crossChecker : undefined, allowsEmpty: allowEmpty };
}
