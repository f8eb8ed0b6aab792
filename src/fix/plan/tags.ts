// Plans repairs that add tag conditions. These are the riskiest repairs, so each condition is put only on the actions and
// resource types that support its key.
import type { Refusal } from "../../../rules/finding.js";
import type { FixValues } from "../../../rules/repairs.js";
import { narrowsValues } from "../../access/conditions/guards.js";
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
import { Unfixable, type Copy, type NewCondition } from "../edit/edit.js";
import { SPELL_OUT, thenRetry, unstopped } from "../reasons.js";
import { checkResourceless } from "./conditions.js";
import { remainder, stringCondition } from "./index.js";
import type { Plan } from "./plan.js";

/** The EC2 calls that `ec2:CreateAction` may name. */
const createCalls = once(() =>
  actionsMatching("ec2:*").filter((action) => sendsTags(action) && !isTaggingAction(action)),
);

/** The holder's grants of EC2 create calls: one grant for each pair of a call and a resource type that the call creates. */
const creationsOf = memoizeWeakly(({ policies }: Holder): Grant[] =>
  collect(createCalls() ?? [], (action) =>
    uniqueBy(grantsOf(policies, action, createdTargets(action)).filter(mayWork), ({ target }) => target),
  ),
);

/** The values for `ec2:CreateAction`: the calls, such as `RunInstances`, by which the holders can create these resources. */
function callsThatCreate(holders: readonly Holder[], resources: readonly Text[]): string[] {
  const patterns = resources.map((resource) => arnPattern(resource));
  const creations = collect(holders, creationsOf).filter(
    ({ target }) => target && patterns.some((pattern) => canBe(pattern, target.type)),
  );
  return unique(creations.map(({ action }) => action.name)).sort(compareText);
}

type Tag = Readonly<Record<string, string>>;

/** A statement to be written: `Action` entries and resources that share a key such as `aws:ResourceTag`, or need none. */
interface Group {
  readonly key: string | undefined;
  readonly entries: Value[];
  /** The tag that is configured for the service of these actions. */
  readonly tag: Tag;
  resources: Text[];
}

const CREATE_ACTION = "ec2:CreateAction";

function isRequestKey(key: string | undefined): boolean {
  return tagRoleOf(`${key ?? ""}/`) === "request";
}

const NAME_THEM = "List the ARNs of the resources in `Resource` instead";

/** Returns why a tag condition cannot safely be put on `action`, or undefined if it can. */
function refusalFor(action: Action): Refusal | undefined {
  const refusal = (cause: string): Refusal => ({ cause, remedy: NAME_THEM });
  if (lookUp(TAG_CAVEATS, action.service).length > 0)
    return refusal("the service's tag conditions are opt-in or partial");
  if (addsTags(action))
    return action.id === "ec2:CreateTags"
      ? undefined
      : refusal("a tag condition on a tagging action may deny tagging at creation");
  if (awsOwnedTargets(action).length > 0)
    return refusal("the call may also use a resource that AWS publishes, which carries no tag of yours");
  if (isCopy(action) && !copyCallOf(action)?.hasTaggedForm)
    return {
      cause: "the call has a source and a copy of one type, and no tag condition is known to work for both",
      remedy: "Name the two by their ARNs",
    };
  const created = createdTargets(action);
  if (action.creates === "always" && created.length > 0)
    return created.some((target) => target.tagKey)
      ? undefined
      : refusal("what the call creates cannot carry a request tag");
  return action.creates !== "never" || action.targets.some((target) => isRequestKey(target.tagKey))
    ? refusal("the call may both create a resource and use an existing one, so no one tag key fits")
    : undefined;
}

/** Throws if the statement is for tagging at creation, which a test of the tags that a resource already has would stop. */
function checkRetagging({ conditions }: Statement, entry: Value): void {
  const isOnCreate = conditions.some((each) => each.name === CREATE_ACTION.toLowerCase() && narrowsValues(each));
  if (isOnCreate && actionsOf(entry).some(addsTags))
    throw new Unfixable(
      `${code(CREATE_ACTION)} already limits the statement to tagging at creation`,
      "Leave it as it is or, if every create call sends your tag, require `aws:RequestTag/KEY` here too",
    );
}

/** Pairs each resource with its tag condition key. A resource such as `*` is split by type if the types' keys differ. */
function split(policy: Policy, statement: Statement, action: Action): { key: string | undefined; resource: Text }[] {
  const refusal = refusalFor(action);
  if (refusal) throw new Unfixable(refusal.cause, refusal.remedy);
  return (statement.resources?.values ?? []).flatMap((resource) => {
    const targets = action.targets.filter((target) => canBeTarget(resource, target));
    const keyOf = (target: Target): string | undefined =>
      isWideOpen(resource, target) && target.part !== "referred-to" ? target.tagKey : undefined;
    const keys = unique(targets.map(keyOf));
    if (keys.some(Boolean)) checkResourceless(action, resource);
    // A tagging action does nothing on a resource type without tags, so one condition can cover all of its resource types.
    if (keys.length <= 1 || isTaggingAction(action))
      return targets.length > 0 ? [{ key: keys.find(Boolean), resource }] : [];
    const pattern = arnPattern(resource);
    if (isOnSeveralPages(action) || !targets.every(({ type }) => isTypeWide(pattern, type)))
      throw new Unfixable("its resources cannot be told apart by type", NAME_THEM);
    const examples = pattern.fields ? [resource] : policy.statements.flatMap((each) => each.resources?.values ?? []);
    const spell = ({ type }: Target, template: string): Text =>
      typeWideArn(type, examples, pattern.fields ? { template } : { template, isEverywhere: true });
    // In a call like `ec2:CopySnapshot`, the source needs an ARN pattern that excludes the new copy. The copy's pattern may match
    // the source too: its condition is on a request tag, which a source never has. A pattern for the copy alone would need
    // `${*}`, which a template would have to escape.
    return targets.flatMap((target) =>
      (target.copy?.side === "source" ? [templateOf(target)] : target.type.arns).map((template) => ({
        key: keyOf(target),
        resource: spell(target, template),
      })),
    );
  });
}

/** Throws if a tag cannot restrict some action of `entry`. A wildcard may mix such actions with ones that a tag suits. */
function checkTaggable(holders: readonly Holder[], entry: Value): void {
  for (const action of actionsOf(entry)) {
    const { instead } = untaggableFor(holders, action) ?? {};
    if (instead) throw new Unfixable(`a tag cannot confine ${code(action.id)}`, unstopped(instead));
    if (trustCautionFor(holders, action))
      throw new Unfixable(
        `who assumes the role is not known, and a tag would stop a service that calls ${code(action.id)} for the role`,
        "If a service such as Lambda assumes the role, leave it on `*`. If not, run `fix` on files that include the role's trust policy",
      );
  }
}

function tagFor({ document }: Policy, { service }: Action, { tag = {}, tagByService = {} }: FixValues): Tag {
  const own = tagByService[service] ?? tag;
  if (Object.keys(own).length === 0)
    throw new Unfixable(
      `it needs a tag for ${code(service)}`,
      `Pass \`--tag KEY=VALUE\`, or ${code(`--service-tag ${service}:KEY=VALUE`)}`,
    );
  if (Object.values(own).some((value) => value.includes("${")) && stringAt(document, "Version") !== "2012-10-17")
    throw new Unfixable(
      "a policy variable is plain text unless the policy's `Version` is `2012-10-17`",
      thenRetry("Set that `Version`"),
    );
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
  checkRetagging(statement, entry);
  if (statement.resources?.isNegated)
    throw new Unfixable("the statement uses `NotResource`", thenRetry("List the resources in `Resource`"));
  const signatureOf = (groups: Group[]): string =>
    JSON.stringify(groups.map(({ key, resources }) => [key, resources.map(({ written }) => written)]));
  const actions = actionsOf(entry);
  const wildcard = new Unfixable("the wildcard grants actions that need different conditions", SPELL_OUT);
  if (
    actions.length === 0 ||
    (actions.length > 1 &&
      actions.some((action) => action.targets.length === 0 || refusalFor(action) || addsTags(action)))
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
  if (others.some((other) => signatureOf(other) !== signatureOf(groups))) throw wildcard;
  return groups;
}

/** Joins planned statements with the same condition key and tag, unless that would give an action resources that it lacked. */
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
    if (twin) {
      twin.entries.push(...group.entries);
      twin.resources = uniqueBy([...twin.resources, ...group.resources], ({ written }) => written);
    } else merged.push({ ...group, entries: [...group.entries] });
  }
  return merged;
}

/** Plans an extra `ec2:CreateTags` statement with `ec2:CreateAction`, so that holders can still tag what they create. */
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
  const typesIn = ({ entries, resources }: Group): string[] =>
    entries
      .flatMap(actionsOf)
      .filter((action) => !isTaggingAction(action))
      .flatMap(({ targets }) => targets)
      .filter(({ type }) => resources.some((resource) => canBe(arnPattern(resource), type)))
      .map(({ type }) => type.name);
  const typesUnder = (isWanted: (key: string) => boolean): string[] =>
    unique(groups.filter(({ key }) => key && key !== CREATE_ACTION && isWanted(key)).flatMap(typesIn));
  const [existing, created] = [typesUnder((key) => !isRequestKey(key)), typesUnder(isRequestKey)];
  const publishes = groups.some(
    ({ key, entries }) => key && entries.flatMap(actionsOf).some(({ id }) => id === "sns:Publish"),
  );
  const retags = groups.some(({ entries }) => entries.flatMap(actionsOf).some(isTaggingAction));
  return [
    existing.length > 0 &&
      `Each existing ${codeList(existing, Infinity)} that the holder uses must carry ${tags}, and so must each that it creates from now on.`,
    publishes && "The holder must send no mobile push notifications: an endpoint has no tags, so they would stop.",
    retags && `An existing resource must carry ${tags} before the holder can change its tags.`,
    created.length > 0 && `The caller must send ${tags} for each ${codeList(created, Infinity)} that it creates.`,
  ].filter((caution) => caution !== false);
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
    staysAtInfo: groups.some(({ key }) => key === CREATE_ACTION) ? "ec2:createtags" : undefined,
    cautions: [...groupBy(groups, ({ tag }) => sayTag(tag))].flatMap(([tags, alike]) => cautionsOf(alike, tags)),
  };
}
