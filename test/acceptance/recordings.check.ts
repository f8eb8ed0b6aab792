import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../helpers/project.js";
import { analyzer } from "../helpers/server.js";

const readJson = (name) => JSON.parse(readFileSync(`${process.env.SHARED}/recordings/${name}`, "utf8"));
const RECORDED = readdirSync(`${process.env.SHARED}/recordings/recorded`).map((name) => ({
  name,
  ...readJson(`recorded/${name}`),
}));
const pretty = (document) => JSON.stringify(JSON.parse(document), null, 2);

/** Where a path leads in the pretty-printed text, found by printing a marker in its place. */
function placeOf(document, path) {
  if (path.length === 0) return "1:1";
  const root = JSON.parse(document);
  const nameOf = (step) => step.index ?? step.value ?? step.key;
  const parent = path.slice(0, -1).reduce((node, step) => node[nameOf(step)], root);
  parent[nameOf(path.at(-1))] = "MARKER";
  const lines = JSON.stringify(root, null, 2).split('"MARKER"')[0].split("\n");
  return `${lines.length}:${(path.at(-1).key === undefined ? lines.at(-1).length : lines.at(-1).search(/\S/)) + 1}`;
}

test("replaying the recordings, a finding to a page, keeps every finding and its place", async () => {
  const byDocument = new Map(RECORDED.map(({ policyDocument, findings }) => [pretty(policyDocument), findings]));
  const { env } = await analyzer(({ url, body }) => {
    const [findings, page] = [byDocument.get(pretty(body.policyDocument)), Number(url.searchParams.get("nextToken"))];
    return {
      body: { findings: [findings[page]], nextToken: page + 1 < findings.length ? String(page + 1) : undefined },
    };
  });
  const files = Object.fromEntries(RECORDED.map(({ name, policyDocument }) => [name, pretty(policyDocument)]));
  const { findings, stderr } = await project(files).json("--access-analyzer --kind identity", { env });
  const listed = findings.flatMap(({ file, rule, accessAnalyzer }) =>
    accessAnalyzer.findings.map((finding) => ({ file, rule, ...finding })),
  );
  const expected = RECORDED.flatMap(({ name, policyDocument, findings: own }) =>
    own.map(({ issueCode, locations }) => `${name} ${issueCode} ${placeOf(policyDocument, locations[0].path)}`),
  );

  expect([stderr, expected.length]).toEqual(["", 237]);
  expect(listed.map(({ file, issueCode, line, column }) => `${file} ${issueCode} ${line}:${column}`).sort()).toEqual(
    expected.sort(),
  );
  expect(listed.filter(({ issueCode }) => issueCode.startsWith("PASS_ROLE")).map(({ rule }) => rule)).toEqual(
    Array(12).fill("passrole-service"),
  );

  // The newer reference lists `aws:ResourceTag` for the MLflow actions.
  const isOffline = ({ issueCode }) =>
    /^(INVALID_ACTION|INVALID_SERVICE_(IN_ACTION|CONDITION_KEY)|MISSING_QUALIFIER|ALLOW_WITH_UNSUPPORTED_TAG)/.test(
      issueCode,
    );
  const missed = listed.filter((finding) => isOffline(finding) && finding.rule.startsWith("access-analyzer/"));
  expect(missed.map(({ message }) => /policy: ([\w-]+)/.exec(message)?.[1] ?? message)).toEqual(["sagemaker-mlflow"]);
});

test("the policies that Access Analyzer passed get no error from the grammar or dead-grant rules", async () => {
  const files = Object.entries(readJson("recorded-clean-documents.json")).map(([name, document]) => [
    `${name}.json`,
    document,
  ]);
  const { findings, files: reports } = await project(Object.fromEntries(files)).json("");
  expect(reports.filter(({ status }) => status === "linted")).toHaveLength(1319);
  expect(
    findings.filter(
      ({ rule, severity }) => severity === "error" && !["passrole-service", "kms-create-grant"].includes(rule),
    ),
  ).toEqual([]);
});
