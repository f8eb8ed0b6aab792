// Judges the statement of a permission on a function, layer or event bus. The advice names the permission's own properties.
import { entryForId } from "../../src/access/grants/actions.js";
import type { Deployment, PermissionProperties, ResourcePolicy } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { resolved } from "../../src/policy/references.js";
import { isKnown } from "../../src/policy/text.js";
import { GUIDE } from "../../src/reference/aws/citations.js";
import { serviceIn } from "../../src/reference/aws/service-principals.js";
import {
  FUNCTION_URL_GUIDE,
  GENERATED_IDS,
  INVOKERS,
  PERMISSION_GUIDE,
} from "../../src/reference/resources/invokers.js";
import { UNKNOWN } from "../../src/support/masks.js";
import { code, codeList } from "../../src/support/phrases.js";
import type { FindingOf, Messages } from "../rule.js";
import { written } from "../shared/helpers.js";
import { everyoneIn, keepsStrangersOut } from "./outsiders.js";
import { sourceProperty } from "./sources.js";

const INVOKE = "lambda:InvokeFunction";
const NOUNS: Readonly<Record<string, string>> = { "lambda:function": "function", "events:event-bus": "event bus" };
const IF_MEANT = "If it is meant to be public, suppress this with that reason.";

interface Permitted {
  /** The function, layer or bus, as the author typed it. */
  readonly target: string;
  /** Undefined for a permission that a framework generates. */
  readonly properties: PermissionProperties | undefined;
  /** Whether a downloaded module declares the permission, so that the user sets its properties only through arguments. */
  readonly isModules: boolean;
}

function throughModule({ isModules }: Permitted): string {
  return isModules ? " The module declares the permission, and its arguments for that may have other names." : "";
}

interface Sourced extends Permitted {
  readonly principal: string;
  readonly service: string;
  /** The permission's source ARN, if it has one. */
  readonly source: string | undefined;
  /** Advice with the unit's own values, if it has any. */
  readonly limit?: string | undefined;
}

function limitEveryone({ properties }: Permitted, isForUrl: boolean): string {
  if (!properties) return "Name the accounts that need it.";
  const { principal = "", organization, condition = "", invokedViaFunctionUrl: viaUrl } = properties;
  const limit = organization ? `set ${code(organization)}` : `require \`aws:PrincipalOrgID\` in ${code(condition)}`;
  const forUrl = viaUrl && isForUrl ? ` If it is only for the function's URL, set ${code(viaUrl)} to \`true\`.` : "";
  return `Name the account${viaUrl ? " or service" : ""} in ${code(principal)}, or ${limit}.${forUrl}`;
}

function nameSource({ properties, service, source, limit }: Sourced): string {
  if (limit !== undefined) return limit;
  const { sourceArn = "", sourceAccount = "", eventSourceToken } = properties ?? {};
  const { noun = "", usesToken } = INVOKERS.get(service) ?? {};
  if (usesToken)
    return eventSourceToken ? `Set ${code(eventSourceToken)} to the skill's id.` : "Give the event the skill's id.";
  if (source !== undefined) return `Set ${code(sourceAccount)} to the account that owns the ${noun}.`;
  const arn = `Set ${code(sourceArn)} to the ${noun}'s ${service === "apigateway" ? "execution ARN with `/*` after it" : "ARN"}`;
  return service === "s3"
    ? `${arn}, and ${code(sourceAccount)} to its owner, since a bucket's ARN names no account.`
    : `${arn}, or ${code(sourceAccount)} to its account.`;
}

export const PERMISSION_MESSAGES = {
  "anyone-permitted": (data: Permitted & { actions: readonly string[]; noun: string; isIamUrl: boolean }) => ({
    summary: `The principal \`*\` lets anyone call ${codeList(data.actions, 2)} on the ${data.noun} ${code(data.target)}.`,
    consequence: `That is any AWS account, and not only this one.${data.isIamUrl ? " `AWS_IAM` asks only that the request be signed." : ""}`,
    help: `${limitEveryone(data, data.actions.includes(INVOKE))}${throughModule(data)} ${IF_MEANT}`,
    citations: [GUIDE.principal],
  }),
  "public-url": ({ target }: Permitted) => ({
    summary: `Anyone on the internet can call the URL of ${code(target)}.`,
    consequence: "Only the function's own code can turn a caller away, and each call is billed.",
    help: "If the callers have AWS credentials, or come through CloudFront, give the URL the type `AWS_IAM` and permit only them.",
    citations: [FUNCTION_URL_GUIDE],
  }),
  "any-source"(data: Sourced) {
    const { principal, service, target, source } = data;
    const { noun = "", across, usesToken } = INVOKERS.get(service) ?? {};
    const which = source === undefined ? `any ${noun}` : `any ${noun} that matches ${code(source)}`;
    return {
      summary: `${code(principal)} may invoke ${code(target)} for ${which}.`,
      consequence: across
        ? `A stranger who knows the function's ARN can point their own ${noun} at it${usesToken ? "" : ", from any AWS account"}.`
        : `Whoever can set up a ${noun} in this account can run the function.`,
      help: nameSource(data) + throughModule(data),
      citations: [across ?? PERMISSION_GUIDE],
    };
  },
  "any-owner": (data: Sourced) => ({
    summary: `S3 may invoke ${code(data.target)} for ${code(data.source ?? "")}, whoever owns that bucket.`,
    consequence: "If the bucket is deleted, a stranger can make one with the same name.",
    help: nameSource(data) + throughModule(data),
    citations: [PERMISSION_GUIDE],
  }),
} satisfies Messages;

type Found = FindingOf<typeof PERMISSION_MESSAGES>;

function valueOn({ conditions }: Statement, key: string): Value | undefined {
  return conditions.find(({ name }) => name === key)?.values[0];
}

/** Whether a stranger can make a source that matches, through a wildcard in its account or in a bucket's name. */
function fitsStrangers(source: Value): boolean {
  const [start, , service = "", , account = "", resource = ""] = resolved(source).masked.split(":");
  if (start !== "arn") return start === "*";
  if (service === "s3") return resource.includes("*");
  return account.includes("*") && !GENERATED_IDS.get(service)?.test(resource);
}

function openToEveryone(statement: Statement, everyone: Value, permitted: Permitted, noun: string): Found | undefined {
  if (statement.conditions.some((each) => keepsStrangersOut(each, statement))) return undefined;
  const actions = written(statement.actions?.values ?? []);
  const [type, viaUrl] = ["functionurlauthtype", "invokedviafunctionurl"].map((key) =>
    valueOn(statement, `lambda:${key}`),
  );
  // A call to a URL needs `lambda:InvokeFunctionUrl` as well, so the permission for that action is the one to report.
  if (viaUrl && viaUrl.written.toLowerCase() !== "false") return undefined;
  const identity = { statement, span: everyone.span, subject: "everyone", actions };
  // The author chose `NONE`, which can only mean a public URL, and no permission for it can be narrower.
  if (type && type.written !== "AWS_IAM")
    return isKnown(type) ? { ...identity, severity: "info", messageId: "public-url", data: permitted } : undefined;
  const data = { ...permitted, actions, noun, isIamUrl: type !== undefined };
  return { ...identity, severity: "warning", messageId: "anyone-permitted", data };
}

function openToSources(
  statement: Statement,
  permitted: Permitted,
  permission: ResourcePolicy,
  deployment: Deployment,
): Found | undefined {
  const [{ type, value: principal } = {}] = statement.principals?.values ?? [];
  const service = principal && type === "Service" ? serviceIn(principal.masked) : undefined;
  const invoker = INVOKERS.get(service ?? "");
  if (!principal || service === undefined || !invoker || !entryForId(statement, INVOKE.toLowerCase())) return undefined;
  // A framework's event gives the user no way to name the source, apart from a skill's id.
  if (!permitted.properties && !invoker.usesToken) return undefined;
  const source = valueOn(statement, "aws:sourcearn");
  if (statement.conditions.some((each) => each.name !== "aws:sourcearn" && keepsStrangersOut(each, statement)))
    return undefined;
  const data = { ...permitted, principal: principal.written, service, source: source?.written };
  const identity = {
    statement,
    span: (source ?? principal).span,
    subject: `source ${service}`,
    actions: [INVOKE],
    data,
  };
  if (!source || fitsStrangers(source)) {
    const isSettable = !invoker.usesToken && !permitted.isModules;
    const { help, inference } =
      (isSettable ? sourceProperty(permission, statement, service, deployment) : undefined) ?? {};
    const severity = invoker.across ? "warning" : "info";
    return { ...identity, severity, messageId: "any-source", data: { ...data, limit: help }, inference };
  }
  // A bucket that the unit makes is deleted along with the permission. One that is wholly unknown may be such a bucket.
  const isElsewhere =
    service === "s3" && source.masked !== UNKNOWN && deployment.resources.namedBy(source, "s3:bucket").length === 0;
  return isElsewhere ? { ...identity, severity: "info", messageId: "any-owner" } : undefined;
}

export function openPermission(statement: Statement, permission: ResourcePolicy, deployment: Deployment): Found[] {
  const { properties, addsTo, policies } = permission;
  if (statement.hasUnknownConditions) return [];
  const typed = statement.resources?.values[0]?.written.replace(/^\$\{([^{}]*?)(\.arn)?\}(?=:|$)/i, "$1") ?? "";
  // A module may repeat a permission for the function's version. Without the version, the two findings are one.
  const isModules = policies[0]?.supplier?.kind === "module";
  const target = isModules ? typed.replace(/:\$\{[^{}]*version\}$/, "") : typed;
  const [everyone, permitted] = [everyoneIn(statement), { target, properties, isModules }];
  const found = everyone
    ? openToEveryone(statement, everyone, permitted, NOUNS[addsTo?.type ?? ""] ?? "layer")
    : openToSources(statement, permitted, permission, deployment);
  return found ? [found] : [];
}
