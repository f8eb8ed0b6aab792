import { describe, expect, test } from "vitest";
import { allow } from "../helpers/policies.js";
import {
  ask,
  cfnRole,
  denialsIn,
  document,
  line,
  OBJECT,
  OURS,
  QUEUE,
  ROLE,
  SESSION,
  stack,
  THEIRS,
  USER,
} from "./ask.js";

const SEND = "sqs:SendMessage";
const BECAUSE = `because no identity-based policy allows the ${SEND} action`;
const LINE = line(SEND, QUEUE, { because: BECAUSE });
const SHORT = line(SEND, QUEUE);
const requests = (text) => denialsIn(text).map(({ action, resource }) => `${action} ${resource ?? ""}`.trim());
const wrapped = (text, width, gutter = "") =>
  text
    .match(new RegExp(`.{1,${width}}`, "g"))
    .map((each) => gutter + each)
    .join("\n");

describe("each form in AWS's guide", () => {
  const POLICY = `arn:aws:iam::${OURS}:policy/lockdown`;
  describe.each([
    ["scp", "a", "service control policy", "organizational unit"],
    ["rcp", "a", "resource control policy", "organizational unit"],
    ["endpoint", "a", "VPC endpoint policy", "VPC endpoint"],
    ["boundary", "a", "permissions boundary", "permissions boundary"],
    ["session", "a", "session policy", "when the session was made"],
    ["resource", "a", "resource-based policy", "resource's own policy"],
    ["trust", "the", "role trust policy", "trust policy"],
    ["identity", "an", "identity-based policy", "attached"],
  ])("%s", (layer, article, name, place) => {
    const [action, resource] = layer === "trust" ? ["sts:AssumeRole", `${ROLE}-two`] : [SEND, QUEUE];
    const answer = (because, on, statement = allow(action)) =>
      ask(line(action, on, { because }), { "p.json": document(statement) });

    test.each([resource, undefined])("implicit, on %s", (on) => {
      const { request, decision, message, help } = answer(`because no ${name} allows the ${action} action`, on);
      expect(request).toMatchObject({ action, resource: on, principal: SESSION, blame: { layer, how: "implicit" } });
      expect([decision, message]).toEqual(["allowed", expect.stringMatching(`^AWS says that no ${name} allows`)]);
      expect(help).toContain(place);
    });

    test.each([resource, undefined])("explicit, on %s, is never met with an Allow", (on) => {
      const { request, decision, message, help, additions } = answer(
        `with an explicit deny in ${article} ${name}`,
        on,
        allow("sns:*"),
      );
      expect(request).toMatchObject({ resource: on, blame: { layer, how: "explicit" } });
      expect([decision, additions]).toEqual(["implicit-deny", []]);
      expect(message).toMatch(new RegExp(`^AWS says that a .Deny. in an? ${name}`));
      expect(help).toContain(place);
      expect(help).not.toContain("Add");
    });

    test("explicit, with the policy's ARN", () => {
      const { request, help } = answer(`with an explicit deny in ${article} ${name}: ${POLICY}.`, resource);
      expect(request).toMatchObject({ resource, blame: { layer, policy: POLICY } });
      expect(help).toContain(POLICY);
    });
  });

  test.each([
    ["with an explicit deny", { layer: undefined, how: "explicit" }],
    ["with an explicit deny in a sessions policy", { layer: "session" }],
    ["due to an explicit deny in a Service Control Policy", { layer: "scp" }],
    ["with an explicit deny in a VPC endpoint policy transitively through a service control policy", { layer: "scp" }],
    [`because the role trust policy allows the ${SEND} action`, { layer: "trust", how: "implicit" }],
    ["because public policies are blocked by the BlockPublicPolicy block public access setting.", { how: "setting" }],
    [
      "because the resource does not exist in this Region, no resource-based policies allow access, or so",
      { how: "either" },
    ],
  ])("%s", (because, blame) =>
    expect(denialsIn(line(SEND, QUEUE, { because }))).toMatchObject([{ resource: QUEUE, blame }]),
  );
});

test.each([
  ["the CLI", `An error occurred (AccessDenied) when calling the SendMessage operation: ${LINE}`],
  [
    "Terraform",
    `╷\n│ Error: sending: operation error SQS: SendMessage, https response error StatusCode: 403, api error AccessDenied: ${SHORT}\n│ \n│   with aws_x.y,\n╵`,
  ],
  ["old Terraform", `* aws_x.y: AccessDenied: ${SHORT}\n\tstatus code: 403, request id: 1`],
  ["a status on the same line", `${SHORT} status code: 403, request id: 1`],
  [
    "CloudFormation",
    `Resource handler returned message: "${SHORT} (Service: Sqs, Status Code: 403)" (RequestToken: 1)`,
  ],
  ["a quotation", `failed: "${SHORT}".`],
  ["Python", `{'Error': {'Message': '${SHORT}', 'Code': 'AccessDenied'}}`],
  ["XML", `<Error><Message>${line(SEND, `&quot;${QUEUE}&quot;`)}</Message></Error>`],
  ["XML without quotes", `<Message>${SHORT}</Message>`],
  ["a stack trace", `AccessDenied: ${SHORT}\n    at Request.extractError (/app/query.js:50:29)`],
  ["a JSON log", JSON.stringify({ level: "error", error: { text: `${SHORT}\n\tstatus code: 403` } })],
  ["JSON in JSON", `12:00 ${JSON.stringify({ log: JSON.stringify({ msg: line(SEND, `"${QUEUE}"`) }) })}`],
  ["a broken JSON log", `{"msg": "${line(SEND, `\\"${QUEUE}\\"`)}\\n\\tstatus`],
  ["logfmt", `level=error msg="${SHORT}\\n\\tstatus code: 403" retry=1`],
  ["colours", `\x1b[31m${SHORT}\x1b[0m`],
  ["Markdown", LINE.replaceAll(/arn:\S+|sqs:S\S+/g, "`$&`")],
  ["SES's quotes", `User \`${SESSION}' is not authorized to perform \`${SEND}' on resource \`${QUEUE}'`],
  ["no colons", `User ${SESSION} is not authorized to perform ${SEND} on ${QUEUE}.`],
  ["other capitals", SHORT.replace(SEND, "SQS:sendmessage")],
  ["a word on each line", LINE.replaceAll(" ", "\r\n> ")],
  ["a CI log", LINE.replaceAll(" ", "\n2026-01-02T03:04:05.678Z ")],
  ...[50, 64, 72, 80, 100, 120, 132].map((width) => [`a terminal of ${width} columns`, wrapped(LINE, width, "│ ")]),
])("reads a line through %s", (_, text) =>
  expect(denialsIn(text)).toMatchObject([{ action: SEND, resource: QUEUE, principal: SESSION }]),
);

test.each([
  ['"arn:aws:s3:::a/my file.txt" because no', "arn:aws:s3:::a/my file.txt"],
  ["arn:aws:s3:::a/my own file because no policy", "arn:aws:s3:::a/my own file"],
  ["arn:aws:s3:::a/my file (1).txt", "arn:aws:s3:::a/my file (1).txt"],
  [`"arn:aws:s3:::a/kim's.txt"`, "arn:aws:s3:::a/kim's.txt"],
  ["arn:aws:s3:::a/b.txt while copying c.txt", "arn:aws:s3:::a/b.txt"],
  ["arn:aws:s3:::a/b. Retrying because the call failed", "arn:aws:s3:::a/b"],
  ["arn:aws:s3:::<my bucket>/b", "arn:aws:s3:::<my bucket>/b"],
  ["*", "*"],
])("reads the resource in %s", (words, resource) =>
  expect(denialsIn(line("s3:GetObject", words))[0].resource).toBe(resource),
);

test.each([
  [line("iam:GetRole", "role node because no"), `iam:GetRole arn:aws:iam::${OURS}:role/node`],
  [
    line("iam:GetInstanceProfile", "instance profile a"),
    `iam:GetInstanceProfile arn:aws:iam::${OURS}:instance-profile/a`,
  ],
  [line("iam:GetPolicy", `policy arn:aws:iam::${OURS}:policy/a`), `iam:GetPolicy arn:aws:iam::${OURS}:policy/a`],
  [
    line("secretsmanager:GetSecretValue", "prod/db"),
    `secretsmanager:GetSecretValue arn:aws:secretsmanager:<region>:${OURS}:secret:prod/db-<suffix>`,
  ],
  [line("ec2:DescribeVpcs"), "ec2:DescribeVpcs *"],
  [`You are not authorized to perform this operation. ${line("ec2:StopInstances", "*")}`, "ec2:StopInstances *"],
  ["You are not authorized to perform: athena:GetQueryResults on the resource. Try again.", "athena:GetQueryResults"],
  [
    `User with accountId: ${OURS} is not authorized to perform CreateLogGroup with Tags.\n An additional permission "logs:TagResource" is required.`,
    "logs:TagResource",
  ],
  ["Not authorized to perform sts:AssumeRoleWithWebIdentity", "sts:AssumeRoleWithWebIdentity"],
  ["The provided execution role does not have permissions to call ReceiveMessage on SQS", "sqs:ReceiveMessage"],
  [`The function execution role does not have permissions to call SendMessage on ${QUEUE}.`, `${SEND} ${QUEUE}`],
  ["The role defined for the function cannot be assumed by Lambda.", "sts:AssumeRole"],
  [`ECS was unable to assume the role '${ROLE}' that was provided`, `sts:AssumeRole ${ROLE}`],
  [`User ${USER} is not authorized to assume IAM Role ${ROLE}.`, `sts:AssumeRole ${ROLE}`],
  [`Access denied when attempting to assume role ${ROLE}. Giving up.`, `sts:AssumeRole ${ROLE}`],
  [
    `An error occurred (AccessDenied) when calling the SendMessage operation: Access to the resource https://sqs.eu-west-1.amazonaws.com/${OURS}/jobs is denied.`,
    `${SEND} ${QUEUE}`,
  ],
  ["[error] DescribeLogStreams API responded with error='AccessDeniedException'", "logs:DescribeLogStreams"],
  ["Access denied when calling AddRoleToInstanceProfile operation", "iam:AddRoleToInstanceProfile"],
  ["API: s3:PutBucketEncryption Access Denied", "s3:PutEncryptionConfiguration"],
  ["An error occurred (AccessDenied) when calling the ListObjectsV2 operation: Access Denied", "s3:ListBucket"],
  ["An error occurred (403) when calling the HeadObject operation: Forbidden", "s3:GetObject"],
  [
    "An error occurred (UnauthorizedOperation) when calling the DescribeVpcs operation: You are not authorized to perform this operation.",
    "ec2:DescribeVpcs *",
  ],
  [
    "operation error Secrets Manager: GetSecretValue, https response error StatusCode: 400, api error AccessDeniedException: no",
    "secretsmanager:GetSecretValue",
  ],
  [`… ${BECAUSE}`, SEND],
  ["The role does not have the sqs:SendMessage permission", SEND],
  [`User: ${USER} is not allowed to perform ${SEND} on ${QUEUE}`, `${SEND} ${QUEUE}`],
  [`User with accountId: ${OURS} is not authorized to perform CreateLogGroup with Tags (Service:`, "logs:TagResource"],
  [
    "An error occurred (AccessDeniedException) when calling the GetSecretValue operation: Access to KMS is not allowed",
    "kms:Decrypt",
  ],
  ["The ciphertext refers to a customer master key that does not exist, or you may not use it.", "kms:Decrypt"],
  ["Access Denied for bucket: logs. Please check S3bucket permission", "s3:PutObject arn:aws:s3:::logs/*"],
  ["Incorrect S3 bucket policy is detected for bucket: logs", "s3:PutObject arn:aws:s3:::logs/*"],
  ["Error: creating SQS Queue (jobs): AccessDenied: no", "sqs:CreateQueue"],
  ["Error: error reading S3 Bucket Policy (logs): AccessDenied: Access Denied", "s3:GetBucketPolicy"],
  ["could not delete the Secrets Manager secret: AccessDeniedException", "secretsmanager:DeleteSecret"],
  ["Create S3 bucket for logs returned an error: AccessDenied", "s3:CreateBucket"],
  [
    "$ aws eks list-clusters\nAn error occurred (AccessDeniedException) when calling the ListClusters operation",
    "eks:ListClusters *",
  ],
  [
    "upload failed: ./a to s3://reports/may.csv An error occurred (AccessDenied) when calling the PutObject operation: Access Denied",
    `s3:PutObject ${OBJECT}`,
  ],
  [
    "download failed: s3://reports/may.csv to ./a An error occurred (403) when calling the HeadObject operation: Forbidden",
    `s3:GetObject ${OBJECT}`,
  ],
  [
    "Error fetching Subnets: UnauthorizedOperation: You are not authorized to perform this operation.",
    "ec2:DescribeSubnets *",
  ],
  ["Error: reading EC2 VPC (vpc-1): UnauthorizedOperation", "ec2:DescribeVpcs *"],
  ["The state machine IAM Role is not authorized to access the Log Destination", "logs:CreateLogDelivery *"],
  ["Unable to assume specified IAM Role. Please ensure", "sts:AssumeRole"],
  ["The principal states.amazonaws.com is not authorized to assume the provided role.", "sts:AssumeRole"],
  [
    "S3Exception: Access Denied (Service: S3)\n\tat com.amazonaws.services.s3.AmazonS3Client.invoke(A.java:1)\n\tat com.amazonaws.services.s3.AmazonS3Client.putObject(A.java:2)",
    "s3:PutObject",
  ],
  [
    "Error querying AMI: You are not authorized to perform this operation. (UnauthorizedOperation)",
    "ec2:DescribeImages *",
  ],
  ["upload a/b.zip to bucket reports: AccessDenied: Access Denied", "s3:PutObject"],
  ["Api (AWS::Lambda::Function)\nEvent Type: delete\nReason: AccessDeniedException", "lambda:DeleteFunction"],
  ["CREATE_FAILED AWS::SNS::Topic Alerts Service returned error code AuthorizationError", "sns:CreateTopic"],
  ["Access denied on event CreateNetworkInterface in account 1", "ec2:CreateNetworkInterface"],
  ["SQS send message failed: Access to the resource https://sqs.eu-west-1.amazonaws.com/ is denied.", SEND],
  [line(SEND, String.raw`arn:aws:sqs:\*:\*:my\_jobs`), `${SEND} arn:aws:sqs:*:*:my_jobs`],
])("reads %s", (text, request) => expect(requests(text)).toEqual([request]));

test.each([
  ["eu-west-1:***", "depends"],
  ["eu-west-1:********3333", "depends"],
  ["eu-west-1:********9999", "implicit-deny"],
  ["eu-west-1:XXXXXXXXXXXX", "depends"],
  ["eu-west-1:<account id>", "depends"],
  ["eu-west-1:<<account id>>", "depends"],
  [":", "depends"],
  ["eu-west-1:[REDACTED]", "depends"],
  ["eu-west-1:ACCOUNT_ID", "depends"],
  ["eu-west-1:1234", "depends"],
  [`***:${OURS}`, "depends"],
  [`us-east-1:***`, "implicit-deny"],
])("the masks in %s give %s against one queue, and hide nothing from a wildcard", (place, expected) => {
  const answer = (resource) =>
    ask(line(SEND, `arn:aws:sqs:${place}:jobs`, { who: USER.replace(OURS, "***") }), {
      "p.json": document(allow(SEND, resource)),
    });
  expect(answer(QUEUE).decision).toBe(expected);
  expect(answer("arn:aws:sqs:*:*:jobs").decision).toBe("allowed");
  expect(answer("arn:aws:sqs:*:*:mail")).toMatchObject({
    decision: "implicit-deny",
    help: expect.not.stringMatching(/\*\*|XX|</),
  });
});

test("an action that is named after Block Public Access does not blame that setting", () => {
  const action = "ec2:DescribeVpcBlockPublicAccessOptions";
  const [{ blame }] = denialsIn(line(action, "*", { because: BECAUSE.replace(SEND, action) }));
  expect(blame).toMatchObject({ layer: "identity", how: "implicit" });
});

test("an empty field is a mask only where the type has one and the message shows other deletions", () => {
  const decision = (action, resource, allowed, who) =>
    ask(line(action, resource, { who }), { "p.json": document(allow(action, allowed)) }).decision;
  const [parameter, blanked] = [`arn:aws:ssm:eu-west-1:${OURS}:parameter/aws/a`, USER.replace(OURS, "")];
  expect(decision("ssm:GetParameter", parameter.replace(OURS, ""), parameter, USER)).toBe("implicit-deny");
  expect(decision("ssm:GetParameter", parameter.replace(OURS, ""), parameter, blanked)).toBe("implicit-deny");
  expect(decision(SEND, QUEUE.replace(OURS, ""), QUEUE, blanked)).toBe("depends");
  expect(decision("s3:GetObject", OBJECT, OBJECT, blanked)).toBe("allowed");
});

describe("CloudTrail", () => {
  const event = (host, eventName, more = {}) => ({
    eventSource: `${host}.amazonaws.com`,
    eventName,
    errorCode: "AccessDenied",
    ...more,
  });
  const denied = event("sqs", "SendMessage", { errorMessage: LINE });
  const others = [
    event("s3", "GetObject", { errorCode: undefined }),
    event("s3", "GetBucketCors", { errorCode: "NoSuchCORSConfiguration" }),
  ];

  test.each([
    JSON.stringify({ Records: [...others, denied] }),
    JSON.stringify([...others, denied], null, 2),
    JSON.stringify({ Events: [...others, denied].map((each) => ({ CloudTrailEvent: JSON.stringify(each) })) }),
    JSON.stringify([...others, denied].map((each) => JSON.stringify(each))),
    JSON.stringify({ "detail-type": "AWS API Call via CloudTrail", detail: denied }),
    [...others, denied].map((each) => JSON.stringify(each)).join("\n"),
    `Here it is:\n\`\`\`json\n${JSON.stringify(denied, null, 2)}\n\`\`\``,
  ])("%#: only the denial is read", (text) => expect(requests(text)).toEqual([`${SEND} ${QUEUE}`]));

  test.each([
    [
      event("s3", "HeadObject", { resources: [{ ARN: "arn:aws:s3:::reports" }, { ARN: OBJECT }] }),
      [`s3:GetObject ${OBJECT}`],
    ],
    [
      event("s3", "ListObjects", { requestParameters: { bucketName: "reports" } }),
      ["s3:ListBucket arn:aws:s3:::reports"],
    ],
    [event("s3", "DeleteBucketEncryption"), ["s3:PutEncryptionConfiguration"]],
    [
      event("s3", "CopyObject", {
        requestParameters: { bucketName: "a", key: "b", "x-amz-copy-source": "reports/may.csv" },
      }),
      ["s3:PutObject arn:aws:s3:::a/b", `s3:GetObject ${OBJECT}`],
    ],
    [event("lambda", "GetFunction20150331v2"), ["lambda:GetFunction"]],
    [event("lambda", "Invoke", { errorCode: "AccessDeniedException" }), ["lambda:InvokeFunction"]],
    [event("monitoring", "PutDashboard"), ["cloudwatch:PutDashboard"]],
    [event("ec2", "DescribeVpcs", { errorCode: "Client.UnauthorizedOperation" }), ["ec2:DescribeVpcs *"]],
    [
      event("iam", "GetRole", { userIdentity: { arn: USER }, requestParameters: { roleName: "app" } }),
      [`iam:GetRole ${ROLE}`],
    ],
    [
      event("ecs", "RunTask", { errorCode: "ClientException", errorMessage: line("iam:PassRole", ROLE) }),
      [`iam:PassRole ${ROLE}`],
    ],
  ])("%#: finds the action and resource behind an event", (given, expected) =>
    expect(requests(given)).toEqual(expected),
  );

  test("an endpoint's own code blames its policy", () =>
    expect(denialsIn(event("s3", "GetObject", { errorCode: "VpceAccessDenied" }))[0].blame.layer).toBe("endpoint"));

  test("gives the role's path, the bucket's owner and the request's keys", () => {
    const [{ caller, owner, context }] = denialsIn(
      event("s3", "GetObject", {
        userIdentity: { arn: SESSION, sessionContext: { sessionIssuer: { arn: ROLE.replace("/", "/team/") } } },
        resources: [{ type: "AWS::S3::Bucket", accountId: THEIRS, ARN: "arn:aws:s3:::reports" }],
        sourceIPAddress: "192.0.2.1",
        tlsDetails: {},
      }),
    );
    expect([caller.path, owner]).toEqual(["/team/", THEIRS]);
    expect(Object.fromEntries(context)).toMatchObject({
      "aws:sourceip": ["192.0.2.1"],
      "aws:securetransport": ["true"],
    });
  });

  test.each([
    [others[0], "were not denied"],
    [others[1], "`NoSuchCORSConfiguration`, is not a denial"],
    [event("dynamodb", "TransactWriteItems"), "may need `dynamodb:ConditionCheckItem`"],
    [event("s3", "Frobnicate"), "the reference has none for the call `Frobnicate`"],
    [
      event("ec2", "RunInstances", { errorMessage: `Encoded authorization failure message: ${"a_-".repeat(50)}` }),
      "still encoded",
    ],
  ])("%#: refuses what is no denial, or names no action", (given, words) =>
    expect(() => denialsIn(given)).toThrow(words),
  );
});

describe("several denials", () => {
  test("are each read once, in order, whatever the session", () => {
    const text = [
      LINE,
      line("s3:GetObject", OBJECT),
      LINE.replace("run-7", "run-8"),
      line(SEND),
      line(SEND, `${QUEUE}2`),
    ].join("\n");
    expect(requests(text)).toEqual([`${SEND} ${QUEUE}`, `s3:GetObject ${OBJECT}`, `${SEND} ${QUEUE}2`]);
  });

  test("do not lend each other a caller or a reason", () => {
    const text = `${SHORT}\nNot authorized to perform: sns:Publish with an explicit deny in a session policy`;
    expect(denialsIn(text)).toMatchObject([
      { blame: undefined },
      { principal: undefined, blame: { layer: "session" } },
    ]);
  });

  test("may be a line and its decoded message, which are one", () => {
    const conditions = { items: [{ key: "sqs:Example", values: { items: [{ value: "1" }] } }] };
    const decoded = {
      allowed: false,
      context: { action: SEND, resource: QUEUE, principal: { arn: SESSION }, conditions },
    };
    const denials = denialsIn(`${LINE}\n${JSON.stringify({ DecodedMessage: JSON.stringify(decoded) })}`);
    expect(denials.map(({ blame, context }) => [blame.layer, context.get("sqs:example")])).toEqual([
      ["identity", ["1"]],
    ]);
  });
});

test.each([
  ["", "no denied action was found"],
  ["Connection timed out", "no denied action was found"],
  ["AccessDenied: Access Denied", "not for which action or call"],
  ["Error: creating S3 Bucket (logs) ACL: AccessDenied", "not for which action or call"],
  ["UPDATE_FAILED AWS::SNS::Topic Alerts: AccessDenied", "not for which action or call"],
  ["Error: creating S3 Bucket Thing (logs): AccessDenied", "not for which action or call"],
  ["creating S3 Bucket (logs): putting its tags: AccessDenied", "not for which action or call"],
  [`User: ${USER} is not authorized to perform: null`, "not for which action or call"],
  ["An error occurred (AccessDeniedException) when calling the ListClusters operation", "may need"],
  ["An error occurred (NoSuchKey) when calling the GetObject operation", "no denied action"],
  ['{"eventSource": "s3.amazonaws.com", "eventName": "GetObject", ...}', "JSON does not parse"],
  ['{"allowed": true, "context": {"action": "ec2:RunInstances"}}', "was allowed"],
])("says what is missing from %j", (text, words) => expect(() => denialsIn(text)).toThrow(words));

test.each([
  ["size", "a".repeat(9 << 20), "longer than 8 MiB"],
  ["a field", { allowed: false, context: { action: "s3:GetObject", resource: "a".repeat(5000) } }, "4,096 characters"],
  ["depth", `${"[".repeat(300)}${"]".repeat(300)}`, "nested deeper"],
  ["repeats", `${SHORT}\n`.repeat(10_001), "more than 10,000 denials"],
  ["variety", Array.from({ length: 201 }, (_, index) => SHORT + index).join("\n"), "more than 200 different"],
])("refuses a text past the limit on %s", (_, text, words) => expect(() => denialsIn(text)).toThrow(words));

test.each([
  "\\",
  " ",
  '{"',
  "<",
  "[",
  "a",
  "a\n",
  "x",
  ".",
  "arn:",
  "\x1b[",
  "\x1b]",
  "denied ",
  "operation error S3: Get, ",
  "> ",
])("a megabyte of %j around a denial does not hide it", (filler) => {
  const noise = filler.repeat((1 << 19) / filler.length);
  expect(requests(`${noise}\n. ${LINE}\n${noise}`)).toEqual([`${SEND} ${QUEUE}`]);
});

test("a text that names thousands of calls is refused before each is looked up", () => {
  const text = Array.from({ length: 5000 }, (_, index) => `Access denied when calling GetThing${index}.`).join("\n");
  expect(() => denialsIn(text)).toThrow("more than 200 different");
});

test("an encoded message that was wrapped is joined up for the command", () => {
  const encoded = "aB3_-".repeat(60);
  const text = `Encoded authorization failure message:\n${wrapped(encoded, 80)}\n\tstatus code: 403`;
  expect(() => denialsIn(text)).toThrow(new RegExp(`--encoded-message ${encoded}$`));
});

test.each([
  ["firehose", `Firehose is unable to assume role ${ROLE}. Please check the role provided.`],
  ["codedeploy", `AWS CodeDeploy does not have the permissions required to assume the role ${ROLE}.`],
  ["glue", `Service is unable to assume the role ${ROLE} to access null.`],
  ["cloudformation", `Role ${ROLE} is invalid or cannot be assumed`],
  ["events", `Provided role '${ROLE}' cannot be assumed by principal 'events.amazonaws.com'.`],
  ["dlm", `Provided role ${ROLE} cannot be assumed by principal 'dlm.amazonaws.com'.`],
])("reads that %s could not assume a role", (service, text) =>
  expect(denialsIn(text)).toMatchObject([
    { action: "sts:AssumeRole", resource: ROLE, principal: `${service}.amazonaws.com` },
  ]),
);

test.each([
  [{ Service: "logdelivery.elasticloadbalancing.amazonaws.com" }, "s3:PutObject", "allowed"],
  [{ AWS: THEIRS }, "s3:PutObject", "depends"],
  [{ AWS: THEIRS }, "s3:GetObject", "implicit-deny"],
])("a load balancer's logs, with a grant to %j of %s, are %s", (Principal, action, decision) => {
  const files = { "bucket.json": document({ ...allow(action, "arn:aws:s3:::logs/*"), Principal }) };
  expect(ask("Access Denied for bucket: logs. Please check S3bucket permission", files).decision).toBe(decision);
});

test.each([21, 24, 30, 37])("reads the SAM CLI's table, whose cells are wrapped at %i", (width) => {
  const cells = ["CREATE_FAILED", "AWS::Lambda::EventSourceMapping", "WorkerFunctionJobsEventSourceMapping", LINE];
  // A line ends at a space, unless one word is longer than the cell.
  const columns = cells.map((cell) => cell.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{${width}}`, "g")));
  const rows = columns[3].map((_, row) => columns.map((lines) => (lines[row] ?? "").padEnd(width + 2)).join(""));
  expect(denialsIn(`${rows.join("\n")}\nROLLBACK_IN_PROGRESS  AWS::CloudFormation::Stack  shop  -`)).toMatchObject([
    { action: SEND, resource: QUEUE, principal: SESSION, blame: { layer: "identity" } },
  ]);
});

test.each([
  "arn:aws:sts:XXXXassumed-role/app/run",
  "arn:aws:sts::***assumed-role/app/run",
  "arn:aws:iam:1234:role/app",
])("finds the caller in %s, whose colons were redacted too", (who) =>
  expect(denialsIn(line(SEND, QUEUE, { who }))[0].caller).toMatchObject({ type: "role", name: "app" }),
);

test.each([
  [line(SEND, QUEUE, { who: SESSION.replace("app/", "app/ ") }), { principal: SESSION, resource: QUEUE }],
  [line(SEND, QUEUE, { who: USER.replace("kim", "my name") }), { caller: { type: "user", name: "<my name>" } }],
  [`**${SHORT}**`, { principal: SESSION, resource: QUEUE }],
  [line("kinesis:PutRecord", `arn:aws:kinesis:eu-west-1:${OURS}:stream /a`), { resource: expect.stringMatching(/a$/) }],
  [
    `${SESSION} called AttachRolePolicy but failed due to AccessDenied`,
    { principal: SESSION, action: "iam:AttachRolePolicy" },
  ],
])("reads what was retyped in %s", (text, denial) => expect(denialsIn(text)).toMatchObject([denial]));

test.each([
  ["xxxDeployer", "AcmeDeployer", "allowed"],
  ["acme-*", "acme-app", "allowed"],
  ["acmeXXX", "acme-app", "allowed"],
  ["maxxxed", "ma-app-ed", "depends"],
])("the caller %s and the role %s give %s", (given, RoleName, decision) => {
  const files = stack({ App: cfnRole({ RoleName }, allow(SEND)) });
  expect(ask(line(SEND, QUEUE, { who: SESSION.replace("app", given) }), files).decision).toBe(decision);
});
