// Holds `query`, `expect` and `why` to the evaluator of one request, on small random deployments.
import fc from "fast-check";
import { expect, test } from "vitest";
import { commonTo } from "../../src/access/who/patterns.js";
import { actionsMatching } from "../../src/reference/aws/actions.js";
import { matches } from "../../src/support/wildcard.js";
import {
  ACCOUNT,
  CHOICES,
  deployments,
  keysOf,
  oracleFor,
  requestsOfKim,
  show,
  templateOf,
} from "../access/templates.js";
import { policyOf } from "../access/world.js";
import { documentOf } from "../helpers/deployments.js";
import { decisionOn, requestOf } from "../helpers/evaluate.js";
import { project } from "../helpers/project.js";
import { role, template } from "../helpers/roles.js";
import { ask } from "../why/ask.js";
import { allow, arnOf, decisionsIn, deny, inMemory, OWN_ACCOUNT, trust } from "./ask.js";

const RUNS = { numRuns: fc.readConfigureGlobal().numRuns };

/** The template with its conditions settled, so that it stands for one deployment. */
function settled(drawn, { a, b }) {
  const own = JSON.parse(templateOf(drawn));
  const is = (isOn) => ({ "Fn::Equals": ["on", isOn ? "on" : "off"] });
  return JSON.stringify({ ...own, Conditions: { ...own.Conditions, A: is(a), B: is(b) } });
}

/** The oracle is for one account. And `${...}` in an ARN that a user gives is a placeholder, and not a name. */
const inAccount = (world) => requestsOfKim(world).filter(({ resource }) => !/:9:|\$\{/.test(resource));

function denialOf(type, request) {
  const arn = type === "role" ? `arn:aws:sts::${ACCOUNT}:assumed-role/kim/s` : `arn:aws:iam::${ACCOUNT}:user/kim`;
  const items = Object.entries(keysOf(request)).map(([key, values]) => ({
    key,
    values: { items: values.map((value) => ({ value })) },
  }));
  const { action, resource } = request;
  return {
    allowed: false,
    explicitDeny: false,
    context: { principal: { arn }, action, resource, conditions: { items } },
  };
}

test("for one request, `query`, `can`, `cannot` and `why` all give the evaluator's answer", () => {
  const { cwd } = project();
  const seen = new Set();
  fc.assert(
    fc.property(deployments, fc.nat(3), fc.array(fc.nat(), { minLength: 4, maxLength: 4 }), (world, choice, picks) => {
      const text = settled(world.drawn, CHOICES[choice]);
      const [{ query, failures }, isAllowed] = [
        inMemory(cwd, "template.json", text),
        oracleFor(world.drawn, CHOICES[choice]),
      ];
      const all = inAccount(world);
      const requests = [...all.filter(isAllowed).slice(0, 1), ...picks.map((pick) => all[pick % all.length])];
      for (const request of requests) {
        const { action, resource } = request;
        const [context, expected] = [keysOf(request), isAllowed(request)];
        const entry = { holder: "Kim", on: [resource], context };
        const answers = {
          query: decisionsIn(query({ action, resource, holder: "Kim", context })).Kim ?? "denied",
          can: failures({ ...entry, can: [action] }).length === 0,
          cannot: failures({ ...entry, cannot: [action] }).length === 0,
          why: ask(denialOf(world.drawn.type, request), { "template.json": text }).decision.replace(
            /.*-deny/,
            "denied",
          ),
        };
        const decision = expected ? "allowed" : "denied";
        expect(answers, show(request)).toEqual({ query: decision, can: expected, cannot: !expected, why: decision });
        seen.add(decision);
      }
    }),
    RUNS,
  );
  expect([...seen].sort()).toEqual(["allowed", "denied"]);
});

/** A pattern of actions and one of resources that match a request of the world. */
function patternsAround({ action, resource }, cut, isActionPattern) {
  const start = resource.split(":", 5).join(":").length + 1;
  const end = start + (cut % (resource.length - start + 2)) - 1;
  return {
    action: isActionPattern ? `${action.slice(0, -3)}*` : action,
    resource: resource === "*" || end < start ? "*" : `${resource.slice(0, end)}*`,
  };
}

test("for patterns, in any deployment of a template, no allowed request is missed and no denied one is promised", () => {
  const { cwd } = project();
  const seen = new Set();
  fc.assert(
    fc.property(deployments, fc.nat(), fc.nat(), fc.boolean(), (world, pick, cut, isActionPattern) => {
      const all = inAccount(world);
      const { action, resource } = patternsAround(all[pick % all.length], cut, isActionPattern);
      const ids = actionsMatching(action).map(({ id }) => id);
      const requests = all.filter((each) => ids.includes(each.action) && matches(resource, each.resource));
      const verdicts = CHOICES.flatMap((choice) => requests.map(oracleFor(world.drawn, choice)));
      const { query, failures } = inMemory(cwd, "template.json", templateOf(world.drawn));
      const decision = decisionsIn(query({ action, resource, holder: "Kim" })).Kim ?? "denied";
      const holds = (kind) => failures({ holder: "Kim", on: [resource], [kind]: [action] }).length === 0;
      const [can, cannot] = [holds("can"), holds("cannot")];
      const question = `${action} on ${resource}`;
      expect(cannot, question).toBe(decision === "denied");
      if (cannot) expect(verdicts, question).not.toContain(true);
      if (can) expect([decision, verdicts.includes(false)], question).toEqual(["allowed", false]);
      seen.add(can ? "all" : decision);
    }),
    { numRuns: 2 * RUNS.numRuns },
  );
  expect([...seen].sort()).toEqual(["all", "allowed", "denied", "depends"]);
});

const globs = fc.string({ unit: fc.constantFrom("a", "b", "*"), minLength: 1, maxLength: 3 });
const wordsUpTo = (length) =>
  length === 0 ? [""] : ["", ...wordsUpTo(length - 1).flatMap((word) => [..."abz"].map((letter) => letter + word))];
const objectAt = (key) => `arn:aws:s3:::data/${key}`;

test("where every name can be tried, `allowed` is said only if some request is, and `denied` only if none is", () => {
  const { cwd } = project();
  const statements = fc.array(
    fc.record({
      Effect: fc.constantFrom("Allow", "Allow", "Deny"),
      element: fc.constantFrom("Resource", "Resource", "NotResource"),
      key: globs,
    }),
    { minLength: 1, maxLength: 3 },
  );
  const plain = (list) =>
    list.map(({ Effect, element, key }) => ({ Effect, Action: "s3:GetObject", [element]: objectAt(key) }));
  const requests = wordsUpTo(7).map((key) => requestOf({ action: "s3:GetObject", resource: objectAt(key) }));
  const counts = { allowed: 0, denied: 0, depends: 0 };
  fc.assert(
    fc.property(statements, fc.option(statements), globs, (own, limit, key) => {
      const Boundary = limit
        ? { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument: documentOf(...plain(limit)) } }
        : undefined;
      const text = template({
        Boundary,
        Kim: role("ec2", plain(own), { PermissionsBoundary: limit ? { Ref: "Boundary" } : undefined }),
      });
      const decision =
        decisionsIn(inMemory(cwd, "template.json", text).query({ action: "s3:GetObject", resource: objectAt(key) }))
          .Kim ?? "denied";
      const layers = [own, ...(limit ? [limit] : [])].map((list) => policyOf(plain(list)));
      const isSome = requests.some(
        (each) =>
          matches(objectAt(key), each.resource) && layers.every((layer) => decisionOn([layer], each) === "allowed"),
      );
      if (decision !== "depends") expect(decision).toBe(isSome ? "allowed" : "denied");
      counts[decision]++;
    }),
    RUNS,
  );
  // Patterns alone leave nothing to deployment, so they are nearly always decided.
  expect(counts.depends).toBeLessThan(RUNS.numRuns / 20);
  expect(Math.min(counts.allowed, counts.denied)).toBeGreaterThan(RUNS.numRuns / 10);
});

test("what two patterns have in common is what both match", () => {
  const patterns = fc.string({ unit: fc.constantFrom("a", "b", "*", "?"), minLength: 1, maxLength: 5 });
  const names = wordsUpTo(6).map(objectAt);
  fc.assert(
    fc.property(patterns, patterns, (one, other) => {
      const { patterns: common, isComplete } = commonTo(objectAt(one), objectAt(other));
      for (const name of names) {
        const [isInBoth, isInCommon] = [
          [one, other].every((key) => matches(objectAt(key), name)),
          common.some((each) => matches(each, name)),
        ];
        if (isInCommon ? !isInBoth : isInBoth && isComplete) expect.fail(name);
      }
    }),
    RUNS,
  );
});

test("a role reaches another just if each step on the way is allowed by both sides", () => {
  const { cwd } = project();
  const indexes = [0, 1, 2, 3];
  const some = fc.subarray(indexes, { maxLength: 2 });
  const roles = fc.record({
    trusts: some,
    trustsAccount: fc.boolean(),
    assumes: some,
    assumesAny: fc.boolean(),
    refuses: fc.subarray(indexes, { maxLength: 1 }),
    reads: fc.constantFrom(false, false, true),
  });
  const named = (index) => ({ "Fn::Sub": `arn:aws:iam::\${AWS::AccountId}:role/r${index}` });
  let longest = 0;
  fc.assert(
    fc.property(fc.array(roles, { minLength: 4, maxLength: 4 }), (drawn) => {
      const resources = drawn.map(({ trusts, trustsAccount, assumes, assumesAny, refuses, reads }, index) => {
        const statements = [
          ...assumes.map((each) => allow("sts:AssumeRole", named(each))),
          ...(assumesAny ? [allow("sts:Assume*")] : []),
          ...refuses.map((each) => deny("sts:AssumeRole", named(each))),
          allow(reads ? "s3:GetObject" : "sqs:ListQueues"),
        ];
        const AWS = [...trusts.map((each) => arnOf(`R${each}`)), ...(trustsAccount ? [OWN_ACCOUNT.AWS] : [])];
        return [`R${index}`, role("ec2", statements, { RoleName: `r${index}`, ...(AWS.length > 0 && trust({ AWS })) })];
      });
      const steps = (from, to) =>
        !drawn[from].refuses.includes(to) &&
        (drawn[to].trusts.includes(from) ||
          (drawn[to].trustsAccount && (drawn[from].assumesAny || drawn[from].assumes.includes(to))));
      const distances = drawn.map(({ reads }) => (reads ? 0 : Infinity));
      for (const from of indexes.flatMap(() => indexes))
        for (const to of indexes) if (steps(from, to)) distances[from] = Math.min(distances[from], distances[to] + 1);
      const { answers } = inMemory(cwd, "template.json", template(Object.fromEntries(resources))).query({
        action: "s3:GetObject",
      });
      expect(answers.map(({ holder, decision, via }) => `${holder} ${decision} ${via.length}`).sort()).toEqual(
        indexes.filter((index) => distances[index] < Infinity).map((index) => `R${index} allowed ${distances[index]}`),
      );
      longest = Math.max(longest, ...answers.map(({ via }) => via.length));
    }),
    RUNS,
  );
  expect(longest).toBeGreaterThan(1);
});
