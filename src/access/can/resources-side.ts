// Gathers the policies on the resource's side of a request: its resource policy or trust policy, RCPs and endpoint policies.
import { isExported } from "../../deployment/exported.js";
import { resourcesNamedBy } from "../../deployment/links/ends.js";
import { type BlindSpot, type Deployment, type ResourcePolicy } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { isRcp } from "../../policy/kinds.js";
import type { Policy, Value } from "../../policy/model.js";
import { soleReference } from "../../policy/named-arns.js";
import { both, sharedBy, type Presence } from "../../policy/presence.js";
import { splitAction } from "../../reference/aws/actions.js";
import { resourceTypeOf } from "../../reference/aws/references.js";
import { NAMED_IN_ARN, TRUST_ACTION } from "../../reference/calls/denials.js";
import { prefixOf } from "../../reference/names/api-names.js";
import { NAMINGS } from "../../reference/resources/arns.js";
import { cached, collect, groupBy, memoize, memoizeWeakly, unique } from "../../support/collections.js";
import { hasMark, UNKNOWN, widest } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { overlaps } from "../../support/wildcard.js";
import { answerOf, any, unknown, type Answer } from "../answer.js";
import { entryForId, listedEntries } from "../grants/actions.js";
import { evaluate } from "../request/evaluate.js";
import type { Binding, Situation } from "../request/evaluation-order.js";
import { filledIn, matchValue } from "../request/match-value.js";
import { hasIdentityPolicies, type Caller } from "../request/principals.js";
import type { Fill } from "../request/request.js";
import { splitFields } from "../resources/arn.js";
import { bindingOf, documentsAmong, fillFor, organizationBindings, unseenBinding } from "./bindings.js";
import { hidingSpotsOf, mayGivePolicyTo } from "./blind-spots.js";
import { callerOfArn } from "./caller.js";
import { findHolder, type HolderMatches } from "./holders.js";
import { deploymentHolding, type Candidate, type KnownPolicies } from "./known-policies.js";
import { maskAccount, serviceOf, type Question } from "./question.js";

/** The ARN of the resource whose policy governs `arn`: the bucket of an object, the API of a method, the function of an alias. */
export function wholeResource(arn: string): string {
  const { service, resource } = splitFields(arn);
  if (service === "lambda") return arn.replace(/(:function:[^:]*):.*/, "$1");
  const steps = { s3: 1, "execute-api": 1, dynamodb: 2, es: 2 }[service];
  return steps ? arn.slice(0, -resource.length) + resource.split("/").slice(0, steps).join("/") : arn;
}

/** Whether the policy's `Resource` entries name the requested resource. Undefined if an entry such as `*` leaves that open. */
function namesResource(policies: readonly Policy[], question: Question, fill: Fill): Answer | undefined {
  const { resource } = question;
  const values = policies
    .flatMap(({ statements }) => statements.flatMap(({ resources }) => resources?.values ?? []))
    .map((value) => ({ ...value, ...filledIn(value, { fill }) }));
  const arns = values.filter(({ masked }) => masked.startsWith("arn:") || masked.startsWith(UNKNOWN));
  if (resource === undefined || arns.length === 0) return undefined;
  const evaluating = { request: { ...question, fill }, hasVariables: false };
  const whole = (value: Value): Value =>
    value.masked.startsWith("arn:") ? { ...value, masked: wholeResource(value.masked) } : value;
  const answer = any(
    arns.flatMap((value) => [
      matchValue(value, resource, "resource", evaluating),
      matchValue(whole(value), wholeResource(resource), "resource", evaluating),
    ]),
  );
  return answer === "no" && arns.length < values.length ? undefined : answer;
}

/** The resources that a resource policy is attached to. For a policy written inside a resource, such as a KMS key, that resource. */
function attachedResourcesOf(
  { subjects, name, type }: ResourcePolicy,
  deployment: Deployment | undefined,
): readonly Value[] {
  const ownType = resourceTypeOf(type);
  const owner = subjects.length === 0 && NAMINGS[ownType] ? deployment?.resources.at(name) : undefined;
  const arn = owner?.type === ownType ? owner.arn : undefined;
  return arn ? [{ ...arn, ...arn.unresolved }] : subjects;
}

/** Whether the request is for one of `subjects`, the resources that a policy is on. Undefined if, say, their ARNs hold random ids. */
function isRequestedResource(
  subjects: readonly Value[],
  { resource, hidden }: Question,
  fill: Fill,
  doubt: Answer,
): Answer | undefined {
  const whole = wholeResource(resource ?? "");
  // A policy's resource is given as an ARN, a name, or an SQS queue URL, which ends in the queue's name.
  const texts = subjects.map((subject) => filledIn(subject, { fill }).masked.replace(/^https:.*\//, ""));
  const lastOf = (text: string): string => text.split(/[:/]/).at(-1) ?? "";
  if (texts.some((text) => hasMark(text) && [whole, lastOf(whole)].includes(text))) return "yes";
  if (texts.length > 0 && texts.every((text) => hidden.areApart?.(lastOf(text), lastOf(whole)))) return "no";
  const { service, resource: field } = splitFields(hidden.mask(whole));
  const name = NAMED_IN_ARN.get(service)?.exec(field)?.[1];
  if (name === undefined || subjects.length === 0) return undefined;
  return any(
    texts.map((masked) => {
      const own = masked.startsWith("arn:")
        ? (NAMED_IN_ARN.get(service)?.exec(splitFields(masked).resource)?.[1] ?? masked)
        : masked;
      if (own === name && !own.includes(UNKNOWN)) return "yes";
      return overlaps(widest(own), widest(name)) ? doubt : "no";
    }),
  );
}

const servicesIn = memoizeWeakly((policies: readonly Policy[]): string[] => {
  const entries = policies.flatMap(({ statements }) => statements.flatMap(listedEntries));
  return unique(entries.map(({ written }) => splitAction(written.toLowerCase())[0]).filter((each) => each !== "*"));
});

/** Whether any of the policy's actions is in the request's service. Undefined if the actions name no service. */
function isForService(policies: readonly Policy[], question: Question): boolean | undefined {
  const services = servicesIn(policies);
  return services.length > 0 ? services.includes(serviceOf(question)) : undefined;
}

interface ResourceDocument {
  readonly policies: readonly Policy[];
  readonly resourcePolicy?: ResourcePolicy;
  readonly deployment: Deployment | undefined;
}

const serviceOfCarrier = memoize((type: string) => prefixOf(/^aws(?:_|::)([a-z\d]+)/i.exec(type)?.[1] ?? ""));

/** Whether a policy is surely on another service's resource. Where its actions name no service, the type that carries it tells. */
export function isForAnotherService(
  policies: readonly Policy[],
  carrier: string | undefined,
  service: string,
): boolean {
  const services = servicesIn(policies);
  if (services.length > 0) return !services.includes(service);
  const byType = carrier === undefined ? undefined : serviceOfCarrier(carrier);
  return byType !== undefined && byType !== service;
}

/** Caches `namesResource`, which does not depend on the caller, for a query that asks the same of every holder. */
const namingsUnder = memoizeWeakly<NonNullable<Fill>, Map<Policy, Map<string | undefined, Answer | undefined>>>(
  () => new Map(),
);

function isOnResource(
  { policies, resourcePolicy, deployment }: ResourceDocument,
  seen: KnownPolicies,
  question: Question,
  fill: Fill,
): Answer {
  const [first] = policies;
  if (!first || isForAnotherService(policies, resourcePolicy?.type, serviceOf(question))) return "no";
  const name = code(resourcePolicy?.name ?? first.name);
  const span = resourcePolicy?.span ?? first.document.span;
  const doubt = unknown("resource", `whether ${name} is the policy of this resource`, span);
  const byAttachment =
    resourcePolicy && isRequestedResource(attachedResourcesOf(resourcePolicy, deployment), question, fill, doubt);
  const known = fill && cached(namingsUnder(fill), first, () => new Map<string | undefined, Answer | undefined>());
  const byArns = cached(known ?? new Map<string | undefined, Answer | undefined>(), question.resource, () =>
    namesResource(policies, question, fill),
  );
  const sure = [byAttachment, byArns].find((answer) => typeof answer === "string");
  if (sure) return sure;
  const isPutForward = seen.loose.has(first) || seen.isAllBare;
  return isPutForward && isForService(policies, question) ? "yes" : doubt;
}

/** Tells RCPs and VPC endpoint policies from other resource policies. For a standalone policy file, the file's name decides. */
function layerOf({ policies: [first], resourcePolicy }: ResourceDocument): "rcp" | "endpoint" | "resource" {
  const name = first?.isBare ? first.source.path.slice(first.source.path.lastIndexOf("/") + 1) : "";
  if (first && isRcp(first)) return "rcp";
  return /vpc.?endpoint|vpce/i.test(resourcePolicy?.type ?? name) || /endpoint.policy/i.test(name)
    ? "endpoint"
    : "resource";
}

function resourceDocumentsIn(seen: KnownPolicies): ResourceDocument[] {
  const isResources = ({ kind }: Policy): boolean => kind === "resource";
  const attached = seen.deployments.flatMap((deployment) =>
    deployment.resourcePolicies.map((resourcePolicy) => ({
      policies: resourcePolicy.policies.filter(isResources),
      resourcePolicy,
      deployment,
    })),
  );
  const others = seen.policies.filter((policy) => isResources(policy) && !seen.placed.has(policy));
  const documents = documentsAmong(others, seen).map((policies) => ({ policies, deployment: undefined }));
  return [...attached, ...documents].filter(({ policies }) => policies.length > 0);
}

const documentsByLayer = memoizeWeakly((seen: KnownPolicies) => groupBy(resourceDocumentsIn(seen), layerOf));

/** The unit's resources that a policy is on. Undefined if it may be on any other. */
export function resourcesWith(resourcePolicy: ResourcePolicy, deployment: Deployment): Resource[] | undefined {
  const [{ addsTo }, { resources }] = [resourcePolicy, deployment];
  const owners = addsTo
    ? [resourcesNamedBy(resources, addsTo.arn, addsTo.type)]
    : attachedResourcesOf(resourcePolicy, deployment).map((subject) =>
        collect([soleReference(subject.unresolved ?? subject)?.address], (address) => resources.at(address)),
      );
  const isSure = owners.length > 0 && owners.every(([owner]) => owner && owner.type in NAMINGS);
  return isSure ? owners.flat() : undefined;
}

const ownersOf = memoizeWeakly(
  ({ resourcePolicy, deployment }: ResourceDocument) =>
    resourcePolicy && deployment && resourcesWith(resourcePolicy, deployment),
);

/** A quick test that spares a large unit from weighing every policy for every request. Two resources of one name may be one. */
function isOnAnother(document: ResourceDocument, on: Resource): boolean {
  const isAnother = (owner: Resource): boolean =>
    owner !== on && (owner.type !== on.type || !on.name || owner.name?.written !== on.name.written);
  return ownersOf(document)?.every(isAnother) ?? false;
}

/** Whether the unit only defines a document: no resource has it, and no module or output could take it elsewhere. */
export function isLeftUnattached(
  { policies, resourcePolicy }: Omit<ResourceDocument, "deployment">,
  { whole }: Pick<KnownPolicies, "whole">,
): boolean {
  if (resourcePolicy || hidingSpotsOf(whole).length > 0) return false;
  return policies.every(({ name }) => name.includes("aws_iam_policy_document.") && !isExported(whole, name));
}

/** Finds the role to be assumed. `--role` names that role when the caller is a service or a federated identity. */
export function findAssumed(seen: KnownPolicies, { resource, caller, hidden }: Question): HolderMatches {
  const role: Caller = resource?.includes(":role/") ? callerOfArn(resource) : { type: "role" };
  return findHolder(seen, role, hidden, !hasIdentityPolicies(caller));
}

function trustBindings(seen: KnownPolicies, question: Question, fillIn: (deployment?: Deployment) => Fill): Binding[] {
  const { candidates, by } = question.assumed ?? findAssumed(seen, question);
  const withTrust = candidates.map(([role]) => role).filter(({ trust }) => trust.length > 0);
  const forAction = withTrust.filter(({ trust }) =>
    trust.some(({ statements }) => statements.some((each) => entryForId(each, question.action.toLowerCase()))),
  );
  const roles = by === "unnamed" && forAction.length > 0 ? forAction : withTrust;
  // If an IAM caller's error names no role to assume, do not trust a match, even the only one: the role is probably elsewhere.
  const isSure =
    candidates.length === 1 && by !== "possible" && (by !== "unnamed" || !hasIdentityPolicies(question.caller));
  const held = roles.map((role) => {
    const span = role.declaration ?? question.span;
    const doubt = unknown("resource", `whether ${code(role.name)} is the role to be assumed`, span, "role");
    const binding = bindingOf("trust", role.trust, isSure ? "yes" : doubt, role);
    return { ...binding, fill: fillIn(deploymentHolding(seen, role)) };
  });
  const given = (seen.isAllBare && held.length === 0 ? seen.policies : [...seen.loose]).filter(
    ({ kind }) => kind === "trust",
  );
  return given.length > 0 ? [...held, { ...bindingOf("trust", given, "yes"), fill: fillIn() }] : held;
}

/** The blind spots that may give access without a policy, or may give a policy to the resource, if there is one. */
const spotsGranting = memoizeWeakly(({ blindSpots }: Deployment) =>
  memoize((on: Resource | undefined): BlindSpot[] =>
    blindSpots.filter((spot) => spot.kind === "permission" || (on && mayGivePolicyTo(spot, on))),
  ),
);

function grantsWithoutDocuments({ whole }: KnownPolicies, question: Question): Binding[] {
  if (question.skipsBlindSpots) return [];
  const [{ on, caller }, service] = [question, serviceOf(question)];
  const causes = spotsGranting(whole)(!hasIdentityPolicies(caller) || on?.type === "kms:key" ? on : undefined)
    .filter(({ kind, services }) => kind !== "permission" || services?.includes(service))
    .map(({ cause, span }) => ({ kind: "presence", reason: cause, span }) as const);
  return causes.length > 0 ? [unseenBinding("resource", { causes }, false)] : [];
}

/** The conditions under which the bucket, queue or key that has this policy exists. They hold, since a request was made to it. */
function presenceOfSubjects({ resourcePolicy, deployment }: ResourceDocument): Presence {
  const references = collect(resourcePolicy?.subjects ?? [], ({ unknowns }) => unknowns[0]?.refersTo);
  const own = references.length > 0 ? references : [{ address: resourcePolicy?.name, type: resourcePolicy?.type }];
  const resources = collect(own, ({ address, type = "" }) => {
    const resource = NAMINGS[resourceTypeOf(type)] && deployment?.resources.at(address);
    return resource?.type === resourceTypeOf(type) ? resource : undefined;
  });
  return sharedBy(resources.map(({ presence }) => presence));
}

function ownBinding(
  document: ResourceDocument,
  seen: KnownPolicies,
  question: Question,
  fill: Fill,
  isKey: boolean,
): Binding {
  const { policies, deployment } = document;
  // A KMS key policy always allows something, so a document that only denies must be an RCP or a fragment.
  const onlyDenies = policies.every(
    ({ statements, openStatements }) =>
      openStatements.length === 0 && statements.every(({ effect }) => effect === "Deny"),
  );
  const applies = isOnResource(document, seen, question, fill);
  const assumed = deployment && {
    tests: deployment.tests,
    presence: both(question.presence, presenceOfSubjects(document)),
  };
  return { ...bindingOf(isKey && onlyDenies ? "rcp" : "resource", policies, applies, assumed), fill };
}

function endpointBindings(endpoints: readonly ResourceDocument[], { span }: Question): Binding[] {
  return endpoints.map(({ policies, resourcePolicy }) => {
    const name = code(resourcePolicy?.name ?? policies[0]?.name ?? "");
    const doubt = unknown("request", `whether the request went through ${name}`, resourcePolicy?.span ?? span);
    return bindingOf("endpoint", policies, endpoints.length === 1 ? "yes" : doubt);
  });
}

/** A service may call under another principal name. So each `Allow` in the resource policy that may match gives "cannot tell". */
function forOtherPrincipals(own: readonly Binding[], question: Question): Binding[] {
  return own.flatMap(({ parts, fill, applies }) =>
    parts
      .flatMap(({ policy }) => policy.statements)
      .filter((each) => each.effect === "Allow" && evaluate(each, { ...question, fill }).applies !== "no")
      .map(({ node }) => {
        const doubt = unknown("request", "which principal the service called as", node.span);
        return { ...unseenBinding("resource", doubt, false), applies };
      }),
  );
}

function compareAccounts({ caller, owner, hidden, span }: Question): Answer {
  const doubt = unknown("request", "whether the resource is in the caller's account", span);
  if (owner === undefined || caller.account === undefined) return doubt;
  const [own, other] = [maskAccount(hidden, caller.account), maskAccount(hidden, owner)];
  if (hasMark(owner) && owner === caller.account) return "yes";
  if (!(own + other).includes(UNKNOWN)) return answerOf(own === other);
  return overlaps(widest(own), widest(other)) ? doubt : "no";
}

export function resourcesSide(
  seen: KnownPolicies,
  candidate: Candidate | undefined,
  question: Question,
): Omit<Situation, "request" | "caller"> {
  const { caller, owner, blame, known, target, span, resource } = question;
  const home = candidate && deploymentHolding(seen, candidate[0]);
  const accounts = compareAccounts(question);
  const region = resource?.startsWith("arn:") ? splitFields(resource).region : undefined;
  const fillIn = (deployment?: Deployment): Fill => {
    const isHome = deployment !== undefined && deployment === home && accounts !== "no";
    const account = owner ?? (isHome ? caller.account : undefined);
    return fillFor({ account, region, deployment }, question, isHome ? candidate?.[0] : undefined);
  };
  const byLayer = documentsByLayer(seen);
  const isTrust = TRUST_ACTION.test(question.action);
  const isKey = serviceOf(question) === "kms" && (target ? target.type.name === "key" : Boolean(known?.targets.length));
  const hasOwnPolicy = !isTrust && known?.targets.length !== 0 && (isKey || serviceOf(question) !== "kms");
  const atHome = { ...question, presence: both(question.presence, candidate?.[0].presence) };
  const onResource = (hasOwnPolicy ? (byLayer.get("resource") ?? []) : [])
    .filter(({ policies }) => isForService(policies, question) !== false)
    .filter((document) => !question.on || !(isOnAnother(document, question.on) || isLeftUnattached(document, seen)))
    .map((document) => ({
      document,
      binding: ownBinding(
        document,
        seen,
        document.deployment === home ? atHome : question,
        fillIn(document.deployment),
        isKey,
      ),
    }))
    .filter(({ binding }) => binding.applies !== "no");
  const own = onResource.map(({ binding }) => binding);
  const endpoints = blame?.layer === "endpoint" ? (byLayer.get("endpoint") ?? []) : [];
  const rcps = unique((byLayer.get("rcp") ?? []).flatMap(({ policies }) => policies));
  const bindings = [
    ...own,
    ...(question.hasOtherPrincipals ? forOtherPrincipals(own, question) : []),
    ...(isTrust ? trustBindings(seen, question, fillIn) : []),
    // An unattached policy on `sts` actions is an RCP. It was read as a resource policy because it has a `Resource`.
    ...(isTrust ? (byLayer.get("resource") ?? []) : [])
      .filter(({ policies, resourcePolicy }) => !resourcePolicy && isForService(policies, question))
      .map(({ policies }) => bindingOf("rcp", policies, "yes")),
    ...grantsWithoutDocuments(seen, question),
    ...organizationBindings("rcp", rcps, seen, question),
    ...endpointBindings(endpoints, question),
  ];
  const needsOwnPolicy = isTrust || isKey;
  // If AWS blames a missing `Allow` in the resource policy, the call crossed accounts: within one account none is needed.
  const isShownAcross = blame?.layer === "resource" && blame.how === "implicit" && !needsOwnPolicy;
  const isMadeTogether = own.length > 0 && home && onResource.every(({ document }) => document.deployment === home);
  const isSameAccount =
    typeof accounts === "string" ? accounts : isShownAcross ? "no" : isMadeTogether ? "yes" : accounts;
  const noun = isTrust ? "trust policy" : isKey ? "key policy" : "resource-based policy";
  const where = accounts === "no" ? ` in account ${code(owner ?? "")}` : "";
  const mustBeSeen = !hasIdentityPolicies(caller) || (accounts === "no" && !blame?.layer);
  const unseen = question.on ? "no" : unknown("resource", `a ${noun}${where} that is not in the paths`, span);
  const absentOwnPolicy = mustBeSeen ? unseen : "yes";
  return { bindings, isSameAccount, needsOwnPolicy, absentOwnPolicy };
}
