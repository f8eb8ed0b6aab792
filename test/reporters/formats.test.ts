import { symlinkSync } from "node:fs";
import { marked } from "marked";
import { expect, test } from "vitest";
import { allow, policy } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";

const ATTACK = "x` @someone <img src=x> | a\\|b [a](b)\n::error::no\r\x1b[2J ##[error] ```";
const HOSTILE = policy({
  Sid: ATTACK,
  ...allow(["iam:PassRole", `s3:${ATTACK}`], ["*", ATTACK], { StringEquals: { [`s3:${ATTACK}`]: `${ATTACK}*` } }),
});
const NAME = `${ATTACK}.json`;

function expectInert(output, format) {
  // eslint-disable-next-line no-control-regex
  expect(output).not.toMatch(/[\x00-\x09\x0b-\x1f]|##\[/);
  expect(
    output
      .split("\n")
      .filter(
        (line) => /^\s*::/.test(line) && !(format === "github" && /^::(error|warning|notice) (file|title)=/.test(line)),
      ),
  ).toEqual([]);
  if (format !== "markdown") return;
  const html = marked.parse(output, { gfm: true });
  expect(html).toContain("@someone");
  expect(html.replace(/<code[^>]*>.*?<\/code>/gs, "")).not.toMatch(/someone|img|href="b"/);
}

test.each(["text", "json", "markdown", "sarif", "github", "gitlab"])(
  "text from a policy stays text in %s",
  async (format) => {
    const repo = repository({ "other.txt": "" });
    repo.commit({ [NAME]: HOSTILE });
    for (const command of ["--verbose", "review --base main"]) {
      const { status, stdout } = await repo.run(`${command} --format ${format}`);
      expect(status).toBe(1);
      expectInert(stdout, format);
    }
  },
);

test.each(["text", "markdown"])("and in the %s of explain, diff and why", async (format) => {
  const { run } = project({
    [NAME]: HOSTILE,
    "old.json": policy(allow("s3:ListBucket")),
    "denial.txt": "is not authorized to perform: iam:PassRole on resource: *",
  });
  for (const args of [
    ["explain", NAME],
    ["diff", "old.json", NAME],
    ["why", "denial.txt", NAME],
  ])
    expectInert((await run([...args, "--format", format])).stdout, format);
});

const report = async (format) =>
  (await project({ "my dir/a,b.json": policy(allow("iam:PassRole"), allow("iam:GetRole")) }).run(`--format ${format}`))
    .stdout;

test("github escapes its properties", async () => {
  expect(await report("github")).toMatch(
    /^::error file=my dir\/a%2Cb.json,line=6,endLine=6,col=17,endColumn=31,title=passrole-service::`iam:PassRole`.*%0Ahttps:.*\nChecked/,
  );
});

test("gitlab has what code quality needs, and only counts info", async () => {
  expect(JSON.parse(await report("gitlab"))).toMatchObject([
    {
      check_name: "passrole-service",
      severity: "critical",
      fingerprint: expect.any(String),
      location: { path: "my dir/a,b.json", lines: { begin: 6 } },
    },
  ]);
});

test("sarif has what code scanning needs", async () => {
  const [{ tool, results }] = JSON.parse(await report("sarif")).runs;
  expect(tool.driver.rules).toMatchObject([
    { id: "passrole-service", help: { markdown: expect.stringContaining("## Right") } },
  ]);
  expect(results).toMatchObject([
    {
      ruleIndex: 0,
      level: "error",
      partialFingerprints: { "policyLintFingerprint/v1": expect.any(String) },
      locations: [
        {
          physicalLocation: {
            artifactLocation: { uri: "my%20dir/a%2Cb.json" },
            region: { startLine: 6, startColumn: 17, endColumn: 31 },
          },
        },
      ],
    },
  ]);
});

test("sarif doubles the braces in a message, which would be placeholders", async () => {
  const { stdout } = await project({ "a.json": policy(allow("s3:GetObject", "bucket-{0}")) }).run("--format sarif");
  expect(JSON.parse(stdout).runs[0].results[0].message.text).toContain("bucket-{{0}}");
});

test("sarif leaves the line hash to the uploader", async () => {
  expect(await report("sarif")).not.toContain("primaryLocationLineHash");
});

test.each([
  ["github", (text) => /^::error file=([^,]+)/m.exec(text)[1]],
  ["gitlab", (text) => JSON.parse(text)[0].location.path],
  ["sarif", (text) => JSON.parse(text).runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri],
])("%s names a file from the repository's root, wherever it is run", async (format, pathIn) => {
  const [repo, elsewhere] = [repository({ "docs/keep.txt": "" }), project()];
  repo.commit({ "infra/iam/a.json": policy(allow("iam:PassRole")) });
  symlinkSync(`${repo.cwd}/infra`, `${elsewhere.cwd}/link`);
  const runs = [
    await repo.run(`--format ${format}`, { from: "infra" }),
    await repo.run(`../infra --format ${format}`, { from: "docs" }),
    await repo.run(`review --base main --format ${format}`, { from: "infra/iam" }),
    await elsewhere.run(`${repo.cwd}/infra/iam/a.json --format ${format}`),
    await elsewhere.run(`link/iam --format ${format}`),
  ];
  expect(runs.map(({ stdout }) => pathIn(stdout))).toEqual(runs.map(() => "infra/iam/a.json"));
});

test("and with the fingerprint that json gives there", async () => {
  const repo = repository({ "infra/a.json": policy(allow("iam:PassRole")) });
  const [{ file, fingerprint }] = (await repo.json("", { from: "infra" })).findings;
  expect(file).toBe("a.json");
  for (const format of ["gitlab", "sarif"])
    expect((await repo.run(`--format ${format}`, { from: "infra" })).stdout).toContain(fingerprint);
});
