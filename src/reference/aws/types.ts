// What the reference says of an action, and of the types of resource that it takes.

export const CREATIONS = ["never", "sometimes", "always"] as const;

export interface ResourceType {
  readonly name: string;
  /** Templates such as `arn:${Partition}:ec2:${Region}::snapshot/${SnapshotId}`; the first is the usual one. */
  readonly arns: readonly string[];
  /** Those, and the shapes of the resources that AWS itself owns. */
  readonly allArns: readonly string[];
  /** The service field of its ARNs, unless they differ in that. */
  readonly service: string;
  /** The plain text that the resource field of each starts with. */
  readonly heads: readonly string[];
  readonly conditionKeys: readonly string[];
}

/** One row of the reference: an action on one type of resource. */
export interface Target {
  readonly type: ResourceType;
  readonly required: boolean;
  readonly conditionKeys: readonly string[];
  /** A launch creates an instance, and refers to a subnet. Authorising ingress acts on a group, with a rule as a by-product. */
  readonly part: "created" | "referred-to" | "acted-on" | "by-product";
  /** The key, such as `aws:ResourceTag`, that can confine the action on this type to tagged resources. */
  readonly tagKey: string | undefined;
  /** A call that copies has two targets of one type. `idPrefix` is explained in `copies.ts`. */
  readonly copy?: { readonly side: "source" | "new"; readonly idPrefix: string | undefined };
}

export type Creation = (typeof CREATIONS)[number];

export interface Action {
  /** `ec2:RunInstances`, in the reference's own capitals. */
  readonly id: string;
  readonly lowerId: string;
  readonly service: string;
  readonly name: string;
  readonly accessLevels: readonly string[];
  readonly conditionKeys: readonly string[];
  /** Empty for an action that takes only `*`. */
  readonly targets: readonly Target[];
  /** Those that have a `tagKey`. */
  readonly taggableTargets: readonly Target[];
  /** Whether a call makes a resource: as its purpose, on the side or in place of an update, or not at all. */
  readonly creates: Creation;
}
