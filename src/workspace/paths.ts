// Loads the files that a command's path arguments name, and lists the errors that leave the run incomplete.
import type { Pool } from "../deployment/pool.js";
import { collect } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { code } from "../support/phrases.js";
import { baseOfGlob, discover, type Discovery } from "./discover.js";
import type { FileStatus, LoadedFile } from "./files.js";
import { failuresOf, faultsOf, loadEach, loadFiles } from "./load.js";
import { nameOfPool, nothingPicked, pathsOf, pickIn, pooled, selectorIn, type Selector } from "./selection.js";
import { unusedValueErrors, type Workspace } from "./workspace.js";

function explainUnmatched(glob: string, workspace: Workspace): string {
  const base = baseOfGlob(glob);
  for (const { status, path } of loadEach(discover([base], workspace).inputs, workspace)) {
    if (status === "linted")
      return `${glob}: no file matches. There are policies further down, such as ${path}: try ${code(`policy-lint ${base}`)}.`;
  }
  return `${glob}: no file matches.`;
}

/** A message for each failed file and, unless `allowsEmpty`, for each unmatched glob or for finding no policy at all. */
export function errorsOf(
  files: readonly FileStatus[],
  { paths, unmatchedGlobs }: Discovery,
  workspace: Workspace,
  allowsEmpty = false,
): string[] {
  if (allowsEmpty) return failuresOf(files);
  const errors = [...failuresOf(files), ...unmatchedGlobs.map((glob) => explainUnmatched(glob, workspace))];
  return errors.length > 0 || files.some(({ status }) => status === "linted")
    ? errors
    : [`no policy found in ${paths.join(", ") || "this folder"}. Pass --allow-empty if that is expected.`];
}

export interface Loaded {
  readonly files: LoadedFile[];
  readonly errors: string[];
}

/** Loads every policy under `paths`. A `#` in a path is not read as `FILE#PATTERN`. */
export function loadWhole(paths: readonly string[], workspace: Workspace, allowsEmpty = false): Loaded {
  const found = discover(paths, workspace);
  const files = loadFiles(found.inputs, workspace);
  return { files, errors: errorsOf(files, found, workspace, allowsEmpty) };
}

function isComplete({ files, errors }: Loaded): boolean {
  return errors.length + faultsOf(files).length === 0;
}

/** Loads all files that a `FILE#PATTERN` picks from. Throws `InputError` if they all load and the pattern matches nothing. */
export function loadFor(selector: Selector, workspace: Workspace): Loaded {
  const loaded = loadWhole(pathsOf(selector, workspace), workspace, true);
  if (isComplete(loaded) && pickIn(loaded.files, selector, workspace.cwd).length === 0)
    throw new InputError(nothingPicked(loaded.files, selector));
  return loaded;
}

export function loadSelected(selector: Selector, workspace: Workspace): Loaded & { pool: Pool } {
  const { files, errors } = loadFor(selector, workspace);
  const picked = pickIn(files, selector, workspace.cwd);
  return { ...pooled(files, picked, { name: nameOfPool(picked, selector) }), errors };
}

/** Throws `InputError` if nothing used a `--var` value. Skipped if a file failed to load, since it might use the value. */
export function checkGiven(loaded: readonly Loaded[], { given }: Workspace): void {
  const unused = loaded.every(isComplete) ? unusedValueErrors(given) : [];
  if (unused.length > 0) throw new InputError(unused.join(" "));
}

/** Loads a command's path arguments. For a `FILE#PATTERN` argument, the files keep only the policies that it picks. */
export function loadPaths(paths: readonly string[], workspace: Workspace): Loaded & { pools: Pool[] } {
  const selectors = paths.map((argument) => selectorIn(argument, workspace));
  const plain = paths.filter((_, index) => !selectors[index]);
  const selected = collect(selectors, (selector) => selector && loadSelected(selector, workspace));
  const all = [...(plain.length > 0 || paths.length === 0 ? [loadWhole(plain, workspace)] : []), ...selected];
  checkGiven(all, workspace);
  return {
    files: all.flatMap(({ files }) => files),
    errors: all.flatMap(({ errors }) => errors),
    pools: selected.map(({ pool }) => pool),
  };
}

/** Errors for `--var` values that no file under `paths` uses. For commands that have loaded only the changed files. */
export function unusedInPaths(paths: readonly string[], workspace: Workspace): string[] {
  const { given } = workspace;
  if (!given?.unused().length) return [];
  const files = loadEach(discover(paths, workspace).inputs, workspace);
  while (given.unused().length > 0 && !files.next().done);
  return unusedValueErrors(given);
}
