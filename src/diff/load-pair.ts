// Prepares the two sides of a comparison from command-line arguments: paths, or selectors that pick holders and policies.
import path from "node:path";
import { mentionsRbac } from "../readers/formats.js";
import { once } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { relativePath } from "../support/paths.js";
import type { LoadedFile } from "../workspace/files.js";
import { checkGiven, loadFor, loadWhole, type Loaded } from "../workspace/paths.js";
import { pathsOf, selectorIn } from "../workspace/selection.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Sides } from "./index.js";
import { withSelectors } from "./selected.js";

export type LoadedSides = Sides & { readonly errors: readonly string[] };

export function holdsAccess({ status, deployment, source }: LoadedFile): boolean {
  return status === "linted" || deployment.holders.length + deployment.blindSpots.length > 0 || mentionsRbac(source);
}

export function loadPair(paths: readonly string[], workspace: Workspace): LoadedSides {
  const [oldPath, newPath] = paths;
  if (oldPath === undefined || newPath === undefined || paths.length > 2)
    throw new InputError("diff needs OLD and NEW, or --base REF.");
  const { cwd } = workspace;
  const load = (given: string): Loaded => {
    const selector = selectorIn(given, workspace);
    return selector ? loadFor(selector, workspace) : loadWhole([given], workspace, true);
  };
  const [old, now] = [load(oldPath), load(newPath)];
  checkGiven([old, now], workspace);
  const errors = [...old.errors, ...now.errors];
  if (errors.length === 0 && ![...old.files, ...now.files].some(holdsAccess))
    errors.push(`no policy or Kubernetes role found in ${oldPath} or ${newPath}.`);
  const unitName = (unit: string, side: "old" | "now"): string =>
    relativePath(path.resolve(workspace.cwd, side === "old" ? oldPath : newPath), unit) || ".";
  const assuming = (given: string): LoadedFile[] => {
    const selector = selectorIn(given, workspace);
    return loadWhole(selector ? pathsOf(selector, workspace) : [given], { ...workspace, usesDefaults: true }, true)
      .files;
  };
  const assumed = once(() => ({ old: assuming(oldPath), now: assuming(newPath) }));
  const underDefaults = (): Pick<Sides, "old" | "now"> => assumed() ?? { old: [], now: [] };
  const sides = { old: old.files, now: now.files, unitName, underDefaults, isPair: true, errors };
  return withSelectors(sides, { old: selectorIn(oldPath, workspace), now: selectorIn(newPath, workspace) }, cwd);
}
