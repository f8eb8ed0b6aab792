import fc from "fast-check";
import { expect, test } from "vitest";
import { knownAction } from "../../src/reference/aws/actions.js";
import { diagnose } from "../../src/why/diagnose.js";
import { allow, ec2, equals, findingsIn, KEY, serious } from "../helpers/policies.js";
import {
  ask,
  cfnRole,
  denialsIn,
  document,
  estateIn,
  line,
  OBJECT,
  OURS,
  QUEUE,
  ROLE,
  stack,
  THEIRS,
  to,
} from "./ask.js";

const inEc2 = (resource, account = OURS) => `arn:aws:ec2:eu-west-1:${account}:${resource}`;
const SECRET = `arn:aws:secretsmanager:eu-west-1:${OURS}:secret:db-AbC123`;
const added = ({ additions }) => additions.map((each) => each.statement ?? each.values);
const beside = (...statements) => ({ "p.json": document(...statements) });
const OTHER = allow("sns:ListTopics");

/** An action, its resource, and the keys that the real request has besides. */
const CALLS = [
  ["s3:GetObject", OBJECT],
  ["s3:PutObject", "arn:aws:s3:::reports/a b/what?*é→.csv"],
  ["s3:ListBucket", "arn:aws:s3:::reports"],
  ["s3:ListAllMyBuckets", "*"],
  ["sqs:SendMessage", QUEUE],
  ["sqs:DeleteQueue", QUEUE],
  ["secretsmanager:GetSecretValue", SECRET],
  ["dynamodb:Query", `arn:aws:dynamodb:eu-west-1:${OURS}:table/orders/index/by-day`],
  ["glue:GetTable", `arn:aws:glue:eu-west-1:${OURS}:catalog`],
  ["lambda:CreateFunction", `arn:aws:lambda:eu-west-1:${OURS}:function:f`],
  ["logs:CreateLogStream", `arn:aws:logs:eu-west-1:${OURS}:log-group:/app:log-stream:1`],
  ["kms:Decrypt", KEY],
  ["kms:CreateGrant", KEY, { "kms:ViaService": "ec2.eu-west-1.amazonaws.com", "kms:GrantIsForAWSResource": "true" }],
  ["iam:PassRole", `${ROLE}-task`, { "iam:PassedToService": "ec2.amazonaws.com" }],
  ["iam:GetRole", `${ROLE}-task`],
  ["ec2:TerminateInstances", inEc2("instance/i-1"), { "aws:ResourceTag/team": "red" }],
  ["ec2:RunInstances", inEc2("snapshot/snap-1", "")],
  ["ec2:RunInstances", inEc2("subnet/subnet-1")],
  ["ec2:RunInstances", inEc2("instance/*"), { "aws:RequestTag/team": "red" }],
  ["ec2:CreateVolume", inEc2("volume/*"), { "aws:RequestTag/team": "red" }],
  ["ec2:CreateFleet", inEc2("fleet/*"), { "aws:RequestTag/team": "red" }],
  ["ec2:CreateSecurityGroup", inEc2("security-group/*"), { "aws:RequestTag/team": "red" }],
  ["ec2:CreateTags", inEc2("instance/*"), { "ec2:CreateAction": "RunInstances" }],
];
const RESOURCES = [
  ...CALLS.map(([, resource]) => resource).filter((resource) => !resource.includes("→")),
  ...ec2("image", "subnet", "volume"),
  "arn:aws:ec2:us-east-1:*:security-group/*",
  "arn:aws-cn:ec2:*:*:subnet/*",
  "arn:aws:s3:::other/*",
  `${QUEUE}-dead`,
  `${ROLE}-other`,
];
const CONDITIONS = [
  equals("aws:RequestedRegion", "us-east-1"),
  equals("aws:ResourceTag/team", "blue"),
  equals("aws:RequestTag/team", "red"),
  equals("aws:RequestTag/team", "blue"),
  equals("iam:PassedToService", "lambda.amazonaws.com"),
  { Null: { "aws:RequestTag/owner": "false" } },
];
const some = (items) => fc.uniqueArray(fc.constantFrom(...items), { minLength: 1, maxLength: 3 });
const cases = fc.constantFrom(...CALLS).chain((call) => {
  const service = call[0].split(":")[0];
  const near = (items) => items.filter((item) => item.includes(`${service}:`));
  const statement = fc
    .tuple(
      some([call[0], ...near(CALLS.map(([action]) => action)), `${service}:Get*`, `${service}:*`, "sns:ListTopics"]),
      some([...near(RESOURCES), "*", QUEUE]),
      fc.option(fc.constantFrom(...CONDITIONS), { nil: undefined, freq: 2 }),
    )
    .map((parts) => allow(...parts));
  const statements = fc.array(statement, { minLength: 1, maxLength: 3 });
  return fc.tuple(fc.constant(call), statements, fc.option(statements, { nil: undefined, freq: 2 }), fc.boolean());
});

function decoded([action, resource, keys = {}]) {
  const items = Object.entries({ "aws:Region": "eu-west-1", ...keys }).map(([key, value]) => ({
    key,
    values: { items: [{ value }] },
  }));
  return { allowed: false, context: { action, resource, principal: { arn: ROLE }, conditions: { items } } };
}

/** Does to the documents what the additions say, and fills in the words in capitals as the caller would. */
function applied(files, estate, additions) {
  const result = structuredClone(files);
  for (const { layer, statement, to: home, element, values } of additions) {
    const name = layer === "boundary" ? "boundary.json" : "p.json";
    const { Statement } = result[name];
    const text = JSON.stringify(statement ?? null)
      .replace("TAG_KEY", "team")
      .replace("TAG_VALUE", "red")
      .replace("SERVICE", "ec2")
      .replace("CREATE_CALL", "RunInstances");
    const own = home && Statement[estate.policies.find(({ source }) => source.path === name).statements.indexOf(home)];
    if (statement) Statement.push(JSON.parse(text));
    else if (typeof element === "string") own[element] = [...own[element], ...values];
    else {
      const keys = (own.Condition = structuredClone(own.Condition))[element.operatorName.written];
      keys[element.key.written] = [keys[element.key.written], ...values].flat();
    }
  }
  return result;
}

/**
 * Allowing a request in a policy for another partition mixes the two, and an ARN that was dead is still dead beside the
 * right one.
 */
const warnings = (files) =>
  Object.entries(files).flatMap(([name, each]) =>
    serious(findingsIn(JSON.stringify(each), name))
      .filter(({ message }) => !/has the partition|action of the statement takes/.test(message))
      .flatMap(({ rule, actions = [], resourceTypes = [] }) =>
        ["", ...actions].flatMap((action) => ["", ...resourceTypes].map((type) => `${name} ${rule} ${action} ${type}`)),
      ),
  );

test("the suggestion allows the request, gives no other kind of access, and brings no warning that it did not foretell", () => {
  let count = 0;
  fc.assert(
    fc.property(cases, ([call, statements, boundary, isDecoded]) => {
      const files = { ...beside(...statements), ...(boundary && { "boundary.json": document(...boundary) }) };
      const estate = estateIn(files);
      const answer = diagnose(
        estate,
        denialsIn(isDecoded ? decoded(call) : line(call[0], `"${call[1]}"`, { who: ROLE }))[0],
      );
      if (answer.decision !== "implicit-deny") return;
      count++;
      const after = applied(files, estate, answer.additions);
      // A line lacks keys, so the layer that it cannot judge may still deny the real request.
      const judged = (given) =>
        isDecoded ? given : Object.fromEntries(Object.entries(given).filter(([name]) => name === "p.json"));
      if (isDecoded || answer.additions.some(({ layer }) => layer === "identity"))
        expect(ask(decoded(call), judged(after)).decision).toBe("allowed");
      const before = new Set(warnings(files));
      // A call's other resources are not in the denial, so they are named and not granted.
      const isForetold = (each) =>
        each.includes(" missing-resource-arn ") &&
        answer.next.some((need) => need.startsWith(`The same call also needs \`${call[0]}\``));
      const isCautioned = (each) =>
        each.includes(" guard-bypass ") &&
        /Caution: .*(void|loosens) the guard/.test([answer.help, ...answer.next].join());
      expect(warnings(after).filter((each) => !before.has(each) && !isForetold(each) && !isCautioned(each))).toEqual(
        [],
      );
      for (const { statement } of answer.additions.filter((each) => each.statement)) {
        expect(statement.Action === call[0] || knownAction(statement.Action).accessLevels[0] === "Tagging").toBe(true);
        expect(statement.Resource === "*").toBe(call[1] === "*");
      }
    }),
    { numRuns: 4 * fc.readConfigureGlobal().numRuns },
  );
  expect(count).toBeGreaterThan(fc.readConfigureGlobal().numRuns);
});

test.each([
  ["the call", `aws_ecs_task_definition.web: ${line("iam:PassRole", `${ROLE}-task`)}`, beside(OTHER), "ecs-tasks"],
  [
    "the role's trust policy",
    line("iam:PassRole", `${ROLE}-task`),
    stack({
      App: cfnRole({ RoleName: "app" }),
      Task: cfnRole({
        RoleName: "app-task",
        AssumeRolePolicyDocument: document(
          to({ Service: "glue.amazonaws.com" }, { Effect: "Allow", Action: "sts:AssumeRole" }),
        ),
      }),
    }),
    "glue",
  ],
  ["nothing", line("iam:PassRole", `${ROLE}-task`), beside(allow("iam:GetRole", `${ROLE}-task`)), "SERVICE"],
])("a PassRole comes with its service, going by %s", (_, text, files, service) =>
  expect(added(ask(text, files))).toEqual([
    allow("iam:PassRole", `${ROLE}-task`, equals("iam:PassedToService", `${service}.amazonaws.com`)),
  ]),
);

test.each([
  [allow("s3:GetObject", "arn:aws:s3:::other/*"), [OBJECT]],
  [allow("s3:PutObject", "arn:aws:s3:::reports/*"), ["s3:GetObject"]],
  [allow(["s3:GetObject", "s3:DeleteObject"], "arn:aws:s3:::other/*"), allow("s3:GetObject", OBJECT)],
  [allow("s3:PutObject", ["arn:aws:s3:::reports/*", "arn:aws:s3:::other/*"]), allow("s3:GetObject", OBJECT)],
  [allow("s3:PutObject"), allow("s3:GetObject", OBJECT)],
])("%#: a statement grows only where that gives little else", (statement, addition) =>
  expect(added(ask(line("s3:GetObject", OBJECT), beside(statement)))).toEqual([addition]),
);

test("a policy that other roles share is left alone", () => {
  const Shared = {
    Type: "AWS::IAM::Policy",
    Properties: { Roles: ["app", "web"], PolicyDocument: document(allow("s3:GetObject", "arn:aws:s3:::other/*")) },
  };
  expect(added(ask(line("s3:GetObject", OBJECT), stack({ Shared })))).toEqual([allow("s3:GetObject", OBJECT)]);
});

test("names what the same call needs next, and not what it has", () => {
  const { next } = ask(
    line("ec2:RunInstances", inEc2("subnet/subnet-1")),
    beside(allow("ec2:RunInstances", ec2("instance", "volume"))),
  );
  expect(next.join(" ")).toMatch(
    /image\/\*.*network-interface\/\*.*security-group\/\*.*snapshot\/\*` if .*`iam:PassRole` if .*`ec2:CreateTags` if/,
  );
  expect(next.join(" ")).not.toMatch(/instance\/|volume\/|subnet\//);
  expect(ask(line("glue:GetTable", `arn:aws:glue:eu-west-1:${OURS}:catalog`), beside(OTHER)).next).toEqual([
    expect.stringMatching(/database\/DATABASE_NAME.*table\/DATABASE_NAME\/TABLE_NAME/),
  ]);
});

test("across accounts, each side that lacks an Allow gets one", () => {
  const queue = QUEUE.replace(OURS, THEIRS);
  const theirs = to({ AWS: THEIRS }, allow("sqs:*", queue));
  const answer = ask(line("sqs:SendMessage", queue), { ...beside(OTHER), "queue.json": document(theirs) });
  const [forQueue, forCaller] = added(answer);
  expect(forQueue).toEqual(to({ AWS: ROLE }, allow("sqs:SendMessage", queue)));
  const after = { ...beside(OTHER, forCaller), "queue.json": document(theirs, forQueue) };
  expect(ask(line("sqs:SendMessage", queue), after).decision).toBe("allowed");
});

test("a long statement is printed whole", () => {
  const object = `arn:aws:s3:::reports/${"folder/".repeat(60)}a.csv`;
  expect(ask(line("s3:GetObject", object), beside(OTHER)).help).toContain(
    JSON.stringify(allow("s3:GetObject", object)),
  );
});

test("a type that the tagging action does not list is tagged on `*`, for that call alone", () => {
  const action = "ec2:CreateDelegateMacVolumeOwnershipTask";
  const statements = added(ask(line(action, inEc2("mac-modification-task/*")), beside(OTHER)));
  expect(statements[1]).toEqual(allow("ec2:CreateTags", "*", equals("ec2:CreateAction", action.slice(4))));
  expect(warnings(beside(...statements))).toEqual([]);
});

test.each([
  ["s3:GetObject", OBJECT, "arn:aws:s3:::reports", /is the bucket's own/],
  ["s3:ListBucket", "arn:aws:s3:::reports", "arn:aws:s3:::reports/*", /is that of the objects/],
  ["s3:GetObject", OBJECT, "arn:aws:s3:::other", /may.csv`\.$/],
])("says whether %s on %s mistook %s for it", (action, resource, granted, words) =>
  expect(ask(line(action, resource), beside(allow(action, granted))).message).toMatch(words),
);
