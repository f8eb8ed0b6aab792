// Chooses the ARNs that `why` suggests: for the denied resource, and for other resources that the same call needs.
import { arnForm, targetWideArn, typeWideArn } from "../../advice/arn-style.js";
import { splitFields } from "../../access/resources/arn.js";
import { gapOf } from "../../access/grants/coverage.js";
import { grantsOf } from "../../access/grants/grants.js";
import { matchValue } from "../../access/request/match-value.js";
import { resourcesFor } from "../../access/resources/of-type.js";
import type { Holder } from "../../deployment/model.js";
import type { Policy, Statement } from "../../policy/model.js";
import { plainText, type Text } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import { NEEDS_EVERY_TYPE } from "../../reference/calls/needs.js";
import { jointNeedsOf } from "../../reference/calls/joint-resources.js";
import { LAUNCH_NEEDS } from "../../reference/calls/launches.js";
import { ALL_OF_SNS } from "../../reference/calls/resourceless.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { UNKNOWN } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import type { Denial } from "../denial.js";
import { mask } from "../redaction.js";

/** The denied request, and the existing policies that a suggested statement has to fit in with. */
export interface AdviceContext {
  readonly denial: Denial;
  /** The policies of the kind that the advice would change, such as the caller's identity policies. */
  readonly policies: readonly Policy[];
  readonly holder: Holder | undefined;
  /** For a denied `iam:PassRole`, the roles in the user's files that match the ARN being passed. Otherwise empty. */
  readonly passed: readonly Holder[];
}

const HIDDEN_NAME = "NAME";

/** The denied ARN, made fit for `Resource`: a redacted account or region becomes `*`, and a redacted name `NAME`. */
function deniedArn(resource: string): string {
  if (resource === "*") return resource;
  const { partition, service, region, account, resource: name } = splitFields(mask(resource));
  const open = (field: string): string => (field.includes(UNKNOWN) ? "*" : field);
  const escaped = service === "s3" ? name.replace(/[*?]|\$(?=\{)/g, "$${$&}") : name;
  const named = (
    service === "secretsmanager" && resource.endsWith("-<suffix>") ? `${escaped.slice(0, -1)}??????` : escaped
  )
    .replaceAll(UNKNOWN, HIDDEN_NAME)
    // IAM rejects a policy that has characters outside this range, so a wildcard takes their place.
    .replace(/[^ -\u00ff]+/g, "*");
  return `arn:${partition.includes(UNKNOWN) ? "aws" : partition}:${service}:${open(region)}:${open(account)}:${named}`;
}

function exampleArns({ denial: { resource }, policies }: AdviceContext, first?: Statement): Text[] {
  const statements = [
    ...(first ? [first] : []),
    ...policies.flatMap((policy) => (policy.supplier ? [] : policy.statements)),
  ];
  const own = resource?.startsWith("arn:") ? [plainText(deniedArn(resource))] : [];
  return [...statements.flatMap(({ resources }) => resources?.values ?? []), ...own];
}

/** An ARN like `volume/*`. Takes region and account from the policy's ARNs, or from the denied ARN if it lies outside those. */
function everyOfType(target: Target, advising: AdviceContext, home?: Statement): string {
  const { denial } = advising;
  const models = exampleArns(advising, home);
  // For the snapshot that `ec2:CopySnapshot` creates, suggest `snapshot/*`. That also matches source snapshots, but gives
  // no access to them: the suggested statement tests `aws:RequestTag`, a condition that a source never meets.
  const everyIn = (style: readonly Text[]): Text =>
    target === denial.target && target.copy?.side === "new"
      ? typeWideArn(target.type, style)
      : targetWideArn(target, style);
  const probe = denial.target && typeWideArn(denial.target.type, models);
  const fits =
    !probe ||
    denial.resource === undefined ||
    matchValue(stringNode(probe, denial.span), denial.resource, "resource", { request: denial, hasVariables: true }) ===
      "yes";
  return everyIn(fits ? models : models.slice(-1)).written;
}

function targetsWhenUnnamed({ service, targets }: Action): Target[] {
  const required = targets.filter((target) => target.required);
  return NEEDS_EVERY_TYPE.includes(service) && required.length > 0 ? required : [...required, ...targets].slice(0, 1);
}

/** The ARNs to add to `Resource`. An EC2 call that creates something gets `volume/*`, since the ids differ on each call. */
export function arnsToAdd(advising: AdviceContext, home?: Statement): string[] {
  const { denial, policies } = advising;
  const { known, target, resource, hidden } = denial;
  if (known?.targets.length === 0) return ["*"];
  if (denial.remedy?.arn !== undefined) return [denial.remedy.arn];
  const hasChangingId = (each: Target): boolean => known?.service === "ec2" && each.part !== "acted-on";
  if (resource === undefined) {
    const targets = target ? [target] : known ? targetsWhenUnnamed(known) : [];
    const arns = targets.map((each) =>
      hasChangingId(each) ? everyOfType(each, advising) : arnForm(each.type, exampleArns(advising)),
    );
    return arns.length > 0 ? arns : ["RESOURCE_ARN"];
  }
  const granting = known ? grantsOf(policies, known).map(({ statement }) => statement) : [];
  const isListed = granting.some((statement) => resourcesFor(statement, target).length > 0);
  const arn = deniedArn(resource);
  // The source of a call like `ec2:CopySnapshot` holds someone's data, so suggest only the denied ARN, not `snapshot/*`.
  const isNamed = isListed || target?.copy?.side === "source";
  if (target && hasChangingId(target) && (!isNamed || arn.endsWith(HIDDEN_NAME)))
    return [everyOfType(target, advising, home)];
  return hidden.pathless.includes(resource) ? [arn, arn.replace("/", "/*/")] : [arn];
}

/** Whether every call of `action` needs permission on this resource type, as `ec2:AttachVolume` does on the instance. */
export function isAlwaysNeeded(action: Action, { required, type }: Target): boolean {
  const row = jointNeedsOf(action);
  const isListed = row?.when === undefined && row?.needs.some((need) => need.join() === type.name) === true;
  return isListed || (required && NEEDS_EVERY_TYPE.includes(action.service));
}

/** ARNs for the other resource types that the denied call needs permission on, and that the policies do not cover. */
export function otherArns(advising: AdviceContext): { target: Target; arn: string }[] {
  const { known, target: denied, resource } = advising.denial;
  if (!known || resource === "*") return [];
  const grants = grantsOf(advising.policies, known);
  const common = LAUNCH_NEEDS.get(known.id)?.common ?? [];
  const given = denied ? [denied] : resource === undefined ? targetsWhenUnnamed(known) : [];
  return known.targets
    .filter((target) => !given.includes(target) && (isAlwaysNeeded(known, target) || common.includes(target.type.name)))
    .filter((target) => gapOf(advising.policies, grants, known, target)?.isUncertain === false)
    .map((target) => ({
      target,
      arn: known.service === "ec2" ? everyOfType(target, advising) : arnForm(target.type, exampleArns(advising)),
    }));
}

/** Notes to print with the suggested `arns`, such as which placeholders the user must fill in. */
export function remarksOn({ resource, known, action, remedy }: Denial, arns: readonly string[]): string[] {
  if (remedy?.arn !== undefined)
    return /^arn:.*\*/.test(remedy.arn) && !remedy.inTemplate
      ? ["The message does not show what each `*` stands for, so narrow it if you can."]
      : [];
  const { region, account } = splitFields(mask(resource ?? ""));
  return [
    resource === undefined && arns.some((arn) => /[A-Z]{2}/.test(arn))
      ? "The message does not name the resource, so fill in the words in capitals."
      : resource !== undefined && mask(resource) !== resource && arns.some((arn) => arn.includes(HIDDEN_NAME))
        ? `For ${code(HIDDEN_NAME)}, write what was redacted.`
        : "",
    (region + account).includes(UNKNOWN)
      ? "The message does not give the account or region, for which you can narrow the `*`."
      : "",
    action === "sns:Publish" && !resource?.startsWith("arn:")
      ? `A text message goes to no topic. If that is the call, write ${code(`"NotResource": "${ALL_OF_SNS}"`)} in place of \`Resource\`.`
      : "",
    known ? "" : `The reference has no action ${code(action)}, which may be newer than it is.`,
  ].filter(Boolean);
}
