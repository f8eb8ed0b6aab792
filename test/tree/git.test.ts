import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { resultsOf } from "../helpers/changes.js";
import { allow, policy } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";

const outputs = (action) => `output "actions" {\n  value = ["${action}"]\n}\n`;
const caller = (source) => `module "names" {
  source = "${source}"
}
resource "aws_iam_policy" "p" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = module.names.actions, Resource = "*" }] })
}
`;
const FILES = { "names/outputs.tf": outputs("ec2:DescribeVpcs"), "app/main.tf": caller("../names") };
const EDIT = { "names/outputs.tf": outputs("sqs:ListQueues") };
const SWAPPED = ["gained aws_iam_policy.p sqs:ListQueues", "lost aws_iam_policy.p ec2:DescribeVpcs"];
const reviewOf = async (repo, base = "main") => resultsOf(await repo.json(`review --base ${base}`));
const attributes = (text) => (repo) => repo.write({ ".git/info/attributes": `*.tf ${text}\n` });
const recheckOut = (repo) => {
  repo.remove("app", "names");
  repo.git("checkout", "--", ".");
};

test.each(
  Object.entries({
    "submodule.recurse": (repo) => repo.git("config", "submodule.recurse", "true"),
    "diff.relative": (repo) => repo.git("config", "diff.relative", "true"),
    "a sparse checkout": (repo) => repo.git("sparse-checkout", "set", "names"),
    "a sparse index": (repo) => repo.git("sparse-checkout", "set", "--sparse-index", "nothing"),
    "a replaced base": (repo) => repo.git("replace", "main^{tree}", "HEAD^{tree}"),
    "the attribute binary": attributes("binary"),
    "another encoding": (repo) => (attributes("working-tree-encoding=UTF-16LE")(repo), recheckOut(repo)),
    "a filter": (repo) => {
      for (const way of ["clean", "smudge"]) repo.git("config", `filter.turn.${way}`, "tr a-z n-za-m");
      attributes("filter=turn")(repo);
      recheckOut(repo);
    },
  }),
)("%s changes no answer", async (_, arrange) => {
  const repo = repository(FILES);
  repo.commit(EDIT);
  arrange(repo);
  expect(await reviewOf(repo)).toEqual(SWAPPED);
});

test.each(["--assume-unchanged", "--skip-worktree"])("%s hides no edit", async (flag) => {
  const repo = repository(FILES);
  repo.git("update-index", flag, "names/outputs.tf");
  expect(await reviewOf(repo)).toEqual([]);
  repo.write(EDIT);
  expect(await reviewOf(repo)).toEqual(SWAPPED);
});

test("a configuration that a sparse checkout leaves out still applies", async () => {
  const repo = repository({ ...FILES, "policy-lint.json": { ignore: ["app"] } });
  repo.commit(EDIT);
  repo.git("sparse-checkout", "set", "--no-cone", "/names");
  expect(await reviewOf(repo)).toEqual([]);
});

test("a partial clone fetches in batches, and says why when it cannot", async () => {
  const versions = (text) =>
    Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`${at}/a.json`, `"${text} ${at}"`]));
  const origin = repository({ ...FILES, ...versions("old") });
  origin.git("config", "uploadpack.allowFilter", "true");
  origin.commit({ ...EDIT, ...versions("new") });
  const [online, offline] = [project(), project()];
  for (const clone of [online, offline])
    clone.git("clone", "--quiet", "--filter=blob:none", `file://${origin.cwd}`, ".");
  const packs = () => readdirSync(`${online.cwd}/.git/objects/pack`).filter((name) => name.endsWith(".pack")).length;
  const before = packs();
  expect([await reviewOf(online, "origin/main"), packs() - before]).toEqual([SWAPPED, 1]);
  offline.git("remote", "set-url", "origin", `file://${origin.cwd}/gone`);
  expect(await offline.run("review --base origin/main")).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(/^policy-lint: git \S+ failed: .*does not appear to be a git repository/),
  });
});

test.each(["rev-parse", "merge-base", "ls-tree", "ls-files", "diff-files", "hash-object", "cat-file"])(
  "a failure of git %s is exit 2, with git's reason",
  async (command) => {
    const [repo, real] = [repository(FILES), execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim()];
    repo.write(EDIT);
    const shim = project({
      git: `#!/bin/sh\ncase " $* " in *" ${command} "*) echo "fatal: out of order" >&2; exit 128;; esac\nexec "${real}" "$@"\n`,
    });
    chmodSync(`${shim.cwd}/git`, 0o755);
    expect(await repo.run("review --base main", { env: { PATH: `${shim.cwd}:${process.env.PATH}` } })).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(`git ${command} failed: fatal: out of order`),
    });
  },
);

test("a caller whose object is lost is exit 2", async () => {
  const repo = repository(FILES);
  const id = repo.git("rev-parse", "HEAD:app/main.tf").trim();
  repo.commit(EDIT);
  rmSync(`${repo.cwd}/.git/objects/${id.slice(0, 2)}/${id.slice(2)}`);
  expect(await repo.run("review --base main")).toMatchObject({ status: 2, stderr: expect.stringContaining(id) });
});

describe("a module in a submodule", () => {
  const withSubmodule = () => {
    const [library, repo] = [repository({ "outputs.tf": FILES["names/outputs.tf"] }), repository({})];
    repo.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.cwd, "names");
    repo.git("config", "--file", ".gitmodules", "submodule.names.ignore", "all");
    repo.commit({ "app/main.tf": FILES["app/main.tf"] });
    repo.git("branch", "--force", "main");
    return repo;
  };

  test("is the same on both sides, checked out or not", async () => {
    const repo = withSubmodule();
    repo.commit({ "app/main.tf": `${FILES["app/main.tf"]}# Note.\n` });
    expect(await reviewOf(repo)).toEqual([]);
    repo.git("submodule", "deinit", "--all");
    expect(await reviewOf(repo)).toEqual([]);
  });

  test("is compared where both commits are at hand, and else is uncertain", async () => {
    const repo = withSubmodule();
    repo.write(EDIT);
    expect(await reviewOf(repo)).toEqual(SWAPPED);
    repo.git("-C", "names", "commit", "--quiet", "--all", "--message", "Edit");
    repo.git("update-index", "--cacheinfo", `160000,${repo.git("-C", "names", "rev-parse", "HEAD").trim()},names`);
    expect(await reviewOf(repo)).toEqual(SWAPPED);
    repo.git("-C", "names", "checkout", "--quiet", "HEAD~");
    expect(await reviewOf(repo)).toEqual(["uncertain names:1"]);
    expect(await reviewOf(repo, "main **/*.tf")).toEqual(["uncertain names:1"]);
    expect(await reviewOf(repo, "main app")).toEqual(["uncertain names:1"]);
  });
});

test("a file that was decrypted in place is not printed", async () => {
  const repo = repository({
    "main.tf": caller("x").replace("module.names.actions", 'file("key.txt")'),
    "key.txt": "$ANSIBLE_VAULT;1.1\n33",
  });
  repo.write({ "key.txt": "s3:TOKEN" });
  const review = await repo.json("review --base main --verbose");
  expect([resultsOf(review), review.stdout.includes("TOKEN")]).toEqual([["uncertain key.txt:1"], false]);
});

describe("an untracked file that is ignored", () => {
  const SECRET = { "creds.json": '{ "TOKEN": "TOKEN" }' };
  const ASKS = `resource "aws_iam_policy" "p" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::b/\${file("NAME")}" }] })
}\n`;
  const asking = (name) => ({ "main.tf": ASKS.replace("NAME", name) });

  test.each(
    Object.entries({
      "a module asks for it": (repo) => repo.commit(asking("creds.json")),
      "the change stops ignoring it": (repo) => repo.commit({ ...asking("creds.json"), ".gitignore": "" }),
      "a module asks for a link to it": (repo) => (repo.link("x.txt", "creds.json"), repo.commit(asking("x.txt"))),
      "the configuration is a link to it": (repo) => (repo.link("policy-lint.json", "creds.json"), repo.commit()),
      "the baseline is a link to it": (repo) => (repo.link("policy-lint.baseline.json", "creds.json"), repo.commit()),
      "the change starts from before the rule": (repo) => {
        repo.git("reset", "--quiet", "--hard", "HEAD~");
        repo.commit(asking("creds.json"));
      },
    }),
  )("is not printed when %s", async (_, change) => {
    const repo = repository({});
    repo.commit({ ".gitignore": "creds.json\n" });
    repo.git("branch", "--force", "main");
    change(repo);
    repo.write(SECRET);
    const { status, stdout, stderr } = await repo.run("review --base main --verbose --fail-on-change gained");
    expect([status > 0, (stdout + stderr).includes("TOKEN")]).toEqual([true, false]);
  });

  test("is still the user's own configuration, or file of values", async () => {
    const repo = repository({ ".gitignore": "policy-lint.json\nown.tfvars\n" });
    const module = `variable "b" {}\n${ASKS.replace('file("NAME")', "var.b")}`;
    repo.write({
      "policy-lint.json": { ignore: ["a.json"] },
      "a.json": policy(allow("*")),
      "own.tfvars": 'b = "mine"',
      "main.tf": module,
    });
    expect((await repo.json("review --base main --var-file own.tfvars")).changes).toMatchObject([
      { resources: ["arn:aws:s3:::b/mine"] },
    ]);
  });
});

describe("a tracked file that .gitignore matches", () => {
  const READ = policy(allow("ec2:DescribeVpcs"));
  const made = () => {
    const repo = repository({ "a.json": READ, "build/deep/b.json": READ, "c.gen.json": READ });
    repo.write({ ".gitignore": "build/\n*.gen.json\n", "build/deep/stray.json": READ, "stray.gen.json": READ });
    return repo;
  };

  test.each([".", "**/*.json"])("is linted under %s, and its untracked neighbours are not", async (paths) =>
    expect((await made().json(paths)).files.map(({ path }) => path)).toEqual([
      "a.json",
      "build/deep/b.json",
      "c.gen.json",
    ]),
  );

  test("is named as unread where git is not installed", async () =>
    expect(await made().run("", { env: { PATH: project().cwd } })).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Not read: .*\.gitignore[^]*`build`/),
    }));
});
