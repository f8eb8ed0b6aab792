import { accessSync, constants, existsSync } from "node:fs";
import type WriteFileAtomic from "write-file-atomic";
import { causeOf, InputError } from "./errors.js";
import { load } from "./package.js";

/** Replaces a file in one step, keeping its mode and following a link, or leaves it as it was. */
export function writeAtomically(file: string, content: string | Buffer, shownAs = file): void {
  try {
    // Replacing a file needs only the folder's permission, and would get round a read-only file's own.
    if (existsSync(file)) accessSync(file, constants.W_OK);
    (load("write-file-atomic") as typeof WriteFileAtomic).sync(file, content);
  } catch (error) {
    throw new InputError(`${shownAs}: cannot write: ${causeOf(error)}`);
  }
}
