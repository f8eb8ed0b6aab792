import { describe, expect, test } from "vitest";
import { resource as tf } from "../helpers/deployments.js";
import { fix } from "../helpers/fix.js";
import { arn, documentOf, grant, ref, resource } from "../helpers/links.js";
import { findingsIn } from "../helpers/policies.js";

const OPTIONS = { rules: ["open-principal"] };
const helpIn = (text, path) => findingsIn(text, path, OPTIONS).map(({ help }) => help);
const inferred = (text, path) => fix(text, path, { infers: true, values: {} });

const stack = (principal, callers) => `Resources:
  Fn:
    Type: AWS::Lambda::Function
  Invoke:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      Principal: ${principal}.amazonaws.com
      FunctionName: !Ref Fn
${callers}`;
const topic = (name, more = "") => `  ${name}:
    Type: AWS::SNS::Topic${more}
    Properties:
      Subscription: [{ Protocol: lambda, Endpoint: !GetAtt Fn.Arn }]
`;
const API = `  Api:
    Type: AWS::ApiGatewayV2::Api
  Integration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationUri: !GetAtt Fn.Arn
`;
const BUCKET = `  Uploads:
    Type: AWS::S3::Bucket
    Properties:
      NotificationConfiguration:
        LambdaConfigurations: [{ Event: "s3:ObjectCreated:*", Function: !GetAtt Fn.Arn }]
`;

describe("a permission with no source", () => {
  test.each([
    ["sns", topic("Orders"), "SourceArn: !Ref Orders"],
    ["s3", BUCKET, "SourceAccount: !Ref AWS::AccountId"],
    [
      "apigateway",
      API,
      'SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"',
    ],
  ])("for %s is told its source, which --infer writes", (service, callers, line) => {
    const text = stack(service, callers);
    expect(helpIn(text, "t.yaml")).toEqual([`Add \`${line}\`.`]);
    expect(inferred(text, "t.yaml").text).toBe(text.replace(".com\n", `.com\n      ${line}\n`));
    expect(fix(text, "t.yaml").text).toBe(text);
  });

  test("is left if nothing in the unit calls the function, or the reference would make a cycle", () => {
    const [alone, waiting] = [stack("sns", ""), stack("sns", topic("Orders", "\n    DependsOn: Invoke"))];
    expect(helpIn(alone, "t.yaml")[0]).toMatch(/^If the caller is in this account/);
    expect(inferred(alone, "t.yaml").text).toBe(alone);
    expect(inferred(waiting, "t.yaml").reasons).toEqual([expect.stringContaining("`Orders` waits for `Invoke`")]);
  });

  test("is left if several topics call the function", () => {
    const text = stack("sns", topic("Orders") + topic("Refunds"));
    expect(helpIn(text, "t.yaml")[0]).toContain("`SourceAccount: !Ref AWS::AccountId`");
    expect(inferred(text, "t.yaml").text).toBe(text);
  });

  test("gets the topic's ARN in Terraform", () => {
    const text = [
      tf("aws_lambda_function", "fn", 'function_name = "fn"'),
      tf("aws_sns_topic", "orders"),
      tf(
        "aws_sns_topic_subscription",
        "s",
        "topic_arn = aws_sns_topic.orders.arn",
        'protocol = "lambda"',
        "endpoint = aws_lambda_function.fn.arn",
      ),
      tf(
        "aws_lambda_permission",
        "p",
        'action        = "lambda:InvokeFunction"',
        "function_name = aws_lambda_function.fn.function_name",
        'principal     = "sns.amazonaws.com"',
      ),
    ].join("\n");
    expect(inferred(text, "main.tf").text).toBe(
      text.replace('.com"\n', '.com"\n  source_arn    = aws_sns_topic.orders.arn\n'),
    );
  });
});

describe("a policy that is open to everyone", () => {
  const open = (Action, Resource, more) => grant(Action, Resource, { Principal: "*", ...more });

  test("on a queue is told the topic that sends to it", () => {
    const Resources = {
      Jobs: resource("SQS::Queue"),
      Orders: resource("SNS::Topic", { Subscription: [{ Protocol: "sqs", Endpoint: arn("Jobs") }] }),
      P: resource("SQS::QueuePolicy", {
        Queues: [ref("Jobs")],
        PolicyDocument: documentOf(open("sqs:SendMessage", arn("Jobs"))),
      }),
    };
    expect(helpIn(JSON.stringify({ Resources }), "t.json")).toEqual([
      'To let in only `Orders`, add `"Condition": { "ArnLike": { "aws:SourceArn": [{ "Ref": "Orders" }] } }`.',
    ]);
  });

  test.each([
    ["s3:ListBucket", "files", "info"],
    [["s3:ListBucket", "s3:GetBucketLocation"], "files", "info"],
    ["s3:ListBucket", "other", "warning"],
    ["s3:PutBucketAcl", "files", "warning"],
  ])("for %j on %s, beside a public read of files: %s", (Action, bucket, severity) => {
    const read = open("s3:GetObject", "arn:aws:s3:::files/*", { Sid: "PublicRead" });
    const text = JSON.stringify(documentOf(read, open(Action, `arn:aws:s3:::${bucket}`)));
    expect(findingsIn(text, "p.json", OPTIONS).map((each) => each.severity)).toEqual(["info", severity]);
  });
});
