// Tells new findings from recorded ones, for the baseline, for `review` and for `fix`.
import type { Filled, Finding } from "../../rules/finding.js";
import { grantsHold, type GrantTerms } from "../access/compare/within-terms.js";
import { actionsHold } from "../access/grants/actions.js";
import { maskPlaceholders, plainText } from "../policy/text.js";
import { cached, collect, groupBy, memoizeWeakly, unique } from "../support/collections.js";
import { literal, skeletonOf, widest } from "../support/masks.js";
import { matches } from "../support/wildcard.js";
import { claimKey, claimsOf, narrowTo, type Claim } from "./claims.js";
import { isDegree, typesTakenBy } from "./granted.js";
import { identityOf, isNoWorse, recordOf, typedRecordsOf, type FindingRecord } from "./records.js";

// A baseline that was recorded without `--var` holds `${var.bucket}` where a run with it has `logs`. They are one value.

function wildcardsIn(text: string): string {
  return skeletonOf(maskPlaceholders(plainText(text)).masked);
}

function isGiven(text: string, { givenNames }: Filled): boolean {
  return givenNames.some((name) => text.includes(name));
}

/** Whether the value is the recorded text, with plain text in place of the unknown parts that this run works out. */
function isFillingOf(recorded: string, { value, formula }: Filled["values"][number], filled: Filled): boolean {
  const { masked, unknowns } = maskPlaceholders(plainText(recorded));
  return (
    unknowns.length > 0 &&
    unknowns.every(({ source }) => value.includes(source) || formula.includes(source) || isGiven(source, filled)) &&
    wildcardsIn(value) === wildcardsIn(recorded) &&
    matches(widest(literal(masked)), literal(value))
  );
}

/** Puts each string and key of `data` through `change`, with the strings or keys in the same element of its counterparts. */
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

/** The finding's grants, with each value that was filled in put back to the text that the records have for it. */
export function asRecorded(
  { grants = [], filled, policy }: Finding,
  records: readonly FindingRecord[],
): readonly GrantTerms[] {
  if (!filled?.values.length) return grants;
  const byValue = groupBy(filled.values, ({ value }) => value);
  // A template file or a module that was recorded without its caller left its values to any caller, wildcards too.
  const hadNoCaller = records.every((record) => record.policy !== policy?.name);
  const restore = (text: string, recorded: readonly string[]): string => {
    const values = byValue.get(text);
    if (!values || recorded.includes(text)) return text;
    const typed = values.find(
      (each) => recorded.includes(each.formula) && (hadNoCaller || isGiven(each.formula, filled)),
    );
    const fitting = recorded.filter((each) => values.some((value) => isFillingOf(each, value, filled)));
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

/** The records' grants. Given values settle a template's choices, and the records stand for whichever way those go. */
export function recordedGrantsFor({ filled }: Finding, records: readonly FindingRecord[]): GrantTerms[] {
  const grants = collect(records, (record) => record.grants);
  return filled?.givenNames.length ? grants.map(withChoicesMade) : grants;
}

/** The `2` of `Worker/2`, of `aws_iam_policy.each[2]`, and of the snapshot `stack 2/Role`. An account id is too long. */
const POSITION = /(?<=[/[ ])\d{1,4}(?=[/\]]|$)/g;

/** A policy's name, as it stays when a list gains an item before the policy. */
export function withoutPositions(policy: string | undefined): string | undefined {
  return policy?.replace(POSITION, "#");
}

/** The records that a finding may have been kept as. */
function formsOf(finding: Finding, file: string): FindingRecord[] {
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

/** What a finding and a record must share in each pass. Likelier matches go first, so that of two like findings the new one shows. */
const PASSES: ((record: FindingRecord) => unknown[])[] = [
  ({ policy, item, subject, sid, actions, grants }) => [policy, item, subject, sid, actions, grants],
  ({ item, subject, sid, actions, grants }) => [item, subject, sid, actions, grants],
  ({ policy, sid, actions, resources }) => [policy, sid, actions, resources],
  ({ sid, actions, resources }) => [sid, actions, resources],
  ({ policy, sid }) => [policy, sid],
  ({ sid }) => [sid],
  () => [],
];

/** A plan has each document in several places, and a baseline of the first release has an entry for each. */
function hasSeveralPlaces({ asTyped }: Finding): boolean {
  return (asTyped?.policies.length ?? 0) > 1;
}

/** Whether a record of the finding's group is about the same policy and the same fault. */
function isAbout(recorded: FindingRecord, now: FindingRecord, finding: Finding): boolean {
  if (recorded.subject !== now.subject && !(recorded.grants && now.grants)) return false;
  if (recorded.policy === now.policy && now.policy === finding.policy?.name) return true;
  // Were a plan's spare entries free to move, each would excuse one more resource.
  if (recorded.policy !== now.policy && hasSeveralPlaces(finding) && now.policy !== finding.policy?.name) return false;
  return recorded.item === undefined || recorded.item === now.item;
}

export function namesAction({ actions = [""] }: Pick<FindingRecord, "actions">, { action }: Claim): boolean {
  return actions.some((own) => actionsHold(own, action));
}

/** Whether the record is about the claim's type, or was made before the reference had that type. */
function namesType({ resourceTypes = [], otherTypes }: FindingRecord, { action, resourceType }: Claim): boolean {
  if (resourceType === "" || resourceTypes.includes(resourceType)) return true;
  return otherTypes?.includes(resourceType) === false && typesTakenBy(action).includes(resourceType);
}

/** Whether records that each name the claim's action account for the claim between them. */
function accountFor(records: readonly FindingRecord[], finding: Finding, claim: Claim): boolean {
  const recorded = recordedGrantsFor(finding, records);
  // A grant says which types it reaches, whatever the reference knew when it was recorded.
  return finding.grants && recorded.length > 0
    ? grantsHold(recorded, asRecorded(finding, records), claim)
    : records.some((record) => namesType(record, claim));
}

/** Whether one finding's grant is all within the other's, and so is a second statement and no part of a split one. */
function isNested({ grants: first = [] }: Finding, { grants: second = [] }: Finding, claim: Claim): boolean {
  return grantsHold(first, second, claim) || grantsHold(second, first, claim);
}

export interface Comparison {
  /** What no record accounts for. */
  readonly fresh: Finding[];
  /** The records that accounted for something. */
  readonly used: ReadonlySet<FindingRecord>;
}

interface Unmatched {
  readonly finding: Finding;
  readonly forms: readonly FindingRecord[];
  left: readonly Claim[];
}

/** Remembers which findings each claim of each record has accounted for. */
class Ledger {
  readonly spent = new Map<FindingRecord, Map<string, Finding[]>>();

  /** Matches the finding with single records, whose claims each account for one finding. */
  matchWhole(state: Unmatched, now: FindingRecord, records: readonly FindingRecord[]): void {
    const { finding } = state;
    for (const record of records) {
      if (state.left.length === 0) return;
      const isOpen = (claim: Claim): boolean => !this.spendersOf(record, claim) && namesAction(record, claim);
      if (state.left.some(isOpen) && isAbout(record, now, finding) && isNoWorse(now, record))
        state.left = state.left.filter((claim) => !(isOpen(claim) && this.spend([record], finding, claim)));
    }
  }

  /** Matches a statement that is one part of a recorded grant, or that merges several. */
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

  /** Returns whether the records account for the claim, and if so notes the finding against each. */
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
    forms: formsOf(finding, fileOf(finding)),
    left: claimsOf(finding),
  }));
  const runPass = (shared: (typeof PASSES)[number], match: "matchWhole" | "matchParts"): void => {
    const waiting = states.filter(({ left }) => left.length > 0);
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
