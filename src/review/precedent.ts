// Adds precedent to a review: notes that a changed identity policy limits an action less than the repository's others do.
import path from "node:path";
import type { Finding, PrecedentNote } from "../../rules/finding.js";
import { HOUSE_PREFIX } from "../../rules/house/messages.js";
import { POLICY_RULES } from "../../rules/index.js";
import { keyOf } from "../access/conditions/strictness.js";
import { guardsAmong } from "../access/conditions/guards.js";
import { requiresCondition } from "../access/grants/requirements.js";
import { foldCopies, meets, retiredAmong, usesOfEach, type Use } from "../explain/precedent.js";
import { describeCondition } from "../policy/describe.js";
import type { Condition } from "../policy/model.js";
import { isOpaque } from "../policy/tree.js";
import { hasPolicyExtension } from "../readers/formats.js";
import { findAction } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import { collect, compareText, groupBy, memoize, unique, type Some } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { grouped, listOf } from "../support/phrases.js";
import type { Config } from "../workspace/config.js";
import { inputFor, isInForeignFolder } from "../workspace/discover.js";
import { loadEach } from "../workspace/load.js";
import type { Versions } from "./git/repository.js";
import type { Departure } from "./review.js";
import type { Reviewed } from "./run.js";

/** One policy's whole grant of an action: each of its statements that allows the action. */
type WholeGrant = Some<Use>;

/** What another policy has and the changed statement lacks: conditions, or specific resources in place of `*` (`isScope`). */
interface Lack {
  readonly conditions: readonly Condition[];
  readonly isScope: boolean;
}

/** Whether a caller can meet these keys depends on who the caller is: a service has no MFA, and sends no external id. */
const CALLERS_KEY = /^(aws:multifactorauth|sts:externalid)/;

/** One policy that names its resources may just have a narrower job, so that alone takes this many policies to be precedent. */
const MIN_SCOPED = 2;

/** Matches an action's name with its colon but without the service: `:GetObject` in `s3:GetObject`. */
const ACTION_NAME = /:[A-Za-z][\w-]*/g;

function hasLimits(grant: WholeGrant, { conditions, isScope }: Lack): boolean {
  return grant.every((use) => (use.isScoped || !isScope) && conditions.every((condition) => meets(use, condition)));
}

/** Whether `own` may lack `wanted`. Testing the same condition key for a different value does not count as lacking. */
function lacks(own: Use, wanted: Condition, other: WholeGrant): boolean {
  return (
    own.grants.some((grant) => requiresCondition(grant, [own.policy], wanted) === "no") &&
    guardsAmong(own.conditions).every((guard) => keyOf(guard) !== keyOf(wanted) || meets(other[0], guard))
  );
}

/** The limits that every statement of `other` has and `own` lacks. Those that `own`'s policy lacked already (`kept`) are left out. */
function lackOf(own: Use, kept: readonly Use[], other: WholeGrant): Lack | undefined {
  const isScope = !own.isScoped && [...other, ...kept].every(({ isScoped }) => isScoped);
  const conditions = other[0].conditions.filter(
    (wanted) =>
      !CALLERS_KEY.test(wanted.name) &&
      other.every((use) => meets(use, wanted)) &&
      lacks(own, wanted, other) &&
      !kept.some((use) => lacks(use, wanted, other)),
  );
  return conditions.length > 0 || isScope ? { conditions, isScope } : undefined;
}

/** Whether the statement's `Resource` is a value such as `var.arns`, which may be `*` as well as a name. */
function hasUnknownScope({ grants }: Use): boolean {
  return grants.some(({ resources }) => resources.some((each) => isOpaque(each) && !each.unknowns[0]?.refersTo));
}

/** The grants that may be cited: those of policies that list the action and that the change left alone. Copies count once. */
function precedentsAmong(uses: readonly Use[], unsettled: ReadonlySet<Use>, config: Config): WholeGrant[] {
  const newest = foldCopies(uses, config).map(([first, ...others]): WholeGrant => [
    first,
    ...others.filter(({ policy }) => policy === first.policy),
  ]);
  return newest
    .filter(
      (own) => own.some(({ isNamed }) => isNamed) && !own.some((use) => unsettled.has(use) || hasUnknownScope(use)),
    )
    .sort(([a], [b]) => compareText(a.file, b.file));
}

/** Says which limits at least half of `others` put on `own`'s action and `own` lacks. Undefined if there are none. */
function noteFor(
  own: Use,
  kept: readonly Use[],
  others: readonly WholeGrant[],
  mustBeComparable: boolean,
): { message: string; example: Use } | undefined {
  // A policy that lacks one of `own`'s limits is different, and not simply stricter.
  const stricter = collect(others, (other) => {
    const isRelevant = !mustBeComparable || hasLimits(other, { conditions: own.conditions, isScope: own.isScoped });
    const lack = isRelevant ? lackOf(own, kept, other) : undefined;
    return lack && { other, lack };
  });
  const limitsOf = ({ isScope, conditions }: Lack): string =>
    [isScope && "on named resources", conditions.length > 0 && `when ${listOf(conditions.map(describeCondition))}`]
      .filter(Boolean)
      .join(", ");
  const [best] = [...groupBy(stricter, ({ lack }) => limitsOf(lack)).values()]
    .sort((a, b) => b.length - a.length)
    .map(([{ other, lack }]) => ({ other, lack, count: stricter.filter((each) => hasLimits(each.other, lack)).length }))
    .filter(({ lack, count }) => 2 * count >= others.length && (lack.conditions.length > 0 || count >= MIN_SCOPED));
  if (!best) return undefined;
  const who =
    others.length === 1
      ? "The one other policy that lists it"
      : `Of the ${grouped(others.length)} other policies that list it, ${grouped(best.count)}`;
  return {
    message: `${who} ${best.count === 1 ? "grants" : "grant"} it only ${limitsOf(best.lack)}.`,
    example: best.other.find(({ isNamed }) => isNamed) ?? best.other[0],
  };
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
  const naming = filesNaming(actions, versions);
  // The newest copy in a family may no longer name the action, so the search alone cannot tell which copies are retired.
  const names = new Set([...naming, ...named].map((file) => path.basename(file)));
  const namesakes = [...versions.trees.now.listing.keys()].filter((file) => names.has(path.basename(file)));
  const retired = retiredAmong(namesakes, settings.config);
  const files = unique([
    ...naming.filter((file) => !retired.has(file)),
    ...named.map((file) => path.resolve(settings.cwd, file)),
  ]);
  const inputs = files.sort().map((file) => inputFor(settings.cwd, relativePath(settings.cwd, file)));
  const uses = usesOfEach(loadEach(inputs, settings), actions, ({ policies }) =>
    policies.filter(({ kind }) => kind === "identity"),
  );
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
  const precedentsFor = memoize((action: Action) =>
    precedentsAmong(
      (uses.get(action) ?? []).filter(({ absolute }) => !retired.has(absolute)),
      unsettled,
      settings.config,
    ),
  );
  const noteOn = (own: Use, mustBeComparable: boolean): PrecedentNote | undefined => {
    const { action } = own.grants[0];
    const kept = (uses.get(action) ?? []).filter((use) => use.policy === own.policy && !unsettled.has(use));
    const note = noteFor(own, kept, precedentsFor(action), mustBeComparable);
    if (!note) return undefined;
    const { message, example } = note;
    return { action: action.id, message, file: example.file, line: example.line, url: urlOf(example) };
  };

  // A statement gets at most one "other policies are stricter" note: on its first finding, or in `departures` if it has none.
  const told = new Set<Use["statement"]>();
  const notes = new Map<Finding, PrecedentNote>();
  for (const finding of flagged.toSorted((a, b) => Number(b.severity === "error") - Number(a.severity === "error"))) {
    for (const use of usesOf(finding)) {
      const note = told.has(use.statement) ? undefined : noteOn(use, false);
      if (!note) continue;
      told.add(use.statement);
      notes.set(finding, note);
    }
  }
  const rest = collect(edited, (use) => {
    // A note on one of the many actions that `s3:*` sweeps in would say nothing of the statement.
    const precedent = told.has(use.statement) || !use.isNamed ? undefined : noteOn(use, true);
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
