import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import path from "node:path";

/** Installs a large package that only a script needs into `.cache/`, and returns its folder. */
export function installOnDemand(name: string, version: string): string {
  const prefix = path.resolve(".cache", `${name}@${version}`);
  const folder = path.join(prefix, "node_modules", name);
  if (!existsSync(folder)) {
    mkdirSync(prefix, { recursive: true });
    const flags = ["--prefix", prefix, "--no-save", "--ignore-scripts", "--silent"];
    execFileSync("npm", ["install", ...flags, `${name}@${version}`], { stdio: "inherit" });
  }
  return folder;
}

export function latestVersion(name: string): string {
  return execFileSync("npm", ["view", name, "version"], { encoding: "utf8" }).trim();
}
