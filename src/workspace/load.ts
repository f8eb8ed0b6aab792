// Reads inputs into policies, one unit at a time. A file that cannot be read never stops the others.
import path from "node:path";
import { combine, type Deployment } from "../deployment/model.js";
import type { Policy } from "../policy/model.js";
import { compareText, groupBy, memoizeLast } from "../support/collections.js";
import { formatPlace, placeOf, type Source } from "../support/source.js";
import { inputFor, type InputFile } from "./discover.js";
import type { FileStatus, LoadedFile } from "./files.js";
import { loadLinked } from "./linked.js";
import { textIn, withTexts } from "../tree/tree.js";
import { loadUnit, FileCache, unitOf } from "./unit.js";
import type { Workspace } from "./workspace.js";

/** Loads inputs that no other unit reads, and that read none. A unit is loaded only when the caller reaches it. */
export function* loadAlone(inputs: readonly InputFile[], cache: FileCache): Generator<LoadedFile> {
  for (const unit of groupBy(inputs, ({ absolute }) => unitOf(absolute)).values()) {
    cache.shrinkTo(0);
    yield* loadUnit(unit, cache).own;
  }
}

/** A shared file comes with the whole deployment of each unit that reads it, so those units are held together. */
export function* loadEach(inputs: readonly InputFile[], workspace: Workspace): Generator<LoadedFile> {
  const cache = new FileCache(inputs, workspace);
  const { linked, alone } = loadLinked(inputs, cache, (file) => file);
  yield* linked.splice(0);
  yield* loadAlone(alone, cache);
}

/** For the commands that need every policy at once. */
export function loadFiles(inputs: readonly InputFile[], workspace: Workspace): LoadedFile[] {
  return [...loadEach(inputs, workspace)].sort((a, b) => compareText(a.path, b.path));
}

/** Reads text as if it were the file at `file`. Its Terraform neighbours still come from the tree. */
export function loadText(text: string, file: string, workspace: Workspace): LoadedFile[] {
  const input = inputFor(workspace.cwd, file);
  return loadFiles([input], { ...workspace, tree: withTexts(workspace.tree, new Map([[input.absolute, text]])) });
}

export function policiesOf(files: readonly LoadedFile[]): Policy[] {
  return files.flatMap(({ policies }) => policies);
}

export function deploymentOf(files: readonly LoadedFile[]): Deployment {
  return combine(files.flatMap((file) => file.parts ?? file).map(({ deployment }) => deployment));
}

export function failuresOf(files: readonly FileStatus[]): string[] {
  return files.flatMap(({ status, path: shown, reason = "" }) => (status === "failed" ? [`${shown}: ${reason}`] : []));
}

/** For the commands that have no finding in which to report a policy that does not parse. */
export function faultsOf(files: readonly LoadedFile[]): string[] {
  return files.flatMap(({ faults }) => faults.map(({ span, message }) => `${formatPlace(placeOf(span))}: ${message}`));
}

/** Reads a file again by the path that it is shown under, to quote it. One that has gone since is empty. */
export function sourceReader({ cwd, tree }: Workspace): (file: string) => Source {
  return memoizeLast((file) => ({ path: file, text: textIn(tree, path.resolve(cwd, file)) }));
}
