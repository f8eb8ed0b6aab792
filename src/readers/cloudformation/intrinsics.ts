// Evaluates CloudFormation's intrinsic functions, such as `Fn::Sub` and `Fn::If`, as far as the template alone allows.
import { operation, STEPS, type Derivation } from "../../policy/derivation.js";
import { computedFrom, derivationOf, derivedFrom } from "../../policy/derive.js";
import { digestOf } from "../../policy/identities.js";
import { isKnown, type Unknown } from "../../policy/text.js";
import { sizeOf } from "../../policy/copies.js";
import {
  isOpaque,
  itemsOf,
  listNode,
  memberOf,
  membersOf,
  onlyWhen,
  serialize,
  stringAt,
  stringNode,
  valueAt,
  type Member,
  type Node,
  type ObjectNode,
  type StringNode,
} from "../../policy/tree.js";
import { collect, groupBy } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import type { Span } from "../../support/source.js";
import { LIMITS, OVER_BUDGET, type Budget } from "../budget.js";
import { filledIn, seenFrom } from "../filled-in.js";
import {
  concatenate,
  fixedSegment,
  interleave,
  segmentsOf,
  splitAt,
  splitSegment,
  stretchesOf,
  unknownString,
} from "../syntax/segments.js";

/** What a `Resolver` needs to know about the rest of the template: its parameters, conditions, mappings and resources. */
export interface Definitions {
  readonly budget: Budget;
  /** The value of a parameter, resource or attribute. If it is unknown, returns what we know of it instead, such as `refersTo`. */
  lookUp(name: string, attribute?: string): Node | Partial<Unknown>;
  /** Whether a named condition is true, given the parameter values in `supposing`. Undefined if the deployment decides. */
  holds(condition: string, supposing?: Bindings): boolean | undefined;
  /** Whether a parameter may have this value. True for any value if the parameter has no `AllowedValues`. */
  allows(parameter: string, value: string): boolean;
  /** Records that the text in `span` is never used, such as the branch of an `Fn::If` that is not taken. */
  discard(span: Span): void;
  /** Records a call that CloudFormation would refuse, and that is therefore not read. */
  passOver(call: Node, reason: string): void;
  /** The text that stands for one of the template's `Conditions`, such as `IsProd`, in a `Presence`. */
  labelOfCondition(condition: string): string;
  labelOf(text: string, test: Derivation): string;
  /** The value of the export called `name`, or else what is known of it. `text` is the import as messages show it. */
  importOf?(name: Node, span: Span, isForAccess: boolean, text: string): Node | Partial<Unknown> | undefined;
  readonly mappings: Node | undefined;
}

/** Values by name: of the variables of enclosing `Fn::ForEach` loops, or supposed for parameters when testing a condition. */
export type Bindings = ReadonlyMap<string, Node>;

/** A possible result of `Fn::FindInMap`. `texts` says in words which keys select it ("Env is prod"), and `tests` as expressions. */
interface Row {
  readonly node: Node | undefined;
  readonly texts: readonly string[];
  readonly tests: readonly Derivation[];
}

/** Matches the properties that give access, or from which SAM works out what to give, in a resource of any type. */
const ACCESS_PROPERTY = /polic|statement|boundary|^(Events|EventInvokeConfig|DeadLetterQueue)$/i;
const MAX_NAME_LENGTH = 80;
/** When `Fn::FindInMap` may give more distinct values than this, as in a mapping by region, its result is an unknown. */
const MAX_OPTIONS = 8;

function textOfCall({ key, value }: Member): string {
  const argument = value.kind === "string" ? value.written : serialize(value, ({ written }) => written);
  return `\${${key.written}(${argument.replace(/["{}$]/g, "").slice(0, MAX_NAME_LENGTH)})}`;
}

function functionOf(node: ObjectNode): Member | undefined {
  const [only, ...more] = node.members;
  const isCall = only && more.length === 0 && /^(Ref$|Fn::(?!ForEach))/.test(only.key.written);
  return isCall ? only : memberOf(node, "Fn::Transform");
}

/** The text of a fully known string, or of a number or Boolean, which CloudFormation reads as text. Otherwise undefined. */
export function knownText(node: Node | undefined): string | undefined {
  if (node?.kind === "literal") return String(node.value);
  return node?.kind === "string" && isKnown(node) ? node.written : undefined;
}

/** Calls `apply` on a value, or on each option of a conditional. Undefined if `apply` returns undefined for any option. */
function overOptions(node: Node | undefined, apply: (option: Node) => Node | undefined): Node | undefined {
  if (node?.kind !== "choice") return node && apply(node);
  const options = node.options.map((option) => overOptions(option, apply));
  return options.includes(undefined) ? undefined : { ...node, options };
}

export class Resolver {
  constructor(
    private readonly definitions: Definitions,
    private readonly bindings: Bindings = new Map(),
    /** The conditions whose value is fixed here, by the resource's `Condition` or by an enclosing `Fn::If`. */
    private readonly assumed: ReadonlyMap<string, boolean> = new Map(),
    /** Whether access may depend on the values resolved here. Only then is the repository searched for an import's export. */
    private readonly isForAccess = true,
  ) {}

  forAccess(isForAccess: boolean): Resolver {
    return new Resolver(this.definitions, this.bindings, this.assumed, isForAccess);
  }

  assuming(condition: string, holds: boolean): Resolver {
    return new Resolver(this.definitions, this.bindings, new Map(this.assumed).set(condition, holds), this.isForAccess);
  }

  with(bindings: Bindings): Resolver {
    return new Resolver(this.definitions, new Map([...this.bindings, ...bindings]), this.assumed, this.isForAccess);
  }

  /** The node with all of its intrinsic functions evaluated. Undefined if it comes to `AWS::NoValue`. */
  resolve(node: Node | undefined): Node | undefined {
    this.spend(1);
    if (node?.kind === "array") return { ...node, items: collect(node.items, (item) => this.resolve(item)) };
    // A Serverless variable is filled in first, and may have left a choice, a formula or a presence here.
    if (node?.kind === "choice") return { ...node, options: node.options.map((option) => this.resolve(option)) };
    if (node?.kind !== "object") return node;
    const member = functionOf(node);
    if (member) {
      const called = this.call(member, node);
      const result = called && onlyWhen(node.formula ? filledIn(called, node.formula.written) : called, node.presence);
      return result && node.isIndirect ? { ...result, isIndirect: true } : result;
    }
    const members = collect(this.expand(node), ({ key, value, resolver }) => {
      const startsAccess = !this.isForAccess && value.kind !== "string" && ACCESS_PROPERTY.test(key.written);
      const resolved = (startsAccess ? resolver.forAccess(true) : resolver).resolve(value);
      return resolved && { key, value: resolved };
    });
    const hasLoop = node.members.some(({ key }) => key.written.startsWith("Fn::ForEach"));
    return hasLoop ? { ...node, members, isIndirect: true } : { ...node, members };
  }

  /** An object's members with its `Fn::ForEach` loops unrolled. Each has a resolver that knows its loop's identifiers. */
  expand(node: Node | undefined): (Member & { resolver: Resolver })[] {
    return collect(membersOf(node), ({ key, value }) => {
      if (!key.written.startsWith("Fn::ForEach")) return { key: this.keyOf(key), value, resolver: this };
      const [identifier, collection, fragment] = itemsOf(value);
      const [name = "", items] = [stringAt(identifier), this.resolve(collection)];
      const unknown = unknownString(`\${${name}}`, key.span, computedFrom(STEPS.item, items));
      const turns = items?.kind === "array" ? items.items : [unknown];
      let made = 0;
      const take = this.definitions.budget.paced(turns.length, (item: Node) => {
        this.spend(1);
        const members = this.with(new Map([[name, item]])).expand(fragment);
        if ((made += members.length) > LIMITS.instances) throw new InputError(`has ${OVER_BUDGET}`);
        return members;
      });
      return collect(turns, take);
    });
  }

  private spend(amount: number): void {
    if (!this.definitions.budget.spend(amount)) throw new InputError(`has ${OVER_BUDGET}`);
  }

  /** Fills in a key inside `Fn::ForEach`: `${X}` is the value of `X`, and `&{X}` is only the value's letters and digits. */
  private keyOf(key: StringNode): StringNode {
    if (this.bindings.size === 0) return key;
    const items = segmentsOf(key).flatMap((segment) =>
      splitSegment(segment, stretchesOf(segment.part, /[$&]\{\w+\}/g), (text, place) => {
        const value = this.bindings.get(text.slice(2, -1));
        if (!value) return fixedSegment(text, place);
        const plain = text.startsWith("&") ? knownText(value)?.replace(/[^A-Za-z\d]/g, "") : undefined;
        return this.placed(plain === undefined ? value : stringNode(plain, place), text, place);
      }),
    );
    const joined = concatenate(items, key.span);
    return joined.kind === "string" ? joined : key;
  }

  private placed(value: Node, text: string, span: Span): Node {
    this.spend(sizeOf(value));
    return { ...seenFrom(value, span, text), isIndirect: true };
  }

  private reference(name: string, attribute: string | undefined, span: Span): Node {
    const text = `\${${attribute === undefined ? name : `${name}.${attribute}`}}`;
    const found = (attribute === undefined && this.bindings.get(name)) || this.definitions.lookUp(name, attribute);
    return "kind" in found ? this.placed(found, text, span) : unknownString(text, span, found);
  }

  private call(member: Member, whole: ObjectNode): Node | undefined {
    const [{ key, value }, { span }] = [member, whole];
    const args = itemsOf(value);
    const resolved = (index: number): Node | undefined => this.resolve(args[index]);
    const unknown = (from = (): Derivation[] => [derivationOf(this.resolve(value))]): Node =>
      unknownString(textOfCall(member), span, { derivation: { how: key.written, from }, isComputed: true });
    const computed = (result: Node | undefined): Node | undefined =>
      result && this.placed(result, textOfCall(member), span);
    switch (key.written) {
      case "Ref": {
        const name = stringAt(resolved(0));
        if (name === "AWS::NoValue") return undefined;
        return name === undefined ? unknown() : this.reference(name, undefined, span);
      }
      case "Fn::GetAtt": {
        const path = args.map((_, index) => stringAt(resolved(index)) ?? "(attribute)").join(".");
        return this.attribute(path, span);
      }
      case "Fn::If": {
        const name = stringAt(resolved(0));
        if (name === undefined || args.length !== 3) return unknown();
        const holds = this.assumed.get(name) ?? this.definitions.holds(name);
        const [then, otherwise] = args.slice(1);
        if (holds === undefined) {
          const options = [this.assuming(name, true).resolve(then), this.assuming(name, false).resolve(otherwise)];
          return { kind: "choice", test: this.definitions.labelOfCondition(name), options, span };
        }
        this.definitions.discard((holds ? otherwise : then)?.span ?? span);
        return resolved(holds ? 1 : 2);
      }
      case "Fn::Sub":
        return this.substitute(value, span) ?? unknown();
      case "Fn::Join": {
        const [separator, list] = [resolved(0), resolved(1)];
        const join = (items: Node): Node | undefined =>
          separator?.kind === "string" && items.kind === "array"
            ? concatenate(interleave(items.items, separator), span)
            : undefined;
        const joined = overOptions(list, join);
        return (list?.formula || list?.kind === "choice" ? computed(joined) : joined) ?? unknown();
      }
      case "Fn::Split": {
        const separator = knownText(resolved(0));
        const split = (text: Node): Node | undefined => (separator ? splitAt(text, separator) : undefined);
        return computed(overOptions(resolved(1), split)) ?? unknown();
      }
      case "Fn::Select":
        return computed(this.select(Number(knownText(resolved(0))), args[1])) ?? unknown();
      case "Fn::FindInMap":
        return this.findInMap(args, computed, unknown);
      case "Fn::ToJsonString":
        return this.resolve(value);
      case "Fn::ImportValue": {
        const [name, text] = [this.resolve(value), textOfCall(member)];
        const found = name && this.definitions.importOf?.(name, span, this.isForAccess, text);
        if (found && "kind" in found) return this.placed(found, text, span);
        return found ? unknownString(text, span, found) : unknown();
      }
      case "Fn::Transform":
        // A macro is given the members beside it, and may return them.
        return unknown(() =>
          whole.members.map((each) => derivedFrom(STEPS.member, each.key, this.resolve(each.value))),
        );
      default:
        return unknown();
    }
  }

  /** Looks up `path`, which is a logical id with or without an attribute: `Queue` or `Queue.Arn`. */
  attribute(path: string, span: Span): Node {
    const [, name = "", attribute] = /^([^.]*)(?:\.(.*))?$/s.exec(path) ?? [];
    return this.reference(name, attribute, span);
  }

  private substitute(argument: Node, span: Span): Node | undefined {
    const [template, variables] = itemsOf(argument);
    if (template?.kind === "object" && !functionOf(template))
      this.definitions.passOver(argument, "an `Fn::Sub` whose first argument is not its text");
    if (template?.kind === "choice")
      return overOptions(template, (text) =>
        this.substitute(listNode(variables ? [text, variables] : [text], span), span),
      );
    if (template?.kind !== "string") return undefined;
    const items = segmentsOf(template).flatMap((segment) =>
      splitSegment(segment, stretchesOf(segment.part, /\$\{!|\$\{[^${}]*\}/g), (text, place) => {
        if (text === "${!") return fixedSegment("${", place);
        const name = text.slice(2, -1).trim();
        const value = valueAt(variables, name);
        if (!value) return this.attribute(name, place);
        const resolved = this.resolve(value);
        return isOpaque(resolved) ? seenFrom(resolved, place) : resolved;
      }),
    );
    return concatenate(items, span);
  }

  private select(index: number, list: Node | undefined): Node | undefined {
    // Index before resolving, because resolving the list would drop `AWS::NoValue` items and shift the rest.
    if (list?.kind === "array") return this.resolve(list.items[index]);
    return overOptions(this.resolve(list), (items) => (items.kind === "array" ? items.items[index] : undefined));
  }

  private mayBe(parameter: string, value: StringNode): boolean {
    const { definitions, assumed } = this;
    const supposing = new Map([[parameter, value]]);
    return (
      definitions.allows(parameter, value.written) &&
      [...assumed].every(([condition, holds]) => definitions.holds(condition, supposing) !== !holds)
    );
  }

  /** Evaluates `Fn::FindInMap`. An unknown key may be any of the mapping's keys, so the result is a choice among the values. */
  private findInMap(
    args: readonly Node[],
    computed: (result: Node) => Node | undefined,
    unknown: (from?: () => Derivation[]) => Node,
  ): Node | undefined {
    const keys = args.slice(0, 3).map((arg) => this.resolve(arg));
    const fallback = valueAt(args[3], "DefaultValue");
    let found: Row[] = [{ node: this.definitions.mappings, texts: [], tests: [] }];
    // The default stands in for a missing key. A mapping that is missing, or that a macro fills, is defined where we cannot see.
    let isDefinedHere = true;
    for (const [index, key] of keys.entries()) {
      if (index === 1 && found.length === 0) isDefinedHere = false;
      if (index > 0 && found.some(({ node }) => valueAt(node, "Fn::Transform"))) isDefinedHere = false;
      const parameter = stringAt(args[index], "Ref") ?? "";
      const [known, written] = [knownText(key), stringAt(key) ?? "the key"];
      found = found.flatMap((row) => {
        const members = membersOf(row.node).filter((member) =>
          known === undefined ? this.mayBe(parameter, member.key) : member.key.written === known,
        );
        if (known !== undefined) return members.map(({ value }) => ({ ...row, node: value }));
        // Without a `DefaultValue`, any other key fails the deployment, so the key must be one of the mapping's.
        const domain = fallback ? undefined : members.map((member) => member.key.written);
        return members.map(({ key: own, value }) => ({
          node: value,
          texts: [...row.texts, `${written} is ${own.written}`],
          tests: [...row.tests, { ...derivedFrom("==", key, own), domain }],
        }));
      });
    }
    this.spend(found.length);
    const isCertain = keys.every((key) => knownText(key) !== undefined);
    const testOf = (rows: readonly Row[]): Derivation =>
      operation("||", ...rows.map(({ tests }) => operation("&&", ...tests)));
    if (fallback && !isDefinedHere && found.length === 0) return unknown();
    if (fallback && (found.length === 0 || !isCertain))
      found.push({ node: fallback, texts: ["the default"], tests: [operation("!", testOf(found))] });
    const values = found.map((row) => ({ ...row, value: this.resolve(row.node) }));
    const groups = [...groupBy(values, ({ value }) => digestOf(value)).values()];
    const [first] = groups;
    const macro = valueAt(this.definitions.mappings, "Fn::Transform") && this.definitions.mappings;
    if (!first && macro) return unknown(() => [...keys, this.resolve(macro)].map(derivationOf));
    if (!first || keys.length < 3) return unknown();
    if (groups.length > MAX_OPTIONS)
      return unknown(() => values.map((row) => operation(STEPS.when, testOf([row]), derivationOf(row.value))));
    const options = groups.map(([{ value }]) => value && computed(value));
    if (options.length === 1) return options[0];
    const labels = groups.map((group) =>
      this.definitions.labelOf(group.map(({ texts }) => texts.join(" and ")).join(" or "), testOf(group)),
    );
    const span = options.find(Boolean)?.span ?? first[0].value?.span;
    return span && { kind: "choice", test: labels.join(), labels, options, span };
  }
}
