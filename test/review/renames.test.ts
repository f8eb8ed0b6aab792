import { describe, expect, test } from "vitest";
import { resultsOf } from "../helpers/changes.js";
import { repository } from "../helpers/project.js";

/** What a review reports once `now` has replaced `old`: its changes in access, and its new and fixed findings. */
async function review(old, now, { isCommitted = true } = {}) {
  const repo = repository(old);
  repo.remove(...Object.keys(old));
  if (isCommitted) repo.commit(now);
  else repo.write(now);
  const report = await repo.json("review --base main");
  const rules = (findings, word) => findings.map(({ rule }) => `${word} ${rule}`);
  return {
    ...report,
    results: [...resultsOf(report), ...rules(report.findings, "new"), ...rules(report.fixed, "fixed")],
  };
}

const edit = (files, ...edits) =>
  Object.fromEntries(
    Object.entries(files).map(([name, text]) => [name, edits.reduce((own, [a, b]) => own.replaceAll(a, b), text)]),
  );
const resultsAfter = async (files, ...edits) => (await review(files, edit(files, ...edits))).results;

const SAM = {
  "template.yaml": `Transform: AWS::Serverless-2016-10-31
Resources:
  Uploads: {Type: AWS::S3::Bucket}
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Handler: work.run
      CodeUri: src/
      Tracing: Active
      Events: {Get: {Type: Api, Properties: {Path: /, Method: get}}}
      Policies:
        - Statement:
            - {Effect: Allow, Action: ["iam:PassRole"], Resource: "*"}
            - {Effect: Allow, Action: ["s3:GetObject"], Resource: !Sub "\${Uploads.Arn}/*"}
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Definition: {StartAt: A, States: {A: {Type: Task, Resource: !GetAtt Worker.Arn, End: true}}}
      Policies:
        - LambdaInvokePolicy: {FunctionName: !Ref Worker}
        - Statement: [{Effect: Allow, Action: "lambda:*", Resource: !GetAtt Worker.Arn}]
  Runner:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: inline
          PolicyDocument: {Statement: [{Effect: Allow, Action: ["kms:CreateGrant"], Resource: "*"}]}
  Plain:
    Type: AWS::Lambda::Function
    Properties: {Handler: plain.run, Role: !GetAtt Runner.Arn}
  Extra:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [!Ref Runner]
      PolicyDocument: {Statement: [{Effect: Allow, Action: "ec2:*", Resource: "*"}]}
  Open:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: first
      PolicyDocument: {Statement: [{Effect: Allow, Principal: "*", Action: "s3:GetObject", Resource: "*"}]}
`,
};

describe("in a template", () => {
  test.each(["Worker", "Flow", "Runner", "Plain", "Extra", "Open", "inline"])(
    "renaming %s is no change",
    async (id) => {
      expect(await resultsAfter(SAM, [id, `${id}Two`])).toEqual([]);
    },
  );

  test("renaming all at once is no change", async () => {
    const edits = ["Worker", "Flow", "Runner", "Plain", "Extra", "Open"].map((id) => [id, `New${id}`]);
    expect(await resultsAfter(SAM, ...edits)).toEqual([]);
  });

  test.each([
    ["Worker", '"s3:GetObject"]', "s3:DeleteObject"],
    ["Runner", '"kms:CreateGrant"]', "kms:ListKeys"],
  ])("renaming %s with a wider grant gives only that grant", async (id, list, action) => {
    const results = await resultsAfter(SAM, [id, "Job"], [list, `"${action}", ${list}`]);
    expect(results).toEqual([`gained Job ${action}`]);
  });

  test.each([
    ["a bucket whose name is generated", ["Uploads", "Files"]],
    ["a policy that goes on another bucket", ["Open", "Public"], ["Bucket: first", "Bucket: second"]],
  ])("renaming %s is reported", async (_, ...edits) => {
    expect(resultsOf(await review(SAM, edit(SAM, ...edits)))).not.toEqual([]);
  });

  test("a role of another environment is another role", async () => {
    const { results } = await review(edit(SAM, ["Runner", "DevRole"]), edit(SAM, ["Runner", "ProdRole"]));
    expect(results).toContain("gained ProdRole many");
  });

  test("a move to another folder is no change, though the file is untracked and rewritten", async () => {
    const text = `${"# About this stack.\n".repeat(200)}Description: Jobs\n${SAM["template.yaml"]}`;
    expect((await review(SAM, { "infra/jobs.yml": text }, { isCommitted: false })).results).toEqual([]);
  });
});

const trust = `jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }] })`;
const ROLE = `resource "aws_iam_role" "worker" {
  name               = "jobs-role"
  assume_role_policy = ${trust}
}
`;
const POLICY = `data "aws_iam_policy_document" "rights" {
  statement {
    actions   = ["iam:PassRole"]
    resources = ["*"]
  }
  statement {
    actions   = ["s3:GetObject"]
    resources = ["\${aws_s3_bucket.store.arn}/*"]
  }
}
resource "aws_iam_role_policy" "grants" {
  role   = aws_iam_role.worker.id
  policy = data.aws_iam_policy_document.rights.json
}
resource "aws_s3_bucket" "store" {
  bucket = "jobs-data"
}
`;
const REST = `resource "aws_lambda_function" "resize" {
  function_name = "jobs-fn"
  handler       = "index.run"
  role          = aws_iam_role.worker.arn
}
resource "aws_lambda_permission" "called" {
  function_name = aws_lambda_function.resize.function_name
  action        = "lambda:InvokeFunction"
  principal     = "s3.amazonaws.com"
}
resource "aws_kms_grant" "lent" {
  key_id            = "abc"
  grantee_principal = aws_iam_role.worker.arn
  operations        = ["Decrypt"]
}
module "inbox" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.0.0"
  name    = "first-queue"
}
resource "aws_iam_policy" "sender" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sqs:*", Resource = module.inbox.queue_arn }] })
}
`;
const MODULE = { "app/main.tf": ROLE + POLICY + REST };
const CALLED = { ...MODULE, "live/main.tf": 'module "jobs_call" {\n  source = "../app"\n}\n' };

describe("in Terraform", () => {
  const NAMES = ["worker", "rights", "grants", "store", "resize", "called", "lent", "inbox", "sender", "jobs_call"];
  test.each(NAMES)("renaming %s is no change", async (name) => {
    expect(await resultsAfter(CALLED, [name, `${name}_two`])).toEqual([]);
  });

  test("renaming all at once is no change", async () => {
    expect(await resultsAfter(CALLED, ...NAMES.map((name) => [name, `new_${name}`]))).toEqual([]);
  });

  test("a moved block is followed for findings too", async () => {
    const now = edit(CALLED, ["jobs_call", "other"], ["sender", "writer"]);
    now["live/moved.tf"] = "moved {\n  from = module.jobs_call\n  to   = module.other\n}\n";
    now["app/moved.tf"] = "moved {\n  from = aws_iam_policy.sender\n  to   = aws_iam_policy.writer\n}\n";
    expect((await review(CALLED, now)).results).toEqual([]);
  });

  test("new names in AWS are followed in policies, and are uncertain only for a grant that is no policy", async () => {
    const edits = [
      ["resize", "crop"],
      ["jobs-fn", "crop-fn"],
      ["worker", "cropper"],
      ["jobs-role", "crop-role"],
    ];
    const { results, notes } = await review(MODULE, edit(MODULE, ...edits));
    // The KMS grant is for the role by its ARN, which has the new name.
    expect(results).toEqual(["uncertain app/main.tf:2"]);
    expect(notes.join()).toContain("from `jobs-fn` to `crop-fn`");
  });

  test.each([
    ["a bucket's name", ["store", "kept"], ["jobs-data", "payroll"]],
    ["a queue's name", ["inbox", "outbox"], ["first-queue", "second-queue"]],
    ["a module's version", ["inbox", "outbox"], ["4.0.0", "5.0.0"]],
    ["a grant's operations", ["lent", "given"], ['"Decrypt"', '"Sign"']],
  ])("a rename does not hide a change of %s", async (_, ...edits) => {
    expect(resultsOf(await review(MODULE, edit(MODULE, ...edits)))).not.toEqual([]);
  });

  test("a function whose code is a stand-in that others share is not taken for a removed one", async () => {
    const other = 'resource "aws_lambda_function" "other" {\n  function_name = "o"\n  handler = "index.run"\n}\n';
    const files = { "app/main.tf": MODULE["app/main.tf"] + other };
    const results = await resultsAfter(files, ["resize", "crop"], ["jobs-fn", "crop-fn"]);
    expect(results).toContain("gained aws_lambda_function.crop/permissions lambda:InvokeFunction");
  });

  const split = (folder) => ({
    [`${folder}/role.tf`]: `${"# The role.\n".repeat(50)}${ROLE}`,
    [`${folder}/policy.tf`]: `${"# The policy.\n".repeat(99)}${POLICY}`,
    [`${folder}/rest.tf`]: `${"# The rest.\n".repeat(200)}${REST}`,
  });

  test("splitting a module's file is no change", async () => {
    expect((await review(MODULE, split("app"))).results).toEqual([]);
  });

  test.each([true, false])("a module that is split and moved is no change (committed: %s)", async (isCommitted) => {
    const now = { ...edit(CALLED, ["../app", "../modules/jobs"]), ...split("modules/jobs") };
    delete now["app/main.tf"];
    expect((await review(CALLED, now, { isCommitted })).results).toEqual([]);
  });

  test("a move with a wider grant gives only that grant", async () => {
    const now = edit(split("jobs"), ['"s3:GetObject"', '"s3:GetObject", "s3:PutObject"']);
    expect((await review(MODULE, now)).results).toEqual(["gained aws_iam_role.worker s3:PutObject"]);
  });

  test.each([
    ["to another environment", { "dev/main.tf": ROLE + POLICY }, split("prod")],
    ["into a module that existed", { ...MODULE, "base/vpc.tf": "" }, { ...split("base"), "base/vpc.tf": "" }],
    ["that changes every name", MODULE, edit(split("billing"), ["jobs-", "billing-"])],
  ])("a move %s is a gain", async (_, old, now) => {
    expect((await review(old, now)).results).toContain("gained aws_iam_role.worker s3:GetObject");
  });
});

test.each([
  ["with", "moved {\n  from = aws_iam_role.admin\n  to   = module.roles.aws_iam_role.admin\n}\n"],
  ["without", ""],
])("a role that moves into a new child module %s a moved block takes its findings along", async (_, moved) => {
  const admin = ROLE.replace('"worker"', '"admin"').replace(
    /\}\n$/,
    '  managed_policy_arns = ["arn:aws:iam::aws:policy/AdministratorAccess"]\n}\n',
  );
  const queue = 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs"\n}\n';
  const now = { "main.tf": `${queue}module "roles" {\n  source = "./roles"\n}\n${moved}`, "roles/main.tf": admin };
  const { results, existing } = await review({ "main.tf": queue + admin }, now);
  expect([results, existing]).toEqual([[], 1]);
});
