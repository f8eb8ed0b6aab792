// The edit for one finding, for reports and editors to show.
import path from "node:path";
import { structuredPatch } from "diff";
import { missingValues } from "../../rules/repairs.js";
import type { Detection } from "../lint/detection.js";
import type { Settings } from "../lint/settings.js";
import type { Replacement } from "../reporters/view.js";
import { memoizeWeakly } from "../support/collections.js";
import type { Source } from "../support/source.js";
import type { Store } from "../workspace/store.js";
import { draftOf } from "./draft.js";
import { repair } from "./repair.js";

/** Each edit is checked by reading its whole file again, so a report works out only as many as this much text allows. */
export const PREVIEW_BUDGETS = { report: 30_000, review: 3_000_000 };

/** The whole text of the file with one finding repaired, where the configuration has the values for it. */
export function editor(
  settings: Settings,
  store: Store = settings.store,
  budget = PREVIEW_BUDGETS.review,
): (detection: Detection) => string | undefined {
  const values = settings.config.fix ?? {};
  const draftFor = memoizeWeakly((source: Source) =>
    draftOf({ path: source.path, absolute: path.resolve(settings.cwd, source.path) }, source.text, settings, store),
  );
  return (detection) => {
    if (!detection.repair || missingValues(detection.repair, values).length > 0 || budget <= 0) return undefined;
    budget -= 2 * detection.source.text.length;
    const result = repair(draftFor(detection.source), detection, { settings, store, values });
    return typeof result === "string" ? undefined : result.draft.file.source.text;
  };
}

/** An insertion can often be shown a line or two earlier. It reads best starting where its statement does. */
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

export function previewer(
  settings: Settings,
  store?: Store,
  budget?: number,
): (detection: Detection) => Replacement[] | undefined {
  const edit = editor(settings, store, budget);
  return memoizeWeakly((detection) => {
    const text = edit(detection);
    return text === undefined ? undefined : replacementsOf(detection.source.text, text);
  });
}
