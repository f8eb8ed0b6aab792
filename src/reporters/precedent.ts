// Formats precedent, which is how a repository's other policies limit an action, for `explain --in` and for reviews.
import type { PrecedentNote } from "../../rules/finding.js";
import type { Copies, Pattern, Precedent, Use } from "../explain/precedent.js";
import { describeCondition, plainConditions } from "../policy/describe.js";
import type { Condition } from "../policy/model.js";
import { OPERATORS } from "../policy/operators.js";
import { supplierName } from "../policy/supplied.js";
import type { Departure } from "../review/review.js";
import { unique } from "../support/collections.js";
import { code, codeList, listOf, plural } from "../support/phrases.js";
import { linkTo } from "./markup.js";
import { colorsOf, wrap } from "./terminal.js";
import type { View } from "./view.js";

const MAX_PATTERNS = 8;
const MAX_POLICIES = 4;

/** Renames the operator of a condition from a `Deny` to what it requires: `StringNotEquals` is shown as `StringEquals`. */
function asRequired(condition: Condition): Condition {
  const { operator, operatorName } = condition;
  const isSame = (other: object | undefined): boolean => JSON.stringify(other) === JSON.stringify(operator);
  const name = isSame(OPERATORS.get(operatorName.written))
    ? undefined
    : [...OPERATORS].find(([, each]) => isSame(each));
  return name ? { ...condition, operatorName: { ...operatorName, written: name[0] } } : condition;
}

function copiesOf([first, ...others]: Copies): string[] {
  return unique(others.map(({ file }) => file)).filter((file) => file !== first.file);
}

function placeOf({ file, line, policy, statement }: Use): object {
  return { file, line, policy: policy.name, sid: statement.sid?.written };
}

export function precedentsAsData(precedents: readonly Precedent[]): object[] {
  return precedents.flatMap(({ action, patterns }) =>
    patterns.map(({ policies }) => {
      const [[first]] = policies;
      return {
        action: action.id,
        ...placeOf(first),
        kind: first.policy.kind,
        resources: first.resources,
        conditions: plainConditions({ conditions: first.conditions.map(asRequired) }),
        count: policies.length,
        policies: policies.map((copies) => ({
          ...placeOf(copies[0]),
          resources: copies[0].resources,
          copies: copiesOf(copies),
        })),
      };
    }),
  );
}

function headingOf({ policies }: Pattern): string {
  const [[{ conditions, isScoped, policy, statement }]] = policies;
  const terms = [
    ...conditions.map(describeCondition),
    ...(statement.hasUnknownConditions ? ["a condition that is not known holds"] : []),
  ];
  const kind = policy.kind === "identity" ? "" : `${policy.kind} `;
  const count = plural(policies.length, `${kind}policy`, `${kind}policies`);
  return `${count}: on ${isScoped ? "named resources" : "any resource"}, ${terms.length > 0 ? `when ${listOf(terms)}` : "with no condition"}`;
}

function lineOf(copies: Copies): string {
  const [{ file, line, policy, resources, isScoped, isNamed, grants }] = copies;
  const { length } = copiesOf(copies);
  return [
    code(`${file}:${line}`),
    !policy.isBare && code(policy.name),
    policy.supplier && `from ${policy.supplier.kind === "aws" ? "AWS" : supplierName(policy.supplier)}`,
    !isNamed && `through ${code(grants[0].entry.written)}`,
    isScoped && `on ${codeList(resources, 2)}`,
    length > 0 && `and ${plural(length, "copy", "copies")}`,
  ]
    .filter(Boolean)
    .join(", ");
}

function outlineOf(
  { action, patterns }: Precedent,
  { isVerbose }: View,
): { title: string; rows: [string, string[]][] } {
  const limited = (lines: string[], limit: number): string[] =>
    isVerbose || lines.length <= limit + 1
      ? lines
      : [...lines.slice(0, limit), `and ${lines.length - limit} more (\`--verbose\` lists them)`];
  const shown = limited(patterns.map(headingOf), MAX_PATTERNS);
  const linesOf = (index: number): string[] =>
    shown.length < patterns.length && index === MAX_PATTERNS
      ? []
      : limited(patterns[index]?.policies.map(lineOf) ?? [], MAX_POLICIES);
  return {
    title:
      patterns.length > 0
        ? `Precedent for ${code(action.id)}: ${plural(patterns.length, "pattern")}`
        : `No policy there grants ${code(action.id)}.`,
    rows: shown.map((heading, index) => [heading, linesOf(index)]),
  };
}

export function precedentAsText(precedent: Precedent, view: View): string {
  const { title, rows } = outlineOf(precedent, view);
  const lines = rows.flatMap(([heading, uses]) => [
    `  ${wrap(heading, view.width, "      ")}`,
    ...uses.map((use) => `    ${wrap(use, Infinity, "")}`),
  ]);
  return [colorsOf(view).bold(title), ...lines].join("\n");
}

export function precedentAsMarkdown(precedent: Precedent, view: View): string {
  const { title, rows } = outlineOf(precedent, view);
  const lines = rows.flatMap(([heading, uses]) => [`- ${heading}`, ...uses.map((use) => `  - ${use}`)]);
  return [`**${title}**`, ...(lines.length > 0 ? ["", ...lines] : [])].join("\n");
}

/** The sentences that cite a precedent. With `isLinked`, the precedent's `file:line` is a Markdown link. */
export function sayPrecedent({ action, message, file, line, url }: PrecedentNote, isLinked: boolean): string {
  const place = code(`${file}:${line}`);
  return `This is weaker than precedent for ${code(action)}. ${message} See ${isLinked ? linkTo(place, url) : place}.`;
}

export function sayDeparture({ file, line, actions, precedent }: Departure, isLinked: boolean): string {
  const others = actions.filter((action) => action !== precedent.action);
  return `${code(`${file}:${line}`)}: ${sayPrecedent(precedent, isLinked)}${others.length > 0 ? ` It is also weaker for ${codeList(others, 3)}.` : ""}`;
}
