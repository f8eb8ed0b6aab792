import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { runner } from "../helpers/action.js";
import { github, TOKEN } from "../helpers/github.js";
import { allow, policy, ROLE } from "../helpers/policies.js";
import { repository } from "../helpers/project.js";

/** Two changes, of which the first is ahead in the merge queue. */
async function setUp() {
  const repo = repository({ "keep.txt": "" });
  repo.git("update-ref", "refs/remotes/origin/main", "main");
  const [first, head] = [
    { "ahead.json": policy(allow("ec2:DeleteVolume")) },
    { "my dir/a.json": policy(allow("iam:PassRole", ROLE)) },
  ].map((files) => {
    repo.commit(files);
    return repo.git("rev-parse", "HEAD").trim();
  });
  const [server, { job, write }] = [await github(repo), runner()];
  const events = {
    pull_request: { pull_request: { number: 7, head: { sha: head } } },
    merge_group: { merge_group: { base_sha: first, head_sha: head, base_ref: "refs/heads/main" } },
    push: {},
  };
  const run = (name, inputs, event = events[name.replace("_target", "")]) =>
    job(repo, {
      name,
      event: { repository: { default_branch: "main" }, ...event },
      baseRef: event.pull_request ? "main" : "",
      token: TOKEN,
      inputs,
      env: { GITHUB_API_URL: server.env.GITHUB_API_URL },
    });
  return { ...server, repo, run, write };
}

const annotated = ({ stdout }) => [...stdout.matchAll(/^::\w+ file=([^,]+)/gm)].map(([, file]) => file).sort();

test("the example workflow runs on pull requests and in a merge queue", () => {
  expect(parse(readFileSync("docs/examples/policy-lint.yml", "utf8")).on).toEqual(["pull_request", "merge_group"]);
});

test("pull_request posts a review of the paths given", async () => {
  const { run, comments } = await setUp();
  expect(await run("pull_request", { paths: "my dir\n" })).toMatchObject({ status: 1, stderr: "", summary: "" });
  expect(comments).toMatchObject([{ path: "my dir/a.json" }]);
});

test.each([{}, { post: "true" }])(
  "merge_group reviews its own change alone, and posts nothing, with %o",
  async (inputs) => {
    const { run, requests } = await setUp();
    const result = await run("merge_group", inputs);
    expect([result.status, annotated(result), requests]).toEqual([1, ["my dir/a.json"], []]);
    expect(result.summary.match(/policy-lint review:|ec2:DeleteVolume/g)).toEqual(["policy-lint review:"]);
    expect(result.summary).toContain("iam:PassRole");
  },
);

test("push compares with the default branch", async () => {
  const { run } = await setUp();
  const result = await run("push", { "fail-on": "never" });
  expect([result.status, annotated(result)]).toEqual([0, ["ahead.json", "my dir/a.json"]]);
});

test.each(["true", "false"])("pull_request_target needs the last commit, and reads it, with post: %s", async (post) => {
  const { run, repo } = await setUp();
  repo.git("switch", "--quiet", "main");
  const absent = { pull_request: { number: 7, head: { sha: "a".repeat(40) } } };
  expect(await run("pull_request_target", { post }, absent)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("was not fetched"),
    summary: "",
  });
  expect(await run("pull_request_target", { post })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("iam:PassRole"),
  });
});

test("builds once, even in a job that fails, and again when a source changes", async () => {
  const { run, write } = await setUp();
  const built = { status: 1, npm: ["ci", "run", "prune"] };
  expect(await run("merge_group")).toMatchObject(built);
  expect(await run("merge_group")).toMatchObject({ status: 1, stderr: "", npm: [] });
  write({ "action/src/index.ts": "export {};" });
  expect(await run("merge_group")).toMatchObject(built);
});
