// Finds a resource that can never meet its statement's condition, although other resources of the statement can.
import { actionsOf, listedEntries } from "../../src/access/grants/actions.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { grantsOf, mayWork } from "../../src/access/grants/grants.js";
import { holdsWithoutKey, mayBeNeverCarried, unmeetable } from "../../src/access/conditions/keys.js";
import { canBeTarget } from "../../src/access/resources/of-type.js";
import { typedValue } from "../../src/access/resources/typed.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Condition, Statement, Value } from "../../src/policy/model.js";
import { tagRoleOf } from "../../src/reference/aws/condition-keys.js";
import { isPublishedByAws } from "../../src/reference/resources/identifiers.js";
import { jointNeedsOf } from "../../src/reference/calls/joint-resources.js";
import { LAUNCH_NEEDS, NETWORK_NEEDS } from "../../src/reference/calls/launches.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { collect, hasSome, unique } from "../../src/support/collections.js";
import { code, codeList } from "../../src/support/phrases.js";
import { cite } from "../shared/helpers.js";
import type { FindingOf, Messages } from "../rule.js";

interface ResourceLacksKey {
  readonly arn: string;
  readonly key: string;
  readonly actionIds: readonly string[];
  readonly isPublished: boolean;
}

export const RESOURCE_MESSAGES = {
  "resource-lacks-key": ({ arn, key, actionIds, isPublished }: ResourceLacksKey) => ({
    summary: `${code(arn)} cannot meet the condition on ${code(key)}, since ${isPublished ? "AWS owns it, and it has none of your tags" : "the call never carries that key for its type"}.`,
    consequence: `This statement never allows ${codeList(actionIds, 3, "or")} on it.`,
    help: "Move it to a statement without this condition.",
    citations: actionIds.slice(0, 5).map(cite),
  }),
} satisfies Messages;

interface Use {
  readonly action: Action;
  readonly target: Target;
}

function isPublished(value: Value): boolean {
  const { fields } = arnPattern(value);
  return fields !== undefined && isPublishedByAws(fields.service, fields.account, fields.resource);
}

function blockerOf(conditions: readonly Condition[], value: Value, { action, target }: Use): Condition | undefined {
  // A resource tag condition blocks what AWS publishes, such as an `AWS-*` SSM document, which has none of the user's tags.
  // The exception is a statement that tests request tags too, since tags that the call sends may appear in `aws:ResourceTag`.
  const sendsTags = conditions.some(({ name }) => tagRoleOf(name) === "request");
  const onTags =
    isPublished(value) && !sendsTags ? conditions.find(({ name }) => tagRoleOf(name) === "resource") : undefined;
  return onTags ?? unmeetable(conditions, action, target);
}

/** Whether `missing-resource-arn` already reports this action and resource type when no statement covers them. */
function isReportedAsMissing({ action, target }: Use): boolean {
  const { needs = [], mayNeed = [] } = jointNeedsOf(action) ?? {};
  const isMarked = action.service === "ec2" && target.required;
  return (
    isMarked ||
    LAUNCH_NEEDS.has(action.id) ||
    NETWORK_NEEDS.has(action.id) ||
    [...needs.flat(), ...mayNeed].includes(target.type.name)
  );
}

function isGrantedWithout(holders: readonly Holder[], own: Statement, value: Value, use: Use): boolean {
  return holders.some(({ policies }) =>
    grantsOf(policies, use.action, [use.target]).some(
      (grant) =>
        grant.statement !== own &&
        mayWork(grant) &&
        !(isPublished(value) && grant.conditions.some(({ name }) => tagRoleOf(name) === "resource")),
    ),
  );
}

export function resourceFindings(
  holders: readonly Holder[],
  statement: Statement,
): FindingOf<typeof RESOURCE_MESSAGES>[] {
  const { effect, resources } = statement;
  if (effect !== "Allow" || statement.conditions.length === 0 || resources?.isNegated !== false) return [];
  if (resources.values.length < 2 && !resources.values.some(isPublished)) return [];
  const conditions = statement.conditions.filter((each) => mayBeNeverCarried(each) && holdsWithoutKey(each) === "no");
  const entries = listedEntries(statement);
  if (conditions.length === 0 || entries.some((entry) => actionsOf(entry).length === 0)) return [];
  const uses = collect(collect(entries, actionsOf), (action) => action.targets.map((target) => ({ action, target })));
  return collect(resources.values, (written) => {
    const value = typedValue(written);
    const fits = ({ target }: Use): boolean => canBeTarget(value, target);
    if (arnPattern(value).head === "" || uses.some((use) => fits(use) && !blockerOf(conditions, value, use)))
      return undefined;
    // If no resource of the statement can meet the condition, `unsupported-condition-key` reports the action instead.
    const worksOnAnother = ({ action }: Use): boolean =>
      action.targets.some(
        (target) =>
          !unmeetable(conditions, action, target) && resources.values.some((each) => canBeTarget(each, target)),
      );
    const dead = uses.filter(
      (use) =>
        fits(use) &&
        use.target.part !== "by-product" &&
        worksOnAnother(use) &&
        (!isReportedAsMissing(use) || !unmeetable(conditions, use.action, use.target)) &&
        !isGrantedWithout(holders, statement, value, use),
    );
    const blocker = hasSome(dead) ? blockerOf(conditions, value, dead[0]) : undefined;
    // Outside EC2, the reference often omits the condition keys of an optional resource type, so that is only info.
    const isSure = isPublished(value) || dead.some(({ action, target }) => target.required || action.service === "ec2");
    const actionIds = unique(dead.map(({ action }) => action.id));
    return (
      blocker && {
        severity: isSure ? "warning" : "info",
        statement,
        span: written.span,
        subject: `resource ${blocker.name} ${written.written}`,
        actions: actionIds,
        resourceTypes: unique(dead.map(({ target }) => target.type.name)),
        messageId: "resource-lacks-key",
        data: { arn: written.written, key: blocker.key.written, actionIds, isPublished: isPublished(value) },
      }
    );
  });
}
