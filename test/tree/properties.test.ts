import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { textAt } from "../../src/support/source.js";
import { openVersions } from "../../src/review/git/repository.js";
import { diskTree } from "../../src/tree/disk.js";
import { loadWhole } from "../../src/workspace/paths.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { allow, policy } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";

const FOLDERS = ["a", "b", "a/c", "build"];
const LINKED_FOLDERS = ["a/m", "b/m"];
const FILES = FOLDERS.flatMap((folder) => [`${folder}/p.json`, `${folder}/q.json`]);
const SECRETS = ["a/creds.json", "build/creds.json"];
const OUTSIDE = ["OUT", "OUT/p.json", ".git/p.json"];

const oneOf = (...lists) => fc.constantFrom(...lists.flat());
const folder = oneOf(FOLDERS, LINKED_FOLDERS);
const file = fc.oneof(
  oneOf(FILES, SECRETS, OUTSIDE),
  oneOf(LINKED_FOLDERS).map((link) => `${link}/p.json`),
);
const step = fc.oneof(
  fc.record({ policy: oneOf(FILES), bucket: fc.nat(99) }),
  fc.record({ module: oneOf(FOLDERS), reads: file, lists: folder, calls: folder }),
  fc.record({ link: oneOf(FILES), to: fc.oneof(file, oneOf(["gone.json"])), climbs: fc.boolean() }),
  fc.record({ link: oneOf(LINKED_FOLDERS), to: oneOf(FOLDERS, LINKED_FOLDERS, ["OUT", "."]), climbs: fc.boolean() }),
  fc.record({ link: oneOf(FOLDERS).map((each) => `${each}/main.tf`), to: oneOf(["a/main.tf", "OUT/main.tf"]) }),
  fc.record({ remove: oneOf(FILES, LINKED_FOLDERS) }),
);
const grant = (bucket) => policy(allow("s3:GetObject", `arn:aws:s3:::${bucket}/*`));

function moduleText(from, { reads, lists, calls }) {
  return `resource "aws_iam_policy" "one" {
  policy = file("\${path.module}/${from(reads)}")
}
resource "aws_iam_policy" "each" {
  for_each = fileset("\${path.module}/${from(lists)}", "*.json")
  policy   = file("\${path.module}/${from(lists)}/\${each.key}")
}
${calls === undefined ? "" : `module "m" {\n  source = "./${from(calls)}"\n}\n`}`;
}

function apply(repo, outside, steps) {
  const from = (own) => (name) =>
    path.relative(path.join(repo.cwd, own), path.resolve(repo.cwd, name.replace("OUT", outside.cwd))) || ".";
  for (const each of steps) {
    const name = each.policy ?? each.link ?? each.remove ?? `${each.module}/main.tf`;
    const relative = from(path.dirname(name));
    repo.remove(name);
    if (each.policy) repo.write({ [name]: grant(`bucket-${each.bucket}`) });
    // A module that called itself would only spend its budget.
    if (each.module)
      repo.write({ [name]: moduleText(relative, each.module === "b" ? each : { ...each, calls: undefined }) });
    if (each.link)
      repo.link(name, `${each.climbs ? "../" + path.basename(path.dirname(name)) + "/" : ""}${relative(each.to)}`);
  }
}

/** What a tree deploys, as plain data. */
function deploymentIn(cwd, tree) {
  const { files } = loadWhole(["."], openWorkspace({ cwd, config: false, tree }), true);
  return files.map(({ path, status, policies, unread, deployment }) => ({
    path,
    status,
    policies: policies.map(({ name, document }) => `${name} ${textAt(document.span)}`),
    unread: unread.map(({ span }) => span.start),
    blindSpots: deployment.blindSpots.length,
  }));
}

test("a commit, the working folder that it was made from, and a fresh checkout give the same deployment", () => {
  const outside = project({
    "p.json": grant("secret"),
    "main.tf": `locals {\n  p = jsonencode(${grant("secret")})\n}\n`,
  });
  const seen = { policies: 0, unread: 0, links: 0 };
  const steps = fc.array(step, { minLength: 3, maxLength: 10 });
  fc.assert(
    fc.property(steps, steps, (first, second) => {
      const repo = repository({ ".gitignore": "creds.json\n" });
      repo.write({
        ".git/p.json": grant("secret"),
        ...Object.fromEntries(SECRETS.map((name) => [name, grant("secret")])),
      });
      apply(repo, outside, first);
      repo.commit();
      apply(repo, outside, second);
      const inWorkingFolder = deploymentIn(repo.cwd, openVersions("main", { cwd: repo.cwd }).trees.now);
      repo.commit();
      // What is tracked stays, whatever `.gitignore` comes to say.
      repo.write({ ".gitignore": "creds.json\nbuild/\n" });
      repo.commit();
      const commit = openVersions("HEAD", { cwd: repo.cwd }).trees.old;
      const inCommit = deploymentIn(repo.cwd, commit);
      repo.remove(...SECRETS);

      expect(inWorkingFolder).toEqual(inCommit);
      expect(deploymentIn(repo.cwd, diskTree(repo.cwd))).toEqual(inCommit);
      expect(JSON.stringify(inCommit)).not.toContain("secret");
      for (const name of [...FILES, ...LINKED_FOLDERS].map((each) => path.join(repo.cwd, each))) {
        const real = existsSync(name) ? realpathSync(name) : undefined;
        const isInside = real !== undefined && /^(\/[ab]|$)/.test(real.replace(repo.cwd, ""));
        const location = commit.locate(name);
        if (isInside && commit.locate(real).kind !== "missing") expect(location.real).toBe(real);
        else expect(location.kind).toMatch(/missing|dangling|outside/);
        seen.links += Number(isInside && real !== name);
      }
      seen.policies += inCommit.flatMap(({ policies }) => policies).length;
      seen.unread += inCommit.flatMap(({ unread }) => unread).length;
    }),
    { numRuns: Number(process.env.RUNS ?? 60) },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});
