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

/** Relative to the working folder, or as given when outside it. */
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

/** A glob that matches a folder matches everything in it. */
export function matchesGlob(glob: string, relative: string): boolean {
  if (glob === "**") return !isOutside(relative);
  // A wildcard of picomatch's stops at a line break, which a file's name may hold.
  return (
    glob === relative ||
    relative.startsWith(`${glob}/`) ||
    matcherOf(glob)(relative.replace(/[\n\r\u2028\u2029]/g, " "))
  );
}
