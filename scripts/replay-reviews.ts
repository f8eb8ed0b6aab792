// Reviews each of a repository's latest commits that touch IAM, and saves the review beside the commit's patch.
// Usage: tsx scripts/replay-reviews.ts CLONE OUTPUT_FOLDER [COUNT]. It checks out each commit in CLONE.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

const [clone, output, count = "40"] = process.argv.slice(2);
if (!clone || !output) throw new Error("Usage: replay-reviews.ts CLONE OUTPUT_FOLDER [COUNT]");

const FILES = ["*.tf", "*.tfvars", "*.tftpl", "*.json", "*.yml", "*.yaml", ":!.github", ":!*package*.json"];
/** Picks commits by their text and not with policy-lint, so that changes that policy-lint overlooks are also picked. */
const IAM =
  /iam[_:]|IAM::|[pP]olic(y|ies)|Statement|Principal|Effect|arn:|["' ][a-z\d-]+:([A-Z][a-z]+[A-Za-z*]*|\*)["',]*$/m;

const git = (...args: string[]): string =>
  execFileSync("git", args, { cwd: clone, encoding: "utf8", maxBuffer: 1 << 30 });
const patchOf = (commit: string, ...args: string[]): string =>
  git("diff", `${commit}^`, commit, ...args, "--", ...FILES);

function touchesIam(commit: string): boolean {
  const changed = patchOf(commit, "--unified=0").match(/^[+-].*/gm) ?? [];
  return IAM.test(changed.join("\n"));
}

mkdirSync(output, { recursive: true });
const start = git("rev-parse", "HEAD").trim();
let done = 0;
for (const commit of git("rev-list", "--first-parent", "--min-parents=1", "HEAD").trim().split("\n")) {
  if (done >= Number(count)) break;
  if (!touchesIam(commit)) continue;
  git("checkout", "--quiet", "--detach", commit);
  const cli = path.resolve("dist/src/cli/launch.cjs");
  const { stdout, stderr } = spawnSync(process.execPath, [cli, "review", "--base", "HEAD^"], {
    cwd: clone,
    encoding: "utf8",
  });
  const name = path.join(output, `${String(++done).padStart(2, "0")}-${commit.slice(0, 8)}`);
  writeFileSync(`${name}.md`, stdout + stderr);
  writeFileSync(`${name}.patch`, git("log", "-1", "--format=%H %as %s", commit) + patchOf(commit));
  console.log(path.basename(name), /^### Access\n\n(.*)/m.exec(stdout)?.[1] ?? stderr.trim());
}
git("checkout", "--quiet", "--detach", start);
