// The `Tree` that reads files from the disk, whether or not git tracks them.
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  type Dirent,
  type Stats,
} from "node:fs";
import path from "node:path";
import { cached, memoize } from "../support/collections.js";
import { ancestorsOf, isOutside, relativePath, STANDARD_INPUT } from "../support/paths.js";
import { Git, GitMissing } from "./git.js";
import { checkSize, treeOf, type EntryKind, type Location, type Tree } from "./tree.js";

function kindFrom(entry: Stats | Dirent): Exclude<EntryKind, "link"> {
  return entry.isFile() ? "file" : entry.isDirectory() ? "folder" : "stream";
}

export function kindOnDisk(file: string): EntryKind | undefined {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  return stats && (stats.isSymbolicLink() ? "link" : kindFrom(stats));
}

export function readFromDisk(file: string): Buffer {
  checkSize(statSync(file).size);
  return readFileSync(file);
}

function followAnywhere(link: string): Location {
  if (!existsSync(link)) return { kind: "dangling", real: link };
  const stats = statSync(link);
  // `/dev/stdin` may lead to a pipe or to a deleted file. Neither has a real path, so the link's own path is kept.
  const hasPath = stats.isDirectory() || (stats.isFile() && stats.nlink > 0);
  return { kind: kindFrom(stats), real: hasPath ? realpathSync(link) : link };
}

/** The paths that git tracks and their parent folders, relative to the repository's root. Undefined if git is missing. */
function trackedIn(repository: string): Set<string> | undefined {
  const [tracked, own] = [new Set<string>(), path.join(repository, ".git")];
  if (kindOnDisk(own) === "folder" && !existsSync(path.join(own, "index"))) return tracked;
  try {
    for (const file of new Git(repository).records(["ls-files", "-z"]))
      for (let name = file; name !== "." && !tracked.has(name); name = path.posix.dirname(name)) tracked.add(name);
    return tracked;
  } catch (error) {
    if (error instanceof GitMissing) return undefined;
    throw error;
  }
}

/** Makes a `Tree` over the disk. `onRead` is called with each file's path just before the file is read. */
export function diskTree(cwd: string, onRead?: (file: string) => void): Tree {
  const nearestRepository = memoize((folder: string) =>
    ancestorsOf(folder).find((ancestor) => existsSync(path.join(ancestor, ".git"))),
  );
  const trackedOf = memoize(trackedIn);
  // Standard input and pipes can be read only once, so their bytes are cached.
  const streams = new Map<string, Buffer>();
  const readStream = (file: string): Buffer => {
    const bytes = readFileSync(path.basename(file) === STANDARD_INPUT ? 0 : file);
    checkSize(bytes.length);
    return bytes;
  };
  const tree = treeOf({
    kindOf: (file) => (path.basename(file) === STANDARD_INPUT ? "stream" : kindOnDisk(file)),
    targetOf: (link) => readlinkSync(link),
    entriesOf: (folder) =>
      readdirSync(folder, { withFileTypes: true }).map((entry) => ({
        name: entry.name,
        kind: entry.isSymbolicLink() ? "link" : kindFrom(entry),
      })),
    bytesOf(file) {
      onRead?.(file);
      const stats = path.basename(file) === STANDARD_INPUT ? undefined : statSync(file);
      checkSize(stats?.size ?? 0);
      return stats?.isFile() ? readFileSync(file) : cached(streams, file, readStream);
    },
    followAnywhere,
    // Prefer the repository of the current folder, so that a submodule inside counts as part of that repository.
    repositoryOf(folder) {
      const own = nearestRepository(cwd);
      return own !== undefined && !isOutside(relativePath(own, folder)) ? own : nearestRepository(folder);
    },
    isTracked(file) {
      const repository = nearestRepository(path.dirname(file));
      return repository !== undefined && trackedOf(repository)?.has(relativePath(repository, file));
    },
    whenMissing: "no such file or folder",
  });
  tree.trust(cwd);
  return tree;
}
