// One finding's repair: planned and turned into edits, but not yet checked.
import type { Finding } from "../../rules/finding.js";
import { missingValues, type FixValues } from "../../rules/repairs.js";
import { grantingEntries } from "../access/grants/actions.js";
import { narrowsValues } from "../access/conditions/guards.js";
import { claimsOf, narrowTo } from "../lint/claims.js";
import { subjectsOf } from "../lint/findings.js";
import type { Policy, Statement, Value } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { tagRoleOf } from "../reference/aws/condition-keys.js";
import { cached, collect, memoizeWeakly, unique } from "../support/collections.js";
import { widest } from "../support/masks.js";
import { code, codeList } from "../support/phrases.js";
import { overlaps } from "../support/wildcard.js";
import type { LoadedFile } from "../workspace/files.js";
import { orUnfixable, Unfixable, type Edit } from "./edit/edit.js";
import type { Holding, Holdings, Reading } from "./verify/holdings.js";
import { planTags } from "./plan/tags.js";
import { planRepair, type Plan } from "./plan/index.js";
import { rewrite } from "./edit/rewrite.js";
import { entrySteps, onlyStep, type Step, type Steps } from "./plan/steps.js";

/** A finding that has a repair, in one draft. */
export interface Target {
  readonly file: LoadedFile;
  readonly finding: Finding & Required<Pick<Finding, "repair">>;
  readonly policy: Policy;
  readonly statement: Statement;
  /** Those for its file. */
  readonly values: FixValues;
}

export interface Attempt {
  readonly target: Target;
  /** The finding, or the part of it that is to be repaired. */
  readonly finding: Finding;
  readonly plan: Plan;
  readonly edits: readonly Edit[];
  readonly sids: ReadonlySet<string>;
  /** Those that have a statement that it rewrites. No other may change. */
  readonly holdings: readonly Holding[];
}

const FLAGS = { passedToService: "--passed-to-service NAME", viaService: "--via-service NAME", tag: "--tag KEY=VALUE" };

function valuesInUse({ statements }: Policy, wanted: keyof FixValues): string[] {
  return unique(
    statements
      .flatMap(({ conditions }) => conditions)
      .filter(narrowsValues)
      .flatMap(({ name, key, values }) => {
        const written = values.filter(isKnown).map((value) => value.written);
        if (wanted !== "tag") return name.endsWith(`:${wanted.toLowerCase()}`) ? written : [];
        return tagRoleOf(name) && name.includes("/") && isKnown(key)
          ? written.map((value) => `${key.written.replace(/^[^/]*\//, "")}=${value}`)
          : [];
      }),
  );
}

const inUseBy = memoizeWeakly<Policy, Map<keyof FixValues, string[]>>(() => new Map());

/** The finding must be one of this reading of the file. Gives the reason instead, where there is nothing to try. */
export function targetOf(file: LoadedFile, finding: Finding, values: FixValues): Target | string {
  const [{ repair }, { policy, statement }] = [finding, subjectsOf(finding, file)];
  if (!repair || !policy || !statement) return "it has no safe automatic repair";
  const [missing] = missingValues(repair, values);
  if (!missing) return { file, finding: { ...finding, repair }, policy, statement, values };
  const inUse = cached(inUseBy(policy), missing, () => valuesInUse(policy, missing));
  return `it needs ${code(FLAGS[missing])}${inUse.length > 0 ? `. The policy already uses ${codeList(inUse, 3)}` : ""}`;
}

function entriesNamed(statement: Statement, names: readonly string[]): Value[] {
  return grantingEntries(statement).filter(({ written }) => names.includes(written));
}

function planOf(target: Target, { entries = [] }: Step, holdings: Holdings): Plan {
  const { finding, policy, statement, values } = target;
  if (finding.repair.kind !== "tag-condition") return planRepair(policy, statement, finding.repair, finding, values);
  const holders = collect(holdings.withText(statement), (holding) => holding.holders[0]);
  return planTags(policy, holders, statement, entriesNamed(statement, entries), values);
}

export function stepsFor(target: Target, holdings: Holdings): Steps {
  const { finding, statement } = target;
  if (finding.repair.kind !== "tag-condition") return onlyStep();
  const entries = unique(entriesNamed(statement, finding.actions).map(({ written }) => written));
  const reasons = new Map<string, string>();
  for (const entry of entries) {
    const plan = orUnfixable(() => planOf(target, { entries: [entry] }, holdings));
    if (plan instanceof Unfixable) reasons.set(entry, plan.message);
  }
  return entrySteps(entries, reasons);
}

/** An override that is unknown or conditional may name the statement's `Sid`, and would miss what is split from it. */
function checkOverrides({ rewrites }: Plan, holdings: Holdings): void {
  const mayBeOverridden = ({ policy, statement: { sid } }: Reading): boolean =>
    sid !== undefined &&
    policy.syntax.overridingSids?.().some((other) => overlaps(widest(other), widest(sid.masked))) === true;
  const split = rewrites.filter(({ parts }) => parts.length > 1);
  const sid = collect(split, ({ statement }) => holdings.readingsOf(statement)).find(mayBeOverridden)?.statement.sid;
  if (sid)
    throw new Unfixable(
      `another document may override ${code(sid.written)} by its \`Sid\`, and would inherit what is split from it`,
    );
}

/** `sidsOf` gives the `Sid`s that a holding has, with those that other edits are about to give it. */
export function attemptOf(
  target: Target,
  step: Step,
  holdings: Holdings,
  sidsOf: (holding: Holding) => ReadonlySet<string>,
): Attempt | Unfixable {
  return orUnfixable(() => {
    const { finding, policy } = target;
    const plan = planOf(target, step, holdings);
    const own = unique(plan.rewrites.flatMap(({ statement }) => holdings.withText(statement)));
    checkOverrides(plan, holdings);
    const { edits, sids } = rewrite(policy, plan.rewrites, {
      hasSid: (sid) => own.some((holding) => sidsOf(holding).has(sid)),
      readingsOf: (statement) => holdings.readingsOf(statement).map((reading) => reading.statement),
      module: holdings.moduleOf(policy.source),
    });
    const names = step.entries?.map((entry) => entry.toLowerCase());
    const claims = claimsOf(finding).filter(({ action }) => names?.includes(action) ?? true);
    return { target, finding: narrowTo(finding, claims) ?? finding, plan, edits, sids, holdings: own };
  });
}
