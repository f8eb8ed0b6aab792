// Loads what `diff --base` compares: one comparison for all plain paths together, and one for each selector.
import path from "node:path";
import { withSelectors, type LoadedSides } from "../../diff/load-pair.js";
import { outlined } from "../../lint/judge.js";
import { collect } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { loadFor, unusedInPaths } from "../../workspace/paths.js";
import { pathsOf, pickIn, selectorIn } from "../../workspace/selection.js";
import { openWorkspace, type TreeOptions, type WorkspaceOptions } from "../../workspace/workspace.js";
import { readChangeSet } from "../change-set.js";
import { openVersions } from "./repository.js";

export function loadSince(
  base: string,
  paths: readonly string[],
  options: WorkspaceOptions & TreeOptions,
): LoadedSides[] {
  const cwd = path.resolve(options.cwd ?? ".");
  const versions = openVersions(base, { cwd, onRead: options.onRead });
  const workspace = openWorkspace({ ...options, tree: versions.settingsTree });
  const after = { ...workspace, tree: versions.trees.now };
  const selectors = paths.map((argument) => selectorIn(argument, after));
  const plain = paths.filter((_, index) => !selectors[index]);
  const selected = collect(selectors, (selector) => {
    if (!selector) return undefined;
    const sides = readChangeSet(versions, pathsOf(selector, after), workspace);
    // No match in the changed files is fine if `FILE#PATTERN` matches in an unchanged one. `loadFor` throws if it does not.
    if ([sides.old, sides.now].every((files) => pickIn(files, selector, cwd).length === 0)) loadFor(selector, after);
    return withSelectors(sides, { old: selector, now: selector }, cwd);
  });
  const whole = plain.length > 0 || paths.length === 0 ? [readChangeSet(versions, plain, workspace, outlined)] : [];
  const unused = unusedInPaths([...plain, ...collect(selectors, (each) => each && pathsOf(each, after))], after);
  if (unused.length > 0) throw new InputError(unused.join(" "));
  return [...whole, ...selected];
}
