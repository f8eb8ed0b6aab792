// An edit is offered only when its scope, read again, shows that it did what was meant and nothing else.
import type { Finding } from "../../../rules/finding.js";
import type { Change, ChangeKind } from "../../access/compare/changes.js";
import { combine } from "../../deployment/model.js";
import { claimsOf } from "../../lint/claims.js";
import { subjectsOf, wordingOf } from "../../lint/findings.js";
import { cached, collect, groupBy, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { contains } from "../../support/source.js";
import type { LoadedFile } from "../../workspace/files.js";
import { changedHoldings, type ChangedHolding } from "./changes.js";
import type { Draft, LintedFile } from "./draft.js";
import { Unfixable } from "../edit/edit.js";
import type { EditedFile } from "../edit/edited.js";
import { harmOf } from "./harm.js";
import { holdingsOf, type Holding } from "./holdings.js";
import { newWarnings } from "./new-findings.js";
import type { Plan } from "../plan/index.js";
import type { Attempt } from "../repair.js";

/** Something that is wrong with a draft, and the attempts that may be the cause. */
export interface Objection {
  readonly suspects: readonly Attempt[];
  readonly obstacle: Unfixable;
  /** The draft could not be read, so nothing else was checked. */
  readonly isUnread?: boolean;
}

const ALLOWED: Record<Plan["effect"], readonly ChangeKind[]> = {
  narrows: ["narrowed"],
  adds: ["gained", "widened"],
  corrects: ["gained", "widened", "changed", "narrowed", "lost"],
};

function obstacleOf(fresh: Finding): Unfixable {
  if (fresh.rule === "policy-size")
    return new Unfixable(
      `the policy would go over its size limit${fresh.subject ? " unless its names are short" : ""}`,
      { isTooLarge: true },
    );
  const { help, summary } = wordingOf(fresh);
  return new Unfixable(
    fresh.rule === "missing-tag-permission"
      ? `the call would then need a permission that the policy lacks. ${help.replace(/\.$/, "")}`
      : `the edit would bring a new ${code(fresh.rule)} finding: ${summary.replace(/\.$/, "")}`,
    { entries: fresh.actions },
  );
}

function countLike(target: Finding, findings: readonly Finding[]): number {
  const actions = new Set(claimsOf(target).map(({ action }) => action));
  const like = findings.filter(
    ({ rule, severity, subject }) =>
      rule === target.rule && subject === target.subject && (severity !== "info" || target.severity === "info"),
  );
  return like.flatMap(claimsOf).filter(({ action }) => actions.has(action)).length;
}

/** Where a finding's statement starts. Its own place may be in a list that is defined elsewhere. */
function offsetOf(finding: Finding, file: LoadedFile): number {
  return subjectsOf(finding, file).statement?.node.span.start ?? finding.place.start;
}

class Verifier {
  private readonly attempts: readonly Attempt[];
  private readonly byHolding = new Map<Holding, Attempt[]>();
  /** By the path that is shown, which is all that a span knows. */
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
    // An attempt that is objected to is not kept, so its holders need not be compared.
    const suspected = new Set(collect(objections, ({ suspects }) => suspects));
    const inDoubt = changed.filter(({ holding }) => !this.byHolding.get(holding)?.every((each) => suspected.has(each)));
    return [...objections, ...collect(inDoubt, (holding) => [...this.sideEffects(holding), ...this.harm(holding)])];
  }

  /** The first of these that has any attempt. */
  private suspectsAmong(...likely: (readonly Attempt[] | undefined)[]): readonly Attempt[] {
    return likely.find((attempts) => attempts?.length) ?? this.attempts;
  }

  private unparsed({ absolute, status, faults, policies }: LoadedFile): Objection[] {
    const [now, edited] = [this.after.get(absolute)?.file, this.edited.get(absolute)];
    if (now?.status === status && now.faults.length <= faults.length && now.policies.length === policies.length)
      return [];
    const obstacle = new Unfixable("the edited file would not parse");
    const culprits = collect(now?.faults ?? [], ({ span }) => edited?.attemptAt("now", span.start));
    if (culprits.length > 0) return culprits.map((culprit) => ({ suspects: [culprit], obstacle }));
    return [{ suspects: this.suspectsAmong(edited?.attempts), obstacle }];
  }

  /** A holder that replaces a statement by its `Sid` does not replace the ones that are split from it. */
  private pastOverrides({ holding, edited }: ChangedHolding): Objection[] {
    const writers = collect(edited, ({ statements }) =>
      collect(statements, ({ node: { span } }) =>
        this.editedByPath.get(span.source.path)?.attemptAt("now", span.start),
      ),
    );
    const own = new Set(this.byHolding.get(holding));
    return unique(writers.filter((attempt) => !own.has(attempt))).map((attempt) => ({
      suspects: [attempt],
      obstacle: new Unfixable(
        `${code(holding.holders[0]?.name ?? "")} overrides the statement or leaves it out, and would inherit what is split from it`,
      ),
    }));
  }

  private fresh({ file: old, found, reported }: LintedFile): Objection[] {
    const [now, edited] = [this.after.get(old.absolute), this.edited.get(old.absolute)];
    if (!now) return [];
    return [...newWarnings(found, now.found), ...newWarnings(reported, now.reported)].map((finding) => {
      const writer = edited?.attemptAt("now", offsetOf(finding, now.file));
      // A finding about a comment has no policy, but may stand inside one.
      const index =
        finding.policy?.index ?? now.file.policies.findIndex(({ document }) => contains(document.span, finding.place));
      const policy = old.policies[index];
      const holdings = policy && !writer ? holdingsOf(this.before).of(policy) : [];
      const neighbours = unique(collect(holdings, (holding) => this.byHolding.get(holding)));
      return {
        suspects: this.suspectsAmong(writer && [writer], neighbours, edited?.attempts),
        obstacle: obstacleOf(finding),
      };
    });
  }

  private unrepaired(old: LintedFile): Objection[] {
    const [now, edited] = [this.after.get(old.file.absolute), this.edited.get(old.file.absolute)];
    if (!now || !edited) return [];
    const [was, is] = [[old, "old"] as const, [now, "now"] as const].map(([{ file, found }, side]) => {
      const byAttempt = groupBy(found, (finding) => edited.attemptAt(side, offsetOf(finding, file)));
      const byPolicy = groupBy(found, ({ policy }) => policy?.index);
      // A missing ARN is the whole policy's, and may come to be reported on another statement.
      return (attempt: Attempt): number =>
        countLike(
          attempt.finding,
          unique([
            ...(byAttempt.get(attempt) ?? []),
            ...((attempt.plan.effect === "adds" ? byPolicy.get(attempt.finding.policy?.index) : undefined) ?? []),
          ]),
        );
    });
    return edited.attempts
      .filter((attempt) => (is?.(attempt) ?? 0) > (was?.(attempt) ?? 0) - claimsOf(attempt.finding).length)
      .map((attempt) => ({ suspects: [attempt], obstacle: new Unfixable("the edit would not remove the finding") }));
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

  private sideEffects({ holding, edited, compare }: ChangedHolding): Objection[] {
    const own = this.byHolding.get(holding) ?? [];
    const intents = groupBy(
      collect(own, (attempt) => attempt.plan.actions.map((action) => ({ attempt, action: action.toLowerCase() }))),
      ({ action }) => action,
    );
    const isIntended = ({ change }: Change, action: string): boolean =>
      intents.get(action.toLowerCase())?.some(({ attempt }) => ALLOWED[attempt.plan.effect].includes(change)) === true;
    const stray = compare().find((change) => !change.actions.every((action) => isIntended(change, action)));
    if (!stray) return [];
    const nearby = own.length > 0 ? own : collect(edited, ({ source }) => this.editedByPath.get(source.path)?.attempts);
    const obstacle = new Unfixable(`the edit would have a side effect: ${codeList(stray.actions, 2)} ${stray.change}`);
    return [{ suspects: this.suspectsAmong(unique(nearby)), obstacle }];
  }
}

/** `edited` has the files that differ between the drafts, by absolute path. */
export function verify(before: Draft, after: Draft, edited: ReadonlyMap<string, EditedFile>): Objection[] {
  return new Verifier(before, after, edited).objections();
}
