// Works with the ARN patterns of a question: which of them an action takes, and what two of them have in common.
import type { Resource } from "../../deployment/resources.js";
import { plainText, POLICY_VARIABLE } from "../../policy/text.js";
import type { Action, ResourceType, Target } from "../../reference/aws/types.js";
import { ALTERNATIVE_TYPES, namingOf } from "../../reference/resources/parts.js";
import { cached, collect, memoize, memoizeWeakly, unique } from "../../support/collections.js";
import { hasMark, maskMarks } from "../../support/masks.js";
import { covers, hasWildcard } from "../../support/wildcard.js";
import { PARTITION } from "../can/marks.js";
import { padArn, skipsType, splitFields } from "../resources/arn.js";
import { canBeTarget } from "../resources/of-type.js";

/** Patterns that match only what two others both match. If `isComplete`, they match all of that. */
export interface Common {
  readonly patterns: readonly string[];
  readonly isComplete: boolean;
}

/** Two patterns with many stars can interleave in very many ways. Past this many, the rest are left out. */
const MAX_PATTERNS = 16;
/** ARNs are at most 2,048 characters, and those that people type far fewer. Longer ones are not split. */
const MAX_LENGTH = 400;

const charactersOf = (text: string): string[] => text.match(/[\ue100-\ue8ff].|./gs) ?? [];

function commonText(first: string, second: string): Common {
  if (covers(first, second)) return { patterns: [second], isComplete: true };
  if (covers(second, first)) return { patterns: [first], isComplete: true };
  if (first.length + second.length > 2 * MAX_LENGTH) return { patterns: [], isComplete: false };
  // A placeholder is taken as one character that equals no other, though its value may. So some matches may be missed.
  let isComplete = !hasMark(first + second);
  const [a, b] = [charactersOf(first), charactersOf(second)];
  const known = new Map<number, string[]>();
  const from = (i: number, j: number): string[] =>
    cached(known, i * (b.length + 1) + j, () => {
      const all = unique(endings(i, j).map((text) => text.replace(/^\*+/, "*")));
      const widest = all.filter(
        (text) => !all.some((other) => other !== text && covers(other, text) && !covers(text, other)),
      );
      isComplete &&= widest.length <= MAX_PATTERNS;
      return widest.slice(0, MAX_PATTERNS);
    });
  const after = (start: string, rest: string[]): string[] => rest.map((text) => start + text);
  const endings = (i: number, j: number): string[] => {
    const [x, y] = [a[i], b[j]];
    if (x === "*" && y === "*") return after("*", [...from(i + 1, j), ...from(i, j + 1)]);
    if (x === "*") return [...from(i + 1, j), ...(y === undefined ? [] : after(y, from(i, j + 1)))];
    if (y === "*") return [...from(i, j + 1), ...(x === undefined ? [] : after(x, from(i + 1, j)))];
    if (x === undefined || y === undefined) return x === y ? [""] : [];
    const one = x === y ? x : x === "?" && y.length === 1 ? y : y === "?" && x.length === 1 ? x : undefined;
    return one === undefined ? [] : after(one, from(i + 1, j + 1));
  };
  return { patterns: from(0, 0), isComplete };
}

function fieldsIn(arn: string): string[] {
  const { partition, service, region, account, resource } = splitFields(arn);
  return [partition, service, region, account, resource];
}

/** What the pattern that is `asked` about has in common with an `entry` of a policy. IAM matches an ARN field by field. */
export function commonTo(asked: string, entry: string): Common {
  if (entry === "*" || entry === asked) return { patterns: [asked], isComplete: true };
  const pattern = entry.replace(POLICY_VARIABLE, "*");
  const isPlainArn = (arn: string): boolean =>
    arn.startsWith("arn:") && !(hasMark(arn) && arn.split(":").length < 6) && !skipsType(splitFields(arn));
  if (!isPlainArn(pattern) || !asked.startsWith("arn:")) return { patterns: [], isComplete: false };
  return commonFields(asked, pattern);
}

function commonFields(asked: string, pattern: string): Common {
  const theirs = fieldsIn(pattern);
  const fields = fieldsIn(asked).map((field, index) => commonText(field, theirs[index] ?? ""));
  return {
    patterns: fields.reduce(
      (starts, { patterns }) => starts.flatMap((start) => patterns.map((each) => `${start}:${each}`)),
      ["arn"],
    ),
    isComplete: fields.every(({ isComplete }) => isComplete),
  };
}

const patternOfFormat = memoize((format: string): string =>
  format.replace("${Partition}", "*").replace(/\$\{[^}]*\}/g, "*"),
);

/** The ARN in another partition. The paths' own resources are spelt out in `aws`, whichever they are deployed in. */
export function inPartition(arn: string, partition = PARTITION): string {
  return arn.replace(/^arn:[^:]*:/, `arn:${partition}:`);
}

function typeNameOf({ arns, name }: ResourceType): string {
  return `${splitFields(arns[0] ?? "").service}:${name}`;
}

export function canBe(arn: string, target: Target): boolean {
  return canBeTarget({ ...plainText(arn), masked: maskMarks(arn) }, target);
}

/** The parts of a pattern that the action can take: for `s3:GetObject`, the objects among `arn:aws:s3:::logs*`. */
export function patternsFor({ targets }: Action, asked: string): string[] {
  if (targets.length === 0) return asked === "*" ? [asked] : [];
  return patternsAmong(targets)(asked);
}

/** Many actions share one list of targets. */
const patternsAmong = memoizeWeakly((targets: readonly Target[]) =>
  memoize((asked: string) => findPatterns(targets, asked)),
);

function findPatterns(targets: readonly Target[], asked: string): string[] {
  const arn = padArn(asked === "*" ? "arn:*" : asked);
  if (!arn.startsWith("arn:")) return [arn];
  // The usual type comes first, since the first request that is found is the one that is shown.
  const isAlternative = ({ type }: Target): number => Number(ALTERNATIVE_TYPES.test(typeNameOf(type)));
  const fitting = targets.filter((target) => canBe(arn, target)).sort((a, b) => isAlternative(a) - isAlternative(b));
  if (!hasWildcard(arn) || fitting.length === 0) return fitting.length > 0 ? [arn] : [];
  const parts = collect(fitting, ({ type }) =>
    type.allArns.map((format) => commonFields(arn, patternOfFormat(format))),
  );
  const patterns = unique(collect(parts, (part) => part.patterns));
  return patterns.length > 0 && parts.every(({ isComplete }) => isComplete) ? patterns : [arn];
}

/** The patterns for a resource and what is in it, among those that the action takes. `spelt` is the resource's ARN. */
export function patternsWithin({ targets }: Action, { type }: Resource, spelt: string): string[] {
  // CloudFormation's `Arn` of a log group already ends in `:*`.
  const arn = spelt.replace(/:\*$/, "");
  const [start, name] = [arn.split(":", 5).join(":"), splitFields(arn).resource.replace(/^[^:/]*[:/]/, "")];
  const patterns = collect(targets, (target) => {
    const service = splitFields(target.type.arns[0] ?? "").service;
    const { whole, endings = [""], field } = namingOf(typeNameOf(target.type));
    if (whole === type) return field ? `${start}:${field.replace("${Name}", name)}` : endings.map((end) => arn + end);
    return arn.startsWith(`arn:${PARTITION}:${service}:`) &&
      !hasMark(splitFields(arn).resource.charAt(0)) &&
      canBe(arn, target)
      ? arn
      : undefined;
  });
  return unique(patterns);
}
