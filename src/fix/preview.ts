// Works out the edit that would repair a single finding, for reports and editors to show. Nothing is written.
import path from "node:path";
import { structuredPatch } from "diff";
import type { Finding } from "../../rules/finding.js";
import { basisOf, mayBeRepaired } from "../../rules/repairs.js";
import { settingsFor, type Settings } from "../lint/settings.js";
import { memoizeLast, memoizeWeakly } from "../support/collections.js";
import { loadFiles } from "../workspace/load.js";
import { counterpartIn, draftOf, withoutValues } from "./verify/draft.js";
import { Repairer } from "./repairer.js";
import { scopesOf } from "./scope.js";

/** Whole lines of a file, and what to write in their place. */
export interface Replacement {
  readonly line: number;
  readonly before: readonly string[];
  readonly after: readonly string[];
}

export interface Preview {
  readonly replacements: readonly Replacement[];
  /** What the edit rests on, if only `fix --infer` would make it. */
  readonly basis: string | undefined;
}

/** How many characters may be read to make previews. Checking one edit reads its whole file again, which is slow. */
export const PREVIEW_BUDGETS = { report: 30_000, review: 3_000_000 };

/**
 * Makes a function that returns a file's text before and after one finding is repaired. It returns undefined if there is no
 * safe repair, if the configuration lacks a value such as the tag, or once `budget` characters have been read.
 */
export function editor(
  own: Settings,
  budget = PREVIEW_BUDGETS.review,
): (finding: Finding) => { before: string; after: string; basis: string | undefined } | undefined {
  const settings = withoutValues(own);
  const readingOf = memoizeLast((file: string) => {
    const absolute = path.resolve(settings.cwd, file);
    const [scope] = scopesOf(loadFiles([{ path: file, absolute }], settings), settings);
    return scope && { absolute, scope, draft: draftOf(scope, new Map(), settings) };
  });
  return (finding) => {
    const values = settingsFor(settings, finding.place.file).config.fix ?? {};
    if (!mayBeRepaired(finding, values) || budget <= 0) return undefined;
    const reading = readingOf(finding.place.file);
    const linted = reading?.draft.get(reading.absolute);
    if (!reading || !linted) return undefined;
    const before = linted.file.source.text;
    budget -= 2 * before.length;
    const same = counterpartIn(linted.found, finding);
    const repairer = new Repairer(reading.scope, reading.draft, settings);
    const repaired = same && repairer.repairOne(linted, same);
    const after = repaired && repairer.draft.get(reading.absolute);
    return after && { before, after: after.file.source.text, basis: basisOf(repaired) };
  };
}

/** A diff may show an added statement as starting midway. Shifts the added lines up to start at its `{`, if the result is equal. */
function fromItsOpening(insertion: Replacement, lines: readonly string[]): Replacement {
  let { line, after } = insertion;
  for (let moves = 0; moves < 3 && insertion.before.length === 0; moves++) {
    if (/^\s*(\{|(statement|dynamic) .*\{)$/.test(after[0] ?? "")) return { line, before: [], after };
    const last = after.at(-1);
    if (last === undefined || lines[line - 2] !== last) break;
    [line, after] = [line - 1, [last, ...after.slice(0, -1)]];
  }
  return insertion;
}

function replacementsOf(before: string, after: string): Replacement[] {
  const oldLines = before.split(/\r?\n/);
  return structuredPatch("", "", before, after, "", "", { context: 0 }).hunks.map(
    ({ oldStart, lines }, index, hunks) => {
      const marked = (mark: string): string[] =>
        lines.filter((line) => line.startsWith(mark)).map((line) => line.slice(1).replace(/\r$/, ""));
      const replacement = { line: oldStart, before: marked("-"), after: marked("+") };
      const previous = hunks[index - 1];
      const moved = fromItsOpening(replacement, oldLines);
      return previous && moved.line < previous.oldStart + previous.oldLines ? replacement : moved;
    },
  );
}

export function previewer(settings: Settings, budget: number): (finding: Finding) => Preview | undefined {
  const edit = editor(settings, budget);
  return memoizeWeakly((finding) => {
    const texts = edit(finding);
    return texts && { replacements: replacementsOf(texts.before, texts.after), basis: texts.basis };
  });
}
