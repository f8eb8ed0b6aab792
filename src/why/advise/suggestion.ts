// Writes new statements that allow a denied request and little else, in a form that policy-lint's own rules accept.
import { arnPattern, isTypeWide } from "../../access/resources/arn.js";
import { grantsOf } from "../../access/grants/grants.js";
import { principalArnOf } from "../../access/request/principals.js";
import { admitsCall } from "../../advice/tagged-creation.js";
import { onlyServicesOf } from "../../advice/trust.js";
import { untaggableFor } from "../../advice/untaggable.js";
import { standIn } from "../../deployment/model.js";
import type { Policy } from "../../policy/model.js";
import { plainText } from "../../policy/text.js";
import { PASSED_TO } from "../../reference/calls/needs.js";
import type { Layer } from "../../reference/calls/denials.js";
import { onlyReads } from "../../reference/calls/gravity.js";
import { LAUNCH_NEEDS } from "../../reference/calls/launches.js";
import { addsTags, createdTargets, sendsTags, taggingActionsFor } from "../../reference/aws/tagging.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { operatorFor } from "../../advice/new-statement.js";
import { REGIONAL_KEY_USERS } from "../../reference/needs/target-policies.js";
import { oneOrMany, unique } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { arnsToAdd, otherArns, remarksOn, type AdviceContext } from "./arns.js";
import { targetOf } from "../../access/can/question.js";
import type { Conditions, PlainStatement } from "../denial.js";
import { mask } from "../redaction.js";

export interface Suggestion {
  readonly statements: readonly PlainStatement[];
  /** Sentences that tell the user which placeholders to fill in, or what the statements assume. */
  readonly remarks: readonly string[];
}

function passedTo({ denial: { context, call = "", via }, passed }: AdviceContext): string[] {
  const trusted = passed.length === 1 ? passed.flatMap((role) => onlyServicesOf(role) ?? []) : [];
  const byCall = PASSED_TO.find(([, words]) => words.test(call))?.[0];
  const sources = [
    context.get("iam:passedtoservice") ?? [],
    trusted.length === 1 ? trusted.map(({ written }) => written) : [],
    byCall ? [`${byCall}.amazonaws.com`] : [],
    trusted.map(({ written }) => written),
    via === "ec2fleet.amazonaws.com" ? ["ec2.amazonaws.com"] : [],
  ];
  return [...(sources.find(({ length }) => length > 0) ?? [])];
}

function allow(Action: string, arns: readonly string[], Condition?: Conditions): PlainStatement {
  return { Effect: "Allow", Action, Resource: oneOrMany(arns), ...(Condition ? { Condition } : {}) };
}

const FILL_SERVICE = "For `SERVICE`, write the service";
const FILL_TAG =
  "For `TAG_KEY` and `TAG_VALUE`, write a tag that the call puts on what it creates. If it sends none, make it send one.";

/** The statement for an action that is unsafe without a condition, such as `iam:PassRole`. Undefined for other actions. */
function withUsualGuard(advising: AdviceContext, arns: readonly string[]): Suggestion | undefined {
  const { action, context, via, known, call = "" } = advising.denial;
  if (action === "iam:PassRole") {
    const services = passedTo(advising);
    const StringEquals = {
      "iam:PassedToService": oneOrMany(services.length > 0 ? services : ["SERVICE.amazonaws.com"]),
    };
    const remarks = services.length > 0 ? [] : [`${FILL_SERVICE} that assumes the role.`];
    return { statements: [allow(action, arns, { StringEquals })], remarks };
  }
  if (action === "kms:CreateGrant") {
    const service = (context.get("kms:viaservice")?.[0] ?? via)?.split(".")[0];
    const StringLike = { "kms:ViaService": `${service ?? "SERVICE"}.*.amazonaws.com` };
    const remark = `${FILL_SERVICE} that asks for the grant. A caller that makes the grant itself cannot meet these conditions.`;
    const condition = { Bool: { "kms:GrantIsForAWSResource": "true" }, StringLike };
    return { statements: [allow(action, arns, condition)], remarks: service ? [] : [remark] };
  }
  const key = known && addsTags(known) && arns.every((arn) => arn.endsWith("/*")) ? createActionKey(known) : undefined;
  if (!key) return undefined;
  const name = context.get(key.toLowerCase())?.[0] ?? /\b(RunInstances|Create(?!Tags)[A-Z]\w{1,60})\b/.exec(call)?.[1];
  const remarks = name ? [] : ["For `CREATE_CALL`, write the call that sends the tags, such as `RunInstances`."];
  return { statements: [allow(action, arns, { StringEquals: { [key]: name ?? "CREATE_CALL" } })], remarks };
}

function createActionKey({ conditionKeys, targets }: Action): string | undefined {
  return [...conditionKeys, ...targets.flatMap((target) => target.conditionKeys)].find((key) =>
    key.endsWith(":CreateAction"),
  );
}

/** Whether the rule `tag-conditionable` would warn if the denied action were allowed on `arn` with no condition. */
export function isWideOpen({ denial: { known }, holder, policies }: AdviceContext, arn: string): boolean {
  if (!known || onlyReads(known) || untaggableFor([holder ?? standIn("", policies)], known)) return false;
  return known.taggableTargets.some(
    ({ part, type }) => arn === "*" || (part !== "referred-to" && isTypeWide(arnPattern(plainText(arn)), type)),
  );
}

/** The action needed to tag what `action` creates, such as `ec2:CreateTags`. Undefined if it is already allowed on `arns`. */
export function missingTagging(
  policies: readonly Policy[],
  action: Action,
  arns: readonly string[],
): Action | undefined {
  const [tagging] = taggingActionsFor(action);
  if (!tagging) return undefined;
  const types = createdTargets(action)
    .map(({ type }) => type)
    .filter((type) => arns.some((arn) => isTypeWide(arnPattern(plainText(arn)), type)));
  const grants = grantsOf(policies, tagging).filter((grant) => admitsCall(grant, action));
  const isGranted = (target: Target): boolean => grants.some((grant) => grant.target === target);
  return grants.length > 0 && tagging.targets.filter(({ type }) => types.includes(type)).every(isGranted)
    ? undefined
    : tagging;
}

/** Allows a create action only if the request sends a tag, since only a tag can mark new resources as the caller's. */
function withRequestTag({ denial, policies }: AdviceContext, action: Action, arns: readonly string[]): Suggestion {
  const sent = [...denial.context].find(
    ([key, values]) =>
      key.startsWith("aws:requesttag/") && values.length === 1 && !mask(key + values.join()).includes(UNKNOWN),
  );
  const [tag, value] = sent ? [sent[0].slice("aws:requesttag/".length), sent[1].join()] : ["TAG_KEY", "TAG_VALUE"];
  const onTag = { StringEquals: { [`aws:RequestTag/${tag}`]: value } };
  const tagging = missingTagging(policies, action, arns);
  const key = tagging && createActionKey(tagging);
  const onCreate = key ? { StringEquals: { [key]: action.name } } : onTag;
  // If the reference does not let the tagging action take one of these ARNs, use `*`. The condition still limits the statement.
  const taggable = arns.every((arn) => targetOf(tagging, arn, mask)) ? arns : ["*"];
  return {
    statements: [allow(action.id, arns, onTag), ...(tagging ? [allow(tagging.id, taggable, onCreate)] : [])],
    remarks: sent ? [] : [FILL_TAG],
  };
}

function forIdentity(advising: AdviceContext, own: readonly string[]): Suggestion {
  const { action, known, isAnothers } = advising.denial;
  // `ec2:RunInstances` and the like need several resource types. If none is granted yet, add all, or the call would fail again.
  const isNewLaunch = known && LAUNCH_NEEDS.has(known.id) && grantsOf(advising.policies, known).length === 0;
  const arns = unique([...own, ...(isNewLaunch ? otherArns(advising).map(({ arn }) => arn) : [])]);
  const special = withUsualGuard(advising, arns);
  if (special) return special;
  const open = arns.filter((arn) => isWideOpen(advising, arn));
  if (!known || open.length === 0) return { statements: [allow(action, arns)], remarks: [] };
  const canSendTag = !isAnothers && known.creates !== "never" && sendsTags(known);
  if (!canSendTag || (open.includes("*") && known.targets.length > 1)) {
    const remark = `AWS checked the call against no resource in particular, so nothing narrower would allow it, though ${code("tag-conditionable")} may warn of this.`;
    return { statements: [allow(action, arns)], remarks: [remark] };
  }
  const rest = arns.filter((arn) => !open.includes(arn));
  const { statements, remarks } = withRequestTag(advising, known, open);
  return { statements: [...(rest.length > 0 ? [allow(action, rest)] : []), ...statements], remarks };
}

/** The conditions that confine a service's grant to the resource that it called for. Undefined if the request does not show that. */
function confinement({ denial: { remedy, context } }: AdviceContext): Conditions | undefined {
  const tests = (remedy?.keys ?? []).map((key): [string, Conditions[string]] => {
    const value = context.get(key.toLowerCase())?.[0] ?? "";
    return [operatorFor(key, plainText(value)), { [key]: value }];
  });
  return tests.length > 0 ? Object.fromEntries(tests) : undefined;
}

function forResource(advising: AdviceContext, layer: Layer, arns: readonly string[]): Suggestion {
  const { action, caller, context, owner = "ACCOUNT_ID" } = advising.denial;
  const Resource = layer === "trust" ? {} : { Resource: action.startsWith("kms:") ? "*" : oneOrMany(arns) };
  if (caller.type === "provider") {
    const host = caller.name ?? "PROVIDER";
    const isSaml = action.endsWith("SAML");
    const claim = (name: string): [string, string] => [
      `${host}:${name}`,
      context.get(`${host}:${name}`.toLowerCase())?.[0] ?? name.toUpperCase(),
    ];
    const Principal = { Federated: `arn:aws:iam::${owner}:${isSaml ? "saml" : "oidc"}-provider/${host}` };
    const StringEquals = isSaml ? { "SAML:aud": "AUD" } : Object.fromEntries([claim("aud"), claim("sub")]);
    const statement = { Effect: "Allow", Principal, Action: action, Condition: { StringEquals } } as const;
    return {
      statements: [statement],
      remarks: caller.name ? [] : ["For the words in capitals, write the provider and its token's claims."],
    };
  }
  const arn = principalArnOf(caller);
  const AWS = arn && !mask(arn).includes(UNKNOWN) ? arn : "CALLER_ARN";
  const lacksRegion = action.startsWith("kms:") && REGIONAL_KEY_USERS.has(caller.name ?? "");
  const Service = (lacksRegion ? caller.name?.replace(".", ".REGION.") : caller.name) ?? "";
  const Principal = caller.type === "anonymous" ? "*" : caller.type === "service" ? { Service } : { AWS };
  const Condition = confinement(advising);
  const isIamPrincipal = caller.type !== "anonymous" && caller.type !== "service";
  const remarks = [
    caller.type === "anonymous" && "That makes the resource public. If it should not be, sign the request instead.",
    lacksRegion && "For `REGION`, write the key's region.",
    caller.type === "service" &&
      layer !== "trust" &&
      !Condition &&
      "Confine it to your own resource with `aws:SourceArn`.",
    /^lambda:Invoke/.test(action) &&
      "In a template, that is one more `AWS::Lambda::Permission` or `aws_lambda_permission`.",
    caller.type === "role" && caller.path === undefined && "If the role has a path, put it in the ARN.",
    isIamPrincipal && AWS !== arn && "For `CALLER_ARN`, write the ARN of the role or user.",
  ].filter((remark) => remark !== false);
  return {
    statements: [{ Effect: "Allow", Principal, Action: action, ...Resource, ...(Condition && { Condition }) }],
    remarks,
  };
}

function forLayer(layer: Layer, advising: AdviceContext, arns: readonly string[]): Suggestion {
  if (layer === "identity") return forIdentity(advising, arns);
  if (layer === "resource" || layer === "trust") return forResource(advising, layer, arns);
  const plain = allow(advising.denial.action, arns);
  return { statements: [layer === "endpoint" || layer === "rcp" ? { ...plain, Principal: "*" } : plain], remarks: [] };
}

export function suggest(layer: Layer, advising: AdviceContext): Suggestion {
  const arns = layer === "scp" ? ["*"] : arnsToAdd(advising);
  const { statements, remarks } = forLayer(layer, advising, arns);
  const { action, remedy } = advising.denial;
  // A trust policy has no `Resource`, and that of an SCP or a key's policy is `*`.
  const hasNoArn = layer === "trust" || layer === "scp" || (layer === "resource" && action.startsWith("kms:"));
  const onArns = hasNoArn ? [] : remarksOn(advising.denial, arns);
  const withAll = (each: PlainStatement): PlainStatement =>
    remedy && each.Action === action ? { ...each, Action: oneOrMany(remedy.actions) } : each;
  return { statements: statements.map(withAll), remarks: [...remarks, ...onArns] };
}
