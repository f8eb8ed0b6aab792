// Repairs a set of files, and writes them.
import { mergeDiffs, type AccessDiff } from "../diff/changes.js";
import { compareScope } from "../diff/index.js";
import { isTerraformFile } from "../readers/formats.js";
import { decode, encodeLike } from "../support/encoding.js";
import { InputError } from "../support/errors.js";
import { writeAtomically } from "../support/write-file.js";
import type { LoadedFile } from "../workspace/load.js";
import { diskStore, withFile } from "../workspace/store.js";
import { fixFile, type Choices, type FileFix } from "./fix-file.js";
import type { Workshop } from "./repair.js";

export function fixFiles(files: readonly LoadedFile[], workshop: Omit<Workshop, "store">, choices: Choices): FileFix[] {
  let { store } = workshop.settings;
  return files
    .filter(({ status }) => status === "linted")
    .map((file) => {
      const fix = fixFile(file, { ...workshop, store }, choices);
      // The rest of a Terraform module is judged with this file as it will be.
      if (fix.repaired.length > 0 && isTerraformFile(file.absolute))
        store = withFile(store, file.absolute, fix.after.file.source.text);
      return fix;
    });
}

/** Gives up a file's repairs. */
export function withdraw({ before, repaired }: FileFix, reason: string): FileFix {
  const rules = new Set(repaired.map(({ detection }) => detection.rule));
  return {
    before,
    after: before,
    repaired: [],
    left: before.reported.filter(({ rule }) => rules.has(rule)).map((detection) => ({ detection, reason })),
  };
}

export function accessChanges(fixes: readonly FileFix[]): AccessDiff {
  return mergeDiffs(
    fixes
      .filter(({ repaired }) => repaired.length > 0)
      .map(({ before, after }) => ({
        changes: compareScope([before.file], [after.file]).changes.map((change) => ({
          ...change,
          scope: before.file.path,
        })),
      })),
  );
}

/** In the file's own encoding. Refuses where that would lose a byte, or overwrite someone else's change. */
export function writeFix({ before: { file }, after }: FileFix): void {
  const bytes = diskStore().read(file.absolute);
  const text = decode(bytes);
  if (text !== file.source.text)
    throw new InputError(`${file.path}: it changed while it was being repaired, and was not written`);
  if (!encodeLike(bytes, text).equals(bytes))
    throw new InputError(`${file.path}: it is not valid UTF-8 or UTF-16, and was not written`);
  writeAtomically(file.absolute, encodeLike(bytes, after.file.source.text), file.path);
}
