// The instances that `count` and `for_each` make of a block.
import { constant, operation, STEPS, under, type Derivation } from "../../../policy/derivation.js";
import { derivationOf } from "../../../policy/derive.js";
import { optionsOf } from "../../../policy/branches.js";
import { ALWAYS, both, type Presence } from "../../../policy/presence.js";
import { textOf } from "../../../policy/text.js";
import { listNode, objectNode, onlyWhen, stringAt, type Member } from "../../../policy/tree.js";
import { cached, once, unique } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { LIMITS } from "../../budget.js";
import { attributeOf, type Attribute, type Block, type Body } from "../../syntax/hcl/ast.js";
import { unknownString } from "../../syntax/segments.js";
import { instancesOf, nestedTypeOf } from "../blocks.js";
import type { Evaluation } from "../definitions.js";
import { toSet } from "../functions/collections.js";
import { hasItems, turnsOf, unknownOf } from "../evaluate/loops.js";
import type { Arguments, TerraformResource } from "../resource.js";
import {
  bind,
  knownNumber,
  knownTruth,
  literal,
  sourceText,
  TOP_LEVEL,
  withoutNull,
  type Scope,
  type Value,
} from "../values.js";

class BodyArguments implements Arguments {
  private readonly values = new Map<string, () => Value | undefined>();

  constructor(
    readonly body: Body,
    readonly scope: Scope,
    readonly evaluator: Evaluation,
    readonly presence: Presence | undefined,
  ) {}

  /** Each is worked out once, so that a document is the same one wherever it is passed. */
  raw(name: string): Value | undefined {
    const attribute = attributeOf(this.body, name);
    return (
      attribute && cached(this.values, name, () => once(() => this.evaluator.evaluate(attribute.value, this.scope)))()
    );
  }

  value(name: string): Value | undefined {
    return withoutNull(this.raw(name));
  }

  everyNested(isWanted: (block: Block) => boolean = () => true): BodyArguments[] {
    return unique(this.body.blocks.filter(isWanted).map(nestedTypeOf)).flatMap((type) => this.nested(type));
  }

  /** The wanted arguments and blocks, in any order. */
  derivation(isWanted: (name: string, span: Span) => boolean, valueOf = derivationOf): Derivation {
    const member = (name: string, value: Derivation): Derivation => operation(STEPS.member, constant(name), value);
    const from = (): Derivation[] => [
      ...this.body.attributes
        .filter(({ name, span }) => isWanted(name, span) && this.value(name))
        .map(({ name }) => member(name, valueOf(this.value(name)))),
      ...unique(
        this.body.blocks.filter((block) => isWanted(nestedTypeOf(block), block.span)).map(nestedTypeOf),
      ).flatMap((type) =>
        this.nested(type).map((each) =>
          member(
            type,
            under(
              each.presence,
              each.derivation(() => true, valueOf),
            ),
          ),
        ),
      ),
    ];
    return { how: STEPS.object, from };
  }

  nested(type: string): BodyArguments[] {
    return instancesOf(this.body, type, this.scope, this.evaluator).map(({ body, scope, span, wrap }) => {
      const own = optionsOf(wrap(literal(true, span)))[0]?.presence;
      return new BodyArguments(body, scope, this.evaluator, this.presence && both(this.presence, own));
    });
  }
}

export type { BodyArguments };

interface Made {
  /** As `for_each` or `count` gives it, where that tells it from other instances. */
  readonly key?: Value | undefined;
  readonly scope: Scope;
  /** Within its module. */
  readonly presence: Presence;
}

export class BlockInstance extends BodyArguments implements TerraformResource {
  readonly name: string;
  readonly alias: string;
  readonly type: string;
  readonly span: Span;

  /** `outer` is its module's presence, or undefined if it is never deployed. */
  constructor(
    readonly block: Block,
    readonly made: Made,
    evaluator: Evaluation,
    outer: Presence | undefined,
  ) {
    super(block, made.scope, evaluator, outer && both(outer, made.presence));
    const { key } = made;
    this.alias = addressOf(block);
    const index = !key ? "" : `[${key.kind === "literal" ? String(key.value) : JSON.stringify(stringAt(key) ?? "")}]`;
    this.name = evaluator.definitions.prefix + this.alias + index;
    this.type = block.labels[0] ?? "";
    this.span = block.span;
  }
}

export function addressOf({ type, labels }: Pick<Block, "type" | "labels">): string {
  return (type === "resource" ? labels : [type, ...labels]).join(".");
}

/** So that whatever is made of its members is known by the reference that is typed. */
function iterator(name: string, members: Record<string, Value>, span: Span): Scope {
  return bind(TOP_LEVEL, [name, { ...objectNode(members, span), formula: textOf([{ source: `\${${name}}` }]) }]);
}

/** Whether a count is arithmetic, as for the chunks of a long text, and neither a setting nor one for each item of a list. */
function isArithmetic({ how }: Derivation): boolean {
  return /^([-+*/%]|ceil|floor|max|min)$/.test(how);
}

function counted({ value: expression }: Attribute, evaluator: Evaluation, block: Block): Made[] {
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
      // Access to all the copies of a resource is the same access, however many the arithmetic comes to.
      const isCopies = isOnlyTarget && isArithmetic(value);
      return under(
        presence,
        isCopies ? { how: "copies", address: prefix + addressOf(block) } : operation(">", value, constant(position)),
      );
    });
    return [evaluator.definitions.labelOf(`${prefix}${sourceText(span)} > ${position}`, operation("||", ...tests))];
  };
  if (most > LIMITS.instances) {
    const unknown = unknownString("${count}", span, { derivation: { how: "count" }, isComputed: true });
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
    // The first has no key, so that it stays the same one when `count` grows.
    return { key: position > 0 ? index : undefined, scope: iterator("count", { index }, span), presence };
  });
}

function repeated({ value: expression }: Attribute, evaluator: Evaluation): Made[] {
  const { span } = expression;
  return optionsOf(evaluator.evaluate(expression, TOP_LEVEL)).flatMap((collection): Made[] => {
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

/** OpenTofu's `lifecycle { enabled = ... }`. Undefined for never. */
function whenEnabled({ blocks }: Block, evaluator: Evaluation): Presence | undefined {
  const lifecycle = blocks.find(({ type }) => type === "lifecycle");
  const enabled = lifecycle && attributeOf(lifecycle, "enabled")?.value;
  if (!enabled) return ALWAYS;
  const value = evaluator.evaluate(enabled, TOP_LEVEL);
  const truth = knownTruth(value);
  return truth === undefined ? [evaluator.labelOf(enabled, value)] : truth ? ALWAYS : undefined;
}

/** A block's instances, and how a reference to the block sees them. */
export class Instances {
  readonly all: readonly BlockInstance[];

  constructor(
    private readonly block: Block,
    private readonly evaluator: Evaluation,
    outer: Presence,
  ) {
    const [count, forEach] = [attributeOf(block, "count"), attributeOf(block, "for_each")];
    const made = count
      ? counted(count, evaluator, block)
      : forEach
        ? repeated(forEach, evaluator)
        : [{ scope: TOP_LEVEL, presence: ALWAYS }];
    const enabled = whenEnabled(block, evaluator);
    this.all = enabled
      ? made.map(
          (each) => new BlockInstance(block, { ...each, presence: both(enabled, each.presence) }, evaluator, outer),
        )
      : [];
  }

  /** With one that is never deployed in place of none, since what it would use is not deployed either. */
  orUndeployed(): readonly BlockInstance[] {
    const { all, block, evaluator } = this;
    return all.length > 0
      ? all
      : [new BlockInstance(block, { scope: TOP_LEVEL, presence: ALWAYS }, evaluator, undefined)];
  }

  /** The one instance, or a list or map of them. */
  value(valueOf: (instance: BlockInstance) => Value): Value {
    const { all, block } = this;
    const [first] = all;
    const isMap = attributeOf(block, "for_each") !== undefined;
    if (!isMap && !attributeOf(block, "count")) return first ? valueOf(first) : literal(null, block.span);
    if (!isMap || all.some(({ made }) => made.key?.kind !== "string"))
      return listNode(
        all.map((each) => onlyWhen(valueOf(each), each.made.presence)),
        block.span,
      );
    const members = all.flatMap((each): Member[] => {
      const { key, presence } = each.made;
      return key?.kind === "string" ? [{ key, value: onlyWhen(valueOf(each), presence) }] : [];
    });
    return { kind: "object", members, span: block.span, isIndirect: true };
  }
}
