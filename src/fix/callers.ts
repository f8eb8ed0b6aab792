// Searches a repository for the Terraform modules that call a module, whether or not they are among the paths given.
import path from "node:path";
import { isTerraformFile } from "../readers/formats.js";
import { cached, collect, groupBy } from "../support/collections.js";
import { inputFor, searchFolder } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { sourceReader } from "../workspace/load.js";
import type { Workspace } from "../workspace/workspace.js";

/** Returns the folders of the modules that call a file's Terraform module. */
export type FindCallers = (file: LoadedFile) => readonly string[];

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
    return [...found].slice(1);
  };
  // A caller overrides a statement by its `Sid`, so the search is skipped for a file that has no `Sid`.
  return ({ absolute, policies, isBroughtIn }) =>
    isTerraformFile(absolute) && !isBroughtIn && policies.some(({ statements }) => statements.some(({ sid }) => sid))
      ? cached(callers, path.dirname(absolute), callersOf)
      : [];
}
