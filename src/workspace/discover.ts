// Expands the paths, folders and globs of a command line into a list of files.
import path from "node:path";
import type Picomatch from "picomatch";
import { mentionsPolicy } from "../readers/documents.js";
import { hasPolicyExtension } from "../readers/formats.js";
import { compareText, uniqueBy } from "../support/collections.js";
import { causeInFile, causeOf, unlessUnreadable } from "../support/errors.js";
import { load } from "../support/package.js";
import { ancestorsOf, displayPath, relativePath, STANDARD_INPUT } from "../support/paths.js";
import { gitignoreIn, gitignoresAbove, isGitignored, type Gitignore } from "../tree/gitignore.js";
import { exists, textIn, type EntryKind, type Tree } from "../tree/tree.js";

export interface InputFile {
  /** The path as reports show it. */
  readonly path: string;
  readonly absolute: string;
  /** Why the file cannot be read, if the search found that out. The file is then reported as failed. */
  readonly failure?: string;
  /** Why the file must be skipped, if the search found that out. The file is then reported as not read. */
  readonly obstacle?: string;
  /** The folder whose search found this file. Outside a git repository, units may read files only within such folders. */
  readonly within?: string | undefined;
  /** The paths of the units known to read this file, such as a Terraform module that loads it with `file()`. */
  readonly readBy?: readonly string[] | undefined;
}

export interface Discovery {
  /** The path arguments, as the user typed them. */
  readonly paths: readonly string[];
  readonly inputs: InputFile[];
  readonly unmatchedGlobs: string[];
}

/** What resolving a path needs: the working folder, and the file tree to look in. */
export interface Origin {
  readonly cwd: string;
  readonly tree: Tree;
}

/**
 * Folders of third-party or generated files, which a search skips whether or not `.gitignore` lists them. Lambda layers often
 * carry a copy of `botocore`, whose documentation has example policies.
 */
const FOREIGN_FOLDERS = new Set([
  ".git",
  "node_modules",
  "site-packages",
  "botocore",
  ".terraform",
  ".terragrunt-cache",
]);

const WITHOUT_GIT = "what `.gitignore` matches. Git may track some of it, and is not installed to say";

export function isInForeignFolder(relative: string): boolean {
  return relative.split("/").some((name) => FOREIGN_FOLDERS.has(name));
}

/** Whether a folder search takes the file. Emacs locks (`.#a.json`) and macOS metadata (`._a.json`) only look like JSON. */
export function isSearchedFor(tree: Tree, file: string): boolean {
  return hasPolicyExtension(file) && (!/^\.[#_]/.test(path.basename(file)) || mentionsPolicy(textIn(tree, file)));
}

interface Filter {
  readonly takesFile: (tree: Tree, absolute: string) => boolean;
  readonly entersFolder: (name: string) => boolean;
}

const POLICY_FILES: Filter = {
  takesFile: isSearchedFor,
  entersFolder: (name) => !FOREIGN_FOLDERS.has(name),
};

/** Whether a search takes an entry. Links to folders are skipped, to avoid loops; links out of the repository are kept. */
function isWanted(tree: Tree, absolute: string, kind: EntryKind, { takesFile, entersFolder }: Filter): boolean {
  const name = path.basename(absolute);
  if (kind === "folder") return entersFolder(name);
  const target = kind === "link" ? tree.locate(absolute).kind : kind;
  if (target === "outside") return entersFolder(name);
  return (target === "file" || target === "dangling") && takesFile(tree, absolute);
}

/** The files under a folder, without the untracked ones that `.gitignore` matches. */
export function searchFolder(tree: Tree, root: InputFile, filter = POLICY_FILES): InputFile[] {
  const walk = (folder: InputFile, inherited: readonly Gitignore[], isInIgnored: boolean): InputFile[] => {
    try {
      const [entries, { real }] = [tree.entries(folder.absolute), tree.locate(folder.absolute)];
      const gitignores = entries.some(({ name }) => name === ".gitignore")
        ? [...inherited, ...gitignoreIn(tree, folder.absolute)]
        : inherited;
      return entries.flatMap(({ name, kind }) => {
        const absolute = path.join(folder.absolute, name);
        if (!isWanted(tree, absolute, kind, filter)) return [];
        const child = { path: path.posix.join(folder.path, name), absolute, within: root.absolute };
        const isIgnored = isInIgnored || isGitignored(gitignores, absolute, kind === "folder");
        const isTaken = !isIgnored || tree.isTracked(path.join(real, name));
        if (isTaken === undefined) return { ...child, obstacle: WITHOUT_GIT };
        if (!isTaken) return [];
        return kind === "folder" ? walk(child, gitignores, isIgnored) : child;
      });
    } catch (error) {
      return [{ ...folder, failure: causeInFile(error) }];
    }
  };
  // Disregard a parent `.gitignore` that ignores the searched folder itself, since the user asked for that folder.
  const above = gitignoresAbove(tree, root.absolute).filter((each) => !isGitignored([each], root.absolute, true));
  return walk(root, above, false);
}

export function inputFor(cwd: string, given: string): InputFile {
  return {
    path: given === "-" ? STANDARD_INPUT : displayPath(cwd, given),
    absolute: path.resolve(cwd, given === "-" ? STANDARD_INPUT : given),
  };
}

/** Whether an argument is an existing path; over-long text is not. Also trusts the path, so that its links are followed. */
export function isPath(given: string, { cwd, tree }: Origin): boolean {
  const absolute = path.resolve(cwd, given);
  tree.trust(absolute);
  return unlessUnreadable(() => exists(tree, absolute)) ?? false;
}

/** A hint to append to "no such file", if the argument is an existing path followed by `#PATTERN`. Otherwise "". */
export function selectorHint(given: string, origin: Origin): string {
  const isSelector = /.#/.test(given) && isPath(given.replace(/#[^#]*$/, ""), origin);
  return isSelector ? ". Only diff, merge, why, query and explain take FILE#PATTERN" : "";
}

function expandPath(given: string, origin: Origin): InputFile[] {
  const [input, { tree }] = [inputFor(origin.cwd, given), origin];
  tree.trust(input.absolute);
  try {
    if (!exists(tree, input.absolute))
      return [{ ...input, failure: `no such file or folder${selectorHint(given, origin)}` }];
  } catch (error) {
    return [{ ...input, failure: causeOf(error) }];
  }
  return tree.locate(input.absolute).kind === "folder" ? searchFolder(tree, input) : [input];
}

const GLOB_CHARACTER = /[*?[{]/;

export function isGlob(given: string): boolean {
  return GLOB_CHARACTER.test(given);
}

/** The folder before a glob's first wildcard: `iam/roles` for `iam/roles/app-*.json`. */
export function baseOfGlob(glob: string): string {
  return path.dirname(`${glob.slice(0, glob.search(GLOB_CHARACTER))}x`);
}

/** The files that a glob matches, whatever their extension, and the policy files in any folder that the glob matches. */
function expandGlob(glob: string, { cwd, tree }: Origin): InputFile[] {
  const base = inputFor(cwd, baseOfGlob(glob));
  const rest = glob.slice(glob.lastIndexOf("/", glob.search(GLOB_CHARACTER)) + 1).replace(/\/+$/, "");
  const isMatch = (load("picomatch") as typeof Picomatch)(rest, { posix: true });
  const matches = (absolute: string): boolean =>
    absolute.length > base.absolute.length && isMatch(relativePath(base.absolute, absolute));
  const isInMatch = (absolute: string): boolean => ancestorsOf(absolute).some(matches);
  tree.trust(base.absolute);
  const found = searchFolder(tree, base, {
    takesFile: (_, absolute) => matches(absolute) || (isSearchedFor(tree, absolute) && isInMatch(absolute)),
    entersFolder: (name) => POLICY_FILES.entersFolder(name) || rest.split("/").includes(name),
  });
  // The search also returns unlistable folders and links that lead outside. Keep only those that the glob matches.
  return found.filter(({ absolute }) => isInMatch(absolute));
}

/** Lists the files under `paths` (default: `.`), sorted. Links in `paths` are followed, because the user named them. */
export function discover(paths: readonly string[], origin: Origin): Discovery {
  const unmatchedGlobs: string[] = [];
  const inputs = (paths.length > 0 ? paths : ["."]).flatMap((given) => {
    if (!isGlob(given) || isPath(given, origin)) return expandPath(given, origin);
    const matches = expandGlob(given, origin);
    if (matches.length === 0) unmatchedGlobs.push(given);
    return matches;
  });
  return {
    paths,
    inputs: uniqueBy(inputs, ({ absolute }) => absolute).sort((a, b) => compareText(a.path, b.path)),
    unmatchedGlobs,
  };
}
