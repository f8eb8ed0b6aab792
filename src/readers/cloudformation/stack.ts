// Evaluates one CloudFormation stack: its parameters, conditions and resources, and the outputs of its nested stacks.
import { constant, operation, type Derivation, type VariableValue } from "../../policy/derivation.js";
import { derivationOf, derivedFrom, propertyText } from "../../policy/derive.js";
import { both, type Presence } from "../../policy/presence.js";
import { unknownPart, type Part, type Reference, type Unknown } from "../../policy/text.js";
import { itemsOf, membersOf, stringAt, stringNode, toPlain, valueAt, type Node } from "../../policy/tree.js";
import { typeOfParameter } from "../../reference/resources/referred-ids.js";
import { cached, collect, once } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { code, codeList } from "../../support/phrases.js";
import type { Source, Span } from "../../support/source.js";
import type { Budget } from "../budget.js";
import { unwrap } from "../documents.js";
import { nodeOfGiven, type Filling } from "../given.js";
import { settingsIn } from "../settings.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import { splitAt } from "../syntax/segments.js";
import { declaredBy, type Declared } from "./declared.js";
import { withoutMacro } from "./includes.js";
import { knownText, Resolver, type Bindings, type Definitions } from "./intrinsics.js";
import { translateSam } from "./sam/index.js";
import type { Translation } from "./sam/translation.js";

/** `--var` replaces a reference to these types only inside policies. Elsewhere we need the reference to see who holds a policy. */
const LINKED_TYPES = /^AWS::(IAM::(Role|User|Group|ManagedPolicy)|SSO::PermissionSet)$/;

/** Matches the types of which any property may bear on access. A nested stack may pass any parameter to a policy. */
const ACCESS_TYPES = /::(IAM|SSO)::|Policy|Permission|Connector|::Stack|::Application$/;

/** Splits the value of a list parameter at its commas, and trims each item, as CloudFormation does. */
function listIn(node: Node): Node | undefined {
  const known = knownText(node);
  return splitAt(known === undefined ? node : stringNode(known.trim().replace(/\s*,\s*/g, ","), node.span), ",");
}

/** The value that the user gave for a parameter. Throws `InputError` if it is not among the `AllowedValues`. */
function givenParameter(filling: Filling, name: string, parameter: Node): Node | undefined {
  const [given, type = ""] = [filling.take(name), stringAt(parameter, "Type")];
  // For an SSM parameter type, a parameter file holds the name of the SSM parameter, and not the value stored there.
  if (!given || (given.file !== undefined && type.startsWith("AWS::SSM::Parameter::Value"))) return undefined;
  const text = [given.value].flat().join();
  const items = type.includes("List") ? text.split(",").map((item) => item.trim()) : undefined;
  const allowed = collect(itemsOf(valueAt(parameter, "AllowedValues")), knownText);
  const stray = allowed.length > 0 ? (items ?? [text]).find((item) => !allowed.includes(item)) : undefined;
  if (stray !== undefined)
    throw new InputError(`the parameter ${code(name)} takes ${codeList(allowed, 10, "or")}, not ${code(stray)}`);
  return nodeOfGiven(items ?? text, parameter.span);
}

/** The value that the user gave for a pseudo parameter such as `AWS::Region`, a resource, or a resource's attribute. */
function givenReference(filling: Filling, name: string, type: string | undefined, span: Span): Node | undefined {
  if (LINKED_TYPES.test(type ?? "")) return undefined;
  if (name.startsWith("AWS::")) filling.declare(name);
  const given = filling.take(name);
  return given && nodeOfGiven(given.value, span);
}

export interface StackResource {
  /** The resource's logical id, prefixed with those of the stacks that it is nested in: `Network/FlowLogRole`. */
  readonly name: string;
  /** The resource's logical id as typed, before any `Fn::ForEach` filled it in. */
  readonly alias: string;
  readonly type: string;
  readonly span: Span;
  /** The conditions under which the resource is deployed. Undefined if it never is. */
  readonly presence: Presence | undefined;
  readonly properties: () => Node | undefined;
  readonly arn: () => Node;
  readonly declared: Declared;
}

/** What a stack gets from outside its template: from its parent stack, the user and the reader. */
export interface StackContext {
  /** The text to put before each logical id, such as `Network/` in a nested stack. */
  readonly prefix: string;
  readonly presence: Presence;
  /** The parameter values that the parent stack passes; the others take their defaults. If undefined, all are unknown. */
  readonly given: ReadonlyMap<string, Node> | undefined;
  /** The values from `--var` and `--var-file`. They set the parameters of the outermost stack only. */
  readonly filling?: Filling | undefined;
  readonly isNested?: boolean;
  readonly budget: Budget;
  readonly labelOf: Definitions["labelOf"];
  readonly passOver: Definitions["passOver"];
  /** Returns the values that parameter files beside the template give to a parameter. */
  readonly settingsOf?: ((parameter: string) => readonly VariableValue[]) | undefined;
  readonly importOf?: Definitions["importOf"];
  /** Collects the spans of text that is never used, such as the branch of an `Fn::If` that is not taken. */
  readonly understood: Span[];
  /** Returns the nested stack that a resource makes, if that stack's template is in the input. */
  readonly nest: (resource: StackResource, parent: Stack) => Stack | undefined;
  /** Reads a file that the template `from` refers to. Throws `InputError` if it cannot be read. */
  readonly open?: (location: string, from: Source) => Source | undefined;
}

const OPERATORS: ReadonlyMap<string, string> = new Map([
  ["Fn::And", "&&"],
  ["Fn::Or", "||"],
  ["Fn::Not", "!"],
]);

const HOME_PARAMETERS = { partition: "AWS::Partition", region: "AWS::Region", account: "AWS::AccountId" };

export class Stack implements Definitions {
  readonly resolver: Resolver = new Resolver(this);
  readonly budget: Budget;
  readonly mappings: Node | undefined;
  private readonly parameters: ReadonlyMap<string, Node>;
  private readonly verdicts = new WeakMap<object, Map<string, () => boolean | undefined>>();
  private readonly derivations = new Map<string, Derivation>();
  private readonly children = new Map<StackResource, () => Stack | undefined>();

  private readonly conditions = once(() => {
    return new Map(this.resolver.expand(valueAt(this.root, "Conditions")).map((each) => [each.key.written, each]));
  });

  private readonly contents = once(() => {
    const declared = collect(this.resolver.expand(valueAt(this.root, "Resources")), (each) => declaredBy(each, this));
    const sam = translateSam(this, declared);
    const all = sam?.resources ?? new Map(declared.map((each) => [each.key.written, each]));
    return { sam, byId: new Map([...all].map(([id, each]) => [id, this.resourceOf(each)])) };
  });

  constructor(
    readonly root: Node,
    readonly context: StackContext,
  ) {
    this.budget = context.budget;
    this.mappings = valueAt(root, "Mappings");
    this.parameters = new Map(membersOf(valueAt(root, "Parameters")).map(({ key, value }) => [key.written, value]));
  }

  /** What SAM makes of the template. Undefined if it has nothing of SAM's. */
  get sam(): Translation | undefined {
    return this.contents()?.sam;
  }

  /** The stack's resources, with SAM's replaced by those that SAM deploys for them. */
  resources(): StackResource[] {
    return [...(this.contents()?.byId.values() ?? [])];
  }

  childOf(resource: StackResource): Stack | undefined {
    return cached(this.children, resource, () => once(() => this.context.nest(resource, this)))();
  }

  nameOf(id: string): string {
    return this.context.prefix + id;
  }

  labelOf(text: string, test: Derivation): string {
    return this.context.labelOf(text, test);
  }

  importOf(name: Node, span: Span, isForAccess: boolean, text: string): Node | Partial<Unknown> | undefined {
    // A value from `--var` wins over the repository's. It is filled in later, in place of the unknown.
    return this.context.filling?.take(text) ? undefined : this.context.importOf?.(name, span, isForAccess, text);
  }

  labelOfCondition(name: string): string {
    return this.labelOf(this.nameOf(name), this.derivationOfCondition(name));
  }

  holds(name: string, supposing?: Bindings): boolean | undefined {
    const condition = this.conditions()?.get(name);
    if (!condition) return undefined;
    const verdicts = cached(this.verdicts, supposing ?? this, () => new Map<string, () => boolean | undefined>());
    const resolver = supposing ? condition.resolver.with(supposing) : condition.resolver;
    return cached(verdicts, name, () => once(() => this.test(condition.value, resolver, supposing)))();
  }

  allows(parameter: string, value: string): boolean {
    const allowed = valueAt(this.parameters.get(parameter), "AllowedValues");
    return allowed?.kind !== "array" || allowed.items.some((item) => knownText(item) === value);
  }

  discard(span: Span): void {
    this.context.understood.push(span);
  }

  passOver(call: Node, reason: string): void {
    this.context.passOver(call, reason);
  }

  lookUp(name: string, attribute?: string): Node | Partial<Unknown> {
    const parameter = attribute === undefined ? this.parameters.get(name) : undefined;
    const generated = parameter ? undefined : this.generatedFor(name, attribute);
    if (generated) return generated;
    const resource = parameter ? undefined : this.contents()?.byId.get(name);
    const refersTo = /^\w+$/.test(name) ? this.referenceTo(name, attribute, resource) : undefined;
    const filled = this.givenFor(name, attribute, parameter, resource);
    if (filled) return filled;
    // Give a pseudo parameter a `derivation`, so that `diff` can tell `!Sub "${AWS::Region}"` from that text without `!Sub`.
    // `AWS::StackName` and `AWS::StackId` differ in each nested stack, so they get the stack's prefix.
    const own = name.startsWith("AWS::Stack") ? this.nameOf(name) : name;
    if (!parameter && !refersTo) return { derivation: { how: `${own}.${attribute ?? ""}` } };
    if (!parameter) return (resource && attribute && this.attributeOf(resource, attribute)) || { refersTo };
    const [type = "", fallback] = [stringAt(parameter, "Type"), valueAt(parameter, "Default")];
    const value = this.context.given && (this.context.given.get(name) ?? fallback);
    const derivation = this.derivationOfParameter(name, parameter);
    // For an SSM parameter type, `value` only names the SSM parameter in which the real value is stored.
    if (type.startsWith("AWS::SSM::Parameter::Value"))
      return { refersTo, derivation: value ? derivedFrom("stored at", value) : derivation };
    const typed = (node: Node): Node | undefined => (/List/.test(type) && node.kind !== "array" ? listIn(node) : node);
    const plain = fallback && typed(fallback);
    const passed = value && derivedFrom("Fn::Split", value);
    const typedAs = typeOfParameter(type);
    return (
      (value && typed(value)) ?? {
        refersTo,
        typedAs,
        default: plain && toPlain(plain),
        derivation: passed ?? derivation,
      }
    );
  }

  /** Looks up one of SAM's own references, such as `Fn.Alias` or `Fn.Version.Version`. `--var` may name it as it is typed. */
  private generatedFor(name: string, attribute: string | undefined): Node | Partial<Unknown> | undefined {
    const [owner = "", part = "", ...rest] = `${name}.${attribute ?? ""}`.split(".").filter(Boolean);
    const id = this.sam?.references.get(`${owner}.${part}`);
    if (id === undefined) return undefined;
    return this.givenFor(name, attribute, undefined, undefined) ?? this.lookUp(id, rest.join(".") || undefined);
  }

  private referenceTo(id: string, attribute: string | undefined, resource: StackResource | undefined): Reference {
    const address = this.nameOf(id);
    const property: Reference["property"] = (name) => propertyText(address, valueAt(resource?.properties(), name));
    return { address, type: resource?.type, attribute, ...(resource && { property, home: this.home }) };
  }

  private readonly home: Reference["home"] = (field): Part => {
    const name = HOME_PARAMETERS[field];
    const found = this.lookUp(name);
    return ("kind" in found ? knownText(found) : undefined) ?? { ...unknownPart(`\${${name}}`), ...found };
  };

  private givenFor(
    name: string,
    attribute: string | undefined,
    parameter: Node | undefined,
    resource: StackResource | undefined,
  ): Node | undefined {
    const { filling, isNested } = this.context;
    if (!filling) return undefined;
    if (parameter) return isNested ? undefined : givenParameter(filling, name, parameter);
    const isShared = name.startsWith("AWS::") && !name.startsWith("AWS::Stack");
    const address = [isNested && !isShared ? this.nameOf(name) : name, attribute].filter(Boolean).join(".");
    return givenReference(filling, address, resource?.type, resource?.span ?? this.root.span);
  }

  private derivationOfParameter(name: string, parameter: Node): Derivation {
    const [fallback, allowed] = [valueAt(parameter, "Default"), valueAt(parameter, "AllowedValues")];
    const isStored = stringAt(parameter, "Type")?.startsWith("AWS::SSM::Parameter::Value");
    return {
      how: this.nameOf(name),
      domain: allowed && collect(itemsOf(allowed), knownText),
      isStored,
      settings: () => [...(fallback ? settingsIn(fallback, {}) : []), ...(this.context.settingsOf?.(name) ?? [])],
    };
  }

  private derivationOfCondition(name: string): Derivation {
    return cached(this.derivations, name, () => {
      const condition = this.conditions()?.get(name);
      if (!condition) return { how: name };
      return { how: "&&", from: () => [this.derivationOfTest(condition.value, condition.resolver)] };
    });
  }

  private derivationOfTest(node: Node, resolver: Resolver): Derivation {
    const [member] = membersOf(node);
    const [name = "", args] = [member?.key.written, itemsOf(member?.value)];
    if (name.endsWith("Condition")) return this.derivationOfCondition(stringAt(resolver.resolve(args[0])) ?? "");
    const verdict = this.test(node, resolver);
    if (verdict !== undefined) return constant(verdict);
    const operator = OPERATORS.get(name);
    if (operator) return operation(operator, ...args.map((arg) => this.derivationOfTest(arg, resolver)));
    if (name !== "Fn::Equals") return derivationOf(resolver.resolve(node));
    // `Fn::Equals` compares its operands as text, so `true` equals `"true"`.
    const operands = args.map((arg) => resolver.resolve(arg));
    const asText = operands.map((each) =>
      each?.kind === "literal" ? constant(String(each.value)) : derivationOf(each),
    );
    return operation("==", ...asText);
  }

  private attributeOf(resource: StackResource, attribute: string): Node | undefined {
    // The CDK uses `CfnJson` to put a deploy-time value into a JSON key. The `Value` attribute is the `Value` property, parsed.
    if (resource.type === "Custom::AWSCDKCfnJson" && attribute === "Value") {
      const value = valueAt(resource.properties(), "Value");
      const tree = value && attempt(() => unwrap(value));
      return tree instanceof SyntaxFault ? undefined : tree;
    }
    const child = attribute.startsWith("Outputs.") ? this.childOf(resource) : undefined;
    return child?.resolver.resolve(valueAt(child.root, "Outputs", attribute.slice("Outputs.".length), "Value"));
  }

  private resourceOf(declared: Declared): StackResource {
    const { key, type, span, presence, resolver, properties } = declared;
    return {
      name: this.nameOf(key.written),
      alias: (key.formula ?? key).written,
      type,
      span,
      presence: presence && both(this.context.presence, presence),
      properties: once(() => resolver.forAccess(ACCESS_TYPES.test(type)).resolve(withoutMacro(properties))),
      arn: () => resolver.attribute(`${key.written}.Arn`, key.span),
      declared,
    };
  }

  private test(node: Node | undefined, resolver: Resolver, supposing?: Bindings): boolean | undefined {
    if (node?.kind === "literal") return node.value === true;
    const [member] = membersOf(node);
    const args = itemsOf(member?.value);
    const each = (): (boolean | undefined)[] => args.map((arg) => this.test(arg, resolver, supposing));
    const settledBy = (verdict: boolean, all = each()): boolean | undefined =>
      all.includes(verdict) ? verdict : all.includes(undefined) ? undefined : !verdict;
    switch (member?.key.written) {
      case "Condition":
      case "Fn::Condition":
        return this.holds(stringAt(resolver.resolve(args[0])) ?? "", supposing);
      case "Fn::And":
        return settledBy(false);
      case "Fn::Or":
        return settledBy(true);
      case "Fn::Not": {
        const [verdict] = each();
        return verdict === undefined ? undefined : !verdict;
      }
      case "Fn::Equals": {
        const [a, b] = args.map((arg) => knownText(resolver.resolve(arg)));
        return a === undefined || b === undefined ? undefined : a === b;
      }
      default:
        return undefined;
    }
  }
}
