// Plans the repair of one finding, step by step, and turns each step into text edits. `verify/` checks the edits.
import type { Finding, Refusal } from "../../rules/finding.js";
import { missingValues, type FixValues, type StatementRepair } from "../../rules/repairs.js";
import { narrowsValues } from "../access/conditions/guards.js";
import { grantingEntries } from "../access/grants/actions.js";
import { claimsOf, narrowTo } from "../lint/claims.js";
import { subjectsOf } from "../lint/findings.js";
import type { Policy, Statement, Value } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { tagRoleOf } from "../reference/aws/condition-keys.js";
import { collect, memoizeWeakly, unique } from "../support/collections.js";
import { widest } from "../support/masks.js";
import { code, codeList } from "../support/phrases.js";
import { overlaps } from "../support/wildcard.js";
import type { LoadedFile } from "../workspace/files.js";
import { orUnfixable, Unfixable, type Edit } from "./edit/edit.js";
import { rewrite } from "./edit/rewrite.js";
import { editsAgainstCycles } from "./plan/cycles.js";
import { planRepair } from "./plan/index.js";
import type { Plan } from "./plan/plan.js";
import { planNaming } from "./plan/resources.js";
import { nameSource } from "./plan/sources.js";
import { planTags } from "./plan/tags.js";
import { BY_HAND, noRepairFor, reasonOf, reasonOfEntries, SPLIT_BY_HAND, type Reason } from "./reasons.js";
import type { Holding, Holdings, Reading } from "./verify/holdings.js";

export interface Step {
  /** For a tag repair, the `Action` entries that are to get the tag condition, as the policy writes them. */
  readonly entries?: readonly string[];
  /** True if the edit is tried only to learn whether it is safe. A probe's edit is never kept. */
  readonly isProbe?: boolean;
}

export type Obstacle = Pick<Unfixable, "cause" | "remedy" | "about">;

/** Copies a failure that is to be kept. An error's stack holds on to the functions in it, and so to a whole draft. */
export function obstacleOf({ cause, remedy, about }: Unfixable): Obstacle {
  return { cause, remedy, about };
}

/** Yields each edit to try for a finding; `yield` evaluates to that edit's failures. Returns why the finding stays unrepaired. */
export type Steps = Generator<Step, Reason, readonly Obstacle[]>;

/** Stands in for a failure that came with no obstacle. */
const UNCHECKED: Refusal = { cause: "the edit could not be checked", remedy: BY_HAND };

function* onlyStep(): Steps {
  const [obstacle] = yield {};
  return reasonOf(obstacle ?? UNCHECKED);
}

/** Tries to add the tag condition to as many `Action` entries as is safe. Adds to `reasons` why each other entry was skipped. */
function* entrySteps(entries: readonly string[], reasons: Map<string, Refusal>): Steps {
  const remaining = (): string[] => entries.filter((entry) => !reasons.has(entry));
  for (let tried = remaining(); tried.length > 0; tried = remaining()) {
    const obstacles = yield { entries: tried };
    // If the policy is at its size limit, do not try each action alone: repairing a few would split the statement for little gain.
    const isWorthProbing = tried.length > 1 && !obstacles.some(({ about }) => about.isTooLarge);
    for (const obstacle of obstacles)
      for (const entry of obstacle.about.entries ?? []) if (!reasons.has(entry)) reasons.set(entry, obstacle);
    if (remaining().length < tried.length) continue;
    for (const entry of isWorthProbing ? tried : []) {
      const [obstacle] = yield { entries: [entry], isProbe: true };
      if (obstacle) reasons.set(entry, obstacle);
    }
    if (remaining().length < tried.length) continue;
    for (const entry of tried) reasons.set(entry, obstacles[0] ?? UNCHECKED);
  }
  return reasonOfEntries(entries.map((entry) => [entry, reasons.get(entry) ?? UNCHECKED]));
}

/** A finding that has a repair, with the file, policy and statement that the finding is about in the current draft. */
export interface Target {
  readonly file: LoadedFile;
  readonly finding: Finding & { readonly repair: StatementRepair };
  readonly policy: Policy;
  readonly statement: Statement;
  /** The values that repairs in this file use, such as the tag from `--tag`. */
  readonly values: FixValues;
}

/** The edits for one step of a finding's repair, which have not been checked yet. */
export interface Attempt {
  readonly target: Target;
  /** The finding, narrowed to the actions that this attempt repairs. */
  readonly finding: Finding;
  readonly plan: Plan;
  readonly edits: readonly Edit[];
  readonly sids: ReadonlySet<string>;
  /** The roles' sets of policies that include a rewritten statement. The edits must not change any other role's access. */
  readonly holdings: readonly Holding[];
}

/** The flag that gives each value, and what to pass in it. */
const FLAGS = {
  passedToService: {
    flag: "--passed-to-service NAME",
    remedy: "Give the service that takes the role, such as `ec2.amazonaws.com`",
  },
  viaService: {
    flag: "--via-service NAME",
    remedy: "Give the service that uses the key, such as `ec2.*.amazonaws.com`",
  },
  tag: { flag: "--tag KEY=VALUE", remedy: "Give the tag that marks the holder's own resources" },
};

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

/** The values that a policy's conditions already use, which the report suggests for a flag that is missing. */
export type ValuesInUse = Record<keyof typeof FLAGS, readonly string[]>;

export const inUseBy = memoizeWeakly(
  (policy: Policy): ValuesInUse => ({
    passedToService: valuesInUse(policy, "passedToService"),
    viaService: valuesInUse(policy, "viaService"),
    tag: valuesInUse(policy, "tag"),
  }),
);

/** Why a repair cannot be tried with `values`, or undefined if it can. */
export function lackOfValues(repair: StatementRepair, values: FixValues, inUse: ValuesInUse): Reason | undefined {
  const [missing] = missingValues(repair, values);
  if (!missing) return undefined;
  const { flag, remedy } = FLAGS[missing];
  const hint = inUse[missing].length > 0 ? `. The policy already uses ${codeList(inUse[missing], 3)}` : "";
  return reasonOf({ cause: `it needs ${code(flag)}${hint}`, remedy });
}

/** `finding` must come from linting this very `file` object. Returns a string, the reason, if no repair can be tried. */
export function targetOf(file: LoadedFile, finding: Finding, values: FixValues): Target | Reason {
  const { repair } = finding;
  const own = repair?.kind === "name-source" && file.deployment.supplied.find(({ name }) => name === repair.permission);
  const { policy, statement } = own ? { policy: own, statement: own.statements[0] } : subjectsOf(finding, file);
  if (!repair || repair.kind === "add-grant" || !policy || !statement) return reasonOf(noRepairFor(finding));
  const target = { file, finding: { ...finding, repair }, policy, statement, values };
  return lackOfValues(repair, values, inUseBy(policy)) ?? target;
}

function entriesNamed(statement: Statement, names: readonly string[]): Value[] {
  return grantingEntries(statement).filter(({ written }) => names.includes(written));
}

function planOf(target: Target, { entries = [] }: Step, holdings: Holdings): Plan {
  const { finding, policy, statement, values } = target;
  if (finding.repair.kind === "name-resources") {
    const module = holdings.moduleOf(policy.source);
    return planNaming(statement, finding.repair, finding.actions, target.file.deployment, module);
  }
  if (finding.repair.kind === "name-source") return { rewrites: [], actions: finding.actions, effect: "narrows" };
  if (finding.repair.kind === "name-roles") {
    const moves = [{ resources: finding.repair.arns, waits: [] }];
    editsAgainstCycles(statement, moves, target.file.deployment, holdings.moduleOf(policy.source));
  }
  if (finding.repair.kind !== "tag-condition") return planRepair(policy, statement, finding.repair, finding, values);
  const holders = collect(holdings.withText(statement), (holding) => holding.holders[0]);
  return planTags(policy, holders, statement, entriesNamed(statement, entries), values);
}

export function stepsFor(target: Target, holdings: Holdings): Steps {
  const { finding, statement } = target;
  if (finding.repair.kind !== "tag-condition") return onlyStep();
  const entries = unique(entriesNamed(statement, finding.actions).map(({ written }) => written));
  const reasons = new Map<string, Refusal>();
  for (const entry of entries) {
    const plan = orUnfixable(() => planOf(target, { entries: [entry] }, holdings));
    if (plan instanceof Unfixable) reasons.set(entry, obstacleOf(plan));
  }
  return entrySteps(entries, reasons);
}

/** Refuses to split a statement that another Terraform document may override by `Sid`: the new pieces would survive. */
function checkOverrides({ rewrites }: Plan, holdings: Holdings): void {
  const mayBeOverridden = ({ policy, statement: { sid } }: Reading): boolean =>
    sid !== undefined &&
    policy.syntax.overridingSids?.().some((other) => overlaps(widest(other), widest(sid.masked))) === true;
  const split = rewrites.filter(({ parts }) => parts.length > 1);
  const sid = collect(split, ({ statement }) => holdings.readingsOf(statement)).find(mayBeOverridden)?.statement.sid;
  if (sid)
    throw new Unfixable(
      `another document may override ${code(sid.written)} by its \`Sid\`, and would inherit what is split from it`,
      SPLIT_BY_HAND,
    );
}

/** `sidsOf` returns the `Sid`s that a new statement must avoid: those in the role's policies, and those other edits are adding. */
export function attemptOf(
  target: Target,
  step: Step,
  holdings: Holdings,
  sidsOf: (holding: Holding) => ReadonlySet<string>,
): Attempt | Unfixable {
  return orUnfixable(() => {
    const { finding, policy } = target;
    const plan = planOf(target, step, holdings);
    if (finding.repair.kind === "name-source") {
      const { source, deployment } = target.file;
      const edits = [nameSource(finding.repair, source, deployment, holdings.moduleOf(source))];
      return { target, finding, plan, edits, sids: new Set<string>(), holdings: [] };
    }
    const own = unique(plan.rewrites.flatMap(({ statement }) => holdings.withText(statement)));
    checkOverrides(plan, holdings);
    const { edits, sids } = rewrite(policy, plan.rewrites, {
      hasSid: (sid) => own.some((holding) => sidsOf(holding).has(sid)),
      readingsOf: (statement) => holdings.readingsOf(statement).map((reading) => reading.statement),
      module: holdings.moduleOf(policy.source),
    });
    const names = (step.entries ?? plan.entries)?.map((entry) => entry.toLowerCase());
    const claims = claimsOf(finding).filter(({ action }) => names?.includes(action) ?? true);
    return {
      target,
      finding: narrowTo(finding, claims) ?? finding,
      plan,
      edits: [...edits, ...(plan.edits ?? [])],
      sids,
      holdings: own,
    };
  });
}
