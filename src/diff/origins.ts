// Marks each change with the unit that it was found in and the kind of holder that it is for, which a report needs in order to
// tell one edit once and to say which changes are risky.
import type { Origin } from "../access/compare/changes.js";
import { isAdministrator } from "../advice/administrator.js";
import { holdersOf } from "../deployment/model.js";
import { collect, memoize, unique } from "../support/collections.js";
import type { LoadedFile } from "../workspace/files.js";
import { deploymentOf, policiesOf } from "../workspace/load.js";
import { kindsOf, type Effects, type OfHolder } from "./changes.js";

type Files = Readonly<Record<"old" | "now", readonly LoadedFile[]>>;

/** `own` are the files of the unit that `effects` were found in, and `all` those of every compared unit. */
export function withOrigins<T extends Effects>(effects: T, own: Files, all: Files): T {
  const unit = (own.now[0] ?? own.old[0])?.unit;
  if (unit === undefined || kindsOf(effects).length === 0) return effects;
  const readers = collect([...all.old, ...all.now], (file) => (file.unit === unit ? file.readBy : undefined));
  const callers = unique(readers).filter((reader) => reader !== unit);
  const [old, now] = [deploymentOf(own.old), deploymentOf(own.now)];
  const originOf = memoize((name: string): Origin => {
    const isNamed = (each: { name: string }): boolean => each.name === name.replace(/\/trust$/, "");
    const holder = now.holders.find(isNamed);
    const policy = holder ? undefined : policiesOf(own.now).find((each) => each.kind === "identity" && isNamed(each));
    const holders = holder ? [holder] : policy ? holdersOf(now, policy) : [];
    const holderType = (holder ?? old.holders.find(isNamed))?.type;
    return { unit, callers, holderType, isAdministrator: holders.some(isAdministrator) };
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
