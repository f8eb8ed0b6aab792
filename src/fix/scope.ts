// Groups files into scopes. A scope is the files that must be read together to see every effect of an edit: a unit, the
// units that it reads, and the units that read it.
import path from "node:path";
import { isTerraformFile } from "../readers/formats.js";
import { cached, collect, groupBy, unique, uniqueBy } from "../support/collections.js";
import { inputFor, searchFolder, type InputFile } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { sourceReader } from "../workspace/load.js";
import { FileCache, unitOf } from "../workspace/unit.js";
import type { Workspace } from "../workspace/workspace.js";

export interface Scope {
  /** The files that `fix` may edit, as they were first read. Includes a policy file that a named module loads with `file()`. */
  readonly files: readonly LoadedFile[];
  /** The files to reload after an edit: those given, the rest of their modules, and the modules or templates that read them. */
  readonly inputs: readonly InputFile[];
}

/** Returns the folders of a file's Terraform module and of every module that calls that module, loaded or not. */
export type FindCallers = (file: LoadedFile) => readonly string[];

/** Groups files that are linked to a common unit, directly or through a chain of other files. */
function connect(files: readonly LoadedFile[], linksOf: (file: LoadedFile) => readonly string[]): LoadedFile[][] {
  const links = collect(files, (file) => linksOf(file).map((unit) => ({ unit, file })));
  const byUnit = groupBy(links, ({ unit }) => unit);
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
    cached(links, file, () => [unitOf(file.absolute), ...(file.readBy ?? []), ...(callersOf?.(file) ?? [])]);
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

const LOCAL_SOURCE = /(?<=\bsource"?\s*[=:]\s*")\.\.?(\/[^"]*)?(?=")/g;

/** For each module's folder, the folders of the modules that call it. */
type Calls = ReadonlyMap<string, readonly { readonly caller: string }[]>;

function callsIn(repository: string, workspace: Workspace): Calls {
  const sourceOf = sourceReader(workspace);
  const files = searchFolder(workspace.tree, inputFor(workspace.cwd, repository)).filter(({ absolute }) =>
    isTerraformFile(absolute),
  );
  const calls = collect(files, ({ absolute }) => {
    const caller = path.dirname(absolute);
    return sourceOf(absolute)
      .text.match(LOCAL_SOURCE)
      ?.map((source) => ({ caller, called: path.resolve(caller, source) }));
  });
  return groupBy(calls, ({ called }) => called);
}

/**
 * Finds the Terraform modules that call a file's module, directly or not, since a caller may override a statement even when
 * the caller is not among the paths given. Only a repository is searched: elsewhere no file beyond those paths is read.
 */
export function callerFinder(workspace: Workspace): FindCallers {
  const calls = new Map<string, Calls>();
  const callers = new Map<string, string[]>();
  const callersOf = (folder: string): string[] => {
    const repository = workspace.tree.repositoryOf(folder);
    if (repository === undefined) return [];
    const known = cached(calls, repository, () => callsIn(repository, workspace));
    const found = new Set([folder]);
    for (const called of found) for (const { caller } of known.get(called) ?? []) found.add(caller);
    return [...found];
  };
  // A caller overrides a statement by its `Sid`, so the search is skipped for a file that has no `Sid`.
  return ({ absolute, policies, isBroughtIn }) =>
    isTerraformFile(absolute) && !isBroughtIn && policies.some(({ statements }) => statements.some(({ sid }) => sid))
      ? cached(callers, path.dirname(absolute), callersOf)
      : [];
}
