// How much harm an action can do on a resource that is someone else's.
import { isReadOnly } from "../aws/actions.js";
import type { Action } from "../aws/types.js";

/** These run the caller's code with a resource's own role. Source: each action's page in the service authorization reference. */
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

/** 2 for one that can lead to more access, 1 for one that destroys, and else 0. */
export function gravityOf({ id, name, accessLevels }: Action): number {
  if (RUNS_CODE.has(id) || accessLevels.includes("Permissions management")) return 2;
  return Number(/^(Batch)?(Delete|Terminate|Purge)/.test(name));
}

/** The reference classes a few `List` and `Describe` calls as writes or as permissions management. They change nothing. */
export function onlyReads(action: Action): boolean {
  return isReadOnly(action) || action.name.startsWith("List") || action.name.startsWith("Describe");
}

/** These services' lists are the customer's data: the names of objects, and the users of an application. */
const LISTS_DATA = /^(s3(express|-outposts|-object-lambda|vectors)?|cognito-idp)$/;

/** A guard on `s3:GetObject` or `s3:ListBucket` protects data. One on a call that describes seldom protects anything. */
export function onlyDescribes({ name, service }: Action): boolean {
  return !LISTS_DATA.test(service) && /^(List|Describe)/.test(name);
}

/** The reference classes these as writes or reads, though each hands over a role. Source: its pages for IAM and STS. */
const TAKES_ROLE = /^(iam:PassRole|sts:Assume(Role|Root).*|sts:GetFederationToken)$/;

/** The order in which a reviewer wants to hear of actions, gravest first. */
export const RISKS = ["takes a role", "manages permissions", "destroys", "writes", "reads"] as const;

export function riskOf(action: Action): (typeof RISKS)[number] {
  if (TAKES_ROLE.test(action.id)) return "takes a role";
  if (onlyReads(action)) return "reads";
  // Most of IAM's own writes make or change a way in, such as an access key.
  const gravity = gravityOf(action);
  return gravity === 2 || action.service === "iam" ? "manages permissions" : gravity === 1 ? "destroys" : "writes";
}
