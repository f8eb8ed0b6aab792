import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { resultsOf, reviewed } from "../helpers/changes.js";
import { allow, policy } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";

const [READ, PASS] = [
  policy(allow("ec2:DescribeVpcs")),
  policy(allow("iam:PassRole", "arn:aws:iam::111122223333:role/private")),
];
const reads = (file) => `resource "aws_iam_policy" "p" {\n  policy = file("\${path.module}/${file}")\n}\n`;
const calls = (source) => `module "m" {\n  source = "${source}"\n}\n`;
const FIX = "fix --write --passed-to-service ec2.amazonaws.com";

describe("a link that leads out of the repository", () => {
  const linked = (name, target) => {
    const [repo, outside] = [repository({ "a.json": READ }), project({ "p.json": PASS, "main.tf": reads("p.json") })];
    repo.link(name, `${outside.cwd}/${target}`);
    repo.commit();
    return { repo, outside };
  };

  test.each([
    ["p.json", "p.json"],
    ["iam.tf", "main.tf"],
    ["policies", ""],
  ])("as %s is named as unread, is uncertain in a review, and is not repaired", async (name, target) => {
    const { repo, outside } = linked(name, target);
    for (const paths of [".", "*"]) {
      const { files, findings } = await repo.json(paths);
      expect([files.find(({ path }) => path === name).notRead[0].reason, findings]).toEqual([
        expect.stringContaining("leads out"),
        [],
      ]);
    }
    const review = await repo.json("review --base main --fail-on-change gained");
    expect(review).toMatchObject({ status: 1, findings: [], changes: [], uncertain: [{ file: name }] });
    await repo.run(FIX);
    expect(outside.read("p.json")).toBe(PASS);
  });

  test("is no change while it stays as it is", async () => {
    const { repo } = linked("iam.tf", "main.tf");
    repo.git("branch", "--force", "main");
    repo.commit({ "main.tf": reads("a.json"), "a.json": `${READ}\n` });
    expect((await repo.json("review --base main")).uncertain).toEqual([]);
  });

  test("is read where the user names it, and is still not written", async () => {
    const { repo, outside } = linked("policies", "");
    for (const path of ["policies", "policies/p.json", "policies/*.json"])
      expect((await repo.json(`${path} --rule passrole-service`)).findings).toMatchObject([
        { file: "policies/p.json" },
      ]);
    for (const words of [
      `${FIX} policies`,
      "a.json --output policies/p.json",
      "a.json --output policies/new.txt",
      "merge a.json --split --output policies/parts",
      "baseline a.json --baseline policies/new.txt",
    ])
      expect(await repo.run(words)).toMatchObject({ status: 2, stderr: expect.stringContaining("leads out") });
    expect([
      outside.read("p.json"),
      ...["new.txt", "parts"].map((name) => existsSync(`${outside.cwd}/${name}`)),
    ]).toEqual([PASS, false, false]);
  });

  test.each(["policy-lint.json", "policy-lint.baseline.json"])(
    "as %s stops each command, and is not quoted",
    async (name) => {
      const { repo, outside } = linked(name, "p.json");
      for (const command of ["", "review --base main", "baseline"])
        expect(await repo.run(command)).toEqual({
          status: 2,
          stdout: "",
          stderr: `policy-lint: ${name}: is a link that leads out of the repository\n`,
        });
      expect(outside.read("p.json")).toBe(PASS);
    },
  );
});

describe("a review through links", () => {
  const FILES = { "read/p.json": READ, "pass/p.json": PASS };
  const changed = async (files, links, change, paths = "") => {
    const repo = repository({ ...FILES, ...files });
    for (const [name, target] of Object.entries(links)) repo.link(name, target);
    repo.commit();
    repo.git("branch", "--force", "main");
    change(repo);
    return resultsOf(await repo.json(`review --base main ${paths}`));
  };
  const [LIVE, LINK] = [{ "live/main.tf": reads("iam/p.json") }, { "live/iam": "../read" }];
  const repoint = (repo) => repo.link("live/iam", "../pass");
  const edit = (repo) => repo.write({ "read/p.json": PASS });
  const swapped = (name) => [`gained ${name} iam:PassRole`, `lost ${name} ec2:DescribeVpcs`];

  test("sees a link that is pointed elsewhere, an edit behind it, and no change in a comment", async () => {
    expect(await changed(LIVE, LINK, repoint)).toEqual(swapped("aws_iam_policy.p"));
    expect(await changed(LIVE, LINK, edit, "live")).toEqual(swapped("aws_iam_policy.p"));
    expect(
      await changed(LIVE, LINK, (repo) => repo.write({ "live/main.tf": `${LIVE["live/main.tf"]}# Note.\n` })),
    ).toEqual([]);
  });

  test.each(["live/iam", "live/iam/p.json", "live/iam/*.json"])("sees both where the user names %s", async (path) => {
    expect(await changed({}, LINK, repoint, path)).toEqual(swapped("p"));
    expect(await changed({}, LINK, edit, path)).toEqual(swapped("p"));
  });

  test("tells an edit once, and is uncertain of a folder that nothing reads", async () => {
    expect(await changed({}, { ...LINK, loop: "." }, edit)).toEqual(swapped("p"));
    expect(await changed({}, LINK, repoint)).toEqual(["uncertain live/iam:1"]);
  });

  test("is not uncertain of a folder that has the same policies, and is of one that a glob may enter", async () => {
    expect(await changed({ "pass/p.json": READ }, LINK, repoint)).toEqual([]);
    expect(await changed({}, LINK, repoint, "l*/i*/p.json")).toEqual(["uncertain live/iam:1"]);
  });

  test("is uncertain of a link to an ignored file, and of a module outside that a named path calls", async () => {
    const built = (repo) => (repo.write({ "build/p.json": PASS }), repo.link("new.json", "build/p.json"));
    expect(await changed({ ".gitignore": "build\n" }, {}, built)).toEqual(["uncertain new.json:1"]);
    const moved = (repo) => repo.link("lib", "../two");
    expect(await changed({ "app/main.tf": calls("../lib") }, { lib: "../one" }, moved, "app")).toEqual([
      "uncertain lib:1",
    ]);
  });

  test("follows a chain of links, and skips one that dangles", async () => {
    const chain = { "x/p.json": "../middle/p.json", middle: "read" };
    expect(await changed({}, chain, (repo) => repo.link("middle", "pass"), "x")).toEqual(swapped("p"));
    expect(await changed({}, {}, (repo) => repo.link("gone.json", "nowhere"))).toEqual([]);
  });

  test("finds the caller whose file is a link, and takes `../` from a linked module's real folder", async () => {
    const files = {
      "m/a/main.tf": calls("../b"),
      "m/b/main.tf": reads("../../read/p.json"),
      "m/root.txt": calls("./a"),
    };
    const links = { "live/a": "../m/a", "live/main.tf": "../m/root.txt" };
    expect(await changed(files, links, edit, "live")).toEqual(swapped("module.m.module.m.aws_iam_policy.p"));
  });

  test("takes a path that starts at a link to the repository, and refuses one that is outside it", async () => {
    const [repo, elsewhere] = [repository(FILES), project({ "p.json": PASS })];
    elsewhere.link("repo", repo.cwd);
    edit(repo);
    expect(resultsOf(await repo.json(`review --base main ${elsewhere.cwd}/repo/read`))).toEqual(swapped("p"));
    expect(await repo.run(`review --base main ${elsewhere.cwd}/p.json`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("outside the repository"),
    });
  });
});

test("a folder that a link has replaced is not read through the link", async () => {
  const outside = project({ "p.json": PASS });
  const diff = await reviewed({ "iam/p.json": READ }, (repo) => repo.link("iam", outside.cwd));
  expect(resultsOf(diff).filter((each) => !each.startsWith("lost"))).toContain("uncertain iam:1");
  expect(JSON.stringify(diff)).not.toContain("private");
});
