// The third question, for one action on one type: does this access hold all of that access?
// A `Deny` counts by itself, since it also binds policies that are not seen here.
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

// Requests that are likely to tell two accesses apart. They are only guesses, which the evaluator then checks.

/** One action on one type of resource. */
interface Call {
  readonly action: string;
  readonly slot: Slot;
  readonly absentKeys: ReadonlySet<string>;
}

/** Text that no policy is likely to name. */
const UNLIKELY_TEXT = "zq9";
const PARTITIONS = ["aws", "aws-cn"];
const ANY_TYPE = splitFields(`arn:${FILLED}:${FILLED}:${FILLED}:${FILLED}:${FILLED}`);
/** How many of the other statements' resources, and of a key's values, are tried. */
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
    // A star may have to stand for the start of the type's template, or for its end.
    const names = [name, name + resource.slice(resource.indexOf(FILLED) + 1), literalPrefixOf(resource) + name];
    return (partition === "*" ? PARTITIONS : [partition, ...PARTITIONS.filter((each) => matches(partition, each))])
      .flatMap((each) => names.map((last) => sampleOf(["arn", each, ...picked, last].join(":"))))
      .filter((arn) => slot === "any" || canBe(parseArn(arn), slot.type));
  });
}

/** For each field, the narrower of two patterns. */
function narrowerOf(a: Shape, b: Shape): Shape {
  const [own, other] = [fieldsOf(a), fieldsOf(b)];
  return own.length === other.length
    ? own.map((field, index) => (covers(field, other[index] ?? "") ? (other[index] ?? "") : field))
    : b;
}

/** Values at and around one that a condition names. */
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

/** Gives each policy variable the mark that stands for it in the samples. */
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

/** What a request may carry for one key: whatever meets the wanted statement's conditions, and as few others as can be. */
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

/** The likeliest context, and then each that differs from it in one key. */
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

function* likelyWitnesses(excess: readonly Reach[], outer: Access, inner: Access, call: Call): Generator<Request> {
  const { action, slot, absentKeys } = call;
  const contextsOf = memoizeWeakly((statement: Statement) => contextsFor(statement, [outer, inner], absentKeys));
  const holes = collect([...outer.allows.sets, ...inner.denies.sets], ({ except }) => except).slice(0, MAX_SAMPLES);
  // Every reach gets its likeliest try before any gets the rest.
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
  /** What the proof could not account for: allows of the inner access, and denies of the outer. Empty for yes. */
  readonly excess: readonly Reach[];
  /** For no, a request that the inner access allows and the outer does not, or that only the outer denies. */
  readonly witness?: Request;
}

/** Whether each request in one of the inner access's allows is allowed by `outer`, or denied by the inner access anyway. */
function isAccountedFor(allow: Reach, outer: Access, { sureDenies }: Access): boolean {
  const partOf = (shape: Shape): Reach => ({ ...allow, shape });
  const isHeld = (reach: Reach): boolean => isHeldBy(outer.allows, reach, (hole) => isHeldBy(sureDenies, partOf(hole)));
  // A `Deny` with `NotResource` leaves only what it names.
  const leavesOnlyWhatIsHeld = (deny: Reach): boolean =>
    deny.except.length > 0 &&
    isImplied(deny, allow) &&
    deny.except.every((spared) => !shapesOverlap(spared, allow.shape) || isHeld(partOf(spared)));
  return isHeld(allow) || sureDenies.some(allow.shape, leavesOnlyWhatIsHeld);
}

/** Empty only when `outer` is proved to hold all of `inner`. */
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

/** How many values the search for a witness may match in all, so that large policies get fewer tries. */
const SEARCH_BUDGET = 20_000;
const MIN_TRIES = 8;

/** Yes is a proof about sets. No is one request, checked by the evaluator. With neither, the answer is unknown. */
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
