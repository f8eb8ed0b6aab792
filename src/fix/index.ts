// The `fix` command's work: repairs the files under the paths given, and writes the results.
import { ACCESS_ANALYZER_PREFIX } from "../../rules/access-analyzer.js";
import type { Finding } from "../../rules/finding.js";
import { mergeDiffs, type AccessDiff } from "../diff/changes.js";
import { finderFor, type Run } from "../lint/run.js";
import { compareText } from "../support/collections.js";
import { decode, encodeLike } from "../support/encoding.js";
import { causeOf, InputError } from "../support/errors.js";
import { code } from "../support/phrases.js";
import type { Tree } from "../tree/tree.js";
import { writeAtomically, writeEach } from "../tree/write.js";
import { checkGiven, loadWhole } from "../workspace/paths.js";
import { fixScope, type Choices, type FileFix } from "./fix-scope.js";
import { patchOf, type Patch } from "./patch.js";
import { reasonOf, thenRetry } from "./reasons.js";
import { callerFinder, scopesOf } from "./scope.js";
import { newWarnings, type LintedFile } from "./verify/draft.js";

/** Writes a repaired file in its original encoding. Throws if that would lose a byte, or if the file has since changed. */
export function writeFix({ before: { file }, after }: FileFix, tree: Tree): void {
  const bytes = tree.read(file.absolute);
  const text = decode(bytes);
  // The file is repaired already if it was given twice, such as by its own path and through a link.
  if (text === after.file.source.text) return;
  if (text !== file.source.text)
    throw new InputError(`${file.path}: it changed while it was being repaired, and was not written`);
  if (!encodeLike(bytes, text).equals(bytes))
    throw new InputError(`${file.path}: it is not valid UTF-8 or UTF-16, and was not written`);
  writeAtomically(file.absolute, encodeLike(bytes, after.file.source.text), file.path);
}

/** `patch` is undefined for a file in which nothing was repaired. */
export type PatchedFix = FileFix & { readonly patch?: Patch };

export interface FixReport {
  readonly fixes: readonly PatchedFix[];
  readonly diff: AccessDiff;
  readonly isWritten: boolean;
}

/** Undoes all of a file's repairs, and reports the findings of the rules concerned as not repaired. */
function withdraw({ before, repaired }: FileFix, cause: string, remedy: string): FileFix {
  const reason = reasonOf({ cause, remedy });
  const rules = new Set(repaired.map(({ finding }) => finding.rule));
  const left = before.reported.filter(({ rule }) => rules.has(rule)).map((finding) => ({ finding, reason }));
  return { before, after: before, repaired: [], left, changes: [], landmarks: [] };
}

/** Undoes a file's repairs if Access Analyzer finds something new there. If a call to AWS fails, all repairs are undone. */
async function validated(
  fixes: readonly FileFix[],
  run: Run,
): Promise<{ fixes: FileFix[]; errors: readonly string[] }> {
  const changed = fixes.filter(({ repaired }) => repaired.length > 0);
  const files = changed.flatMap(({ before, after }) => [before.file, after.file]);
  const { find, errors } = await finderFor(files, run);
  const fromAws = ({ file }: LintedFile): Finding[] =>
    find(file).filter(({ rule }) => rule.startsWith(ACCESS_ANALYZER_PREFIX));
  const judge = (fix: FileFix): FileFix => {
    if (errors.length > 0)
      return withdraw(
        fix,
        "Access Analyzer could not validate the result",
        "Settle the error from AWS, or run `fix` without `--access-analyzer`",
      );
    const [fresh] = newWarnings(fromAws(fix.before), fromAws(fix.after));
    return fresh
      ? withdraw(
          fix,
          `Access Analyzer reports ${code(fresh.rule)} on the result`,
          "Run `fix` without `--access-analyzer` to see the patch, and correct that by hand",
        )
      : fix;
  };
  return { fixes: fixes.map((fix) => (fix.repaired.length > 0 ? judge(fix) : fix)), errors };
}

export async function fixPaths(
  paths: readonly string[],
  run: Run,
  { writes, beforeWriting, ...choices }: Choices & { writes: boolean; beforeWriting?: () => void },
): Promise<{ report: FixReport; errors: string[] }> {
  const { settings, allowsEmpty, crossChecker } = run;
  const loaded = loadWhole(paths, settings, allowsEmpty);
  checkGiven([loaded], settings);
  const drafted = scopesOf(loaded.files, settings, callerFinder(settings))
    .flatMap((scope) => fixScope(scope, settings, choices))
    .sort((a, b) => compareText(a.before.file.path, b.before.file.path));
  const checked = crossChecker ? await validated(drafted, run) : { fixes: drafted, errors: [] };
  const errors = [...loaded.errors, ...checked.errors];
  // `patchOf` reads a file's original bytes from the disk, so the patches are made before any file is written.
  const patched = checked.fixes.map((fix): PatchedFix =>
    fix.repaired.length > 0 ? { ...fix, patch: patchOf(fix, settings) } : fix,
  );
  const write = (fix: PatchedFix): PatchedFix => {
    try {
      if (fix.patch) writeFix(fix, settings.tree);
      return fix;
    } catch (error) {
      errors.push(causeOf(error));
      return withdraw(
        fix,
        "the file could not be written",
        thenRetry("Settle the error that is reported for the file"),
      );
    }
  };
  beforeWriting?.();
  const fixes = writes ? await writeEach(patched, write) : patched;
  return { report: { fixes, diff: mergeDiffs(fixes), isWritten: writes }, errors };
}
