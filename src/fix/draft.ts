// A file as it would be with some text, read and linted but not written.
import { POLICY_RULES } from "../../rules/index.js";
import type { Detection } from "../lint/detection.js";
import type { Input } from "../workspace/discover.js";
import { loadFiles, type LoadedFile } from "../workspace/load.js";
import { conclude } from "../lint/outcome.js";
import { detect } from "../lint/run-rules.js";
import type { Settings } from "../lint/settings.js";
import { withFile, type Store } from "../workspace/store.js";
import { Unfixable } from "./edit.js";

export interface Draft {
  readonly file: LoadedFile;
  /** What every rule finds, whichever were chosen or turned off. An edit must add nothing to these. */
  readonly found: readonly Detection[];
  /** What a lint would report. */
  readonly reported: readonly Detection[];
}

export function draftOf(input: Input, text: string, settings: Settings, store: Store): Draft {
  const files = loadFiles([{ path: input.path, absolute: input.absolute }], {
    ...settings,
    store: withFile(store, input.absolute, text),
  });
  const [file] = files;
  if (!file) throw new Unfixable("the file could not be read");
  const found = detect(files, { ...settings, rules: POLICY_RULES.map(({ id }) => id) });
  return {
    file,
    found,
    reported: conclude(files, settings, found).detections.filter(({ source }) => source === file.source),
  };
}
