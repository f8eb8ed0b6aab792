import { expect, test } from "vitest";
import { github, TOKEN } from "../helpers/github.js";
import { allow, equals, policy, ROLE } from "../helpers/policies.js";
import { repository } from "../helpers/project.js";
import { cutOff } from "../helpers/server.js";

const PASS = allow("iam:PassRole", ROLE);
const GUARDED = allow("iam:PassRole", ROLE, equals("iam:PassedToService", "ec2.amazonaws.com"));

function change(before, after) {
  const repo = repository({ "keep.txt": "", ...before });
  repo.commit(after);
  return repo;
}

const isWrite = ({ method }) => method !== "GET";

test("posts one review, adds nothing on a second run, and marks what is fixed", async () => {
  const repo = change({}, { "a.json": policy(PASS, allow("ec2:DeleteVolume")) });
  const { post, reviews, comments, requests } = await github(repo);
  expect((await post()).status).toBe(1);
  expect(reviews).toMatchObject([{ commit: repo.git("rev-parse", "HEAD").trim() }]);
  expect(comments).toMatchObject([
    { path: "a.json", line: 6, body: expect.stringMatching(/iam:PassRole.*What to write.*list_iam/s) },
    { line: 11 },
  ]);
  await post();
  expect(requests.filter(isWrite)).toHaveLength(1);

  repo.commit({ "a.json": policy(GUARDED, allow("ec2:DeleteVolume"), allow("s3:Frobnicate")) });
  await post();
  expect(comments.map(({ body }) => body.includes("**Fixed:**"))).toEqual([true, false, false]);
  expect(reviews[0].body).toContain("s3:Frobnicate");
  expect(reviews.filter(({ body }) => body.includes("**policy-lint review:"))).toHaveLength(1);
});

test("a finding outside the diff, or in a file without a patch, goes in the summary", async () => {
  const far = { ...GUARDED, Resource: ["a", "b", "c", "d", "e"].map((name) => ROLE + name) };
  const repo = change(
    { "a.json": policy(far) },
    { "a.json": policy({ ...far, Condition: undefined }), "large.json": policy(allow("ec2:DeleteVolume")) },
  );
  const { post, reviews, comments } = await github(repo, {
    editFile: (file) => (file.filename === "large.json" ? { filename: file.filename } : file),
  });
  await post();
  expect(comments).toEqual([]);
  expect(reviews[0].body).toMatch(/#### \[`a\.json:6`\]\(http.*\/blob\/\w+\/a\.json#L6\).*#### \[`large\.json:6`/s);
});

test("offers the edit as a suggestion that repairs the finding", async () => {
  const repo = change(
    { "policy-lint.json": { fix: { passedToService: ["ec2.amazonaws.com"] } } },
    { "a.json": policy(PASS) },
  );
  const { post, comments } = await github(repo);
  await post();
  const [{ start_line: first, line, body }] = comments;
  const lines = repo
    .read("a.json")
    .split("\n")
    .toSpliced(first - 1, line - first + 1, /```suggestion\n(.*?)\n```/s.exec(body)[1]);
  expect(lines.join("\n")).toBe(policy(GUARDED));
});

test("offers an inferred edit as a suggestion, with what it rests on", async () => {
  const create = allow("lambda:CreateFunction", "arn:aws:lambda:*:111122223333:function:app");
  const { post, comments } = await github(change({}, { "a.json": policy(PASS, create) }));
  await post();
  expect(comments[0].body).toMatch(
    /```suggestion\n.*"lambda\.amazonaws\.com".*```\n\n\*\*Inferred:\*\* .*lambda:CreateFunction/s,
  );
});

test("a statement gets one comment, whose suggestion mends all its findings, and which follows them as they are fixed", async () => {
  const fix = { viaService: ["ec2.*.amazonaws.com"], tag: { team: "blue" } };
  const open = allow(["kms:CreateGrant", "kms:RevokeGrant"]);
  const repo = change({ "policy-lint.json": { fix } }, { "a.json": policy(open) });
  const { post, comments } = await github(repo);
  await post();
  expect(comments).toMatchObject([{ body: expect.stringMatching(/\*\*Error:.*\*\*Warning:.*```suggestion/s) }]);
  const [{ start_line: first, line, body }] = comments;
  const lines = repo.read("a.json").split("\n");
  const mended = lines.toSpliced(first - 1, line - first + 1, /```suggestion\n(.*?)\n```/s.exec(body)[1]).join("\n");

  repo.commit({ "a.json": policy({ ...open, Condition: equals("aws:ResourceTag/team", "blue") }) });
  await post();
  expect(comments).toMatchObject([{ body: expect.stringMatching(/^<!-- policy-lint:finding \w+ -->\s+\*\*Error:/) }]);
  expect(comments[0].body).not.toContain("**Warning:");

  repo.commit({ "a.json": mended });
  expect((await post()).status).toBe(0);
  expect(comments).toMatchObject([{ body: expect.stringContaining("**Fixed:**") }]);
});

test("after a 422, everything goes in the summary", async () => {
  const repo = change({}, { "a.json": policy(PASS) });
  const { post, reviews } = await github(repo, {
    intercept: ({ body }) => body.comments?.length > 0 && { status: 422, body: { message: "No" } },
  });
  expect((await post()).status).toBe(1);
  expect(reviews).toMatchObject([{ body: expect.stringContaining("What to write") }]);
});

test("with a read-only token, falls back to annotations and the job summary", async () => {
  const repo = change({}, { "a.json": policy(PASS) });
  const { post } = await github(repo, {
    intercept: (request) =>
      isWrite(request) && { status: 403, body: { message: "Resource not accessible by integration" } },
  });
  expect(await post({ GITHUB_STEP_SUMMARY: `${repo.cwd}/summary.md` })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("\n::error file=a.json"),
  });
  expect(repo.read("summary.md")).toContain("iam:PassRole");
});

test.each([403, 429])("waits out a rate limit that comes as %i", async (status) => {
  let limits = 1;
  const intercept = (request) =>
    isWrite(request) && limits-- > 0 && { status, headers: { "retry-after": "1" }, body: { message: "Slow down" } };
  const { post, reviews, requests } = await github(change({}, { "a.json": policy(PASS) }), { intercept });
  expect((await post()).stderr).toBe("");
  const [refused, accepted] = requests.filter(isWrite);
  expect(accepted.at - refused.at).toBeGreaterThanOrEqual(950);
  expect(reviews).toHaveLength(1);
});

test("pages through more than 100 files, and keeps within the limits", async () => {
  const files = Array.from({ length: 130 }, (_, index) => [
    `p${100 + index}.json`,
    policy({
      Sid: `S${index}`.padEnd(250, "x"),
      ...(index < 129 ? allow("ec2:DeleteVolume", `arn:aws:ec2:*:${111122223000 + index}:volume/*`) : PASS),
    }),
  ]);
  const { post, reviews, comments } = await github(change({}, Object.fromEntries(files)));
  await post();
  await post();
  expect([reviews.length, comments.length, comments[0].path]).toEqual([1, 30, "p229.json"]);
  expect(reviews[0].body).toContain("did not fit");
});

test("in Actions, finds the pull request and reviews its own last commit", async () => {
  const repo = change({}, { "a.json": policy(PASS) });
  const head = repo.git("rev-parse", "HEAD").trim();
  repo.commit({ "a.json": `\n\n${policy(PASS)}` });
  repo.write({ "event.txt": { pull_request: { number: 7, head: { sha: head } } } });
  const { env, reviews, comments } = await github(repo);
  await repo.run("review --base main --post", {
    env: { ...env, GITHUB_REPOSITORY: "acme/infra", GITHUB_EVENT_PATH: `${repo.cwd}/event.txt` },
  });
  expect([reviews[0].commit, comments[0].line]).toEqual([head, 6]);
});

test("says nothing on a change that touches no policy, and never prints the token", async () => {
  const { post, requests } = await github(change({}, { "README.md": "Hello" }));
  expect((await post()).status).toBe(0);
  expect(requests.filter(isWrite)).toEqual([]);
  const { status, stdout, stderr } = await post({ GITHUB_TOKEN: `${TOKEN}-expired` });
  expect([status, stderr]).toEqual([2, expect.stringContaining("Check GITHUB_TOKEN")]);
  expect(stdout + stderr).not.toContain(TOKEN);
});

test("a last commit that was not fetched is exit 2, and GitHub is not called", async () => {
  const repo = change({}, { "event.txt": { pull_request: { number: 7, head: { sha: "a".repeat(40) } } } });
  const { post, requests } = await github(repo);
  expect(await post({ GITHUB_EVENT_PATH: `${repo.cwd}/event.txt` })).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(`git fetch origin ${"a".repeat(40)}`),
  });
  expect(requests).toEqual([]);
});

test("without an event, a checkout of another commit marks nothing as fixed", async () => {
  const repo = change({}, { "a.json": policy(PASS) });
  let files;
  const { post, requests } = await github(repo, {
    editFile: (file) => (files = [file])[0],
    intercept: ({ url }) => url.pathname.endsWith("files") && files && { body: files },
  });
  await post();
  repo.git("switch", "--quiet", "main");
  expect(await post()).toMatchObject({ status: 2, stderr: expect.stringContaining("git fetch origin pull/7/head") });
  expect(requests.filter(isWrite)).toHaveLength(1);
});

test("a run of one rule marks no other's comment as fixed", async () => {
  const repo = change({}, { "a.json": policy(PASS) });
  const { post, comments, env } = await github(repo);
  await post();
  await repo.run("review --base main --post --repo acme/infra --pr 7 --rule unknown-action", { env });
  expect(comments.map(({ body }) => body.includes("**Fixed:**"))).toEqual([false]);
});

test("an incomplete review changes nothing on the pull request", async () => {
  const repo = change({}, { "a.json": policy(PASS) });
  const { post, requests } = await github(repo);
  await post();
  repo.commit({ "a.json": policy(GUARDED, allow("ec2:DeleteVolume")), "b.json": "\0" });
  expect(await post()).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("ec2:DeleteVolume"),
    stderr: expect.stringMatching(/b\.json.*nothing was posted/s),
  });
  expect(requests.filter(isWrite)).toHaveLength(1);
});

test.each([
  ["files", "cut off", cutOff, "cut off"],
  ["comments", "empty", { body: "" }, "malformed"],
  ["reviews", "null", { body: "null" }, "malformed"],
  ["reviews", "half a list", { body: '[{"id":' }, "malformed"],
  ["files", "a web page", { headers: { "content-type": "text/html" }, body: "<html>" }, "malformed"],
  ["comments", "an object", { body: { message: "Hello" } }, "malformed"],
  ["comments", "a list of other things", { body: [null, {}] }, "malformed"],
  ["files", "a 204", { status: 204 }, "malformed"],
  ["reviews", "a 409", { status: 409, body: { message: "Conflict" } }, "HTTP 409"],
  ["reviews", "a reset", (response) => response.socket.resetAndDestroy(), "the connection was reset"],
])("a second page of %s that is %s is a failure", async (list, _, reply, cause) => {
  const { post, requests } = await github(change({}, { "a.json": policy(PASS) }), {
    intercept: ({ url, method }) =>
      method === "GET" &&
      url.pathname.endsWith(list) &&
      (url.searchParams.has("page") ? reply : { body: [], headers: { link: `<${url}&page=2>; rel="next"` } }),
  });
  expect(await post()).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(requests.filter(isWrite)).toEqual([]);
});

test("a list that was cut off once is asked for again", async () => {
  let cuts = 1;
  const { post, reviews } = await github(change({}, { "a.json": policy(PASS) }), {
    intercept: () => cuts-- > 0 && cutOff,
  });
  expect([(await post()).status, reviews.length]).toEqual([1, 1]);
});
