// A family is a set of folders that are versions of one another, such as `sts/4.15` and `sts/4.16`, matched by one glob of
// the configuration's `families`. Files at the same path in those folders are copies.
import path from "node:path";
import { collect, compareText } from "../support/collections.js";
import { isOutside, matchesGlob, relativePath } from "../support/paths.js";
import type { Config } from "./config.js";
import { isInForeignFolder } from "./discover.js";
import { namesIn, type Tree } from "../tree/tree.js";

/** How many folder levels `versionsIn` searches when a family's glob has `**`. */
const MAX_DEPTH = 12;

/** The family and the version folder that a file, or a module's folder, belongs to. */
export interface Membership {
  /** The glob in `families` that matched, such as `sts/*`. */
  readonly family: string;
  /** The absolute path of the version folder, such as `/repo/sts/4.16`. */
  readonly folder: string;
  /** The path relative to the version folder. All copies of a file have the same `name`. */
  readonly name: string;
}

export function plainGlob(glob: string): string {
  return glob.replace(/^!?(\.\/)?/, "").replace(/(\/\*\*)?\/?$/, (end) => (end.startsWith("/**") ? "/*" : ""));
}

/** Finds a path's family. The first matching glob wins, at the outermost folder it matches. A `!` glob excludes the path. */
export function membershipOf({ folder, families = [] }: Config, absolute: string): Membership | undefined {
  const relative = families.length > 0 ? relativePath(folder, absolute) : "..";
  const isLeftOut = (glob: string): boolean => glob.startsWith("!") && matchesGlob(plainGlob(glob), relative);
  if (isOutside(relative) || families.some(isLeftOut)) return undefined;
  const steps = relative.split("/");
  for (const family of families.filter((glob) => !glob.startsWith("!"))) {
    const last = steps.findIndex((_, index) => matchesGlob(plainGlob(family), steps.slice(0, index + 1).join("/")));
    if (last >= 0)
      return { family, folder: path.join(folder, ...steps.slice(0, last + 1)), name: steps.slice(last + 1).join("/") };
  }
  return undefined;
}

/** A key that all copies of one file share. Undefined for a file that is in no version folder. */
export function copyKeyOf(config: Config, absolute: string): string | undefined {
  const { family, name } = membershipOf(config, absolute) ?? {};
  return family !== undefined && name ? `${family}\n${name}` : undefined;
}

/** Orders paths with their numbers compared by value, so that `4.9` comes before `4.10`. */
export function compareVersions(a: string, b: string): number {
  const padded = (text: string): string => text.replace(/\d+/g, (digits) => digits.padStart(20, "0"));
  return compareText(padded(a).replaceAll("/", "\0"), padded(b).replaceAll("/", "\0"));
}

/** Older versions, nearest first, then newer: `4.9`, `4.8`, `4.11` for `4.10`. Paths that differ in more than numbers go last. */
export function byNearness(own: string, siblings: readonly string[]): string[] {
  const formOf = (name: string): string => name.replace(/\d+(\.\d+)*/g, "0");
  const sorted = siblings.filter((sibling) => sibling !== own).sort(compareVersions);
  const earlier = sorted.filter((sibling) => compareVersions(sibling, own) < 0);
  const isUnlike = (sibling: string): number => Number(formOf(sibling) !== formOf(own));
  return [...earlier.toReversed(), ...sorted.slice(earlier.length)].sort((a, b) => isUnlike(a) - isUnlike(b));
}

/** The version folders in `tree` that belong to the glob `family`, lowest version first. */
export function versionsIn(tree: Tree, config: Config, family: string): string[] {
  const steps = plainGlob(family).split("/");
  const fixed = steps.slice(0, -1).findIndex((step) => /[*?[{(]/.test(step));
  const base = steps.slice(0, fixed < 0 ? -1 : fixed);
  const search = (folder: string, depth: number): string[] =>
    collect(depth > 0 ? namesIn(tree, folder).filter((name) => !isInForeignFolder(name)) : [], (name) => {
      const child = path.join(folder, name);
      if (namesIn(tree, child).length === 0) return undefined;
      return membershipOf(config, child)?.family === family ? child : search(child, depth - 1);
    });
  const depth = steps.includes("**") ? MAX_DEPTH : steps.length - base.length;
  return search(path.join(config.folder, ...base), depth).sort(compareVersions);
}
