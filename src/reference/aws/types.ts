// The types for what AWS's service authorization reference says about actions and the resources that they take.

export const CREATIONS = ["never", "sometimes", "always"] as const;

export interface ResourceType {
  readonly name: string;
  /** Templates such as `arn:${Partition}:ec2:${Region}::snapshot/${SnapshotId}`; the first is the usual one. */
  readonly arns: readonly string[];
  /** The templates in `arns`, plus the formats that we add in `EXTRA_ARNS`, mostly for resources that AWS itself owns. */
  readonly allArns: readonly string[];
  /** The service field of this type's ARNs, such as `ec2`. Empty if the type has several ARN templates. */
  readonly service: string;
  /** For each of `allArns`, the fixed text that starts the resource field, such as `snapshot/`. */
  readonly heads: readonly string[];
  readonly conditionKeys: readonly string[];
}

/** One row of the reference: an action on one type of resource. */
export interface Target {
  readonly type: ResourceType;
  readonly required: boolean;
  readonly conditionKeys: readonly string[];
  /**
   * What the call does with the resource. `RunInstances` creates an instance and refers to a subnet.
   * `AuthorizeSecurityGroupIngress` acts on a security group, and makes a rule as a by-product.
   */
  readonly part: "created" | "referred-to" | "acted-on" | "by-product";
  /** The key, such as `aws:ResourceTag`, that can confine the action on this type to tagged resources. */
  readonly tagKey: string | undefined;
  /** A copy action has two targets of one type; `side` says which this is. Only the source's id starts with `idPrefix` (`snap-`). */
  readonly copy?: { readonly side: "source" | "new"; readonly idPrefix: string | undefined };
}

export type Creation = (typeof CREATIONS)[number];

export interface Action {
  /** The action's full name, capitalised as in the reference: `ec2:RunInstances`. */
  readonly id: string;
  readonly lowerId: string;
  readonly service: string;
  readonly name: string;
  readonly accessLevels: readonly string[];
  readonly conditionKeys: readonly string[];
  /** The resource types that the action can be limited to. Empty if the action works only with `"Resource": "*"`. */
  readonly targets: readonly Target[];
  /** The `targets` that a tag condition can limit, which are those with a `tagKey`. */
  readonly taggableTargets: readonly Target[];
  /** Whether the call creates a resource. `sometimes` is for a side effect, or for a `Put` that may only update. */
  readonly creates: Creation;
}
