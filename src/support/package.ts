import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

/** Loads a CommonJS dependency on first use, synchronously. */
export const load = createRequire(import.meta.url);

/** A file that ships in this package, by its path from the package's root. */
export function readPackageFile(name: string): string {
  return readFileSync(path.join(path.dirname(load.resolve("policy-lint/package.json")), name), "utf8");
}

export function packageVersion(): string {
  return (load("policy-lint/package.json") as { version: string }).version;
}
