import type { Detection } from "../lint/detection.js";
import type { LoadedFile } from "../workspace/load.js";
import { conclude, type Outcome } from "../lint/outcome.js";
import { detect } from "../lint/run-rules.js";
import type { Settings } from "../lint/settings.js";
import type { AnalyzerFlags } from "./flags.js";

function showProgress(done: number, total: number): void {
  if (process.stderr.isTTY)
    process.stderr.write(done < total ? `\rAccess Analyzer: ${done} of ${total} documents` : "\r\x1b[K");
}

/** Runs the rules, and the cross-check if it was asked for. Without it the AWS SDK is never loaded. */
export async function findAll(
  files: readonly LoadedFile[],
  settings: Settings,
  flags: AnalyzerFlags,
): Promise<{ detections: Detection[]; errors: string[] }> {
  const detections = detect(files, settings);
  if (!flags.accessAnalyzer) return { detections, errors: [] };
  const { crossCheck } = await import("../access-analyzer/cross-check.js");
  return crossCheck(files, detections, { region: flags.region, profile: flags.profile, onProgress: showProgress });
}

export async function check(
  files: readonly LoadedFile[],
  settings: Settings,
  flags: AnalyzerFlags,
): Promise<{ outcome: Outcome; errors: string[] }> {
  const { detections, errors } = await findAll(files, settings, flags);
  return { outcome: conclude(files, settings, detections), errors };
}
