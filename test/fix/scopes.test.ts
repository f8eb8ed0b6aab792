import path from "node:path";
import { describe, expect, test } from "vitest";
import { fixInputs } from "../../src/fix/fix-inputs.js";
import { resolveSettings } from "../../src/lint/settings.js";
import { discover } from "../../src/workspace/discover.js";
import { VALUES } from "../helpers/fix.js";
import { allow, policy, ROLE } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";

/** Repairs a repository in memory. `loads` counts how often each folder's module was loaded. */
function fixAll(files, { paths = ["."], values = VALUES, make = repository, includesInfo = false } = {}) {
  const { cwd } = make(files);
  const loads = {};
  const onLoad = ([first]) => (loads[path.dirname(first.path)] = (loads[path.dirname(first.path)] ?? 0) + 1);
  const settings = { ...resolveSettings({ config: false, cwd }), onLoad };
  const choices = { values, widens: true, infers: false, includesInfo };
  const { fixes } = fixInputs(discover(paths, settings).inputs, settings, choices);
  const edited = fixes.filter(({ repaired }) => repaired.length > 0);
  return {
    loads,
    texts: Object.fromEntries(edited.map(({ after: { file } }) => [file.path, file.source.text])),
    left: fixes.flatMap(({ left }) => left.map(({ finding, reason }) => `${finding.place.file}: ${reason}`)),
    changes: fixes.flatMap(({ changes }) => changes),
  };
}

const call = (name = "lib", more = "") => `module "${name}" {\n  source = "../lib"\n  ${more}\n}\n`;
const managed = (name, ...statements) =>
  `resource "aws_iam_policy" "${name}" {\n  policy = jsonencode(${policy(...statements)})\n}\n`;
const document = (name, sid, actions, more = "") => `data "aws_iam_policy_document" "${name}" {
  ${more}
  statement {
    sid       = "${sid}"
    actions   = ${JSON.stringify(actions)}
    resources = ["${ROLE}"]
  }
}
resource "aws_iam_policy" "${name}" {
  policy = data.aws_iam_policy_document.${name}.json
}
`;
const extending = (sid, source = "module.lib.json") =>
  document("reader", sid, ["iam:ListRoleTags"], `source_policy_documents = [${source}]`);

const PASS = allow("iam:PassRole", ROLE);
const QUIET = managed("quiet", allow("iam:ListRoleTags", ROLE));
const SHARED = `${document("full", "Roles", ["iam:ListRoleTags", "iam:PassRole"])}output "json" {
  value = data.aws_iam_policy_document.full.json
}
`;

test("a root's repair loads neither the other roots nor their shared module again", () => {
  const { loads, texts } = fixAll({
    "lib/main.tf": QUIET,
    "a/main.tf": call() + managed("own", PASS),
    "b/main.tf": call(),
  });
  expect([Object.keys(texts), loads]).toEqual([["a/main.tf"], { a: 3, b: 1, lib: 1 }]);
});

test("a finding that lacks a value gets its reason from the first reading", () => {
  const guarded = {
    ...allow("iam:PassRole", `${ROLE}2`),
    Condition: { StringEquals: { "iam:PassedToService": "ecs.amazonaws.com" } },
  };
  const { loads, left } = fixAll({ "lib/main.tf": managed("p", PASS, guarded), "a/main.tf": call() }, { values: {} });
  expect([left, loads]).toEqual([
    [expect.stringContaining("`--passed-to-service NAME`. The policy already uses `ecs.amazonaws.com`")],
    { a: 1, lib: 1 },
  ]);
});

describe.each([
  ["small", ""],
  ["too large to load together", `# ${"x".repeat(400_000)}\n`],
])("callers that are %s", (_, padding) => {
  const callers = (special = {}) =>
    Object.fromEntries(
      ["a", "b", "c"].map((name) => [`${name}/main.tf`, padding + (special[name] ?? call(`lib_${name}`))]),
    );

  test("all get a module's repair, which is reported once", () => {
    const { texts, changes, left } = fixAll({ "lib/main.tf": SHARED, ...callers() });
    expect([Object.keys(texts), left]).toEqual([["lib/main.tf"], []]);
    expect(changes.map(({ echoes }) => echoes.map((echo) => echo.policy.split(".")[1]))).toEqual([
      ["lib_a", "lib_b", "lib_c"],
    ]);
  });

  test.each(["a", "b", "c"])("keep a statement whole if %s overrides it", (name) => {
    const { texts, left } = fixAll({ "lib/main.tf": SHARED, ...callers({ [name]: call() + extending("Roles") }) });
    expect([texts, left]).toEqual([{}, [expect.stringContaining("override")]]);
  });

  test("keep every `Sid` that they use", () => {
    const special = { a: call() + extending("PassRole2"), c: call() + extending("PassRole") };
    expect(fixAll({ "lib/main.tf": SHARED, ...callers(special) }).texts["lib/main.tf"]).toContain('"PassRole3"');
  });

  test("each have their findings in a shared policy file listed", () => {
    const use = (action) =>
      `resource "aws_iam_policy" "p" {\n  policy = templatefile("../p.json", { action = "${action}" })\n}\n`;
    const files = callers({ a: use("iam:GetRoel"), b: use("iam:ListRoleTags"), c: use("iam:GetRolePolciy") });
    const { texts, left } = fixAll({ "p.json": policy(PASS, allow("${action}", ROLE)), ...files });
    expect([Object.keys(texts), left.length]).toEqual([["p.json"], 2]);
  });
});

describe("edits to a module and to a root that meet in one role", () => {
  const role = (statement) => `resource "aws_iam_role" "worker" {
  name               = "worker"
  assume_role_policy = jsonencode(${policy({ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } })})
}
resource "aws_iam_role_policy" "own" {
  role   = aws_iam_role.worker.name
  policy = jsonencode(${policy(...statement)})
}
output "role" {
  value = aws_iam_role.worker.name
}
`;
  const root = (statement) => `${call()}resource "aws_iam_role_policy" "more" {
  role   = module.lib.role
  policy = jsonencode(${policy(...statement)})
}
`;
  const estate = (inModule, inRoot) => ({
    "lib/main.tf": role(inModule),
    "a/main.tf": root(inRoot),
    "b/main.tf": call(),
  });

  const long = (letter, count, ...more) => [...more, allow("iam:ListRoleTags", ROLE + letter.repeat(count))];

  test("are not both made if together they pass the role's size limit", () => {
    const { texts, left } = fixAll(estate(long("a", 4840, PASS), long("b", 4840, allow("iam:PassRole", `${ROLE}2`))));
    expect([Object.keys(texts), left]).toEqual([["lib/main.tf"], [expect.stringMatching(/^a\/main.tf: .*size limit/)]]);
  });

  test("are both made if neither passes without the other", () => {
    const { texts, left } = fixAll(estate([PASS], [PASS]));
    expect([Object.keys(texts), left]).toEqual([["a/main.tf", "lib/main.tf"], []]);
  });

  test("are both made if the root's clears the way for the module's", () => {
    const instances = "arn:aws:ec2:*:*:instance/*";
    const files = estate([allow("ec2:TerminateInstances", instances)], [allow("ec2:CreateTags", instances)]);
    const { texts, left } = fixAll(files, { includesInfo: true });
    expect([Object.keys(texts), left]).toEqual([["a/main.tf", "lib/main.tf"], []]);
  });

  test("count a policy file in another of the folders given, outside a repository", () => {
    const files = {
      "lib/main.tf": role([PASS]),
      "a/main.tf": `${call()}resource "aws_iam_role_policy" "more" {
  role   = module.lib.role
  policy = file("../data/p.json")
}
`,
      "data/p.json": policy(...long("a", 9920)),
    };
    const { texts, left } = fixAll(files, { paths: ["lib", "a", "data"], make: project });
    expect([texts, left]).toEqual([{}, [expect.stringMatching(/^lib\/main.tf: .*size limit/)]]);
  });
});

describe("a root that imports another's document", () => {
  const IMPORTED = "data.terraform_remote_state.core.outputs.json";
  const state = `data "terraform_remote_state" "core" {
  backend = "local"
  config  = { path = "../core/terraform.tfstate" }
}
`;
  const inline = (name, value) =>
    `resource "aws_iam_role_policy" "${name}" {\n  role   = aws_iam_role.app.name\n  policy = ${value}\n}\n`;
  const holding = `resource "aws_iam_role" "app" {}\n${inline("imported", IMPORTED)}`;
  const fixWith = (app) =>
    fixAll({
      "lib/main.tf": QUIET,
      "core/main.tf": `terraform {\n  backend "local" {}\n}\n${call()}${SHARED}`,
      "app/main.tf": call() + state + app,
    });

  test("keeps the statement whole if it overrides it", () => {
    const { texts, left } = fixWith(extending("Roles", IMPORTED));
    expect([texts, left]).toEqual([{}, [expect.stringContaining("override")]]);
  });

  test("gets the document's repair, which is no side effect", () => {
    const { texts, left } = fixWith(holding);
    expect([Object.keys(texts), left]).toEqual([["core/main.tf"], []]);
  });

  test("is repaired together with the document if neither edit passes without the other", () => {
    const { texts, left } = fixWith(holding + inline("own", `jsonencode(${policy(PASS)})`));
    expect([Object.keys(texts), left]).toEqual([["app/main.tf", "core/main.tf"], []]);
  });
});
