import { describe, expect, test } from "vitest";
import { NEEDS_FLAGS, reasonOf, reasonOfEntries, withInferred } from "../../src/fix/reasons.js";
import { notEnough } from "../../src/fix/verify/refusals.js";
import { fix } from "../helpers/fix.js";
import { allow, equals, findingsIn, policy } from "../helpers/policies.js";

describe("joined reasons", () => {
  const own = reasonOf({ cause: "it needs a tag", remedy: "Pass one" });

  test("say a shared remedy once, after the causes that it is for", () => {
    const reason = reasonOfEntries([
      ["a:A", { cause: "one", remedy: "Name them" }],
      ["a:B", { cause: "two", remedy: "Split it" }],
      ["a:C", { cause: "three", remedy: "Name them" }],
    ]);
    expect(reason).toBe("one (for `a:A`); three (for `a:C`). Name them. Also, two (for `a:B`). Split it");
  });

  test("merge causes that differ only in the action that they name", () => {
    const refusals = ["a:A", "a:B"].map((id) => [id, { cause: `a tag stops \`${id}\``, remedy: "Leave it" }] as const);
    expect(reasonOfEntries(refusals)).toBe("a tag stops the action. Leave it");
    expect(reasonOfEntries(refusals.slice(1))).toBe("a tag stops `a:B`. Leave it");
  });

  test("offer `--infer` only if that repair is untried", () => {
    expect(withInferred(own, NEEDS_FLAGS["--infer"])).toContain("Pass one. Or pass `--infer` for a repair");
    expect(withInferred(own, reasonOf({ cause: "it is computed", remedy: "Edit it" }))).toBe(
      "it needs a tag. Pass one. The inferred repair is left too, because it is computed. Edit it",
    );
    expect(withInferred(own, own)).toBe(own);
  });
});

test("a finding with no repair gives its help as the remedy", () => {
  const text = policy(allow("sqs:NoSuchThingAtAll"));
  const { help } = findingsIn(text).find(({ rule }) => rule === "unknown-action");
  expect(fix(text, "p.json", { includesInfo: true }).reasons).toContain(
    `it has no safe automatic repair. ${help.slice(0, -1)}`,
  );
});

test("an edit that falls short says what would remain", () => {
  const [remaining] = fix(policy(allow("ec2:StopInstances")), "p.json", { values: {} }).result.before.reported;
  expect(reasonOf(notEnough(remaining))).toMatch(/still be found: `ec2:StopInstances` .* settle that finding: name/);
});

test("a finding that the edit would bring is given without the lines of the rejected text", () => {
  const { reasons } = fix(policy(allow("sqs:DeleteQueue"), allow("sqs:TagQueue")));
  expect(reasons).toContainEqual(expect.stringMatching(/new `guard-bypass` finding.* Limit the grant that gets round/));
  expect(reasons.join()).not.toContain("(line");
});

describe("`ec2:CreateTags`", () => {
  const options = { includesInfo: true, widens: false };
  const creating = allow("ec2:CreateKeyPair", "*", equals("aws:RequestTag/team", "blue"));
  const onCreate = (operator: string, more = {}): string =>
    policy(creating, allow("ec2:CreateTags", "*", { [operator]: { "ec2:CreateAction": "CreateKeyPair", ...more } }));

  test.each(["StringEquals", "StringLike"])("is left if %s limits it to tagging at creation", (operator) => {
    const text = onCreate(operator);
    expect(fix(text, "p.json", options)).toMatchObject({
      text,
      reasons: [expect.stringContaining("require `aws:RequestTag/KEY` here too")],
    });
  });

  test("has no finding once that remedy is followed", () => {
    const text = onCreate("StringEquals", { "aws:RequestTag/team": "blue" });
    expect(fix(text, "p.json", options)).toMatchObject({ text, reasons: [] });
  });

  test("is repaired where its finding is only info, although tagging at creation is info too", () => {
    const PolicyDocument = JSON.parse(policy(allow(["ec2:CreateKeyPair", "ec2:CreateTags"])));
    const trust = { Effect: "Allow", Principal: { Service: "cloudformation.amazonaws.com" }, Action: "sts:AssumeRole" };
    const Properties = {
      AssumeRolePolicyDocument: { Statement: [trust] },
      Policies: [{ PolicyName: "p", PolicyDocument }],
    };
    const text = JSON.stringify({ Resources: { Deployer: { Type: "AWS::IAM::Role", Properties } } }, undefined, 2);
    const { result, text: fixed } = fix(text, "template.json", options);
    expect(result.before.reported.find(({ actions }) => actions.includes("ec2:CreateTags")).severity).toBe("info");
    expect(fixed).toContain("ec2:CreateAction");
  });
});
