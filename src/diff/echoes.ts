// An edit to a module or nested template is found there and again in each caller. This file moves the callers' repeats
// into the `echoes` of the module's own change.
import { differing, type Change } from "../access/compare/changes.js";
import { cached, groupBy, unique, uniqueBy } from "../support/collections.js";
import { isGain, type AccessDiff, type Uncertainty, type WorkloadChange } from "./changes.js";

/** Whether `name` is `inner` seen from a calling module, as `module.app.aws_iam_role.x` is of `aws_iam_role.x`. */
function isWithin(name: string, inner: string): boolean {
  const [own = "", other = ""] = [name, inner].map((each) => each.replace(/\[[^\]]*\](?=\.)/g, ""));
  return own.endsWith(`.${other}`) || own.endsWith(`/${other}`);
}

function unechoed<T extends object>(
  items: readonly T[],
  nameOf: (item: T) => string,
  keysOf: (item: T) => readonly string[],
): (T & { echoes: T[] })[] {
  const byKey = groupBy(
    items.flatMap((item) => keysOf(item).map((key) => ({ key, item }))),
    ({ key }) => key,
  );
  const [kept, echoes] = [[] as T[], new Map<T, T[]>()];
  for (const item of items) {
    const inner = keysOf(item).map((key) =>
      (byKey.get(key) ?? []).filter((each) => isWithin(nameOf(item), nameOf(each.item))),
    );
    if (inner.some(({ length }) => length === 0)) kept.push(item);
    else for (const each of unique(inner.flat().map((one) => one.item))) cached(echoes, each, () => []).push(item);
  }
  return kept.map((item) => ({ ...item, echoes: echoes.get(item) ?? [] }));
}

/** The `file:line` of each statement that is in only one of the two versions. */
function linesOf({ before, after }: Change): string[] {
  return unique([...differing(after, before), ...differing(before, after)].map(({ file, line }) => `${file}:${line}`));
}

/** Treats a new action ("gained") like more resources ("widened"), since a module and its caller may label one edit differently. */
function directionOf({ change }: { change: string }): string {
  return change === "gained" ? "widened" : change === "lost" ? "narrowed" : change;
}

/**
 * Keeps one uncertain change per line and topic: the shortest, since a calling module's repeat only adds `module.x.` to names,
 * and Terragrunt's `terraform.`.
 */
function oncePerTopic(uncertain: readonly Uncertainty[]): Uncertainty[] {
  const kept = new Set(
    uniqueBy(
      uncertain.toSorted((a, b) => a.cause.length - b.cause.length),
      ({ file, line, cause, topic = cause.replaceAll("`terraform.", "`"), direction = "" }) =>
        `${file} ${line} ${topic} ${direction}`,
    ),
  );
  return uncertain.filter((each) => kept.has(each));
}

/** Keeps a workload as its callers have it, since a module by itself knows the role only as a variable. */
function asCalled(workloads: readonly WorkloadChange[]): WorkloadChange[] {
  const byPlace = groupBy(workloads, ({ at, property, change }) => JSON.stringify([at, property, isGain(change)]));
  return [...byPlace.values()].flatMap((own) =>
    own.filter((inner) => !own.some(({ role }) => isWithin(role, inner.role))),
  );
}

export function withoutEchoes(diff: AccessDiff): AccessDiff {
  const ofHolders = <T extends { role: string; change: string }>(
    items: readonly T[],
    detail: (item: T) => unknown,
  ): T[] =>
    unechoed(
      items,
      ({ role }) => role,
      (item) => [JSON.stringify([item.change, detail(item)])],
    );
  return {
    ...diff,
    changes: unechoed(
      diff.changes,
      ({ policy }) => policy,
      (change) => {
        const lines = linesOf(change).sort().join();
        return change.actions.map((action) => `${directionOf(change)} ${action} ${lines}`);
      },
    ),
    attachments: ofHolders(diff.attachments, ({ policyArn }) => policyArn.replace(/^.*:policy\//, "")),
    boundaries: ofHolders(diff.boundaries, ({ change, after }) => change === "changed" && after),
    memberships: ofHolders(diff.memberships, ({ group }) => group.replace(/^(module\.[^.]+\.)+/, "")),
    presence: ofHolders(diff.presence, ({ of }) => of?.replace(/`arn:.*:policy\//, "")),
    workloads: asCalled(diff.workloads),
    renamed: diff.renamed.filter((name) => !diff.renamed.some((inner) => isWithin(name, inner))),
    uncertain: oncePerTopic(diff.uncertain),
  };
}
