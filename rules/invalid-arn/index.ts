// The `invalid-arn` rule, and its findings on resources that are not well-formed ARNs.
import { actionsOf, listedEntries } from "../../src/access/grants/actions.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { canBeTarget } from "../../src/access/resources/of-type.js";
import { areCovered, type HeldStatement } from "../../src/advice/covered.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { both, isConditional, sharedBy } from "../../src/policy/presence.js";
import type { Action, ResourceType } from "../../src/reference/aws/types.js";
import { collect, uniqueBy } from "../../src/support/collections.js";
import { code } from "../../src/support/phrases.js";
import { correction } from "../repairs.js";
import type { FindingOf, Messages, Rule, RuleFinding, Wording } from "../rule.js";
import { IN_A_BRANCH, written } from "../shared/helpers.js";
import { spelt, withFieldsOf } from "./corrections.js";
import { arnFault, type ArnFault } from "./faults.js";
import { citationsOf, partitionFinding, SHAPE_MESSAGES, shapeFinding, shortFinding, type Invalid } from "./findings.js";
import { mayChangePartition, strayPartitions } from "./partitions.js";

const SHAPE = "`arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`";

type WrongField = Invalid & {
  readonly field: "region" | "account";
  readonly type: string;
  readonly corrected: string;
  readonly isOpen: boolean;
};

function malformed(cause: string, help: string): (data: Invalid) => Wording {
  return (data) => ({
    summary: `${code(data.arn)} ${cause}.`,
    consequence: "AWS refuses the policy, or this entry matches nothing.",
    help,
    citations: citationsOf(data),
  });
}

function wrongField(data: WrongField, cause: string): Wording {
  return {
    summary: `${code(data.arn)} ${cause} has one.`,
    consequence: "This entry matches nothing.",
    help: `Write ${code(data.corrected)}${data.isOpen ? ", with your account in place of its `*`" : ""}.`,
    citations: citationsOf(data),
  };
}

const MESSAGES = {
  ...SHAPE_MESSAGES,
  "not-an-arn": malformed("is not an ARN", `Write \`*\`, or an ARN: ${SHAPE}.`),
  unsubstituted: malformed("has a parameter without its dollar sign", "Write `${AWS::...}`, inside `Fn::Sub`."),
  partition: malformed(
    "does not name a partition",
    "Write `aws`, `aws-cn`, `aws-us-gov` or another partition as the second field.",
  ),
  "service-case": malformed("has capitals in its service", "Write the third field in lower case."),
  "missing-field": malformed(
    "has a name where the region or account belongs",
    `Add the missing colon or field: ${SHAPE}.`,
  ),
  "empty-field": (data: WrongField) =>
    wrongField(data, `leaves the ${data.field} empty, but the ARN of each ${code(data.type)}`),
  "needless-field": (data: WrongField) =>
    wrongField(data, `names ${data.field === "account" ? "an" : "a"} ${data.field}, but no ${code(data.type)} ARN`),
} satisfies Messages;

export const invalidArn: Rule = {
  id: "invalid-arn",
  description: "A resource is not an ARN, or is one that nothing can match",
  severity: "error",
  messages: MESSAGES,
  check: (policy, { holders, deployment }) => [
    ...collect(policy.statements, (statement) =>
      // Conditionals can leave the same ARN in the list several times. Report it once.
      collect(
        uniqueBy(statement.resources?.values ?? [], (resource) => resource.written),
        (resource) => {
          const fault = arnFault(resource);
          return fault
            ? report({ holders, policy, statement }, resource, fault)
            : (shapeFinding(policy, statement, resource) ?? shortFinding(statement, resource));
        },
      ),
    ),
    ...strayPartitions(policy, deployment).map((stray) =>
      partitionFinding(stray, mayChangePartition(policy, holders, deployment), policy.syntax),
    ),
  ],
};

const FILLER = /^(un-?used|not[-_ ]?(used|set|applicable)|none|n\/?a|null|dummy|placeholder|disabled|todo|tbd|-+)$/i;

/** Whether the value is only one of those that a conditional or a mapping chooses among. */
function isOneOption({ holders, policy, statement }: HeldStatement, resource: Value): boolean {
  // A choice that is not an item of a list gives a whole statement, or a whole policy, for each of its options.
  const isOtherOption = ({ node: { span }, resources }: Statement): boolean =>
    span.source === statement.node.span.source &&
    span.start === statement.node.span.start &&
    resources?.values.every(({ written }) => written !== resource.written) === true;
  const versions = [policy, ...collect(holders, ({ policies }) => policies)];
  return isConditional(resource) || versions.some(({ statements }) => statements.some(isOtherOption));
}

/** Whether the value stands for "none" in one option, which a condition is probably there to keep out. */
function isKeptOut(held: HeldStatement, resource: Value): boolean {
  const { holders, policy, statement } = held;
  const whenHeld = both(policy.presence, sharedBy(holders.map(({ presence }) => presence)));
  // One condition picks the option itself, so it takes a second to keep the option out.
  const isGuarded = both(both(resource.presence, statement.presence), whenHeld).length > 1;
  return (resource.written === "" || (isGuarded && FILLER.test(resource.written))) && isOneOption(held, resource);
}

/** Whether the statement would allow nothing more on the corrected ARN than its holders can do already. */
function isGrantedAnyway({ holders, policy, statement }: HeldStatement, corrected: Value): boolean {
  const { effect, node, resources } = statement;
  if (effect !== "Allow" || resources?.isNegated !== false || policy.kind !== "identity") return false;
  const actions = listedEntries(statement)
    .flatMap(actionsOf)
    .filter(({ targets }) => targets.some((target) => canBeTarget(corrected, target)));
  // With a span of its own, the corrected statement is not taken for the one that it is compared with.
  const own = {
    ...statement,
    node: { ...node, span: { ...node.span } },
    resources: { ...resources, values: [corrected], known: [] },
  };
  return actions.length > 0 && areCovered({ holders, policy, statement: own }, actions) === "yes";
}

function gravityOfText(held: HeldStatement, resource: Value): Pick<RuleFinding, "severity" | "caveat"> {
  if (isKeptOut(held, resource)) return IN_A_BRANCH;
  // Text such as `__ARN__`, `@@ARN@@` or `%%ARN%%` is a placeholder that a deployment script probably replaces.
  return /^(__|@@|%%)\w+\1$/.test(resource.written)
    ? { severity: "info", caveat: "placeholder" }
    : { severity: "error" };
}

function report(held: HeldStatement, resource: Value, fault: ArnFault): FindingOf<typeof MESSAGES> {
  const { policy, statement } = held;
  const entries = listedEntries(statement);
  const actions = entries.flatMap(actionsOf);
  const data = { arn: resource.written, actionId: actions[0]?.id, service: arnPattern(resource).fields?.service ?? "" };
  const common = { statement, span: resource.span, subject: resource.written, actions: written(entries) };
  if (fault.kind === "not-an-arn") return { ...common, ...gravityOfText(held, resource), messageId: fault.kind, data };
  if (!("candidates" in fault))
    return { ...common, severity: fault.kind === "missing-field" ? "warning" : "error", messageId: fault.kind, data };
  const takerOf = (type: ResourceType): Action | undefined =>
    actions.find(({ targets }) => targets.some((target) => target.type === type));
  // `workgroup/*` also fits a session's ARN, which goes on from its workgroup's. The shortest that the actions take is meant.
  const shortest = fault.candidates.toSorted((a, b) => a.template.length - b.template.length);
  const { type, template } = shortest.find((each) => takerOf(each.type)) ?? shortest[0] ?? fault.candidates[0];
  const { arn, isOpen } = withFieldsOf(template, resource, policy);
  const repair = correction(resource, arn);
  const basis = `${code(resource.written)} is taken to mean ${code(arn.written)}. Check that the resource is there.`;
  const isListed = statement.resources?.values.some((other) => other.written === arn.written) === true;
  return {
    ...common,
    severity: isListed || isGrantedAnyway(held, { ...resource, ...arn }) ? "info" : "warning",
    messageId: fault.isEmpty ? "empty-field" : "needless-field",
    data: {
      ...data,
      actionId: takerOf(type)?.id ?? data.actionId,
      field: fault.kind,
      type: type.name,
      corrected: spelt(arn, policy.syntax),
      isOpen,
    },
    // Baselines know the finding by the first candidate.
    resourceTypes: [fault.candidates[0].type.name],
    repair: fault.isEmpty ? undefined : repair,
    inference: fault.isEmpty && !isOpen && repair ? { repair, basis } : undefined,
  };
}
