// Finds a policy file that was split into several files in its folder, or several files that were joined into one.
import path from "node:path";
import { pickablesOf } from "../../deployment/picking.js";
import { collect, groupBy } from "../../support/collections.js";
import type { LoadedFile } from "../../workspace/files.js";
import { deploymentOf, policiesOf } from "../../workspace/load.js";
import { pooled } from "../../workspace/selection.js";
import type { AccessDiff } from "../changes.js";
import { environmentOf } from "../renames/environments.js";
import { compareScope } from "../scope.js";
import { findRegroupings, nameOfAll, type Group, type Leftover } from "./regrouping.js";

export type Scopes = Readonly<Record<"old" | "now", ReadonlyMap<string, readonly LoadedFile[]>>>;

type Member = Leftover & { readonly side: "old" | "now"; readonly scope: string; readonly file: LoadedFile };

/**
 * Whether a file has only unattached identity policies, and so may be part of a split or join. When two commits are
 * compared it must also be a plain policy document and not a template, since each template may be deployed somewhere else.
 */
function isFreeStanding({ policies, faults, unread, deployment }: LoadedFile, isPair: boolean): boolean {
  const managed = new Set(isPair ? deployment.managed.map(({ address }) => address) : []);
  return (
    policies.length > 0 &&
    faults.length + unread.length === 0 &&
    deployment.holders.every(({ type }) => !type) &&
    deployment.blindSpots.every(({ kind }) => kind === "value" || kind === "target") &&
    policies.every(({ kind, isBare, name }) => kind === "identity" && (isBare || managed.has(name)))
  );
}

function compare({ old, now }: Group<Member>, isPair: boolean): AccessDiff {
  const name = nameOfAll(now);
  const [before = [], after = []] = [old, now].map((members) => {
    const files = members.map(({ file }) => file);
    return pooled(files, pickablesOf(deploymentOf(files), policiesOf(files)), { name }).files;
  });
  return compareScope(before, after, { isPair, unit: undefined });
}

/** Returns a diff for each file that was split or joined, and the remaining files, which are compared in the usual way. */
export function regroupFiles(
  all: Scopes,
  whole: Group<LoadedFile>,
  isPair: boolean,
): { scopes: Scopes; diffs: AccessDiff[] } {
  const sides = ["old", "now"] as const;
  const isRead = new Set(
    [...whole.old, ...whole.now].filter(({ readBy }) => readBy?.length).map((file) => file.absolute),
  );
  // When a file is split, git reports the largest part as a rename, so renamed files are candidates too.
  const isLeftOver = (scope: string): boolean => {
    const [before, after] = [all.old.get(scope)?.[0], all.now.get(scope)?.[0]];
    return !before || !after || (!isPair && before.absolute !== after.absolute);
  };
  const members = collect(sides, (side) =>
    collect([...all[side]], ([scope, [file, ...more]]): Member | undefined =>
      file && more.length === 0 && isLeftOver(scope) && !isRead.has(file.absolute) && isFreeStanding(file, isPair)
        ? { side, scope, file, name: file.path, policies: file.policies }
        : undefined,
    ),
  );
  const folders = groupBy(members, ({ scope, file }) =>
    isPair ? path.dirname(scope) : `${environmentOf(path.basename(file.path))} ${path.dirname(file.absolute)}`,
  );
  const found = collect([...folders.values()], (own) =>
    own.length < 3
      ? undefined
      : findRegroupings<Member>(
          { old: own.filter(({ side }) => side === "old"), now: own.filter(({ side }) => side === "now") },
          { compare: (group) => compare(group, isPair), mayDiffer: () => isPair },
        ),
  ).filter(
    ({ old, now }) =>
      old.length + now.length > 2 && [...old, ...now].some(({ scope }) => !(all.old.has(scope) && all.now.has(scope))),
  );
  const [old, now] = sides.map((side) => {
    const taken = new Set(found.flatMap((group) => group[side]).map(({ scope }) => scope));
    return new Map([...all[side]].filter(([scope]) => !taken.has(scope)));
  });
  return { scopes: { old: old ?? all.old, now: now ?? all.now }, diffs: found.map(({ diff }) => diff) };
}
