// The files that must be read together to see all that an edit does: a unit, those that it reads, and those that read it.
import path from "node:path";
import { isTerraformFile } from "../readers/formats.js";
import { cached, collect, groupBy, unique, uniqueBy } from "../support/collections.js";
import type { InputFile } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { FileCache, unitOf } from "../workspace/unit.js";
import type { Workspace } from "../workspace/workspace.js";

export interface Scope {
  /** The files that were asked for or brought in, as they were first read. */
  readonly files: readonly LoadedFile[];
  /** What to read: those that were asked for, and the other files of their units and of their readers. */
  readonly inputs: readonly InputFile[];
}

/** The folders of the modules that call a module, beyond those that were read with it. */
export type FindCallers = (file: LoadedFile) => readonly string[];

function unitsOf({ absolute, readBy = [] }: LoadedFile): string[] {
  return [unitOf(absolute), ...readBy];
}

/** Groups the files that share a unit, directly or through others. */
function connect(files: readonly LoadedFile[], linksOf: (file: LoadedFile) => readonly string[]): LoadedFile[][] {
  const byUnit = groupBy(
    collect(files, (file) => linksOf(file).map((unit) => ({ unit, file }))),
    ({ unit }) => unit,
  );
  const seen = new Set<LoadedFile>();
  return files.flatMap((first) => {
    if (seen.has(first)) return [];
    const group = new Set([first]);
    for (const file of group) {
      seen.add(file);
      for (const unit of linksOf(file)) {
        for (const other of byUnit.get(unit) ?? []) group.add(other.file);
        byUnit.delete(unit);
      }
    }
    return [[...group]];
  });
}

export function scopesOf(files: readonly LoadedFile[], workspace: Workspace, callersOf?: FindCallers): Scope[] {
  const cache = new FileCache([], workspace);
  const links = new Map<LoadedFile, string[]>();
  const linksOf = (file: LoadedFile): string[] =>
    cached(links, file, () => [...unitsOf(file), ...(callersOf?.(file) ?? [])]);
  return connect(files, linksOf).map((group) => {
    const given = group.filter(({ isBroughtIn }) => !isBroughtIn);
    const within = given[0] && (given[0].within ?? path.dirname(given[0].absolute));
    const plain = new Set(group.map(({ absolute }) => absolute).filter((file) => !isTerraformFile(file)));
    const others = collect(unique(collect(group, linksOf)), (unit) => {
      if (plain.has(unit)) return undefined;
      const module = cache.moduleIn(unit);
      return (module.length > 0 ? module : [cache.inputAt(unit)]).map((input) => ({ ...input, within }));
    });
    const inputs = [...given, ...others].map(
      ({ path: shown, absolute, within: folder, readBy }: InputFile): InputFile => ({
        path: shown,
        absolute,
        within: folder,
        readBy,
      }),
    );
    return { files: group, inputs: uniqueBy(inputs, ({ absolute }) => absolute) };
  });
}
