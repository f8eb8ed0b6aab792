// Checks edits by linting and comparing the files before and after them. An edit must remove its finding and do nothing else.
import type { Finding } from "../../../rules/finding.js";
import { newHazards, withPolicies } from "../../../rules/shared/hazards.js";
import type { Change, ChangeKind } from "../../access/compare/changes.js";
import { openedGrant } from "../../advice/revival.js";
import { combine, type Deployment, type Holder } from "../../deployment/model.js";
import { claimsOf, type Claim } from "../../lint/claims.js";
import { subjectsOf } from "../../lint/findings.js";
import type { Policy } from "../../policy/model.js";
import { findAction } from "../../reference/aws/actions.js";
import { nameOfTarget } from "../../reference/calls/copies.js";
import { cached, collect, groupBy, unique } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { contains, type Offsets } from "../../support/source.js";
import type { LoadedFile } from "../../workspace/files.js";
import { applyEdits, Unfixable } from "../edit/edit.js";
import type { Plan } from "../plan/plan.js";
import { BY_HAND, SPLIT_BY_HAND } from "../reasons.js";
import type { Attempt } from "../repair.js";
import { newWarnings, type Draft, type LintedFile } from "./draft.js";
import { changedHoldings, holdingsOf, typedAt, type ChangedHolding, type Holding } from "./holdings.js";
import { harmful, newFinding, notEnough, sideEffect, unparsable } from "./refusals.js";

/** Where one edit's text is in the file, before (`old`) and after (`now`) all the edits are applied. */
interface Moved<A> {
  readonly attempt: A;
  readonly old: Offsets;
  readonly now: Offsets;
}

/** Finds, by binary search, the last edit that starts at or before `offset` in the old or the new text. */
function lastUpTo<A>(moves: readonly Moved<A>[], side: "old" | "now", offset: number): Moved<A> | undefined {
  let [low, high] = [0, moves.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((moves[middle]?.[side].start ?? 0) <= offset) low = middle + 1;
    else high = middle;
  }
  return moves[low - 1];
}

/** A file's text with several repairs applied. It can map an offset in the old text to the new text. */
export class EditedFile<A extends Pick<Attempt, "edits"> = Attempt> {
  readonly text: string;
  private readonly moves: readonly Moved<A>[];

  constructor(
    original: string,
    readonly attempts: readonly A[],
  ) {
    const edits = attempts
      .flatMap((attempt) => attempt.edits.map((edit) => ({ ...edit, attempt })))
      .sort((a, b) => a.span.start - b.span.start);
    let shift = 0;
    this.moves = edits.map(({ span, text, attempt }) => {
      const start = span.start + shift;
      shift += text.length - (span.end - span.start);
      return { attempt, old: span, now: { start, end: start + text.length } };
    });
    this.text = applyEdits(original, edits);
  }

  /** The repair that edited the text at `offset`. `side` says whether `offset` is in the old text or the new. */
  attemptAt(side: "old" | "now", offset: number): A | undefined {
    const move = lastUpTo(this.moves, side, offset);
    return move && offset < move[side].end ? move.attempt : undefined;
  }

  /** Maps an offset in the old text to the new text. An offset inside replaced text maps to the replacement's start. */
  follow(offset: number): number {
    const move = lastUpTo(this.moves, "old", offset);
    if (!move) return offset;
    return offset < move.old.end ? move.now.start : offset + move.now.end - move.old.end;
  }
}

/**
 * Refuses edits that give the role a new danger, such as privilege escalation, or that let a corrected action reach every
 * resource. `edit` maps a policy to its edited version. Checking for new warnings is not enough, because rules report only
 * at `info` level for a role that is broad on purpose, and for read-only access.
 */
function harmOf(
  plans: readonly Plan[],
  holder: Holder,
  edit: (policy: Policy) => Policy,
  deployment: Deployment,
): Unfixable | undefined {
  if (plans.every(({ effect }) => effect === "narrows") || holder.policies.some(({ kind }) => kind !== "identity"))
    return undefined;
  const after = withPolicies(holder, edit);
  const [hazard] = newHazards(holder, after, deployment);
  if (hazard) return harmful(hazard);
  const revived = unique(collect(plans, ({ effect, actions }) => (effect === "corrects" ? actions : undefined)));
  for (const action of collect(revived, findAction)) {
    const target = openedGrant(holder.policies, after.policies, action)?.target;
    if (target)
      return new Unfixable(
        `the edit would open every ${code(nameOfTarget(target))} to ${code(action.id)}`,
        "Name the resources that need it",
      );
  }
  return undefined;
}

/** A reason to reject the edited files, with the repairs that may have caused the problem. */
export interface Objection {
  readonly suspects: readonly Attempt[];
  readonly obstacle: Unfixable;
  /** True if an edited file did not parse, in which case no other check was run. */
  readonly isUnread?: boolean;
}

const ALLOWED: Record<Plan["effect"], readonly ChangeKind[]> = {
  narrows: ["narrowed"],
  adds: ["gained", "widened"],
  corrects: ["gained", "widened", "changed", "narrowed", "lost"],
};

/** Why an attempt has not repaired its finding, given the findings on its text before and after. Undefined if it has. */
function shortfallOf(
  { finding, plan }: Attempt,
  was: readonly Finding[],
  is: readonly Finding[],
): Unfixable | undefined {
  const matching = (findings: readonly Finding[], claims: readonly Claim[], countsInfo: boolean): Finding[] => {
    const actions = new Set(claims.map(({ action }) => action));
    // A finding is listed once for each of its claims, so that the list's length counts claims.
    return findings
      .filter(({ rule, subject }) => rule === finding.rule && subject === finding.subject)
      .filter(({ severity }) => countsInfo || severity !== "info")
      .flatMap((each) => claimsOf(each).flatMap(({ action }) => (actions.has(action) ? [each] : [])));
  };
  const all = claimsOf(finding);
  // The configuration may have raised the finding, which its rule still gives as info.
  const countsInfo = finding.severity === "info" || matching(was, all, false).length < all.length;
  const claims = all.filter(({ action }) => !countsInfo || action !== plan.staysAtInfo);
  const remaining = matching(is, claims, countsInfo);
  const isShort = remaining.length > matching(was, claims, countsInfo).length - claims.length;
  if (!isShort) return undefined;
  const [first] = remaining;
  return first
    ? notEnough(first)
    : new Unfixable("the finding is not on the text that would change, so the edit cannot be checked", BY_HAND);
}

/** The offset of a finding's statement. The finding's own place will not do: it may be in a list defined elsewhere. */
function offsetOf(finding: Finding, file: LoadedFile): number {
  return subjectsOf(finding, file).statement?.node.span.start ?? finding.place.start;
}

class Verifier {
  private readonly attempts: readonly Attempt[];
  private readonly byHolding = new Map<Holding, Attempt[]>();
  /** The edited files by display path, since a span does not carry its file's absolute path. */
  private readonly editedByPath: ReadonlyMap<string | undefined, EditedFile>;

  constructor(
    private readonly before: Draft,
    private readonly after: Draft,
    private readonly edited: ReadonlyMap<string, EditedFile>,
  ) {
    this.attempts = [...edited.values()].flatMap(({ attempts }) => attempts);
    this.editedByPath = new Map([...edited].map(([absolute, file]) => [before.get(absolute)?.file.path, file]));
    for (const attempt of this.attempts)
      for (const holding of attempt.holdings) cached(this.byHolding, holding, () => []).push(attempt);
  }

  objections(): Objection[] {
    const files = [...this.before.values()];
    const broken = collect(files, ({ file }) => this.unparsed(file));
    if (broken.length > 0) return broken.map((objection) => ({ ...objection, isUnread: true }));
    const changed = changedHoldings(this.before, this.after);
    const objections = [
      ...collect(changed, (holding) => this.pastOverrides(holding)),
      ...collect(files, (file) => this.fresh(file)),
      ...collect(files, (file) => this.unrepaired(file)),
    ];
    // Comparing access is slow, so skip a role's policies if every edit to them is already suspected of another failure.
    const suspected = new Set(collect(objections, ({ suspects }) => suspects));
    const inDoubt = changed.filter(({ holding }) => !this.byHolding.get(holding)?.every((each) => suspected.has(each)));
    return [...objections, ...collect(inDoubt, (holding) => [...this.sideEffects(holding), ...this.harm(holding)])];
  }

  /** The repairs to blame for a failure: the first list in `likely` that is not empty, or else all of the repairs. */
  private suspectsAmong(...likely: (readonly Attempt[] | undefined)[]): readonly Attempt[] {
    return likely.find((attempts) => attempts?.length) ?? this.attempts;
  }

  private unparsed({ absolute, status, faults, policies }: LoadedFile): Objection[] {
    const [now, edited] = [this.after.get(absolute)?.file, this.edited.get(absolute)];
    if (now?.status === status && now.faults.length <= faults.length && now.policies.length === policies.length)
      return [];
    const obstacle = unparsable();
    const culprits = collect(now?.faults ?? [], ({ span }) => edited?.attemptAt("now", span.start));
    if (culprits.length > 0) return culprits.map((culprit) => ({ suspects: [culprit], obstacle }));
    return [{ suspects: this.suspectsAmong(edited?.attempts), obstacle }];
  }

  /** Rejects splitting a statement that some role overrides by `Sid`: the pieces have new `Sid`s, so that role would get them. */
  private pastOverrides({ holding, edited }: ChangedHolding): Objection[] {
    const writers = collect(edited, ({ statements }) =>
      collect(statements.map(typedAt), ({ source, start }) =>
        this.editedByPath.get(source.path)?.attemptAt("now", start),
      ),
    );
    const own = new Set(this.byHolding.get(holding));
    return unique(writers.filter((attempt) => !own.has(attempt))).map((attempt) => ({
      suspects: [attempt],
      obstacle: new Unfixable(
        `${code(holding.holders[0]?.name ?? "")} overrides the statement or leaves it out, and would inherit what is split from it`,
        SPLIT_BY_HAND,
      ),
    }));
  }

  private fresh({ file: old, found, reported }: LintedFile): Objection[] {
    const [now, edited] = [this.after.get(old.absolute), this.edited.get(old.absolute)];
    if (!now) return [];
    return [...newWarnings(found, now.found), ...newWarnings(reported, now.reported)].map((finding) => {
      const writer = edited?.attemptAt("now", offsetOf(finding, now.file));
      // A finding about a comment has no `policy`, so look for the policy whose text contains the comment.
      const index =
        finding.policy?.index ?? now.file.policies.findIndex(({ document }) => contains(document.span, finding.place));
      const policy = old.policies[index];
      const holdings = policy && !writer ? holdingsOf(this.before).of(policy) : [];
      const neighbours = unique(collect(holdings, (holding) => this.byHolding.get(holding)));
      return {
        suspects: this.suspectsAmong(writer && [writer], neighbours, edited?.attempts),
        obstacle: newFinding(finding),
      };
    });
  }

  private unrepaired(old: LintedFile): Objection[] {
    const [now, edited] = [this.after.get(old.file.absolute), this.edited.get(old.file.absolute)];
    if (!now || !edited) return [];
    const [was, is] = [[old, "old"] as const, [now, "now"] as const].map(([{ file, found }, side]) => {
      const byAttempt = groupBy(found, (finding) => edited.attemptAt(side, offsetOf(finding, file)));
      const byPolicy = groupBy(found, ({ policy }) => policy?.index);
      // A finding about a missing ARN may move to another statement after the edit, so it is counted across the whole policy.
      return (attempt: Attempt): Finding[] => {
        const inPolicy = attempt.plan.effect === "adds" ? byPolicy.get(attempt.finding.policy?.index) : undefined;
        return unique([...(byAttempt.get(attempt) ?? []), ...(inPolicy ?? [])]);
      };
    });
    return collect(edited.attempts, (attempt) => {
      const obstacle = shortfallOf(attempt, was?.(attempt) ?? [], is?.(attempt) ?? []);
      return obstacle && { suspects: [attempt], obstacle };
    });
  }

  private harm({ holding }: ChangedHolding): Objection[] {
    const suspects = this.byHolding.get(holding) ?? [];
    const [old, now] = [holdingsOf(this.before), holdingsOf(this.after)];
    const plans = suspects.map(({ plan }) => plan);
    const deployment = combine(suspects.map(({ target }) => target.file.deployment));
    const [obstacle] = collect(holding.holders, (holder) =>
      harmOf(plans, holder, (policy) => now.counterpartOf(policy, old), deployment),
    );
    return obstacle ? [{ suspects, obstacle }] : [];
  }

  private sideEffects({ holding, edited, compare, compareByType }: ChangedHolding): Objection[] {
    const own = this.byHolding.get(holding) ?? [];
    const planned = collect(own, (attempt) => attempt.plan.actions.map((action) => ({ attempt, action })));
    const intents = groupBy(planned, ({ action }) => action.toLowerCase());
    const isIntended = ({ change }: Change, action: string): boolean =>
      intents.get(action.toLowerCase())?.some(({ attempt }) => ALLOWED[attempt.plan.effect].includes(change)) === true;
    const isByType = own.length > 0 && own.every(({ plan }) => plan.reliesOnTypes);
    const stray = (isByType ? compareByType : compare)().find(
      (change) => !change.actions.every((action) => isIntended(change, action)),
    );
    if (!stray) return [];
    const nearby = own.length > 0 ? own : collect(edited, ({ source }) => this.editedByPath.get(source.path)?.attempts);
    return [{ suspects: this.suspectsAmong(unique(nearby)), obstacle: sideEffect(stray) }];
  }
}

/** Returns every objection to the edits that turned `before` into `after`. `edited` is keyed by absolute path. */
export function verify(before: Draft, after: Draft, edited: ReadonlyMap<string, EditedFile>): Objection[] {
  return new Verifier(before, after, edited).objections();
}
