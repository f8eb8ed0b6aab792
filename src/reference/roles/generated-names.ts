// The names that tools give to a role or user whose template gives it none.
// Source: the AWS provider's `aws_iam_role` page, the Serverless Framework's `naming.js`, and Identity Center's guide.
// AWS does not say how CloudFormation cuts a name. That is from names in public bug reports, such as KensioSoftware/yulin#1113.
import { UNKNOWN } from "../../support/masks.js";

/** A role's name has 64 characters at most and a bucket's 63, so CloudFormation may cut a logical id that is longer than this. */
const UNCUT_LENGTH = 24;

/** What follows the stack's name in a generated one. Undefined for an address that is not CloudFormation's. */
export function logicalIdIn(address: string): string | undefined {
  const isAnothers = /^(serviceAccounts|podIdentity|addons|(managedN|n)odeGroups|functions|CredentialsRequest)\w*\//;
  const id = address.slice(address.lastIndexOf("/") + 1);
  return /^[A-Za-z\d]+$/.test(id) && id !== "IamRoleLambdaExecution" && !isAnothers.test(address) ? id : undefined;
}

function cut(text: string): string {
  return text.length > UNCUT_LENGTH ? text.slice(0, UNCUT_LENGTH) + UNKNOWN : text;
}

/** As masked text. */
export function generatedName(address: string, stack = UNKNOWN): string {
  const id = logicalIdIn(address);
  if (id) return `${cut(stack)}-${cut(id)}-${UNKNOWN}`;
  if (address.endsWith("IamRoleLambdaExecution")) return `${UNKNOWN}-lambdaRole`;
  return /(^|\.)aws_iam_/.test(address) ? `terraform-${UNKNOWN}` : UNKNOWN;
}

/** Gives a name as masked text. */
export type NameGenerator = (address: string, arnFormat: string, isLowerCase: boolean) => string;

/**
 * Makes the names that CloudFormation gives to a stack's unnamed resources. `seen` is an ARN from a request, whose name
 * is taken for a resource's when it is made of the stack's name and that resource's logical id.
 */
export function generatedNames(
  stack: string | undefined,
  seen = "",
  isRedacted?: (name: string) => boolean,
): NameGenerator {
  return (address, arnFormat, isLowerCase) => {
    const fold = (text: string): string => (isLowerCase ? text.toLowerCase() : text);
    const [head = "", resource = ""] = [arnFormat, seen].map((arn) => arn.split(":").slice(5).join(":"));
    const [name = ""] = resource.slice(head.indexOf("${")).split(/[/:]/);
    const start = stack && fold(`${stack}-${logicalIdIn(address) ?? ""}-`);
    const isSeen = start && name.startsWith(start) && /^[a-z\d]{12,14}(\.fifo)?$/i.test(name.slice(start.length));
    return isSeen && !isRedacted?.(name) ? name : fold(generatedName(address, stack));
  };
}

/** The stack's name in that of a role which CloudFormation named. Undefined if it may have been cut. */
export function stackNameIn(roleName: string, address: string): string | undefined {
  const [, stack, id] = /^(.+)-([A-Za-z\d]+)-[A-Za-z\d]{12,14}$/.exec(roleName) ?? [];
  const isWhole = roleName.length < 63 || (stack?.length ?? 0) < UNCUT_LENGTH;
  return id && isWhole && logicalIdIn(address)?.startsWith(id) ? stack : undefined;
}

/** The permission set behind a role that Identity Center made. */
export function permissionSetIn(roleName: string): string | undefined {
  return /^AWSReservedSSO_(.+)_[^_]*$/.exec(roleName)?.[1];
}
