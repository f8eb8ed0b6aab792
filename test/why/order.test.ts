// Each branch of AWS's evaluation order, in one account and across two.
import { describe, expect, test } from "vitest";
import { allow, deny, equals, KEY } from "../helpers/policies.js";
import { ask, cfnRole, document, line, OBJECT, OURS, QUEUE, ROLE, SESSION, stack, THEIRS, to, USER } from "./ask.js";

const SEND = "sqs:SendMessage";
const [YES, NO, OTHER] = [allow("sqs:*"), deny("sqs:*"), allow("sns:Publish")];
const THEIR_QUEUE = QUEUE.replace(OURS, THEIRS);
const ROOT = `arn:aws:iam::${OURS}:root`;
const admits = (AWS, queue = QUEUE) => to({ AWS }, allow(SEND, queue));

/** Each layer is one bare document, whose name or `Principal` gives its kind. */
const files = (layers) =>
  Object.fromEntries(
    Object.entries(layers).map(([name, statements]) => [`${name}.json`, document(...[statements].flat())]),
  );
const decide = (layers, options = {}) =>
  ask(line(options.action ?? SEND, options.on ?? QUEUE, options), files(layers)).decision;

describe("a Deny", () => {
  test.each([
    ["identity", NO],
    ["boundary", [YES, NO]],
    ["scp", NO],
    ["rcp", to("*", NO)],
    ["queue", to("*", deny(SEND, QUEUE))],
    ["queue", to({ AWS: OURS }, deny(SEND, QUEUE))],
    ["queue", to({ AWS: ROLE }, deny(SEND, QUEUE))],
  ])("in the %s policy beats every Allow", (name, statements) =>
    expect(decide({ mine: YES, grant: admits(SESSION), [name]: statements })).toBe("explicit-deny"),
  );

  test.each([
    ["another role", to({ AWS: `${ROLE}-two` }, deny(SEND, QUEUE))],
    ["another account", to({ AWS: THEIRS }, deny(SEND, QUEUE))],
    ["a service", to({ Service: "sns.amazonaws.com" }, deny(SEND, QUEUE))],
    ["another queue", to("*", deny(SEND, `${QUEUE}-dead`))],
    ["another service's resource", to("*", deny("kms:*"))],
  ])("for %s is beside the point", (_, queue) => expect(decide({ mine: YES, queue })).toBe("allowed"));

  test.each([
    [[`${ROLE}-two`], {}, "explicit-deny"],
    [[ROOT, ROLE, SESSION], {}, "allowed"],
    [[ROLE], {}, "depends"],
    [[ROOT, ROLE, SESSION], { boundary: YES }, "explicit-deny"],
  ])("with NotPrincipal %j and %j gives %s", (AWS, more, expected) =>
    expect(decide({ mine: YES, queue: { ...deny(SEND, QUEUE), NotPrincipal: { AWS } }, ...more })).toBe(expected),
  );

  test.each([
    [ROLE, "allowed"],
    [`arn:aws:iam::*:role/admin*`, "explicit-deny"],
    [`arn:aws:iam::*:role/team/app`, "depends"],
  ])("that spares the principal %s gives %s", (spared, expected) =>
    expect(decide({ mine: YES, scp: deny("*", "*", { ArnNotLike: { "aws:PrincipalArn": spared } }) })).toBe(expected),
  );
});

describe("an organization", () => {
  test.each([
    ["an SCP that allows other things", { scp: OTHER }, "implicit-deny"],
    ["an SCP that allows it", { scp: YES }, "allowed"],
    ["an SCP that only denies other things", { scp: deny("iam:*") }, "allowed"],
    ["SCPs that disagree, at levels unknown", { "scp-a": YES, "scp-b": OTHER }, "depends"],
    ["an RCP that denies other things", { rcp: to("*", deny("s3:*")) }, "allowed"],
  ])("with %s", (_, layers, expected) => expect(decide({ mine: YES, ...layers })).toBe(expected));

  test("grants nothing, by SCP or by RCP", () =>
    expect(decide({ mine: OTHER, scp: allow("*"), rcp: to("*", allow("*")) })).toBe("implicit-deny"));

  test("limits what a resource's policy grants, and the root user", () => {
    expect(decide({ mine: OTHER, queue: admits(SESSION), scp: OTHER })).toBe("implicit-deny");
    expect(decide({ scp: OTHER }, { who: ROOT })).toBe("implicit-deny");
  });

  test("does not bind a service-linked role, nor by SCP a service", () => {
    const linked = SESSION.replace("app", "AWSServiceRoleForScaling");
    expect(decide({ mine: YES, scp: NO, rcp: to("*", NO) }, { who: linked })).toBe("allowed");
    const queue = to({ Service: "sns.amazonaws.com" }, allow(SEND, QUEUE));
    expect(decide({ queue, scp: NO }, { who: "sns.amazonaws.com" })).toBe("allowed");
    expect(decide({ queue, rcp: to("*", NO) }, { who: "sns.amazonaws.com" })).toBe("explicit-deny");
  });

  test.each([
    ["SERVICE_CONTROL_POLICY", NO, "service"],
    ["RESOURCE_CONTROL_POLICY", to("*", NO), "resource"],
  ])("whose template has a %s may not attach it here, unless AWS blames one", (Type, statement, word) => {
    const Guard = { Type: "AWS::Organizations::Policy", Properties: { Type, Content: document(statement) } };
    const given = stack({ App: cfnRole({ RoleName: "app" }, YES), Guard });
    expect(ask(line(SEND, QUEUE), given).message).toContain("whether `Guard` is attached");
    const because = `with an explicit deny in a ${word} control policy`;
    expect(ask(line(SEND, QUEUE, { because }), given).decision).toBe("explicit-deny");
  });
});

describe("in one account", () => {
  test.each([
    ["nothing allows", { mine: OTHER }, SESSION, "implicit-deny"],
    ["the root user needs no policy", { mine: OTHER }, ROOT, "allowed"],
    ["an identity policy suffices", { mine: YES, queue: admits(`${ROLE}-two`) }, SESSION, "allowed"],
    ["a boundary must allow too", { mine: YES, boundary: OTHER }, SESSION, "implicit-deny"],
    ["a boundary that allows lets it through", { mine: YES, boundary: YES }, SESSION, "allowed"],
    ["a boundary grants nothing", { mine: OTHER, boundary: YES }, SESSION, "implicit-deny"],
    ["a grant to the role suffices", { mine: OTHER, queue: admits(ROLE) }, SESSION, "allowed"],
    ["whatever the role's path", { mine: OTHER, queue: admits(ROLE.replace("/", "/a/")) }, SESSION, "allowed"],
    ["but only within its boundary", { mine: OTHER, queue: admits(ROLE), boundary: OTHER }, SESSION, "implicit-deny"],
    [
      "a grant to the session passes the boundary",
      { mine: OTHER, queue: admits(SESSION), boundary: OTHER },
      SESSION,
      "allowed",
    ],
    ["so does a grant to a user", { mine: OTHER, queue: admits(USER), boundary: OTHER }, USER, "allowed"],
    ["and one to everyone", { mine: OTHER, queue: admits("*"), boundary: OTHER }, SESSION, "allowed"],
    [
      "a grant to the account leaves it to identity policies",
      { mine: OTHER, queue: admits(ROOT) },
      SESSION,
      "implicit-deny",
    ],
    ["which may not be in the paths", { queue: admits(ROOT) }, SESSION, "depends"],
  ])("%s", (_, layers, who, expected) => expect(decide(layers, { who })).toBe(expected));

  test("a session policy limits the role's policies and a grant to the role, but not one to the session", () => {
    const because = "because no session policy allows the sqs:SendMessage action";
    expect(decide({ mine: YES, session: OTHER }, { because })).toBe("implicit-deny");
    expect(decide({ mine: YES, session: YES }, { because })).toBe("allowed");
    expect(decide({ mine: YES, session: [YES, NO] }, { because })).toBe("explicit-deny");
    expect(decide({ mine: OTHER, session: OTHER, queue: admits(ROLE) }, { because })).toBe("implicit-deny");
    expect(decide({ mine: OTHER, session: OTHER, queue: admits(SESSION) }, { because })).toBe("allowed");
  });

  test("a federated user needs a session policy, unless the resource names it", () => {
    const who = `arn:aws:sts::${OURS}:federated-user/guest`;
    expect(decide({ mine: YES }, { who })).toBe("depends");
    expect(decide({ mine: OTHER, queue: admits(who) }, { who })).toBe("allowed");
  });

  test("an endpoint's policy grants nothing, and limits a request that AWS says went through it", () => {
    const because = "because no VPC endpoint policy allows the sqs:SendMessage action";
    expect(decide({ mine: OTHER, "vpc-endpoint": to("*", YES) })).toBe("implicit-deny");
    expect(decide({ mine: YES, "vpc-endpoint": to("*", OTHER) })).toBe("allowed");
    expect(decide({ mine: YES, "vpc-endpoint": to("*", OTHER) }, { because })).toBe("implicit-deny");
  });
});

describe.each([
  ["a key", "kms:Decrypt", KEY, allow("kms:*")],
  ["a role", "sts:AssumeRole", `arn:aws:iam::${OURS}:role/target`, { Effect: "Allow", Action: "sts:AssumeRole" }],
])("%s", (_, action, on, statement) => {
  const [mine, own] = [allow(action), (AWS) => to({ AWS }, statement)];
  test.each([
    ["must allow the caller or its account", { mine, own: own(`${ROLE}-two`) }, "implicit-deny"],
    ["may leave it to identity policies that allow", { mine, own: own(ROOT) }, "allowed"],
    ["or to some that do not", { mine: OTHER, own: own(ROOT) }, "implicit-deny"],
    ["suffices if it names the caller", { mine: OTHER, own: own(ROLE) }, "allowed"],
    ["may deny", { mine, own: [own(ROOT), { ...own(ROLE), Effect: "Deny" }] }, "explicit-deny"],
  ])("its policy %s", (_, layers, expected) => expect(decide(layers, { action, on })).toBe(expected));

  test("whose policy is not in the paths is the first place to look", () =>
    expect(ask(line(action, on), files({ mine }))).toMatchObject({
      decision: "allowed",
      help: expect.stringMatching(/^Look first .* must allow it too/),
    }));
});

describe("across two accounts", () => {
  const theirs = (AWS) => admits(AWS, THEIR_QUEUE);
  test.each([
    ["both sides allow", { mine: YES, queue: theirs(ROLE) }, "allowed"],
    ["the resource admits the whole account", { mine: YES, queue: theirs(OURS) }, "allowed"],
    ["only the caller's side allows", { mine: YES, queue: theirs(THEIRS) }, "implicit-deny"],
    ["only the resource's side allows", { mine: OTHER, queue: theirs(SESSION) }, "implicit-deny"],
    ["the caller's boundary does not", { mine: YES, boundary: OTHER, queue: theirs(SESSION) }, "implicit-deny"],
    ["the resource's side is not in the paths", { mine: YES }, "depends"],
    ["nor is the caller's", { queue: theirs(ROLE) }, "depends"],
  ])("%s", (_, layers, expected) => expect(decide(layers, { on: THEIR_QUEUE })).toBe(expected));

  test("a bucket's ARN does not say whose it is", () => {
    const options = { action: "s3:GetObject", on: OBJECT };
    const bucket = (AWS) => to({ AWS }, allow("s3:GetObject", "arn:aws:s3:::reports/*"));
    expect(decide({ mine: OTHER, bucket: bucket(ROLE) }, options)).toBe("depends");
    expect(decide({ mine: allow("s3:*"), bucket: bucket(THEIRS) }, options)).toBe("allowed");
    const because = "because no resource-based policy allows the s3:GetObject action";
    expect(decide({ mine: allow("s3:*"), bucket: bucket(THEIRS) }, { ...options, because })).toBe("implicit-deny");
  });
});

describe("a caller without identity policies", () => {
  test.each([
    ["anonymous", "*", "allowed"],
    ["anonymous", { AWS: OURS }, "implicit-deny"],
    ["events.amazonaws.com", { Service: "events.amazonaws.com" }, "allowed"],
    ["events.amazonaws.com", { Service: "sns.amazonaws.com" }, "implicit-deny"],
  ])("%s, where the resource admits %j, gives %s", (who, principal, expected) =>
    expect(decide({ mine: YES, queue: to(principal, allow(SEND, QUEUE)) }, { who })).toBe(expected),
  );

  test("is judged by the trust policy, on the claims that CloudTrail has", () => {
    const provider = `arn:aws:iam::${OURS}:oidc-provider/ci.example.com`;
    const trust = to(
      { Federated: provider },
      { Effect: "Allow", Action: "sts:AssumeRoleWithWebIdentity", Condition: equals("ci.example.com:sub", "repo:a/b") },
    );
    const event = (userName) => ({
      eventSource: "sts.amazonaws.com",
      eventName: "AssumeRoleWithWebIdentity",
      errorCode: "AccessDenied",
      errorMessage: "Not authorized to perform sts:AssumeRoleWithWebIdentity",
      userIdentity: { type: "WebIdentityUser", identityProvider: provider, userName },
      requestParameters: { roleArn: ROLE },
    });
    const given = stack({
      App: cfnRole({ RoleName: "app", AssumeRolePolicyDocument: document(trust) }),
      Open: cfnRole({ RoleName: "open", AssumeRolePolicyDocument: document({ ...trust, Condition: undefined }) }),
    });
    expect(ask(event("repo:a/b"), given).decision).toBe("allowed");
    expect(ask(event("repo:a/c"), given)).toMatchObject({
      reason: "condition-failed",
      help: expect.stringContaining("`repo:a/c`"),
    });
    expect(ask(event("").errorMessage, given).message).toContain("whether `App` is the role to be assumed");
    expect(ask(event("").errorMessage, given, "App").message).not.toContain("to be assumed");
  });
});

describe("a template's resource policy", () => {
  const App = cfnRole({ RoleName: "app" }, YES, allow("kms:*"));
  const queuePolicy = (name) => ({
    Type: "AWS::SQS::QueuePolicy",
    Properties: { Queues: [name], PolicyDocument: document(to("*", NO)) },
  });
  test.each([
    [`https://sqs.eu-west-1.amazonaws.com/${OURS}/jobs`, "explicit-deny"],
    [`https://sqs.eu-west-1.amazonaws.com/${OURS}/mail`, "allowed"],
    [{ Ref: "Url" }, "depends"],
  ])("on `*`, for the queue %j, gives %s", (name, expected) =>
    expect(ask(line(SEND, QUEUE), stack({ App, Policy: queuePolicy(name) })).decision).toBe(expected),
  );

  test.each([
    [{ "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:root" }, "allowed"],
    [{ "Fn::GetAtt": ["App", "Arn"] }, "allowed"],
    [{ "Fn::GetAtt": ["Other", "Arn"] }, "depends"],
  ])("on a key whose id is not known, for %j, gives %s", (AWS, expected) => {
    const Key = { Type: "AWS::KMS::Key", Properties: { KeyPolicy: document(to({ AWS }, allow("kms:*"))) } };
    expect(ask(line("kms:Decrypt", KEY), stack({ App, Key, Other: cfnRole({}) })).decision).toBe(expected);
  });

  test("in Terraform knows its resource, and the role that it refers to", () => {
    const module = (role) => ({
      "main.tf": `
        resource "aws_iam_role" "app" { name = "app" }
        resource "aws_iam_role" "other" { name = "other" }
        resource "aws_vpc_endpoint" "all" {
          policy = jsonencode({ Statement = [{ Effect = "Allow", Principal = "*", Action = "*", Resource = "*" }] })
        }
        resource "aws_s3_bucket_policy" "reports" {
          bucket = "reports"
          policy = jsonencode({ Statement = [{ Effect = "Allow", Principal = { AWS = aws_iam_role.${role}.arn }, Action = "s3:*", Resource = "arn:aws:s3:::reports/*" }] })
        }`,
    });
    expect(ask(line("s3:GetObject", OBJECT), module("app")).decision).toBe("allowed");
    expect(ask(line("s3:GetObject", OBJECT), module("other")).decision).toBe("implicit-deny");
  });
});

test.each([
  [undefined, "depends"],
  ["Live", "explicit-deny"],
])("a conditional Deny on a bucket whose own condition is %s is %s", (Condition, decision) => {
  const PolicyDocument = document(to("*", { Effect: "Deny", Action: "s3:*", Resource: "arn:aws:s3:::reports/*" }));
  const Resources = {
    App: cfnRole({ RoleName: "app" }, { Effect: "Allow", Action: "s3:GetObject", Resource: "*" }),
    Reports: { Type: "AWS::S3::Bucket", Condition, Properties: { BucketName: "reports" } },
    Own: {
      Type: "AWS::S3::BucketPolicy",
      Condition: "Live",
      Properties: { Bucket: { Ref: "Reports" }, PolicyDocument },
    },
  };
  const template = {
    Parameters: { Env: { Type: "String" } },
    Conditions: { Live: { "Fn::Equals": [{ Ref: "Env" }, "live"] } },
    Resources,
  };
  expect(ask(line("s3:GetObject", OBJECT), { "stack.json": template }).decision).toBe(decision);
});
