import { inputFor } from "./discover.js";
import { loadFiles, type LoadedFile } from "./files.js";
import type { Settings } from "./settings.js";
import { DISK, withFile } from "./store.js";

/** Reads text as if it were the file at `file`. Its Terraform neighbours still come from the disk. */
export function loadText(text: string, file: string, settings: Settings): LoadedFile[] {
  const input = inputFor(settings.cwd, file);
  return loadFiles([input], settings, withFile(DISK, input.absolute, Buffer.from(text)));
}
