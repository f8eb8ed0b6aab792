import { describe, expect, test } from "vitest";
import { block, lintFiles, resource } from "../helpers/deployments.js";
import {
  arnOf,
  ifLive,
  INVOKE,
  moduleWith,
  permission,
  ref,
  S3,
  SNS,
  stackWith,
  sub,
  tfPermission,
} from "../helpers/permissions.js";
import { findingsIn, policy, severities, underlined } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const found = (more) => findingsIn(stackWith({ P: permission(more) }), "t.yaml");
const API = "apigateway.amazonaws.com";
const URL = { Principal: "*", Action: `${INVOKE}Url` };

describe("open-principal, on a permission", () => {
  test.each([
    [{ Principal: "*" }, "warning"],
    [{ Principal: "*", Action: "lambda:*" }, "warning"],
    [{ ...URL, FunctionUrlAuthType: "AWS_IAM" }, "warning"],
    [{ ...URL, FunctionUrlAuthType: "NONE" }, "info"],
    [{ Principal: "*", PrincipalOrgID: ifLive("o-1") }, "info"],
    [{ Principal: SNS }, "warning"],
    [{ Principal: S3 }, "warning"],
    [{ Principal: sub("apigateway.${AWS::URLSuffix}") }, "warning"],
    [{ Principal: "alexa-appkit.amazon.com" }, "warning"],
    [{ Principal: SNS, SourceArn: "arn:aws:sns:*:*:orders" }, "warning"],
    [{ Principal: S3, SourceArn: "arn:aws:s3:::acme-*" }, "warning"],
    [{ Principal: API, SourceArn: "arn:aws:execute-api:*:*:*" }, "warning"],
    [{ Principal: S3, SourceArn: "arn:aws:s3:::elsewhere" }, "info"],
    [{ Principal: "events.amazonaws.com" }, "info"],
  ])("%j: %s", (more, severity) => {
    expect(found(more)).toMatchObject([{ rule: "open-principal", severity }]);
  });

  test.each([
    [{ Principal: "*", PrincipalOrgID: "o-1" }],
    [{ Principal: "*", SourceAccount: ref("AWS::AccountId") }],
    [{ Principal: "*", InvokedViaFunctionUrl: true }],
    [{ Principal: "111122223333" }],
    [{ Principal: ref("Name") }],
    [{ SourceArn: ref("Orders") }],
    [{ SourceArn: ref("Name") }],
    [{ SourceArn: sub("arn:aws:sns:*:${AWS::AccountId}:*") }],
    [{ Principal: S3, SourceAccount: ref("AWS::AccountId") }],
    [{ Principal: S3, SourceArn: arnOf("Uploads") }],
    [{ Principal: S3, SourceArn: "arn:aws:s3:::acme-*", SourceAccount: "111122223333" }],
    [{ Principal: API, SourceArn: sub("arn:aws:execute-api:*:*:${Name}/*") }],
    [{ Principal: "alexa-appkit.amazon.com", EventSourceToken: "amzn1.ask.skill.1" }],
    [{ Principal: "secretsmanager.amazonaws.com" }],
  ])("%j is not reported", (more) => {
    expect(found(more)).toEqual([]);
  });

  test("a bucket of the module needs no owner, however its ARN is spelt", () => {
    const call = tfPermission({ principal: `"${S3}"`, source_arn: '"arn:aws:s3:::${aws_s3_bucket.uploads.id}"' });
    expect(findingsIn(moduleWith(call), "main.tf")).toEqual([]);
  });

  test("the finding is at the property, and names properties as the file does", () => {
    for (const [text, path, names] of [
      [stackWith({ P: permission() }), "t.yaml", /`SourceAccount: !Ref AWS::AccountId`.*`SourceArn`/],
      [moduleWith(tfPermission()), "main.tf", /`source_account = data\..*`source_arn`/],
    ]) {
      const [finding] = findingsIn(text, path);
      expect([underlined(text, finding), finding.help]).toEqual([
        expect.stringContaining(SNS),
        expect.stringMatching(names),
      ]);
    }
  });

  test("a loop, and a module's several calls, give one finding", async () => {
    const calls = ["a", "b"].map((name) => block(`module "${name}"`, 'source = "./app"')).join("");
    const loop = tfPermission({ for_each: 'toset(["x", "y"])', function_name: "each.key" });
    expect((await lintFiles({ "main.tf": calls, "app/main.tf": moduleWith(loop) })).findings).toHaveLength(1);
  });

  test("a public URL in Terraform is reported once, at its type", () => {
    const text = resource("aws_lambda_function_url", "u", 'function_name = "f"', 'authorization_type = "NONE"');
    expect(findingsIn(text, "main.tf").map((each) => [each.severity, underlined(text, each)])).toEqual([
      ["info", '"NONE"'],
    ]);
  });

  test("a layer or a bus that is open to everyone", () => {
    const layer = { LayerVersionArn: ref("Name"), Action: "lambda:GetLayerVersion", Principal: "*" };
    const text = stackWith({
      L: { Type: "AWS::Lambda::LayerVersionPermission", Properties: layer },
      B: { Type: "AWS::Events::EventBusPolicy", Properties: { Action: "events:PutEvents", Principal: "*" } },
    });
    expect(findingsIn(text, "t.yaml")).toMatchObject([
      { severity: "warning", help: expect.stringContaining("`OrganizationId`") },
      { severity: "warning", help: expect.stringContaining("`Condition`") },
    ]);
  });

  test("a trust policy needs no source, and a typed statement for a public URL is info", () => {
    expect(findingsIn(policy({ Effect: "Allow", Principal: { Service: S3 }, Action: "sts:AssumeRole" }))).toEqual([]);
    const Condition = { StringEquals: { "lambda:FunctionUrlAuthType": "NONE" } };
    const typed = policy({
      Effect: "Allow",
      ...URL,
      Resource: "arn:aws:lambda:eu-west-1:111122223333:function:f",
      Condition,
    });
    expect(severities(findingsIn(typed))).toEqual(["info"]);
  });

  test("a comment or a baseline excuses it, and `fix` leaves it alone", async () => {
    const open = moduleWith(tfPermission({ principal: '"*"' }));
    const comment = "# policy-lint-ignore open-principal: public on purpose\n";
    for (const text of [comment + open, open.replace("  principal", `${comment}  principal`)])
      expect(findingsIn(text, "main.tf")).toEqual([]);
    const { run, read, write } = project({ "main.tf": open });
    await run("fix --widen .");
    expect(read("main.tf")).toBe(open);
    await run("baseline .");
    expect((await run(".")).status).toBe(0);
    write({ "main.tf": open.replace(INVOKE, "lambda:*") });
    expect((await run(".")).status).toBe(1);
  });
});
