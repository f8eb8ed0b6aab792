import { expect, test } from "vitest";
import { allow, checker, findingsIn, severities } from "../helpers/policies.js";

const check = checker("invalid-arn");

test.each([
  ["my-bucket", ["error"]],
  ["", ["error"]],
  ["arn:asw:s3:::a", ["error"]],
  ["arn:aws:S3:::a", ["error"]],
  ["arn:aws:sqs:{AWS::Region}:*:a", ["error"]],
  ["arn:aws:ec2:::instance/*", ["warning"]],
  ["arn:aws:iam:us-east-1:111122223333:role/a", ["warning"]],
  ["arn:aws:ec2:*:111122223333:image/*", ["warning"]],
  ["arn:aws:s3::my-bucket/*", ["warning"]],
  ["arn:aws:ssm:*::parameter/mine", ["warning"]],
  ["arn:aws:ssm:*::parameter/aws/service/*", []],
  ["arn:aws:ssm:*::document/AWS-RunShellScript", []],
  ["arn:aws:iam::aws:policy/ReadOnlyAccess", []],
  ["arn:*:iam::*:user/${aws:username}", []],
  ["arn:aws:ec2:*", ["info"]],
  ["arn:aws:ec2:us-*", ["info"]],
  ["arn:aws:s3:my-bucket/*", ["warning"]],
  ["arn:aws:s3:bucket/*", ["warning"]],
  ["arn:aws:bedrock:::foundation-model/a", []],
  ["arn:aws:logs:*:*:/aws/glue/*", []],
  ["arn:aws:quicksight::111122223333:user/${aws:userid}", []],
  ["%{bucket_arn}/*", []],
  ["arn:${AWS::Partition}:s3:::{{ bucket }}", []],
])("%s", (resource, expected) => expect(severities(check(allow("*", resource)))).toEqual(expected));

test("the same bad text twice in a statement is one finding", () =>
  expect(check(allow("s3:GetObject", ["", "", "bucket"]))).toHaveLength(2));

test("a partition variable in a plain string comes with its Fn::Sub", () => {
  const [usual, stray] = ['!Sub "arn:${AWS::Partition}:s3:::a/*"', "arn:aws:s3:::b/*"];
  const text = `Resources:
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Statement: [{ Effect: Allow, Action: s3:GetObject, Resource: [${usual}, ${usual.replace("a/", "c/")}, "${stray}"] }]
`;
  const [{ help }] = findingsIn(text, "t.yaml", { rules: ["invalid-arn"] });
  expect(help).toBe('Write `!Sub "arn:${AWS::Partition}:s3:::b/*"`.');
});
