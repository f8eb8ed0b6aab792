// Decides, for one action on one resource type, whether the `outer` statements allow all that the `inner` statements do. If `outer`
// denies something that `inner` does not, the answer is never yes, since a `Deny` also restricts policies that we cannot see.
import { parseDate, parseNumber } from "../../policy/condition-values.js";
import { nameOf } from "../../policy/describe.js";
import type { Condition, Statement } from "../../policy/model.js";
import { parseVariable, plainText, POLICY_VARIABLE } from "../../policy/text.js";
import { shorthandIn } from "../../reference/resources/shorthands.js";
import { collect, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import { FILLED, literalPrefixOf } from "../../support/masks.js";
import { covers, matches } from "../../support/wildcard.js";
import { all, any, not, unknown, type Answer } from "../answer.js";
import { decide, evaluate, evaluateCondition, type Verdict } from "../request/evaluate.js";
import type { Request } from "../request/request.js";
import { canBe, padArn, parseArn, parseTemplate, splitFields } from "../resources/arn.js";
import { sideNameOf } from "../resources/of-type.js";
import { fieldsOf, shapesOverlap, type Shape, type Slot } from "../resources/sets.js";
import type { Spelling } from "../spelling.js";
import { isHeldBy, isImplied, type Access, type Reach } from "./reach.js";

interface Call {
  readonly action: string;
  readonly slot: Slot;
  readonly absentKeys: ReadonlySet<string>;
}

/** Stands for "any other value" in a sample request. */
const UNLIKELY_TEXT = "zq9";
const PARTITIONS = ["aws", "aws-cn"];
const ANY_TYPE = splitFields(`arn:${FILLED}:${FILLED}:${FILLED}:${FILLED}:${FILLED}`);
/** When building sample requests, try at most this many each of: excluded ARN patterns, principals, and values of one key. */
const MAX_SAMPLES = 16;

function sampleOf(pattern: string): string {
  return pattern.replaceAll("?", "z").replaceAll("*", UNLIKELY_TEXT).replaceAll(FILLED, UNLIKELY_TEXT);
}

function resourcesIn(shape: Shape, slot: Slot): string[] {
  if (slot === undefined) return ["*"];
  const [partition = "", ...fields] = fieldsOf(shape);
  if (fields.length === 0) {
    const short = shorthandIn(partition);
    return [sampleOf(short ? partition.replace(short.prefix, `arn:aws:${short.service}:*:*:*/`) : partition)];
  }
  const templates = slot === "any" ? [ANY_TYPE] : slot.type.allArns.map((arn) => parseTemplate(arn).fields);
  const sideName = slot === "any" ? undefined : sideNameOf(slot);
  return templates.flatMap(({ service, region, account, resource: anyName }) => {
    const resource = sideName ?? anyName;
    const picked = [service, region, account, resource].map((usual, index) =>
      fields[index] === "*" ? usual : (fields[index] ?? ""),
    );
    const name = picked.pop() ?? "";
    // A `*` may also cover fixed text of the ARN format, such as `role/`. So also try the name with that text before or after it.
    const names = [name, name + resource.slice(resource.indexOf(FILLED) + 1), literalPrefixOf(resource) + name];
    return (partition === "*" ? PARTITIONS : [partition, ...PARTITIONS.filter((each) => matches(partition, each))])
      .flatMap((each) => names.map((last) => sampleOf(["arn", each, ...picked, last].join(":"))))
      .filter((arn) => slot === "any" || canBe(parseArn(arn), slot.type));
  });
}

/** Approximates the intersection of two ARN patterns, by taking the narrower pattern in each field. */
function narrowerOf(a: Shape, b: Shape): Shape {
  const [own, other] = [fieldsOf(a), fieldsOf(b)];
  return own.length === other.length
    ? own.map((field, index) => (covers(field, other[index] ?? "") ? (other[index] ?? "") : field))
    : b;
}

/** Request values that test a condition's edge: for `NumericLessThan 5`, they are 5, 4 and 6. */
function valuesNear({ operator }: Condition, text: string): string[] {
  const around = (value: number | undefined): string[] =>
    value === undefined ? [] : [value, value - 1, value + 1].map(String);
  switch (operator?.family) {
    case "Null":
      return [];
    case "Bool":
      return ["true", "false"];
    case "Numeric":
      return around(parseNumber(text));
    case "Date":
      return around((parseDate(text) ?? 0) / 1000);
    case "IpAddress":
      return [text.replace(/\/.*/, ""), text.replace(/\d+(\/.*)?$/, "255"), "192.0.2.1"];
    default:
      return [sampleOf(operator?.family === "Arn" ? padArn(text) : text), sampleOf(text).toUpperCase()];
  }
}

type Context = ReadonlyMap<string, readonly string[]>;

interface SideCondition {
  readonly condition: Condition;
  readonly statement: Statement;
  readonly spell: Spelling;
}

/** For each policy variable, such as `${aws:username}`, its value in sample requests: the placeholder used in the sample ARNs. */
function variablesOf({ statements, spell }: Access): [string, string[]][] {
  return statements
    .filter(({ hasVariables }) => hasVariables)
    .flatMap(({ resources, conditions }) => [
      ...(resources?.values ?? []),
      ...conditions.flatMap(({ values }) => values),
    ])
    .flatMap(({ masked }) => masked.match(POLICY_VARIABLE) ?? [])
    .map((variable) => [parseVariable(variable).name.toLowerCase(), [spell(plainText(variable), true)]]);
}

/**
 * Values of `key` to try in sample requests. Each meets the conditions of `wanted` on that key. Those that meet the fewest
 * conditions of other statements come first, as they are likeliest to show a difference.
 */
function optionsFor(
  key: string,
  conditions: readonly SideCondition[],
  wanted: Statement,
  base: Context,
): (readonly string[])[] {
  const own = conditions.filter(({ statement }) => statement === wanted);
  const samples = unique(
    [...own, ...conditions].flatMap(({ condition, statement, spell }) =>
      condition.values.flatMap((value) => valuesNear(condition, spell(value, statement.hasVariables))),
    ),
  ).slice(0, 4 * MAX_SAMPLES);
  const singles = [...(base.get(key) ?? []), UNLIKELY_TEXT, ...samples];
  const pairs = conditions.some(({ condition }) => condition.operator?.set)
    ? samples.map((sample) => [sample, UNLIKELY_TEXT])
    : [];
  const count = (option: readonly string[], among: readonly SideCondition[]): number => {
    const request = { action: "", resource: undefined, context: new Map(base).set(key, option), lacks: () => true };
    const holds = ({ condition, statement: { hasVariables } }: SideCondition): boolean =>
      evaluateCondition(condition, { request, hasVariables }) !== "no";
    return among.filter(holds).length;
  };
  return [...singles.map((value) => [value]), [], ...pairs]
    .filter((option) => count(option, own) === own.length)
    .map((option) => ({ option, met: count(option, conditions) }))
    .sort((a, b) => a.met - b.met)
    .map(({ option }) => option);
}

/** Request contexts to try. The first gives each key its best value from `optionsFor`; each later one changes one key's value. */
function contextsFor(wanted: Statement, sides: readonly Access[], absentKeys: ReadonlySet<string>): Context[] {
  const base = new Map(sides.flatMap(variablesOf));
  const conditions = sides.flatMap(({ statements, spell }) =>
    statements.flatMap((statement) => statement.conditions.map((condition) => ({ condition, statement, spell }))),
  );
  const options = [...groupBy(conditions, ({ condition }) => condition.name)]
    .filter(([key]) => !absentKeys.has(key))
    .map(([key, group]) => ({ key, values: optionsFor(key, group, wanted, base) }));
  const likeliest = new Map([...base, ...options.map(({ key, values }) => [key, values[0] ?? []] as const)]);
  const others = options.flatMap(({ key, values }) =>
    values.slice(1, MAX_SAMPLES).map((value) => new Map(likeliest).set(key, value)),
  );
  return [likeliest, ...others];
}

/** Yields guesses at a "witness": a request that shows `inner` to allow more than `outer`. The caller must check each guess. */
function* likelyWitnesses(excess: readonly Reach[], outer: Access, inner: Access, call: Call): Generator<Request> {
  const { action, slot, absentKeys } = call;
  const contextsOf = memoizeWeakly((statement: Statement) => contextsFor(statement, [outer, inner], absentKeys));
  const holes = collect([...outer.allows.sets, ...inner.denies.sets], ({ except }) => except).slice(0, MAX_SAMPLES);
  // The search may stop early. So round 1 tries one request context, the likeliest, per statement in `excess`; round 2 the rest.
  for (const isFirstRound of [true, false]) {
    for (const { statement, shape } of excess) {
      const shapes = holes.filter((hole) => shapesOverlap(hole, shape)).map((hole) => narrowerOf(shape, hole));
      const resources = unique([shape, ...shapes].flatMap((each) => resourcesIn(each, slot)));
      const principals = statement.principals?.values.slice(-MAX_SAMPLES).map(({ value }) => value.written);
      for (const context of isFirstRound ? contextsOf(statement).slice(0, 1) : contextsOf(statement).slice(1))
        for (const resource of resources)
          for (const principal of principals?.toReversed() ?? [undefined])
            yield { action, resource, principal, context, lacks: () => true };
    }
  }
}

export interface Containment {
  readonly answer: Answer;
  /** Why `answer` is not yes: requests that `inner` allows and `outer` may not, or that `outer` denies and `inner` may not. */
  readonly excess: readonly Reach[];
  /** When `answer` is no, an example: a request that only `inner` allows, or that only `outer` explicitly denies. */
  readonly witness?: Request;
}

/** Whether every request that `allow` matches is also allowed by `outer`, or is blocked by a `Deny` in `allow`'s own policy. */
function isAccountedFor(allow: Reach, outer: Access, { sureDenies }: Access): boolean {
  const partOf = (shape: Shape): Reach => ({ ...allow, shape });
  const isHeld = (reach: Reach): boolean => isHeldBy(outer.allows, reach, (hole) => isHeldBy(sureDenies, partOf(hole)));
  // A `Deny` with `NotResource` blocks all but the ARNs that it lists, so `outer` need only cover those ARNs.
  const leavesOnlyWhatIsHeld = (deny: Reach): boolean =>
    deny.except.length > 0 &&
    isImplied(deny, allow) &&
    deny.except.every((spared) => !shapesOverlap(spared, allow.shape) || isHeld(partOf(spared)));
  return isHeld(allow) || sureDenies.some(allow.shape, leavesOnlyWhatIsHeld);
}

/** The requests that `inner` allows and `outer` may not, or that `outer` denies and `inner` may not. Empty if `outer` covers all. */
export function excessOf(outer: Access, inner: Access): Reach[] {
  return [
    ...inner.allows.sets.filter((allow) => !isAccountedFor(allow, outer, inner)),
    ...outer.denies.sets.filter((deny) => !isHeldBy(inner.denies, deny)),
  ];
}

function isWitness(request: Request, outer: Access, inner: Access): Answer {
  const verdictOf = ({ statements }: Access): Verdict => decide(statements.map((each) => evaluate(each, request)));
  const [theirs, own] = [verdictOf(outer), verdictOf(inner)];
  return any([all([own.isAllowed, not(theirs.isAllowed)]), all([theirs.isDenied, not(own.isDenied)])]);
}

/** Caps the search for a counter-example. It is divided by the policies' size, so large policies get fewer tries. */
const SEARCH_BUDGET = 20_000;
const MIN_TRIES = 8;

/** Whether `outer` allows all that `inner` does: yes with a proof, no with an example request, and otherwise unknown. */
export function holdsAll(outer: Access, inner: Access, call: Call): Containment {
  const excess = excessOf(outer, inner);
  const [first] = excess;
  if (!first) return { answer: "yes", excess };
  const size = [...outer.statements, ...inner.statements].reduce(
    (sum, { resources }) => sum + 1 + (resources?.values.length ?? 0),
    0,
  );
  let tries = Math.max(MIN_TRIES, SEARCH_BUDGET / size);
  for (const witness of likelyWitnesses(excess, outer, inner, call)) {
    const answer = isWitness(witness, outer, inner);
    if (answer === "yes") return { answer: "no", excess, witness };
    if (answer !== "no") return { answer, excess };
    if (--tries <= 0) break;
  }
  const reason = `whether other statements together cover ${nameOf(first.statement)}`;
  return { answer: unknown("comparison", reason, first.statement.node.span), excess };
}
