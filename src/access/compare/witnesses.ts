// Requests that are likely to tell two accesses apart. They are only guesses, which the evaluator then checks.
import { parseDate, parseNumber } from "../../policy/condition-values.js";
import type { Condition, Statement } from "../../policy/model.js";
import { parseVariable, plainText, POLICY_VARIABLE } from "../../policy/text.js";
import { shorthandIn } from "../../reference/resources/shorthands.js";
import { collect, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import { FILLED, literalPrefixOf } from "../../support/masks.js";
import { covers, matches } from "../../support/wildcard.js";
import { canBe, padArn, parseArn, parseTemplate, splitFields } from "../resources/arn.js";
import { sideNameOf } from "../resources/copy-sides.js";
import { evaluateCondition } from "../request/evaluate.js";
import type { Access, Reach } from "./reach.js";
import type { Request } from "../request/request.js";
import { fieldsOf, shapesOverlap, type Shape, type Slot } from "../resources/sets.js";
import type { Spelling } from "../spelling.js";

/** One action on one type of resource. */
export interface Call {
  readonly action: string;
  readonly slot: Slot;
  readonly absentKeys: ReadonlySet<string>;
}

/** Text that no policy is likely to name. */
const STRANGER = "zq9";
const PARTITIONS = ["aws", "aws-cn"];
const ANY_TYPE = splitFields(`arn:${FILLED}:${FILLED}:${FILLED}:${FILLED}:${FILLED}`);
/** How many of the other statements' resources, and of a key's values, are tried. */
const MAX_SAMPLES = 16;

function sampleOf(pattern: string): string {
  return pattern.replaceAll("?", "z").replaceAll("*", STRANGER).replaceAll(FILLED, STRANGER);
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
  const singles = [...(base.get(key) ?? []), STRANGER, ...samples];
  const pairs = conditions.some(({ condition }) => condition.operator?.set)
    ? samples.map((sample) => [sample, STRANGER])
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

export function* likelyWitnesses(
  excess: readonly Reach[],
  outer: Access,
  inner: Access,
  call: Call,
): Generator<Request> {
  const { action, slot, absentKeys } = call;
  const contextsOf = memoizeWeakly((statement: Statement) => contextsFor(statement, [outer, inner], absentKeys));
  const holes = collect([...outer.allows.sets, ...inner.denies.sets], ({ except }) => except).slice(0, MAX_SAMPLES);
  // Every reach gets its likeliest try before any gets the rest.
  for (const isFirstRound of [true, false]) {
    for (const { statement, shape } of excess) {
      const shapes = [
        shape,
        ...holes.filter((hole) => shapesOverlap(hole, shape)).map((hole) => narrowerOf(shape, hole)),
      ];
      const resources = unique(shapes.flatMap((each) => resourcesIn(each, slot)));
      const principals = statement.principals?.values.slice(-MAX_SAMPLES).map(({ value }) => value.written) ?? [
        undefined,
      ];
      for (const context of isFirstRound ? contextsOf(statement).slice(0, 1) : contextsOf(statement).slice(1))
        for (const resource of resources)
          for (const principal of principals.toReversed())
            yield { action, resource, principal, context, lacks: () => true };
    }
  }
}
