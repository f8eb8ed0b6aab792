// From what the rules found to what is reported: configured severities, suppressions, then the baseline.
import path from "node:path";
import { ACCESS_ANALYZER_PREFIX } from "../../rules/index.js";
import { groupBy } from "../support/collections.js";
import { nameInBaseline, placeInBaseline } from "./baseline.js";
import { parseComments } from "./comments.js";
import { placeOfSuppression, ruleSetting } from "../workspace/config.js";
import { compareDetections, type Detection } from "./detection.js";
import type { LoadedFile } from "../workspace/load.js";
import { compareWithKnown } from "./known.js";
import { detect, isRun } from "./run-rules.js";
import { isSelected, type Settings } from "./settings.js";
import { commentExcuse, configuredExcuse, coversFile, isWellFormed, suppress, type Excuse } from "./suppress.js";
import { malformedComment, staleEntry, unusedComment, unusedSuppression } from "./unused.js";

export interface Outcome {
  readonly files: readonly LoadedFile[];
  readonly detections: readonly Detection[];
  readonly suppressed: number;
  readonly baselined: number;
}

function configured(detections: readonly Detection[], settings: Settings): Detection[] {
  return detections.map((detection) => {
    const { level } = ruleSetting(settings.config, detection.rule);
    return level && level !== "off" ? { ...detection, severity: level } : detection;
  });
}

function isShown({ rule, policy }: Detection, settings: Settings): boolean {
  const isSyntaxFault = rule === "policy-grammar" && !policy;
  return isSelected(settings, rule) || (isSyntaxFault && ruleSetting(settings.config, rule).level !== "off");
}

function applySuppressions(
  files: readonly LoadedFile[],
  detections: readonly Detection[],
  settings: Settings,
  wasRun: (rule: string) => boolean,
): { kept: Detection[]; unused: Detection[] } {
  const { config } = settings;
  const bySource = groupBy(detections, ({ source }) => source);
  const used = new Set<Excuse["origin"]>();
  const unused: Detection[] = [];
  const kept = files.flatMap((file) => {
    const own = bySource.get(file.source) ?? [];
    const comments = parseComments(file.source, file.comments);
    const fromConfig = (config.suppress ?? [])
      .filter((suppression) => coversFile(config, suppression, file.absolute))
      .map(configuredExcuse);
    const left = suppress(
      own,
      [...fromConfig, ...comments.filter(isWellFormed).map((comment) => commentExcuse(comment, own))],
      used,
    );
    for (const comment of comments) {
      if (!isWellFormed(comment)) unused.push(malformedComment(comment, file.source));
      else if (!used.has(comment) && comment.rules.every(wasRun)) unused.push(unusedComment(comment, file.source));
    }
    return left;
  });
  config.suppress?.forEach((suppression, index) => {
    const place = placeOfSuppression(config, index);
    const wasTried =
      wasRun(suppression.rule) && files.some(({ absolute }) => coversFile(config, suppression, absolute));
    if (place && wasTried && !used.has(suppression)) unused.push(unusedSuppression(suppression, place));
  });
  return { kept, unused };
}

function applyBaseline(
  files: readonly LoadedFile[],
  detections: Detection[],
  { baseline, cwd }: Settings,
  wasRun: (rule: string) => boolean,
): { kept: Detection[]; unused: Detection[] } {
  if (baseline.findings.length === 0) return { kept: detections, unused: [] };
  const { fresh, used } = compareWithKnown(detections, baseline.findings, ({ source }) =>
    nameInBaseline(baseline, path.resolve(cwd, source.path)),
  );
  const linted = new Set(files.map(({ absolute }) => nameInBaseline(baseline, absolute)));
  const unused = baseline.findings.flatMap((entry, index) => {
    const place =
      used.get(entry)?.size === 0 && linted.has(entry.file) && wasRun(entry.rule) && placeInBaseline(baseline, index);
    return place ? [staleEntry(entry, place)] : [];
  });
  return { kept: fresh, unused };
}

export function conclude(
  files: readonly LoadedFile[],
  settings: Settings,
  detections: readonly Detection[] = detect(files, settings),
): Outcome {
  const linted = files.filter(({ status }) => status === "linted");
  const wasRun = (rule: string): boolean =>
    isRun(settings, rule) && (settings.isCrossChecked || !rule.startsWith(ACCESS_ANALYZER_PREFIX));
  const found = configured(detections, settings);
  const afterSuppressions = applySuppressions(linted, found, settings, wasRun);
  const afterBaseline = applyBaseline(linted, afterSuppressions.kept, settings, wasRun);
  const all = [...afterBaseline.kept, ...configured([...afterSuppressions.unused, ...afterBaseline.unused], settings)];
  return {
    files,
    detections: all.filter((detection) => isShown(detection, settings)).sort(compareDetections),
    suppressed: found.length - afterSuppressions.kept.length,
    baselined: afterSuppressions.kept.length - afterBaseline.kept.length,
  };
}
