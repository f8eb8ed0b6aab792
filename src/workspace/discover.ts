// From the paths, folders and globs on a command line to a list of files.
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
  /** As it is shown. */
  readonly path: string;
  readonly absolute: string;
  /** Why it cannot be read, where that is known already. */
  readonly failure?: string;
  /** Why it is passed over, where that is known already. */
  readonly obstacle?: string;
  /** The folder that was searched for it. Outside a repository, no file is read from beyond these. */
  readonly within?: string | undefined;
  /** The units that are known to read it. */
  readonly readBy?: readonly string[] | undefined;
}

export interface Discovery {
  /** As they were given. */
  readonly paths: readonly string[];
  readonly inputs: InputFile[];
  readonly unmatchedGlobs: string[];
}

/** Where the paths of a command line start, and what they lead into. */
export interface Origin {
  readonly cwd: string;
  readonly tree: Tree;
}

/** These hold other people's files, whether or not `.gitignore` says so. */
const FOREIGN_FOLDERS = new Set([".git", "node_modules", ".terraform", ".terragrunt-cache"]);

const WITHOUT_GIT = "what `.gitignore` matches. Git may track some of it, and is not installed to say";

export function isInForeignFolder(relative: string): boolean {
  return relative.split("/").some((name) => FOREIGN_FOLDERS.has(name));
}

/** Emacs's lock files, and the metadata that macOS keeps beside a file, have a file's extension and none of its text. */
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

/** Links to folders are not followed, so that no search can loop. A link that leads out is kept, to be named as unread. */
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
  // One that ignores the folder itself is overruled, since the user named the folder.
  const above = gitignoresAbove(tree, root.absolute).filter((each) => !isGitignored([each], root.absolute, true));
  return walk(root, above, false);
}

export function inputFor(cwd: string, given: string): InputFile {
  return {
    path: given === "-" ? STANDARD_INPUT : displayPath(cwd, given),
    absolute: path.resolve(cwd, given === "-" ? STANDARD_INPUT : given),
  };
}

/** Whether the user's text is the path of something, which the user has then named. Text that is too long to be a path is not. */
export function isPath(given: string, { cwd, tree }: Origin): boolean {
  const absolute = path.resolve(cwd, given);
  tree.trust(absolute);
  return unlessUnreadable(() => exists(tree, absolute)) ?? false;
}

/** What to add when a path is not there, and would be without its `#PATTERN`. */
export function selectorHint(given: string, origin: Origin): string {
  const isSelector = /.#/.test(given) && isPath(given.replace(/#[^#]*$/, ""), origin);
  return isSelector ? ". Only diff, merge, why and explain take FILE#PATTERN" : "";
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

/** The folder in which a glob starts. */
export function baseOfGlob(glob: string): string {
  return path.dirname(`${glob.slice(0, glob.search(GLOB_CHARACTER))}x`);
}

/** A file that the glob matches is taken whatever its name, and a folder that it matches is searched. */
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
  // A folder that cannot be listed, or a link that leads out, counts only where the glob reaches it.
  return found.filter(({ absolute }) => isInMatch(absolute));
}

/** The user names these paths, so the links in them are followed. */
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
