import { stringify } from "yaml";
import { expect, test } from "vitest";
import { Given } from "../../../src/readers/given.js";
import { readUnit } from "../../../src/readers/index.js";
import { recorded } from "../../helpers/baselines.js";
import { editing, resultsOf, reviewed } from "../../helpers/changes.js";
import { lintFiles, PASS } from "../../helpers/deployments.js";
import { fix } from "../../helpers/fix.js";
import { allow, findingsIn } from "../../helpers/policies.js";
import { serviceOf, statementsOf } from "./service.js";

const having = (statements, more = {}) =>
  serviceOf({ ...more, provider: { iamRoleStatements: statements, ...more.provider }, functions: { a: {} } });
const readWith = (text, values = {}) =>
  readUnit({
    sources: [{ path: "serverless.yml", text }],
    given: new Given(Object.entries(values).map(([name, value]) => ({ name, value }))),
  });
const valuesOf = (resource, more, values) =>
  statementsOf(readWith(having([allow("a:B", resource)], more), values).policies).map((each) =>
    each.slice("a:B ".length),
  );
const BY_STAGE = { custom: { dev: { x: "d" }, prod: { x: "p" }, stage: "${opt:stage}", webpack: { y: "1" } } };

test.each([
  ["${self:service}-${self:custom.a.b}", { custom: { a: { b: "${self:custom.c.0}" }, c: ["x"] } }, ["shop-x"]],
  ["${self:custom.${self:custom.key}}", { custom: { key: "a", a: "x" } }, ["x"]],
  ["${self:custom.none, self:custom.nil, 'a, b'}", { custom: { nil: null } }, ["a, b"]],
  ["${self:custom.none, ${self:service}}", {}, ["shop"]],
  ["${self:custom.none}", {}, ["${self:custom.none}"]],
  ["${env:X, 'a'}/${aws:username}", {}, ["${env:X, 'a'}/${aws:username}"]],
  ["${self:provider.region}", { provider: { region: "eu-west-1" } }, ["${self:provider.region}"]],
  ["${param:x}", { params: { default: { x: "a" } } }, ["a"]],
  ["${param:x, 'a'}", {}, ["${param:x, 'a'}"]],
  [
    "${param:x}",
    { stages: { default: { params: { x: "a" } }, prod: { params: { x: "b" } }, qa: { params: { x: "a" } } } },
    ["b if sls:stage is prod", "a if sls:stage is not prod"],
  ],
  [
    "${param:x}",
    { app: "a", params: { prod: { x: "b" } } },
    ["b if sls:stage is prod", "${param:x} if sls:stage is not prod"],
  ],
  ["${self:custom.${self:custom.stage}.x}", BY_STAGE, ["d if sls:stage is dev", "p if sls:stage is prod"]],
  [
    { "Fn::Sub": "${AWS::Region}${self:custom.${sls:stage}.x, 'd'}" },
    BY_STAGE,
    ["p if sls:stage is prod", "d if sls:stage is not prod"],
  ],
  ["${self:custom.${sls:stage}}", BY_STAGE, ["${self:custom.${sls:stage}}"]],
  [
    "${self:custom.db.x}",
    { custom: { ...BY_STAGE.custom, now: "${self:custom.${sls:stage}}", db: { x: "${self:custom.now.x}" } } },
    ["d if sls:stage is dev", "p if sls:stage is prod"],
  ],
])("%j with %j is %j", (resource, more, values) => expect(valuesOf(resource, more)).toEqual(values));

test.each([
  ["${self:custom.${opt:stage, 'dev'}.x}", { "sls:stage": "prod" }, "p"],
  ["${self:custom.dev.x}", { "self:custom.dev.x": "given" }, "given"],
  ["${param:x}", { "param:x": "given" }, "given"],
  ["${env:X, 'a'}", { "env:X": "given" }, "given"],
  ["${env:X, 'a'}", { "env:X, 'a'": '["b", "c"]' }, "b,c"],
])("%s, given %j, is %s", (resource, values, value) =>
  expect(valuesOf(resource, { ...BY_STAGE, params: { default: { x: "a" } } }, values)).toEqual([value]),
);

test("a cycle is named as unread, and a lookup by stage beside the stages is no cycle", () => {
  const reasons = (custom) =>
    readWith(having([allow("a:B", "${self:custom.a}")], { custom })).unread.map(({ reason }) => reason);
  expect(reasons({ a: "x${self:custom.b}", b: "${self:custom.a}" })).toEqual([expect.stringContaining("cycle")]);
  const lookups = [..."abcdefghijklmnop"].map((name) => [name, `\${self:custom.\${sls:stage}.${name}}`]);
  expect(reasons({ ...Object.fromEntries(lookups), dev: { a: "1" } })).toEqual([]);
});

test("variables that multiply are refused", () => {
  const doubling = Array.from({ length: 40 }, (_, n) => [`a${n}`, Array(2).fill(`\${self:custom.a${n + 1}}`)]);
  expect(() => readWith(having("${self:custom.a0}", { custom: Object.fromEntries(doubling) }))).toThrow("limits");
});

const GET = { actions: ["s3:GetObject"], size: 1 };
const using = (action, more, files = {}) => ({ "serverless.yml": having([allow(action)], more), ...files });
const CONFIG = { "config.yml": stringify(GET) };

test.each([
  ["a parameter", using("${param:actions}", { params: { default: GET } }), "gained"],
  [
    "a stage's parameter",
    using("${param:actions}", { params: { prod: GET, default: { actions: "sqs:ListQueues" } } }),
    "gained",
  ],
  ["a custom value", using("${self:custom.actions}", { custom: GET }), "gained"],
  ["a fallback", using("${opt:actions, self:custom.actions}", { custom: GET }), "uncertain"],
  [
    "a whole setting by stage",
    using("${self:custom.${sls:stage}}", { custom: { prod: GET.actions }, package: GET }),
    "uncertain",
  ],
  ["a file", using("${file(./config.yml):actions}", {}, CONFIG), "gained"],
  ["a file of settings", using("${self:custom.actions}", { custom: "${file(config.yml)}" }, CONFIG), "gained"],
  [
    "a file that a file includes",
    using("${file(a.json):all.actions}", {}, { "a.json": { all: "${file(config.yml)}" }, ...CONFIG }),
    "gained",
  ],
])("a review sees a change to %s", async (_, files, result) => {
  const file = "config.yml" in files ? "config.yml" : "serverless.yml";
  const results = resultsOf(await reviewed(files, editing(file, "s3:GetObject", "iam:PassRole")));
  expect(results).toContainEqual(
    expect.stringContaining(result === "gained" ? "gained provider iam:PassRole" : result),
  );
  expect(resultsOf(await reviewed(files, editing(file, "size: 1", "size: 2")))).toEqual([]);
});

test("a review sees a new default stage", async () => {
  const provider = { stage: "${opt:stage, self:custom.usual}" };
  const files = using("sqs:ListQueues", { provider, custom: { usual: "test" } });
  const { uncertain } = await reviewed(files, editing("serverless.yml", "usual: test", "usual: prod"));
  expect(uncertain.map(({ cause }) => cause)).toEqual([expect.stringContaining("was `test`, and is now `prod`")]);
});

test("a review sees a new stage, and a file of functions outside the service's folder", async () => {
  const staged = using("${param:x}", { params: { dev: { x: "sqs:ListQueues" }, qa: { x: "sns:ListTopics" } } });
  const adding = editing("serverless.yml", "params:", "params:\n  prod: { x: iam:PassRole }");
  expect(resultsOf(await reviewed(staged, adding))).toEqual(["gained provider iam:PassRole"]);
  const files = {
    "app/serverless.yml": serviceOf({ functions: ["${file(../shared/a.yml)}"] }),
    "shared/a.yml": "a:\n  handler: h\n",
  };
  expect(resultsOf(await reviewed(files, editing("shared/a.yml", "handler: h", "kmsKeyArn: '*'")))).toEqual([
    "gained provider kms:Decrypt",
  ]);
});

const ROLE = {
  Type: "AWS::IAM::Role",
  Properties: { Policies: [{ PolicyName: "p", PolicyDocument: { Statement: [PASS] } }] },
};

const withPolicy = (PolicyDocument) =>
  serviceOf({ resources: { Resources: { Own: { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument } } } } });

test.each([
  [having("${file(more.yml)}"), [PASS]],
  [serviceOf({ resources: ["${file(more.yml)}"] }), { Resources: { Role: ROLE } }],
  [serviceOf({ resources: { Resources: { Role: "${file(more.yml)}" } } }), ROLE],
  [withPolicy("${file(more.yml)}"), { Version: "2012-10-17", Statement: [PASS] }],
  [withPolicy({ Version: "2012-10-17", Statement: "${file(more.yml)}" }), [PASS]],
])(
  "%#: an included statement is reported once, in its own file, and an earlier baseline covers it",
  async (text, more) => {
    const alone = { "more.yml": stringify(more) };
    const found = lintFiles({ ...alone, "serverless.yml": text }).findings.filter(
      ({ rule }) => rule === "passrole-service",
    );
    expect(found.map(({ file }) => file)).toEqual(["more.yml"]);
    const shown = (await recorded(alone)).shown({ "serverless.yml": text });
    expect(shown.filter(({ rule }) => rule !== "unused-suppression")).toEqual([]);
  },
);

test("one statement of a list may come from a file", () => {
  const files = { "serverless.yml": having([allow("sqs:ListQueues"), "${file(one.yml)}"]), "one.yml": stringify(PASS) };
  expect(lintFiles(files).findings.map(({ file, rule }) => `${file} ${rule}`)).toEqual(["one.yml passrole-service"]);
});

test("a finding's fingerprint does not depend on what a variable comes to", () => {
  const ids = [undefined, "arn:aws:iam::*:role/*"].map((role) =>
    findingsIn(having([allow("iam:PassRole", "${self:custom.role}")], { custom: { role } }), "serverless.yml", {
      rules: ["passrole-service"],
    }).map(({ id, fingerprint = id }) => fingerprint),
  );
  expect(ids[0]).toEqual([expect.any(String)]);
  expect(ids[1]).toEqual(ids[0]);
});

test.each([
  [[allow("${self:custom.x}")], "sqs:SendMesage"],
  [[allow("sqs:${self:custom.x}")], "SendMesage"],
  [[allow("${self:custom.x}")], ["sqs:SendMesage"]],
  ["${self:custom.x}", [allow("sqs:SendMesage")]],
])("`fix` leaves %j alone where the value is %j", (statements, x) => {
  const text = having(statements, { custom: { x } });
  const { text: after, reasons } = fix(text, "serverless.yml");
  expect([after, reasons.length > 0]).toEqual([text, true]);
});
