// A repository's files as git lists them, in a commit or in the working folder. A file that is not listed is not
// there, so an ignored file cannot be read, and a file that a sparse checkout leaves out can.
import path from "node:path";
import { hasPolicyExtension } from "../readers/formats.js";
import { cached, collect, groupBy, once } from "../support/collections.js";
import { decode } from "../support/encoding.js";
import { unlessUnreadable } from "../support/errors.js";
import { isOutside, relativePath } from "../support/paths.js";
import type { Source } from "../support/source.js";
import type { Blobs } from "./blobs.js";
import { readFromDisk } from "./disk.js";
import { textIn, treeOf, type EntryKind, type Tree } from "./tree.js";

export type Listed =
  /**
   * Without `blobs` the file is read from the disk. Without `id` it is also untracked. `isUnsealed` says that
   * the blob is encrypted, and the disk has other text.
   */
  | { readonly kind: "file"; readonly id?: string | undefined; readonly blobs?: Blobs; readonly isUnsealed?: boolean }
  | { readonly kind: "link"; readonly target: string }
  /** `isListed` says that the files of the commit `id` are listed too. */
  | { readonly kind: "submodule"; readonly id: string; readonly isListed: boolean };

/** By absolute path. */
export type Listing = ReadonlyMap<string, Listed>;

export interface Snapshot extends Tree {
  readonly listing: Listing;
  /** Readies many files at once, which is far quicker than reading each. */
  prepare(files: readonly string[]): void;
  /** The files, and links to files, whose path and then whose text pass these tests. */
  search(isWanted: (file: string) => boolean, matches: (source: Source) => boolean): string[];
}

/** The entries of each folder, by its path. */
function foldersOf(top: string, listing: Listing): Map<string, Map<string, EntryKind>> {
  const folders = new Map([[top, new Map<string, EntryKind>()]]);
  const folderAt = (folder: string): Map<string, EntryKind> =>
    cached(folders, folder, () => {
      folderAt(path.dirname(folder)).set(path.basename(folder), "folder");
      return new Map<string, EntryKind>();
    });
  for (const [file, { kind }] of listing) {
    if (kind === "submodule") folderAt(file);
    else folderAt(path.dirname(file)).set(path.basename(file), kind);
  }
  return folders;
}

/** `onRead` is told of each file before it is read. */
export function snapshotOf(top: string, listing: Listing, onRead?: (file: string) => void): Snapshot {
  const folders = foldersOf(top, listing);
  const kindOf = (file: string): EntryKind | undefined =>
    folders.get(path.dirname(file))?.get(path.basename(file)) ??
    (isOutside(relativePath(file, top)) ? undefined : "folder");
  const blobOf = (real: string): { id: string; blobs: Blobs } | undefined => {
    const listed = listing.get(real);
    return listed?.kind === "file" && listed.blobs && listed.id ? { id: listed.id, blobs: listed.blobs } : undefined;
  };
  /** The files that git holds, by the repository or submodule that holds them. */
  const byRepository = (files: readonly string[]): Map<Blobs, { file: string; id: string }[]> =>
    groupBy(
      collect(files, (file) => {
        const blob = blobOf(listing.get(file)?.kind === "file" ? file : tree.locate(file).real);
        return blob && { file, ...blob };
      }),
      ({ blobs }) => blobs,
    );
  const prepare = (files: readonly string[]): void => {
    for (const [blobs, own] of byRepository(files)) blobs.prepare(own.map(({ id }) => id));
  };
  const tree = treeOf({
    kindOf,
    targetOf(link) {
      const listed = listing.get(link);
      return listed?.kind === "link" ? listed.target : "";
    },
    entriesOf: (folder) => [...(folders.get(folder) ?? [])].map(([name, kind]) => ({ name, kind })),
    bytesOf(file) {
      onRead?.(file);
      const [blob, folder] = [blobOf(file), path.dirname(file)];
      if (!blob) return readFromDisk(file);
      // A unit that reads one file of a folder mostly goes on to read its neighbours.
      if (!blob.blobs.has(blob.id))
        prepare(
          [...(folders.get(folder)?.keys() ?? [])].filter(hasPolicyExtension).map((name) => path.join(folder, name)),
        );
      return blob.blobs.read(blob.id);
    },
    // A commit has no record of what lies outside, even where the user names the link.
    followAnywhere: (link) => ({ kind: "outside", real: link }),
    repositoryOf: () => top,
    isTracked: () => true,
    whenMissing: "no such file in the repository",
  });
  const files = once(() =>
    collect([...listing], ([file, { kind }]) =>
      kind === "file" || (kind === "link" && tree.locate(file).kind === "file") ? file : undefined,
    ),
  );
  return {
    ...tree,
    trust: () => undefined,
    listing,
    prepare,
    search(isWanted, matches) {
      const [wanted, found] = [(files() ?? []).filter(isWanted), [] as string[]];
      const onDisk = new Set(wanted);
      for (const [blobs, own] of byRepository(wanted)) {
        const byId = groupBy(own, ({ id }) => id);
        for (const { file } of own) onDisk.delete(file);
        for (const { id, bytes } of blobs.each([...byId.keys()])) {
          const text = unlessUnreadable(() => decode(bytes)) ?? "";
          for (const { file } of byId.get(id) ?? []) if (matches({ path: file, text })) found.push(file);
        }
      }
      return [...found, ...[...onDisk].filter((file) => matches({ path: file, text: textIn(tree, file) }))].sort();
    },
  };
}
