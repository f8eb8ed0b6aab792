import fs from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeFix } from "../../src/fix/index.js";
import { diskTree } from "../../src/tree/disk.js";
import { contexts, OPERATIONS, statements } from "../helpers/arbitraries.js";
import { decision } from "../helpers/evaluate.js";
import { fix, FLAGS, VALUES } from "../helpers/fix.js";
import { FORMATS } from "../helpers/formats.js";
import { allow, ec2, equals, findingsIn, KEY, policy, read, ROLE, serious } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { analyzer, awsFinding } from "../helpers/server.js";

const statementsAfter = (...list) => JSON.parse(fix(policy(...list)).text).Statement;

test("gives a guarded action a statement of its own, with the resources that it takes", () => {
  expect(statementsAfter({ Sid: "PassRole", ...allow(["kms:Decrypt", "iam:PassRole"], [KEY, ROLE]) })).toEqual([
    { Sid: "PassRole", ...allow(["kms:Decrypt"], [KEY]) },
    { Sid: "PassRole2", ...allow(["iam:PassRole"], [ROLE], equals("iam:PassedToService", "ec2.amazonaws.com")) },
  ]);
});

test("puts each tag key where it works, and leaves the rest", () => {
  expect(
    statementsAfter(
      allow(["ec2:DescribeVpcs", "ec2:CreateSnapshot", "ec2:DeleteSnapshot", "ec2:CreateTags", "s3:DeleteBucket"]),
    ),
  ).toMatchObject(
    [
      allow(["ec2:DescribeVpcs", "s3:DeleteBucket"]),
      allow(["ec2:CreateSnapshot"], "arn:*:ec2:*:*:volume/*"),
      allow(["ec2:CreateSnapshot"], "arn:*:ec2:*::snapshot/*", equals("aws:RequestTag/team", "blue")),
      allow(["ec2:DeleteSnapshot", "ec2:CreateTags"], "*", equals("aws:ResourceTag/team", "blue")),
      allow(["ec2:CreateTags"], "*", equals("ec2:CreateAction", "CreateSnapshot")),
    ].map((each) => JSON.parse(JSON.stringify(each))),
  );
});

test.each([
  [[allow("iam:*", ROLE)], {}, "grants other actions too"],
  [[allow("ec2:CreateKeyPair")], {}, "a permission that the policy lacks"],
  [[allow("iam:TagRole")], {}, "tagging action"],
  [[allow("dynamodb:DeleteTable")], {}, "opt-in or partial"],
  [[allow("s3:GetObjekt", "arn:aws:s3:::a/*")], { widens: false }, "`--widen`"],
  [
    [allow("ec2:DeleteVolume"), allow("ec2:DeleteSnapshot", "*", equals("aws:ResourceTag/owner", "me"))],
    { values: {} },
    "`--tag KEY=VALUE`. The policy already uses `owner=me`",
  ],
  [[allow("iam:PassRole", ROLE + "a".repeat(5990))], {}, "size limit"],
])("%#: leaves a finding, and says why", (list, options, reason) => {
  expect(fix(policy(...list), "p.json", options)).toMatchObject({
    text: policy(...list),
    reasons: [expect.stringContaining(reason)],
  });
});

test.each(Object.keys(FORMATS))("makes every kind of repair in %s", (path) => {
  const text = FORMATS[path]([
    allow(["iam:GetRole", "iam:PassRole", "kms:CreateGrant"], [ROLE, KEY], equals("aws:RequestedRegion", "eu-west-1")),
    allow(["ec2:DescribeVpc", "ec2:DeleteVolume", "ec2:CreateTags"], ["*"]),
    allow("ec2:CreateVolume", ec2("volume")[0], equals("aws:RequestTag/team", "blue")),
    allow("kms:Decrypt", KEY, {
      StringEquals: { "kms:ViaService": "ec2.*.amazonaws.com", "aws:RequestedRegion": "eu-west-1" },
    }),
  ]);
  const fixed = fix(text, path);
  expect([fixed.reasons, fixed.result.repaired.length, serious(findingsIn(fixed.text, path))]).toEqual([[], 6, []]);
  expect(fixed.text.includes("\n")).toBe(text.includes("\n"));
  expect(/[^\r]\n/.test(fixed.text)).toBe(/[^\r]\n/.test(text));
});

test("keeps YAML's comments and quoting, and turns a single statement into a list", () => {
  const text = `Resources:
  P:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          Effect: Allow # always
          Action:
            # to launch
            - iam:PassRole
            - iam:GetRole # to check
          Resource: !GetAtt Node.Arn # ours
`;
  expect(fix(text, "p.yaml").text).toMatchInlineSnapshot(`
    "Resources:
      P:
        Type: AWS::IAM::ManagedPolicy
        Properties:
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow # always
                Action:
                  - iam:GetRole # to check
                Resource: !GetAtt Node.Arn # ours
              - Sid: "PassRole"
                Effect: Allow # always
                Action:
                  # to launch
                  - iam:PassRole
                Resource: !GetAtt Node.Arn # ours
                Condition:
                  StringEquals:
                    iam:PassedToService: "ec2.amazonaws.com"
    "
  `);
});

test("keeps Terraform formatted, inside a dynamic block too", () => {
  const text = `data "aws_iam_policy_document" "a" {
  dynamic "statement" {
    for_each = var.on ? [1] : []

    content {
      actions   = ["iam:GetRole", "iam:PassRole"] # nodes
      resources = [var.role]
    }
  }
}
`;
  expect(fix(text, "p.tf").text).toMatchInlineSnapshot(`
    "data "aws_iam_policy_document" "a" {
      dynamic "statement" {
        for_each = var.on ? [1] : []

        content {
          actions   = ["iam:GetRole"] # nodes
          resources = [var.role]
        }
      }

      dynamic "statement" {
        for_each = var.on ? [1] : []

        content {
          sid       = "PassRole"
          actions   = ["iam:PassRole"] # nodes
          resources = [var.role]

          condition {
            test     = "StringEquals"
            variable = "iam:PassedToService"
            values   = ["ec2.amazonaws.com"]
          }
        }
      }
    }
    "
  `);
});

test.each(["bare.json", "template.yaml", "sub.yaml", "blocks.tf", "jsonencode.tf"])(
  "in %s, a random policy gains no warning or access, loses no action, and settles",
  (path) => {
    const warnings = (text) =>
      new Set(
        serious(findingsIn(text, path)).flatMap(({ rule, actions }) => actions.map((action) => `${rule} ${action}`)),
      );
    const TAGGED = {
      "aws:resourcetag/team": "blue",
      "aws:requesttag/team": "blue",
      "iam:passedtoservice": "ec2.amazonaws.com",
      "kms:viaservice": "ec2.a.amazonaws.com",
      "kms:grantisforawsresource": "true",
    };
    fc.assert(
      fc.property(statements(), contexts, (list, someContexts) => {
        const before = FORMATS[path](list);
        const after = fix(before, path, { widens: false }).text;
        expect([...warnings(after)].filter((warning) => !warnings(before).has(warning))).toEqual([]);
        expect(fix(after, path, { widens: false }).text).toBe(after);
        const [old, now] = [before, after].map((text) => read(text, path).policies);
        for (const operation of OPERATIONS) {
          for (const context of someContexts)
            if (decision(now, operation, context) === "allowed")
              expect(decision(old, operation, context)).toBe("allowed");
          expect(decision(now, operation, TAGGED)).toBe(decision(old, operation, TAGGED));
        }
      }),
      { numRuns: 40 },
    );
  },
);

test("the flawed example becomes the repaired one, which still allows a tagged launch", async () => {
  const [flawed, repaired] = ["", ".repaired"].map((name) =>
    fs.readFileSync(`policies/node-autoscaler${name}.json`, "utf8"),
  );
  const { run, read: readFile, write, git } = project({ "a.json": flawed });
  const preview = await run(`fix --widen ${FLAGS}`);
  expect([preview.status, readFile("a.json")]).toEqual([1, flawed]);
  write({ "patch.diff": preview.stdout });
  git("apply", "patch.diff");
  expect(readFile("a.json")).toBe(repaired);
  expect((await run("a.json")).status).toBe(0);

  const { policies } = read(repaired);
  const arn = (type) => `arn:aws:ec2:eu-west-1:${/image|snapshot/.test(type) ? "" : "111122223333"}:${type}/id`;
  const requests = [
    ...["image", "snapshot", "subnet", "security-group", "launch-template", "capacity-reservation"].map((type) => [
      "ec2:RunInstances",
      arn(type),
      {},
    ]),
    ...["instance", "volume", "network-interface"].flatMap((type) => [
      ["ec2:RunInstances", arn(type), { "aws:RequestTag/cluster": "blue" }],
      ["ec2:CreateTags", arn(type), { "aws:RequestTag/cluster": "blue", "ec2:CreateAction": "RunInstances" }],
    ]),
    ["iam:PassRole", "arn:aws:iam::111122223333:role/blue-node", { "iam:PassedToService": "ec2.amazonaws.com" }],
  ];
  expect(
    requests.filter(([action, resource, context]) => decision(policies, { action, resource }, context) !== "allowed"),
  ).toEqual([]);
});

test("--write keeps the encoding and the mode, and honours suppressions", async () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  const config = { fix: VALUES, suppress: [{ rule: "tag-conditionable", reason: "Intended." }] };
  const {
    run,
    read: readFile,
    cwd,
  } = project({
    "a.json": utf16(policy(allow("iam:PassRole", ROLE), allow("ec2:DeleteVolume"))),
    "policy-lint.json": config,
  });
  fs.chmodSync(`${cwd}/a.json`, 0o640);
  expect((await run("fix --write")).status).toBe(0);
  expect(readFile("a.json", null)).toEqual(
    utf16(
      policy(
        allow("iam:PassRole", ROLE, equals("iam:PassedToService", "ec2.amazonaws.com")),
        allow("ec2:DeleteVolume"),
      ),
    ),
  );
  expect(fs.statSync(`${cwd}/a.json`).mode & 0o777).toBe(0o640);
});

test("a failed write leaves the original whole", () => {
  const original = policy(allow("iam:PassRole"));
  const { cwd, read: readFile } = project({ "p.json": original });
  const { result } = fix(original, "p.json", { cwd });
  vi.spyOn(fs, "fsyncSync").mockImplementation(() => {
    throw Object.assign(new Error("full"), { code: "ENOSPC" });
  });
  onTestFinished(() => vi.restoreAllMocks());
  expect(() => writeFix(result, diskTree(cwd))).toThrow("no space left");
  expect([readFile("p.json"), fs.readdirSync(cwd)]).toEqual([original, ["p.json"]]);
});

test("with --access-analyzer, an edit that AWS objects to is not written", async () => {
  const original = policy(allow("iam:PassRole"));
  const { env } = await analyzer(({ body }) => ({
    body: {
      findings: body.policyDocument.includes("PassedToService")
        ? [awsFinding("INVALID_SERVICE", "ERROR", "Statement/0")]
        : [],
    },
  }));
  const { run, read: readFile } = project({ "a.json": original });
  expect(await run(`fix --write --access-analyzer ${FLAGS}`, { env })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("INVALID_SERVICE"),
  });
  expect(readFile("a.json")).toBe(original);
});

test.each([
  ["", []],
  ['sid = "Role${statement.key}"', ['"Role${statement.key}"', '"PassRoleRole${statement.key}"']],
])("a statement that a loop repeats gets no fixed Sid (%s)", (sid, expected) => {
  const text = `data "aws_iam_policy_document" "a" {\n dynamic "statement" {\n for_each = var.roles\n content {\n ${sid}\n actions = ["iam:PassRole", "iam:GetRole"]\n resources = [statement.value]\n }\n }\n}\n`;
  const fixed = fix(text, "p.tf");
  expect([fixed.reasons, fixed.text.match(/(?<=sid +=\s).*/g) ?? []]).toEqual([[], expected]);
});

test.each([
  ["sub.yaml", '"${!aws:PrincipalTag/team}"'],
  ["template.yaml", '"${aws:PrincipalTag/team}"'],
  ["heredoc.tf", '"$${aws:PrincipalTag/team}"'],
])("escapes a policy variable as %s needs", (path, written) => {
  expect(
    fix(FORMATS[path]([allow("ec2:DeleteVolume")]), path, { values: { tag: { team: "${aws:PrincipalTag/team}" } } })
      .text,
  ).toContain(written);
});

test("does not copy a YAML anchor", () => {
  const { text, reasons } = fix(
    `Version: "2012-10-17"\nStatement:\n  - Effect: Allow\n    Action: [iam:PassRole, iam:GetRole]\n    Resource: &role ${ROLE}\n`,
    "p.yaml",
  );
  expect([reasons, text.match(/&role/g)]).toEqual([[], ["&role"]]);
});
