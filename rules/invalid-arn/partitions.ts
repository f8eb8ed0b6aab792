// Finds "stray" ARNs, whose hard-coded partition differs from their neighbours', such as `aws` among `${AWS::Partition}`.
import { isPublished } from "../../src/advice/audience.js";
import type { Deployment, Holder } from "../../src/deployment/model.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { isConditional } from "../../src/policy/presence.js";
import { partsOf, textOf, type Text } from "../../src/policy/text.js";
import { OTHER_PARTITION } from "../../src/reference/resources/regions.js";
import { collect, groupBy, memoizeWeakly, unique } from "../../src/support/collections.js";
import { UNKNOWN } from "../../src/support/masks.js";
import { shapeFault } from "./shapes.js";
import { splitFields } from "../../src/access/resources/arn.js";

const FROM_DEPLOYMENT = `arn:${UNKNOWN}:`;

/**
 * A policy that always writes `arn:aws:` is reported only if its unit has at least this many ARNs with a variable partition,
 * such as `${AWS::Partition}`, for each ARN with a hard-coded one.
 */
const CLEAR_MAJORITY = 4;

export interface StrayPartition {
  readonly statement: Statement;
  readonly value: Value;
  readonly partition: string;
  /** The partition as the other ARNs write it, such as `${AWS::Partition}`. */
  readonly usual: string;
  readonly isFromDeployment: boolean;
  /** True if hard-coding the partition is the prevailing style here. Only one such ARN is then reported, and only as info. */
  readonly isCommon: boolean;
  readonly corrected: Text;
}

function arnsOf({ resources, principals, conditions }: Statement): Value[] {
  return [
    ...(resources?.values ?? []),
    ...(principals?.values.map(({ value }) => value) ?? []),
    ...collect(conditions, ({ values }) => values),
  ].filter(({ masked }) => masked.startsWith("arn:"));
}

function isFromDeployment({ masked }: Text): boolean {
  return masked.startsWith(FROM_DEPLOYMENT);
}

function partitionIn({ masked }: Text): string | undefined {
  return /^arn:(aws[a-z-]*):/.exec(masked)?.[1];
}

const partitionUsageOf = memoizeWeakly(({ holders, resourcePolicies, placements }: Deployment) => {
  const policies = unique([
    ...collect(holders, ({ policies, trust }) => [...policies, ...trust]),
    ...collect([...resourcePolicies, ...placements], ({ policies }) => policies),
  ]).filter(({ supplier }) => !supplier);
  if (!policies.some(({ unresolved }) => unresolved.some(isFromDeployment))) return { taken: [], fixed: 0 };
  const arns = [
    ...collect(policies, ({ statements }) => collect(statements, arnsOf)),
    ...collect(holders, ({ attachments }) =>
      collect(attachments, ({ arn, kind }) => (kind === "generated" ? undefined : arn)),
    ),
  ];
  return { taken: arns.filter(isFromDeployment), fixed: arns.filter(partitionIn).length };
});

const mentionsOtherPartition = memoizeWeakly(({ text }: Policy["source"]) => text.includes("arn:aws-"));

function stray(statement: Statement, value: Value, model: Value, isCommon: boolean): StrayPartition {
  const [own, usual] = [partitionIn(value) ?? "", partsOf(model, 4, model.masked.indexOf(":", 4))];
  return {
    statement,
    value,
    partition: own,
    usual: textOf(usual).written,
    isFromDeployment: isFromDeployment(model),
    isCommon,
    corrected: textOf(["arn:", ...usual, ...partsOf(value, 4 + own.length)]),
  };
}

/** Whether the ARN hard-codes a region or account that no ARN in `others` has. If so, we assume its partition is deliberate too. */
function isPinned({ masked }: Value, others: readonly Value[]): boolean {
  const { region, account } = splitFields(masked);
  return [region, account].some(
    (field) => /^[a-z\d-]*\d$/.test(field) && !others.some((other) => other.masked.includes(`:${field}:`)),
  );
}

/** Whether the same resource is also listed in another partition, which shows that the policy is written for several. */
function hasTwin(value: Value, others: readonly Value[]): boolean {
  const { service, resource } = splitFields(value.masked);
  return others.some((other) => {
    const fields = splitFields(other.masked);
    return partitionIn(other) !== partitionIn(value) && fields.service === service && fields.resource === resource;
  });
}

export function strayPartitions(policy: Policy, deployment: Deployment): StrayPartition[] {
  const usage = partitionUsageOf(deployment);
  if (usage.taken.length === 0 && !policy.unresolved.some(isFromDeployment) && !mentionsOtherPartition(policy.source))
    return [];
  const placed = collect(policy.statements, (statement) => arnsOf(statement).map((value) => ({ statement, value })));
  const all = placed.map(({ value }) => value);
  const fixed = placed.filter(({ value }) => partitionIn(value));
  const own = all.filter(isFromDeployment);
  const models = own.length > 0 || usage.taken.length < CLEAR_MAJORITY * usage.fixed ? own : usage.taken;
  // Skip ARNs in a conditional, which may itself choose the partition, and ARNs that are reported for another fault.
  const candidates = fixed.filter(({ value }) => !isConditional(value) && !shapeFault(value));
  const [model] = models;
  if (model) {
    const strays = candidates.filter(({ value }) => !isPinned(value, models) && !hasTwin(value, all));
    const isCommon = strays.length > models.length || usage.fixed > 2 * Math.max(usage.taken.length, own.length);
    return strays
      .slice(0, isCommon ? 1 : undefined)
      .map(({ statement, value }) => stray(statement, value, model, isCommon));
  }
  // The most frequent partition is taken as intended. `aws` loses a tie, since it often comes from a copied example.
  const [most, ...rest] = [...groupBy(fixed, ({ value }) => partitionIn(value))]
    .sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || Number(a === "aws") - Number(b === "aws"))
    .map(([, group]) => group);
  if (!most || rest.length === 0 || fixed.some(({ value }) => hasTwin(value, all))) return [];
  return candidates
    .filter((each) => !most.includes(each))
    .map(({ statement, value }) => stray(statement, value, most[0].value, rest.length > 1));
}

const namesOtherPartition = memoizeWeakly(({ text }: Policy["source"]) =>
  OTHER_PARTITION.test(text.replace(/(^|\s)(#|\/\/).*/gm, "")),
);

/** Whether the policy may be deployed outside `aws`: it is published, or its unit names GovCloud, China or the like. */
export function mayChangePartition(policy: Policy, holders: readonly Holder[], deployment: Deployment): boolean {
  const trusting = deployment.holders.filter(({ trust }) => trust.includes(policy));
  const isOnResource = deployment.resourcePolicies.some(({ policies }) => policies.includes(policy));
  if (!isOnResource && isPublished(policy, trusting.length > 0 ? trusting : holders)) return true;
  // A generated template's mappings list every region that its tool knows, so only the policy's own ARNs count there.
  if (policy.syntax.generated)
    return collect(policy.statements, arnsOf).some(({ masked }) => OTHER_PARTITION.test(masked));
  return [policy.source, ...(deployment.sources ?? [])].some(namesOtherPartition);
}
