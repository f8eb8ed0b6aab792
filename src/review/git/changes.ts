// Completes git's list of changed files with the paths that reach them through symlinks, which git does not report.
import path from "node:path";
import { collect, groupBy, unique } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { ancestorsOf } from "../../support/paths.js";
import { grouped } from "../../support/phrases.js";
import type { Snapshot } from "../../tree/snapshot.js";
import { pathsOf, type FileChange, type Trees } from "./repository.js";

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
