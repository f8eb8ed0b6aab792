// A file as it would be with some text, read and linted but not written.
import type { Finding } from "../../rules/finding.js";
import { POLICY_RULES } from "../../rules/index.js";
import { conclude } from "../lint/outcome.js";
import { ruleFinder } from "../lint/run-rules.js";
import type { Settings } from "../lint/settings.js";
import type { Input } from "../workspace/discover.js";
import { loadFiles, type LoadedFile } from "../workspace/load.js";
import { withFile } from "../workspace/store.js";
import { Unfixable } from "./edit.js";

export interface Draft {
  readonly file: LoadedFile;
  /** What every rule finds, whichever were chosen or turned off. An edit must add nothing to these. */
  readonly found: readonly Finding[];
  /** What a lint would report. */
  readonly reported: readonly Finding[];
}

export function draftOf({ path, absolute }: Input, text: string, settings: Settings): Draft {
  const [file] = loadFiles([{ path, absolute }], { ...settings, store: withFile(settings.store, absolute, text) });
  if (!file) throw new Unfixable("the file could not be read");
  const found = ruleFinder({ ...settings, rules: POLICY_RULES.map(({ id }) => id) })(file);
  const { findings } = conclude([file], settings, () => found);
  return { file, found, reported: findings.filter(({ place }) => place.file === path) };
}
