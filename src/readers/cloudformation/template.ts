// Finds the policies, and who holds each, in a CloudFormation, SAM or Serverless template and the stacks nested in it.
import { soleResource } from "../../deployment/resources.js";
import { under } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import type { Syntax } from "../../policy/model.js";
import { ALWAYS } from "../../policy/presence.js";
import { itemsOf, membersOf, objectNode, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { SIZE_LIMITS } from "../../reference/limits.js";
import { textAt } from "../../support/source.js";
import { Budget, LIMITS } from "../budget.js";
import type { DataRoot } from "../data-file.js";
import { addDocument, findDocuments, findIn, kindFromFileName } from "../documents.js";
import { withVariables } from "../filled-in.js";
import { formatOf } from "../formats.js";
import type { Collector } from "../reader.js";
import {
  carrierUse,
  grantsAccess,
  isTarget,
  organizationsUse,
  otherUse,
  SUBJECT_FIELDS,
  withoutLabels,
} from "../resource-policies.js";
import { documentAround } from "../statements.js";
import { IAM_READERS } from "./iam.js";
import { Nesting, NESTING_TYPES } from "./nesting.js";
import { parameterSettings } from "./parameter-files.js";
import { ResourceReading } from "./reading.js";
import { addApiAuthorization, readConnectors, SAM_READERS, valuesOf } from "./sam.js";
import { hasFrameworkVariables, isServerless, readFrameworkRoles } from "./serverless.js";
import { withFrameworkVariables } from "./serverless-variables.js";
import { Stack, type StackResource } from "./stack.js";

/** Matches a placeholder such as `{bucket_arn}`, which a custom resource's handler fills in. */
const HANDLERS_PLACEHOLDER = /((?<![${])\{\w+\})/;
const API_POLICY = { kind: "resource", sizeLimit: null } as const;

/** The `CustomStatements` of SAM APIs' resource policies, each wrapped in the policy document that SAM leaves out. */
function apiPoliciesIn(node: Node | undefined): Node[] {
  return findIn(node, (_, path) => path.at(-1) === "CustomStatements").map((found) => documentAround(found.node));
}

/** Reads a resource of a type that has no reader of its own, by searching it for properties that are named like policies. */
function search(reading: ResourceReading): void {
  const { type, span } = reading.resource;
  const [properties, use] = [reading.resource.properties(), carrierUse(type)];
  const isCertain = (name: string): boolean => use !== undefined && /^(PolicyDocument|KeyPolicy)$/.test(name);
  for (const { node } of findDocuments(properties, isCertain)) {
    const own = use ?? otherUse(type);
    const subjects = SUBJECT_FIELDS.cloudFormation.flatMap((field) => reading.strings(field));
    const policies = reading.add(own.isForHandler ? withVariables(node, HANDLERS_PLACEHOLDER) : node, own);
    reading.deployment.addResourcePolicy({ name: reading.name, type, span, subjects, policies });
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
  const { type } = reading.resource;
  const read = IAM_READERS.get(type) ?? SAM_READERS.get(type);
  if (read) read(reading);
  else if (type === "AWS::Organizations::Policy") {
    const use = organizationsUse(stringAt(reading.at("Type")), reading.at("Content"));
    if (use) reading.add(reading.at("Content"), use);
  } else search(reading);
  if (!type.startsWith("AWS::Serverless::")) return;
  for (const document of apiPoliciesIn(reading.resource.properties())) reading.add(document, API_POLICY);
  readConnectors(reading);
  addApiAuthorization(reading);
}

/** Reports each use of a macro, such as `AWS::Include`, in `Resources` as unread, since a macro may add any resource. */
function passOverMacros(into: Collector, root: Node): void {
  for (const { key, value } of membersOf(valueAt(root, "Resources"))) {
    if (key.written === "Fn::Transform" || valueAt(value, "Fn::Transform"))
      into.passOver(value.span, "resources that a macro writes", () => derivationOf(value));
  }
}

/** Reads a stack and the stacks nested in it. Returns each of their resources that may be deployed. */
function readStack(into: Collector, stack: Stack, syntax: Syntax): ResourceReading[] {
  const globals = stack.resolver.resolve(valueAt(stack.root, "Globals"));
  for (const document of apiPoliciesIn(globals))
    addDocument(into, document, { ...API_POLICY, syntax, name: stack.nameOf("Globals") });
  passOverMacros(into, stack.root);
  if (stack.mappings) into.understood.push(stack.mappings.span);
  return stack.resources().flatMap((resource) => {
    const { type, span, presence } = resource;
    if (!presence) {
      if (/Statement|Polic/.test(textAt(span))) into.undeployed.push(span);
      return [];
    }
    const defaults = valueAt(globals, type.replace("AWS::Serverless::", ""));
    const reading = new ResourceReading(into, resource, presence, syntax, defaults);
    into.deployment.addResource(soleResource({ ...resource, presence }, (steps) => valuesOf(reading, steps)));
    addTarget(into, resource);
    if (NESTING_TYPES.test(type)) {
      const child = stack.childOf(resource);
      if (child) into.deployers.push(span);
      const format = child && formatOf(child.root.span.source) === "yaml" ? "yaml" : "json";
      return child ? readStack(into, child, { ...syntax, format }) : [];
    }
    readResource(reading);
    return reading;
  });
}

/** Gathers the CloudFormation under a Serverless file's `resources`, which is one template or a list, into one template. */
function templateIn(root: Node, into: Collector | undefined): Node {
  const parts = itemsOf(valueAt(root, "resources"));
  for (const part of parts.filter(({ kind }) => kind === "string"))
    into?.deployment.addBlindSpot({
      kind: "unread",
      cause: "resources from another file",
      span: part.span,
      derivation: () => derivationOf(part),
    });
  const section = (name: string): [string, Node] => [
    name,
    { kind: "object", members: parts.flatMap((part) => membersOf(valueAt(part, name))), span: root.span },
  ];
  return objectNode(Object.fromEntries(["Parameters", "Mappings", "Conditions", "Resources"].map(section)), root.span);
}

/** Reads `data` and returns true if it is a template. `prefix` keeps its names apart from other templates' in the file. */
export function readTemplate(
  into: Collector,
  data: DataRoot,
  more: { prefix?: string; generated?: string } = {},
): boolean {
  const { format, files } = data;
  const isFramework = isServerless(data.root);
  const root = isFramework ? withFrameworkVariables(data.root) : data.root;
  const stack = new Stack(valueAt(root, "Resources") ? root : templateIn(root, isFramework ? into : undefined), {
    prefix: more.prefix ?? "",
    presence: ALWAYS,
    given: data.usesDefaults ? new Map() : undefined,
    filling: into.filling,
    labelOf: into.deployment.tests.labelOf,
    settingsOf: parameterSettings(files, root.span.source),
    budget: new Budget(Math.max(LIMITS.steps, root.span.end - root.span.start)),
    understood: into.understood,
    nest: new Nesting(into, files).nest,
  });
  if (!isFramework && stack.resources().length === 0 && !valueAt(root, "Resources", "Fn::Transform")) return false;
  for (const { key } of membersOf(valueAt(stack.root, "Parameters")))
    into.filling?.declare(key.written, () => textAt(root.span).split(key.written).length > 2);
  const isFilledInFirst = isFramework || hasFrameworkVariables(root.span.source.text);
  const declares = (name: string): boolean => ["Parameters", "Resources"].some((part) => valueAt(root, part, name));
  const syntax = {
    format,
    needsSub: true,
    declares: isFilledInFirst ? undefined : declares,
    generated: more.generated,
  };
  const readings = readStack(into, stack, syntax);
  if (isFramework) readFrameworkRoles(into, root, stack.resolver, syntax);
  const kinds = into.deployment.kindsOfManaged();
  for (const reading of readings.filter(({ resource }) => resource.type === "AWS::IAM::ManagedPolicy")) {
    const byName = kindFromFileName(reading.resource.span.source.path) === "boundary" ? "boundary" : "identity";
    const policies = reading.add(reading.at("PolicyDocument"), {
      kind: kinds.get(reading.name) ?? byName,
      sizeLimit: SIZE_LIMITS.managed,
    });
    into.deployment.provide(reading.name, policies);
  }
  return true;
}
