import { readdirSync, readFileSync, statSync } from "node:fs";
import { InputError } from "../support/errors.js";

/** Where files come from: the disk, or a commit. Paths are absolute. */
export interface Store {
  read(file: string): Buffer;
  /** The names in a folder. */
  list(folder: string): string[];
}

const MAX_BYTES = 64 * 1024 * 1024;

export function checkSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new InputError("larger than 64 MiB");
}

export const DISK: Store = {
  read(file) {
    checkSize(statSync(file).size);
    return readFileSync(file);
  },
  list: (folder) => readdirSync(folder),
};

/** A store in which one file has other content, such as an editor's unsaved text. */
export function withFile(store: Store, file: string, content: Buffer): Store {
  return { read: (other) => (other === file ? content : store.read(other)), list: (folder) => store.list(folder) };
}
