import type WriteFileAtomic from "write-file-atomic";
import { causeOf, InputError } from "./errors.js";
import { load } from "./package.js";

/** Replaces a file in one step, keeping its mode and following a link, or leaves it as it was. */
export function writeAtomically(file: string, content: string | Buffer): void {
  try {
    (load("write-file-atomic") as typeof WriteFileAtomic).sync(file, content);
  } catch (error) {
    throw new InputError(`${file}: cannot write: ${causeOf(error)}`);
  }
}
