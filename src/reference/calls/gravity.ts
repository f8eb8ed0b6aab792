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

/** Actions that run a command or script of the caller's choice on the resource. Source: the reference on each. */
const RUNS_COMMANDS =
  /^(ssm:(SendCommand|StartSession|StartAutomationExecution)|ecs:ExecuteCommand|ec2-instance-connect:Send.*|codebuild:StartBuild(Batch)?|lambda:UpdateFunctionCode)$/;

export function runsCommands({ id }: Action): boolean {
  return RUNS_COMMANDS.test(id);
}

/** Whether the action deletes a resource or its data. Removing a tag does not, and nor does ending a job or a session. */
export function deletesResources({ id, name, accessLevels }: Action): boolean {
  if (accessLevels[0] === "Tagging" || /^Terminate(Job|Session)$/.test(name)) return false;
  return (
    /^(Batch|Admin|Force)?(Delete|Terminate|Purge|Destroy)/.test(name) || /^ec2:(DeregisterImage|Release)/.test(id)
  );
}

/** For an action that returns stored secrets or data, the resource type that holds them. Source: each service's API reference. */
export function contentsReadBy({ service, name }: Action): string | undefined {
  if (service === "secretsmanager") return name === "GetSecretValue" ? "Secret" : undefined;
  if (service === "ssm") return /^GetParameter(s|sByPath|History)?$/.test(name) ? "parameter" : undefined;
  return service === "s3" && /^GetObject(Version)?$/.test(name) ? "object" : undefined;
}

/** Whether the action changes nothing. True even of a few that the reference classes higher, such as `billing:GetResourcePolicy`. */
export function onlyReads(action: Action): boolean {
  return isReadOnly(action) || /^(List|Describe|Search|GetResourcePolicy$)/.test(action.name);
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

/** Whether the action changes who may do what. One that only runs code under a resource's role does not. */
export function managesPermissions(action: Action): boolean {
  return riskOf(action) === "manages permissions" && !RUNS_CODE.has(action.id);
}
