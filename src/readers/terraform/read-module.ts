// Reads a Terraform unit: walks the blocks of its root module and each module called, to find what uses a policy document.
import { constant } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import { childrenOf, membersOf, objectNode, valueAt, type Node } from "../../policy/tree.js";
import { collect, memoizeWeakly } from "../../support/collections.js";
import { causeOf, InputError } from "../../support/errors.js";
import { textAt, type Source } from "../../support/source.js";
import { readTemplate } from "../cloudformation/template.js";
import { fileNameOf } from "../data-file.js";
import { looksLikePolicy } from "../documents.js";
import { formatOf, isHclFormat, isTerraformFile } from "../formats.js";
import type { Collector, Unit } from "../reader.js";
import { grantsAccess, otherUse } from "../resource-policies.js";
import { documentAround, lowerCaseStatementsIn } from "../statements.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import { attributeOf, type Attribute, type Block, type Body } from "../syntax/hcl/ast.js";
import { parseJson } from "../syntax/json.js";
import * as lazy from "../syntax/lazy.js";
import { segmentsOf, unknownString } from "../syntax/segments.js";
import { wrappedNames } from "../wrapped/index.js";
import { addResourceBlindSpots, addStackBlindSpot, addUnreadCall, addUnreadInputs } from "./blind-spots.js";
import { Documents, documentsWithin, usageOf, type Host, type Usage } from "./documents.js";
import { withPlaceholdersUnknown } from "./functions/replace.js";
import { handedOverBy } from "./handed-over.js";
import { IamResources } from "./iam.js";
import { ModuleTree } from "./modules/calls.js";
import { isForAnotherCloud, type BlockInstance, type BodyArguments } from "./modules/instances.js";
import type { Module } from "./modules/module.js";
import { isPermission, readPermission } from "./permissions.js";
import { remoteOutputs } from "./remote-state/outputs.js";
import { TOP_LEVEL, type Document, type Supply, type Value } from "./values.js";

export { syntaxOf } from "./modules/configuration.js";

const MAY_BE_POLICY = /polic|statement|\bactions\s*[=:]/i;

/** The arguments that may hold a policy. Plain constants, such as `ssl_policy = "TLS-1-2"`, are skipped unevaluated. */
function candidatesIn({ attributes }: Body): Attribute[] {
  const isPlain = ({ value }: Attribute): boolean =>
    value.kind === "literal" ||
    (value.kind === "template" && value.parts.every((part) => part.kind === "text" && !part.text.includes("{")));
  return attributes.filter(
    (each) => each.name !== "for_each" && MAY_BE_POLICY.test(textAt(each.span)) && !isPlain(each),
  );
}

function mayHoldPolicy(body: Body): boolean {
  return candidatesIn(body).length > 0 || body.blocks.some(mayHoldPolicy);
}

/** Adds an unknown `Resource` to a module's input statement that has none: a queue or key module fills in its own ARN there. */
function withModulesResource(statement: Node): Node {
  if (statement.kind === "choice")
    return { ...statement, options: statement.options.map((option) => option && withModulesResource(option)) };
  if (statement.kind !== "object" || (valueAt(statement, "Resource") ?? valueAt(statement, "NotResource")))
    return statement;
  const { span } = statement;
  const { members } = objectNode({ Resource: unknownString("${(the module's resource)}", span) }, span);
  return { ...statement, members: [...statement.members, ...members] };
}

/** Finds policies in the arguments of a registry module, written as plain lists or objects and not passed to `jsonencode`. */
function dataWithin(node: Node): Document[] {
  const statements = lowerCaseStatementsIn(node);
  if (statements?.kind === "array") {
    const tree = documentAround({ ...statements, items: statements.items.map(withModulesResource) });
    return [{ tree, syntax: { format: "hcl", form: "arguments" } }];
  }
  return looksLikePolicy(node) && valueAt(node, "Statement")
    ? [{ tree: node, syntax: { format: "hcl" } }]
    : childrenOf(node).flatMap(dataWithin);
}

function dataPassedTo(call: BlockInstance): { document: Document; usage: Usage }[] {
  return collect(candidatesIn(call.block), ({ name }) => {
    const [value, usage] = [call.value(name), { ...usageOf(call, `/${name}`), use: () => ({ sizeLimit: null }) }];
    return (value ? dataWithin(value) : []).map((data) => ({ document: { ...data, supply: call.supply }, usage }));
  });
}

/** Walks a module and the modules that it calls, and passes each use of a document to `documents`. */
class Uses {
  private readonly iam: IamResources;

  constructor(
    private readonly into: Collector,
    private readonly documents: Documents,
    private readonly tree: ModuleTree,
  ) {
    this.iam = new IamResources(into.deployment, documents);
  }

  readModule(module: Module): void {
    const { blocks, locals } = module.configuration;
    function* instances(type: string, isWanted: (block: Block) => boolean = () => true): Generator<BlockInstance> {
      for (const block of blocks)
        if (block.type === type && isWanted(block)) yield* module.instancesOf(block)?.orUndeployed() ?? [];
    }
    const typeOf = ({ labels }: Block): string => labels[0] ?? "";
    const { deployment } = this.into;
    deployment.addExports(() => handedOverBy(module));
    for (const block of blocks) {
      if (block.type === "resource") deployment.addResource(module.resourceOf(block));
      const [from, to] = block.type === "moved" ? ["from", "to"].map((name) => attributeOf(block, name)?.value) : [];
      if (from && to)
        deployment.addMove({ from: module.prefix + textAt(from.span), to: module.prefix + textAt(to.span) });
    }
    for (const instance of instances("data", (block) => typeOf(block) === "aws_iam_policy_document"))
      this.readDataSource(module, instance);
    // Only AWS resources are read, because other clouds have policies that look like IAM's.
    const isRelevant = (block: Block): boolean =>
      /^aws_(iam|ssoadmin|organizations|cloudformation)_/.test(typeOf(block)) ||
      grantsAccess(typeOf(block)) ||
      (typeOf(block).includes("aws") && mayHoldPolicy(block));
    for (const instance of instances("resource", isRelevant)) this.readResource(instance);
    for (const instance of instances("resource", (block) => isPermission(typeOf(block))))
      readPermission(this.into, instance, module.homeOf(instance));
    // A definition is evaluated now, so that its file joins the unit and findings can point into it.
    for (const instance of instances("resource", (block) => typeOf(block) === "aws_sfn_state_machine"))
      instance.value("definition");
    for (const instance of instances("module")) this.readCall(module, instance);
    // A policy that a downloaded module only defines or outputs is no access, unless some resource uses it.
    if (module.supply) return;
    for (const instance of instances("output", mayHoldPolicy))
      this.search(instance, { ...usageOf(instance), isFallback: module.prefix !== "" });
    for (const { name, span } of [...locals.values()].filter((local) => textAt(local.span).includes("Statement"))) {
      const usage = { name: `${module.prefix}local.${name}`, alias: `local.${name}`, span };
      const isMentioned = (): boolean => module.mentions(usage.alias);
      for (const document of documentsWithin(module.local(name)))
        this.documents.add(document, { ...usage, presence: module.call.presence, isFallback: true, isMentioned });
    }
  }

  /** Finds the documents in Terragrunt's `inputs` or a `.tfvars` file, and reads the local module that Terragrunt deploys. */
  readInputs(module: Module): void {
    const { attributes, blocks } = module.configuration;
    const evaluate = (body: Body, name: string): Value | undefined => {
      const attribute = attributeOf(body, name);
      return attribute && module.evaluator.evaluate(attribute.value, TOP_LEVEL);
    };
    const values = new Map(attributes.map(({ name }) => [name, evaluate(module.configuration, name)]));
    const terraformBlock = blocks.find(({ type }) => type === "terraform");
    const call = terraformBlock && module.instancesOf(terraformBlock)?.all[0];
    const child = call && this.tree.loadForInputs(call, module, values.get("inputs"));
    for (const { name: own, span } of attributes) {
      const value = values.get(own);
      const named =
        own === "inputs" && value?.kind === "object"
          ? membersOf(value).map((each) => [`inputs.${each.key.written}`, each.value] as const)
          : [[own, value] as const];
      for (const [name, each] of named) {
        const usage = { name, alias: name, span, presence: module.call.presence, isFallback: true };
        for (const document of each ? [...documentsWithin(each), ...(child ? [] : dataWithin(each))] : [])
          this.documents.add(document, usage);
      }
    }
    if (!child) addUnreadInputs(this.into, call, values.get("inputs"));
    if (!child) return;
    this.readModule(child);
    if (this.documents.count > 0) this.into.deployers.push(call.span);
  }

  private readDataSource(module: Module, instance: BlockInstance): void {
    const document = instance.presence && module.documentOf(instance);
    const isMentioned = (): boolean => module.mentions(instance.alias);
    if (document) this.documents.add(document, { ...usageOf(instance), isFallback: true, isMentioned });
    else if (!module.supply) this.into.undeployed.push(instance.span);
  }

  private readResource(instance: BlockInstance): void {
    const { type } = instance;
    addResourceBlindSpots(this.into, instance);
    if (this.iam.read(instance)) return;
    if (type.startsWith("aws_cloudformation_")) this.readStack(instance);
    else
      this.search(instance, {
        ...usageOf(instance),
        use: () => otherUse(type),
        setResourcePolicy: this.iam.resourcePolicySetter(instance),
      });
  }

  /** Reads a stack's inline `template_body`. A template in a separate file is left to the CloudFormation reader. */
  private readStack(instance: BlockInstance): void {
    addStackBlindSpot(this.into, instance);
    const body = instance.presence && instance.value("template_body");
    if (body && instance.supply) {
      instance.supply.passOver("a downloaded module's CloudFormation template", () => derivationOf(body));
      return;
    }
    const written = body?.rendered ? undefined : (body?.document?.tree ?? body);
    const root =
      written?.kind === "string"
        ? attempt(() => lazy.embeddedYaml().parseEmbeddedYaml(segmentsOf(written), written.span))
        : written;
    if (!root || root instanceof SyntaxFault) return;
    const data = { root, format: "yaml", name: instance.name, kind: undefined, files: undefined } as const;
    readTemplate(this.into, data, { prefix: `${instance.name}/`, generated: "a template inside a Terraform string" });
  }

  private readCall(module: Module, instance: BlockInstance): void {
    const { span } = instance;
    const child = module.childOf(instance);
    if (child?.supply) {
      if (module.supply) this.readModule(child);
      else this.readDownload(instance, child, child.supply);
      return;
    }
    this.search(
      instance,
      { ...usageOf(instance), isFallback: child !== undefined },
      child ? undefined : withPlaceholdersUnknown,
    );
    if (child) {
      const before = this.documents.count;
      this.readModule(child);
      if (this.documents.count > before) this.into.deployers.push(span);
      return;
    }
    if (isForAnotherCloud(instance)) {
      this.into.understood.push(span);
      return;
    }
    for (const { document, usage } of dataPassedTo(instance)) this.documents.add(document, usage);
    addUnreadCall(this.into, instance);
  }

  /** Reads the user's call of a downloaded module. The policies in its arguments are named as they are without the download. */
  private readDownload(instance: BlockInstance, child: Module, supply: Supply): void {
    const encoded = collect(candidatesIn(instance.block), ({ name }) =>
      documentsWithin(instance.value(name)).map((document) => ({ document, usage: usageOf(instance) })),
    );
    for (const { document, usage } of [...encoded, ...dataPassedTo(instance)]) {
      this.documents.add(document, { ...usage, isFallback: true });
      if (!document.supply) supply.passed.push(document);
    }
    // Other providers may deploy the same roles to another account.
    this.into.addTarget(instance.name, instance.span, () => instance.derivation((name) => name === "providers"));
    this.into.understood.push(instance.span);
    this.into.deployers.push(instance.span);
    try {
      this.readModule(child);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      supply.passOver(`a downloaded module: ${causeOf(error)}`, () => constant(null));
    }
  }

  /** Searches a block whose arguments we have no schema for. Only values that clearly are policies are added. */
  private search(body: BodyArguments, usage: Usage, asUsed = (document: Document) => document): void {
    for (const { name } of candidatesIn(body.body))
      for (const document of documentsWithin(body.value(name))) this.documents.add(asUsed(document), usage);
    for (const nested of body.nestedTypes(mayHoldPolicy).flatMap((type) => body.nested(type)))
      this.search(nested, usage);
  }
}

const jsonOf = memoizeWeakly(
  (source: Source) => ({ root: parseJson(source), format: "json", name: fileNameOf(source) }) as const,
);

const HOST: Host = {
  isOwn: (source) => isHclFormat(formatOf(source)),
  aliasesOf(tree) {
    const { source } = tree.span;
    return isTerraformFile(source.path) && /\.json$/i.test(source.path) ? wrappedNames(jsonOf(source), tree) : [];
  },
};

/** The outputs that others can read: all of a module that is meant to be called, and so has no provider, or that shares its state. */
function exportsOf(root: Module): Node[] {
  const { blocks } = root.configuration;
  const sharesState = blocks.some(
    (block) => block.type === "terraform" && block.blocks.some(({ type }) => /^(backend|cloud)$/.test(type)),
  );
  if (!sharesState && blocks.some(({ type }) => type === "provider")) return [];
  return collect(blocks, ({ type, labels: [name = ""] }) => (type === "output" ? root.output(name) : undefined));
}

/** Reads a module's folder as a whole. Each document is reported in the file where it is written. */
export function readModule({ sources, neighbours, files, usesDefaults, withholds }: Unit, into: Collector): void {
  const [tree, documents] = [
    new ModuleTree(into, files, withholds, remoteOutputs(into, files)),
    new Documents(into, HOST),
  ];
  const root = tree.root([...sources, ...(neighbours?.() ?? [])], usesDefaults);
  const uses = new Uses(into, documents, tree);
  if (formatOf(sources[0]) === "inputs") uses.readInputs(root);
  uses.readModule(root);
  into.deployment.addExports(() => exportsOf(root));
  documents.finish(tree.hasUnknownPaths);
}
