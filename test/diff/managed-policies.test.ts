// AWS's managed policies in `diff`, `why`, `explain` and `merge`.
import { describe, expect, test } from "vitest";
import { hasChange } from "../../src/diff/changes.js";
import { betweenCommits, resultsOf } from "../helpers/changes.js";
import { aws, having } from "../helpers/managed.js";
import { project } from "../helpers/project.js";
import { role, template } from "../helpers/roles.js";
import { expectToFit } from "../helpers/schemas.js";
import { allow } from "../helpers/statements.js";

const OBJECTS = "arn:aws:s3:::reports/*";
const READ = [allow("s3:GetObject", OBJECTS)];
const BASIC = "service-role/AWSLambdaBasicExecutionRole";
const fileOf = (App) => ({ "t.json": template({ App }, { Parameters: { Arn: { Type: "String" } } }) });
const between = (old, now) => betweenCommits(fileOf(old), fileOf(now));

describe("diff", () => {
  test.each([
    [
      "a narrower policy",
      having(["AdministratorAccess"]),
      having(["AmazonS3ReadOnlyAccess"]),
      ["lost App AdministratorAccess"],
    ],
    [
      "a wider policy",
      having(["AmazonS3ReadOnlyAccess"]),
      having(["AmazonS3FullAccess"]),
      ["gained App AmazonS3FullAccess"],
    ],
    [
      "another policy",
      having(["AmazonS3FullAccess"]),
      having(["AmazonSQSFullAccess"]),
      ["gained App AmazonSQSFullAccess", "lost App AmazonS3FullAccess"],
    ],
    [
      "a statement in a policy's place",
      having(["AmazonS3FullAccess"]),
      having([], READ),
      ["lost App AmazonS3FullAccess", "narrowed App s3:GetObject"],
    ],
    [
      "a policy in a statement's place",
      having([], READ),
      having(["AmazonS3ReadOnlyAccess"]),
      ["gained App AmazonS3ReadOnlyAccess", "widened App s3:GetObject"],
    ],
    [
      "the same text, typed",
      having([BASIC]),
      having([], [allow(["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"])]),
      [],
    ],
    ["a statement that the policy covers", having(["ReadOnlyAccess"]), having(["ReadOnlyAccess"], READ), []],
    [
      "a statement that it does not",
      having(["AmazonSQSFullAccess"]),
      having(["AmazonSQSFullAccess"], READ),
      ["gained App s3:GetObject"],
    ],
    [
      "two policies that give the same",
      having([]),
      having([BASIC, "CloudWatchLogsFullAccess"]),
      ["gained App AWSLambdaBasicExecutionRole", "gained App CloudWatchLogsFullAccess"],
    ],
    [
      "a corrected path",
      having(["AWSLambdaBasicExecutionRole"]),
      having([BASIC]),
      ["gained App AWSLambdaBasicExecutionRole", "lost App AWSLambdaBasicExecutionRole"],
    ],
    [
      "a policy that the data lacks",
      having(["AdministratorAccess"]),
      having(["AmazonTeleporterAccess"]),
      ["gained App AmazonTeleporterAccess", "lost App AdministratorAccess"],
    ],
    [
      "another way to write the partition",
      having(["ReadOnlyAccess"]),
      role("lambda", [], { ManagedPolicyArns: [{ "Fn::Sub": aws("ReadOnlyAccess", "${AWS::Partition}") }] }),
      [],
    ],
  ])("%s", async (_, old, now, expected) => {
    expect(resultsOf(await between(old, now))).toEqual(expected);
  });

  test("detaching a policy that denies is a gain, and attaching one a loss", async () => {
    const [free, barred] = [having([], READ), having(["AWSDenyAll"], READ)];
    const directions = (diff) => ["gained", "lost"].filter((direction) => hasChange(diff, direction));
    expect([directions(await between(barred, free)), directions(await between(free, barred))]).toEqual([
      ["gained"],
      ["lost"],
    ]);
  });

  test("a policy that takes the place of a statement with an unknown resource is a gain", async () => {
    const old = having(
      [],
      [allow(["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"], { Ref: "Arn" })],
    );
    expect(hasChange(await between(old, having([BASIC])), "gained")).toBe(true);
    const { status } = await project({
      "a.json": fileOf(old)["t.json"],
      "b.json": fileOf(having([BASIC]))["t.json"],
    }).run("diff a.json b.json --fail-on-change gained");
    expect(status).toBe(1);
  });

  test.each([
    ["PowerUserAccess", "AmazonS3FullAccess", ["narrowed App boundary"]],
    ["AmazonS3FullAccess", "AdministratorAccess", ["widened App boundary"]],
    ["AmazonS3FullAccess", "AmazonSQSFullAccess", ["changed App boundary"]],
    ["AdministratorAccess", "AmazonTeleporterAccess", ["changed App boundary"]],
  ])("the boundary %s becomes %s", async (old, now, expected) => {
    const bounded = (name) => having([], READ, { PermissionsBoundary: aws(name) });
    expect(resultsOf(await between(bounded(old), bounded(now)))).toEqual(expected);
  });

  test("the report sums a policy up, with the date of the data", async () => {
    const repo = project({
      "a.json": template({ App: having(["AmazonSQSFullAccess"]) }),
      "b.json": template({ App: having(["AdministratorAccess"]) }),
    });
    const { stdout } = await repo.run("diff a.json b.json --format markdown");
    expect(stdout).toMatch(
      /`AdministratorAccess` attached in place of `AmazonSQSFullAccess`, which adds [\d,]+ actions under `\*`/,
    );
    expect(stdout).toMatch(/as of \d{4}-\d\d-\d\d/);
    expect(stdout.length).toBeLessThan(500);
    const json = await repo.json("diff a.json b.json");
    expectToFit("diff", json.stdout);
    expect(json.attachments[0].access.services).not.toContain("sqs");
  });
});

describe("why", () => {
  const ask = (App, action, resource) => {
    const denial = `User: arn:aws:sts::111122223333:assumed-role/app/s is not authorized to perform: ${action} on resource: ${resource}`;
    return project(fileOf({ ...App, Properties: { ...App.Properties, RoleName: "app" } }))
      .run(["why", denial, "t.json", "--format", "json"])
      .then(({ stdout }) => JSON.parse(stdout));
  };

  test.each([
    [["AmazonS3ReadOnlyAccess"], "s3:GetObject", "allowed"],
    [["AmazonS3ReadOnlyAccess"], "s3:PutObject", "implicit-deny"],
    [["AmazonS3FullAccess", "AWSDenyAll"], "s3:GetObject", "explicit-deny"],
    [["AmazonTeleporterAccess"], "s3:GetObject", "depends"],
  ])("with %j, %s is %s", async (names, action, decision) => {
    expect((await ask(having(names), action, "arn:aws:s3:::reports/may.csv")).decision).toBe(decision);
  });

  test("never advises an edit to AWS's text", async () => {
    const { additions, notes } = await ask(
      having([BASIC]),
      "logs:DescribeLogGroups",
      "arn:aws:logs:eu-west-1:111122223333:log-group::log-stream:",
    );
    expect(additions.map((each) => "statement" in each)).toEqual([true]);
    expect(notes.join()).toContain("as of");
  });
});

test("explain shows an attached policy, cuts a long one short, and names one that it cannot read", async () => {
  const repo = project(fileOf(having([BASIC, "ReadOnlyAccess", "AmazonTeleporterAccess"])));
  const { stdout, stderr } = await repo.run("explain t.json#App");
  expect(stdout).toMatch(/AWS's `AWSLambdaBasicExecutionRole` as of .*\n {2}`logs:CreateLogGroup`/);
  expect(stdout.split("\n").length).toBeLessThan(40);
  expect(stderr).toContain("AmazonTeleporterAccess");
  const { precedents } = await repo.json("explain logs:PutLogEvents --in t.json");
  expect(precedents.map(({ policy }) => policy)).toEqual(["App/AWSLambdaBasicExecutionRole"]);
});

test("merge takes in an attached policy, with the partition of its ARN", async () => {
  const App = role("lambda", READ, { ManagedPolicyArns: [aws("AWSLambdaExecute", "aws-cn")] });
  const { status, stdout } = await project(fileOf(App)).run("merge t.json#App");
  expect(status).toBe(0);
  expect(
    JSON.parse(stdout)
      .Statement.flatMap(({ Resource }) => Resource)
      .sort(),
  ).toEqual(["arn:aws-cn:logs:*:*:*", "arn:aws-cn:s3:::*", OBJECTS]);
});
