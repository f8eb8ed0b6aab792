// A policy that is named by its position keeps its entries, and is no news in a review, when a list gains an item.
import { describe, expect, test } from "vitest";
import { BASELINE, recorded } from "../helpers/baselines.js";
import { repository } from "../helpers/project.js";
import { allow } from "../helpers/statements.js";

const item = (name, statement) => ({
  name,
  document: { Version: "2012-10-17", Statement: [{ Sid: name, ...statement }] },
});
const TIDY = item("Tidy", allow("ec2:DeleteVolume"));
const READ = item("Read", allow("s3:GetObject", "arn:aws:s3:::data/*"));
const TWIN = item("Twin", allow("ec2:DeleteVolume"));

const text = (value) => JSON.stringify(value);
const withPolicies = (Type, Policies) => ({ "t.json": { Resources: { Worker: { Type, Properties: { Policies } } } } });
const crossplane = (kind, name, forProvider) => ({
  apiVersion: "iam.aws.upbound.io/v1beta1",
  kind,
  metadata: { name },
  spec: { forProvider },
});
const managed = ({ name, document }) => crossplane("Policy", name, { policy: text(document) });
const statementsOf = (items) => items.map(({ document }) => document.Statement[0]);
const looped = (loop, statement) => ({
  "main.tf": `resource "aws_iam_policy" "p" {\n  ${loop}\n  policy = jsonencode({ Version = "2012-10-17", Statement = [${statement}] })\n}\n`,
});

const LISTS = {
  "SAM's Policies": (items) =>
    withPolicies(
      "AWS::Serverless::Function",
      items.map(({ document }) => document),
    ),
  "unnamed inline policies": (items) =>
    withPolicies(
      "AWS::IAM::Role",
      items.map(({ document }) => ({ PolicyDocument: document })),
    ),
  "a list of documents": (items) => ({ "all.json": items.map(({ document }) => document) }),
  "a wrapper's list": (items) => ({
    "all.json": { roles: items.map(({ name, document }) => ({ name, policy: document })) },
  }),
  "a Kubernetes list": (items) => ({ "all.json": { apiVersion: "v1", kind: "List", items: items.map(managed) } }),
  "a manifest's inline policies": (items) => ({
    "role.json": crossplane("Role", "worker", {
      inlinePolicy: items.map(({ name, document }) => ({ name, policy: text(document) })),
    }),
  }),
  "a Composition": (items) => ({
    "c.json": {
      apiVersion: "apiextensions.crossplane.io/v1",
      kind: "Composition",
      metadata: { name: "c" },
      spec: { resources: items.map((each) => ({ base: managed(each) })) },
    },
  }),
  "eksctl's node groups": (items) => ({
    "cluster.json": {
      apiVersion: "eksctl.io/v1alpha5",
      kind: "ClusterConfig",
      nodeGroups: items.map(({ document }) => ({ iam: { attachPolicy: document } })),
    },
  }),
  "YAML of several documents": (items) => ({
    "all.yaml": items
      .map(({ document }) => `Version: "2012-10-17"\nStatement: ${text(document.Statement)}\n`)
      .join("---\n"),
  }),
  "Terraform's count": (items) => {
    const { "main.tf": resource } = looped("count = length(local.all)", "local.all[count.index]");
    return { "main.tf": `locals {\n  all = ${text(statementsOf(items))}\n}\n${resource}` };
  },
  "Terraform's for_each": (items) =>
    looped(`for_each = ${text(Object.fromEntries(statementsOf(items).map((each) => [each.Sid, each])))}`, "each.value"),
  "Terraform's inline_policy blocks": (items) => ({
    "main.tf": `resource "aws_iam_role" "r" {\n${items.map(({ document }) => `  inline_policy {\n    policy = jsonencode(${text(document)})\n  }\n`).join("")}}\n`,
  }),
};

describe.each(Object.entries(LISTS))("in %s", (_, filesOf) => {
  test("an entry outlasts a neighbour, and does not excuse the neighbour", async () => {
    const { shown, entries } = await recorded(filesOf([TIDY]));
    expect(entries()).toMatchObject([{ sid: "Tidy" }]);
    expect(shown(filesOf([READ, TIDY]))).toEqual([]);
    expect(shown(filesOf([TWIN, READ, TIDY]))).toMatchObject([{ sid: "Twin" }]);
  });

  test("so does an entry of version 1", async () => {
    const { shown, entries } = await recorded(filesOf([TIDY]));
    const findings = entries().map((entry) => ({ ...entry, grants: undefined, item: undefined }));
    expect(shown({ [BASELINE]: { version: 1, findings }, ...filesOf([READ, TIDY]) })).toEqual([]);
  });

  test("a review calls the untouched statement neither new nor fixed", async () => {
    const repo = repository(filesOf([TIDY]));
    repo.commit(filesOf([TWIN, READ, TIDY]));
    expect(await repo.json("review --base main")).toMatchObject({ findings: [{ sid: "Twin" }], fixed: [] });
  });
});

test("a grant that moves to an item of another name is new", async () => {
  const filesOf = LISTS["a wrapper's list"];
  const { shown } = await recorded(filesOf([TIDY, READ]));
  const swapped = [
    { ...TIDY, document: READ.document },
    { ...READ, document: TIDY.document },
  ];
  expect(shown(filesOf(swapped)).map(({ rule }) => rule)).toEqual(["tag-conditionable", "unused-suppression"]);
});

test("an account's id is no position", async () => {
  const inAccount = (id) => ({ "all.json": { accounts: { [id]: { policy: TIDY.document } } } });
  const { shown } = await recorded(inAccount("111122223333"));
  expect(shown(inAccount("444455556666"))).toContainEqual(expect.objectContaining({ sid: "Tidy" }));
});

test("an instance that comes before the recorded one, with the same grant, is the same finding", async () => {
  const each = (...keys) => looped(`for_each = toset(${text(keys)})`, text(statementsOf([TIDY])[0]));
  expect((await recorded(each("b"))).shown(each("a", "b"))).toEqual([]);
});
