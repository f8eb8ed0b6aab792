import { describe, expect, test } from "vitest";
import { documentOf, encoded, resource } from "../helpers/deployments.js";
import { project } from "../helpers/project.js";
import { role, template } from "../helpers/roles.js";
import { expectToFit } from "../helpers/schemas.js";
import { allow, arnOf, asking, decisionsIn, deny, OURS, OWN_ACCOUNT, THEIRS, trust, who } from "./ask.js";

const stack = (Resources, more) => ({ "stack.json": template(Resources, more) });
const managed = (name) => ({ ManagedPolicyArns: [`arn:aws:iam::aws:policy/${name}`] });
const bucket = (BucketName) => ({ Type: "AWS::S3::Bucket", Properties: { BucketName } });
const bucketPolicy = (Ref, ...statements) => ({
  Type: "AWS::S3::BucketPolicy",
  Properties: { Bucket: { Ref }, PolicyDocument: documentOf(...statements) },
});
const objectsOf = (id) => ({ "Fn::Sub": `\${${id}.Arn}/*` });
const reading = (name) =>
  role("ec2", [allow("s3:GetObject", typeof name === "string" ? `arn:aws:s3:::${name}` : name)]);
const READ = { action: "s3:GetObject", resource: "arn:aws:s3:::wages/*" };

describe("who is allowed", () => {
  test("a pattern is allowed if some request in it is, and left out only if none is", () => {
    const secrets = "arn:aws:s3:::wages/secret/*";
    const { answers } = asking(
      stack({
        Part: reading("wa*/2026/*"),
        Other: reading("site/*"),
        Undone: role("ec2", [allow("s3:Get*", secrets), deny("s3:*", secrets)]),
        Most: role("ec2", [allow("s3:Get*"), deny("s3:*", secrets)]),
      }),
    )(READ);
    expect(answers.map(({ holder, decision }) => [holder, decision])).toEqual([
      ["Part", "allowed"],
      ["Most", "allowed"],
    ]);
    expect(answers[0].resources).toContain("arn:aws:s3:::wages/2026/*");
  });

  test("a condition leaves it open until `context` gives the key, but an ordinary request uses TLS", () => {
    const ask = asking(
      stack({
        Office: role("ec2", [
          allow("s3:GetObject", "*", { Condition: { IpAddress: { "aws:SourceIp": "192.0.2.0/24" } } }),
        ]),
        Plain: reading("wages/*"),
        Wages: bucket("wages"),
        OnlyTls: bucketPolicy(
          "Wages",
          deny("s3:*", objectsOf("Wages"), { Principal: "*", Condition: { Bool: { "aws:SecureTransport": "false" } } }),
        ),
      }),
    );
    const { answers } = ask(READ);
    expect(decisionsIn({ answers })).toEqual({ Plain: "allowed", Office: "depends" });
    expect(answers[1].causes.map(({ reason }) => reason)).toEqual(["the request's `aws:SourceIp`"]);
    expect(answers[1].statements[0].conditions).toEqual({ IpAddress: { "aws:SourceIp": ["192.0.2.0/24"] } });
    expect(decisionsIn(ask({ ...READ, context: { "aws:SourceIp": ["192.0.2.7"] } })).Office).toBe("allowed");
    expect(decisionsIn(ask({ ...READ, context: { "aws:SourceIp": ["10.0.0.1"] } }))).toEqual({ Plain: "allowed" });
    expect(ask({ ...READ, context: { "aws:securetransport": ["false"] } }).answers).toEqual([]);
  });

  test("a boundary and an SCP limit", () => {
    const Limit = {
      Type: "AWS::IAM::ManagedPolicy",
      Properties: { PolicyDocument: documentOf(allow("s3:*", "arn:aws:s3:::site/*")) },
    };
    const files = stack({
      Limit,
      Bound: role("ec2", [allow("s3:*")], { PermissionsBoundary: { Ref: "Limit" } }),
      Free: reading("*"),
    });
    expect(who(files, READ)).toEqual({ Free: "allowed" });
    const guarded = {
      ...files,
      "scp.json": documentOf(deny("s3:GetObject")),
      "policy-lint.json": { kinds: { "scp.json": "scp" } },
    };
    expect(who(guarded, READ)).toEqual({});
  });

  test("a key lets in only whom its policy does", () => {
    const key = (Principal) => ({
      Type: "AWS::KMS::Key",
      Properties: { KeyPolicy: documentOf(allow("kms:*", "*", { Principal })) },
    });
    const ask = asking(
      stack({
        Wide: role("ec2", [allow("kms:Decrypt")]),
        Named: role("ec2"),
        Open: key(OWN_ACCOUNT),
        Closed: key({ AWS: arnOf("Named") }),
      }),
    );
    expect(decisionsIn(ask({ action: "kms:Decrypt", resource: "Open" }))).toEqual({ Wide: "allowed" });
    expect(decisionsIn(ask({ action: "kms:Decrypt", resource: "Closed" }))).toEqual({ Named: "allowed" });
    expect(decisionsIn(ask({ action: "kms:Decrypt" }))).toEqual({ Wide: "allowed", Named: "allowed" });
  });

  test("each outside principal is listed for the statements that name it", () => {
    const to = (Principal, action, more) => allow(action, objectsOf("Wages"), { Principal, ...more });
    const files = stack({
      Wages: bucket("wages"),
      Sharing: bucketPolicy(
        "Wages",
        to(OWN_ACCOUNT, "s3:*"),
        to({ AWS: THEIRS }, "s3:GetObject"),
        to({ AWS: "arn:aws:iam::777788889999:role/writer" }, "s3:PutObject"),
        to({ Service: "cloudfront.amazonaws.com" }, "s3:GetObject"),
        to("*", "s3:GetObject", { Condition: { StringEquals: { "aws:PrincipalOrgID": "o-a1b2c3d4e5" } } }),
      ),
    });
    expect(who(files, READ)).toMatchObject({
      [THEIRS]: "allowed",
      "cloudfront.amazonaws.com": "allowed",
      "*": "depends",
    });
    expect(Object.keys(who(files, { ...READ, action: "s3:DeleteObject" }))).toEqual([]);
  });

  test("a policy that nothing holds is a holder of its own, in the partition that it names", () =>
    expect(
      who({ "gov.json": documentOf(allow("s3:GetObject", "arn:aws-us-gov:s3:::wages/*")) }, { action: "s3:GetObject" }),
    ).toEqual({ gov: "allowed" }));

  test("an ARN's partition and account are taken to be the deployment's", () => {
    const queues = { "Fn::Sub": "arn:${AWS::Partition}:sqs:*:${AWS::AccountId}:jobs" };
    const files = stack({
      Own: role("ec2", [allow("sqs:*", queues)]),
      Commercial: role("ec2", [allow("sqs:*", "arn:aws:sqs:*:*:jobs")]),
    });
    const asked = { action: "sqs:SendMessage", resource: `arn:aws-cn:sqs:cn-north-1:${OURS}:jobs` };
    expect(who(files, asked)).toEqual({ Own: "allowed" });
    expect(who(files, asked, { vars: [`AWS::AccountId=${THEIRS}`] })).toEqual({});
  });

  test("with only a resource, the answer names the actions", () => {
    const { answers } = asking(
      stack({
        Wages: bucket("wages"),
        Kim: role("ec2", [allow(["s3:Get*", "s3:DeleteBucket", "sqs:*"], arnOf("Wages"))]),
      }),
    )({ resource: "Wages" });
    expect(answers[0].actions[0]).toBe("s3:DeleteBucket");
    expect(answers[0].actions).toContain("s3:GetBucketPolicy");
    expect(answers[0].actions).not.toContain("s3:GetObject");
  });

  test("a resource's policy can tell apart actions that the holder's treats alike", () => {
    const Guard = bucketPolicy("Wages", deny("s3:GetObject", objectsOf("Wages"), { Principal: "*" }));
    const [{ actions }] = asking(stack({ Wages: bucket("wages"), Guard, Kim: role("ec2", [allow("s3:*")]) }))({
      ...READ,
      action: "s3:GetObject*",
    }).answers;
    expect([actions.includes("s3:GetObject"), actions.includes("s3:GetObjectAcl")]).toEqual([false, true]);
  });
});

describe("what may hide a grant, and what may not", () => {
  const user = (Properties) => ({ Type: "AWS::IAM::User", Properties });
  const tfRole = (name) => resource("aws_iam_role", name, `name = "${name}"`);

  test.each([["*"], ["arn:aws:ec2:*:*:*"]])(
    "on %s, a key that only some of the action's resource types carry may be there",
    (arn) => {
      const tagged = allow("ec2:RunInstances", "*", { Condition: { StringEquals: { "aws:RequestTag/team": "a" } } });
      expect(who({ "p.json": documentOf(tagged) }, { action: "ec2:RunInstances", resource: arn })).toEqual({
        p: "depends",
      });
    },
  );

  test("a role gets what another stack attaches to its export", () => {
    const More = {
      Type: "AWS::IAM::Policy",
      Properties: { PolicyName: "p", Roles: [{ "Fn::ImportValue": "kim" }], PolicyDocument: documentOf(allow("s3:*")) },
    };
    const Outputs = { Name: { Value: { Ref: "Kim" }, Export: { Name: "kim" } } };
    expect(who({ "a.json": template({ Kim: role("ec2") }, { Outputs }), "b.json": template({ More }) }, READ)).toEqual({
      Kim: "allowed",
    });
  });

  test("a group that is made elsewhere may give anything", () =>
    expect(who(stack({ Kim: user({ Groups: ["admins"] }), Lee: user({}) }), READ)).toEqual({ Kim: "depends" }));

  test("an RCP that a template makes may deny", () => {
    const Content = documentOf(deny("s3:GetObject", "*", { Principal: "*" }));
    const Guard = {
      Type: "AWS::Organizations::Policy",
      Properties: { Name: "guard", Type: "RESOURCE_CONTROL_POLICY", Content },
    };
    const report = asking({ ...stack({ Kim: reading("*") }), "org.json": template({ Guard }) })(READ);
    expect(report).toMatchObject({
      answers: [{ holder: "Kim", decision: "depends" }],
      organizationPolicies: [{ file: "org.json" }],
    });
  });

  test("a role that a data source finds is not a role of another name", () => {
    const grant = resource(
      "aws_iam_role_policy",
      "p",
      "role = data.aws_iam_role.old.name",
      `policy = ${encoded(allow("s3:*"))}`,
    );
    expect(
      Object.values(
        who({ "main.tf": `${tfRole("web")}data "aws_iam_role" "old" {\n  name = "legacy"\n}\n${grant}` }, READ),
      ),
    ).toEqual(["allowed"]);
  });

  test("a KMS grant puts only its own key and grantee in doubt", () => {
    const grant = resource(
      "aws_kms_grant",
      "g",
      "key_id = aws_kms_key.one.key_id",
      "grantee_principal = aws_iam_role.a.arn",
      'operations = ["Decrypt"]',
    );
    const ask = asking({
      "main.tf": tfRole("a") + tfRole("b") + resource("aws_kms_key", "one") + resource("aws_kms_key", "two") + grant,
    });
    expect(decisionsIn(ask({ action: "kms:Decrypt", resource: "aws_kms_key.one" }))).toEqual({
      "aws_iam_role.a": "depends",
    });
    expect(ask({ action: "kms:Decrypt", resource: "aws_kms_key.two" }).answers).toEqual([]);
  });

  test("a user that a policy names is no group", () => {
    const Sharing = bucketPolicy(
      "Wages",
      allow("s3:GetObject", objectsOf("Wages"), { Principal: { AWS: arnOf("Kim") } }),
    );
    expect(
      who(stack({ Wages: bucket("wages"), Sharing, Kim: user({}), Team: { Type: "AWS::IAM::Group" } }), READ),
    ).toEqual({ Kim: "allowed" });
  });

  test("a grant on the objects of an unknown bucket is none on a bucket", () => {
    const files = {
      "main.tf": `variable "arn" {}\n${resource("aws_iam_policy", "p", `policy = ${encoded(allow("s3:*", "${var.arn}/*"))}`)}`,
    };
    expect([who(files, { action: "s3:DeleteBucket" }), who(files, READ)]).toEqual([
      {},
      { "aws_iam_policy.p": "depends" },
    ]);
  });

  test("six question marks match a secret's suffix", () => {
    const Secret = { Type: "AWS::SecretsManager::Secret", Properties: { Name: "db" } };
    const Kim = role("ec2", [allow("secretsmanager:*", "arn:aws:secretsmanager:*:*:secret:db-??????")]);
    expect(who(stack({ Secret, Kim }), { action: "secretsmanager:GetSecretValue", resource: "Secret" })).toEqual({
      Kim: "allowed",
    });
  });

  test("what anyone may do is told once", async () => {
    const Open = bucketPolicy("Site", allow("s3:GetObject", objectsOf("Site"), { Principal: "*" }));
    const { stdout } = await project(
      stack({ Site: bucket("site"), Open, Kim: reading("wages/*"), Lee: role("ec2"), Max: role("ec2") }),
    ).run("query --action s3:GetObject");
    expect(stdout).toMatch(/anyone.*2 others are allowed only by that.*`Kim`/s);
    expect(stdout).not.toContain("Lee");
  });
});

describe("names", () => {
  test("a name that a tool makes up is no name that another policy spells out", () => {
    expect(
      who(
        stack({
          Wages: bucket(undefined),
          Own: reading(objectsOf("Wages")),
          Other: reading("site/*"),
          Wide: reading("*"),
        }),
        { ...READ, resource: "Wages" },
      ),
    ).toEqual({ Own: "allowed", Wide: "allowed" });
    const policy = (name, arn) => resource("aws_iam_policy", name, `policy = ${encoded(allow("s3:GetObject", arn))}`);
    const module =
      resource("aws_s3_bucket", "wages") +
      policy("own", "${aws_s3_bucket.wages.arn}/*") +
      policy("other", "arn:aws:s3:::site/*");
    expect(who({ "main.tf": module }, { ...READ, resource: "wages" })).toEqual({ "aws_iam_policy.own": "allowed" });
  });

  test("an address in one unit is not the same address in another, but an import is the producer's resource", () => {
    const Outputs = { Arn: { Value: arnOf("Data"), Export: { Name: "wages-arn" } } };
    const files = {
      "a.json": template(
        { Data: bucket(undefined), Wages: bucket(undefined), InA: reading(objectsOf("Wages")) },
        { Outputs },
      ),
      "b.json": template({
        Wages: bucket(undefined),
        InB: reading(objectsOf("Wages")),
        Importer: reading({ "Fn::Join": ["", [{ "Fn::ImportValue": "wages-arn" }, "/*"]] }),
      }),
    };
    expect(who(files, { ...READ, resource: "Data" })).toEqual({ Importer: "allowed" });
  });

  test("a module is judged as it is called, and a role gets what another unit attaches to it by name", () => {
    const files = {
      "app/main.tf": 'module "job" {\n  source = "../job"\n  bucket = "site"\n}\n',
      "job/main.tf": `variable "bucket" {}\n${resource("aws_iam_role", "this", 'name = "job"')}${resource("aws_iam_role_policy", "this", "role = aws_iam_role.this.id", `policy = ${encoded(allow("s3:GetObject", "arn:aws:s3:::${var.bucket}/*"))}`)}`,
    };
    expect(who(files, READ)).toEqual({});
    const extra = resource("aws_iam_role_policy", "more", 'role = "job"', `policy = ${encoded(allow("s3:GetObject"))}`);
    expect(who({ ...files, "more/main.tf": extra }, READ)).toEqual({ "module.job.aws_iam_role.this": "allowed" });
  });

  test("a policy that an unread module is handed is for the bucket that the module is told to make", () => {
    const policy = encoded(deny("s3:*", "${module.logs.s3_bucket_arn}/*", { Principal: "*" }));
    const call = `module "logs" {\n  source = "terraform-aws-modules/s3-bucket/aws"\n  bucket = "logs"\n  policy = ${policy}\n}\n`;
    const ask = asking({ ...stack({ Kim: reading("*") }), "logs/main.tf": call });
    expect(decisionsIn(ask(READ))).toEqual({ Kim: "allowed" });
    expect(ask({ ...READ, resource: "arn:aws:s3:::logs/*" })).toMatchObject({
      answers: [{ decision: "depends" }],
      unseen: [{ file: "logs/main.tf" }],
    });
  });
});

describe("chains", () => {
  const files = stack({
    Admin: role("ec2", [], { ...managed("AdministratorAccess"), ...trust({ AWS: arnOf("Deploy") }) }),
    Deploy: role("ec2", [], trust({ AWS: [OWN_ACCOUNT.AWS, THEIRS] })),
    Build: role("codebuild", [allow("sts:AssumeRole", arnOf("Deploy"))]),
    Web: role("ec2", [allow("sqs:SendMessage")]),
    Ci: role(
      "ec2",
      [allow("sts:AssumeRole", arnOf("Deploy"))],
      trust(
        { Federated: "token.example.com" },
        { Action: "sts:AssumeRoleWithWebIdentity", Condition: { StringEquals: { "token.example.com:sub": "main" } } },
      ),
    ),
  });

  test("show the way, from inside the paths and from outside", () =>
    expect(who(files, { action: "iam:CreateUser" })).toEqual({
      Admin: "allowed",
      Deploy: "allowed Admin",
      Build: "allowed Deploy Admin",
      Ci: "allowed Deploy Admin",
      [THEIRS]: "allowed Deploy Admin",
      "token.example.com": "depends Ci Deploy Admin",
    }));

  test("are followed for one holder too", () => {
    expect(who(files, { action: "iam:CreateUser", holder: "Build" })).toEqual({ Build: "allowed Deploy Admin" });
    const { answers } = asking(files)({ holder: "Build" });
    expect(answers.map(({ actions, via }) => [actions, via])).toEqual([
      [["*"], ["Deploy", "Admin"]],
      [["sts:AssumeRole"], []],
    ]);
  });
});

test("a holder's grants come riskiest first, less what is denied, with those of resource policies", () => {
  const Kim = role("ec2", [
    allow("s3:ListBucket"),
    allow(["sqs:DeleteQueue", "sqs:PurgeQueue"]),
    allow("iam:PassRole"),
    allow("sns:Publish"),
    deny(["sqs:PurgeQueue", "sns:*"]),
  ]);
  const Sharing = bucketPolicy(
    "Wages",
    allow("s3:PutObject", objectsOf("Wages"), { Principal: { AWS: arnOf("Kim") } }),
  );
  const { answers } = asking(stack({ Kim, Wages: bucket("wages"), Sharing }))({ holder: "Kim" });
  expect(answers.map(({ actions }) => actions.join())).toEqual([
    "iam:PassRole",
    "sqs:DeleteQueue",
    "s3:PutObject",
    "s3:ListBucket",
  ]);
});

test("the inventory says who can assume each holder, what runs as it, and how much it can do", () => {
  const Job = { Type: "AWS::Lambda::Function", Properties: { Role: arnOf("Worker") } };
  const { holders } = asking(
    stack({
      Job,
      Worker: role("lambda", [allow(["s3:GetObject", "sqs:SendMessage"])]),
      Admin: role("ec2", [], { ...managed("AdministratorAccess"), ...trust({ AWS: arnOf("Worker") }) }),
    }),
  )({});
  expect(holders).toMatchObject([
    {
      holder: "Worker",
      workloads: ["Job"],
      actionCount: 2,
      services: { s3: "read", sqs: "write" },
      assumedBy: [{ name: "lambda.amazonaws.com", kind: "service" }],
    },
    {
      holder: "Admin",
      isAdministrator: true,
      assumedBy: [{ name: "Worker", kind: "holder", id: 0, decision: "allowed" }],
    },
  ]);
});

describe("the command", () => {
  const files = stack({
    Wages: bucket("wages"),
    Kim: reading("wages/`*\u001b[2J"),
    Lee: role("ec2", [], { ManagedPolicyArns: [`arn:aws:iam::${OURS}:policy/theirs`] }),
  });

  test.each([
    "--action s3:GetObject --resource Wages",
    "--resource Wages",
    "--holder Kim",
    "",
    "--action sqs:* --holder Kim",
  ])("answers `%s` in every format", async (flags) => {
    const { run } = project(files);
    const [text, markdown, json] = await Promise.all(
      ["text", "markdown", "json"].map((format) => run(`query ${flags} --format ${format}`)),
    );
    expect([text.status, markdown.status, json.status]).toEqual([0, 0, 0]);
    expectToFit("query", json.stdout);
    for (const { stdout } of [text, markdown])
      expect([stdout.includes("`Kim`"), stdout.includes("\u001b")]).toEqual([true, false]);
  });

  test.each([
    ["--action s3:GetObjct", "Did you mean `s3:GetObject`"],
    ["--action s3:GetObject --resource arn:aws:s3:::wages", "is never called on `arn:aws:s3:::wages`"],
    ["--resource Wage", "Did you mean `Wages`"],
    ["--resource arn:aws:s3:wages", "not a whole ARN"],
    ["--holder Kimm", "Did you mean `Kim`"],
    ["--action s3:GetObject --context aws:SourceIp", "KEY=VALUE"],
    ["--action s3:GetObject --context aws:SourceIpp=10.0.0.1", "Did you mean `aws:SourceIp`"],
  ])("refuses `%s`", async (flags, message) => {
    const { status, stderr, stdout } = await project(files).run(`query ${flags}`);
    expect([status, stdout]).toEqual([2, ""]);
    expect(stderr).toContain(message);
  });

  test("answers, and exits 2, if a file does not parse", async () => {
    const { status, stdout, stderr } = await project({
      ...files,
      "bad.json": '{"Version": "2012-10-17", "Statement": [',
    }).run("query --holder Kim");
    expect([status, stdout.includes("s3:GetObject"), stderr.includes("bad.json")]).toEqual([2, true, true]);
  });

  test("names a file that does not parse, if a resource is not found", async () => {
    const { stderr } = await project({ "stack.json": files["stack.json"].slice(0, -2) }).run("query --resource Wages");
    expect(stderr).toMatch(/stack\.json:\d+.*No resource/s);
  });

  test("overwrites its own report", async () => {
    const { run } = project(files);
    for (const format of ["json", "json"])
      expect((await run(`query --format ${format} --output access.json`)).status).toBe(0);
  });
});
