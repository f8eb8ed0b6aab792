// Compares the access that two sets of files give, one unit at a time.
import path from "node:path";
import type { Change } from "../access/compare/changes.js";
import { mentionsRbac } from "../readers/formats.js";
import { groupBy, once, unique, uniqueBy, without } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { code, codeList, foreign } from "../support/phrases.js";
import type { LoadedFile } from "../workspace/files.js";
import type { Mergeable } from "../workspace/load.js";
import {
  hasChange,
  kindsOf,
  mergeDiffs,
  uncertainAt,
  type AccessDiff,
  type Effects,
  type Uncertainty,
} from "./changes.js";
import { withoutEchoes } from "./echoes.js";
import { withOrigins } from "./origins.js";
import { regroupFiles, type Scopes } from "./regroup/files.js";
import { compareScope } from "./scope.js";

export interface Sides {
  readonly old: readonly LoadedFile[];
  readonly now: readonly LoadedFile[];
  /** Names a unit, given its file or folder, so that the old and new versions of the unit get the same name. */
  readonly unitName: (unit: string, side: "old" | "now") => string;
  /** True for `diff OLD NEW`, where the user named both sides. Two single files are then compared whatever their names. */
  readonly isPair?: boolean;
  /** Compare all files of each side together, instead of unit by unit. */
  readonly isOneScope?: boolean;
  /** Reloads the files of at least these units, with each variable and parameter set to its default. */
  readonly underDefaults: (units: readonly string[]) => Pick<Sides, "old" | "now">;
  /** Results to report only if access did not change, such as a note that one policy was split into two. */
  readonly ifUnchanged?: Partial<AccessDiff> | undefined;
  /** Results to add that do not come from comparing `old` with `now`, such as a changed submodule that could not be read. */
  readonly besides?: Partial<AccessDiff>;
  /** The units that were compared earlier and dropped, to save memory: their files, and their results by `unitName`. */
  readonly earlier?: Readonly<Record<"old" | "now", readonly Mergeable[]>> & {
    readonly diffs: ReadonlyMap<string, Partial<AccessDiff>>;
  };
}

type Files = Pick<Sides, "old" | "now">;
/** How to compare, apart from the files themselves. */
type Terms = Pick<Sides, "unitName" | "isPair" | "isOneScope" | "underDefaults">;

/** Groups files into scopes: sets of files that are compared together, such as a Terraform module and the files it reads. */
function scopesOf(files: Files, { unitName, isPair = false, isOneScope }: Terms): Scopes {
  const isOneEach =
    isPair && [files.old, files.now].every((side) => side.filter(({ isBroughtIn }) => !isBroughtIn).length <= 1);
  const of = (side: "old" | "now"): Map<string, LoadedFile[]> =>
    groupBy(
      files[side].flatMap((file) => file.parts ?? [file]),
      ({ unit }) => (isOneEach || isOneScope ? "" : unitName(unit, side)),
    );
  return { old: of("old"), now: of("now") };
}

/** Whether these files are an added or deleted module that other modules call. Its access is then reported under the callers. */
function isOnlyCalled(scope: string, scopes: Scopes, sides: Sides): boolean {
  const [before, after] = [scopes.old.get(scope), scopes.now.get(scope)];
  if (before && after) return false;
  const own = new Set((before ?? after)?.map(({ absolute }) => absolute));
  return sides[before ? "old" : "now"].every(({ absolute, readBy = [] }) => !own.has(absolute) || readBy.length > 0);
}

function unreadIn(files: readonly LoadedFile[], when: string): Uncertainty[] {
  return files.flatMap(({ path: file, status, reason = "", faults: [fault] }) => {
    const cause = (why: string): string => `${code(file)} ${when}, so its access was not compared: ${why}`;
    if (fault) return uncertainAt(fault.span, cause(fault.message));
    return status === "failed" ? { file, line: 1, cause: cause(`${foreign(reason)}.`) } : [];
  });
}

/** The changes found by assuming default values (`assumed`), less the changes that hold for any values (`certain`). */
function beyond(assumed: AccessDiff, certain: AccessDiff): Effects {
  const keysOf = ({ change, policy, actions }: Change): string[] => actions.map((id) => `${change} ${policy} ${id}`);
  const shown = new Set(certain.changes.flatMap(keysOf));
  const rest = <T extends { change: string; role: string }>(
    own: readonly T[],
    others: readonly T[],
    detail: (item: T) => unknown,
  ): T[] => without(own, others, (item) => JSON.stringify([item.change, item.role, detail(item)]));
  return {
    changes: assumed.changes.filter((change) => !keysOf(change).every((key) => shown.has(key))),
    attachments: rest(assumed.attachments, certain.attachments, ({ policyArn }) => policyArn),
    boundaries: rest(assumed.boundaries, certain.boundaries, () => ""),
    memberships: rest(assumed.memberships, certain.memberships, ({ group }) => group),
    presence: rest(assumed.presence, certain.presence, ({ of }) => of),
    bindings: [],
    workloads: rest(assumed.workloads, certain.workloads, ({ property }) => property),
  };
}

/**
 * Returns a function that says what an uncertain change comes to if every variable keeps its default, or undefined if it
 * stays uncertain. `assumed` is the same comparison as `diff`, made with the defaults filled in.
 */
function withDefaults(diff: AccessDiff, assumed: AccessDiff): (uncertainty: Uncertainty) => Effects | undefined {
  const underDefaults = beyond(assumed, diff);
  // The defaults may also bring to light an uncertain change of their own, such as a block that they switch off.
  const known = new Set(diff.uncertain.map(({ file, line }) => `${file}:${line}`));
  const open = assumed.uncertain.filter(
    ({ restsOnValues, file, line }) => restsOnValues === true || !known.has(`${file}:${line}`),
  );
  const isSettled = ({ file, line }: Uncertainty): boolean =>
    kindsOf(underDefaults).length > 0
      ? !open.some((other) => other.file === file && other.line === line)
      : open.length === 0;
  return (uncertainty) => (isSettled(uncertainty) ? underDefaults : undefined);
}

/** One unit's name among the scopes, its path for reports, and the units to load for it. */
interface Place {
  readonly scope: string;
  readonly unit: string | undefined;
  readonly units: readonly string[];
}

/** Lets each uncertain change be checked later with the variables' defaults. The result keeps no loaded file in memory. */
function withSettling(diff: AccessDiff, { scope, unit, units }: Place, terms: Terms): Uncertainty[] {
  const underDefaults = once(() => {
    const files = terms.underDefaults(units);
    const scopes = scopesOf(files, terms);
    const own = { old: scopes.old.get(scope) ?? [], now: scopes.now.get(scope) ?? [] };
    return withDefaults(
      diff,
      withOrigins(compareScope(own.old, own.now, { isPair: terms.isPair ?? false, unit }), own, files),
    );
  });
  return diff.uncertain.map((each) => (each.restsOnValues ? { ...each, settle: () => underDefaults()?.(each) } : each));
}

/** Compares the two versions of one unit. `all` has the files of every compared unit, and `scope` is the unit's name. */
export function compareUnit(scope: string, own: Files, all: Files, terms: Terms): Partial<AccessDiff> {
  const [wasUnread, isUnread] = [
    unreadIn(own.old, "could not be read before the change"),
    unreadIn(own.now, "cannot be read"),
  ];
  // Comparing with a file that does not parse would report all of its access as gained or lost.
  const filesOf = (unread: readonly Uncertainty[]): string => unread.map(({ file }) => file).join();
  if (filesOf(wasUnread) !== filesOf(isUnread)) return { uncertain: isUnread.length > 0 ? isUnread : wasUnread };
  const files = [...own.now, ...own.old];
  const [first] = files;
  const unit =
    first && scope !== ""
      ? path.posix.join(path.posix.dirname(first.path), relativePath(path.dirname(first.absolute), first.unit))
      : undefined;
  const { hasDefaults, ...found } = compareScope(own.old, own.now, { isPair: terms.isPair ?? false, unit });
  const diff = withOrigins(found, own, all);
  const isOpen = diff.uncertain.some(({ restsOnValues }) => restsOnValues) && hasDefaults();
  const place = { scope, unit, units: unique(files.map((file) => file.unit)) };
  return { ...diff, uncertain: [...isUnread, ...(isOpen ? withSettling(diff, place, terms) : diff.uncertain)] };
}

function renamingNotes({ renamed }: AccessDiff): string[] {
  return renamed.length > 0
    ? [`The name in AWS of ${codeList(renamed, 3)} changed. Policies elsewhere may still have the old one.`]
    : [];
}

export async function diffFiles(sides: Sides): Promise<{ diff: AccessDiff; errors: string[] }> {
  const { scopes, diffs: regrouped } = regroupFiles(scopesOf(sides, sides), sides, sides.isPair ?? false);
  const { earlier } = sides;
  const compare = (scope: string): Partial<AccessDiff> =>
    compareUnit(scope, { old: scopes.old.get(scope) ?? [], now: scopes.now.get(scope) ?? [] }, sides, sides);
  const names = unique([...scopes.old.keys(), ...scopes.now.keys()]).filter(
    (scope) => scope === "" || !isOnlyCalled(scope, scopes, sides),
  );
  const diffs = [...names, ...(earlier?.diffs.keys() ?? [])]
    .sort()
    .map((scope) => earlier?.diffs.get(scope) ?? compare(scope));
  const [oldRbac = [], newRbac = []] = (["old", "now"] as const).map((side) =>
    uniqueBy([...sides[side], ...(earlier?.[side] ?? [])], ({ absolute }) => absolute)
      .map(({ source }) => source)
      .filter(mentionsRbac),
  );
  const rbac =
    oldRbac.length + newRbac.length > 0 ? (await import("../rbac/index.js")).diffRbac(oldRbac, newRbac) : undefined;
  // If comparing a file already gave an uncertain change, drop the vaguer one that `sides.besides` has for the same file.
  const told = new Set(
    diffs.flatMap(({ uncertain = [] }) => uncertain.filter(({ direction }) => !direction).map(({ file }) => file)),
  );
  const besides = {
    ...sides.besides,
    uncertain: sides.besides?.uncertain?.filter(({ file }) => !told.has(file)) ?? [],
  };
  const found = withoutEchoes(mergeDiffs([...diffs, ...regrouped, rbac?.diff ?? {}, besides]));
  const isPlain = sides.ifUnchanged && !hasChange(found, "any") && found.regroupings.length === 0;
  const diff = isPlain ? mergeDiffs([sides.ifUnchanged, found]) : found;
  // Loading a unit again with its defaults is costly, so we do it only after duplicate uncertainties have been removed.
  const uncertain = diff.uncertain.map((each) => ({ ...each, underDefaults: each.settle?.() }));
  return { diff: { ...diff, uncertain, notes: [...diff.notes, ...renamingNotes(diff)] }, errors: rbac?.errors ?? [] };
}
