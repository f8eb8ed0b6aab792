// Completes git's list of changed files with what git does not report: moves that it missed, and paths through symlinks.
import path from "node:path";
import { environmentOf } from "../../diff/regroup/files.js";
import { hasPolicyExtension, isTerraformFile } from "../../readers/formats.js";
import { collect, groupBy, unique } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { ancestorsOf } from "../../support/paths.js";
import { grouped } from "../../support/phrases.js";
import type { Snapshot } from "../../tree/snapshot.js";
import { namesIn, textIn, type Tree } from "../../tree/tree.js";
import { pathsOf, type FileChange, type Trees } from "./repository.js";

/**
 * Pairs a deleted file with an added one that differs only in whitespace: git sees no rename if the file was reformatted
 * or the new path is untracked. A rename between environments (dev to prod) is split into a deletion and an addition.
 */
export function withMoves(changes: readonly FileChange[], trees: Trees): FileChange[] {
  const contentKeyOf = (tree: Tree, file: string): string =>
    (hasPolicyExtension(file) && textIn(tree, file).replace(/\s/g, "")) || file;
  const deleted = groupBy(
    changes.filter(({ now }) => !now),
    ({ old = "" }) => contentKeyOf(trees.old, old),
  );
  const kept = collect(changes, ({ old, now, ...rest }) =>
    now === undefined
      ? undefined
      : {
          ...rest,
          old: old ?? (deleted.size > 0 ? deleted.get(contentKeyOf(trees.now, now))?.pop()?.old : undefined),
          now,
        },
  );
  return [...kept, ...[...deleted.values()].flat()].flatMap((change) =>
    change.old && change.now && environmentOf(change.old) !== environmentOf(change.now)
      ? [
          { ...change, now: undefined },
          { ...change, old: undefined },
        ]
      : change,
  );
}

/** Maps each moved template or module to its new path. A module counts only if it moved whole, into a folder that had none. */
export function movedUnits(changes: readonly FileChange[], trees: Trees): Map<string, string> {
  const isModule = (tree: Tree, folder: string): boolean => namesIn(tree, folder).some(isTerraformFile);
  const moves = collect(changes, ({ old, now }): [string, string][] => {
    if (!old || !now || old === now) return [];
    if (!isTerraformFile(old)) return [[old, now]];
    const [from, to] = [path.dirname(old), path.dirname(now)];
    return isModule(trees.now, from) || isModule(trees.old, to) ? [] : [[from, to]];
  });
  // If two modules were merged into one folder, only the first counts as having moved there.
  const byTarget = groupBy(new Map(moves), ([, to]) => to);
  return new Map([...byTarget.values()].map(([first]) => first));
}

/** A limit on the extra paths to changed files, which multiply when symlinked folders contain more symlinks. */
const MAX_PATHS = 200_000;

export interface Link {
  readonly link: string;
  /** The real path of the symlink's target on each side. Undefined if the symlink or its target does not exist there. */
  readonly old: string | undefined;
  readonly now: string | undefined;
}

interface LinkedPath {
  readonly file: string;
  readonly links: readonly string[];
}

function targetIn(tree: Snapshot, link: string): string | undefined {
  const { kind, real } = tree.locate(link);
  return kind === "file" || kind === "folder" ? real : undefined;
}

/** Every path that is a symlink before or after the change, with its target on each side. */
export function linksIn({ old, now }: Trees): Link[] {
  const links = collect([...old.listing, ...now.listing], ([file, { kind }]) => (kind === "link" ? file : undefined));
  return unique(links).map((link) => ({ link, old: targetIn(old, link), now: targetIn(now, link) }));
}

/** The files under the folder `target`, as path suffixes such as `/a/b.json`. If `target` is a file, returns `[""]`. */
export function filesBehind(tree: Snapshot, target: string | undefined): string[] {
  if (target === undefined) return [];
  const under = (folder: string): string[] =>
    tree.entries(folder).flatMap(({ name, kind }) => {
      const child = path.join(folder, name);
      return kind === "folder" ? under(child) : [child.slice(target.length)];
    });
  return tree.locate(target).kind === "file" ? [""] : under(target);
}

function linkedPathsOf(changed: readonly string[], links: readonly Link[], trees: Trees): LinkedPath[] {
  const steady = groupBy(
    links.filter(({ old, now }) => old === now),
    ({ now }) => now,
  );
  const repointed = collect(links, ({ link, old, now }) =>
    old === now
      ? undefined
      : unique([...filesBehind(trees.old, old), ...filesBehind(trees.now, now)]).map((rest) => ({
          file: link + rest,
          links: [link],
        })),
  );
  const paths = [...changed.map((file): LinkedPath => ({ file, links: [] })), ...repointed];
  for (const { file, links: passed } of steady.size > 0 ? paths : []) {
    for (const target of ancestorsOf(file)) {
      for (const { link } of steady.get(target) ?? []) {
        // A symlink to one of its own parent folders could be followed forever, so such loops are cut.
        const loops = passed.includes(link) || (passed.length > 0 && link.startsWith(target + path.sep));
        if (!loops) paths.push({ file: link + file.slice(target.length), links: [link, ...passed] });
      }
    }
    if (paths.length > changed.length + MAX_PATHS)
      throw new InputError(`the repository's links give more than ${grouped(MAX_PATHS)} paths to the changed files.`);
  }
  return paths.slice(changed.length);
}

/** Adds a change for each path that reaches a changed file through a symlink, and for each file behind a repointed symlink. */
export function withLinks(changes: readonly FileChange[], links: readonly Link[], trees: Trees): FileChange[] {
  const changed = pathsOf(changes);
  const seen = new Set(changed);
  const added = collect(linkedPathsOf(changed, links, trees), ({ file, links: [link] }): FileChange | undefined => {
    if (seen.size === seen.add(file).size) return undefined;
    const [old, now] = [trees.old, trees.now].map((tree) => (tree.locate(file).kind === "file" ? file : undefined));
    return (old ?? now) === undefined ? undefined : { old, now, through: link === file ? undefined : link };
  });
  return [...changes, ...added];
}
