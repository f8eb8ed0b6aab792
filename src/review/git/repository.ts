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
import { isInDotTerraform, untrackedDownloads } from "./downloads.js";

/** A changed file's absolute paths. `old` is undefined for an added file, and `now` for a deleted file. */
export interface FileChange {
  readonly old: string | undefined;
  readonly now: string | undefined;
  /** True if the path is a submodule whose files cannot be compared, as when it is not checked out. */
  readonly isSubmodule?: boolean;
  /** The symlink to a folder that this path goes through, if the path is only another way to reach a changed file. */
  readonly through?: string;
}

export type Trees = Readonly<Record<"old" | "now", Snapshot>>;

export interface Versions {
  /** The working tree's root, derived from `cwd` without resolving symlinks, so that the two paths can be compared. */
  readonly top: string;
  /** The repository's files at the merge base (`old`) and after the change (`now`). */
  readonly trees: Trees;
  readonly changes: readonly FileChange[];
  /** The commit under review. `trees.now` is this commit, or a working tree that is checked out from it. */
  readonly commit: string;
  readonly mergeBase: string;
  /** The tree from which the configuration, the baseline and files of variable values are read. */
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

/** The error for a missing merge base, with the `git fetch` to run. `tip` is the commit of `ref`, if the clone has it. */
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

/** Lists the changed files. `findRenames` maps new paths to old ones, and runs only if files were both added and deleted. */
function changesBetween(trees: Trees, findRenames: () => Map<string, string>): FileChange[] {
  const [old, now] = [trees.old.listing, trees.now.listing];
  const changed = unique([...now.keys(), ...old.keys()]).filter((file) => !isSame(old.get(file), now.get(file)));
  const sidesOf = (file: string): Listed[] => collect([old, now], (listing) => listing.get(file));
  const submodulesAt = (file: string): (Listed & { kind: "submodule" })[] =>
    sidesOf(file).filter((listed) => listed.kind === "submodule");
  // A moved submodule may be readable at only one of its two paths. Skip its files at both, or they would seem added or deleted.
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
  // Git prints three fields for each rename: a similarity score, the old path and the new path.
  return new Map(Array.from({ length: records.length / 3 }, (_, index) => [at(3 * index + 2), at(3 * index + 1)]));
}

/** Returns a test of whether the tree's `.gitignore` files match a file, or one of the folders above the file. */
function ignoreTestOf(tree: Tree): (file: string) => boolean {
  const read = memoize((folder: string) => gitignoreIn(tree, folder));
  const matches = (file: string, isFolder: boolean): boolean =>
    isGitignored(gitignoresAbove(tree, file, read), file, isFolder);
  const matchesFolder = memoize((folder: string) => matches(folder, true));
  return (file) => matches(file, false) || ancestorsOf(path.dirname(file)).some(matchesFolder);
}

/**
 * Where the configuration and baseline are read from. A file that git lists is read as git has it, so a symlink cannot lead
 * to an ignored file and a sparse checkout hides nothing. Files that the user names, and files that git does not list (such
 * as a personal configuration), come from disk.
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
  readonly onRead?: ((file: string) => void) | undefined;
}

export function openVersions(base: string, { cwd, pullHead, onRead }: VersionOptions): Versions {
  const git = gitAt(cwd);
  const [top, lister] = [git.folder, new Lister(git)];
  // GitHub Actions checks out a merge commit, whose line numbers may differ from those of the pull request's last commit.
  const [checkedOut, eventHead] = [git.commit("HEAD"), pullHead && git.commit(pullHead)];
  if (pullHead && !eventHead)
    throw new InputError(
      `the pull request's last commit was not fetched, so nothing was reviewed. Run ${code(`git fetch origin ${pullHead}`)} first, in a clone with its whole history (${code("fetch-depth: 0")}).`,
    );
  const head = eventHead && eventHead !== checkedOut ? eventHead : undefined;
  const [commit, tip] = [head ?? checkedOut, git.commit(base)];
  const mergeBase = tip && commit && git.line(["merge-base", tip, commit], { no: 1 });
  if (!mergeBase) throw explainNoBase(git, base, tip);

  const disk = diskTree(cwd, onRead);
  const downloadsFor = untrackedDownloads(top, disk, () => [trees.old, trees.now, checkout, snapshotAt(commit)]);
  const snapshotAt = memoize((id: string): Snapshot =>
    snapshotOf(top, new Map(lister.commit(id)), { onRead, downloadsFor }),
  );
  // Skip an untracked file if `.gitignore` matches it at the merge base or at the base branch's tip, whatever the change says.
  const ignoreTests = once(() => unique([mergeBase, tip]).map((id) => ignoreTestOf(snapshotAt(id))));
  const isIgnoredAtBase = (file: string): boolean => ignoreTests()?.some((isIgnored) => isIgnored(file)) ?? true;
  // An untracked `.terraform` is no part of the change, even in a repository whose `.gitignore` does not name it.
  const isHidden = (file: string): boolean => isInDotTerraform(top, file) || isIgnoredAtBase(file);
  const checkout: Snapshot = snapshotOf(top, new Map(lister.checkout(isHidden)), { onRead, downloadsFor });
  const trees: Trees = { old: snapshotAt(mergeBase), now: head ? snapshotAt(head) : checkout };
  return {
    top,
    trees,
    changes: changesBetween(trees, () => renamesBetween(git, mergeBase, head)),
    commit,
    mergeBase,
    settingsTree: settingsTreeOf(diskTree(cwd, onRead), checkout),
  };
}
