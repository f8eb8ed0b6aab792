// Marks each change with the unit that it was found in and the kind of holder that it is for, which a report needs in order to
// tell one edit once and to say which changes are risky.
import type { Origin } from "../access/compare/changes.js";
import { isAdministrator } from "../advice/administrator.js";
import { holdersOf, type Deployment } from "../deployment/model.js";
import { collect, memoize, unique } from "../support/collections.js";
import type { LoadedFile } from "../workspace/files.js";
import { deploymentOf, policiesOf } from "../workspace/load.js";
import { kindsOf, type AccessDiff, type OfHolder } from "./changes.js";

type Files = Readonly<Record<"old" | "now", readonly LoadedFile[]>>;

/** The resource that has the policy of this name, if the policy is written apart from it and serves no other. */
function resourceWith(name: string, deployments: readonly Deployment[]): string | undefined {
  const all = collect(deployments, ({ resourcePolicies }) => resourcePolicies);
  const owners = unique(
    collect(all, (each) => (each.policies.some((policy) => policy.name === name) ? each.name : undefined)),
  );
  return owners.length === 1 && /(^|\.)data\./.test(name) ? owners[0] : undefined;
}

/** `own` are the files of the unit that `effects` were found in, and `all` those of every compared unit. */
export function withOrigins<T extends AccessDiff>(effects: T, own: Files, all: Files): T {
  const unit = (own.now[0] ?? own.old[0])?.unit;
  if (unit === undefined || kindsOf(effects).length === 0) return effects;
  const readers = collect([...all.old, ...all.now], (file) => (file.unit === unit ? file.readBy : undefined));
  const callers = unique(readers).filter((reader) => reader !== unit);
  const [old, now] = [deploymentOf(own.old), deploymentOf(own.now)];
  const renamed = (name: string): string => effects.renames.reduce((current, { rename }) => rename(current), name);
  const originOf = memoize((name: string): Origin => {
    const isNamed = (each: { name: string }): boolean => each.name === name.replace(/\/trust$/, "");
    const holder = now.holders.find(isNamed);
    const policy = holder ? undefined : policiesOf(own.now).find((each) => each.kind === "identity" && isNamed(each));
    const holders = holder ? [holder] : policy ? holdersOf(now, policy) : [];
    const former = old.holders.find((each) => isNamed(each) || isNamed({ name: renamed(each.name) }));
    const isGone = !holder && former?.declaration;
    return {
      unit,
      callers,
      holderType: (holder ?? former)?.type,
      resource: holder ? undefined : former ? former.alias : resourceWith(name, [now, old]),
      state: isGone ? "removed" : holder?.declaration && !former ? "new" : undefined,
      isAdministrator: holders.some(isAdministrator),
    };
  });
  const marked = <U extends OfHolder>(items: readonly U[]): U[] =>
    items.map((item) => ({ ...item, origin: originOf(item.role) }));
  return {
    ...effects,
    changes: effects.changes.map((change) => ({ ...change, origin: originOf(change.policy) })),
    attachments: marked(effects.attachments),
    boundaries: marked(effects.boundaries),
    memberships: marked(effects.memberships),
    presence: marked(effects.presence),
    workloads: effects.workloads.map((workload) => ({
      ...workload,
      origin: {
        unit,
        callers,
        holderType: "resource",
        isAdministrator: workload.after.some((role) => originOf(role).isAdministrator),
      },
    })),
  };
}
