// Reviews each of a repository's latest commits that touch infrastructure, and saves the review beside the commit's patch.
// Usage: tsx scripts/replay-reviews.ts CLONE OUTPUT_FOLDER [COUNT]. It checks out each commit in CLONE.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

const [clone, output, count = "20"] = process.argv.slice(2);
if (!clone || !output) throw new Error("Usage: replay-reviews.ts CLONE OUTPUT_FOLDER [COUNT]");

const git = (...args: string[]): string =>
  execFileSync("git", args, { cwd: clone, encoding: "utf8", maxBuffer: 1 << 30 });

const TERRAFORM = /\.(tf|tofu|tfvars|tftpl)(\.json)?$/;
const DATA = /\.(json|ya?ml|template)$/;
const TEMPLATE_OR_POLICY = /AWS::\w+::\w+|^provider:|["']?Statement["']?\s*:/m;

/** Picks commits by their files and not with policy-lint, so that changes that policy-lint overlooks are also picked. */
function touchesInfrastructure(commit: string): boolean {
  const changes = git("diff", "--raw", "--no-renames", "--no-abbrev", `${commit}^`, commit).split("\n");
  return changes.some((change) => {
    const [, old = "", now = "", file = ""] = /^:\d+ 1?[02]\d+ (\w+) (\w+) \w\t(.*)/.exec(change) ?? [];
    const blob = /^0+$/.test(now) ? old : now;
    return TERRAFORM.test(file) || (DATA.test(file) && TEMPLATE_OR_POLICY.test(git("cat-file", "blob", blob)));
  });
}

mkdirSync(output, { recursive: true });
const start = git("rev-parse", "HEAD").trim();
const review = [path.resolve("dist/src/cli/launch.cjs"), "review", "--base", "HEAD^"];
let done = 0;
for (const commit of git("rev-list", "--first-parent", "--min-parents=1", "HEAD").trim().split("\n")) {
  if (done >= Number(count)) break;
  if (!touchesInfrastructure(commit)) continue;
  git("checkout", "--quiet", "--detach", commit);
  // Links are as long as in a posted review, since they count towards its size.
  const env = {
    ...process.env,
    GITHUB_SERVER_URL: "https://github.com",
    GITHUB_REPOSITORY: "owner-name/repository-name",
  };
  const gate = ["--fail-on", "never", "--fail-on-change", "any"];
  const { stdout, stderr, status } = spawnSync(process.execPath, [...review, ...gate], {
    cwd: clone,
    env,
    encoding: "utf8",
  });
  const name = path.join(output, `${String(++done).padStart(2, "0")}-${commit.slice(0, 8)}`);
  writeFileSync(`${name}.md`, stdout + stderr);
  writeFileSync(`${name}.patch`, git("log", "-1", "--format=%H %as %s", commit) + git("diff", `${commit}^`, commit));
  const verdict = /^\*\*policy-lint review: (.*?)\*\*/.exec(stdout)?.[1] ?? stderr.trim();
  console.log(
    [path.basename(name), `exit ${String(status)}`, `${Buffer.byteLength(stdout)} bytes`, verdict].join("\t"),
  );
}
git("checkout", "--quiet", "--detach", start);
