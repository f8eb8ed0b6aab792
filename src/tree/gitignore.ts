// Decides whether the `.gitignore` files of a tree ignore a path.
import path from "node:path";
import type { Ignore } from "ignore";
import { load } from "../support/package.js";
import { ancestorsOf, relativePath } from "../support/paths.js";
import { textIn, type Tree } from "./tree.js";

export interface Gitignore {
  readonly folder: string;
  readonly rules: Ignore;
}

/** The `.gitignore` that is directly in `folder`, as a list of one. Empty if the folder has none. */
export function gitignoreIn(tree: Tree, folder: string): Gitignore[] {
  const text = textIn(tree, path.join(folder, ".gitignore"));
  if (text === "") return [];
  return [{ folder, rules: (load("ignore") as (options: object) => Ignore)({ ignorecase: false }).add(text) }];
}

/** The `.gitignore` files in the folders above `file`, from the repository's root downwards. */
export function gitignoresAbove(
  tree: Tree,
  file: string,
  read = (folder: string): Gitignore[] => gitignoreIn(tree, folder),
): Gitignore[] {
  const ancestors = ancestorsOf(file);
  return ancestors
    .slice(1, ancestors.indexOf(tree.repositoryOf(file) ?? "") + 1)
    .reverse()
    .flatMap((folder) => read(folder));
}

/** Whether a path is ignored. As in git, the innermost `.gitignore` that has a matching pattern decides. */
export function isGitignored(gitignores: readonly Gitignore[], absolute: string, isFolder: boolean): boolean {
  const verdicts = gitignores.map(({ folder, rules }) =>
    rules.test(relativePath(folder, absolute) + (isFolder ? "/" : "")),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}
