// What several rules say or do alike.
import { actionsOf, spansServices } from "../src/access/actions.js";
import { isGrantedElsewhere } from "../src/access/grants.js";
import type { Policy, Statement, Value } from "../src/policy/model.js";
import { citeAction, type Citation } from "../src/reference/citations.js";
import type { Action } from "../src/reference/types.js";
import { collect, groupBy, hasSome, unique, type Some } from "../src/support/collections.js";
import { code } from "../src/support/phrases.js";
import type { Problem, Severity } from "./rule.js";

export function written(values: readonly Value[] = []): string[] {
  return unique(values.map((value) => value.written));
}

/** "`iam:PassRole`", or "`iam:PassRole`, through `iam:*`,". */
export function granted(action: Action, entry: Value): string {
  return entry.written.toLowerCase() === action.id.toLowerCase()
    ? code(action.id)
    : `${code(action.id)}, through ${code(entry.written)},`;
}

export function isAloneIn({ actions }: Statement, action: Action): boolean {
  return (
    actions?.isNegated === false &&
    actions.values.every((entry) => entry.written.toLowerCase() === action.id.toLowerCase())
  );
}

export function callerNote({ openStatements }: Policy): string {
  return openStatements.length > 0
    ? " Statements that the template's caller supplies were not seen, and may change this."
    : "";
}

/** An entry of `Action`, and the action that stands for it where it is a wildcard. */
export interface Affected {
  readonly entry: Value;
  readonly action: Action;
}

export function entriesOf(affected: readonly Affected[]): string[] {
  return unique(affected.map(({ entry }) => entry.written));
}

const MAX_CITATIONS = 25;

export function citeEach(affected: readonly Affected[]): Citation[] {
  return unique(affected.slice(0, MAX_CITATIONS).map(({ action }) => action)).map(citeAction);
}

/** One problem for a list of entries, which can be told again of fewer. */
function aboutEntries<T extends { readonly entry: Value }>(
  items: readonly T[],
  describe: (items: Some<T>) => Problem,
): Problem | undefined {
  if (!hasSome(items)) return undefined;
  const only: Problem["only"] = (keep) =>
    aboutEntries(
      items.filter(({ entry }) => keep(entry.written)),
      describe,
    );
  return Object.assign(describe(items), { actions: unique(items.map(({ entry }) => entry.written)), only });
}

/** One problem for the entries of each cause. */
export function aboutCauses<T extends { readonly entry: Value }>(
  items: readonly T[],
  causeOf: (item: T) => unknown,
  describe: (items: Some<T>) => Problem,
): Problem[] {
  return items.length === 0 ? [] : collect(groupBy(items, causeOf).values(), (group) => aboutEntries(group, describe));
}

/** A dead grant does less harm where another statement grants the action anyway. */
export function deadGrantSeverity(policy: Policy, statement: Statement, entry: Value): Severity {
  const isHarmless =
    statement.effect === "Allow" &&
    !spansServices(entry) &&
    actionsOf(entry).every((action) => isGrantedElsewhere(policy, statement, action));
  return isHarmless ? "info" : "warning";
}

/** For what is missing: any other policy of the same role may supply it. */
export function unseenNote(policy: Policy): string {
  const hasOthers = policy.holders.some((holder) => holder.hasOthers);
  return callerNote(policy) + (hasOthers ? " The role's managed policies, attached by ARN, were not seen." : "");
}
