// Adds precedent to a review: notes that a changed statement limits an action less than the repository's other policies do.
import path from "node:path";
import type { Finding, PrecedentNote } from "../../rules/finding.js";
import { HOUSE_PREFIX } from "../../rules/house/messages.js";
import { POLICY_RULES } from "../../rules/index.js";
import { keyOf } from "../access/conditions/strictness.js";
import { guardsAmong } from "../access/conditions/guards.js";
import { requiresCondition } from "../access/grants/requirements.js";
import { foldCopies, meets, patternsOf, usesOfEach, type Pattern, type Use } from "../explain/precedent.js";
import type { Settings } from "../lint/settings.js";
import { describeCondition } from "../policy/describe.js";
import type { Condition } from "../policy/model.js";
import { hasPolicyExtension } from "../readers/formats.js";
import { findAction } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { grouped, listOf } from "../support/phrases.js";
import { inputFor, isInForeignFolder } from "../workspace/discover.js";
import { loadEach } from "../workspace/load.js";
import type { Versions } from "./git/repository.js";
import type { Departure } from "./review.js";
import type { Reviewed } from "./run.js";

/** What another policy has and the changed statement lacks: conditions, or specific resources in place of `*` (`isScope`). */
interface Lack {
  readonly conditions: readonly Condition[];
  readonly isScope: boolean;
}

/** Matches an action's name with its colon but without the service: `:GetObject` in `s3:GetObject`. */
const ACTION_NAME = /:[A-Za-z][\w-]*/g;

/** The limits of `other` that `own` lacks. Testing the same condition key for a different value does not count as lacking. */
function lackOf(own: Use, other: Use): Lack | undefined {
  const isLacking = (wanted: Condition): boolean =>
    own.grants.some((grant) => requiresCondition(grant, [own.policy], wanted) === "no") &&
    guardsAmong(own.conditions).every((guard) => keyOf(guard) !== keyOf(wanted) || meets(other, guard));
  const isScope = other.isScoped && !own.isScoped;
  const conditions = other.conditions.filter(isLacking);
  return conditions.length > 0 || isScope ? { conditions, isScope } : undefined;
}

/** Whether `other` has all the conditions and resource limits of `own`. If it lacks one, it is not simply the stricter policy. */
function isComparable(own: Use, other: Use): boolean {
  return (other.isScoped || !own.isScoped) && own.conditions.every((condition) => meets(other, condition));
}

class Precedents {
  private readonly patterns = new Map<Action, Pattern[]>();

  constructor(
    /** For each action, the statements that grant it and that the change did not touch. */
    settled: ReadonlyMap<Action, readonly Use[]>,
    private readonly settings: Settings,
    private readonly urlOf: (use: Use) => string,
  ) {
    for (const [action, uses] of settled) this.patterns.set(action, patternsOf(uses, settings.config));
  }

  /** A note on how other policies most often limit `own`'s action more tightly. Undefined if fewer than half of them do. */
  for(own: Use, mustBeComparable: boolean): PrecedentNote | undefined {
    const { action } = own.grants[0];
    const isOther = ({ policy }: Use): boolean => policy !== own.policy && policy.kind === own.policy.kind;
    const patterns = collect(this.patterns.get(action) ?? [], ({ policies }) => {
      const others = policies.map((copies) => copies.filter(isOther)).filter(({ length }) => length > 0);
      const example = others[0]?.[0];
      const isRelevant = example && (!mustBeComparable || isComparable(own, example));
      return example && { example, others, lack: isRelevant ? lackOf(own, example) : undefined };
    });
    const countOf = (some: typeof patterns): number =>
      foldCopies(
        some.flatMap(({ others }) => others.flat()),
        this.settings.config,
      ).length;
    const stricter = patterns.filter(({ lack }) => lack);
    const [best] = stricter;
    if (!best?.lack || countOf(stricter) < countOf(patterns.filter(({ lack }) => !lack))) return undefined;
    const { example, lack } = best;
    const hasThoseLimits = ({ example: other }: (typeof patterns)[number]): boolean =>
      (other.isScoped || !lack.isScope) && lack.conditions.every((condition) => meets(other, condition));
    const [total, following] = [
      countOf(patterns),
      countOf(stricter.filter((each) => each === best || hasThoseLimits(each))),
    ];
    const limits = [
      lack.isScope && "on named resources",
      lack.conditions.length > 0 && `when ${listOf(lack.conditions.map(describeCondition))}`,
    ];
    const others = countOf(stricter) > following ? `${grouped(countOf(stricter))} ask for more, and ` : "";
    const who =
      total === 1
        ? "The one other policy that lists it"
        : `Of the ${grouped(total)} other policies that list it, ${others}${grouped(following)}`;
    const message = `${who} ${following === 1 ? "grants" : "grant"} it only ${limits.filter(Boolean).join(", ")}.`;
    return { action: action.id, message, file: example.file, line: example.line, url: this.urlOf(example) };
  }
}

function judgesExcess({ rule, severity, statement }: Finding): boolean {
  const isOfExcess =
    rule.startsWith(HOUSE_PREFIX) || POLICY_RULES.some((each) => each.id === rule && each.judgesExcess);
  return isOfExcess && severity !== "info" && statement !== undefined;
}

/** The files that may list one of the actions, found by a text search of the version under review. */
function filesNaming(actions: readonly Action[], { top, trees }: Versions): string[] {
  const names = new Set(actions.map(({ name }) => name));
  return trees.now.search(
    (file) => hasPolicyExtension(file) && !isInForeignFolder(relativePath(top, file)),
    ({ text }) => text.match(ACTION_NAME)?.some((name) => names.has(name.slice(1))) ?? false,
  );
}

/** Adds "other policies are stricter" notes. Their links start at `site`, the repository's URL, or else are relative paths. */
export function withPrecedent(reviewed: Reviewed, site: string | undefined): Reviewed {
  const { review, settings, versions } = reviewed;
  const { top, commit } = versions;
  const { findings } = review.outcome;
  const changed = collect(review.diff.changes, ({ change, actions, shortActions = actions, after }) =>
    change === "lost" || change === "narrowed" ? undefined : after.map((side) => ({ ...side, actions: shortActions })),
  );
  const flagged = findings.filter(judgesExcess);
  const actions = unique(collect([...flagged, ...changed], (each) => collect(each.actions, findAction)));
  if (actions.length === 0) return reviewed;

  const named = [...flagged.map(({ place }) => place.file), ...changed.map(({ file }) => file)];
  const files = unique([...filesNaming(actions, versions), ...named.map((file) => path.resolve(settings.cwd, file))]);
  const inputs = files.sort().map((file) => inputFor(settings.cwd, relativePath(settings.cwd, file)));
  const uses = usesOfEach(loadEach(inputs, settings), actions);
  const byFile = groupBy([...uses.values()].flat(), ({ file }) => file);
  const usesAt = (file: string, ids: readonly string[]): Use[] => {
    const wanted = new Set(collect(ids, findAction));
    return (byFile.get(file) ?? []).filter(({ grants }) => wanted.has(grants[0].action));
  };
  const usesOf = ({ place, policy, statement, actions: ids }: Finding): Use[] =>
    usesAt(place.file, ids).filter(
      (use) => use.policy.name === policy?.name && use.policy.statements.indexOf(use.statement) === statement?.index,
    );
  const edited = unique(
    collect(changed, (side) => usesAt(side.file, side.actions).filter(({ line }) => line === side.line)),
  );
  const unsettled = new Set([...edited, ...collect(flagged, usesOf)]);
  const urlOf = ({ absolute, line }: Use): string =>
    `${site ? `${site}/blob/${commit}/` : ""}${relativePath(top, absolute).split("/").map(encodeURIComponent).join("/")}#L${line}`;
  const precedents = new Precedents(
    new Map([...uses].map(([action, own]) => [action, own.filter((use) => use.isNamed && !unsettled.has(use))])),
    settings,
    urlOf,
  );

  // A statement gets at most one "other policies are stricter" note: on its first finding, or in `departures` if it has none.
  const told = new Set<Use["statement"]>();
  const notes = new Map<Finding, PrecedentNote>();
  for (const finding of flagged.toSorted((a, b) => Number(b.severity === "error") - Number(a.severity === "error"))) {
    for (const use of usesOf(finding)) {
      const note = told.has(use.statement) ? undefined : precedents.for(use, false);
      if (!note) continue;
      told.add(use.statement);
      notes.set(finding, note);
    }
  }
  const rest = collect(edited, (use) => {
    const precedent = told.has(use.statement) ? undefined : precedents.for(use, true);
    return precedent && { file: use.file, line: use.line, precedent };
  });
  const departures = [...groupBy(rest, ({ file, line }) => `${file}:${line}`).values()].map((own): Departure => ({
    ...own[0],
    actions: unique(own.map(({ precedent }) => precedent.action)),
  }));
  const noted = findings.map((finding) =>
    notes.has(finding) ? { ...finding, precedent: notes.get(finding) } : finding,
  );
  return { ...reviewed, review: { ...review, outcome: { ...review.outcome, findings: noted }, departures } };
}
