// Lists which resource is given which role in one version, so that a role has the same key however it is spelt.
import type { Holder } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { rolesNamedBy } from "../../deployment/roles.js";
import { roleSettingsOf, type Setting } from "../../deployment/workloads.js";
import { derivationOfText } from "../../policy/derive.js";
import type { Value } from "../../policy/model.js";
import { both, type Presence } from "../../policy/presence.js";
import { resolved } from "../../policy/references.js";
import { partsOf, textOf } from "../../policy/text.js";
import { isOpaque } from "../../policy/tree.js";
import { collect, memoizeWeakly } from "../../support/collections.js";
import type { Context, Pair } from "../pairing.js";
import type { Side } from "../side.js";
import { declarationsOf, type Version } from "./counterparts.js";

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

/** The name at the end of an ARN, which is how other properties spell the same role. */
function nameIn(value: Value): Value {
  const start = /^arn:.*:(?:role|instance-profile)\/(?:.*\/)?/.exec(value.masked)?.[0].length;
  return start ? { ...value, ...textOf(partsOf(value, start)) } : value;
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
    const common = { setting, account: accountOf(value), presence: value.presence ?? [] };
    const isProfile = /profile/i.test(path.join()) && owner.type !== "iam:instance-profile";
    const [profile] = isProfile ? deployment.resources.namedBy(value, "iam:instance-profile") : [];
    const inner = profile ? roleSettingsOf(profile.declaration).filter((each) => each.owner === profile) : [];
    if (inner.length > 0)
      return collect(inner, usesOf).map((use) => ({
        ...use,
        setting,
        profile,
        presence: both(common.presence, use.presence),
      }));
    const declared = collect(isProfile ? [] : holdersNamedBy(value), (holder) => {
      const found = holder.declaration && pairs.get(holder);
      return found && { ...common, key: `role ${found.index}`, name: holder.alias ?? holder.name, pair: found.pair };
    });
    if (declared.length > 0) return declared;
    const key = identities.of(derivationOfText(nameIn(resolved(value, { partition: "aws" }))));
    const name = isOpaque(value) ? value.written.replace(/^\$\{(.*)\}$/s, "$1") : value.written;
    return [{ ...common, key, name, pair: undefined }];
  };
  return collect(roleSettingsIn(side), usesOf);
}
