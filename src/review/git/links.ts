// A file changes under every path that leads to it, and a link that is pointed elsewhere changes all that lies behind it.
import path from "node:path";
import { collect, groupBy, unique } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { ancestorsOf } from "../../support/paths.js";
import { grouped } from "../../support/phrases.js";
import type { Snapshot } from "../../tree/snapshot.js";
import { pathsOf, type FileChange, type Trees } from "./repository.js";

/** Links to folders that hold links multiply the paths to a file. */
const MAX_PATHS = 200_000;

export interface Link {
  readonly link: string;
  /** Where it leads on each side, as a real path. Undefined where it is not there, or leads to nothing that is. */
  readonly old: string | undefined;
  readonly now: string | undefined;
}

/** A changed file, by a path that goes through these links. */
interface Alias {
  readonly file: string;
  readonly links: readonly string[];
}

function targetIn(tree: Snapshot, link: string): string | undefined {
  const { kind, real } = tree.locate(link);
  return kind === "file" || kind === "folder" ? real : undefined;
}

/** Each path that is a link on either side. */
export function linksIn({ old, now }: Trees): Link[] {
  const links = collect([...old.listing, ...now.listing], ([file, { kind }]) => (kind === "link" ? file : undefined));
  return unique(links).map((link) => ({ link, old: targetIn(old, link), now: targetIn(now, link) }));
}

/** The files under a folder, or the file itself, each as the rest of its path. */
export function filesBehind(tree: Snapshot, target: string | undefined): string[] {
  if (target === undefined) return [];
  const under = (folder: string): string[] =>
    tree.entries(folder).flatMap(({ name, kind }) => {
      const child = path.join(folder, name);
      return kind === "folder" ? under(child) : [child.slice(target.length)];
    });
  return tree.locate(target).kind === "file" ? [""] : under(target);
}

function aliasesOf(changed: readonly string[], links: readonly Link[], trees: Trees): Alias[] {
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
  const aliases = [...changed.map((file): Alias => ({ file, links: [] })), ...repointed];
  for (const { file, links: passed } of steady.size > 0 ? aliases : []) {
    for (const target of ancestorsOf(file)) {
      for (const { link } of steady.get(target) ?? []) {
        // A link to a folder above itself could be passed any number of times.
        const loops = passed.includes(link) || (passed.length > 0 && link.startsWith(target + path.sep));
        if (!loops) aliases.push({ file: link + file.slice(target.length), links: [link, ...passed] });
      }
    }
    if (aliases.length > changed.length + MAX_PATHS)
      throw new InputError(`the repository's links give more than ${grouped(MAX_PATHS)} paths to the changed files.`);
  }
  return aliases.slice(changed.length);
}

/** Adds a change for each further path to a changed file. */
export function withLinks(changes: readonly FileChange[], links: readonly Link[], trees: Trees): FileChange[] {
  const changed = pathsOf(changes);
  const seen = new Set(changed);
  const added = collect(aliasesOf(changed, links, trees), ({ file, links: [link] }): FileChange | undefined => {
    if (seen.size === seen.add(file).size) return undefined;
    const [old, now] = [trees.old, trees.now].map((tree) => (tree.locate(file).kind === "file" ? file : undefined));
    return (old ?? now) === undefined ? undefined : { old, now, through: link === file ? undefined : link };
  });
  return [...changes, ...added];
}
