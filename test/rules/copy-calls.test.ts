import { expect, test } from "vitest";
import { comparePolicies } from "../../src/diff/compare.js";
import { explainAction } from "../../src/explain/index.js";
import { actionsMatching } from "../../src/reference/aws/actions.js";
import { copyCallOf, isCopy } from "../../src/reference/calls/copies.js";
import { allow, checker, equals, findingsIn, policy, read, serious } from "../helpers/policies.js";

const COPY = "ec2:CopySnapshot";
const [BOTH, SOURCE, NEW] = ["*", "snap-*", "${*}"].map((id) => `arn:aws:ec2:*::snapshot/${id}`);
const [OURS, SENT] = ["Resource", "Request"].map((role) => equals(`aws:${role}Tag/team`, "blue"));
const TAGGING = allow("ec2:CreateTags", BOTH, equals("ec2:CreateAction", "CopySnapshot"));

test("every copy that creates something is known, and has a target for each side", () => {
  const all = actionsMatching("*");
  const creating = all.filter(({ name, creates }) => /^(Copy|Clone|Duplicate)/.test(name) && creates === "always");
  expect(creating.filter((action) => !isCopy(action)).map(({ id }) => id)).toEqual([]);
  const listed = all.filter(copyCallOf);
  expect(listed.length).toBeGreaterThan(15);
  for (const { id, targets } of listed)
    expect([id, ...targets.filter(({ copy }) => copy).map(({ part }) => part)]).toEqual([id, "created", "referred-to"]);
});

test.each([
  [allow(COPY, SOURCE), allow(COPY, NEW, SENT)],
  [allow(COPY, SOURCE, OURS), allow(COPY, BOTH, SENT)],
])("%#: the forms in AWS's own policies have no warning", (source, made) => {
  expect(serious(findingsIn(policy(source, made, TAGGING)))).toEqual([]);
});

test.each([
  [allow(COPY, BOTH, SENT), "source", SOURCE],
  [allow(COPY, NEW), "source", SOURCE],
  [allow(COPY, BOTH, OURS), "new", NEW],
  [allow(COPY, "arn:aws:ec2:*::snapshot/snap-1"), "new", NEW],
])("%#: a copy that lacks one side is told the ARN of that side alone", (statement, side, arn) => {
  expect(checker("missing-resource-arn")(statement)).toMatchObject([
    {
      severity: "warning",
      message: expect.stringContaining(`any ${side} \`snapshot\``),
      help: expect.stringContaining(arn),
    },
  ]);
});

test("a tag key is dead only on the side that never carries it", () => {
  const check = checker("unsupported-condition-key");
  const counts = [allow(COPY, SOURCE, OURS), allow(COPY, NEW, SENT), allow(COPY, SOURCE, SENT), allow(COPY, NEW, OURS)];
  expect(counts.map((statement) => check(statement).length)).toEqual([0, 0, 1, 1]);
});

test("the holder can claim the tag that guards a source", () => {
  expect(checker("guard-bypass")(allow(COPY, SOURCE, OURS), allow("ec2:CreateTags", BOTH))).toHaveLength(1);
});

test.each([
  [[], [allow(COPY, SOURCE, OURS)], ["gained"]],
  [[allow(COPY, SOURCE, OURS)], [allow(COPY, SOURCE)], ["widened"]],
  [[allow(COPY, BOTH)], [allow(COPY, SOURCE), allow(COPY, NEW, SENT)], ["narrowed"]],
  [[allow(COPY, BOTH)], [allow(COPY, SOURCE), allow(COPY, NEW)], []],
  [[allow(COPY, BOTH, SENT)], [allow(COPY, NEW, SENT)], []],
])("%#: diff compares the two sides apart", (old, now, changes) => {
  const [before, after] = [old, now].map((list) => read(policy(allow("sqs:ListQueues"), ...list)).policies);
  const compared = comparePolicies("", before, after);
  expect([compared.changes.map(({ change }) => change), compared.uncertain]).toEqual([changes, []]);
});

test("diff shows the side that a split leaves as it was", () => {
  const [before, after] = [[allow(COPY)], [allow(COPY, SOURCE), allow(COPY, NEW, SENT)]].map(
    (list) => read(policy(...list)).policies,
  );
  const [change] = comparePolicies("", before, after).changes;
  expect(change.after.flatMap(({ resources }) => resources).sort()).toEqual([NEW, SOURCE]);
});

test("explain gives each side its ARN and its tag keys", () => {
  expect(explainAction(COPY)[0].resourceTypes).toMatchObject([
    {
      copy: "new",
      arn: expect.stringContaining("snapshot/${*}"),
      tagKeys: ["aws:RequestTag/${TagKey}", "aws:TagKeys"],
    },
    {
      copy: "source",
      arn: expect.stringContaining("snapshot/snap-*"),
      tagKeys: expect.arrayContaining(["aws:ResourceTag/${TagKey}"]),
    },
  ]);
});

test.each([
  ["sns:Publish", "text messages"],
  ["cloudwatch:PutMetricData", "`cloudwatch:namespace`"],
  ["rds:CopyDBSnapshot", "name the two by their ARNs"],
])("explain says what a tag on %s would stop", (action, words) => {
  expect(explainAction(action)[0].cautions.join()).toContain(words);
});
