// A scope is some files to repair, and the units that are read with them to see the effects of an edit.
import { collect, unique, uniqueBy, without } from "../support/collections.js";
import type { InputFile } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { FileCache, unitOf } from "../workspace/unit.js";
import type { Workspace } from "../workspace/workspace.js";
import type { EarlierLint } from "./verify/earlier-lint.js";

export type ScopeFile = Pick<LoadedFile, "path" | "absolute" | "source" | "isBroughtIn">;

export interface Scope {
  /** The files whose findings are repaired. Those that are not `isBroughtIn` may be edited. */
  readonly files: readonly ScopeFile[];
  /** The files to load for a draft: those that may be edited, the rest of their modules, and the units that read them. */
  readonly inputs: readonly InputFile[];
  /** Knows all the paths given, which decide what a unit may read. It is not used to read files. */
  readonly cache: FileCache;
  /** Set if all of `inputs` are loaded already, as one unit that no other reads. */
  readonly loaded?: readonly LoadedFile[] | undefined;
  readonly earlierLint?: EarlierLint;
}

/** `readers` are the units that read `files`, and that an edit is to be checked in. */
export function scopeOf(files: readonly ScopeFile[], readers: readonly string[], cache: FileCache): Scope {
  const onlyRead = collect(files, ({ absolute, isBroughtIn }) => (isBroughtIn ? absolute : undefined));
  const units = unique([...files.map(({ absolute }) => unitOf(absolute)), ...readers]);
  const given = collect(files, ({ absolute, isBroughtIn }) => (isBroughtIn ? undefined : cache.inputAt(absolute)));
  const others = collect(without(units, onlyRead), (unit) =>
    cache.moduleIn(unit).length > 0 ? cache.moduleIn(unit) : cache.inputAt(unit),
  );
  return { files, inputs: uniqueBy([...given, ...others], ({ absolute }) => absolute), cache };
}

/** The scope of one unit's loaded files, and of those that it reads. */
export function scopeOfUnit(files: readonly LoadedFile[], cache: FileCache): Scope {
  const readers = collect(files, ({ readBy }) => readBy);
  const scope = scopeOf(files, readers, cache);
  return readers.length === 0 && scope.inputs.length === files.length ? { ...scope, loaded: files } : scope;
}

/** Like `scopeOfUnit`, where the unit's files are the only paths given. Empty if there are no files. */
export function scopesOf(files: readonly LoadedFile[], workspace: Workspace): Scope[] {
  const given = files.filter(({ isBroughtIn }) => !isBroughtIn).map(({ path, absolute }) => ({ path, absolute }));
  return files.length > 0 ? [scopeOfUnit(files, new FileCache(given, workspace))] : [];
}
