// Finds the policies, and who holds each, in a CloudFormation, SAM or Serverless template and the stacks nested in it.
import path from "node:path";
import { soleResource } from "../../deployment/resources.js";
import { optionsOf } from "../../policy/branches.js";
import { owned, under, type Derivation } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import type { Syntax } from "../../policy/model.js";
import { ALWAYS } from "../../policy/presence.js";
import { isOpaque, itemsOf, membersOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { SIZE_LIMITS } from "../../reference/limits.js";
import { causeOf, InputError } from "../../support/errors.js";
import { textAt, type Source } from "../../support/source.js";
import { Budget, checkTemplateLength, LIMITS, OVER_BUDGET } from "../budget.js";
import { parseDataFile, type DataRoot } from "../data-file.js";
import { findDocuments, kindFromFileName } from "../documents.js";
import { withVariables } from "../filled-in.js";
import { formatOf } from "../formats.js";
import { Collector, type Files } from "../reader.js";
import {
  carrierUse,
  grantsAccess,
  isTarget,
  organizationsUse,
  otherUse,
  SUBJECT_FIELDS,
  withoutLabels,
  type Use,
} from "../resource-policies.js";
import { withoutTuning } from "../tuning.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import { embeddedYaml } from "../syntax/lazy.js";
import { segmentsOf } from "../syntax/segments.js";
import { definitionsOf } from "./definitions.js";
import { Exports, type Opener } from "./exports.js";
import { everyResourceOf, handedOverBy } from "./handed-over.js";
import { IAM_READERS } from "./iam.js";
import { mayGainResources, passOverMacros, withSnippets } from "./includes.js";
import { knownText } from "./intrinsics.js";
import { parameterSettings, parametersIn } from "./parameter-files.js";
import { PERMISSION_READERS } from "./permissions.js";
import { propertyValues } from "./properties.js";
import { ResourceReading } from "./reading.js";
import { readSam, readSamRole } from "./sam/read.js";
import { CompiledService, hasFrameworkVariables, isServerless, templateIn } from "./serverless/index.js";
import { Stack, type StackResource } from "./stack.js";

const STATE_MACHINE = "AWS::StepFunctions::StateMachine";
const NESTING_TYPES = /^AWS::(CloudFormation::Stack(Set)?|Serverless::Application)$/;

function parametersOf(properties: Node | undefined): Map<string, Node> | undefined {
  const isOverridden = itemsOf(valueAt(properties, "StackInstancesGroup")).some((group) =>
    valueAt(group, "ParameterOverrides"),
  );
  return isOverridden ? undefined : parametersIn(valueAt(properties, "Parameters"));
}

/** Loads the templates of nested stacks and stack sets, when they are inline or in a local file. */
class Nesting {
  private count = 0;
  /** The folder of each nested template, relative to the unit's folder. */
  private readonly folders = new Map<Source, string>();
  private readonly roots = new Map<Source, Node | undefined>();

  constructor(
    private readonly into: Collector,
    private readonly files: Files | undefined,
  ) {}

  readonly nest = (resource: StackResource, parent: Stack): Stack | undefined => {
    const { name, type, span, presence } = resource;
    if (!NESTING_TYPES.test(type) || !presence) return undefined;
    const properties = resource.properties();
    try {
      if (++this.count > LIMITS.children || name.split("/").length > LIMITS.depth) throw new InputError(OVER_BUDGET);
      const root = this.templateOf(properties, span.source);
      const context = {
        ...parent.context,
        prefix: `${name}/`,
        presence,
        given: parametersOf(properties),
        settingsOf: undefined,
        isNested: true,
      };
      return root && new Stack(root, context);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const derivation = (): Derivation => under(presence, derivationOf(withoutTuning(withoutLabels(properties))));
      this.into.passOver(span, `a nested template: ${causeOf(error)}`, owned(name, derivation));
      return undefined;
    }
  };

  /** Reads a file by its path from the template `from`. A name in the wrong case is found too, as it is on macOS and Windows. */
  readonly open = (location: string, from: Source): Source | undefined => {
    const { dir, base } = path.parse(path.join(this.folders.get(from) ?? ".", location));
    const names = this.files?.list(dir) ?? [];
    const name = names.includes(base) ? base : names.find((each) => each.toLowerCase() === base.toLowerCase());
    return this.files?.read(path.join(dir, name ?? base), from);
  };

  private templateOf(properties: Node | undefined, from: Source): Node | undefined {
    const [body, ...otherBodies] = optionsOf(valueAt(properties, "TemplateBody"));
    if (body && (isOpaque(body) || otherBodies.length > 0)) throw new InputError("its body is computed");
    if (body?.kind === "string") {
      const root = attempt(() => embeddedYaml().parseEmbeddedYaml(segmentsOf(body), body.span));
      if (!(root instanceof SyntaxFault)) return root;
      this.into.faults.push(root);
      return undefined;
    }
    if (body) return body;
    const location = knownText(valueAt(properties, "TemplateURL") ?? valueAt(properties, "Location"));
    if (location === undefined || location.includes("://") || !this.files)
      throw new InputError("it is not a local file");
    const file = path.join(this.folders.get(from) ?? ".", location);
    const source = this.files.read(file, from);
    this.folders.set(source, path.dirname(file));
    if (!this.roots.has(source)) {
      const [root] = parseDataFile(source, this.into).roots;
      this.roots.set(source, root && withSnippets(root, this.into, this.files, path.dirname(file)));
    }
    return this.roots.get(source);
  }
}

/** Matches a placeholder such as `{bucket_arn}`, which a custom resource's handler fills in. */
const HANDLERS_PLACEHOLDER = /((?<![${])\{\w+\})/;

/** Reads a resource of a type that has no reader of its own, by searching it for properties that are named like policies. */
function searchForPolicies(reading: ResourceReading): void {
  const { type, span, declared } = reading.resource;
  const [properties, use] = [reading.resource.properties(), carrierUse(type)];
  const isCertain = (name: string): boolean => use !== undefined && /^(PolicyDocument|KeyPolicy)$/.test(name);
  for (const { node, path: steps } of findDocuments(properties, isCertain)) {
    const isOfApi = steps.at(-1) === "x-amazon-apigateway-policy";
    const own: Use = { ...(use ?? otherUse(type)), ...(isOfApi && { kind: "resource" }), supplier: declared.supplier };
    const subjects = SUBJECT_FIELDS.cloudFormation.flatMap((field) => reading.strings(field));
    const policies = reading.add(own.isForHandler ? withVariables(node, HANDLERS_PLACEHOLDER) : node, own);
    reading.deployment.addResourcePolicy({ name: reading.name, type, span, subjects, policies });
    const moved = declared.moved?.get(steps[0] ?? "");
    const { name, presence } = reading;
    if (moved)
      reading.deployment.addPlacement({ name: name.replace(/[^/]*$/, moved), policies, presence, isInline: false });
  }
  if (grantsAccess(type))
    reading.into.addPermission({ name: reading.name, type, span }, () =>
      under(reading.presence, derivationOf(withoutLabels(properties))),
    );
}

function addTarget(into: Collector, { name, type, span, properties }: StackResource): void {
  if (!/(Policy|StackSet|(OIDC|SAML)Provider)$/.test(type)) return;
  const targets = membersOf(properties()).filter(({ key }) => isTarget(type, key.written));
  into.addTarget(name, span, () => derivationOf({ kind: "object", members: targets, span }));
}

function readResource(reading: ResourceReading): void {
  const { type, declared } = reading.resource;
  const isSamWorkload = /^AWS::Serverless::(Function|StateMachine)$/.test(stringAt(declared.typed, "Type") ?? "");
  const read = IAM_READERS.get(type);
  if (read) read(reading);
  else if (type === "AWS::Organizations::Policy") {
    const use = organizationsUse(stringAt(reading.at("Type")), reading.at("Content"));
    if (use) reading.add(reading.at("Content"), use);
  } else if (!PERMISSION_READERS.has(type) && !isSamWorkload) searchForPolicies(reading);
}

/** Reads a stack and the stacks nested in it. Returns each of their resources that may be deployed. */
function readStack(into: Collector, stack: Stack, syntax: Syntax, service?: CompiledService): ResourceReading[] {
  readSam(into, stack, syntax);
  passOverMacros(into, stack.root, (node) => stack.resolver.forAccess(false).resolve(node));
  into.deployment.addExports(() => handedOverBy(stack));
  if (stack.mappings) into.understood.push(stack.mappings.span);
  return stack.resources().flatMap((resource) => {
    const { type, span, presence } = resource;
    if (!presence) {
      if (resource.declared.typed && /Statement|Polic/.test(textAt(span))) into.undeployed.push(span);
      return [];
    }
    if (service?.isOwn(resource)) return [];
    const reading = new ResourceReading(into, resource, presence, syntax);
    const definitions = type === STATE_MACHINE ? definitionsOf(resource, into, stack.context.open) : undefined;
    const read = (steps: readonly string[]): Node[] =>
      definitions && steps.join() === "Definition" ? definitions() : propertyValues(resource, steps);
    const isGenerated = resource.declared.supplier !== undefined;
    into.deployment.addResource(soleResource({ ...resource, presence, isGenerated }, read));
    addTarget(into, resource);
    if (NESTING_TYPES.test(type)) {
      const child = stack.childOf(resource);
      if (child) into.deployers.push(span);
      const format = child && formatOf(child.root.span.source) === "yaml" ? "yaml" : "json";
      return child ? readStack(into, child, { ...syntax, format }) : [];
    }
    if (!readSamRole(reading, stack, syntax)) readResource(reading);
    return reading;
  });
}

/** The template that a file holds: its own, the one that a Serverless service compiles to, or the part of one under `resources`. */
function templateOf(root: Node, service: CompiledService | undefined, into: Collector, files: Files | undefined): Node {
  const isFragment = !valueAt(root, "Resources") && valueAt(root, "resources") !== undefined;
  return withSnippets(service?.template ?? (isFragment ? templateIn(root) : root), into, files);
}

/** Matches a Serverless variable, which only the service that includes a file can fill in. */
const FRAMEWORK_VARIABLE = /(\$\{(?:self|opt|env|sls|param):[^{}]*\})/;

/** The stacks in another unit's file, which is read only for its outputs. Nothing that it deploys joins the unit being read. */
const openForOutputs: Opener = (source, files, given) => {
  const into = new Collector();
  return parseDataFile(source, into).roots.map((root) => {
    const service = isServerless(root) ? new CompiledService(into, { root, files }) : undefined;
    return new Stack(templateOf(withVariables(root, FRAMEWORK_VARIABLE), service, into, files), {
      passOver: () => undefined,
      ...given,
      presence: ALWAYS,
      given: undefined,
      settingsOf: parameterSettings(files, source),
      budget: new Budget(),
      understood: [],
      nest: new Nesting(into, files).nest,
    });
  });
};

/** Reads `data` and returns true if it is a template. `prefix` goes before each logical id, for a file with several templates. */
export function readTemplate(
  into: Collector,
  data: DataRoot,
  more: { prefix?: string; generated?: string } = {},
): boolean {
  const { format, files, root } = data;
  const isFramework = isServerless(root);
  if (isFramework || valueAt(root, "Resources")?.kind === "object") checkTemplateLength(root.span);
  const exports = files?.repository && new Exports(files.repository, into.deployment.tests, openForOutputs);
  const service = isFramework ? new CompiledService(into, data, exports?.producersOf) : undefined;
  const { nest, open } = new Nesting(into, files);
  const stack = new Stack(templateOf(root, service, into, files), {
    prefix: more.prefix ?? "",
    presence: ALWAYS,
    given: data.usesDefaults ? new Map() : undefined,
    filling: into.filling,
    labelOf: into.deployment.tests.labelOf,
    settingsOf: parameterSettings(files, root.span.source),
    importOf: exports?.importOf,
    budget: new Budget(Math.max(LIMITS.steps, root.span.end - root.span.start)),
    understood: into.understood,
    passOver: (call, reason) => into.passOver(call.span, reason, () => derivationOf(call)),
    nest,
    open,
  });
  if (!isFramework && stack.resources().length === 0 && !mayGainResources(stack.root)) return false;
  // A description may quote a policy as an example.
  const described = [root, ...membersOf(valueAt(root, "Parameters")).map(({ value }) => value)];
  into.understood.push(...described.flatMap((each) => valueAt(each, "Description")?.span ?? []));
  for (const { key } of membersOf(valueAt(stack.root, "Parameters")))
    into.filling?.declare(key.written, () => textAt(root.span).split(key.written).length > 2);
  const isFilledInFirst = isFramework || hasFrameworkVariables(root.span.source.text);
  // A file of a Serverless service's resources is only a part of the stack, whose other files may add any grant.
  if (isFilledInFirst && !isFramework) into.deployment.addExports(() => everyResourceOf(stack));
  const declares = (name: string): boolean =>
    ["Parameters", "Resources"].some((part) => valueAt(stack.root, part, name));
  const syntax = {
    format,
    needsSub: true,
    declares: isFilledInFirst ? undefined : declares,
    generated: more.generated,
    isSynthesised: /aws:cdk:path|AWS::CDK::Metadata/.test(textAt(root.span)),
  };
  const readings = readStack(into, stack, syntax, service);
  service?.read(stack, syntax);
  // Permissions are read last, since one may name a function that is declared after it.
  for (const reading of readings) PERMISSION_READERS.get(reading.resource.type)?.(reading);
  const kinds = into.deployment.kindsOfManaged();
  for (const reading of readings.filter(({ resource }) => resource.type === "AWS::IAM::ManagedPolicy")) {
    const byName = kindFromFileName(reading.resource.span.source.path) === "boundary" ? "boundary" : "identity";
    const policies = reading.add(reading.at("PolicyDocument"), {
      kind: kinds.get(reading.name) ?? byName,
      sizeLimit: SIZE_LIMITS.managed,
      supplier: reading.resource.declared.supplier,
    });
    into.deployment.provide(reading.name, policies);
  }
  return true;
}
