// Tag repairs, the riskiest kind. Each condition lands only on the actions and types that carry its key.
import type { FixValues } from "../../../rules/repairs.js";
import { actionsOf } from "../../access/grants/actions.js";
import { grantsOf, mayWork, type Grant } from "../../access/grants/grants.js";
import { arnPattern, canBe, isTypeWide } from "../../access/resources/arn.js";
import { canBeTarget } from "../../access/resources/of-type.js";
import { typeWideArn } from "../../advice/arn-style.js";
import { isWideOpen } from "../../advice/tag-scope.js";
import { trustCautionFor, untaggableFor } from "../../advice/untaggable.js";
import type { Holder } from "../../deployment/model.js";
import type { Policy, Statement, Value } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { stringAt } from "../../policy/tree.js";
import { actionsMatching } from "../../reference/aws/actions.js";
import { isOnSeveralPages } from "../../reference/aws/citations.js";
import { tagRoleOf } from "../../reference/aws/condition-keys.js";
import { addsTags, awsOwnedTargets, createdTargets, isTaggingAction, sendsTags } from "../../reference/aws/tagging.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { copyCallOf, isCopy, templateOf } from "../../reference/calls/copies.js";
import { lookUp, TAG_CAVEATS } from "../../reference/corrections.js";
import { collect, compareText, groupBy, memoizeWeakly, once, unique, uniqueBy } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import type { NewCondition } from "../edit/dialect.js";
import { Unfixable } from "../edit/edit.js";
import { checkResourceless } from "./dead-guards.js";
import { remainder, stringCondition, type Plan } from "./index.js";
import type { Copy } from "./parts.js";

/** The EC2 calls that `ec2:CreateAction` may name. */
const createCalls = once(() =>
  actionsMatching("ec2:*").filter((action) => sendsTags(action) && !isTaggingAction(action)),
);

/** A grant for each call and each type that the holder may create with it. */
const creationsOf = memoizeWeakly(({ policies }: Holder): Grant[] =>
  collect(createCalls() ?? [], (action) =>
    uniqueBy(grantsOf(policies, action, createdTargets(action)).filter(mayWork), ({ target }) => target),
  ),
);

/** The names of the granted calls that make one of these resources. On any other call, the condition could never hold. */
function callsThatCreate(holders: readonly Holder[], resources: readonly Text[]): string[] {
  const patterns = resources.map((resource) => arnPattern(resource));
  const creations = collect(holders, creationsOf).filter(
    ({ target }) => target && patterns.some((pattern) => canBe(pattern, target.type)),
  );
  return unique(creations.map(({ action }) => action.name)).sort(compareText);
}

type Tag = Readonly<Record<string, string>>;

/** Entries on resources under one tag key, such as `aws:ResourceTag`, or under none. */
interface Group {
  readonly key: string | undefined;
  readonly entries: Value[];
  /** The tag for the entries' service. */
  readonly tag: Tag;
  resources: Text[];
}

const CREATE_ACTION = "ec2:CreateAction";

function isRequestKey(key: string | undefined): boolean {
  return tagRoleOf(`${key ?? ""}/`) === "request";
}

function refuse(action: Action): string | undefined {
  if (lookUp(TAG_CAVEATS, action.service).length > 0) return "the service's tag conditions are opt-in or partial";
  if (addsTags(action))
    return action.id === "ec2:CreateTags"
      ? undefined
      : "a tag condition on a tagging action may deny tagging at creation, and this service has no safe form for it";
  if (awsOwnedTargets(action).length > 0)
    return "the call may also use a resource that AWS publishes, which carries no tag of yours";
  if (isCopy(action) && !copyCallOf(action)?.hasTaggedForm)
    return "the call has a source and a copy of one type, and no tag condition is known to work for both. Name the two by their ARNs";
  const created = createdTargets(action);
  if (action.creates === "always" && created.length > 0)
    return created.some((target) => target.tagKey) ? undefined : "what the call creates cannot carry a request tag";
  return action.creates !== "never" || action.targets.some((target) => isRequestKey(target.tagKey))
    ? "the call can send tags of its own as well as meet those of a resource, so no one tag key fits"
    : undefined;
}

/** The tag key for each of the statement's resources. One that spans types with different keys is spelt out by type. */
function split(policy: Policy, statement: Statement, action: Action): { key: string | undefined; resource: Text }[] {
  const reason = refuse(action);
  if (reason) throw new Unfixable(reason);
  return (statement.resources?.values ?? []).flatMap((resource) => {
    const targets = action.targets.filter((target) => canBeTarget(resource, target));
    const keyOf = (target: Target): string | undefined =>
      isWideOpen(resource, target) && target.part !== "referred-to" ? target.tagKey : undefined;
    const keys = unique(targets.map(keyOf));
    if (keys.some(Boolean)) checkResourceless(action, resource);
    // Tags mean nothing on a type that cannot carry them, so a tagging action loses nothing there.
    if (keys.length <= 1 || isTaggingAction(action))
      return targets.length > 0 ? [{ key: keys.find(Boolean), resource }] : [];
    const pattern = arnPattern(resource);
    if (isOnSeveralPages(action) || !targets.every(({ type }) => isTypeWide(pattern, type)))
      throw new Unfixable("its resources cannot be told apart by type");
    const spell = ({ type }: Target, template: string): Text =>
      pattern.fields
        ? typeWideArn(type, [resource], { template })
        : typeWideArn(
            type,
            policy.statements.flatMap((each) => each.resources?.values ?? []),
            { template, isEverywhere: true },
          );
    // A source never carries a request tag, so the copy needs no ARN of its own, and no `${*}` that a template must escape.
    return targets.flatMap((target) =>
      (target.copy?.side === "source" ? [templateOf(target)] : target.type.arns).map((template) => ({
        key: keyOf(target),
        resource: spell(target, template),
      })),
    );
  });
}

/** A wildcard may take in such a call beside others that a tag does confine. */
function checkTaggable(holders: readonly Holder[], entry: Value): void {
  for (const action of actionsOf(entry)) {
    const { instead } = untaggableFor(holders, action) ?? {};
    if (instead) throw new Unfixable(`a tag cannot confine ${code(action.id)}. ${instead.replace(/\.$/, "")}`);
    if (trustCautionFor(holders, action))
      throw new Unfixable(
        `who assumes the role is not known, and a tag would stop a service that calls ${code(action.id)} for the role`,
      );
  }
}

function tagFor({ document }: Policy, { service }: Action, { tag = {}, tagByService = {} }: FixValues): Tag {
  const own = tagByService[service] ?? tag;
  if (Object.keys(own).length === 0) throw new Unfixable(`it needs a tag for ${code(service)}: \`--tag KEY=VALUE\``);
  if (Object.values(own).some((value) => value.includes("${")) && stringAt(document, "Version") !== "2012-10-17")
    throw new Unfixable("a policy variable is plain text unless the policy's `Version` is `2012-10-17`");
  return own;
}

function sayTag(tag: Tag): string {
  return Object.entries(tag)
    .map(([name, value]) => code(`${name}=${value}`))
    .join(" and ");
}

function groupsOf(
  policy: Policy,
  holders: readonly Holder[],
  statement: Statement,
  entry: Value,
  values: FixValues,
): Group[] {
  checkTaggable(holders, entry);
  if (statement.resources?.isNegated) throw new Unfixable("the statement uses `NotResource`");
  const shapeOf = (groups: Group[]): string =>
    JSON.stringify(groups.map(({ key, resources }) => [key, resources.map(({ written }) => written)]));
  const actions = actionsOf(entry);
  const wildcard = new Unfixable(
    "the wildcard grants actions that need different conditions. Spell out the actions that are needed",
  );
  if (
    actions.length === 0 ||
    (actions.length > 1 && actions.some((action) => action.targets.length === 0 || refuse(action) || addsTags(action)))
  )
    throw wildcard;
  const [groups = [], ...others] = actions.map((action) =>
    [...groupBy(split(policy, statement, action), ({ key }) => key)].map(([key, items]) => ({
      key,
      entries: [entry],
      tag: tagFor(policy, action, values),
      resources: uniqueBy(
        items.map(({ resource }) => resource),
        ({ written }) => written,
      ),
    })),
  );
  if (others.some((other) => shapeOf(other) !== shapeOf(groups))) throw wildcard;
  return groups;
}

/** Two groups share a statement when neither's resources give the other's actions anything new. */
function merge(groups: readonly Group[]): Group[] {
  const gainsNothing = (group: Group, { resources }: Group): boolean =>
    resources.every(
      (resource) =>
        group.resources.some(({ written }) => written === resource.written) ||
        !group.entries
          .flatMap(actionsOf)
          .some(({ targets }) => targets.some(({ type }) => canBe(arnPattern(resource), type))),
    );
  const merged: Group[] = [];
  for (const group of groups) {
    const twin = merged.find(
      (other) =>
        other.key === group.key &&
        (!group.key || sayTag(other.tag) === sayTag(group.tag)) &&
        gainsNothing(other, group) &&
        gainsNothing(group, other),
    );
    if (!twin) merged.push({ ...group, entries: [...group.entries] });
    twin?.entries.push(...group.entries);
    if (twin) twin.resources = uniqueBy([...twin.resources, ...group.resources], ({ written }) => written);
  }
  return merged;
}

/** The second statement that `ec2:CreateTags` needs, on the resources that the holders' create calls make. */
function taggingOnCreate(holders: readonly Holder[], groups: readonly Group[]): Group[] {
  return groups
    .filter(({ key, entries }) => key && entries.flatMap(actionsOf).some(addsTags))
    .map(({ entries, tag, resources }) => ({
      key: CREATE_ACTION,
      entries,
      tag,
      resources: resources.filter((resource) => callsThatCreate(holders, [resource]).length > 0),
    }))
    .filter(({ resources }) => resources.length > 0);
}

function cautionsOf(groups: readonly Group[], tags: string): string[] {
  const typesUnder = (isWanted: (key: string) => boolean): string[] =>
    unique(
      groups
        .filter(({ key }) => key && key !== CREATE_ACTION && isWanted(key))
        .flatMap(({ entries, resources }) =>
          entries
            .flatMap(actionsOf)
            .filter((action) => !isTaggingAction(action))
            .flatMap(({ targets }) =>
              targets
                .filter(({ type }) => resources.some((resource) => canBe(arnPattern(resource), type)))
                .map(({ type }) => type.name),
            ),
        ),
    );
  const [existing, created] = [typesUnder((key) => !isRequestKey(key)), typesUnder(isRequestKey)];
  const publishes = groups.some(
    ({ key, entries }) => key && entries.flatMap(actionsOf).some(({ id }) => id === "sns:Publish"),
  );
  const retags = groups.some(({ entries }) => entries.flatMap(actionsOf).some(isTaggingAction));
  return [
    ...(existing.length > 0
      ? [
          `Each existing ${codeList(existing, Infinity)} that the holder uses must carry ${tags}, and so must each that it creates from now on.`,
        ]
      : []),
    ...(publishes
      ? ["The holder must send no mobile push notifications: an endpoint has no tags, so they would stop."]
      : []),
    ...(retags ? [`An existing resource must carry ${tags} before the holder can change its tags.`] : []),
    ...(created.length > 0
      ? [`The caller must send ${tags} for each ${codeList(created, Infinity)} that it creates.`]
      : []),
  ];
}

function sidOf({ key, entries }: Group): string {
  const [only, ...more] = entries.flatMap(actionsOf);
  if (key === CREATE_ACTION) return "TagOnCreate";
  const [suffix, general] = !key
    ? ["OnExisting", "UseExisting"]
    : isRequestKey(key)
      ? ["WithTags", "CreateWithTags"]
      : ["IfTagged", "ManageTagged"];
  return only && more.length === 0 ? only.name + suffix : general;
}

export function planTags(
  policy: Policy,
  holders: readonly Holder[],
  statement: Statement,
  entries: readonly Value[],
  values: FixValues,
): Plan {
  const own = entries.flatMap((entry) => groupsOf(policy, holders, statement, entry, values));
  const groups = merge([...own, ...taggingOnCreate(holders, own)]).sort(
    (a, b) => Number(Boolean(a.key)) - Number(Boolean(b.key)),
  );
  const conditionsOf = (key: string, { resources, tag }: Group): NewCondition[] =>
    key === CREATE_ACTION
      ? [stringCondition(key, callsThatCreate(holders, resources))]
      : Object.entries(tag).map(([name, value]) => stringCondition(`${key}/${name}`, [value]));
  const parts = groups.map((group): Copy => ({
    name: sidOf(group),
    actions: group.entries,
    resources: group.resources,
    conditions: group.key ? conditionsOf(group.key, group) : [],
  }));
  return {
    rewrites: [{ statement, parts: [...remainder(statement, entries), ...parts] }],
    actions: entries.flatMap(actionsOf).map(({ id }) => id),
    effect: "narrows",
    cautions: [...groupBy(groups, ({ tag }) => sayTag(tag))].flatMap(([tags, alike]) => cautionsOf(alike, tags)),
  };
}
