// Decides which old resource is which new one: by address, then by name in AWS, then by having the same properties.
import type { Resource, ResourceDeclaration } from "../../deployment/resources.js";
import { membersOf, type Member } from "../../policy/tree.js";
import { isLabel } from "../../readers/resource-policies.js";
import { cached, collect, groupBy, memoizeWeakly } from "../../support/collections.js";
import { placeOf, type Span } from "../../support/source.js";
import type { Line } from "../changes.js";
import type { Context } from "../pairing.js";
import type { Side } from "../side.js";

export type Version = "old" | "now";

/** The resources that are compared: those in the files at hand, unless the user selected only some policies. */
export function declarationsOf({ deployment, includes }: Side): ResourceDeclaration[] {
  return deployment.resources.declarations.filter(({ span, isUnselected }) => !isUnselected && includes(span));
}

/** A resource's top-level properties, without its tags, description and the like. */
export function propertiesOf(resource: Resource): Member[] {
  return collect(resource.properties(), membersOf).filter(({ key }) => !isLabel(key.written));
}

/** The line of a resource's value, or of the resource itself if the value is missing or in a file that is not compared. */
export function lineOf(resource: Resource, value: { span: Span } | undefined, { includes }: Side): Line {
  const { file, line } = placeOf(value && includes(value.span) ? value.span : resource.span);
  return { file, line };
}

export class Counterparts {
  /** False for two unrelated deployments, in which a resource that only one has was neither added nor removed. */
  readonly isVersions: boolean;
  private readonly byType = new Map<string, Map<Resource, Resource>>();

  constructor(private readonly context: Context) {
    const { old, now, isVersions } = context;
    this.isVersions = isVersions || [...old.addresses].some((address) => now.addresses.has(old.rename(address)));
  }

  /** The same resource in the other version. */
  of(resource: Resource): Resource | undefined {
    return cached(this.byType, resource.templateType, (type) => this.pair(type)).get(resource);
  }

  /** A key that only the two versions of a resource share. */
  keyOf(resource: Resource, version: Version): string {
    const newer = version === "now" ? resource : this.of(resource);
    return newer ? newer.address : `removed ${resource.address}`;
  }

  private pair(type: string): Map<Resource, Resource> {
    const partners = new Map<Resource, Resource>();
    const { old, now } = this.context;
    const [before = [], after = []] = [old, now].map(({ deployment }) => deployment.resources.ofTemplateType(type));
    const pairBy = (keyOf: (resource: Resource, side: Side) => string | undefined): void => {
      const [gone = [], come = []] = [before, after].map((own) => own.filter((each) => !partners.has(each)));
      if (gone.length === 0 || come.length === 0) return;
      const earlier = groupBy(gone, (each) => keyOf(each, old));
      earlier.delete(undefined);
      for (const resource of come) {
        const partner = earlier.get(keyOf(resource, now))?.shift();
        if (partner) partners.set(resource, partner).set(partner, resource);
      }
    };
    pairBy(({ address }, { rename }) => rename(address));
    pairBy(({ name }, { identities }) => name && identities.ofNode(name));
    pairBy((resource, { identities }) => {
      const members = propertiesOf(resource);
      return members.length > 0 ? identities.ofNode({ kind: "object", members, span: resource.span }) : undefined;
    });
    return partners;
  }
}

export const counterpartsIn = memoizeWeakly((context: Context) => new Counterparts(context));
