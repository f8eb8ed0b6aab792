// Works out who a function's events and URL let invoke it, as the permissions that the Serverless Framework generates.
import { branchesOf } from "../../../policy/branches.js";
import { derivationOf } from "../../../policy/derive.js";
import { both } from "../../../policy/presence.js";
import type { Draft } from "../../../policy/supplied.js";
import { partsOf, textOf } from "../../../policy/text.js";
import { isOpaque, itemsOf, stringAt, stringNode, valueAt, type Node } from "../../../policy/tree.js";
import { idOfName } from "../../../reference/roles/serverless.js";
import { SERVERLESS_RULE } from "../../../reference/needs/common.js";
import { SERVERLESS_ROUTE } from "../../../reference/resources/access-settings.js";
import { collect, newCounter } from "../../../support/collections.js";
import { code } from "../../../support/phrases.js";
import type { LambdaPermission } from "../../permissions.js";
import { unknownString } from "../../syntax/segments.js";
import {
  arnOf,
  isSet,
  joined,
  localArn,
  ref,
  shorthand,
  type Service,
  type ServiceEvent,
  type ServiceFunction,
} from "./service.js";

type Values = Partial<Record<Exclude<keyof LambdaPermission, "name" | "span" | "presence" | "supplier">, Draft>>;

/** A resource policy's statement whose values may still call CloudFormation's functions. */
export type Permission = Omit<ServiceEvent, "value"> & { readonly name: string } & (
    | { readonly values: Values }
    /** Lets a topic send to its subscription's dead-letter queue. */
    | { readonly queue: Draft; readonly topic: Draft }
  );

/** The events that Lambda polls for with the function's role, so that nobody else invokes the function. */
const POLLED = /^(sqs|stream|msk|kafka|activemq|rabbitmq)$/;
const API_GATEWAY = "apigateway.amazonaws.com";

function targetOf({ id, alias }: ServiceFunction): Values {
  return { function: arnOf(`${id}LambdaFunction`), qualifier: alias };
}

function isOff(event: Node): boolean {
  const enabled = valueAt(event, "enabled");
  return enabled?.kind === "literal" && enabled.value === false;
}

class Invokers {
  readonly all: Permission[] = [];
  private readonly count = newCounter();

  constructor(
    private readonly service: Service,
    private readonly fn: ServiceFunction,
  ) {}

  ofUrl(): void {
    const setting = this.service.at(this.fn.settings, "url");
    for (const value of branchesOf(setting)) {
      if (stringAt(value, "authorizer")?.toLowerCase() === "aws_iam") continue;
      const authorizer = valueAt(value, "authorizer");
      const unlessIam = isOpaque(authorizer) ? this.service.suppose(authorizer, "is not aws_iam") : undefined;
      for (const presence of this.service.whenOn(value)) {
        const event = { type: "url", value, span: setting?.span ?? value.span, presence: both(presence, unlessIam) };
        this.permit(event, "FnUrl", "*", { action: "lambda:InvokeFunctionUrl", functionUrlAuthType: "NONE" });
        if (!this.service.isBeforeFour) this.permit(event, "FnUrlInvoke", "*", { invokedViaFunctionUrl: true });
      }
    }
  }

  ofEvent(event: ServiceEvent): void {
    const { service, fn } = this;
    const { type, value, span } = event;
    const account = ref("AWS::AccountId");
    switch (type) {
      case "http":
      case "httpApi":
      case "websocket":
        this.ofRoute(event);
        return;
      case "s3":
        this.ofBucket(event);
        return;
      case "sns":
        this.ofTopic(event);
        return;
      case "schedule":
        if (stringAt(value, "method") === "scheduler") return;
        itemsOf(valueAt(value, "rate") ?? value).forEach(() => this.ofRule(event, "EventsRuleSchedule"));
        return;
      case "cloudwatchEvent":
        this.ofRule(event, "EventsRuleCloudWatchEvent");
        return;
      case "eventBridge":
        this.ofBus(event);
        return;
      case "cloudwatchLog":
        this.ofLogGroup(event);
        return;
      case "cognitoUserPool":
        this.ofUserPool(event);
        return;
      case "alb": {
        const listener = valueAt(value, "listenerArn");
        const balancer = stringAt(listener, "Ref") ?? stringAt(listener)?.split("/")[3] ?? "";
        const headers = isSet(valueAt(value, "multiValueHeaders")) ? "MultiValue" : "";
        const group = `${fn.id}Alb${headers}TargetGroup${balancer.replace(/\W/g, "")}`;
        service.generate(group, "AWS::ElasticLoadBalancingV2::TargetGroup", span);
        this.addAuthorization(event, service.at(service.provider, "alb", "authorizers"));
        this.permit(event, "Alb", "elasticloadbalancing.amazonaws.com", { sourceArn: ref(group) });
        this.permit(event, "RegisterTarget", "elasticloadbalancing.amazonaws.com");
        return;
      }
      case "iot": {
        const rule = `${fn.id}IotTopicRule${this.count(type) + 1}`;
        service.generate(rule, "AWS::IoT::TopicRule", span, { RuleName: valueAt(value, "name") });
        this.permit(event, "IotTopicRule", "iot.amazonaws.com", {
          sourceArn: localArn("iot", "rule/", ref(rule)),
        });
        return;
      }
      case "iotFleetProvisioning":
        this.permit(event, "IotProvisioningTemplate", "iot.amazonaws.com");
        return;
      case "alexaSkill":
      case "alexaSmartHome": {
        const principal = type === "alexaSkill" ? "alexa-appkit.amazon.com" : "alexa-connectedhome.amazon.com";
        if (!isOff(value))
          this.permit(event, idOfName(type), principal, { eventSourceToken: shorthand(value, "appId") });
        return;
      }
      case "cloudFront": {
        service.generate("CloudFrontDistribution", "AWS::CloudFront::Distribution", span);
        const sourceArn = joined(
          "arn:",
          ref("AWS::Partition"),
          ":cloudfront::",
          account,
          ":distribution/",
          ref("CloudFrontDistribution"),
        );
        const qualifier = unknownString("${(version)}", span);
        this.permit(event, "AtEdge", "edgelambda.amazonaws.com", { sourceArn, qualifier });
        return;
      }
      default:
        if (POLLED.test(type)) return;
        service.into.passOver(span, "an event that a Serverless plugin defines", () =>
          derivationOf(this.labelled(event)),
        );
    }
  }

  private labelled({ type, value, span, presence }: ServiceEvent): Node {
    return { kind: "array", items: [stringNode(`${this.fn.key} ${type}`, span), value], span, presence };
  }

  private permit(
    { type, span, presence }: ServiceEvent,
    kind: string,
    principal: Draft,
    more: Values = {},
    to = this.fn,
  ): void {
    const values = { ...targetOf(to), action: "lambda:InvokeFunction", principal, ...more };
    this.all.push({
      name: `${to.id}LambdaPermission${kind}`,
      type,
      span,
      presence: both(this.fn.presence, presence),
      values,
    });
  }

  /** Generates a resource for a route, so that `diff` can compare its protection. False if the route is not always the same. */
  private addRoute({ type, value, span, presence }: ServiceEvent, definition: Node | undefined): boolean {
    const words = value.kind === "string" ? [value] : ["method", "path", "route"].map((key) => valueAt(value, key));
    const route = collect(words, (word) => stringAt(word))
      .join(" ")
      .replace(/^\w+(?= )/, (method) => method.toUpperCase())
      .replace(/ (?!\/)/, " /");
    const id = `${idOfName(type)}Route${Buffer.from(route).toString("hex")}`;
    const isPlain = route !== "" && !isOpaque(value) && presence.length === 0 && !this.service.resources.has(id);
    const [authorizer, isPrivate] = ["authorizer", "private"].map((key) => [valueAt(value, key)].find(isSet));
    if (isPlain)
      this.service.generate(id, SERVERLESS_ROUTE, span, { route, authorizer, private: isPrivate, definition });
    return isPlain;
  }

  /** The protection of a route that `addRoute` does not take is a blind spot. */
  private addAuthorization(event: ServiceEvent, shared?: Node): void {
    const { value, span } = event;
    if (!isOpaque(value) && !isSet(valueAt(value, "authorizer")) && !isSet(valueAt(value, "private"))) return;
    const cause = `who may call a route of ${code(this.fn.key)}`;
    this.service.addUnmodelled(cause, span, [this.labelled(event), shared], ["execute-api"]);
  }

  /** An event on a resource that exists already is set up by a custom resource, for which the framework makes a role. */
  private addCustomResource(event: ServiceEvent, target: Node | undefined): void {
    const cause = `the role with which the framework sets up the ${code(event.type)} event of ${code(this.fn.key)}`;
    this.service.addUnmodelled(cause, event.span, [target]);
  }

  private ofRoute(event: ServiceEvent): void {
    const { service } = this;
    const { type, value, span } = event;
    const apiOf = (given: Node | undefined, id: string, resourceType: string): Draft => {
      if (!given) service.generate(id, resourceType, span);
      return given ?? ref(id);
    };
    const provider = (...keys: string[]): Node | undefined => service.at(service.provider, ...keys);
    const [kind, sourceArn] =
      type === "http"
        ? [
            "ApiGateway",
            localArn(
              "execute-api",
              apiOf(provider("apiGateway", "restApiId"), "ApiGatewayRestApi", "AWS::ApiGateway::RestApi"),
              "/*/*",
            ),
          ]
        : type === "httpApi"
          ? [
              "HttpApi",
              localArn("execute-api", apiOf(provider("httpApi", "id"), "HttpApi", "AWS::ApiGatewayV2::Api"), "/*"),
            ]
          : ["Websockets", undefined];
    this.permit(event, kind, API_GATEWAY, { sourceArn });
    const own = valueAt(value, "authorizer");
    const named = own && shorthand(own, "name");
    const shared = type === "httpApi" && named ? provider("httpApi", "authorizers", stringAt(named) ?? "") : undefined;
    if (!this.addRoute(event, shared)) this.addAuthorization(event, shared);
    const authorizer = type === "httpApi" ? shared : own;
    if (!authorizer || isSet(valueAt(authorizer, "managedExternally")) || valueAt(authorizer, "authorizerId")) return;
    const target =
      type === "httpApi"
        ? (valueAt(authorizer, "functionArn") ?? valueAt(authorizer, "functionName"))
        : (shorthand(authorizer, "arn") ?? named);
    const words = `${stringAt(authorizer, "type") ?? ""} ${stringAt(target) ?? ""}`;
    if (!target || isOpaque(target) || /\b(aws_iam|cognito_user_pools)\b|:cognito-idp:/i.test(words)) return;
    const local = service.functions.find(({ key }) => key === stringAt(target));
    if (local) this.permit(event, kind, API_GATEWAY, { sourceArn }, local);
    else this.permit(event, `${kind}Authorizer`, API_GATEWAY, { sourceArn, function: target, qualifier: undefined });
  }

  private ofBucket(event: ServiceEvent): void {
    const { service } = this;
    const written = shorthand(event.value, "bucket");
    const key = stringAt(written) ?? "";
    const isExisting = isSet(valueAt(event.value, "existing"));
    const name = (isExisting ? undefined : service.at(service.provider, "s3", key, "name")) ?? written;
    if (isExisting) this.addCustomResource(event, name);
    else service.generate(`S3Bucket${idOfName(key)}`, "AWS::S3::Bucket", event.span, { BucketName: name });
    const sourceArn = joined("arn:", ref("AWS::Partition"), ":s3:::", name);
    this.permit(event, `${idOfName(key)}S3`, "s3.amazonaws.com", { sourceArn, sourceAccount: ref("AWS::AccountId") });
  }

  private ofTopic(event: ServiceEvent): void {
    const { type, value, span, presence } = event;
    const isName = value.kind === "string" && !isOpaque(value) && !value.written.startsWith("arn:");
    const [given, name] = isName ? [undefined, value] : [shorthand(value, "arn"), valueAt(value, "topicName")];
    if (!given) {
      const properties = { TopicName: name, KmsMasterKeyId: valueAt(value, "kmsMasterKeyId") };
      this.service.generate(`SNSTopic${idOfName(stringAt(name) ?? "")}`, "AWS::SNS::Topic", span, properties);
    }
    const topic = given ?? localArn("sns", name);
    const id = idOfName(stringAt(name) ?? stringAt(given)?.split(":").at(-1) ?? "");
    this.permit(event, `${id}SNS`, "sns.amazonaws.com", { sourceArn: topic });
    const redrive = (...keys: string[]): Node | undefined => this.service.at(valueAt(value, "redrivePolicy"), ...keys);
    const [own, imported] = [stringAt(redrive("deadLetterTargetRef")), redrive("deadLetterTargetImport", "arn")];
    const queue = redrive("deadLetterTargetArn") ?? (own ? arnOf(own) : imported && { "Fn::ImportValue": imported });
    if (queue) this.all.push({ name: `${id}To${this.fn.id}DLQPolicy`, type, span, presence, queue, topic });
  }

  private ofRule(event: ServiceEvent, kind: string): void {
    const id = `${this.fn.id}${kind}${this.count(kind) + 1}`;
    const { function: own, qualifier } = targetOf(this.fn);
    const Arn = qualifier === undefined ? own : joined(own, ":", qualifier);
    const properties = { Name: valueAt(event.value, "name"), Targets: [{ Arn }] };
    this.service.generate(id, "AWS::Events::Rule", event.span, properties);
    this.permit(event, kind, "events.amazonaws.com", { sourceArn: arnOf(id) });
  }

  private ofBus(event: ServiceEvent): void {
    const { service, fn } = this;
    const given = valueAt(event.value, "eventBus");
    const isArn = given?.kind === "string" && given.masked.startsWith("arn");
    const bus = isArn ? stringNode(textOf(partsOf(given, given.masked.indexOf("/") + 1)), given.span) : given;
    const number = fn.events.findIndex(({ span }) => span === event.span) + 1;
    const rule = valueAt(event.value, "name") ?? joined(fn.name, `-rule-${number}`);
    const viaStack = service.at(service.provider, "eventBridge", "useCloudFormation");
    if (viaStack && !isSet(viaStack)) this.addCustomResource(event, given);
    const sourceArn = localArn("events", "rule/", bus && joined(bus, "/"), rule);
    this.permit(event, "EventBridge", "events.amazonaws.com", { sourceArn });
    // The rule's logical id is made from its name, which holds the stage. So links know the rule by its ARN alone.
    const queue = valueAt(event.value, "deadLetterQueueArn");
    const properties = { RuleArn: sourceArn, DeadLetterConfig: { Arn: queue } };
    if (queue) service.generate(`${fn.id}EventBridgeRule${number}`, SERVERLESS_RULE, event.span, properties);
  }

  /** A function has one permission for all its log groups, on whatever their names start with. */
  private ofLogGroup(event: ServiceEvent): void {
    const events = this.fn.events.filter(({ type }) => type === event.type);
    const own = shorthand(event.value, "logGroup");
    const isSeveral = events.some(({ span }) => span !== event.span);
    const names = events.map(({ value }) => shorthand(value, "logGroup"));
    let group: Draft = own;
    if (isSeveral && own?.kind === "string") {
      const sharesUpTo = (end: number): boolean =>
        names.every(
          (name) =>
            name?.kind === "string" && textOf(partsOf(name, 0, end)).written === textOf(partsOf(own, 0, end)).written,
        );
      let length = 0;
      while (length < own.masked.length && sharesUpTo(length + 1)) length++;
      group = stringNode(textOf([...partsOf(own, 0, length), own.masked[length - 1] === "*" ? "" : "*"]), own.span);
    }
    const principal = joined("logs.", ref("AWS::Region"), ".amazonaws.com");
    this.permit(event, "LogsSubscriptionFilterCloudWatchLog", principal, {
      sourceArn: localArn("logs", "log-group:", group, ":*"),
    });
  }

  private ofUserPool(event: ServiceEvent): void {
    const { value, span } = event;
    const pool = this.service.at(value, "pool");
    const id = `CognitoUserPool${idOfName(stringAt(pool) ?? "")}`;
    const isExisting = isSet(valueAt(value, "existing"));
    if (isExisting) this.addCustomResource(event, valueAt(value, "kmsKeyId"));
    else this.service.generate(id, "AWS::Cognito::UserPool", span, { UserPoolName: pool });
    const existing = unknownString(`\${(id of ${stringAt(pool) ?? "the pool"})}`, span, {
      derivation: derivationOf(pool && { kind: "array", items: [pool], span }),
    });
    const sourceArn = isExisting ? localArn("cognito-idp", "userpool/", existing) : arnOf(id);
    this.permit(event, "CognitoUserPool", "cognito-idp.amazonaws.com", { sourceArn });
  }
}

export function permissionsFor(service: Service, fn: ServiceFunction): Permission[] {
  const invokers = new Invokers(service, fn);
  invokers.ofUrl();
  for (const event of fn.events) invokers.ofEvent(event);
  return invokers.all;
}
