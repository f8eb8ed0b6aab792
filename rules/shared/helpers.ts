// Phrases, citations and small tests that several rules share.
import { actionsOf, spansServices } from "../../src/access/grants/actions.js";
import { isGrantedElsewhere } from "../../src/access/grants/grants.js";
import { isPublished, sharedPurposeOf } from "../../src/advice/audience.js";
import { unseenPoliciesOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { knownAction } from "../../src/reference/aws/actions.js";
import type { AddOn } from "../../src/reference/calls/add-ons.js";
import { citeAction, type Citation } from "../../src/reference/aws/citations.js";
import type { Action } from "../../src/reference/aws/types.js";
import { groupBy, unique, type Some } from "../../src/support/collections.js";
import { code } from "../../src/support/phrases.js";
import { extentOf } from "../../src/support/source.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import type { Item, Severity } from "../finding.js";

export function written(values: readonly Value[] = []): string[] {
  return unique(values.map((value) => value.written));
}

export function cite(actionId: string): Citation {
  return citeAction(knownAction(actionId));
}

/** Names an action for a message: "`iam:PassRole`", or if a wildcard grants it, "`iam:PassRole`, through `iam:*`,". */
export function granted(actionId: string, entry: string): string {
  return entry.toLowerCase() === actionId.toLowerCase() ? code(actionId) : `${code(actionId)}, through ${code(entry)},`;
}

/** Advice to replace a wildcard entry, which may grant the action by accident. Empty if `entry` has no wildcard. */
export function wildcardAdvice(actionId: string, entry: string): string {
  return hasWildcard(entry)
    ? `Replace ${code(entry)} with the actions that are needed, which may not include ${code(actionId)}. `
    : "";
}

/** Whether a wildcard or `NotAction` sweeps the action into a deployed policy whose holders are all broad on purpose. */
export function isSweptIn({ entry, action }: Affected, policy: Policy, holders: readonly Holder[]): boolean {
  const isNamed = entry.written.toLowerCase() === action.lowerId;
  return !isNamed && !isPublished(policy, holders) && sharedPurposeOf(holders) !== undefined;
}

export function sweptInNote(isSwept: boolean): string {
  return isSwept ? " The holder is broad on purpose, so this may be intended." : "";
}

export function isAloneIn({ actions }: Statement, action: Action): boolean {
  return (
    actions?.isNegated === false &&
    actions.values.every((entry) => entry.written.toLowerCase() === action.id.toLowerCase())
  );
}

export const IN_A_BRANCH = { severity: "info", caveat: "branch" } as const;

/** What could change a finding but is not in the input: statements from a template's caller, or managed policies. */
export interface Unseen {
  readonly statements: boolean;
  readonly managedPolicies: boolean;
}

export function unseenBy({ openStatements }: Policy, holders: readonly Holder[]): Unseen {
  return { statements: openStatements.length > 0, managedPolicies: holders.flatMap(unseenPoliciesOf).length > 0 };
}

/** A sentence for findings of too much access, warning that statements we could not see may take the access away. */
export function callerNote({ statements }: Unseen): string {
  return statements ? " Statements that the template's caller supplies were not seen, and may change this." : "";
}

/** Sentences for findings of a missing permission, warning that a policy we could not see may grant it. */
export function unseenNote(unseen: Unseen, addOn: AddOn | undefined): string {
  return [
    callerNote(unseen),
    unseen.managedPolicies ? " The role has a managed policy that is not in the input." : "",
    addOn ? ` This reads as a policy that adds to ${addOn.addsTo}, which may grant the rest.` : "",
  ].join("");
}

/** An entry of `Action` that a finding is about. If the entry is a wildcard, `action` is one example that it matches. */
export interface Affected {
  readonly entry: Value;
  readonly action: Action;
}

export interface AffectedItem extends Item {
  readonly actionId: string;
}

export function itemFor({ entry, action }: Affected, resourceTypes: readonly string[]): AffectedItem {
  return { action: entry.written, actionId: action.id, resourceTypes, extent: extentOf(entry.span) };
}

const MAX_CITATIONS = 25;

export function citeEach(items: readonly AffectedItem[]): Citation[] {
  return unique(items.slice(0, MAX_CITATIONS).map(({ actionId }) => actionId)).map(cite);
}

export function byCause<T, F>(
  affected: readonly T[],
  causeOf: (each: T) => unknown,
  report: (group: Some<T>) => F,
): F[] {
  return affected.length === 0 ? [] : [...groupBy(affected, causeOf).values()].map(report);
}

/** The severity for an entry that can never take effect: info if another statement grants its actions anyway. */
export function deadGrantSeverity(holders: readonly Holder[], statement: Statement, entry: Value): Severity {
  const isHarmless =
    statement.effect === "Allow" &&
    !spansServices(entry) &&
    actionsOf(entry).every((action) => isGrantedElsewhere(holders, statement, action));
  return isHarmless ? "info" : "warning";
}
