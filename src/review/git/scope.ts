// Decides which files of the repository are covered by the paths and globs given to a review.
import path from "node:path";
import type Picomatch from "picomatch";
import { collect, memoize } from "../../support/collections.js";
import { load } from "../../support/package.js";
import { ancestorsOf, isOutside, relativePath } from "../../support/paths.js";
import { diskTree } from "../../tree/disk.js";
import { exists } from "../../tree/tree.js";
import { matchesAny } from "../../workspace/config.js";
import { baseOfGlob, isGlob, isInForeignFolder } from "../../workspace/discover.js";
import { pathsOf, type FileChange, type Versions } from "./repository.js";

export interface Scope {
  readonly includes: (absolute: string) => boolean;
  /** Whether a path on the command line names this symlink to a folder, or something behind it. */
  readonly goesThrough: (absolute: string) => boolean;
  /** Whether a path on the command line may match files inside this symlinked folder or submodule. */
  readonly reachesInto: (absolute: string) => boolean;
  /** Whether a file is in a vendored folder such as `node_modules`, and no path on the command line names that folder. */
  readonly isForeign: (absolute: string) => boolean;
  /** The paths on the command line under which git has nothing to compare, each with the reason. */
  readonly missing: readonly { readonly file: string; readonly reason: string }[];
}

/** Rewrites a path that enters the repository through a symlink so that it starts at `top`. Undefined if it is outside. */
function inRepository(absolute: string, top: string, cwd: string): string | undefined {
  if (!isOutside(relativePath(top, absolute))) return absolute;
  const disk = diskTree(cwd);
  disk.trust(absolute);
  if (!isOutside(relativePath(disk.locate(absolute).real, top))) return top;
  const ways = ancestorsOf(absolute).map((start) => ({ start, real: disk.locate(start).real }));
  const way = ways.findLast(({ real }) => !isOutside(relativePath(top, real)));
  return way && way.real + absolute.slice(way.start.length);
}

export function scopeOf(
  paths: readonly string[],
  cwd: string,
  { top, trees, settingsTree }: Versions,
  changes: readonly FileChange[],
): Scope {
  const named = paths.map((given) => ({ given, absolute: inRepository(path.resolve(cwd, given), top, cwd) }));
  const roots = paths.length > 0 ? collect(named, ({ absolute }) => absolute) : [cwd];
  const isUnder = (root: string, file: string): boolean => matchesAny({ folder: top }, [relativePath(top, root)], file);
  /** Matchers for the parent folders of a path or glob: for `a/b/c.json`, one for `a/b` and one for `a`. */
  const startsOf = memoize((root: string) =>
    ancestorsOf(root)
      .filter((start) => start !== root && start.length > top.length)
      .map((start) => (load("picomatch") as typeof Picomatch)(relativePath(top, start), { dot: true })),
  );
  const baseOf = (root: string): string =>
    isGlob(relativePath(top, root)) ? path.join(top, baseOfGlob(relativePath(top, root))) : root;
  const reasonOf = ({ given, absolute }: (typeof named)[number]): string | undefined => {
    if (absolute === undefined) return "it is outside the repository";
    const kinds = [trees.old, trees.now].map((tree) => tree.locate(absolute).kind);
    if (kinds.every((kind) => kind === "outside")) return "it leads out of the repository";
    if (kinds.some((kind) => kind === "file" || kind === "folder")) return undefined;
    const base = baseOf(absolute);
    if (base === absolute)
      return exists(settingsTree, path.resolve(cwd, given)) ? "git has no file there" : "no such file or folder";
    // Git lists no paths through a symlinked folder, so the glob is also tried with its base folder resolved.
    const real = trees.now.locate(base).real + absolute.slice(base.length);
    const files = [...trees.now.listing.keys(), ...pathsOf(changes)];
    return files.some((file) => isUnder(real, file) || isUnder(absolute, file)) ? undefined : "no file matches";
  };
  return {
    includes: (file) => roots.some((root) => isUnder(root, file)),
    goesThrough: (file) => roots.some((root) => root === file || root.startsWith(file + path.sep)),
    reachesInto: (file) =>
      roots.some((root) => isUnder(root, file) || startsOf(root).some((start) => start(relativePath(top, file)))),
    isForeign: (file) =>
      isInForeignFolder(relativePath(top, file)) &&
      !roots.some((root) => isUnder(root, file) && !isInForeignFolder(relativePath(baseOf(root), file))),
    missing: collect(named, (each) => {
      const reason = reasonOf(each);
      return reason === undefined ? undefined : { file: each.given, reason };
    }),
  };
}
