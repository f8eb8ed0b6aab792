// The modules of a repository that call a module. One of them may override a statement, though no path given leads to it.
import path from "node:path";
import { isTerraformFile } from "../readers/formats.js";
import { cached, collect, groupBy } from "../support/collections.js";
import { inputFor, searchFolder } from "../workspace/discover.js";
import { sourceReader } from "../workspace/load.js";
import type { Workspace } from "../workspace/workspace.js";
import type { FindCallers } from "./scope.js";

const LOCAL_SOURCE = /(?<=\bsource"?\s*[=:]\s*")\.\.?(\/[^"]*)?(?=")/g;

type Calls = ReadonlyMap<string, readonly { readonly caller: string }[]>;

/** By the folder that is called. */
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

/** Outside a repository no file is read from beyond the paths given, so no caller is found there. */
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
  // Only a statement with a `Sid` can be overridden, so no other is worth the search.
  return ({ absolute, policies, isBroughtIn }) =>
    isTerraformFile(absolute) && !isBroughtIn && policies.some(({ statements }) => statements.some(({ sid }) => sid))
      ? cached(callers, path.dirname(absolute), callersOf)
      : [];
}
