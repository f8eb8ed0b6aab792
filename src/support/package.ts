import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

/** Loads a module on first use, synchronously. A relative path starts from this folder. */
export const load = createRequire(import.meta.url);

export function rulePagePath(id: string): string {
  return path.join(path.dirname(load.resolve("policy-lint/package.json")), "docs", "rules", `${id}.md`);
}

export function readRulePage(id: string): string {
  return readFileSync(rulePagePath(id), "utf8");
}

export function packageVersion(): string {
  return (load("policy-lint/package.json") as { version: string }).version;
}
