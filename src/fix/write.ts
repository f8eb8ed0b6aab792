// Puts a repaired file on the disk.
import { decode, encodeLike } from "../support/encoding.js";
import { InputError } from "../support/errors.js";
import { writeAtomically } from "../tree/write.js";
import type { Tree } from "../tree/tree.js";
import type { FileFix } from "./fix-scope.js";

/** In the file's own encoding. Refuses where that would lose a byte, or overwrite someone else's change. */
export function writeFix({ before: { file }, after }: FileFix, tree: Tree): void {
  const bytes = tree.read(file.absolute);
  const text = decode(bytes);
  // It was given twice, once through a link.
  if (text === after.file.source.text) return;
  if (text !== file.source.text)
    throw new InputError(`${file.path}: it changed while it was being repaired, and was not written`);
  if (!encodeLike(bytes, text).equals(bytes))
    throw new InputError(`${file.path}: it is not valid UTF-8 or UTF-16, and was not written`);
  writeAtomically(file.absolute, encodeLike(bytes, after.file.source.text), file.path);
}
