// The resources that a unit makes, described in the same way for every format. Each is evaluated only on demand.
import { everyItem } from "../policy/branches.js";
import { derivationOfText } from "../policy/derive.js";
import { Identities } from "../policy/identities.js";
import type { Value } from "../policy/model.js";
import type { Presence } from "../policy/presence.js";
import { resolved } from "../policy/references.js";
import { isNull, isOpaque, membersOf, onlyWhen, stringNode, type Node } from "../policy/tree.js";
import { resourceTypeOf } from "../reference/aws/references.js";
import { NAMINGS } from "../reference/resources/arns.js";
import { stepsToProperty } from "../reference/resources/properties.js";
import { cached, collect, groupBy, memoize, memoizeWeakly, unique } from "../support/collections.js";
import type { Span } from "../support/source.js";

/** A resource as its reader reports it. `count` or `for_each` may make several instances of one declaration. */
export interface ResourceDeclaration {
  readonly address: string;
  /** The resource's address as typed in its own file, without the modules or stacks around it. */
  readonly alias: string;
  /** `AWS::SQS::Queue` or `aws_sqs_queue`. */
  readonly templateType: string;
  readonly span: Span;
  /** True if SAM makes the resource, and its logical id, out of something else that the user wrote. */
  readonly isGenerated?: boolean | undefined;
  /** True for a Terraform resource with a `count`, to which a reference needs an index. */
  readonly hasCount?: boolean | undefined;
  /** True if the user selected some of the unit's policies, so that the resource only serves to look references up. */
  readonly isUnselected?: boolean | undefined;
  readonly instances: () => readonly ResourceInstance[];
  /** The values of Terraform's `count`, `for_each` and `depends_on`. Each instance waits for what they refer to. */
  readonly metaArguments?: (() => readonly Node[]) | undefined;
}

export interface ResourceInstance {
  readonly address: string;
  readonly presence: Presence;
  /** The value that a policy in the same unit gets when it refers to the resource's ARN. */
  readonly arn: () => Node | undefined;
  /** The values of a nested property, named as the template writes it: `["vpc_config", "subnet_ids"]` in Terraform. */
  readonly valuesAt: (steps: readonly string[]) => Node[];
}

type SoleResource = Pick<ResourceDeclaration, "alias" | "span" | "isGenerated"> &
  Pick<ResourceInstance, "presence" | "arn"> & { name: string; type: string };

/** A declaration with exactly one instance, for formats that have no `count` or `for_each` left to expand. */
export function soleResource(
  { name, alias, type, span, presence, arn, isGenerated }: SoleResource,
  read: ResourceInstance["valuesAt"] = () => [],
): ResourceDeclaration {
  const instances = (): ResourceInstance[] => [{ address: name, presence, arn, valuesAt: read }];
  return { address: name, alias, templateType: type, span, isGenerated, instances };
}

/** The values of a nested property, across all list items and conditional branches. If a parent is unknown, returns that parent. */
export function valuesAt(node: Node | undefined, [step, ...rest]: readonly string[]): Node[] {
  const plain = (name: string): string => name.replaceAll("_", "").toLowerCase();
  return collect(everyItem(node), (item) => {
    if (step === undefined || isOpaque(item)) return isNull(item) ? undefined : item;
    const member = membersOf(item).findLast(({ key }) => plain(key.written) === plain(step));
    return member && valuesAt(onlyWhen(member.value, item.presence), rest);
  });
}

export function asText(node: Node): Node {
  return node.kind === "literal" ? onlyWhen(stringNode(String(node.value), node.span), node.presence) : node;
}

const nameOf = memoizeWeakly((resource: Resource): Value | undefined => {
  const [name, ...others] = collect(NAMINGS[resource.type]?.properties.slice(0, 1) ?? [], (each) =>
    resource.property(each),
  );
  return name?.kind === "string" && others.length === 0 && !name.presence?.length ? resolved(name) : undefined;
});

const arnOf = memoizeWeakly((instance: ResourceInstance): Value | undefined => {
  const arn = instance.arn();
  return arn?.kind === "string" ? resolved(arn) : undefined;
});

export class Resource {
  readonly address: string;
  /** The address as typed in the resource's file, which is the same for every instance and every caller of a module. */
  readonly alias: string;
  /** The service and resource type, as AWS's service authorization reference names them: `sqs:queue`. */
  readonly type: string;
  readonly templateType: string;
  readonly span: Span;
  readonly presence: Presence;

  constructor(
    readonly declaration: ResourceDeclaration,
    private readonly instance: ResourceInstance,
  ) {
    this.address = instance.address;
    this.alias = declaration.alias;
    this.type = resourceTypeOf(declaration.templateType);
    this.templateType = declaration.templateType;
    this.span = declaration.span;
    this.presence = instance.presence;
  }

  /** The resource's name in AWS, if the template sets exactly one name, unconditionally. */
  get name(): Value | undefined {
    return nameOf(this);
  }

  /** The resource's ARN with references expanded. To compare a policy's value with it, pass that value through `resolved`. */
  get arn(): Value | undefined {
    return arnOf(this.instance);
  }

  /**
   * Each value of a property, by CloudFormation's name for it: `Role`, or `VpcConfig.SubnetIds`. A list gives its items, and an
   * `Fn::If` or `a ? b : c` gives every branch, marked with its condition. A number or a Boolean comes as a string.
   */
  property(name: string): Node[] {
    return this.instance.valuesAt(stepsToProperty(this.templateType, name)).map(asText);
  }

  /** All of the resource's properties, as an object. A plan has none. */
  properties(): Node[] {
    return this.instance.valuesAt([]);
  }

  /** Each value of a property of `item`, which is an object that `property` gave, such as one of a rule's `Targets`. */
  propertyOf(item: Node, name: string): Node[] {
    return valuesAt(item, stepsToProperty(this.templateType, name)).map(asText);
  }
}

export const resourcesOf = memoizeWeakly((declaration: ResourceDeclaration): Resource[] =>
  declaration.instances().map((instance) => new Resource(declaration, instance)),
);

const instancesByAddress = memoizeWeakly((declaration: ResourceDeclaration) =>
  groupBy(resourcesOf(declaration), ({ address }) => address),
);

/** An address without its instances' keys, which is the same for all of a declaration's instances. */
export function withoutKeys(address: string): string {
  return address.replace(/\[("(?:[^"\\]|\\.)*"|[^\]]*)\]/g, "");
}

/** Returns a function that gives two values the same text if they are one ARN or name, however each is written. */
function newIdentifier(): (value: Value) => string {
  const identities = new Identities();
  return memoize((value: Value) =>
    identities.of(derivationOfText(resolved(value.unresolved ?? value, { partition: "aws" }))),
  );
}

const indexOf = memoizeWeakly(({ declarations }: Resources) => ({
  byAddress: groupBy(declarations, ({ address }) => withoutKeys(address)),
  byType: groupBy(declarations, ({ templateType }) => resourceTypeOf(templateType)),
  byTemplateType: groupBy(declarations, ({ templateType }) => templateType),
  identityOf: newIdentifier(),
  /** For each type that was asked about, its resources by the identities of their ARNs and names. */
  byIdentity: new Map<string, Map<string, readonly { resource: Resource }[]>>(),
}));

export class Resources {
  constructor(readonly declarations: readonly ResourceDeclaration[] = []) {}

  /** Whether the unit declares a resource of a type such as `sqs:queue`. Nothing is evaluated, so its `count` may be zero. */
  declares(type: string): boolean {
    return indexOf(this).byType.has(type);
  }

  /** Every resource of a type such as `sqs:queue`, apart from those that are certain not to be deployed. */
  ofType(type: string): Resource[] {
    return collect(indexOf(this).byType.get(type) ?? [], resourcesOf);
  }

  /** The same for types as templates write them, since IAM has no type for such resources as `aws_cloudwatch_event_target`. */
  ofTemplateType(...types: readonly string[]): Resource[] {
    return collect(types, (type) => collect(indexOf(this).byTemplateType.get(type) ?? [], resourcesOf));
  }

  unselected(): Resources {
    return new Resources(this.declarations.map((each) => ({ ...each, isUnselected: true })));
  }

  /** The resource with a logical id or address, such as a reference has. */
  at(address: string | undefined): Resource | undefined {
    return this.allAt(address)[0];
  }

  /** The resources of a type that a value is sure to name: by a reference, by their ARN, or by their name. */
  namedBy(value: Node, type: string): Resource[] {
    if (value.kind !== "string") return [];
    const reference = isOpaque(value) ? value.unknowns[0]?.refersTo : undefined;
    if (reference?.isOneOfSeveral) return [];
    const referred = this.allAt(reference?.address).filter((resource) => resource.type === type);
    if (referred.length > 0 || !this.declares(type)) return referred;
    const { identityOf, byIdentity } = indexOf(this);
    const index = cached(byIdentity, type, () => {
      const entries = collect(this.ofType(type), (resource) =>
        unique(collect([resource.arn, resource.name], (own) => own && identityOf(own))).map((identity) => ({
          identity,
          resource,
        })),
      );
      return groupBy(entries, ({ identity }) => identity);
    });
    return index.get(identityOf(value))?.map(({ resource }) => resource) ?? [];
  }

  private allAt(address: string | undefined): Resource[] {
    if (address === undefined) return [];
    const declarations = indexOf(this).byAddress.get(withoutKeys(address)) ?? [];
    return collect(declarations, (declaration) => instancesByAddress(declaration).get(address));
  }
}
