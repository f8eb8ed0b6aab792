// Tells new findings from recorded ones, for the baseline, for `review` and for `fix`.
import { SEVERITIES, type Filled, type Finding } from "../../rules/finding.js";
import { grantsHold, type GrantTerms } from "../access/compare/within-terms.js";
import { actionsHold } from "../access/grants/actions.js";
import { maskPlaceholders, plainText } from "../policy/text.js";
import { cached, collect, groupBy, memoizeWeakly, unique } from "../support/collections.js";
import { literal, skeletonOf, widest } from "../support/masks.js";
import { matches } from "../support/wildcard.js";
import { claimKey, claimsOf, narrowTo, type Claim } from "./claims.js";
import { isDegree, typesTakenBy } from "./granted.js";
import { identityOf, isNoWorse, recordOf, typedRecordsOf, type FindingRecord } from "./records.js";

function wildcardsIn(text: string): string {
  return skeletonOf(maskPlaceholders(plainText(text)).masked);
}

function isGiven(text: string, { givenNames }: Filled): boolean {
  return givenNames.some((name) => text.includes(name));
}

/** Whether `value` is just the baseline's text with its variables filled in by this run: `logs/*` for `${var.bucket}/*`. */
function fillsIn(recorded: string, { value, formula }: Filled["values"][number], filled: Filled): boolean {
  const { masked, unknowns } = maskPlaceholders(plainText(recorded));
  return (
    unknowns.length > 0 &&
    unknowns.every(({ source }) => value.includes(source) || formula.includes(source) || isGiven(source, filled)) &&
    wildcardsIn(value) === wildcardsIn(recorded) &&
    matches(widest(literal(masked)), literal(value))
  );
}

/** Calls `change` on each string and key in `data`, also passing what the similar objects `counterparts` have at that path. */
function mapBeside(
  data: unknown,
  counterparts: readonly unknown[],
  change: (text: string, theirs: readonly string[]) => string,
): unknown {
  if (data === undefined) return undefined;
  if (typeof data === "string") return change(data, counterparts as string[]);
  if (Array.isArray(data)) {
    const items = counterparts.flat();
    return data.map((item) => mapBeside(item, items, change));
  }
  const members = counterparts
    .flatMap((each) => Object.entries(each as Record<string, unknown>))
    .filter(([, value]) => value !== undefined);
  const keys = members.map(([key]) => key);
  return Object.fromEntries(
    Object.entries(data as Record<string, unknown>).map(([own, value]) => {
      const key = change(own, keys);
      const theirs = members.filter(([name]) => name === key).map(([, each]) => each);
      return [key, mapBeside(value, theirs, change)];
    }),
  );
}

/**
 * The finding's grants, rewritten to compare with `records`. A baseline recorded without `--var` holds `${var.bucket}` where
 * a run with `--var` has `logs`, so `logs` is changed back to `${var.bucket}`.
 */
function asRecorded(
  { grants = [], filled, policy }: Finding,
  records: readonly FindingRecord[],
): readonly GrantTerms[] {
  if (!filled?.values.length) return grants;
  const byValue = groupBy(filled.values, ({ value }) => value);
  // A module or template file baselined without its caller has `${var.x}` in its records. That covers any value, even `*`.
  const hadNoCaller = records.every((record) => record.policy !== policy?.name);
  const restore = (text: string, recorded: readonly string[]): string => {
    const values = byValue.get(text);
    if (!values || recorded.includes(text)) return text;
    const typed = values.find(
      (each) => recorded.includes(each.formula) && (hadNoCaller || isGiven(each.formula, filled)),
    );
    const fitting = recorded.filter((each) => values.some((value) => fillsIn(each, value, filled)));
    return (
      typed?.formula ?? fitting.find((each) => values.some(({ formula }) => formula === each)) ?? fitting[0] ?? text
    );
  };
  return mapBeside(grants, [collect(records, (record) => record.grants)], restore) as GrantTerms[];
}

const withChoicesMade = memoizeWeakly((grant: GrantTerms): GrantTerms => ({
  ...grant,
  when: undefined,
  denies: grant.denies?.filter(({ when }) => !when),
}));

/** The records' grants. With `--var`, their template conditions (`when`), such as `IsProd`, are dropped as already decided. */
function recordedGrantsFor({ filled }: Finding, records: readonly FindingRecord[]): GrantTerms[] {
  const grants = collect(records, (record) => record.grants);
  return filled?.givenNames.length ? grants.map(withChoicesMade) : grants;
}

/** Matches a list index in a policy name: `Worker/2`, `aws_iam_policy.each[2]`, `stack 2/Role`. Account ids are too long. */
const POSITION = /(?<=[/[ ])\d{1,4}(?=[/\]]|$)/g;

/** Replaces list indexes in a policy's name with `#`, so that inserting an earlier list item does not change the name. */
export function withoutPositions(policy: string | undefined): string | undefined {
  return policy?.replace(POSITION, "#");
}

/** Each form in which a baseline may hold the finding: as is, with `${var.x}` unexpanded, or under another name of its policy. */
function possibleRecordsOf(finding: Finding, file: string): FindingRecord[] {
  const { policy, asTyped, repeats = [] } = finding;
  const own = { ...recordOf(finding, file), ...identityOf(finding, file) };
  const typed = asTyped ? typedRecordsOf(finding, file).map((record) => ({ ...own, ...record })) : [];
  const names = unique([...(policy?.listing?.names ?? []), ...collect(repeats, (each) => each.policy?.name)]);
  const renamed = own.policy === undefined ? [] : names.filter((name) => name !== own.policy);
  return [own, ...typed, ...renamed.map((name) => ({ ...own, policy: name }))];
}

const groupOf = memoizeWeakly(({ file, policy, rule, subject }: FindingRecord): string =>
  JSON.stringify([file, withoutPositions(policy), rule, isDegree(rule, subject) || subject]),
);

/**
 * Each function is one pass of matching findings to records, and returns the fields that must be equal in that pass. The
 * strictest goes first, so that of two similar findings the unchanged one takes the record and the added one is reported.
 */
const PASSES: ((record: FindingRecord) => unknown[])[] = [
  ({ policy, item, subject, sid, actions, grants }) => [policy, item, subject, sid, actions, grants],
  ({ item, subject, sid, actions, grants }) => [item, subject, sid, actions, grants],
  ({ policy, sid, actions, resources }) => [policy, sid, actions, resources],
  ({ sid, actions, resources }) => [sid, actions, resources],
  ({ policy, sid }) => [policy, sid],
  ({ sid }) => [sid],
  () => [],
];

/** Whether the policy has several names, as when a Terraform plan repeats it. Older baselines have a record under each name. */
function hasSeveralPlaces({ asTyped }: Finding): boolean {
  return (asTyped?.policies.length ?? 0) > 1;
}

/** Whether `recorded` is about the same policy and problem as `now`. The two already share a `groupOf` key. */
function isAbout(recorded: FindingRecord, now: FindingRecord, finding: Finding): boolean {
  if (recorded.subject !== now.subject && !(recorded.grants && now.grants)) return false;
  if (recorded.policy === now.policy && now.policy === finding.policy?.name) return true;
  // A Terraform plan repeats a document under several names. When trying one of the other names, accept only a record with
  // exactly that name: a looser match could hide a finding on another resource.
  if (recorded.policy !== now.policy && hasSeveralPlaces(finding) && now.policy !== finding.policy?.name) return false;
  return recorded.item === undefined || recorded.item === now.item;
}

export function namesAction({ actions = [""] }: Pick<FindingRecord, "actions">, { action }: Claim): boolean {
  return actions.some((own) => actionsHold(own, action));
}

/** Whether the record lists the claim's resource type, or was made before AWS's reference had that type. */
function namesType({ resourceTypes = [], otherTypes }: FindingRecord, { action, resourceType }: Claim): boolean {
  if (resourceType === "" || resourceTypes.includes(resourceType)) return true;
  return otherTypes?.includes(resourceType) === false && typesTakenBy(action).includes(resourceType);
}

/** Whether `records` together cover the finding on one action and resource type (`claim`). Each must name that action. */
function accountFor(records: readonly FindingRecord[], finding: Finding, claim: Claim): boolean {
  const recorded = recordedGrantsFor(finding, records);
  // Match by the records' ARNs if they have grants: unlike a list of type names, ARNs also cover types that AWS added later.
  return finding.grants && recorded.length > 0
    ? grantsHold(recorded, asRecorded(finding, records), claim)
    : records.some((record) => namesType(record, claim));
}

/** Whether one finding's access includes all of the other's. If so, the statement was duplicated rather than split in two. */
function isNested({ grants: first = [] }: Finding, { grants: second = [] }: Finding, claim: Claim): boolean {
  return grantsHold(first, second, claim) || grantsHold(second, first, claim);
}

export interface Comparison {
  /** The findings, or parts of findings, that match no record. */
  readonly fresh: Finding[];
  /** The records that matched a finding, and so are not stale. */
  readonly used: ReadonlySet<FindingRecord>;
}

interface Unmatched {
  readonly finding: Finding;
  readonly forms: readonly FindingRecord[];
  left: readonly Claim[];
}

/** Tracks which findings each record has hidden, per action and resource type, so that a pasted second copy is reported. */
class Ledger {
  readonly spent = new Map<FindingRecord, Map<string, Finding[]>>();

  /** Matches each action and resource type in `state.left` to one record not yet used for it, and removes those that match. */
  matchWhole(state: Unmatched, now: FindingRecord, records: readonly FindingRecord[]): void {
    const { finding } = state;
    for (const record of records) {
      if (state.left.length === 0) return;
      const isOpen = (claim: Claim): boolean => !this.spendersOf(record, claim) && namesAction(record, claim);
      if (state.left.some(isOpen) && isAbout(record, now, finding) && isNoWorse(now, record))
        state.left = state.left.filter((claim) => !(isOpen(claim) && this.spend([record], finding, claim)));
    }
  }

  /** Like `matchWhole`, for a statement that was split off a recorded statement, or merged from several. */
  matchParts(state: Unmatched, now: FindingRecord, records: readonly FindingRecord[]): void {
    const { finding } = state;
    if (!finding.grants) return;
    const usable = records.filter((record) => record.grants && isAbout(record, now, finding) && isNoWorse(now, record));
    state.left = state.left.filter((claim) => {
      const naming = usable.filter((record) => namesAction(record, claim));
      const isOpen = (record: FindingRecord): boolean =>
        !this.spendersOf(record, claim)?.some((other) => isNested(other, finding, claim));
      return !(accountFor(naming, finding, claim) && this.spend(naming.filter(isOpen), finding, claim));
    });
  }

  private spendersOf(record: FindingRecord, claim: Claim): Finding[] | undefined {
    return this.spent.get(record)?.get(claimKey(claim));
  }

  /** Whether `records` together cover this action and resource type. If so, notes that `finding` has used each of them. */
  private spend(records: readonly FindingRecord[], finding: Finding, claim: Claim): boolean {
    if (!accountFor(records, finding, claim)) return false;
    for (const record of records) {
      const byClaim = cached(this.spent, record, () => new Map<string, Finding[]>());
      cached(byClaim, claimKey(claim), (): Finding[] => []).push(finding);
    }
    return true;
  }
}

export function compareWithRecords(
  findings: readonly Finding[],
  records: readonly FindingRecord[],
  fileOf: (finding: Finding) => string,
): Comparison {
  const ledger = new Ledger();
  const states = findings.map((finding): Unmatched => ({
    finding,
    forms: possibleRecordsOf(finding, fileOf(finding)),
    left: claimsOf(finding),
  }));
  // One statement may give a warning for one holder and info for another. A record that suits both goes to the warning.
  const rankOf = ({ finding }: Unmatched): number => SEVERITIES.indexOf(finding.severity);
  const worstFirst = states.toSorted((a, b) => rankOf(a) - rankOf(b));
  const runPass = (shared: (typeof PASSES)[number], match: "matchWhole" | "matchParts"): void => {
    const waiting = worstFirst.filter(({ left }) => left.length > 0);
    const keyOf = (record: FindingRecord): string => groupOf(record) + JSON.stringify(shared(record));
    const alike = groupBy(waiting.length > 0 ? records : [], keyOf);
    for (const state of waiting) for (const now of state.forms) ledger[match](state, now, alike.get(keyOf(now)) ?? []);
  };
  for (const shared of PASSES) runPass(shared, "matchWhole");
  runPass(() => [], "matchParts");

  const inPlans = states.filter(({ finding }) => hasSeveralPlaces(finding)).flatMap(({ forms }) => forms);
  const placeOf = (record: FindingRecord): string => JSON.stringify([groupOf(record), record.policy, record.sid]);
  const places = new Set(inPlans.map(placeOf));
  const spares = places.size > 0 ? records.filter((record) => places.has(placeOf(record))) : [];
  const fresh = collect(states, ({ finding, left }) => narrowTo(finding, left));
  return { fresh, used: new Set([...ledger.spent.keys(), ...spares]) };
}
