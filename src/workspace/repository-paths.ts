// Files as GitHub and GitLab name them: from the repository's root.
import path from "node:path";
import { memoize } from "../support/collections.js";
import { isOutside, relativePath, STANDARD_INPUT } from "../support/paths.js";
import type { Origin } from "./discover.js";

/** Takes a path as it is shown. */
export function repositoryNamer({ cwd, tree }: Origin): (file: string) => string {
  return memoize((file) => {
    if (file === STANDARD_INPUT) return file;
    // Git knows no path through a link to a folder.
    const folder = tree.locate(path.resolve(cwd, file, "..")).real;
    const root = tree.repositoryOf(folder);
    const name = root === undefined ? undefined : relativePath(root, path.join(folder, path.basename(file)));
    return name === undefined || isOutside(name) ? file : name;
  });
}
