// The two versions of a repository that a review compares, and the files in which they differ.
import path from "node:path";
import { collect, memoize, once, unique } from "../../support/collections.js";
import { Failure, InputError } from "../../support/errors.js";
import { ancestorsOf } from "../../support/paths.js";
import { code } from "../../support/phrases.js";
import { diskTree } from "../../tree/disk.js";
import { Git } from "../../tree/git.js";
import { gitignoreIn, gitignoresAbove, isGitignored } from "../../tree/gitignore.js";
import { Lister } from "../../tree/listings.js";
import { snapshotOf, type Listed, type Snapshot } from "../../tree/snapshot.js";
import { exists, type Tree } from "../../tree/tree.js";

/** Absolute paths; one side is missing for an added or deleted file. */
export interface FileChange {
  readonly old: string | undefined;
  readonly now: string | undefined;
  /** It is a submodule whose files cannot be compared. */
  readonly isSubmodule?: boolean;
  /** The link to a folder by which this path leads to a file that changed. */
  readonly through?: string;
}

export type Trees = Readonly<Record<"old" | "now", Snapshot>>;

export interface Versions {
  /** The working tree's root, spelt the way that `cwd` is. */
  readonly top: string;
  /** The merge base, and the change. */
  readonly trees: Trees;
  readonly changes: readonly FileChange[];
  /** The commit that `trees.now` is, or is checked out from. */
  readonly commit: string;
  /** Where the configuration, the baseline and files of values come from. */
  readonly settingsTree: Tree;
}

export function pathsOf(changes: readonly FileChange[]): string[] {
  return unique(collect(changes, ({ old, now }) => [old, now].filter((file) => file !== undefined)));
}

function gitAt(cwd: string): Git {
  try {
    return new Git(path.resolve(cwd, new Git(cwd).line(["rev-parse", "--show-cdup"])));
  } catch (error) {
    throw error instanceof Failure ? new InputError(`--base needs a git repository. ${error.message}`) : error;
  }
}

/** `tip` is the commit of `ref`, if this clone has it. */
function explainNoBase(git: Git, ref: string, tip: string | undefined): InputError {
  const isShallow = git.line(["rev-parse", "--is-shallow-repository"]) === "true";
  const inActions = isShallow ? " In GitHub Actions, check out with `fetch-depth: 0`." : "";
  const branch = ref.replace(/^origin\//, "");
  const isBranch = /^[\w./-]+$/.test(ref) && !/^[\da-f]{7,40}$/.test(ref);
  const fetch = `git fetch${isShallow ? " --unshallow" : ""} origin${!tip && isBranch ? ` ${branch}:${ref === branch ? ref : `refs/remotes/${ref}`}` : ""}`;
  if (!tip) return new InputError(`git does not know ${code(ref)}. Run ${code(fetch)}.${inActions}`);
  return new InputError(
    isShallow
      ? `this clone is too shallow to reach the merge base with ${code(ref)}. Run ${code(fetch)}.${inActions}`
      : `${code(ref)} shares no history with this branch.`,
  );
}

export function isSame(old: Listed | undefined, now: Listed | undefined): boolean {
  if (!old || !now || old.kind !== now.kind) return false;
  if (now.kind === "file" && now.isUnsealed) return false;
  return old.kind === "link" ? now.kind === "link" && old.target === now.target : "id" in now && old.id === now.id;
}

/** `findRenames` gives each file's former path. It is asked only where there can be one. */
function changesBetween(trees: Trees, findRenames: () => Map<string, string>): FileChange[] {
  const [old, now] = [trees.old.listing, trees.now.listing];
  const changed = unique([...now.keys(), ...old.keys()]).filter((file) => !isSame(old.get(file), now.get(file)));
  const sidesOf = (file: string): Listed[] => collect([old, now], (listing) => listing.get(file));
  const submodulesAt = (file: string): (Listed & { kind: "submodule" })[] =>
    sidesOf(file).filter((listed) => listed.kind === "submodule");
  // By commit, so that a submodule which has moved is not compared at its new path alone.
  const unlisted = new Set(collect(changed.flatMap(submodulesAt), ({ id, isListed }) => (isListed ? undefined : id)));
  const closed = new Set(changed.filter((file) => submodulesAt(file).some(({ id }) => unlisted.has(id))));
  const isFile = (listed: Listed | undefined): boolean => listed !== undefined && listed.kind !== "submodule";
  const files = changed.filter((file) => closed.size === 0 || !ancestorsOf(file).some((each) => closed.has(each)));
  const [deleted, kept] = [
    new Set(files.filter((file) => isFile(old.get(file)) && !isFile(now.get(file)))),
    files.filter((file) => isFile(now.get(file))),
  ];
  const renames = deleted.size > 0 && kept.some((file) => !old.has(file)) ? findRenames() : undefined;
  const formerPathOf = (file: string): string | undefined => {
    const renamed = renames?.get(file);
    return isFile(old.get(file)) ? file : renamed !== undefined && deleted.delete(renamed) ? renamed : undefined;
  };
  return [
    ...kept.sort().map((file) => ({ old: formerPathOf(file), now: file })),
    ...[...deleted].map((file) => ({ old: file, now: undefined })),
    ...[...closed].map((file) => ({
      old: old.has(file) ? file : undefined,
      now: now.has(file) ? file : undefined,
      isSubmodule: true,
    })),
  ];
}

function renamesBetween(git: Git, base: string, head: string | undefined): Map<string, string> {
  const flags = ["--name-status", "-z", "--find-renames", "-l0", "--diff-filter=R"];
  const records = git.records(head ? ["diff-tree", "-r", ...flags, base, head] : ["diff-index", ...flags, base, "--"]);
  const at = (index: number): string => path.join(git.folder, records[index] ?? "");
  // Each rename is three records: a score, the former path and the new one.
  return new Map(Array.from({ length: records.length / 3 }, (_, index) => [at(3 * index + 2), at(3 * index + 1)]));
}

/** Whether the `.gitignore` files of a tree match a file, or one of its folders. */
function ignoreTestOf(tree: Tree): (file: string) => boolean {
  const read = memoize((folder: string) => gitignoreIn(tree, folder));
  const matches = (file: string, isFolder: boolean): boolean =>
    isGitignored(gitignoresAbove(tree, file, read), file, isFolder);
  const matchesFolder = memoize((folder: string) => matches(folder, true));
  return (file) => matches(file, false) || ancestorsOf(path.dirname(file)).some(matchesFolder);
}

/**
 * What git lists is read as git has it, so a link cannot lead to an ignored file, and a sparse checkout hides nothing.
 * What the user names is read from the disk, and so is a file that is only there, such as a personal configuration.
 */
function settingsTreeOf(disk: Tree, checkout: Snapshot): Tree {
  const named = new Set<string>();
  const treeFor = (file: string): Tree =>
    !named.has(file) && ancestorsOf(file).some((each) => checkout.listing.has(each)) ? checkout : disk;
  return {
    ...disk,
    locate: (file) => (exists(disk, file) ? disk : checkout).locate(file),
    read: (file) => treeFor(file).read(file),
    entries: (folder) => checkout.entries(folder),
    trust(file) {
      named.add(file);
      disk.trust(file);
    },
  };
}

export interface VersionOptions {
  readonly cwd: string;
  /** The pull request's last commit, where that is known. */
  readonly pullHead?: string | undefined;
  /** Told of each file that is read. */
  readonly onRead?: ((file: string) => void) | undefined;
}

export function openVersions(base: string, { cwd, pullHead, onRead }: VersionOptions): Versions {
  const git = gitAt(cwd);
  const [top, lister] = [git.folder, new Lister(git)];
  // Actions checks out a merge commit, whose lines may differ from those of the pull request's own last commit.
  const [checkedOut, eventHead] = [git.commit("HEAD"), pullHead && git.commit(pullHead)];
  if (pullHead && !eventHead)
    throw new InputError(
      `the pull request's last commit was not fetched, so nothing was reviewed. Run ${code(`git fetch origin ${pullHead}`)} first, in a clone with its whole history (${code("fetch-depth: 0")}).`,
    );
  const head = eventHead && eventHead !== checkedOut ? eventHead : undefined;
  const [commit, tip] = [head ?? checkedOut, git.commit(base)];
  const mergeBase = tip && commit && git.line(["merge-base", tip, commit], { no: 1 });
  if (!mergeBase) throw explainNoBase(git, base, tip);

  const snapshotAt = memoize((id: string) => snapshotOf(top, new Map(lister.commit(id)), onRead));
  // A change can empty `.gitignore`, or start from a commit before a rule was added. What the base ignores stays unread.
  const ignoreTests = once(() => unique([mergeBase, tip]).map((id) => ignoreTestOf(snapshotAt(id))));
  const isIgnoredAtBase = (file: string): boolean => ignoreTests()?.some((isIgnored) => isIgnored(file)) ?? true;
  const checkout = snapshotOf(top, new Map(lister.checkout(isIgnoredAtBase)), onRead);
  const trees = { old: snapshotAt(mergeBase), now: head ? snapshotAt(head) : checkout };
  return {
    top,
    trees,
    changes: changesBetween(trees, () => renamesBetween(git, mergeBase, head)),
    commit,
    settingsTree: settingsTreeOf(diskTree(cwd, onRead), checkout),
  };
}
