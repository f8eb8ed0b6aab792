// One instance of a module: resolves references such as `var.x` and `aws_iam_role.y.arn`, and loads the modules it calls.
import path from "node:path";
import type { ResourceDeclaration } from "../../../deployment/resources.js";
import { STEPS, type Derivation, type VariableValue } from "../../../policy/derivation.js";
import { derivedFrom, propertyText } from "../../../policy/derive.js";
import type { Presence } from "../../../policy/presence.js";
import type { Reference } from "../../../policy/text.js";
import { isNull, stringNode, toPlain } from "../../../policy/tree.js";
import { cached, once } from "../../../support/collections.js";
import { textAt, type Span } from "../../../support/source.js";
import { Budget } from "../../budget.js";
import { filledIn } from "../../filled-in.js";
import { nodeOfGiven, type Filling } from "../../given.js";
import type { Files } from "../../reader.js";
import { attributeOf, type Block } from "../../syntax/hcl/ast.js";
import { unknownString } from "../../syntax/segments.js";
import { withAwsPolicy } from "../aws-policy.js";
import { argumentsAt } from "../blocks.js";
import type { Definitions } from "../definitions.js";
import { Evaluator } from "../evaluate/evaluator.js";
import { buildDocument } from "../policy-document.js";
import { withServicePrincipal } from "../service-principal.js";
import {
  isWhollyKnown,
  knownText,
  knownTruth,
  TOP_LEVEL,
  unitFolder,
  unknownAt,
  type Document,
  type Supply,
  type Value,
} from "../values.js";
import { dataForType } from "../variables-file.js";
import type { Configuration } from "./configuration.js";
import {
  addressOf,
  derivationOfAttribute,
  derivationOfCall,
  homeOf,
  Instances,
  type BlockInstance,
} from "./instances.js";
import { normalSource } from "./sources.js";
import { conform, readVariablesFiles, presetValuesOf } from "./variables.js";

/** What a module gets from its caller. `prefix` starts each address in the module: `module.app.`, or "" for the root. */
export interface Call {
  readonly prefix: string;
  /** The names of the `module` blocks that lead here from the root. Joined by dots, they are the manifest's key for the call. */
  readonly names: readonly string[];
  /** The module's folder, relative to the unit's folder. */
  readonly folder: string;
  readonly files: Files | undefined;
  /** Set for a downloaded module, and for each module that such a module calls. */
  readonly supply?: Supply | undefined;
  readonly presence: Presence;
  readonly argument: (name: string) => Value | undefined;
  /** Whether a variable that the caller omits takes its default, or is unknown. Usually false for the root: anyone may set it. */
  readonly isComplete: boolean;
  /** True for the root of another unit, which is read for its outputs, and so has a prefix. */
  readonly isOtherRoot?: boolean;
}

export interface SharedByModules {
  readonly filling: Filling | undefined;
  readonly stack: { depth: number };
  /** Whether a function such as `file()` was given an unknown path, in which case any file may be in use. */
  hasUnknownPaths: boolean;
  /** Loads the module that a `module` block calls. Undefined if that module's files are not in the input. */
  load(call: BlockInstance, parent: Module): Module | undefined;
  /** Charges steps to the budget that called modules share. Returns false once that is used up. */
  spend(amount: number, call: Call): boolean;
  /** Gives `reference`, which stands for a `terraform_remote_state` data source, the outputs of the module that writes the state. */
  readonly withOutputs?: ((reference: Value, source: BlockInstance) => Value) | undefined;
  labelOf(text: string, test: Derivation): string;
  passOver(span: Span, reason: string, supply?: Supply): void;
}

/** `--var` replaces references to these types only inside policy documents. Elsewhere they tell which role has which policy. */
const LINKED_TYPES = /^aws_(iam_(role|user|group|policy)|ssoadmin_)/;

function sourceOf(call: BlockInstance): string | undefined {
  const source = knownText(call.value("source"));
  return source && normalSource(source);
}

export class Module implements Definitions {
  readonly evaluator: Evaluator;
  readonly prefix: string;
  readonly files: Files | undefined;
  readonly supply: Supply | undefined;
  /** The nearest enclosing `module` call with its own providers, which may deploy to another account or region. */
  private providersCall: string | undefined;
  readonly budget = new Budget();
  private readonly values = new Map<string, () => Value | undefined>();
  private readonly instances = new Map<Block, () => Instances | undefined>();
  private readonly documents = new Map<BlockInstance, () => Document | undefined>();
  private readonly children = new Map<BlockInstance, () => Module | undefined>();

  private readonly variablesFiles = once(() => readVariablesFiles(this.files, this.configuration));

  constructor(
    readonly configuration: Configuration,
    readonly call: Call,
    private readonly tree: SharedByModules,
  ) {
    this.prefix = call.prefix;
    this.files = call.files;
    this.supply = call.supply;
    this.evaluator = new Evaluator(this, tree.stack);
  }

  spend(amount: number): boolean {
    return this.budget.spend(amount) && (this.prefix === "" || this.tree.spend(amount, this.call));
  }

  labelOf(text: string, test: Derivation): string {
    return this.tree.labelOf(text, test);
  }

  passOver(span: Span, reason: string): void {
    this.tree.passOver(span, reason, this.supply);
  }

  /** The instances of a block. Undefined in a cycle, where the block's `count` or `for_each` depends on the block itself. */
  instancesOf(block: Block): Instances | undefined {
    return cached(this.instances, block, () => once(() => new Instances(block, this.evaluator, this.call.presence)))();
  }

  documentOf(instance: BlockInstance): Document | undefined {
    const document = cached(this.documents, instance, () => once(() => buildDocument(instance)))();
    return (document && this.supply?.placeDocument(document)) ?? document;
  }

  childOf(instance: BlockInstance): Module | undefined {
    const child = cached(this.children, instance, () => once(() => this.tree.load(instance, this)))();
    const passed = attributeOf(instance.block, "providers");
    const passesOther = passed && /\baws\s*[=:]\s*(?!aws\s*[,}\n])\S|\baws\./.test(textAt(passed.span));
    const hasProviders = passesOther === true || child?.configuration.byAddress.has("provider.aws");
    if (child) child.providersCall = hasProviders ? instance.name : this.providersCall;
    return child;
  }

  resourceOf(block: Block): ResourceDeclaration {
    const [span, alias, type] = [this.supply?.span ?? block.span, addressOf(block), block.labels[0] ?? ""];
    const instances: ResourceDeclaration["instances"] = () =>
      (this.instancesOf(block)?.all ?? []).map((instance) => ({
        address: instance.name,
        presence: instance.presence ?? this.call.presence,
        arn: () => this.reference(instance.name, type, span, instance).attributes?.("arn"),
        valuesAt: (steps) => (steps.length > 0 ? argumentsAt(instance, steps) : [instance.asObject()]),
      }));
    const hasCount = attributeOf(block, "count") !== undefined;
    const metaArguments = (): Value[] => this.instancesOf(block)?.metaArguments() ?? [];
    return { address: this.prefix + alias, alias, templateType: type, span, hasCount, instances, metaArguments };
  }

  homeOf(instance: BlockInstance): Reference["home"] {
    return (field) => homeOf(instance, field, this.providersCall);
  }

  local(name: string): Value | undefined {
    const local = this.configuration.locals.get(name);
    return local && this.remember(`local.${name}`, () => this.evaluator.evaluate(local.value, TOP_LEVEL));
  }

  output(name: string): Value | undefined {
    const block = this.configuration.byAddress.get(`output.${name}`);
    const value = block && this.instancesOf(block)?.all[0]?.raw("value");
    return (value && this.supply?.place(value)) ?? value;
  }

  /** Whether `address` is in the text of a block that may be deployed. `aws_iam_policy_document` blocks are not searched. */
  mentions(address: string): boolean {
    const isIn = ({ span }: Block): boolean =>
      textAt(span)
        .split(address)
        .slice(1)
        .some((rest) => !/^[\w-]/.test(rest));
    return this.configuration.blocks.some(
      (block) =>
        block.labels[0] !== "aws_iam_policy_document" && isIn(block) && this.instancesOf(block)?.all.length !== 0,
    );
  }

  noteUnknownPath(): void {
    this.tree.hasUnknownPaths = true;
  }

  lookUp(root: string, span: Span): Value {
    const namespace = (attributes: (name: string) => Value | undefined): Value => ({ ...unknownAt(span), attributes });
    switch (root) {
      case "local":
        return namespace((name) => this.local(name));
      case "var":
        return namespace((name) => this.remember(`var.${name}`, () => this.variable(name, span)));
      case "path":
        return namespace((name) =>
          name === "cwd"
            ? unitFolder(span)
            : stringNode(name === "module" ? path.posix.normalize(this.call.folder) : ".", span),
        );
      case "data":
        return namespace((type) => namespace((name) => this.blockValue(`data.${type}.${name}`, type, span)));
      case "include":
      case "dependency":
        return namespace((name) => this.terragruntBlock(root, name, span));
      default:
        return /^(module$|\w+_)/.test(root)
          ? namespace((name) => this.blockValue(`${root}.${name}`, root, span))
          : unknownAt(span);
    }
  }

  /** Terragrunt's `include.NAME` or `dependency.NAME`: an unknown value, identified by the path that the block points to. */
  private terragruntBlock(type: string, name: string, span: Span): Value | undefined {
    const block = this.configuration.byAddress.get(`${type}.${name}`);
    const where = block && this.instancesOf(block)?.all[0]?.value(type === "include" ? "path" : "config_path");
    if (!where) return undefined;
    const derivation = derivedFrom(type === "include" ? STEPS.file : type, where);
    return unknownString(`\${${type}.${name}}`, span, { derivation });
  }

  private remember(name: string, compute: () => Value | undefined): Value | undefined {
    return cached(this.values, name, () => once(compute))();
  }

  private givenVariable(name: string, block: Block | undefined, use: Span): Value | undefined {
    const given = this.prefix === "" || !this.call.isComplete ? this.tree.filling?.take(name) : undefined;
    return given && nodeOfGiven(dataForType(given, block && attributeOf(block, "type")?.value), block?.span ?? use);
  }

  private variable(name: string, use: Span): Value | undefined {
    const block = this.configuration.byAddress.get(`variable.${name}`);
    const declaration = block && this.instancesOf(block)?.all[0];
    const given = this.call.argument(name) ?? this.givenVariable(name, block, use);
    const fallback = declaration?.raw("default");
    const isRefused = isNull(given) && knownTruth(declaration?.raw("nullable")) === false;
    const value = given && !isRefused ? given : this.call.isComplete ? fallback : undefined;
    const typed = (own: Value): Value => conform(own, block && attributeOf(block, "type")?.value, this.evaluator);
    if (value) return filledIn(typed(value), `\${var.${name}}`);
    const derivation = { how: `${this.prefix}var.${name}`, settings: () => this.settingsOf(name, block, fallback) };
    const span = fallback?.span ?? block?.span;
    const plain = fallback && isWhollyKnown(fallback) ? toPlain(typed(fallback)) : undefined;
    const unknown = span && unknownString(`\${var.${name}}`, span, { default: plain, derivation });
    return unknown && typed(unknown);
  }

  private settingsOf(name: string, block: Block | undefined, fallback: Value | undefined): VariableValue[] {
    if (!block || this.supply) return [];
    const given = this.prefix === "" || this.call.isOtherRoot ? (this.variablesFiles() ?? []) : [];
    return presetValuesOf(name, block, fallback, given, this.evaluator);
  }

  /** The value of a reference to a resource, data source or module. An undeclared resource is taken to have one instance. */
  private blockValue(address: string, type: string, span: Span): Value | undefined {
    const block = this.configuration.byAddress.get(address);
    if (!block) return type === "module" ? undefined : this.reference(this.prefix + address, type, span);
    return this.remember(address, () =>
      this.instancesOf(block)?.value((instance) => {
        const own = this.reference(instance.name, type, block.span, instance);
        if (type === "module")
          return {
            ...unknownString(`\${${address}}`, span, {
              derivation: derivationOfCall(instance),
              moduleSource: sourceOf(instance),
            }),
            attributes: (name) => this.childOf(instance)?.output(name),
          };
        if (type === "terraform_remote_state") return this.tree.withOutputs?.(own, instance) ?? own;
        if (block.type === "data" && type === "aws_iam_policy") return withAwsPolicy(own, instance);
        if (type === "aws_service_principal") return withServicePrincipal(own, instance);
        if (type !== "aws_iam_policy_document") return own;
        const text = (name: string): Value | undefined => {
          const attribute = own.attributes?.(name);
          const document = /json$/.test(name) ? this.documentOf(instance) : undefined;
          return attribute && { ...attribute, document };
        };
        return { ...own, attributes: text };
      }),
    );
  }

  private reference(address: string, type: string, span: Span, instance?: BlockInstance): Value {
    const own = address.slice(this.prefix.length);
    const known: Partial<Reference> | undefined = instance && {
      property: (name) => propertyText(address, instance.value(name)),
      home: this.homeOf(instance),
    };
    const at = (attribute?: string): Value =>
      unknownString(`\${${own}${attribute ? `.${attribute}` : ""}}`, span, {
        refersTo: { address, type, attribute, isLookup: own.startsWith("data."), ...known },
        derivation: instance && derivationOfAttribute(instance, attribute),
      });
    const attributes = (attribute: string): Value => {
      const given = LINKED_TYPES.test(type) ? undefined : this.tree.filling?.take(`${address}.${attribute}`);
      return given ? filledIn(nodeOfGiven(given.value, span), `\${${own}.${attribute}}`) : at(attribute);
    };
    return { ...at(), attributes };
  }
}
