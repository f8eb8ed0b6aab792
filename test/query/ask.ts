import path from "node:path";
import { brokenExpectations } from "../../src/lint/expect/index.js";
import { reportFindings } from "../../src/lint/report.js";
import { resolveSettings } from "../../src/lint/settings.js";
import { checkQuestion, runQuery } from "../../src/query/index.js";
import { diskTree } from "../../src/tree/disk.js";
import { withTexts } from "../../src/tree/tree.js";
import { discover, inputFor } from "../../src/workspace/discover.js";
import { loadFiles } from "../../src/workspace/load.js";
import { documentOf } from "../helpers/deployments.js";
import { project } from "../helpers/project.js";

export const OURS = "111122223333";
export const THEIRS = "444455556666";
export const OWN_ACCOUNT = { AWS: { "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:root" } };

export const allow = (Action, Resource = "*", more = {}) => ({ Effect: "Allow", Action, Resource, ...more });
export const deny = (Action, Resource = "*", more = {}) => ({ Effect: "Deny", Action, Resource, ...more });
export const arnOf = (id) => ({ "Fn::GetAtt": [id, "Arn"] });
export const trust = (Principal, more = {}) => ({
  AssumeRolePolicyDocument: documentOf({ Effect: "Allow", Action: "sts:AssumeRole", Principal, ...more }),
});

const questionOf = ({ action = [], resource = [], holder = [], context = {} }) => ({
  paths: [],
  actions: [action].flat(),
  resources: [resource].flat(),
  holders: [holder].flat(),
  context,
});

/** Writes the files once, and returns a function that asks a question of them. */
export function asking(files, options = {}) {
  const settings = resolveSettings({ cwd: project(files).cwd, ...options });
  const loaded = loadFiles(discover([], settings).inputs, settings);
  return (asked) => {
    checkQuestion(questionOf(asked));
    return runQuery(questionOf(asked), loaded, settings.tree);
  };
}

/** Each holder's decision, followed by the roles that it assumes on the way. */
export const decisionsIn = ({ answers }) =>
  Object.fromEntries(answers.map(({ holder, decision, via }) => [holder, [decision, ...via].join(" ")]));

export const who = (files, asked, options) => decisionsIn(asking(files, options)(asked));

/** For property tests, which would spend their time on the disk: the one file is held in memory, in an empty folder. */
export function inMemory(cwd, name, text) {
  const input = inputFor(cwd, name);
  const settingsWith = (config) => {
    const texts = new Map([
      [input.absolute, text],
      [path.join(cwd, "policy-lint.json"), JSON.stringify(config)],
    ]);
    return resolveSettings({ cwd, tree: withTexts(diskTree(cwd), texts) });
  };
  const settings = settingsWith({});
  const files = loadFiles([input], settings);
  return {
    query: (asked) => runQuery(questionOf(asked), files, settings.tree),
    failures: (entry) =>
      reportFindings(brokenExpectations([input], settingsWith({ expect: [{ id: "x", reason: "Test.", ...entry }] }))),
  };
}
