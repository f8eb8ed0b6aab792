// The `fix` command's work: repairs the files under the paths given, and writes the results.
import { ACCESS_ANALYZER_PREFIX } from "../../rules/access-analyzer.js";
import type { Finding } from "../../rules/finding.js";
import { mergeDiffs, type AccessDiff } from "../diff/changes.js";
import { finderFor, type Run } from "../lint/run.js";
import { decode, encodeLike } from "../support/encoding.js";
import { causeOf, InputError } from "../support/errors.js";
import { code } from "../support/phrases.js";
import { withTexts, type Tree } from "../tree/tree.js";
import { writeAtomically, writeEach } from "../tree/write.js";
import type { Discovery } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { loadFiles } from "../workspace/load.js";
import { errorsOf } from "../workspace/paths.js";
import { unusedValueErrors } from "../workspace/workspace.js";
import type { Choices } from "./choices.js";
import { fixInputs, type FileFix, type Fixed } from "./fix-inputs.js";
import { patchOf, type Patch } from "./patch.js";
import { reasonOf, thenRetry } from "./reasons.js";
import { newWarnings, textsOf } from "./verify/draft.js";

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
  { fixes, affected }: Fixed,
  run: Run,
): Promise<{ fixes: FileFix[]; errors: readonly string[] }> {
  const { settings } = run;
  const changed = fixes.filter(({ repaired }) => repaired.length > 0);
  const filesOn = (side: "before" | "after"): Map<string, LoadedFile> => {
    const texts = textsOf(changed.map((fix) => fix[side].file));
    const files = loadFiles(affected, { ...settings, tree: withTexts(settings.tree, texts) });
    return new Map(files.filter(({ absolute }) => texts.has(absolute)).map((file) => [file.absolute, file]));
  };
  const loaded = { before: filesOn("before"), after: filesOn("after") };
  const { find, errors } = await finderFor([...loaded.before.values(), ...loaded.after.values()], run);
  const fromAws = (fix: FileFix, side: "before" | "after"): Finding[] => {
    const file = loaded[side].get(fix.before.file.absolute);
    return (file ? find(file) : []).filter(({ rule }) => rule.startsWith(ACCESS_ANALYZER_PREFIX));
  };
  const judge = (fix: FileFix): FileFix => {
    if (errors.length > 0)
      return withdraw(
        fix,
        "Access Analyzer could not validate the result",
        "Settle the error from AWS, or run `fix` without `--access-analyzer`",
      );
    const [fresh] = newWarnings(fromAws(fix, "before"), fromAws(fix, "after"));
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

export async function fixFiles(
  found: Discovery,
  run: Run,
  { writes, beforeWriting, ...choices }: Choices & { writes: boolean; beforeWriting?: () => void },
): Promise<{ report: FixReport; errors: string[] }> {
  const { settings, allowsEmpty, crossChecker } = run;
  const fixed = fixInputs(found.inputs, settings, choices);
  const failures = errorsOf(fixed.files, found, settings, allowsEmpty);
  // A file that failed to load might use a `--var` value that seems unused.
  const isComplete = failures.length === 0 && !fixed.files.some(({ hasFaults }) => hasFaults);
  const unused = isComplete ? unusedValueErrors(settings.given) : [];
  if (unused.length > 0) throw new InputError(unused.join(" "));
  const checked = crossChecker ? await validated(fixed, run) : { fixes: fixed.fixes, errors: [] };
  const errors = [...failures, ...checked.errors];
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
