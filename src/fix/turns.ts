// Repairs files that many units read, without holding all of those in memory: the readers take turns, a batch at a time.
import type { Finding } from "../../rules/finding.js";
import { wordingOf } from "../lint/findings.js";
import { collect, groupBy, unique, uniqueBy, type Some } from "../support/collections.js";
import type { FileResult, Outcome, Version } from "./fix-scope.js";

/** How many characters of text the readers in one batch may read. A larger reader is a batch by itself. */
const BATCH_TEXT = 600_000;

/** `sizes` lacks the callers outside the paths given, since those have not been loaded. */
function batchesOf(readers: readonly string[], sizes: ReadonlyMap<string, number>): string[][] {
  const batches: string[][] = [];
  let room = 0;
  for (const reader of readers) {
    const size = sizes.get(reader) ?? BATCH_TEXT / 2;
    if (size > room || batches.length === 0) {
      batches.push([]);
      room = BATCH_TEXT;
    }
    batches.at(-1)?.push(reader);
    room -= size;
  }
  return batches;
}

function editsOf({ results }: Outcome): string {
  const edited = results.filter(({ repaired }) => repaired.length > 0);
  return JSON.stringify(edited.map(({ after: { file } }) => [file.absolute, file.source.text]));
}

/** The items of the first list, and those of the others that are about a finding which it lacks. */
function union<T>([first, ...others]: Some<readonly T[]>, findingOf: (item: T) => Finding): T[] {
  const keyOf = (item: T): string => {
    const finding = findingOf(item);
    return `${finding.rule} ${finding.place.start} ${finding.severity} ${wordingOf(finding).summary}`;
  };
  const known = new Set(first.map(keyOf));
  return [...first, ...uniqueBy(others.flat(), keyOf).filter((item) => !known.has(keyOf(item)))];
}

/** A policy file's findings depend on who holds it, so each batch may have seen others. */
function joinResults([first, ...others]: Some<FileResult>): FileResult {
  const versionOf = (side: "before" | "after"): Version => ({
    file: first[side].file,
    reported: union([first[side].reported, ...others.map((each) => each[side].reported)], (finding) => finding),
  });
  const left = union([first.left, ...others.map((each) => each.left)], ({ finding }) => finding);
  return { ...first, before: versionOf("before"), after: versionOf("after"), left };
}

/** Joins outcomes that made the same edits. */
function join(outcomes: readonly Outcome[]): Outcome {
  const byFile = groupBy(
    collect(outcomes, ({ results }) => results),
    ({ before }) => before.file.absolute,
  );
  return {
    results: [...byFile.values()].map(joinResults),
    rewritten: collect(outcomes, ({ rewritten }) => rewritten),
    granted: outcomes[0]?.granted ?? [],
    neighbours: unique(collect(outcomes, ({ neighbours }) => neighbours)),
    altered: unique(collect(outcomes, ({ altered }) => altered)),
    rejections: collect(outcomes, ({ rejections }) => rejections),
  };
}

/**
 * `fixWith` repairs the files from their original text, and plans and checks every edit in the readers that it is given. The edits
 * stand only once every batch has led to those very edits. A batch that leads to others, as when a caller overrides a statement, is
 * kept for all later turns, and the batches that had agreed take another turn.
 */
export function inTurns(
  readers: readonly string[],
  sizes: ReadonlyMap<string, number>,
  fixWith: (readers: readonly string[]) => Outcome,
): Outcome {
  const waiting = batchesOf(readers, sizes);
  if (waiting.length < 2) return fixWith(readers);
  let kept: string[] = [];
  let proposal = fixWith(kept);
  const agreed = new Map<string[], Outcome>();
  for (const batch of waiting) {
    const outcome = fixWith([...kept, ...batch]);
    if (editsOf(outcome) === editsOf(proposal)) {
      agreed.set(batch, outcome);
      continue;
    }
    [kept, proposal] = [[...kept, ...batch], outcome];
    waiting.push(...agreed.keys());
    agreed.clear();
  }
  return agreed.size > 0 ? join([...agreed.values()]) : proposal;
}
