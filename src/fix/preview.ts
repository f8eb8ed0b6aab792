// Works out the edit that would repair a finding, or all those of one statement, for reports and editors to show. Nothing is written.
import path from "node:path";
import { structuredPatch } from "diff";
import type { Finding } from "../../rules/finding.js";
import { basisOf, mayBeRepaired } from "../../rules/repairs.js";
import { settingsFor, type Settings } from "../lint/settings.js";
import { collect, memoizeLast, memoizeWeakly, unique, type Some } from "../support/collections.js";
import { loadFiles } from "../workspace/load.js";
import { counterpartIn, draftOf, withoutValues, type LintedFile } from "./verify/draft.js";
import { Repairer } from "./repairer.js";
import { urgencyOf } from "./round.js";
import { scopesOf } from "./scope.js";

/** Whole lines of a file, and what to write in their place. */
export interface Replacement {
  readonly line: number;
  readonly before: readonly string[];
  readonly after: readonly string[];
}

export interface Preview {
  readonly replacements: readonly Replacement[];
  /** The findings that the edit repairs. */
  readonly mended: readonly Finding[];
  /** What the edit rests on, if only `fix --infer` would make it. */
  readonly basis: string | undefined;
}

/** How many characters may be read to make previews. Checking one edit reads its whole file again, which is slow. */
export const PREVIEW_BUDGETS = { report: 30_000, review: 3_000_000 };

type Edit = Omit<Preview, "replacements"> & { readonly before: string; readonly after: string };

/** The findings in an edited file that are what is left of `finding`. An earlier repair may have split its statement in several. */
function remainsOf(finding: Finding, original: LintedFile, edited: LintedFile): Finding[] {
  const { rule, messageId, policy, statement, actions } = finding;
  const countIn = ({ file }: LintedFile): number => file.policies[policy?.index ?? 0]?.statements.length ?? 0;
  const [first, added] = [statement?.index ?? 0, countIn(edited) - countIn(original)];
  return edited.found.filter((other) => {
    const index = other.statement?.index ?? -1;
    const isThere = other.policy?.index === policy?.index && index >= first && index <= first + added;
    const sharesAction = actions.length === 0 || other.actions.some((action) => actions.includes(action));
    return (
      isThere &&
      other.rule === rule &&
      (other.messageId === messageId || other.severity === finding.severity) &&
      sharesAction
    );
  });
}

/**
 * Makes a function that returns a file's text before and after the findings of one statement are repaired. It returns undefined if there is no
 * safe repair, if the configuration lacks a value such as the tag, or once `budget` characters have been read.
 */
export function editor(own: Settings, budget = PREVIEW_BUDGETS.review): (findings: Some<Finding>) => Edit | undefined {
  const settings = withoutValues(own);
  const readingOf = memoizeLast((file: string) => {
    const absolute = path.resolve(settings.cwd, file);
    const [scope] = scopesOf(loadFiles([{ path: file, absolute }], settings), settings);
    return scope && { absolute, scope, draft: draftOf(scope, new Map(), settings) };
  });
  return (findings) => {
    const [{ place }] = findings;
    const values = settingsFor(settings, place.file).config.fix ?? {};
    const wanted = findings.filter((finding) => mayBeRepaired(finding, values));
    const reading = wanted.length > 0 && budget > 0 ? readingOf(place.file) : undefined;
    const original = reading?.draft.get(reading.absolute);
    if (!reading || !original) return undefined;
    const repairer = new Repairer(reading.scope, reading.draft, settings);
    const current = (): LintedFile => repairer.draft.get(reading.absolute) ?? original;
    const remains = (finding: Finding): Finding[] =>
      current() === original
        ? collect([finding], () => counterpartIn(original.found, finding))
        : remainsOf(finding, original, current());
    const repairs = collect(
      wanted.toSorted((a, b) => urgencyOf(a) - urgencyOf(b)),
      (finding) =>
        // A repair changes the draft, so the finding's remains are found again for each try.
        collect(remains(finding), () => {
          const [next] = remains(finding);
          budget -= 2 * original.file.source.text.length;
          const repaired = next && repairer.repairOne(current(), next);
          return repaired && { finding, basis: basisOf(repaired) };
        }),
    );
    if (repairs.length === 0) return undefined;
    // One repair may mend another finding too, as a condition that a house rule asks for may.
    const isMended = (finding: Finding): boolean =>
      findings.length === 1 ||
      remainsOf(finding, original, current()).every(
        ({ severity }) => severity === "info" && finding.severity !== "info",
      );
    return {
      before: original.file.source.text,
      after: current().file.source.text,
      mended: findings.filter(isMended),
      basis: unique(collect(repairs, ({ basis }) => basis)).join(" ") || undefined,
    };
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

export function previewer(settings: Settings, budget: number): (findings: Some<Finding>) => Preview | undefined {
  const edit = editor(settings, budget);
  // A report may be laid out several times until it fits, and each edit is worked out only once.
  const previewsOf = memoizeWeakly<Finding, Map<string, Preview | undefined>>(() => new Map());
  return (findings) => {
    const [previews, key] = [
      previewsOf(findings[0]),
      findings.map(({ rule, place }) => `${rule} ${place.start}`).join(),
    ];
    if (!previews.has(key)) {
      const made = edit(findings);
      previews.set(key, made && { ...made, replacements: replacementsOf(made.before, made.after) });
    }
    return previews.get(key);
  };
}
