// What a change brought, what it fixed, and what was there already.
import type { AccessDiff } from "../diff/changes.js";
import { diffFiles } from "../diff/index.js";
import type { ChangeSet } from "./change-set.js";
import { atomsOf, narrowTo } from "../lint/atoms.js";
import { compareDetections, type Detection } from "../lint/detection.js";
import type { LoadedFile } from "../workspace/load.js";
import { atomKey, compareWithKnown, toKnown } from "../lint/known.js";
import { conclude, type Outcome } from "../lint/outcome.js";
import { isSelected, type Settings } from "../lint/settings.js";
import type { Source } from "../support/source.js";
import { calloutsOf } from "./callouts.js";

export interface Review {
  /** Its findings are the new ones. */
  readonly outcome: Outcome;
  readonly fixed: readonly Detection[];
  readonly existing: readonly Detection[];
  /** New findings that a suppression or the baseline hides. */
  readonly excused: readonly Detection[];
  readonly callouts: readonly string[];
  readonly diff: AccessDiff;
}

/** What the rules found on each side, before any suppression. */
export interface Found {
  readonly old: readonly Detection[];
  readonly now: readonly Detection[];
}

function placedAtoms(detection: Detection): string[] {
  const { source, rule, policy, statement, subject, span, only } = detection;
  const place = JSON.stringify([
    source.path,
    rule,
    policy?.name,
    statement?.node.span.start,
    subject,
    only ? undefined : span.start,
  ]);
  return atomsOf(detection).map((atom) => place + atomKey(atom));
}

/** The part of each finding that is, or is not, also in `others`. */
function filterBy(detections: readonly Detection[], others: readonly Detection[], isWanted: boolean): Detection[] {
  const keys = new Set(others.flatMap(placedAtoms));
  return detections.flatMap((detection) => {
    const own = placedAtoms(detection);
    return (
      narrowTo(
        detection,
        atomsOf(detection).filter((_, index) => keys.has(own[index] ?? "") === isWanted),
      ) ?? []
    );
  });
}

export async function buildReview(
  changeSet: ChangeSet,
  found: Found,
  settings: Settings,
): Promise<{ review: Review; errors: string[] }> {
  const names = new Map<Source, string>(
    [...changeSet.old, ...changeSet.now].map((file) => [file.source, changeSet.nameOf(file)]),
  );
  const fileOf = ({ source }: Detection): string => names.get(source) ?? source.path;
  const { fresh } = compareWithKnown(
    found.now,
    found.old.map((detection) => toKnown(detection, fileOf(detection))),
    fileOf,
  );

  // A finding that got worse or wider is not fixed, and neither is one in a file that can no longer be read.
  const remaining = found.now.map((detection) => ({
    ...toKnown(detection, fileOf(detection)),
    resources: undefined,
    severity: detection.severity === "info" ? ("info" as const) : ("error" as const),
  }));
  const isUnread = ({ status, faults }: LoadedFile): boolean => status === "failed" || faults.length > 0;
  const unread = new Set(changeSet.now.filter(isUnread).map(changeSet.nameOf));
  const fixed = compareWithKnown(found.old, remaining, fileOf).fresh.filter(
    (detection) => !unread.has(fileOf(detection)) && isSelected(settings, detection.rule),
  );

  const all = conclude(changeSet.now, settings, found.now);
  const detections = filterBy(all.detections, fresh, true).sort(compareDetections);
  const { diff, errors } = await diffFiles(changeSet);
  const review = {
    outcome: { ...all, detections },
    fixed,
    existing: filterBy(all.detections, fresh, false).filter(({ policy, rule }) => policy ?? rule === "policy-grammar"),
    excused: filterBy(fresh, all.detections, false).filter(({ rule }) => isSelected(settings, rule)),
    callouts: calloutsOf(changeSet, settings),
    diff,
  };
  return { review, errors };
}
