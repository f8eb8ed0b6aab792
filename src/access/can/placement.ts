// Which of the resource policies in the paths is on the request's resource.
import { listedEntries } from "../grants/actions.js";
import { any, unknown, type Answer } from "../answer.js";
import { splitFields } from "../resources/arn.js";
import type { Binding } from "../request/evaluation-order.js";
import { filledIn, matchValue } from "../request/match-value.js";
import type { ResourcePolicy, Deployment } from "../../deployment/model.js";
import { isRcp } from "../../policy/kinds.js";
import type { Policy, Value } from "../../policy/model.js";
import { splitAction } from "../../reference/aws/actions.js";
import { resourceTypeOf } from "../../reference/aws/references.js";
import { NAMINGS } from "../../reference/resources/arns.js";
import { NAMED_IN_ARN } from "../../reference/calls/denials.js";
import { hasMark, UNKNOWN, widest } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { overlaps } from "../../support/wildcard.js";
import { documentsAmong } from "./bindings.js";
import { prefixOf } from "../../reference/names/api-names.js";
import { serviceOf, type Question } from "./question.js";
import { type KnownPolicies } from "./known-policies.js";

/** What holds the policy for an ARN: an object's bucket, a method's API, an index's table. */
function wholeResource(arn: string): string {
  const { service, resource } = splitFields(arn);
  const steps = { s3: 1, "execute-api": 1, dynamodb: 2, es: 2 }[service];
  return steps ? arn.slice(0, -resource.length) + resource.split("/").slice(0, steps).join("/") : arn;
}

/** Whether a policy's own ARNs show that it is this resource's. Undefined if it has only `*` and the like. */
function namesResource(policies: readonly Policy[], question: Question, fill: Binding["fill"]): Answer | undefined {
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

/** What a resource policy is on. A key's policy is a property of the key, so the key is its subject. */
function subjectsOf({ subjects, name, type }: ResourcePolicy, deployment: Deployment | undefined): readonly Value[] {
  const ownType = resourceTypeOf(type);
  const owners = subjects.length === 0 && NAMINGS[ownType] ? deployment?.resources.ofType(ownType) : undefined;
  const arn = owners?.find(({ address }) => address === name)?.arn;
  return arn ? [{ ...arn, ...arn.unresolved }] : subjects;
}

/** Whether a subject is the request's resource. Undefined where the resource's ARN has an id that AWS makes up. */
function isSubject(
  subjects: readonly Value[],
  { resource, hidden }: Question,
  fill: Binding["fill"],
  doubt: Answer,
): Answer | undefined {
  const whole = wholeResource(resource ?? "");
  // A subject is an ARN, a name, or a queue's URL, which ends in the name.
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

/** Whether the policy's actions are this service's. Undefined if it names no service. */
export function isForService(policies: readonly Policy[], question: Question): boolean | undefined {
  const entries = policies.flatMap(({ statements }) => statements.flatMap(listedEntries));
  const services = entries.map(({ written }) => splitAction(written.toLowerCase())[0]).filter((each) => each !== "*");
  return services.length > 0 ? services.includes(serviceOf(question)) : undefined;
}

export interface Placed {
  readonly policies: readonly Policy[];
  readonly carrier?: ResourcePolicy;
  readonly deployment: Deployment | undefined;
}

export function isOnResource(
  { policies, carrier, deployment }: Placed,
  seen: KnownPolicies,
  question: Question,
  fill: Binding["fill"],
): Answer {
  const [first] = policies;
  const isOwnService = isForService(policies, question);
  const byType = carrier && prefixOf(/^aws(?:_|::)([a-z\d]+)/i.exec(carrier.type)?.[1] ?? "");
  const isAnothers =
    isOwnService === undefined ? byType !== undefined && byType !== serviceOf(question) : !isOwnService;
  if (!first || isAnothers) return "no";
  const name = code(carrier?.name ?? first.name);
  const doubt = unknown(
    "resource",
    `whether ${name} is the policy of this resource`,
    carrier?.span ?? first.document.span,
  );
  const bySubject = carrier && isSubject(subjectsOf(carrier, deployment), question, fill, doubt);
  const byArns = namesResource(policies, question, fill);
  const sure = [bySubject, byArns].find((answer) => typeof answer === "string");
  if (sure) return sure;
  const isPutForward = seen.loose.has(first) || seen.isAllBare;
  return isPutForward && isOwnService ? "yes" : doubt;
}

/** A bare document has no kind for these two, so its name says. */
export function layerOf({ policies: [first], carrier }: Placed): "rcp" | "endpoint" | "resource" {
  const name = first?.isBare ? first.source.path.slice(first.source.path.lastIndexOf("/") + 1) : "";
  if (first && isRcp(first)) return "rcp";
  return /vpc.?endpoint|vpce/i.test(carrier?.type ?? name) || /endpoint.policy/i.test(name) ? "endpoint" : "resource";
}

export function placedIn(seen: KnownPolicies): Placed[] {
  const isResources = ({ kind }: Policy): boolean => kind === "resource";
  const carried = seen.deployments.flatMap((deployment) =>
    deployment.resourcePolicies.map((carrier) => ({
      policies: carrier.policies.filter(isResources),
      carrier,
      deployment,
    })),
  );
  const others = seen.policies.filter((policy) => isResources(policy) && !seen.placed.has(policy));
  const documents = documentsAmong(others, seen).map((policies) => ({ policies, deployment: undefined }));
  return [...carried, ...documents].filter(({ policies }) => policies.length > 0);
}
