// Looks up and installs the npm packages that only scripts need, so that they stay out of package.json.
import { execFileSync, spawnSync } from "node:child_process";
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

/** The exact version that `wanted` resolves to, or undefined if the registry lacks it. Any other failure is thrown. */
export function publishedVersion(name: string, wanted = "latest"): string | undefined {
  // Set the log level, because under `npm run --silent` npm would not print the E404 that is checked for below.
  const args = ["view", `${name}@${wanted}`, "version", "--loglevel", "error"];
  const { status, stdout, stderr } = spawnSync("npm", args, { encoding: "utf8" });
  if (status !== 0 && !stderr.includes("E404")) throw new Error(`npm could not look up ${name}: ${stderr}`);
  return stdout.trim() || undefined;
}
