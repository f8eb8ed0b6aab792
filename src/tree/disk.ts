// The `Tree` that reads files from the disk, whether or not git tracks them.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
  type Dirent,
  type Stats,
} from "node:fs";
import path from "node:path";
import { cached, memoize } from "../support/collections.js";
import { ancestorsOf, isOutside, relativePath, STANDARD_INPUT } from "../support/paths.js";
import { Git, GitMissing } from "./git.js";
import { checkSize, treeOf, type Entry, type EntryKind, type Location, type Tree } from "./tree.js";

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

/** Reads what a listing showed to be a plain file. Fails if the file has become a link since, and does not wait on a pipe. */
function readListed(file: string): Buffer {
  const fd = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { size } = fstatSync(fd);
    checkSize(size);
    const bytes = Buffer.allocUnsafe(size);
    // Some file systems give no size, or a file in several pieces.
    return size > 0 && readSync(fd, bytes, 0, size, 0) === size ? bytes : readFileSync(fd);
  } finally {
    closeSync(fd);
  }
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
  // The plain files that listings have shown. A lint opens each several times, and asking for its kind costs as much as reading it.
  const listed = new Set<string>();
  const tree = treeOf({
    kindOf: (file) =>
      listed.has(file) ? "file" : path.basename(file) === STANDARD_INPUT ? "stream" : kindOnDisk(file),
    targetOf: (link) => readlinkSync(link),
    entriesOf(folder) {
      const entries = readdirSync(folder, { withFileTypes: true }).map((entry): Entry => ({
        name: entry.name,
        kind: entry.isSymbolicLink() ? "link" : kindFrom(entry),
      }));
      for (const { name, kind } of entries)
        if (kind === "file" && name !== STANDARD_INPUT) listed.add(folder + path.sep + name);
      return entries;
    },
    bytesOf(file) {
      onRead?.(file);
      if (listed.has(file)) return readListed(file);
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
