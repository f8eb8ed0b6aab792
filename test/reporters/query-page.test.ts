// What the HTML page holds. test/browser has the tests of how it behaves.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { queryPage } from "../../src/reporters/query/html.js";
import { trustGraphs } from "../../src/reporters/query/page/trust-graph.js";
import { answer, assumer, holder, organization, report, reportFullOf, statement } from "../helpers/query-reports.js";

const textOf = (html) =>
  html
    .slice(html.indexOf("<main>"), html.indexOf("</main>"))
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ");
const columnsOf = (html) => [...html.matchAll(/class="service"><span>(.*?)</g)].map(([, name]) => name);

test("names its generator, and escapes every field", () => {
  const html = queryPage(reportFullOf('<evil a="b">\u202e'));
  expect(html).toContain('<meta name="generator" content="policy-lint">');
  expect(html).toContain("<code>&lt;evil a=&quot;b&quot;&gt;\\u202e</code>");
  expect(html).not.toMatch(/<evil|a="b"|\u202e/);
});

test("opens with the figures, and what was not read", () => {
  const unseen = [{ file: "main.tf", line: 3, reason: "`module.iam`, which is not downloaded" }];
  const text = textOf(queryPage({ ...organization(), unseen }));
  expect(text).toContain(
    "5 holders 1 administrator Admin 1 outside principal token.actions.githubusercontent.com 1 part not read",
  );
  expect(text).toContain("module.iam , which is not downloaded main.tf:3");
});

describe("a question", () => {
  const question = { actions: ["s3:GetObject"], resources: ["Site"] };

  test("comes before the grid, and a long statement shows the actions that matter", () => {
    const actions = ["S3:Get*", ...Array.from({ length: 20 }, (_, n) => `ec2:Describe${n}`)];
    const web = holder(0, "Web", { statements: [statement({ actions })] });
    const answers = [answer(web), answer(holder(1, "Ops"), { decision: "depends", via: ["Web"] })];
    const [first] = textOf(queryPage(report([web], { question, answers }))).split("Access by service The");
    expect(first).toContain("Who is allowed s3:GetObject on Site ? 1 is allowed, and 1 may be.");
    expect(first).toContain("Allow S3:Get* and 20 others");
    expect(first).toContain("depends Ops role by assuming Web");
  });

  test.each([
    [[], "Nobody in these files."],
    [[{ file: "main.tf", line: 1, reason: "a module" }], "Nobody in what was read."],
  ])("with no answer claims no more than was read", (unseen, expected) =>
    expect(textOf(queryPage(report([], { question, unseen })))).toContain(expected),
  );
});

describe("the grid", () => {
  test("has columns for the services of ordinary holders, and sums up the rest", () => {
    const html = queryPage(organization());
    expect(columnsOf(html)).toEqual(["iam", "kms", "s3", "sqs", "sts"]);
    expect(html).toContain('<td class="P">P (445)</td>');
    expect(columnsOf(queryPage(organization(500)))).toHaveLength(24);
  });

  test("tells holders of one address apart by their files", () => {
    const holders = ["live/dev/iam.tf", "live/prod/iam.tf"].map((file, id) => holder(id, "App", { file }));
    expect(textOf(queryPage(report(holders)))).toContain("App …/dev/iam.tf:1 1 R App …/prod/iam.tf:2 1 R");
  });

  test("has a column for the service that was asked about", () =>
    expect(
      columnsOf(queryPage(report(organization(500).holders, { question: { actions: ["Service400:Get*"] } }))),
    ).toContain("service400"));
});

test("a holder's findings come worst first", () => {
  const findings = [
    { severity: "info", rule: "a", message: "Small.", file: "stack.yaml", line: 2 },
    { severity: "warning", rule: "b", message: "Middling.", file: "policy.json", line: 3 },
    { severity: "error", rule: "c", message: "Bad.", file: "stack.yaml", line: 4 },
  ];
  expect(textOf(queryPage(report([holder(0, "App", { findings })])))).toContain(
    "Findings error Bad. c line&nbsp;4 warning Middling. b policy.json:3 1 info info Small. a",
  );
});

test("a long policy is written once, however many holders have it", () => {
  const html = queryPage(organization(500));
  expect(html.match(/DescribeThing1999/g)).toHaveLength(1);
  expect(html.length).toBeLessThan(1_000_000);
});

describe("the drawing", () => {
  const namesIn = ({ boxes }) => boxes.map((box) => box.map(({ name }) => name).join(" "));
  const trusting = (count, idsOf, more = () => ({})) =>
    Array.from({ length: count }, (_, id) =>
      holder(id, `R${id}`, {
        assumedBy: idsOf(id).map((other) => assumer("holder", `R${other}`, { id: other })),
        ...more(id),
      }),
    );

  test("leaves out services and unconnected holders, and dashes what depends", () => {
    const { graphs, omitted } = trustGraphs(organization().holders);
    expect(graphs.map(namesIn)).toEqual([["Admin", "Deployer", "token.actions.githubusercontent.com"]]);
    expect(omitted).toBe(0);
    expect(
      queryPage(organization())
        .match(/(?<=<path class=")\w+/g)
        .sort(),
    ).toEqual(["allowed", "depends", "depends"]);
  });

  test("gives roles with the same arrows one box, but keeps an administrator apart", () => {
    const holders = trusting(
      5,
      () => [0],
      (id) => ({ isAdministrator: id === 3 }),
    );
    expect(trustGraphs(holders).graphs.map(namesIn)).toEqual([["R3", "R0", "R1 R2 R4"]]);
  });

  test.each([
    ["a ring", (id) => [(id + 1) % 500]],
    ["pairs", (id) => [id ^ 1]],
    ["a mesh", (id) => [1, 7, 31, 101, 211].map((step) => (id * step + 1) % 500)],
  ])("of %s of 500 roles keeps the administrator, and says what it leaves out", (_, idsOf) => {
    const holders = trusting(500, idsOf, (id) => ({ isAdministrator: id === 499 }));
    const { graphs, omitted } = trustGraphs(holders);
    expect(namesIn(graphs[0])[0]).toBe("R499");
    expect(omitted).toBeGreaterThan(400);
    expect(queryPage(report(holders))).toContain(`no room for ${omitted} more names`);
  });

  test("of a small graph has exactly its arrows, each with a route", () => {
    fc.assert(
      fc.property(fc.array(fc.uniqueArray(fc.nat(6)), { minLength: 7, maxLength: 7 }), (trusted) => {
        const holders = trusting(7, (id) => trusted[id]);
        const drawn = trustGraphs(holders).graphs.flatMap(({ arrows }) =>
          arrows.flatMap(({ from, to }) => from.flatMap((a) => to.map((b) => `${a.name} ${b.name}`))),
        );
        const wanted = trusted.flatMap((ids, id) =>
          ids.filter((other) => other !== id).map((other) => `R${other} R${id}`),
        );
        expect(drawn.sort()).toEqual(wanted.sort());
        expect(queryPage(report(holders))).not.toMatch(/NaN| d=""/);
      }),
    );
  });
});
