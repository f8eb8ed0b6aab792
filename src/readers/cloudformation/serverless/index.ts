// Reads a Serverless Framework service: compiles it to a template, and then adds the roles and permissions that it generates.
import { soleResource, valuesAt } from "../../../deployment/resources.js";
import { everyString } from "../../../policy/branches.js";
import { digestOf } from "../../../policy/identities.js";
import type { Syntax } from "../../../policy/model.js";
import { treeAt } from "../../../policy/supplied.js";
import { membersOf, onlyWhen, stringAt, valueAt, type Node } from "../../../policy/tree.js";
import { idOfKey, idOfName } from "../../../reference/roles/serverless.js";
import { uniqueBy } from "../../../support/collections.js";
import type { DataRoot } from "../../data-file.js";
import { addLambdaPermission } from "../../permissions.js";
import type { Collector } from "../../reader.js";
import type { Resolver } from "../intrinsics.js";
import type { Stack, StackResource } from "../stack.js";
import { generateMappings, logGroupOf } from "./grants.js";
import { Holders } from "./holders.js";
import { permissionsFor, type Permission } from "./invokers.js";
import type { ProducersOf } from "./lookup.js";
import { passOverPlugins } from "./plugins.js";
import { WrittenResources } from "./resources.js";
import { Roles } from "./roles.js";
import { arnOf, isSet, ref, Service, shorthand, type ServiceFunction } from "./service.js";
import { generateStateMachines } from "./state-machines.js";
import { Variables } from "./variables.js";

export { templateIn } from "./resources.js";

/** Whether the text has a variable such as `${self:x}`: the only sign of Serverless in an included file, with no `provider`. */
export function hasFrameworkVariables(text: string): boolean {
  return /\$\{(self|opt|env|sls|param):/.test(text);
}

export function isServerless(root: Node): boolean {
  const provider = valueAt(root, "provider");
  const isAws = [stringAt(provider), stringAt(provider, "name")].includes("aws");
  const isIncluded = valueAt(root, "service") !== undefined && stringAt(provider)?.startsWith("${file(") === true;
  return isAws || isIncluded || (valueAt(provider, "iam") ?? valueAt(provider, "iamRoleStatements")) !== undefined;
}

/** Generates a function under CloudFormation's names for its settings. The provider's settings are the defaults. */
function generateFunction(service: Service, fn: ServiceFunction, roles: Roles): void {
  const { id, span, settings, name } = fn;
  const own = (...keys: string[]): Node | undefined => service.at(settings, ...keys);
  const [vpc, fileSystem, onError] = [
    valueAt(settings, "vpc") ?? service.at(service.provider, "vpc"),
    own("fileSystemConfig", "arn"),
    own("onError"),
  ];
  const tracing = [own("tracing"), service.at(service.provider, "tracing", "lambda")].find(isSet);
  const variables = [service.at(service.provider, "environment"), own("environment")];
  const members = uniqueBy(variables.flatMap(membersOf).toReversed(), ({ key }) => key.written).toReversed();
  const unlisted = variables.find((node) => node && node.kind !== "object");
  service.generate(`${id}LambdaFunction`, "AWS::Lambda::Function", span, {
    FunctionName: name,
    Handler: own("handler") ?? own("image"),
    Role: roles.arnFor(fn),
    KmsKeyArn: own("kmsKeyArn") ?? service.at(service.provider, "kmsKeyArn"),
    VpcConfig: isSet(vpc) ? vpc : undefined,
    TracingConfig: tracing && { Mode: tracing.kind === "literal" ? "Active" : tracing },
    LoggingConfig: { LogGroup: logGroupOf(service, fn) },
    Environment: { Variables: members.length > 0 ? { kind: "object", members, span } : unlisted },
    DeadLetterConfig: onError && { TargetArn: onError },
    FileSystemConfigs: fileSystem && [{ Arn: fileSystem }],
  });
  generateMappings(service, fn);
  generateSchedules(service, fn, roles);
  if (!isSet(own("disableLogs")))
    service.generate(`${id}LogGroup`, "AWS::Logs::LogGroup", span, { LogGroupName: logGroupOf(service, fn) });
  if (!own("destinations")) return;
  const [OnSuccess, OnFailure] = ["onSuccess", "onFailure"].map((outcome) => {
    const target = own("destinations", outcome);
    const named = service.functions.find(({ key }) => key === stringAt(target));
    return target && { Destination: named ? arnOf(`${named.id}LambdaFunction`) : shorthand(target, "arn") };
  });
  const properties = { FunctionName: ref(`${id}LambdaFunction`), DestinationConfig: { OnSuccess, OnFailure } };
  service.generate(`${id}LambdaEvConf`, "AWS::Lambda::EventInvokeConfig", span, properties);
}

/** A schedule that uses EventBridge Scheduler invokes its function with the function's own role. */
function generateSchedules(service: Service, fn: ServiceFunction, roles: Roles): void {
  const schedules = fn.events.filter(
    ({ type, value }) => type === "schedule" && stringAt(value, "method") === "scheduler",
  );
  const Target = { Arn: arnOf(`${fn.id}LambdaFunction`), RoleArn: roles.arnFor(fn) };
  schedules.forEach(({ span }, index) =>
    service.generate(`${fn.id}SchedulerSchedule${index + 1}`, "AWS::Scheduler::Schedule", span, { Target }),
  );
}

function generateLayers(service: Service): void {
  for (const { key, value } of service.objectsIn(service.variables.at("layers"), "layers").flatMap(membersOf)) {
    const id = idOfKey(key.written);
    service.generate(`${id}LambdaLayer`, "AWS::Lambda::LayerVersion", key.span);
    for (const Principal of everyString(service.at(value, "allowedAccounts"))) {
      const permission = `${id}${idOfName(Principal.written.replace("*", "Wild"))}LambdaLayerPermission`;
      const properties = { Action: "lambda:GetLayerVersion", LayerVersionArn: ref(`${id}LambdaLayer`), Principal };
      service.generate(permission, "AWS::Lambda::LayerVersionPermission", Principal.span, properties);
    }
  }
}

export class CompiledService {
  /** The CloudFormation template that the service deploys. Its generated roles have no policies yet: `read` adds those. */
  readonly template: Node;
  private readonly service: Service;
  private readonly roles: Roles;
  private readonly written: WrittenResources;
  private readonly permissions: readonly Permission[];

  constructor(into: Collector, { root, files }: Pick<DataRoot, "root" | "files">, producersOf?: ProducersOf) {
    const service = (this.service = new Service(into, new Variables(root, into, files, producersOf), root));
    this.roles = new Roles(service);
    this.written = new WrittenResources(service);
    for (const { id, span, properties } of this.roles.all) service.generate(id, "AWS::IAM::Role", span, properties);
    for (const fn of service.functions) generateFunction(service, fn, this.roles);
    generateLayers(service);
    generateStateMachines(service);
    this.permissions = service.functions.flatMap((fn) => permissionsFor(service, fn));
    passOverPlugins(service);
    this.template = this.written.template();
  }

  /** Whether `read` takes care of a resource, so that the template's own reader must not. */
  readonly isOwn = ({ name }: StackResource): boolean => this.roles.all.some(({ id }) => id === name);

  read(stack: Stack, syntax: Syntax): void {
    const { service, roles } = this;
    const { into, provider } = service;
    const holders = new Holders(service, this.written, stack.resolver, syntax);
    const resources = new Map(stack.resources().map((resource) => [resource.name, resource]));
    for (const role of roles.all) {
      const resource = resources.get(stack.nameOf(role.id));
      if (!resource?.presence) continue;
      holders.add(role, resource);
      const own = { ...resource, presence: resource.presence };
      into.deployment.addResource(soleResource(own, (steps) => valuesAt(resource.properties(), steps)));
    }
    into.undeployed.push(...roles.lists.filter((list) => !holders.read.has(list)).map(({ span }) => span));
    this.addPermissions(holders, stack.resolver);
    const api = service.at(provider, "apiGateway", "resourcePolicy") ?? service.at(provider, "resourcePolicy");
    holders.addStatements(api, "provider/api", { kind: "resource", sizeLimit: null });
  }

  private addPermissions(holders: Holders, resolver: Resolver): void {
    const { into } = this.service;
    const treeOf = (each: Permission): Node =>
      treeAt("values" in each ? each.values : [each.queue, each.topic], each.span);
    // Every route of a function needs the same permission, which the framework writes once.
    const distinct = uniqueBy(this.permissions, (each) => each.name + digestOf(onlyWhen(treeOf(each), each.presence)));
    for (const permission of distinct) {
      const { name, type, span, presence } = permission;
      const tree = resolver.resolve(treeOf(permission));
      if ("values" in permission) {
        const values = Object.fromEntries(membersOf(tree).map(({ key, value }) => [key.written, value]));
        const [target, action, principal] = [values.function, values.action, values.principal];
        const supplier = { kind: "serverless", name: type } as const;
        addLambdaPermission(into, { ...values, function: target, action, principal, name, span, presence, supplier });
        continue;
      }
      const Statement = {
        Effect: "Allow",
        Principal: { Service: "sns.amazonaws.com" },
        Action: "sqs:SendMessage",
        Resource: permission.queue,
        Condition: { ArnEquals: { "aws:SourceArn": permission.topic } },
      };
      const use = { kind: "resource", sizeLimit: null, attachedTo: "AWS::SQS::Queue" } as const;
      const from = { setting: "redrivePolicy", span, presence };
      const policies = holders.addSupplied({ Version: "2012-10-17", Statement: [Statement] }, name, use, from);
      const subjects = everyString(tree?.kind === "array" ? tree.items[0] : undefined);
      into.deployment.addResourcePolicy({ name, type: "AWS::SQS::QueuePolicy", span, subjects, policies });
    }
  }
}
