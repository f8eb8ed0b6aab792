// The `missing-tag-permission` rule: a create call must send tags, but the action that authorises tagging is not granted.
import { actionsOf, entryFor, listedEntries, targetsOf } from "../src/access/grants/actions.js";
import { grantOf, grantsOf, hasGrant, mayWork, type Grant } from "../src/access/grants/grants.js";
import { arnPattern } from "../src/access/resources/arn.js";
import { resourcesFor } from "../src/access/resources/of-type.js";
import { typeWideArn } from "../src/advice/arn-style.js";
import { addOnOf, admitsCall, requiresTags } from "../src/advice/tagged-creation.js";
import { writtenPoliciesOf } from "../src/deployment/holdings.js";
import type { Holder } from "../src/deployment/model.js";
import type { Policy, Statement } from "../src/policy/model.js";
import { knownAction } from "../src/reference/aws/actions.js";
import type { AddOn } from "../src/reference/calls/add-ons.js";
import { LAUNCH_NEEDS } from "../src/reference/calls/launches.js";
import { tagRoleOf } from "../src/reference/aws/condition-keys.js";
import { lookUp, TAGS_WITHOUT_PERMISSION } from "../src/reference/corrections.js";
import {
  createdTargets,
  hasListedTagging,
  isTaggingAction,
  sendsTags,
  taggingActionsFor,
} from "../src/reference/aws/tagging.js";
import type { Action, Target } from "../src/reference/aws/types.js";
import { collect, groupBy, mapSome, memoize, unique, type Some } from "../src/support/collections.js";
import { agree, code, codeList } from "../src/support/phrases.js";
import { actionsIn, typesIn } from "./finding.js";
import {
  byCause,
  cite,
  citeEach,
  itemFor,
  unseenBy,
  unseenNote,
  type Affected,
  type AffectedItem,
  type Unseen,
} from "./shared/helpers.js";
import type { FindingOf, Messages, Rule } from "./rule.js";

interface Untaggable extends Affected {
  readonly tagging: Action;
  readonly targets: readonly Target[];
  /** Tagging is granted for some of the types that the call creates, and `targets` are the others. */
  readonly isPartial: boolean;
  /** Another statement allows the same create call without requiring tags. */
  readonly worksUntagged: boolean;
}

interface Missing {
  readonly taggingId: string;
  readonly worksUntagged: boolean;
  /** Some holder has a statement for the same service with a condition on a resource tag, which retagging could defeat. */
  readonly hasTagGuards: boolean;
  readonly unseen: Unseen;
  readonly addOn: AddOn | undefined;
}

interface PartlyMissing extends Pick<Missing, "taggingId" | "unseen" | "addOn"> {
  readonly arns: readonly string[];
}

const MESSAGES = {
  "tagging-not-granted"({ taggingId, worksUntagged, hasTagGuards, unseen, addOn }: Missing, items: Some<AffectedItem>) {
    const names = actionsIn(items);
    const { conditionKeys, targets } = knownAction(taggingId);
    const actions = items.map(({ actionId }) => knownAction(actionId));
    const createAction = [...conditionKeys, ...targets.flatMap((target) => target.conditionKeys)].find((key) =>
      key.endsWith(":CreateAction"),
    );
    const calls = actions.map(({ name }) => name);
    const claim = actions.every(hasListedTagging)
      ? `Tags in a create call are authorised as ${code(taggingId)} too, so`
      : `Tags in a create call are usually authorised as a tagging action too, though AWS does not list one for every call. If so,`;
    const guard = createAction ? `, with ${code(createAction)} naming ${codeList(calls)}` : "";
    return {
      summary: `${codeList(names, 3)} must send tags, but ${code(taggingId)} is not granted for what ${agree(names, "it creates", "they create")}.`,
      consequence: `${claim} the call is denied with tags${worksUntagged ? "" : " and without"}, unless another policy grants it.${unseenNote(unseen, addOn)}`,
      help: `Allow ${code(taggingId)} on the same resources${guard}.${hasTagGuards && !createAction ? " That also lets the holder tag what exists, and so void its guards on resource tags: name the resources as narrowly as you can." : ""}`,
      citations: [...citeEach(items), cite(taggingId), ...(addOn ? [addOn.source] : [])],
    };
  },
  "tagging-partly-granted"({ taggingId, arns, unseen, addOn }: PartlyMissing, items: Some<AffectedItem>) {
    const [names, types] = [actionsIn(items), typesIn(items)];
    return {
      summary: `${codeList(names, 3)} must tag the ${codeList(types)} that ${agree(names, "it creates", "they create")}, but ${code(taggingId)} is granted only for other types.`,
      consequence: `Tagging is authorised for each resource, so a call that tags ${agree(types, "this type", "one of these types")} is denied, unless another policy grants it.${unseenNote(unseen, addOn)}`,
      help: `Add ${codeList(arns, Infinity)} to the statement that allows ${code(taggingId)} for ${agree(names, "this call", "these calls")}.`,
      citations: [...citeEach(items), cite(taggingId), ...(addOn ? [addOn.source] : [])],
    };
  },
} satisfies Messages;

export const missingTagPermission: Rule = {
  id: "missing-tag-permission",
  description: "A create action must send tags, but the tagging action is not granted",
  severity: "warning",
  kinds: ["identity"],
  messages: MESSAGES,
  check: (policy, { holders }) =>
    allowsThatMayNeedTags(policy).flatMap((statement) => {
      const untaggable = listedEntries(statement).flatMap((entry) => {
        const verdicts = actionsOf(entry)
          .filter(createsWithTags)
          .map((action) => judge(policy, holders, statement, action));
        const [first] = verdicts;
        return first && verdicts.every(Boolean) ? [{ ...first, entry }] : [];
      });
      return byCause(
        untaggable,
        ({ action, tagging, worksUntagged, isPartial }) =>
          [tagging.id, worksUntagged, isPartial, hasListedTagging(action)].join(),
        (group) => report(policy, holders, statement, group),
      );
    }),
};

/** The `Allow` statements that require tags, or all of them if a `Deny` tests request tags and so may require them instead. */
function allowsThatMayNeedTags({ statements }: Policy): Statement[] {
  const mayDenyUntagged = statements.some(
    ({ effect, conditions }) => effect === "Deny" && conditions.some(({ name }) => tagRoleOf(name) === "request"),
  );
  return statements.filter(
    ({ effect, conditions }) => effect === "Allow" && (mayDenyUntagged || conditions.some(requiresTags)),
  );
}

function createsWithTags(action: Action): boolean {
  // A call that only sometimes creates, or is not named `Create...`, counts too if AWS documents a tagging action for it.
  const creates =
    action.creates === "always" || (!isTaggingAction(action) && sendsTags(action) && hasListedTagging(action));
  return creates && sendsTags(action) && lookUp(TAGS_WITHOUT_PERMISSION, action.id).length === 0;
}

function allowsOnAnArn({ statements }: Policy, action: Action): boolean {
  return statements.some(
    (statement) =>
      statement.effect === "Allow" &&
      entryFor(statement, action) !== undefined &&
      resourcesFor(statement, undefined).length === 0,
  );
}

const targetsByType = memoize(({ targets }: Action) => groupBy(targets, ({ type }) => type));

function judge(
  policy: Policy,
  holders: readonly Holder[],
  statement: Statement,
  action: Action,
): Omit<Untaggable, "entry"> | undefined {
  const tagged = collect(targetsOf(action), (target) => grantOf([policy], statement, action, target)).filter(
    (grant) => mayWork(grant) && grant.conditions.some(requiresTags),
  );
  const created = createdTargets(action).filter((target) => tagged.some((grant) => grant.target === target));
  const taggers = taggingActionsFor(action);
  const [tagging] = taggers;
  if (!tagging || tagged.length === 0) return undefined;
  const canTag = (policies: readonly Policy[], targets: readonly Target[]): boolean =>
    taggers.some((tagger) => {
      // AWS's policies grant a tagging action on an ARN even if the reference lists no resource type for it, so accept that.
      if (tagger.targets.length === 0 && policies.some((each) => allowsOnAnArn(each, tagger))) return true;
      const ofCreated = collect(targets, ({ type }) => targetsByType(tagger).get(type));
      return hasGrant(
        policies,
        tagger,
        (grant) => admitsCall(grant, action),
        ofCreated.length > 0 ? ofCreated : undefined,
      );
    });
  if (holders.every(({ policies }) => canTag(policies, created))) {
    const isLeftOut = (target: Target): boolean =>
      tagged.some((grant) => grant.target === target && isMeantToBeTagged(grant, target)) &&
      holders.some(({ policies }) => !canTag(policies, [target]) && !isAllowedUntagged(policies, action, target));
    // Only EC2's rows in the reference tell reliably which types a call creates, when there are several.
    const targets = action.service === "ec2" ? created.filter(isLeftOut) : [];
    return targets.length > 0 ? { action, tagging, targets, isPartial: true, worksUntagged: false } : undefined;
  }
  const untagged = grantsOf([policy], action).filter(({ conditions }) => !conditions.some(requiresTags));
  const worksUntagged =
    untagged.length > 0 && created.every((target) => untagged.some((grant) => grant.target === target));
  return { action, tagging, worksUntagged, targets: created, isPartial: false };
}

/** Whether ordinary calls create this type, or the grant names it. A grant on `*` is not meant for a rare type, like a Spot request. */
function isMeantToBeTagged({ action, resources }: Grant, { required, type }: Target): boolean {
  return (
    required ||
    LAUNCH_NEEDS.get(action.id)?.common.includes(type.name) === true ||
    resources.some((resource) => type.heads.includes(arnPattern(resource).head))
  );
}

function isAllowedUntagged(policies: readonly Policy[], action: Action, target: Target): boolean {
  return hasGrant(policies, action, (grant) => mayWork(grant) && !grant.conditions.some(requiresTags), [target]);
}

function hasTagGuards(holders: readonly Holder[], { service }: Action): boolean {
  const isGuarded = (statement: Statement): boolean =>
    statement.conditions.some(({ name }) => tagRoleOf(name) === "resource") &&
    listedEntries(statement).some((entry) => actionsOf(entry)[0]?.service === service);
  return holders.flatMap(writtenPoliciesOf).some(({ statements }) => statements.some(isGuarded));
}

function report(
  policy: Policy,
  holders: readonly Holder[],
  statement: Statement,
  group: Some<Untaggable>,
): FindingOf<typeof MESSAGES> {
  const [{ entry, action, tagging, worksUntagged, isPartial }] = group;
  const [addOn, unseen] = [addOnOf(policy), unseenBy(policy, holders)];
  const items = mapSome(group, (each) =>
    itemFor(
      each,
      each.targets.map(({ type }) => type.name),
    ),
  );
  const place = { statement, span: entry.span, items };
  if (isPartial) {
    const models = statement.resources?.values ?? [];
    const arns = unique(
      group.flatMap(({ targets }) => targets.map((target) => typeWideArn(target.type, models).written)),
    );
    return {
      ...place,
      severity: addOn || unseen.managedPolicies || unseen.statements ? "info" : "warning",
      messageId: "tagging-partly-granted",
      data: { taggingId: tagging.id, arns, unseen, addOn },
    };
  }
  return {
    ...place,
    severity: worksUntagged || addOn || !hasListedTagging(action) ? "info" : "warning",
    messageId: "tagging-not-granted",
    data: {
      taggingId: tagging.id,
      worksUntagged,
      hasTagGuards: hasTagGuards(holders, tagging),
      unseen,
      addOn,
    },
  };
}
