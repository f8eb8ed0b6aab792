// What the `.gitignore` files of a tree say of a path.
import path from "node:path";
import type { Ignore } from "ignore";
import { load } from "../support/package.js";
import { ancestorsOf, relativePath } from "../support/paths.js";
import { textIn, type Tree } from "./tree.js";

export interface Gitignore {
  readonly folder: string;
  readonly rules: Ignore;
}

/** The folder's own, if it has one. */
export function gitignoreIn(tree: Tree, folder: string): Gitignore[] {
  const text = textIn(tree, path.join(folder, ".gitignore"));
  if (text === "") return [];
  return [{ folder, rules: (load("ignore") as (options: object) => Ignore)({ ignorecase: false }).add(text) }];
}

/** Those of the folders above a path, from its repository's root down. */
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

/** The innermost `.gitignore` that speaks of the path decides. */
export function isGitignored(gitignores: readonly Gitignore[], absolute: string, isFolder: boolean): boolean {
  const verdicts = gitignores.map(({ folder, rules }) =>
    rules.test(relativePath(folder, absolute) + (isFolder ? "/" : "")),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}
