// Compares which role each resource is given: a function, a task, an instance, a rule's target, an identity pool's guests.
import { withoutKeys } from "../../deployment/resources.js";
import { addressesOf } from "../../deployment/workloads.js";
import { allOf, anyOf, entails, type Logic } from "../../policy/logic.js";
import { isUsedOnlyByAws } from "../../reference/roles/references.js";
import { cached, collect, groupBy, unique, without } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { dependsAt, mergeDiffs, type AccessDiff, type WorkloadChange } from "../changes.js";
import type { Context } from "../pairing.js";
import { counterpartsIn, lineOf, type Counterparts, type Version } from "./counterparts.js";
import { accessBetween, type RoleAccess } from "./role-access.js";
import { roleUsesIn, type RoleUse } from "./role-uses.js";
import { sayWhen } from "./values.js";

type Uses = Record<Version, readonly RoleUse[]>;

const OTHER = { old: "now", now: "old" } as const;

/** A property's path, in which `iam_instance_profile.arn` and `iam_instance_profile.name` are the same. */
function propertyOf({ setting }: RoleUse): string {
  return setting.path.join(".").replace(/[._]?(arn|name)$/i, "");
}

/** What two resources share if they use one role for the same job. */
function jobOf(use: RoleUse): string {
  return `${use.setting.owner.templateType} ${propertyOf(use)} ${use.key}`;
}

function namesOf(uses: readonly RoleUse[]): string[] {
  return unique(uses.map(({ name }) => name));
}

class Workloads {
  private readonly counterparts: Counterparts;
  private readonly all: Uses;
  private readonly jobs: Record<Version, ReadonlyMap<string, readonly RoleUse[]>>;
  private readonly accesses = new Map<string, RoleAccess>();

  constructor(private readonly context: Context) {
    this.counterparts = counterpartsIn(context);
    this.all = { old: roleUsesIn(context, "old"), now: roleUsesIn(context, "now") };
    this.jobs = { old: groupBy(this.all.old, jobOf), now: groupBy(this.all.now, jobOf) };
  }

  compare(): Partial<AccessDiff>[] {
    const slotsOf = (version: Version): Map<string, RoleUse[]> =>
      groupBy(this.all[version], (use) => `${this.counterparts.keyOf(use.setting.owner, version)} ${propertyOf(use)}`);
    const [old, now] = [slotsOf("old"), slotsOf("now")];
    const slots = unique([...now.keys(), ...old.keys()]).map((key) => ({
      old: old.get(key) ?? [],
      now: now.get(key) ?? [],
    }));
    const isKept = (uses: Uses): boolean =>
      [...uses.old, ...uses.now].some(({ setting }) => this.counterparts.of(setting.owner));
    const alone = slots.filter((uses) => !isKept(uses));
    return [
      ...collect(slots.filter(isKept), (uses) => this.compareKept(uses)),
      ...(this.counterparts.isVersions
        ? this.compareAlone({ old: collect(alone, (uses) => uses.old), now: collect(alone, (uses) => uses.now) })
        : []),
    ];
  }

  /** Compares one property of a resource that both versions have. Each item of a list, such as a rule's target, goes by itself. */
  private compareKept(uses: Uses): Partial<AccessDiff>[] {
    const [old, now] = [uses.old, uses.now].map((own) => groupBy(own, ({ setting }) => setting.item));
    const rest = (own: typeof old, other: typeof old): RoleUse[] =>
      collect([...(own ?? [])], ([item, each]) => (other?.has(item) ? undefined : each));
    const shared = collect([...(now ?? [])], ([item, own]) => {
      const before = old?.get(item);
      return before && { old: before, now: own };
    });
    return collect([...shared, { old: rest(old, now), now: rest(now, old) }], (each) => this.compareItem(each));
  }

  private compareItem(uses: Uses): Partial<AccessDiff> | undefined {
    const { context, counterparts } = this;
    const isElsewhere = (use: RoleUse): boolean =>
      uses.old.some(({ key }) => key === use.key) &&
      uses.old.every(({ key, account }) => key !== use.key || (account ?? use.account) !== (use.account ?? account));
    // A role of the same name in another account is another role, whose policies we do not have.
    const byArn = (use: RoleUse): RoleUse => ({ ...use, name: use.setting.value.written, pair: undefined });
    if (uses.now.some(isElsewhere)) return this.change({ old: uses.old.map(byArn), now: uses.now.map(byArn) });
    // A change to the role in an instance profile is told once, for the profile.
    const keyOf = ({ profile, key }: RoleUse, version: Version): string =>
      profile ? counterparts.keyOf(profile, version) : key;
    const isAlike = (key: typeof keyOf): boolean => {
      const when = (version: Version, wanted: string): Logic =>
        anyOf(
          collect(uses[version], (use) =>
            key(use, version) === wanted ? allOf(use.presence.map(context[version].identities.logicOf)) : undefined,
          ),
        );
      const keys = unique([...uses.old.map((use) => key(use, "old")), ...uses.now.map((use) => key(use, "now"))]);
      return keys.every(
        (each) => entails(when("old", each), when("now", each)) && entails(when("now", each), when("old", each)),
      );
    };
    if (isAlike(({ key }) => key) || isAlike(keyOf)) return undefined;
    const [gone, come] = [without(uses.old, uses.now, ({ key }) => key), without(uses.now, uses.old, ({ key }) => key)];
    const isConditional = [...uses.old, ...uses.now].some(({ presence }) => presence.length > 0);
    const isPlain = !isConditional || uses.old.length === 0 || uses.now.length === 0;
    const [first] = uses.now;
    // If the roles read the same in both versions, only a value or a condition behind them changed.
    const readsTheSame = namesOf(gone).join() === namesOf(come).join() && [...gone, ...come].every(({ pair }) => !pair);
    if (first && readsTheSame) return this.doubt(uses, first);
    return this.change(isPlain ? { old: gone, now: come } : uses);
  }

  private doubt(uses: Uses, { setting: { owner, path, value } }: RoleUse): Partial<AccessDiff> {
    const [was, is] = [uses.old, uses.now].map((own) =>
      unique(own.map(({ name, presence }) => code(name) + sayWhen(presence))).join(" or "),
    );
    const change =
      was === is ? `stayed ${is ?? ""}, but what that stands for changed` : `changed from ${was ?? ""} to ${is ?? ""}`;
    const cause = `${code(path.join("."))} of ${code(owner.address)} ${change}. It decides which role is used.`;
    return { uncertain: [{ ...dependsAt(value.span, "role", cause), ...lineOf(owner, value, this.context.now) }] };
  }

  /** Compares the resources that only one version has. */
  private compareAlone(uses: Uses): Partial<AccessDiff>[] {
    const jobs = { old: groupBy(uses.old, jobOf), now: groupBy(uses.now, jobOf) };
    return collect(["now", "old"] as const, (version) => {
      const profiles = new Set(this.all[version].map(({ profile }) => profile));
      const told = collect(uses[version], (use): Partial<AccessDiff> | RoleUse | undefined => {
        const { setting, pair } = use;
        const { owner, path } = setting;
        // A role that comes or goes is told by itself, and a profile is told by the instances that have it.
        if ((pair ? !pair[OTHER[version]] : this.refersToLoneRole(use, version)) || profiles.has(owner))
          return undefined;
        const others = this.jobs[OTHER[version]].get(jobOf(use)) ?? [];
        const block = (each: RoleUse, own: Version): string =>
          withoutKeys(this.context[own].rename(each.setting.owner.address));
        if (others.some((other) => block(other, OTHER[version]) === block(use, version))) return undefined;
        const replaced = jobs[OTHER[version]].get(jobOf(use))?.pop();
        if (replaced) return version === "now" ? { notes: [this.replacementNote(replaced, use)] } : undefined;
        return others.length > 0 && isUsedOnlyByAws(owner.templateType, path) ? undefined : use;
      });
      const left = told.filter((each) => "setting" in each);
      const groups = groupBy(left, (use) => `${use.setting.owner.address} ${propertyOf(use)}`);
      return [
        ...told.filter((each): each is Partial<AccessDiff> => !("setting" in each)),
        ...[...groups.values()].map((own) => this.change({ old: [], now: [], [version]: own })),
      ];
    });
  }

  /** Whether an expression such as `coalesce(var.role, aws_iam_role.own.arn)` has a role that only its own version declares. */
  private refersToLoneRole({ setting }: RoleUse, version: Version): boolean {
    const { resources } = this.context[version].deployment;
    const roles = collect(addressesOf(setting.value), (address) => resources.at(address)).filter(
      ({ type }) => type === "iam:role",
    );
    return roles.length > 0 && roles.every((role) => !this.counterparts.of(role));
  }

  private replacementNote(old: RoleUse, now: RoleUse): string {
    return `${code(now.setting.owner.address)} was taken to replace ${code(old.setting.owner.address)}, since both use ${code(now.name)}.`;
  }

  /** Undefined unless each version has at most one role, and the input declares that role. */
  private accessOf(uses: Uses, name: string): RoleAccess | undefined {
    const [old, now] = [uses.old[0], uses.now[0]];
    const isKnown = (own: readonly RoleUse[]): boolean => own.every(({ key, pair }) => pair && key === own[0]?.key);
    if (!isKnown(uses.old) || !isKnown(uses.now)) return undefined;
    const found = cached(this.accesses, `${old?.key ?? ""} ${now?.key ?? ""}`, () =>
      accessBetween({ old: old?.pair?.old, now: now?.pair?.now }, name, this.context),
    );
    const { changes = [], attachments = [] } = found.access ?? {};
    const access = {
      changes: changes.map((each) => ({ ...each, policy: name })),
      attachments: attachments.map((each) => ({ ...each, role: name })),
    };
    return { ...found, access };
  }

  private change(uses: Uses): Partial<AccessDiff> {
    const version = uses.now.length > 0 ? "now" : "old";
    const [first] = uses[version];
    if (!first) return {};
    const { owner, path, value } = first.setting;
    const role = (version === "old" ? this.counterparts.of(owner) : undefined)?.address ?? owner.address;
    const [before, after] = [namesOf(uses.old), namesOf(uses.now)];
    const { gains = true, loses = true, access } = this.accessOf(uses, role) ?? {};
    const isSwap = before.length > 0 && after.length > 0;
    if (isSwap && !gains && !loses)
      return {
        notes: [`${code(role)} now uses ${codeList(after)}, which allows the same as ${codeList(before)} did.`],
      };
    const ofSwap: WorkloadChange["change"] = gains && loses ? "changed" : gains ? "widened" : "narrowed";
    const change = isSwap ? ofSwap : version === "now" ? "gained" : "lost";
    const at = lineOf(owner, value, this.context[version]);
    return { workloads: [{ change, role, property: path.join("."), before, after, access, at }] };
  }
}

export function compareWorkloads(context: Context): AccessDiff {
  return mergeDiffs(new Workloads(context).compare());
}
