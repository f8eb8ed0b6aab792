// Follows a link on to the KMS key that its target is encrypted with.
import type { Value } from "../../policy/model.js";
import { soleReference } from "../../policy/named-arns.js";
import { both } from "../../policy/presence.js";
import { AWS_MANAGED_KEY, ENCRYPTIONS, KEY_FAILURES, UNSOURCED_SERVICES } from "../../reference/needs/keys.js";
import type { Need } from "../../reference/needs/types.js";
import { collect, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import type { Deployment } from "../model.js";
import type { Resource, Resources } from "../resources.js";
import { endAt, type End } from "./ends.js";
import { needsOf, type Link } from "./link.js";
import { Settings, settingsOf } from "./settings.js";
import { usersOf } from "./wired.js";

/** The keys that a value names, directly or by an alias. One that is made elsewhere is left out, unless AWS manages it. */
export function keysNamedBy(resources: Resources, value: Value): End[] {
  const reference = soleReference(value);
  const lookedUp = reference?.isLookup ? (reference.property?.("name") ?? reference.property?.("key_id")) : undefined;
  const managed = AWS_MANAGED_KEY.exec((lookedUp ?? value).masked)?.[0].replace(":", "");
  if (managed)
    return [{ type: "kms:key", arn: value, name: undefined, resource: undefined, shown: managed, isAwsManaged: true }];
  const aliases = resources
    .ofType("kms:alias")
    .filter(
      (alias) =>
        alias.address === reference?.address ||
        new Settings(alias).strings("AliasName", "name").some(({ written }) => written === value.written),
    );
  const names = aliases.length > 0 ? aliases.flatMap((alias) => alias.property("TargetKeyId")) : [value];
  return names.flatMap((name) => resources.namedBy(name, "kms:key")).map(endAt);
}

interface Encrypted {
  readonly resource: Resource;
  readonly key: End;
  /** The value that names the key. */
  readonly value: Value;
}

const encryptedIn = memoizeWeakly((deployment: Deployment): Map<Resource, readonly Encrypted[]> => {
  const { resources } = deployment;
  const all = collect(
    [...ENCRYPTIONS.values()].flatMap(({ statedBy }) => statedBy),
    (wiring) =>
      collect(settingsOf(deployment, wiring.types), (settings) => {
        const { to = "", when } = wiring;
        return collect(!when || settings.whenOn(when) ? settings.strings(to) : [], (value) =>
          collect(keysNamedBy(resources, value), (key) =>
            usersOf(deployment, wiring, settings.resource).map(({ from, presence }) => ({
              resource: from,
              key,
              value: { ...value, presence: both(presence, value.presence) },
            })),
          ),
        );
      }),
  );
  return groupBy(all, ({ resource }) => resource);
});

/** The unit's own keys that a resource is encrypted with. */
export function keysOf(deployment: Deployment, resource: Resource): Resource[] {
  return collect(encryptedIn(deployment).get(resource) ?? [], ({ key }) => key.resource);
}

export function isEncrypted(deployment: Deployment, resource: Resource): boolean {
  return encryptedIn(deployment).has(resource);
}

/** The links to the keys that the caller must also be able to use. `actions` are those that it takes on the link's target. */
export function keyLinksOf(
  deployment: Deployment,
  link: Link,
  actions = needsOf(link).flatMap((need) => (need.isLikely ? [] : need.actions)),
): Link[] {
  const { to, caller, kind } = link;
  const [resource, encryption] = [to?.resource, ENCRYPTIONS.get(to?.type ?? "")];
  const isService = typeof caller === "string";
  if (!to || !resource || !encryption || kind.choosesKey || (isService && encryption.isForRolesOnly)) return [];
  const onKey = unique(collect(actions, (action) => encryption.uses[action.replace(/\|.*/, "")]));
  const keys: Need["keys"] = isService && !UNSOURCED_SERVICES.has(caller) ? { "aws:SourceAccount": "${Account}" } : {};
  const need: Need = { actions: onKey, keys };
  const failure = KEY_FAILURES[isService ? "service" : "role"];
  return collect(onKey.length > 0 ? (encryptedIn(deployment).get(resource) ?? []) : [], ({ key, value }) =>
    key.isAwsManaged && !isService
      ? undefined
      : {
          ...link,
          kind: { ...kind, failure, guide: encryption.guide, mayBeDenied: false },
          to: key,
          through: { to, span: value.span },
          needs: [need],
          presence: both(both(link.presence, value.presence), key.resource?.presence),
        },
  );
}
