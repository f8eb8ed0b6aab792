// Finds and loads what ships with this package: dependencies, data files and the rules' documentation.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

/**
 * Loads a package or a JSON table on first use, synchronously. A relative path starts from this folder. For our own modules, import
 * a `lazy.ts` file instead: under tsx, this function would load a second copy of each.
 */
export const load = createRequire(import.meta.url);

let root: string | undefined;

/** The absolute path of a file that ships in this package, given its path from the package's root. */
export function packagePath(name: string): string {
  root ??= path.dirname(load.resolve("policy-lint/package.json"));
  return `${root}/${name}`;
}

export function rulePagePath(id: string): string {
  return packagePath(`docs/rules/${id}.md`);
}

export function readRulePage(id: string): string {
  return readFileSync(rulePagePath(id), "utf8");
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(packagePath("package.json"), "utf8")) as { version: string }).version;
}
