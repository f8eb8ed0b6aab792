// Helpers for file paths and globs. Relative paths use `/` on every platform.
import path from "node:path";
import type Picomatch from "picomatch";
import { memoize } from "./collections.js";
import { load } from "./package.js";

export const STANDARD_INPUT = "<stdin>";

export function relativePath(folder: string, file: string): string {
  return path.relative(folder, file).replaceAll(path.sep, "/");
}

export function isOutside(relative: string): boolean {
  return relative === ".." || relative.startsWith("../") || path.isAbsolute(relative);
}

/** The path to show the user: relative to `cwd`, or exactly as `given` if it is outside `cwd`. */
export function displayPath(cwd: string, given: string): string {
  const relative = relativePath(cwd, path.resolve(cwd, given));
  return isOutside(relative) ? given : relative || ".";
}

/** The folder and each of its parents, nearest first. */
export function ancestorsOf(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestorsOf(parent)];
}

const matcherOf = memoize((glob: string) =>
  (load("picomatch") as typeof Picomatch)([glob, `${glob.replace(/\/$/, "")}/**`], { dot: true }),
);

/** Whether a glob matches a relative path. A glob that matches a folder also matches everything in the folder. */
export function matchesGlob(glob: string, relative: string): boolean {
  if (glob === "**") return !isOutside(relative);
  // A file's name may contain a line break, which picomatch's wildcards do not match, so line breaks become spaces.
  return (
    glob === relative ||
    relative.startsWith(`${glob}/`) ||
    matcherOf(glob)(relative.replace(/[\n\r\u2028\u2029]/g, " "))
  );
}

/** A path with `/` between its parts, as the path of a URL. */
export function urlPathOf(file: string): string {
  return file.split("/").map(encodeURIComponent).join("/");
}
