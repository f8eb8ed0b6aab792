// Which files a unit may read. A policy under review must not be able to print any file on the machine.
import path from "node:path";
import { unique } from "../support/collections.js";
import { ancestorsOf } from "../support/paths.js";
import { isWithin, type Tree } from "../tree/tree.js";
import type { InputFile } from "./discover.js";

export class Reach {
  private readonly given: readonly string[];

  constructor(
    inputs: readonly InputFile[],
    private readonly tree: Tree,
  ) {
    this.given = unique(inputs.map(({ within, absolute }) => within ?? path.dirname(absolute)));
  }

  /** Whether a unit in this folder may open that path. In a repository, the tree itself keeps links from leading out. */
  allows(folder: string, file: string): boolean {
    const { tree } = this;
    const repository = tree.repositoryOf(folder);
    if (repository !== undefined) return isWithin(repository, file);
    return this.given.some((root) => isWithin(root, file) && isWithin(tree.locate(root).real, tree.locate(file).real));
  }

  /** The folder, and those above it that are in reach. */
  foldersAbove(folder: string): string[] {
    const repository = this.tree.repositoryOf(folder);
    const roots = repository === undefined ? this.given : [repository];
    return ancestorsOf(folder).filter((ancestor) =>
      roots.some((root) => `${ancestor}${path.sep}`.startsWith(path.join(root, path.sep))),
    );
  }
}
