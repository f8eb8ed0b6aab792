import { expect, test } from "vitest";
import { grantsOf, isInEffect } from "../../src/access/grants/grants.js";
import { knownAction } from "../../src/reference/aws/actions.js";
import { allow, deny, ec2, equals, policy, read, ROLE } from "../helpers/policies.js";

const roles = (partition, name = "*") => `arn:${partition}:iam::*:role/${name}`;
const allBut = (Effect, NotResource) => ({ Effect, Action: "iam:PassRole", NotResource });
const grantsIn = (id, ...statements) => grantsOf(read(policy(...statements)).policies, knownAction(id));

test.each([
  ["a Deny of every role", [allow("iam:PassRole"), deny("iam:*", roles("aws"))], []],
  ["a Deny in another partition", [allow("iam:PassRole"), deny("iam:*", roles("aws-cn"))], ["*"]],
  [
    "a Deny in the partition that the policy names",
    [allow("iam:PassRole"), allow("s3:ListBucket", "arn:aws-cn:s3:::a"), deny("iam:*", roles("aws-cn"))],
    [],
  ],
  ["a Deny in the deployment's partition", [allow("iam:PassRole"), deny("iam:*", roles("${AWS::Partition}"))], []],
  ["NotResource in another partition", [allBut("Allow", roles("aws-cn"))], ["*"]],
  [
    "a Deny of all but some roles in GovCloud",
    [allow("iam:PassRole"), allBut("Deny", roles("aws-us-gov", "a*"))],
    ["*"],
  ],
  ["a Deny of all but other roles", [allow("iam:PassRole", ROLE), allBut("Deny", roles("aws", "app-*"))], []],
  ["a Deny of all but this role", [allow("iam:PassRole", ROLE), allBut("Deny", roles("aws", "no*"))], [ROLE]],
  ["a Deny of all but an unknown", [allow("iam:PassRole", ROLE), allBut("Deny", "%{roles}")], [ROLE]],
  ["a Deny of another unknown", [allow("iam:PassRole", "%{a}"), deny("iam:*", "%{b}")], ["%{a}"]],
  ["a Deny of the same unknown", [allow("iam:PassRole", "%{a}"), deny("iam:*", "%{a}")], []],
])("PassRole, after %s", (_, statements, expected) =>
  expect(
    grantsIn("iam:PassRole", ...statements).flatMap(({ resources }) => resources.map(({ written }) => written)),
  ).toEqual(expected),
);

test("a grant is in effect, is not, or depends on something that has a place", () => {
  const tagged = allow("ec2:CreateVolume", ec2("volume", "snapshot"), equals("aws:RequestTag/team", "blue"));
  const answers = Object.fromEntries(
    grantsIn("ec2:CreateVolume", tagged).map((grant) => [grant.target.type.name, isInEffect(grant)]),
  );
  expect(answers).toEqual({ volume: "yes", snapshot: "no" });
  const [{ kind, span }] = isInEffect(grantsIn("iam:PassRole", allow("iam:PassRole", "%{role}"))[0]).causes;
  expect([kind, span.source.path, span.source.text.slice(span.start, span.end)]).toEqual([
    "resource",
    "policy.json",
    '"%{role}"',
  ]);
});
