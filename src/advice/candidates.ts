// Finds which resources of a type a role is likely to use, so that advice can name them in place of `*`.
import { arnPattern, canBe, isTypeWide } from "../access/resources/arn.js";
import { listedEntries } from "../access/grants/actions.js";
import { writtenPoliciesOf } from "../deployment/holdings.js";
import { resourcesNamedBy } from "../deployment/links/ends.js";
import { linksOf } from "../deployment/links/index.js";
import { keysNamedBy, keysOf } from "../deployment/links/keys.js";
import { needsOf, type Link } from "../deployment/links/link.js";

import type { Deployment, Holder } from "../deployment/model.js";
import type { Resource } from "../deployment/resources.js";
import { addressesOf, givenTo, settingsIn, workloadsOf, type Setting } from "../deployment/workloads.js";
import type { Statement, Value } from "../policy/model.js";
import { resolved } from "../policy/references.js";
import { isKnown, type Text } from "../policy/text.js";
import { isOpaque, stringNode } from "../policy/tree.js";
import { resourceTypesOf, splitAction } from "../reference/aws/actions.js";
import { meaningOf, resourceTypeOf } from "../reference/aws/references.js";
import {
  endsInId,
  INCIDENTAL_TYPES,
  LISTS_BY_DESCRIBE,
  namingOf,
  UNLISTED_TYPES,
} from "../reference/resources/parts.js";
import { collect, groupBy, memoize, memoizeWeakly, unique, without } from "../support/collections.js";
import { textAt } from "../support/source.js";

export interface Candidate {
  /** What the candidate rests on: a workload is given it, another statement names it, or the unit merely makes it. */
  readonly evidence: "given" | "sibling" | "own";
  /** For `given`, the workload. */
  readonly user?: Resource | undefined;
  readonly resource?: Resource | undefined;
  /** The text that names the candidate, and what it is. Without a `form` it gives no ARN, as a queue's URL does not. */
  readonly value?: Value | undefined;
  readonly form?: "arn" | "name" | "lookup" | undefined;
  /** The key under which the workload is given `value`. */
  readonly key?: string | undefined;
  /** True if the workload picks the resource at run time, as a state does from its input. */
  readonly isOpen?: boolean | undefined;
  /** Set if a link is the evidence: the actions that the link needs. */
  readonly actions?: readonly string[] | undefined;
}

type Labelled = Pick<Setting, "path" | "value">;

/** A unit's own resources are candidates only while there are at most this many of the type. Functions seldom call each other, so one. */
const FEW = 3;

/** A type's name as it appears in the names of variables and actions: `metricstream`. */
const nounOf = memoize((type: string): string => splitAction(type)[1].replace(/\W/g, "").toLowerCase());

function typeOf({ templateType, type }: Resource): string {
  return UNLISTED_TYPES.get(templateType)?.type ?? type;
}

function ofType({ resources }: Deployment, type: string): Resource[] {
  const unlisted = [...UNLISTED_TYPES].filter(([, each]) => each.type === type).map(([name]) => name);
  return [...resources.ofType(type), ...resources.ofTemplateType(...unlisted)];
}

const speltOut = memoizeWeakly((value: Text) => resolved(value));

function isArnOf(value: Text, type: string): boolean {
  const spelt = isKnown(value) ? value : speltOut(value);
  if (!/^arn:\S+$/.test(spelt.masked)) return false;
  const [[service, name], pattern] = [splitAction(type), arnPattern(spelt)];
  if (pattern.fields?.service !== service) return false;
  const known = resourceTypesOf(service).find((each) => each.name === name);
  if (!known) return false;
  return canBe(pattern, known) && !isTypeWide(pattern, known) && !/^[*?]/.test(pattern.fields.resource);
}

/** What follows the type's noun in the name of a setting or of its variable: `arn` for `QUEUE_ARN`. Undefined if it has no such noun. */
function endingOf({ path, value }: Labelled, type: string): string | undefined {
  const noun = type === "kms:key" ? "kmskey" : nounOf(type);
  const labels = [...(isOpaque(value) ? [value.written] : []), path.at(-1) ?? ""];
  return collect(labels, (label) => {
    const plain = label
      .replace(/[^a-z]/gi, "")
      .toLowerCase()
      .replace("master", "")
      .replace(noun === "stream" ? /(delivery|log|metric)stream/ : /^$/, "");
    const ending = plain.includes(noun) ? plain.slice(plain.lastIndexOf(noun) + noun.length) : "?";
    return /^(arn|name|id|url|prefix)?s?$/.test(ending) ? ending : undefined;
  })[0];
}

/** The types that people pass by name under a bare noun, such as `TABLE`. */
const PASSED_BY_NAME = /^(s3:bucket|dynamodb:table|logs:log-group)$/;

function namedIn({ resources }: Deployment, setting: Labelled, type: string): Omit<Candidate, "evidence">[] {
  const { value, path } = setting;
  const form = isArnOf(value, type) ? "arn" : undefined;
  const own = unique([
    ...collect(addressesOf(value), (address) => resources.at(address)).filter((each) => typeOf(each) === type),
    ...resourcesNamedBy(resources, value, type),
    ...collect(type === "kms:key" ? keysNamedBy(resources, value) : [], ({ resource }) => resource),
  ]);
  const reference = isOpaque(value) ? value.unknowns[0]?.refersTo : undefined;
  const isName = reference !== undefined && meaningOf(reference)?.form === "name";
  if (own.length > 0) return own.map((resource) => ({ resource, value, form: isName ? "name" : form }));
  if (reference?.isLookup && resourceTypeOf(reference.type ?? "") === type) return [{ value, form: "lookup" }];
  if (form) return [{ value, form }];
  const ending = endingOf(setting, type);
  if (ending === undefined || reference?.type || /^(arn:|alias\/aws\/|true$|false$)|\$\{/.test(value.masked)) return [];
  if (path.at(-1)?.endsWith(".$") || value.masked.startsWith("{%") || ending === "prefix") return [{ isOpen: true }];
  // The "id" of a key or a secret may as well be its ARN or its alias.
  const isNamed = endsInId(type)
    ? ending === "id" && !/^(kms|secretsmanager):/.test(type)
    : ending === "name" || (ending === "" && PASSED_BY_NAME.test(type));
  if (isNamed && !/[\s,*]/.test(value.masked)) return [{ value, form: "name" }];
  return [{ value, form: ending === "arn" && isOpaque(value) ? "arn" : undefined }];
}

const linksBy = memoizeWeakly((deployment: Deployment) => ({
  caller: groupBy(linksOf(deployment), ({ caller }) => caller),
  target: groupBy(linksOf(deployment), ({ to }) => to?.resource),
}));

function actionsFor(link: Link): string[] {
  return needsOf(link).flatMap(({ actions }) => actions.flatMap((each) => each.split("|")));
}

/** The actions that the holder's links need. */
export function neededBy(deployment: Deployment, holder: Holder): string[] {
  return collect(linksBy(deployment).caller.get(holder) ?? [], actionsFor);
}

function atEndOf(link: Link, type: string): Candidate | undefined {
  const { to, from, span } = link;
  if (!to || to.isAwsManaged || (to.resource ? typeOf(to.resource) : namingOf(to.type).whole) !== type)
    return undefined;
  const text = to.arn ?? to.name;
  return {
    evidence: "given",
    user: from,
    resource: to.resource,
    value: text && { ...stringNode(text, span), ...text },
    form: to.type !== type ? undefined : to.arn ? "arn" : "name",
    isOpen: !to.resource && /^(arn:.*[:/])?\*$/.test((to.name ?? to.arn)?.masked ?? ""),
    actions: actionsFor(link),
  };
}

const s3PermissionsIn = memoizeWeakly(({ resourcePolicies, resources }: Deployment) => {
  const all = collect(resourcePolicies, ({ addsTo, policies }) => {
    const statements = collect(policies, (policy) => policy.statements).filter(({ principals }) =>
      principals?.values.some(({ value }) => value.written.startsWith("s3.")),
    );
    const workloads = addsTo && statements.length > 0 ? resourcesNamedBy(resources, addsTo.arn, addsTo.type) : [];
    return unique(workloads).map((workload) => ({ workload, statements }));
  });
  return groupBy(all, ({ workload }) => workload);
});

/** The statements of the permissions that let S3 invoke a function. */
function s3PermissionsOf(deployment: Deployment, workload: Resource): Statement[] {
  return collect(s3PermissionsIn(deployment).get(workload) ?? [], ({ statements }) => statements);
}

function sourcesOf({ conditions }: Statement): Value[] {
  return collect(conditions, ({ name, values }) => (name === "aws:sourcearn" ? values : undefined));
}

/** Matches the bucket of a SAM function's S3 event, which the permission that SAM makes for it does not name. */
const EVENT_BUCKET = /\bBucket"?:\s*(?:!Ref|\{?\s*"?Ref"?:)\s*["']?(\w+)/g;

/** The resources that send their events to a workload, as a bucket does. The workload's code learns of them from each event. */
export function triggersOf(deployment: Deployment, workload: Resource): Resource[] {
  const linked = collect(linksBy(deployment).target.get(workload) ?? [], ({ caller, from }) =>
    typeof caller === "string" ? from : undefined,
  );
  const permissions = s3PermissionsOf(deployment, workload);
  const named = collect(collect(permissions, sourcesOf), (value) => deployment.resources.namedBy(value, "s3:bucket"));
  const events = permissions.length > 0 ? [...textAt(workload.span).matchAll(EVENT_BUCKET)] : [];
  return [...linked, ...named, ...collect(events, ([, id]) => deployment.resources.at(id))];
}

const allowsOf = memoizeWeakly((holder: Holder): Statement[] =>
  collect(writtenPoliciesOf(holder), ({ statements }) => statements).filter(({ effect }) => effect === "Allow"),
);

const ENCRYPTED_TYPES = [
  "s3:bucket",
  "sqs:queue",
  "sns:topic",
  "dynamodb:table",
  "secretsmanager:Secret",
  "ssm:parameter",
  "kinesis:stream",
];

function keysBehind(deployment: Deployment, { resource, evidence, user }: Candidate): Candidate[] {
  if (!resource || evidence === "own") return [];
  const stated = settingsIn(resource).filter(({ path }) => /kms|key_?id/i.test(path.at(-1) ?? ""));
  return [
    ...keysOf(deployment, resource).map((key) => ({ resource: key })),
    ...collect(stated, (setting) => namedIn(deployment, setting, "kms:key")),
  ].map((key) => ({ ...key, evidence, user }));
}

/** A custom resource's plain `Name` is that of what it makes, which the resource or its function is called after. */
function relabelled(setting: Setting, type: string): Labelled {
  const { owner, path, value } = setting;
  const [token] = path.join() === "Name" ? owner.property("ServiceToken") : [];
  const titles = token?.kind === "string" ? owner.alias + owner.templateType + token.written : "";
  return titles.toLowerCase().includes(nounOf(type)) ? { path: [`${nounOf(type)}Name`], value } : setting;
}

/** The buckets that Lambda permissions let invoke a function. One that is made elsewhere has no link. */
function invokingBuckets(deployment: Deployment, user: Resource): Candidate[] {
  return collect(s3PermissionsOf(deployment, user), (permission) => {
    const named = collect(sourcesOf(permission), (value) =>
      namedIn(deployment, { path: ["BucketArn"], value }, "s3:bucket"),
    );
    const isUnseen = named.length === 0 && !triggersOf(deployment, user).some(({ type }) => type === "s3:bucket");
    return (isUnseen ? [{ isOpen: true }] : named).map((each): Candidate => ({
      ...each,
      evidence: "given",
      user,
      actions: [],
    }));
  });
}

/** The sources that event source mappings poll for a function. One that is only a variable has no link, as its type is unknown. */
function polledBy(deployment: Deployment, user: Resource, type: string): Candidate[] {
  const mappings = deployment.resources.ofTemplateType(
    "AWS::Lambda::EventSourceMapping",
    "aws_lambda_event_source_mapping",
  );
  const sources = collect(mappings.map(settingsIn), (settings) =>
    settings.some(({ value }) => addressesOf(value).includes(user.address))
      ? settings.filter(
          ({ path, value }) =>
            /^event_?source_?arn$/i.test(path.join()) && isOpaque(value) && addressesOf(value).length === 0,
        )
      : undefined,
  );
  return collect(sources, (source) =>
    namedIn(deployment, source, type).map((each): Candidate => ({ ...each, evidence: "given", user })),
  );
}

function findCandidates(deployment: Deployment, holder: Holder, type: string): Candidate[] {
  const runners = holder.type === "role" ? workloadsOf(deployment, holder) : [];
  const users = unique(runners.map(({ owner }) => owner));
  const given = collect(collect(runners, givenTo), (setting) =>
    namedIn(deployment, relabelled(setting, type), type).map((each): Candidate => ({
      ...each,
      evidence: "given",
      user: setting.owner,
      key: setting.path.at(-1),
    })),
  );
  const linked = collect((users.length > 0 && linksBy(deployment).caller.get(holder)) || [], (link) =>
    atEndOf(link, type),
  );
  const triggers = collect(users, (user) =>
    collect(triggersOf(deployment, user), (resource): Candidate | undefined =>
      resource.type === type ? { evidence: "given", user, resource, actions: [] } : undefined,
    ),
  );
  const listed = collect(allowsOf(holder), ({ resources }) => (resources?.isNegated ? undefined : resources?.values));
  const siblings = collect(listed, (value) =>
    collect(
      value.masked === "*" ? [] : namedIn(deployment, { path: [], value }, type),
      (each): Candidate | undefined =>
        each.resource || each.form === "arn" || each.form === "lookup" ? { ...each, evidence: "sibling" } : undefined,
    ),
  );
  const keys = collect(type === "kms:key" ? ENCRYPTED_TYPES : [], (each) =>
    collect(candidatesOf(deployment, holder, each), (candidate) => keysBehind(deployment, candidate)),
  );
  const own = INCIDENTAL_TYPES.test(type) ? [] : without(ofType(deployment, type), users);
  const few =
    own.length <= (type === "lambda:function" ? 1 : FEW)
      ? own.map((resource): Candidate => ({ evidence: "own", resource }))
      : [];
  const invoking = collect(type === "s3:bucket" ? users : [], (user) => invokingBuckets(deployment, user));
  const polled = collect(users, (user) => polledBy(deployment, user, type));
  return [...given, ...linked, ...polled, ...triggers, ...invoking, ...siblings, ...keys, ...few];
}

const cacheOf = memoizeWeakly((deployment: Deployment) =>
  memoizeWeakly((holder: Holder) => memoize((type: string) => findCandidates(deployment, holder, type))),
);

function candidatesOf(deployment: Deployment, holder: Holder, type: string): Candidate[] {
  return cacheOf(deployment)(holder)(type);
}

/** The candidates with the best evidence, for a holder to take some actions on a type such as `sqs:queue`. */
export function bestCandidates(
  deployment: Deployment,
  holder: Holder,
  type: string,
  ids: readonly string[],
): Candidate[] {
  const all = candidatesOf(deployment, holder, type);
  if (all.length === 0) return all;
  // A queue that a function polls is weaker evidence of where it sends than a queue in its environment is.
  const direct = all.filter(
    ({ evidence, actions }) => evidence === "given" && (actions?.some((id) => ids.includes(id)) ?? true),
  );
  const indirect = all.filter(({ evidence }) => evidence !== "own");
  // A role needs the keys of all that it uses and each group that it logs to, and one that reads its events needs their bucket.
  const needsAll = /^(kms|logs):/.test(type) || (type === "s3:bucket" && ids.some((id) => !id.startsWith("s3:Put")));
  const own = indirect.length > 0 || discoveryBy(holder, type) ? [] : all;
  return [needsAll ? [] : direct, indirect, own].find(({ length }) => length > 0) ?? [];
}

/** Whether another statement of the holder grants one of the actions on a named resource of the type. */
export function namesElsewhere(holder: Holder, own: Statement, type: string, ids: readonly string[]): boolean {
  return allowsOf(holder).some(
    (statement) =>
      statement.node.span.start !== own.node.span.start &&
      statement.resources?.isNegated === false &&
      listedEntries(statement).some(({ written }) => ids.includes(written)) &&
      statement.resources.values.some((value) => isArnOf(value, type)),
  );
}

/** An action that the holder is granted by name, and that lists or creates resources of a type, such as `sqs:ListQueues`. */
export function discoveryBy(holder: Holder, type: string): string | undefined {
  const [[service], noun] = [splitAction(type), nounOf(type)];
  const plural = noun.replace(/y$/, "ie") + "s";
  const names = [`list${plural}`, `listallmy${plural}`, `create${noun}`, `run${plural}`];
  if (LISTS_BY_DESCRIBE.includes(service)) names.push(`describe${plural}`);
  // A service makes its own log group, whose name is known beforehand.
  const ids = type === "logs:log-group" ? [] : names.map((name) => `${service}:${name}`);
  return collect(allowsOf(holder), listedEntries).find(
    (entry) => isKnown(entry) && ids.includes(entry.written.toLowerCase()),
  )?.written;
}
