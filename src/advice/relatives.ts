// Derives the ARN of a resource's parent or child: the bucket of an object, or the executions of a state machine.
import { arnPattern, canBe, type ArnPattern } from "../access/resources/arn.js";
import { leadingPart, typedValue } from "../access/resources/typed.js";
import type { Value } from "../policy/model.js";
import { isKnown, partsOf, referenceOf, textOf, unknownPart, type Part, type Text } from "../policy/text.js";
import { resourceTypesOf } from "../reference/aws/actions.js";
import { meaningOf } from "../reference/aws/references.js";
import type { ResourceType } from "../reference/aws/types.js";
import { collect, memoize } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { asAuthored } from "./pasting.js";

export interface Relative {
  /** The ARN, spelt with the references and variables that the author typed. */
  readonly arn: Text;
  /** The ARN with a sample in place of a reference, which shows its type. */
  readonly sample: Text;
  /** What the original ARN says and this one cannot, such as the `logs/*` of an object when this is its bucket. */
  readonly lost: readonly Text[];
  readonly isChild: boolean;
}

/** An ARN format from the reference, whose resource field is `literals` with one of `variables` between each two. */
interface Shape {
  readonly home: string;
  readonly literals: readonly string[];
  readonly variables: readonly string[];
  readonly pattern: RegExp;
}

const HOME = /^(?:[^:]*:){5}/;

const shapeOf = memoize((template: string): Shape => {
  const pieces = template.replace(HOME, "").split(/\$\{(\w+)\}/);
  const literals = pieces.filter((_, index) => index % 2 === 0);
  const source = literals.map((literal, index) => {
    const stop = literals[index + 1]?.charAt(0);
    return literal.replace(/\W/g, "\\$&") + (stop === undefined ? "" : /\W/.test(stop) ? `([^\\${stop}]+)` : "(.+)");
  });
  return {
    home: HOME.exec(template)?.[0] ?? "",
    literals,
    variables: pieces.filter((_, index) => index % 2 === 1),
    pattern: new RegExp(`^${source.join("")}$`, "d"),
  };
});

/** The formats of the types that the pattern can match, those with the most variables first. */
const shapesFor = memoize((pattern: ArnPattern): Shape[] =>
  collect(resourceTypesOf(pattern.service), (each) =>
    canBe(pattern, each) ? shapeOf(each.arns[0] ?? "") : undefined,
  ).sort((a, b) => b.variables.length - a.variables.length),
);

/** Two types are related if their formats start with the same variable, and at least one has a second. */
function derive(arn: Text, type: ResourceType): Relative | undefined {
  const [pattern, start, to] = [arnPattern(arn), HOME.exec(arn.masked)?.[0].length, shapeOf(type.arns[0] ?? "")];
  if (start === undefined) return undefined;
  const field = arn.masked.slice(start);
  const from = shapesFor(pattern).find((shape) => shape.home === to.home && shape.pattern.test(field));
  if (!from || from.variables[0] !== to.variables[0] || from.variables.length + to.variables.length < 3)
    return undefined;
  const [, ...spans] = from.pattern.exec(field)?.indices ?? [];
  const names = spans.map(([first, end] = [0, 0]) => partsOf(arn, start + first, start + end));
  const isShared = (index: number): boolean => from.variables[index] === to.variables[index];
  const parts = to.literals.flatMap((literal, index): Part[] => [
    literal,
    ...(index === to.variables.length ? [] : isShared(index) ? (names[index] ?? []) : ["*"]),
  ]);
  const lost = names.filter((_, index) => !isShared(index)).map(textOf);
  const derived = textOf([...partsOf(arn, 0, start), ...parts]);
  return {
    arn: derived,
    sample: derived,
    lost: lost.filter(({ masked }) => masked !== "*"),
    isChild: lost.length === 0,
  };
}

/** Makes to the end of `typed` the change that turned `old` into `now`. Undefined if `typed` does not show that end. */
function withSameEnding(typed: Text, old: Text, now: Text): Text | undefined {
  let shared = 0;
  while (shared < old.masked.length && old.masked[shared] === now.masked[shared]) shared++;
  const [cut, added] = [old.masked.slice(shared), now.masked.slice(shared)];
  if (!typed.masked.endsWith(cut) || added.includes(UNKNOWN)) return undefined;
  return textOf([...partsOf(typed, 0, typed.masked.length - cut.length), added]);
}

/** For a reference whose ARN is not the start of its child's, as `stateMachine:NAME` is not of `execution:NAME:*`. */
function fromReference(typed: Text, value: Value, sample: Text, child: Text): Text | undefined {
  const [{ type } = {}, source] = [referenceOf(leadingPart(value)), typed.written.slice(2, -1)];
  const [, head] = /([^:]+[:/])name$/.exec(sample.masked) ?? [];
  const [, service, childHead, tail] = /^arn:\*:([\w-]+):\*:\*:(.+[:/])name(.*)$/.exec(child.masked) ?? [];
  if (typed.masked !== UNKNOWN || !type || !head || !childHead || tail === undefined) return undefined;
  if (!type.includes("::")) return textOf([unknownPart(`\${replace(${source}, ":${head}", ":${childHead}")}`), tail]);
  const [, id] = /^(\w+)(\.Arn)?$/.exec(source) ?? [];
  // A nested stack's parameter may stand for the resource, and has no attributes.
  if (!leadingPart(typed)?.refersTo) return undefined;
  const isNamedByRef = meaningOf({ type, attribute: undefined })?.form === "name";
  if (!id || (!isNamedByRef && meaningOf({ type, attribute: "Name" })?.form !== "name")) return undefined;
  const [partition, region, account] = [
    unknownPart("${AWS::Partition}"),
    unknownPart("${AWS::Region}"),
    unknownPart("${AWS::AccountId}"),
  ];
  const name = unknownPart(`\${${id}${isNamedByRef ? "" : ".Name"}}`);
  return textOf(["arn:", partition, `:${service ?? ""}:`, region, ":", account, `:${childHead}`, name, tail]);
}

/** The ARN of the resources of `type` that the resource `value` holds, or belongs to. */
export function relativeOf(value: Value, type: ResourceType): Relative | undefined {
  const [typed, sample] = [asAuthored(value), typedValue(value)];
  const relative = derive(sample, type);
  if (!relative || (typed === value && sample === value)) return relative;
  const direct = derive(typed, type);
  if (direct) return { ...direct, sample: relative.sample };
  const arn =
    withSameEnding(typed, sample, relative.arn) ??
    fromReference(typed, value, sample, relative.arn) ??
    (isKnown(value) && !value.isRepeated ? relative.arn : undefined);
  return arn && { ...relative, arn };
}
