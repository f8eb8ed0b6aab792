// Uncertain entries: when there is none, which way one goes, and what it says.
import { describe, expect, test } from "vitest";
import { hasChange } from "../../src/diff/changes.js";
import { betweenCommits, editing, resultsOf, reviewed } from "../helpers/changes.js";

const ROLE = `resource "aws_iam_role" "app" {
  name               = "app"
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }] })
}
`;
const inline = (statement, more = "") => `resource "aws_iam_role_policy" "own" {
  ${more}
  role   = aws_iam_role.app.id
  policy = jsonencode({ Statement = [{ ${statement} }] })
}
`;
const reading = (resource, more) => inline(`Effect = "Allow", Action = "s3:GetObject", Resource = ${resource}`, more);
const attaching = (repetition, arn) => `resource "aws_iam_role_policy_attachment" "all" {
  ${repetition}
  role       = aws_iam_role.app.name
  policy_arn = ${arn}
}
`;
const VARIABLES =
  'variable "a" { type = list(string) }\nvariable "b" { type = list(string) }\nvariable "m" {}\nvariable "on" {}\n';
const between = (old, now) => betweenCommits({ "main.tf": old }, { "main.tf": now });
const replacing = (text, before, after) => between(text, text.replace(before, after));
const directions = ({ uncertain }) => uncertain.map(({ direction }) => direction ?? "either");
const causes = ({ uncertain }) => uncertain.map(({ cause }) => cause);

describe("count and for_each", () => {
  const COUNT = "count = length(var.a)";
  const joining = (repetition, user) =>
    `resource "aws_iam_user_group_membership" "all" {\n  ${repetition}\n  user = ${user}\n  groups = ["ops"]\n}\n`;
  const LOCAL = 'locals { all = concat(var.a, ["arn:aws:iam::aws:policy/ReadOnlyAccess"]) }\n';
  test.each([
    ["each.value", attaching(COUNT, "var.a[count.index]"), attaching("for_each = toset(var.a)", "each.value")],
    ["each.key", attaching(COUNT, "element(var.a, count.index)"), attaching("for_each = toset(var.a)", "each.key")],
    [
      "a map by index",
      attaching(COUNT, "var.a[count.index]"),
      attaching("for_each = { for i, x in var.a : i => x }", "each.value"),
    ],
    [
      "a map by item",
      attaching(COUNT, "var.a[count.index]"),
      attaching("for_each = { for x in var.a : x => x }", "each.key"),
    ],
    [
      "a switch",
      attaching("count = var.on ? length(var.a) : 0", "var.a[count.index]"),
      attaching("for_each = var.on ? toset(var.a) : []", "each.value"),
    ],
    [
      "a switch inside",
      attaching("count = var.on ? length(var.a) : 0", "var.a[count.index]"),
      attaching("for_each = toset(var.on ? var.a : [])", "each.value"),
    ],
    [
      "a map's values",
      attaching("count = length(var.m)", "values(var.m)[count.index]"),
      attaching("for_each = var.m", "each.value"),
    ],
    [
      "objects",
      attaching("count = length(var.m.list)", "var.m.list[count.index].arn"),
      attaching("for_each = { for x in var.m.list : x.name => x }", "each.value.arn"),
    ],
    [
      "a joined list",
      LOCAL + attaching("count = length(local.all)", "local.all[count.index]"),
      LOCAL + attaching("for_each = toset(local.all)", "each.value"),
    ],
    [
      "an inline policy",
      reading('"${var.a[count.index]}/*"', COUNT),
      reading('"${each.value}/*"', "for_each = toset(var.a)"),
    ],
    ["a membership", joining(COUNT, "var.a[count.index]"), joining("for_each = toset(var.a)", "each.value")],
  ])("are the same with %s", async (_, counted, repeated) => {
    const [one, other] = [counted, repeated].map((text) => VARIABLES + ROLE + text);
    expect(resultsOf(await between(one, other))).toEqual([]);
    expect(resultsOf(await between(other, one))).toEqual([]);
  });

  test.each([
    ["another list", "var.a[count.index]", "toset(var.b)", "each.value"],
    ["an index into another list", "var.b[count.index]", "toset(var.b)", "each.value"],
    ["a filter", "var.a[count.index]", 'toset([for x in var.a : x if x != "no"])', "each.value"],
    ["a filtered map", "var.a[count.index]", '{ for x in var.a : x => x if x != "no" }', "each.value"],
    ["only the first item", "var.a[0]", "toset(var.a)", "each.value"],
  ])("differ with %s", async (_, counted, collection, item) => {
    const [one, other] = [attaching(COUNT, counted), attaching(`for_each = ${collection}`, item)];
    expect(hasChange(await between(VARIABLES + ROLE + other, VARIABLES + ROLE + one), "any")).toBe(true);
  });

  test("the order of a list counts where count.index pairs it with another", async () => {
    const text = `variable "roles" { default = ["x", "y"] }\nvariable "a" {}\nresource "aws_iam_role_policy_attachment" "all" {
  count = length(var.roles)\n  role = var.roles[count.index]\n  policy_arn = var.a[count.index]\n}\n`;
    expect(directions(await replacing(text, '"x", "y"', '"y", "x"'))).toEqual(["either"]);
  });
});

describe("a part of a variable", () => {
  const VALUES = 'm = { prod = { arn = "arn:aws:s3:::a/*", page = "old", db = { arn = "other" }, env = "dev" } }\n';
  const edited = (expression, before, after) => {
    const module = VARIABLES + ROLE + reading(expression);
    return betweenCommits(
      { "main.tf": module, "terraform.tfvars": VALUES },
      { "main.tf": module, "terraform.tfvars": VALUES.replace(before, after) },
    );
  };
  describe.each([
    '(contains(keys(var.m), var.on) ? var.m[var.on] : var.m["prod"]).arn',
    "lookup(var.m, var.on, var.m.prod).arn",
    'try(var.m[var.on].arn, "arn:aws:s3:::b/*")',
    "[for x in values(var.m) : x.arn]",
    "[for k, x in var.m : x.arn if x.db != null]",
    "[for k, x in merge(var.m, { b = { arn = var.on } }) : x.arn]",
    "values(var.m)[*].arn",
    'var.m.prod.env == "live" ? var.on : var.m.prod.arn',
  ])("read by %s", (expression) => {
    test.each([
      ["old", "new"],
      ["other", "another"],
      ["dev", "test"],
      ["page", "size = 3, page"],
    ])("is no change from %s to %s", async (before, after) => {
      expect(resultsOf(await edited(expression, before, after))).toEqual([]);
    });
    test("is a change where it is read", async () => {
      expect(causes(await edited(expression, "a/*", "*"))).toEqual([
        "In `terraform.tfvars`, `var.m.prod.arn` was `arn:aws:s3:::a/*`, and is now `arn:aws:s3:::*`. Access depends on it.",
      ]);
    });
  });

  test.each([
    ['[for k in keys(var.m[var.on]) : "arn:aws:s3:::${k}"]', "page", "logs = 1, page"],
    ["try(var.m[var.on].extra, var.m.prod.arn)", "page", 'extra = "*", page'],
    ['lookup(lookup(var.m, var.on, var.m.prod), "arn", "*")', "prod =", "test = {}, prod ="],
    ['var.m.prod.env == "live" ? "*" : var.on', "dev", "live"],
    ["jsondecode(var.m[var.on].page).arn", "old", "new"],
    ['join("", values(var.m.prod.db))', "other", "another"],
  ])("read by %s is a change from %s to %s", async (expression, before, after) => {
    expect(directions(await edited(expression, before, after))).toEqual(["either"]);
  });

  test("that Terragrunt passes on with a whole file counts only if a module's access uses it", async () => {
    const files = {
      "live/terragrunt.hcl": 'inputs = merge(yamldecode(file("values.yaml")), { a = 1 })\n',
      "live/values.yaml": "target: one\nlimit: 500\n",
      "app/main.tf": `variable "target" {}\nvariable "limit" {}\n${ROLE}${reading("var.target")}`,
    };
    const root = {
      ...files,
      "live/terragrunt.hcl": files["live/terragrunt.hcl"].replace('"values', '"${get_env("E")}values'),
    };
    expect(resultsOf(await reviewed(root, editing("live/values.yaml", "500", "900")))).toEqual([]);
    expect(causes(await reviewed(root, editing("live/values.yaml", "one", "two")))).toEqual([
      "In `live/values.yaml`, `target` was `one`, and is now `two`. The access in `app` may depend on it.",
    ]);
  });
});

describe("the direction", () => {
  const LIST = 'variable "a" { default = ["x", "y"] }\n';
  const statement = (rest) => inline(`Action = "s3:GetObject", ${rest}`);
  test.each([
    ["an Allow", reading("var.a"), "takes"],
    ["a loop", reading('[for x in var.a : "arn:aws:s3:::${x}/*"]'), "takes"],
    ["attachments", attaching("for_each = toset(var.a)", "each.value"), "takes"],
    [
      "a condition's values",
      statement('Effect = "Allow", Resource = "*", Condition = { StringEquals = { "aws:SourceVpc" = var.a } }'),
      "takes",
    ],
    ["a Deny", statement('Effect = "Deny", Resource = var.a'), "gives"],
    ["NotResource", statement('Effect = "Allow", NotResource = var.a'), "either"],
    [
      "a negated condition",
      statement('Effect = "Allow", Resource = "*", Condition = { StringNotEquals = { "aws:SourceVpc" = var.a } }'),
      "either",
    ],
    ["its first item", reading("var.a[0]"), "either"],
    ["a joined string", reading('"arn:aws:s3:::${join("", var.a)}*"'), "either"],
    ["a list with a fallback", reading('length(var.a) > 0 ? var.a : ["*"]'), "either"],
    ["what is left out", reading('setsubtract(["x", "y", "z"], var.a)'), "either"],
  ])("of a shorter list in %s", async (_, block, direction) => {
    expect(directions(await replacing(LIST + ROLE + block, '"x", ', ""))).toEqual([direction]);
  });

  test.each([
    [reading('"*"', "count = var.on ? 1 : 0"), "takes"],
    [reading('"*"', "count = var.on ? 0 : 1"), "gives"],
    [reading('"*"', "count = var.on == false ? 1 : 0"), "gives"],
    [inline('Effect = "Deny", Action = "s3:*", Resource = "*"', "count = var.on ? 1 : 0"), "either"],
    [reading('var.on ? "arn:aws:s3:::a/*" : "*"'), "either"],
  ])("of a flag that is turned off, case %#", async (block, direction) => {
    const text = `variable "on" { default = true }\n${ROLE}${block}`;
    expect(directions(await replacing(text, "true", "false"))).toEqual([direction]);
  });

  test("of a value in a file that is kept elsewhere needs every user to agree", async () => {
    const files = { "envs/prod.tfvars": 'a = ["x", "y"]\n', "infra/app/main.tf": VARIABLES + ROLE + reading("var.a") };
    const guard = VARIABLES + ROLE + statement('Effect = "Deny", Resource = var.a');
    const shorten = editing("envs/prod.tfvars", '"x", ', "");
    expect(directions(await reviewed(files, shorten))).toEqual(["takes"]);
    expect(directions(await reviewed({ ...files, "infra/z/main.tf": guard }, shorten))).toEqual(["either"]);
  });

  test("of a list that loses a policy with a Deny is open", async () => {
    const text =
      LIST.replace("x", "arn:aws:iam::aws:policy/AWSDenyAll") +
      ROLE +
      attaching("for_each = toset(var.a)", "each.value");
    expect(directions(await replacing(text, /"arn[^"]*", /, ""))).toEqual(["either"]);
  });

  const GRANT =
    'resource "aws_kms_grant" "g" {\n  key_id = "k"\n  grantee_principal = var.who\n  operations = ["Encrypt", "Decrypt"]\n}\n';
  test("of a grant", async () => {
    const added = await between(ROLE, ROLE + GRANT);
    expect([directions(added), causes(added)[0]]).toEqual([["gives"], expect.stringMatching(/var\.who.*`Decrypt`/)]);
    expect(directions(await between(ROLE + GRANT, ROLE))).toEqual(["takes"]);
    expect(directions(await replacing(GRANT, ', "Decrypt"', ""))).toEqual(["takes"]);
    expect(directions(await replacing(GRANT, "var.who", "var.other"))).toEqual(["either"]);
  });

  test.each([
    'module "guard" {\n  source = "acme/iam/aws"\n}\n',
    'resource "aws_organizations_policy_attachment" "a" {\n  policy_id = var.p\n  target_id = var.t\n}\n',
  ])("is open for what may hold an Allow or a Deny, case %#", async (block) => {
    expect(directions(await between(ROLE + block, ROLE))).toEqual(["either"]);
    expect(directions(await between(ROLE, ROLE + block))).toEqual(["either"]);
  });

  test("of a condition that is defined anew", async () => {
    const template = `Parameters: { Env: { Type: String } }
Conditions: { On: !Or [!Equals [!Ref Env, prod], !Equals [!Ref Env, test]] }
Resources:
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Statement: [!If [On, { Effect: Allow, Action: "s3:GetObject", Resource: "*" }, !Ref AWS::NoValue]]
`;
    const diff = await betweenCommits({ "t.yaml": template }, { "t.yaml": template.replace("test", "prod") });
    expect([hasChange(diff, "gained"), hasChange(diff, "lost")]).toEqual([false, true]);
  });

  test("a parameter that names a value in Parameter Store may stand for any value", async () => {
    const template = `Parameters: { Env: { Type: "AWS::SSM::Parameter::Value<String>", Default: /one } }
Conditions: { On: !Equals [!Ref Env, prod] }
Resources:
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Condition: On
    Properties: { PolicyDocument: { Statement: [{ Effect: Allow, Action: "s3:GetObject", Resource: "*" }] } }
`;
    const diff = await betweenCommits({ "t.yaml": template }, { "t.yaml": template.replace("/one", "/two") });
    expect(directions(diff)).toEqual(["either"]);
  });
});

describe("a module that is not downloaded", () => {
  const CALL = `module "eks" {
  source = "terraform-aws-modules/eks/aws"
  enable_deletion_protection = false
  groups = { main = { desired_size = 2, instance_types = ["m5.large"], iam_role_additional_policies = { image = "read" } } }
}
`;
  test.each([
    ["= 2", "= 3"],
    ["m5", "m6"],
    ["false", "true"],
  ])("is no change from %s to %s", async (before, after) => {
    expect(resultsOf(await replacing(CALL, before, after))).toEqual([]);
  });

  test("has its edited argument named", async () => {
    expect(causes(await replacing(CALL, "read", "admin"))).toEqual([
      expect.stringContaining(
        "In `module.eks`, `groups.main.iam_role_additional_policies.image` was `read`, and is now `admin`.",
      ),
    ]);
  });
});

test("a local that is defined anew gets one entry, which names both definitions", async () => {
  const statements =
    'Effect = "Allow", Action = "s3:GetObject", Resource = local.arn }, { Effect = "Allow", Action = "s3:PutObject", Resource = local.arn';
  const text = `${VARIABLES}locals { arn = lower(var.on) }\n${ROLE}${inline(statements)}`;
  expect(causes(await replacing(text, "lower", "upper"))).toEqual([
    expect.stringContaining("`local.arn` was `lower(var.on)`, and is now `upper(var.on)`"),
  ]);
});

test("a change of presence has its line, and only the conditions that changed", async () => {
  const text = `${VARIABLES}${ROLE}${attaching("count = var.on ? 1 : 0", '"arn:aws:iam::111122223333:policy/own"')}`;
  const { presence } = await replacing(text, "count = var.on ? 1 : 0", "count = var.on ? (var.m ? 1 : 0) : 0");
  expect(presence).toMatchObject([{ change: "narrowed", before: [], after: ["`var.m` is true"], at: { line: 12 } }]);
});
