import { existsSync } from "node:fs";
import path from "node:path";
import { ACCESS_ANALYZER_PREFIX } from "../../rules/index.js";
import { UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import { writeAtomically } from "../support/write-file.js";
import { formatBaseline, nameInBaseline } from "./baseline.js";
import { toKnown, type KnownFinding } from "./known.js";
import type { Outcome } from "./outcome.js";
import { isSelected, type Settings } from "./settings.js";

/** Writes the baseline. Entries about files and rules that this run did not look at stay, while their files exist. */
export function recordBaseline({ files, detections }: Outcome, settings: Settings): { recorded: number; kept: number } {
  const { baseline, cwd } = settings;
  const read = new Set(
    files.filter(({ status }) => status !== "failed").map(({ absolute }) => nameInBaseline(baseline, absolute)),
  );
  const wasLookedAt = ({ file, rule }: KnownFinding): boolean =>
    read.has(file) &&
    (!settings.rules?.length || isSelected(settings, rule)) &&
    (settings.isCrossChecked || !rule.startsWith(ACCESS_ANALYZER_PREFIX));
  const kept = baseline.findings.filter(
    (entry) => !wasLookedAt(entry) && existsSync(path.resolve(path.dirname(baseline.path), entry.file)),
  );
  const recorded = detections
    .filter(({ rule }) => rule !== UNUSED_SUPPRESSION.id && isSelected(settings, rule))
    .map((detection) => toKnown(detection, nameInBaseline(baseline, path.resolve(cwd, detection.source.path))));
  writeAtomically(baseline.path, formatBaseline([...kept, ...recorded]));
  return { recorded: recorded.length, kept: kept.length };
}
