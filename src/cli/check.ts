import type { LoadedFile } from "../lint/files.js";
import { conclude, detect, type Outcome } from "../lint/outcome.js";
import type { Settings } from "../lint/settings.js";
import type { AnalyzerFlags } from "./flags.js";

function showProgress(done: number, total: number): void {
  if (process.stderr.isTTY)
    process.stderr.write(done < total ? `\rAccess Analyzer: ${done} of ${total} documents` : "\r\x1b[K");
}

/** Lints files, with the cross-check if it was asked for. Without it the AWS SDK is never loaded. */
export async function check(
  files: readonly LoadedFile[],
  settings: Settings,
  flags: AnalyzerFlags,
): Promise<{ outcome: Outcome; errors: string[] }> {
  if (!flags.accessAnalyzer) return { outcome: conclude(files, settings), errors: [] };
  const { crossCheck } = await import("../access-analyzer/cross-check.js");
  const { detections, errors } = await crossCheck(files, detect(files, settings), {
    ...flags,
    onProgress: showProgress,
  });
  return { outcome: conclude(files, settings, detections), errors };
}
