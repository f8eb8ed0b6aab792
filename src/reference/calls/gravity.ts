// Ranks actions by how much harm they can do to a resource that the caller was not meant to touch.
import { isReadOnly } from "../aws/actions.js";
import type { Action } from "../aws/types.js";

/** Actions that run the caller's code under the resource's role. Source: the service authorization reference on each. */
const RUNS_CODE: ReadonlySet<string> = new Set([
  "codebuild:StartBuild",
  "codebuild:UpdateProject",
  "ec2:ModifyInstanceAttribute",
  "ecs:ExecuteCommand",
  "ecs:UpdateService",
  "glue:UpdateJob",
  "lambda:UpdateFunctionCode",
  "lambda:UpdateFunctionConfiguration",
  "ssm:SendCommand",
  "ssm:StartSession",
]);

/** Scores an action's harm: 2 if it can lead to more access, 1 if it deletes something, and 0 otherwise. */
export function gravityOf({ id, name, accessLevels }: Action): number {
  if (RUNS_CODE.has(id) || accessLevels.includes("Permissions management")) return 2;
  return Number(/^(Batch)?(Delete|Terminate|Purge)/.test(name));
}

/** Whether the action changes nothing. True even of a `List` or `Describe` action that the reference classes as a write. */
export function onlyReads(action: Action): boolean {
  return isReadOnly(action) || action.name.startsWith("List") || action.name.startsWith("Describe");
}

/** Services whose `List` actions return customer data, such as the names of S3 objects or the users of an application. */
const LISTS_DATA = /^(s3(express|-outposts|-object-lambda|vectors)?|cognito-idp)$/;

/** Whether the action shows only metadata, so a guard on it protects little. False for `s3:ListBucket`, which shows data. */
export function onlyDescribes({ name, service }: Action): boolean {
  return !LISTS_DATA.test(service) && /^(List|Describe)/.test(name);
}

/** Actions that hand over a role, though classed as plain writes or reads. Source: the reference's pages for IAM and STS. */
const TAKES_ROLE = /^(iam:PassRole|sts:Assume(Role|Root).*|sts:GetFederationToken)$/;

/** The categories of risk for an action, gravest first. A review lists actions in this order. */
export const RISKS = ["takes a role", "manages permissions", "destroys", "writes", "reads"] as const;

export function riskOf(action: Action): (typeof RISKS)[number] {
  if (TAKES_ROLE.test(action.id)) return "takes a role";
  if (onlyReads(action)) return "reads";
  // Any IAM write counts as managing permissions, since most create or change a way to sign in, such as an access key.
  const gravity = gravityOf(action);
  return gravity === 2 || action.service === "iam" ? "manages permissions" : gravity === 1 ? "destroys" : "writes";
}

/** Whether the action shows at most the names and settings of resources, and not what they hold. */
export function showsNoContents({ id, name }: Action): boolean {
  return /^(List|Describe)/.test(name) || id.startsWith("s3:GetBucket");
}
