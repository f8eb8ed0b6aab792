// Lists which resource is given which role in one version, so that a role has the same key however it is spelt.
import type { Holder } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { rolesNamedBy } from "../../deployment/roles.js";
import { roleSettingsOf, type Setting } from "../../deployment/workloads.js";
import { derivationOfText } from "../../policy/derive.js";
import type { Value } from "../../policy/model.js";
import { both, type Presence } from "../../policy/presence.js";
import { resolved } from "../../policy/references.js";
import { partsOf, textOf, type Text } from "../../policy/text.js";
import { isOpaque } from "../../policy/tree.js";
import { collect, memoizeWeakly, without } from "../../support/collections.js";
import type { Context, Pair } from "../pairing.js";
import type { Side } from "../side.js";
import { declarationsOf, type Version } from "./counterparts.js";
import { spell } from "./values.js";

export interface RoleUse {
  readonly setting: Setting;
  /** The same in both versions if the role is. */
  readonly key: string;
  /** The account in the role's ARN, if the template writes one other than its own. */
  readonly account: string | undefined;
  /** What a report calls the role. */
  readonly name: string;
  /** The role's two versions, if the input declares the role or attaches a policy to it. */
  readonly pair: Pair | undefined;
  /** The instance profile through which the resource has the role, if the input declares the profile. */
  readonly profile?: Resource | undefined;
  readonly presence: Presence;
}

export const roleSettingsIn = memoizeWeakly((side: Side): Setting[] => collect(declarationsOf(side), roleSettingsOf));

/** The name at the end of an ARN, or by which a data source finds the role. Other properties spell the same role so. */
function nameIn(value: Value): Text {
  const reference = isOpaque(value) ? value.unknowns[0]?.refersTo : undefined;
  const isFound =
    reference?.isLookup && !reference.isOneOfSeveral && /^aws_iam_(role|instance_profile)$/.test(reference.type ?? "");
  if (isFound) return reference.property?.("name") ?? value;
  const start = /^arn:.*:(?:role|instance-profile)\/(?:.*\/)?/.exec(value.masked)?.[0].length;
  return start ? textOf(partsOf(value, start)) : value;
}

export function roleUsesIn(context: Context, version: Version): RoleUse[] {
  const side = context[version];
  const { deployment, identities } = side;
  const pairs = new Map<Holder | undefined, { pair: Pair; index: number }>(
    context.pairs.map((pair, index) => [pair[version]?.holder, { pair, index }]),
  );
  const holdersNamedBy = (value: Value): readonly Holder[] => {
    const byArn = rolesNamedBy(deployment, value);
    if (byArn.length > 0) return byArn;
    const isNamed = ({ type, deployedName }: Holder): boolean =>
      type === "role" && deployedName?.written === value.written;
    return deployment.holders.filter(isNamed);
  };
  const accountOf = (arn: Value): string | undefined => {
    const [, before = "", field] = /^(arn:[^:]*:iam::)([^:]+):/.exec(arn.masked) ?? [];
    const account = field && textOf(partsOf(arn, before.length, before.length + field.length));
    return account && !account.unknowns[0]?.isIdentifier ? identities.of(derivationOfText(account)) : undefined;
  };
  const usesOf = (setting: Setting): RoleUse[] => {
    const { value, path, owner } = setting;
    const common = { setting, account: accountOf(value), presence: without(value.presence ?? [], owner.presence) };
    // Batch takes a profile as its `InstanceRole`.
    const isProfile = /profile|instance_?role$/i.test(path.join()) && owner.type !== "iam:instance-profile";
    // Under an unknown `for_each`, `x["read"]` and `x["admin"]` are read as one resource, though they may hold anything.
    const instance = collect(value.unknowns, ({ refersTo }) => refersTo?.key).join();
    const [profile] = isProfile && !instance ? deployment.resources.namedBy(value, "iam:instance-profile") : [];
    const inner = profile ? roleSettingsOf(profile.declaration).filter((each) => each.owner === profile) : [];
    if (inner.length > 0)
      return collect(inner, usesOf).map((use) => ({
        ...use,
        setting,
        profile,
        presence: both(common.presence, use.presence),
      }));
    const isSole = !roleSettingsOf(owner.declaration).some(
      (other) => other !== setting && other.owner === owner && other.path.join() === path.join(),
    );
    const declared = collect(isProfile || instance ? [] : holdersNamedBy(value), (holder) => {
      const found = holder.declaration && pairs.get(holder);
      // A reference to a role that has a `count` is there whenever the role is, which says nothing of who uses the role.
      const presence = isSole ? without(common.presence, holder.presence) : common.presence;
      return (
        found && {
          ...common,
          presence,
          key: `role ${found.index}`,
          name: holder.alias ?? holder.name,
          pair: found.pair,
        }
      );
    });
    if (declared.length > 0) return declared;
    const key = instance + identities.of(derivationOfText(nameIn(resolved(value, { partition: "aws" }))));
    return [{ ...common, key, name: spell(value), pair: undefined }];
  };
  return collect(roleSettingsIn(side), usesOf);
}
