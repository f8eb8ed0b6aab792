// The instances that `count` and `for_each` make of a block, their arguments, and what a reference to an instance depends on.
import { optionsOf } from "../../../policy/branches.js";
import { constant, operation, STEPS, under, type Derivation } from "../../../policy/derivation.js";
import { derivationOf } from "../../../policy/derive.js";
import { digestOf } from "../../../policy/identities.js";
import { ALWAYS, both, type Presence } from "../../../policy/presence.js";
import { textOf, type Part } from "../../../policy/text.js";
import { listNode, objectNode, onlyWhen, stringAt, type Member, type Node } from "../../../policy/tree.js";
import { attributeMeant, meaningOf } from "../../../reference/aws/references.js";
import { cached, collect, once, unique, without } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { LIMITS } from "../../budget.js";
import { isLabel } from "../../resource-policies.js";
import { attributeOf, type Attribute, type Block, type Expression } from "../../syntax/hcl/ast.js";
import { unknownString } from "../../syntax/segments.js";
import { nestedBlocksOf, nestedTypeOf, type Arguments, type TerraformResource } from "../blocks.js";
import type { Evaluation } from "../definitions.js";
import { toSet } from "../evaluate/convert.js";
import { hasItems, turnsOf, unknownOf } from "../evaluate/operations.js";
import { NUMBER } from "../evaluate/types.js";
import {
  bind,
  knownNumber,
  knownText,
  knownTruth,
  literal,
  sourceText,
  TOP_LEVEL,
  withoutNull,
  type Scope,
  type Supply,
  type Value,
} from "../values.js";

/** Whether an argument is `count` or `for_each`. Comparisons skip both, since an instance's presence already covers them. */
export function isRepetition(name: string): boolean {
  return name === "count" || name === "for_each";
}

function isMetaArgument(name: string): boolean {
  return isRepetition(name) || name === "depends_on";
}

function isInput(name: string): boolean {
  return !isMetaArgument(name) && name !== "lifecycle";
}

/** What a reference such as `aws_s3_bucket.x.arn` depends on, so that `diff` can tell whether its value may have changed. */
export function derivationOfAttribute(instance: BlockInstance, attribute: string | undefined): Derivation {
  const { name: address, type, block } = instance;
  const how = attributeMeant({ type, attribute });
  // `diff` compares a policy document's statements separately, so a reference to the document depends only on its address.
  if (type === "aws_iam_policy_document") return { how, address };
  if (block.type === "data")
    return { how: `${type}.${how}`, address, isLookup: true, from: () => [instance.derivation(isInput)] };
  // An AWS resource's ARN or id stands for that resource even if its name is edited, so `diff` ignores the arguments for those.
  // Other providers' resources, such as `random_id`, compute their attributes from all their arguments.
  const isWanted = (name: string): boolean =>
    type.startsWith("aws") ? name === attribute && !meaningOf({ type, attribute }) : isInput(name);
  return { how, address, from: () => [instance.derivation(isWanted)] };
}

/**
 * For each of three ARN fields, `how` names the data source attribute that has the same value, such as `aws_region.region`.
 * `choosers` matches the arguments by which a resource can set another value for itself, such as `region`.
 */
const HOMES = {
  partition: { how: "aws_partition.partition", choosers: /^$/ },
  region: { how: "aws_region.region", choosers: /^region$/ },
  account: { how: "aws_caller_identity.account_id", choosers: /^registry_id$/ },
};

/**
 * The partition, region or account that a resource is deployed in, usually as an unknown. That unknown equals the one from
 * `data.aws_region` or `data.aws_caller_identity`, so an ARN built by hand can match the resource's `.arn`.
 */
export function homeOf(instance: BlockInstance, field: keyof typeof HOMES, providersCall: string | undefined): Part {
  const { how, choosers } = HOMES[field];
  const named = field === "partition" ? undefined : stringAt(instance.value("provider"));
  // `provider = aws` names the default provider, and so changes nothing.
  const provider = named === "${aws}" ? undefined : named;
  const from = (): Derivation[] => [
    instance.derivation((name) => (name === "provider" ? provider !== undefined : choosers.test(name))),
  ];
  const address = field === "partition" ? undefined : providersCall;
  const source = `\${(the provider's ${field}${provider ? `, by ${provider.slice(2, -1)}` : ""})}`;
  const own = field === "region" ? knownText(instance.value("region")) : undefined;
  return own ?? { source, isIdentifier: true, derivation: { how, from, address } };
}

/** Whether a module's `source` shows that it is for another cloud, whose policies may look like IAM's. */
export function isForAnotherCloud(call: BlockInstance): boolean {
  return /\/(alicloud|azurerm|google|huaweicloud|tencentcloud)\b/.test(stringAt(call.value("source")) ?? "");
}

/** Whether a module's `source` shows that it is for a provider other than AWS, as `cloudposse/label/null` does. */
export function isForAnotherProvider(call: BlockInstance): boolean {
  const source = stringAt(call.value("source")) ?? "";
  const provider = /^(?:[\w-]+\.[\w.-]+\/)?[\w-]+\/[\w-]+\/([a-z\d]+)(?:\/\/|$)/.exec(source)?.[1];
  const inRepository = /\/terraform-(null|azurerm|google|random|template|github|kubernetes|helm)-/.test(source);
  return (
    isForAnotherCloud(call) ||
    inRepository ||
    (provider !== undefined && !provider.startsWith("aws") && !/^(github\.com|bitbucket\.org)/.test(source))
  );
}

/** What `diff` compares for an unread module's outputs: its address, plus its arguments if it is for a non-AWS provider. */
export function derivationOfCall(call: BlockInstance): Derivation {
  const isWanted = (name: string): boolean => isInput(name) && !isLabel(name) && name !== "version";
  const from = (): Derivation[] => (isForAnotherProvider(call) ? [call.derivation(isWanted)] : []);
  return { how: "outputs", address: call.name, from };
}

/** The arguments and nested blocks of an HCL block, evaluated on demand in the scope of one instance. */
export class BodyArguments implements Arguments {
  private readonly values = new Map<string, () => Value | undefined>();

  constructor(
    readonly body: Block,
    readonly scope: Scope,
    readonly evaluator: Evaluation,
    readonly presence: Presence | undefined,
  ) {}

  /** An argument's value, even if `null`. Cached, so that a policy document stays one object and is not linted as two. */
  raw(name: string): Value | undefined {
    const attribute = attributeOf(this.body, name);
    return (
      attribute && cached(this.values, name, () => once(() => this.evaluator.evaluate(attribute.value, this.scope)))()
    );
  }

  value(name: string): Value | undefined {
    const value = this.raw(name);
    return withoutNull((value && this.evaluator.definitions.supply?.place(value)) ?? value);
  }

  nestedTypes(isWanted: (block: Block) => boolean): string[] {
    return unique(this.body.blocks.filter(isWanted).map(nestedTypeOf));
  }

  /** What `diff` compares to tell if this block changed: the arguments and nested blocks that `isWanted` accepts, in any order. */
  derivation(
    isWanted: (name: string, span: Span) => boolean,
    valueOf: (value: Value | undefined, name: string) => Derivation = derivationOf,
  ): Derivation {
    const member = (name: string, value: Derivation): Derivation => operation(STEPS.member, constant(name), value);
    const whole = (nested: BodyArguments): Derivation =>
      under(
        nested.presence,
        nested.derivation(() => true, valueOf),
      );
    const from = (): Derivation[] => [
      ...this.body.attributes
        .filter(({ name, span }) => isWanted(name, span) && this.value(name))
        .map(({ name }) => member(name, valueOf(this.value(name), name))),
      ...this.nestedTypes((block) => isWanted(nestedTypeOf(block), block.span)).flatMap((type) =>
        this.nested(type).map((each) => member(type, whole(each))),
      ),
    ];
    return { how: STEPS.object, from };
  }

  /** The arguments and nested blocks. `count`, `for_each` and `depends_on` belong to the whole block, and are left out. */
  asObject(): Node {
    const span = this.evaluator.definitions.supply?.span ?? this.body.span;
    const blocksOf = (type: string): Node =>
      listNode(
        this.nested(type).map((block) =>
          onlyWhen(block.asObject(), without(block.presence ?? [], this.presence ?? [])),
        ),
        span,
      );
    const members = [
      ...collect(this.body.attributes, ({ name }) =>
        isMetaArgument(name) ? undefined : [[name, this.value(name)] as const],
      ),
      ...this.nestedTypes(() => true).map((type) => [type, blocksOf(type)] as const),
    ];
    return objectNode(Object.fromEntries(members), span);
  }

  nested(type: string): BodyArguments[] {
    return nestedBlocksOf(this.body, type, this.scope, this.evaluator).map(({ body, scope, span, wrap }) => {
      const own = optionsOf(wrap(literal(true, span)))[0]?.presence;
      return new BodyArguments(body, scope, this.evaluator, this.presence && both(this.presence, own));
    });
  }
}

interface Repetition {
  /** `each.key` or `count.index`. Undefined for index 0, and when the key is unknown or the block is not repeated. */
  readonly key?: Value | undefined;
  readonly scope: Scope;
  /** The conditions under which the instance exists, leaving out the conditions of its module. */
  readonly presence: Presence;
}

export class BlockInstance extends BodyArguments implements TerraformResource {
  readonly name: string;
  readonly alias: string;
  readonly type: string;
  readonly span: Span;
  readonly supply: Supply | undefined;

  /** `outer` is the presence of the enclosing module, or undefined for an instance that is never deployed. */
  constructor(
    readonly block: Block,
    readonly repetition: Repetition,
    evaluator: Evaluation,
    outer: Presence | undefined,
  ) {
    super(block, repetition.scope, evaluator, outer && both(outer, repetition.presence));
    const { key } = repetition;
    this.alias = addressOf(block);
    const index = !key ? "" : `[${key.kind === "literal" ? String(key.value) : JSON.stringify(stringAt(key) ?? "")}]`;
    this.name = evaluator.definitions.prefix + this.alias + index;
    this.type = block.labels[0] ?? "";
    this.supply = evaluator.definitions.supply;
    this.span = this.supply?.span ?? block.span;
  }
}

export function addressOf({ type, labels }: Pick<Block, "type" | "labels">): string {
  return (type === "resource" ? labels : [type, ...labels]).join(".");
}

/** A scope that defines `each` or `count`. Fingerprints use the text as typed, such as `${each.value}`, and not its value. */
function iterator(name: string, members: Record<string, Value>, span: Span): Scope {
  return bind(TOP_LEVEL, [name, { ...objectNode(members, span), formula: textOf([{ source: `\${${name}}` }]) }]);
}

/** Whether a `count` is arithmetic, such as `ceil(length(text) / 4096)`, rather than a variable or a list's length. */
function isArithmetic({ how }: Derivation): boolean {
  return /^([-+*/%]|ceil|floor|max|min)$/.test(how);
}

/**
 * For an attachment with `count = length(list)`, where the list is partly unknown, one instance for each item, as `for_each`
 * makes. Other blocks keep their single instance, since references and fingerprints use its address.
 */
function perItem(count: Expression, evaluator: Evaluation, { labels: [type = ""] }: Block): Repetition[] | undefined {
  const [argument] = count.kind === "call" && count.name === "length" ? count.args : [];
  const list =
    argument && /^aws_iam_\w+_(attachment|membership)$/.test(type) && evaluator.evaluate(argument, TOP_LEVEL);
  if (!list || list.kind !== "array") return undefined;
  const [{ span }, digest] = [argument, digestOf(list)];
  const position = unknownString("${count.index}", span, {
    derivation: { how: "count.index", positionIn: derivationOf(list) },
    isComputed: true,
  });
  return turnsOf(list, span, evaluator.definitions)?.map(({ value: item, presence }) => {
    const index: Value = { ...position, type: NUMBER, picks: { list: digest, item } };
    return { scope: iterator("count", { index }, span), presence };
  });
}

function counted({ value: expression }: Attribute, evaluator: Evaluation, block: Block): Repetition[] {
  const [count, { span }] = [evaluator.evaluate(expression, TOP_LEVEL), expression];
  const options = optionsOf(count).map((option) => ({
    number: knownNumber(option) ?? Infinity,
    presence: option.presence,
    value: derivationOf({ ...option, presence: undefined }),
  }));
  const most = Math.max(...options.map(({ number }) => number));
  const { prefix } = evaluator.definitions;
  const isOnlyTarget = block.type === "resource" && !/iam|sso|polic|permission|grant/.test(block.labels[0] ?? "");
  const exceeds = (position: number): Presence => {
    const tests = options.map(({ number, presence, value }) => {
      if (number < Infinity) return under(presence, constant(number > position));
      // A computed `count` of a non-IAM resource changes how many there are, not who has access, so `diff` ignores the formula.
      if (isOnlyTarget && isArithmetic(value))
        return under(presence, { how: "copies", address: prefix + addressOf(block) });
      return under(presence, operation(">", value, constant(position)));
    });
    return [evaluator.definitions.labelOf(`${prefix}${sourceText(span)} > ${position}`, operation("||", ...tests))];
  };
  if (most > LIMITS.instances) {
    const items = most === Infinity ? perItem(expression, evaluator, block) : undefined;
    if (items) return items;
    const [length, ...others] = options.filter(({ number }) => number > 0).map(({ value }) => value);
    const positionIn = length?.how === "length" && others.length === 0 ? length.from?.()[0] : undefined;
    const index = operation(STEPS.member, constant("index"), { how: "count.index", positionIn });
    const unknown = unknownString("${count}", span, { derivation: operation(STEPS.object, index), isComputed: true });
    return [{ scope: bind(TOP_LEVEL, ["count", unknown]), presence: exceeds(0) }];
  }
  return Array.from({ length: most }, (_, position) => {
    const [index, making] = [literal(position, span), options.filter(({ number }) => number > position)];
    const presence =
      making.length === options.length
        ? ALWAYS
        : making.length === 1
          ? (making[0]?.presence ?? ALWAYS)
          : exceeds(position);
    // Index 0 gets no key, so that the instance keeps its name when a block gains a `count` or the `count` grows.
    return { key: position > 0 ? index : undefined, scope: iterator("count", { index }, span), presence };
  });
}

function repeated({ value: expression }: Attribute, evaluator: Evaluation): Repetition[] {
  const { span } = expression;
  return optionsOf(evaluator.evaluate(expression, TOP_LEVEL)).flatMap((collection): Repetition[] => {
    const turns = turnsOf(toSet(collection), span, evaluator.definitions);
    const scope = bind(TOP_LEVEL, ["each", unknownOf("each", "turn", collection, span)]);
    if (!turns)
      return [{ scope, presence: both(collection.presence, [hasItems(collection, span, evaluator.definitions)]) }];
    return turns.map(({ key, value, presence }) => ({
      key,
      scope: iterator("each", { key, value }, span),
      presence: both(collection.presence, presence),
    }));
  });
}

/** The condition in OpenTofu's `lifecycle { enabled = ... }`. Undefined if the block is never enabled. */
function whenEnabled({ blocks }: Block, evaluator: Evaluation): Presence | undefined {
  const lifecycle = blocks.find(({ type }) => type === "lifecycle");
  const enabled = lifecycle && attributeOf(lifecycle, "enabled")?.value;
  if (!enabled) return ALWAYS;
  const value = evaluator.evaluate(enabled, TOP_LEVEL);
  const truth = knownTruth(value);
  return truth === undefined ? [evaluator.labelOf(enabled, value)] : truth ? ALWAYS : undefined;
}

export class Instances {
  readonly all: readonly BlockInstance[];

  constructor(
    private readonly block: Block,
    private readonly evaluator: Evaluation,
    outer: Presence,
  ) {
    const [count, forEach] = [attributeOf(block, "count"), attributeOf(block, "for_each")];
    const repetitions = count
      ? counted(count, evaluator, block)
      : forEach
        ? repeated(forEach, evaluator)
        : [{ scope: TOP_LEVEL, presence: ALWAYS }];
    const enabled = whenEnabled(block, evaluator);
    this.all = enabled
      ? repetitions.map(
          (each) => new BlockInstance(block, { ...each, presence: both(enabled, each.presence) }, evaluator, outer),
        )
      : [];
  }

  /** The instances. If `count = 0`, returns one marked as never deployed, so the block's policies are not reported as unread. */
  orUndeployed(): readonly BlockInstance[] {
    if (this.all.length > 0) return this.all;
    return [new BlockInstance(this.block, { scope: TOP_LEVEL, presence: ALWAYS }, this.evaluator, undefined)];
  }

  /** The values of `count`, `for_each` and `depends_on`, which are the same for every instance. */
  readonly metaArguments = once(() =>
    collect(this.block.attributes, ({ name }) => (isMetaArgument(name) ? this.all[0]?.value(name) : undefined)),
  );

  /** What a reference to the block gives: the single instance, a list for `count`, or a map for `for_each`. */
  value(valueOf: (instance: BlockInstance) => Value): Value {
    const { all, block } = this;
    const [first] = all;
    const isMap = attributeOf(block, "for_each") !== undefined;
    if (!isMap && !attributeOf(block, "count")) return first ? valueOf(first) : literal(null, block.span);
    if (!isMap || all.some(({ repetition }) => repetition.key?.kind !== "string")) {
      const items = all.map((each) => onlyWhen(valueOf(each), each.repetition.presence));
      return listNode(items, block.span);
    }
    const members = all.flatMap((each): Member[] => {
      const { key, presence } = each.repetition;
      return key?.kind === "string" ? [{ key, value: onlyWhen(valueOf(each), presence) }] : [];
    });
    return { kind: "object", members, span: block.span, isIndirect: true };
  }
}
