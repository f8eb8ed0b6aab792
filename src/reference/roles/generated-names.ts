// Predicts the names that deployment tools give to roles and other resources that their template leaves unnamed.
// Source: the AWS provider's `aws_iam_role` page, the Serverless Framework's `naming.js`, and Identity Center's guide.
// AWS does not document how CloudFormation shortens names. That is from public bug reports, such as KensioSoftware/yulin#1113.
import { UNKNOWN } from "../../support/masks.js";

/** CloudFormation may shorten a stack name or logical id longer than this, to fit a role's 64 characters or a bucket's 63. */
const UNCUT_LENGTH = 24;

/** The CloudFormation logical id in a resource's address. Undefined if another tool, such as eksctl, names the resource. */
export function logicalIdIn(address: string): string | undefined {
  const isAnothers = /^(serviceAccounts|podIdentity|addons|(managedN|n)odeGroups|functions|CredentialsRequest)\w*\//;
  // A resource imported from another template, such as `shared.yaml#Network/Queue`, is named after another stack.
  if (address.includes("#")) return undefined;
  const id = address.slice(address.lastIndexOf("/") + 1);
  return /^[A-Za-z\d]+$/.test(id) && id !== "IamRoleLambdaExecution" && !isAnothers.test(address) ? id : undefined;
}

function cut(text: string): string {
  return text.length > UNCUT_LENGTH ? text.slice(0, UNCUT_LENGTH) + UNKNOWN : text;
}

/** The name that an unnamed resource will get, with `UNKNOWN` for the parts that cannot be predicted: `STACK-MyRole-?`. */
export function generatedName(address: string, stack = UNKNOWN): string {
  const id = logicalIdIn(address);
  if (id) return `${cut(stack)}-${cut(id)}-${UNKNOWN}`;
  if (address.endsWith("IamRoleLambdaExecution")) return `${UNKNOWN}-lambdaRole`;
  return /(^|\.)aws_iam_/.test(address) ? `terraform-${UNKNOWN}` : UNKNOWN;
}

/** The end of every name that Terraform's AWS provider makes up: a timestamp and a counter. Source: its `id.UniqueId`. */
export const TERRAFORM_NAME_PATTERN = `*20${"?".repeat(24)}`;

/** Returns the generated name of the resource at `address`, with `UNKNOWN` for the parts that cannot be predicted. */
export type NameGenerator = (address: string, arnFormat: string, isLowerCase: boolean) => string;

/**
 * Returns a function that predicts the names CloudFormation gives to a stack's unnamed resources. If the request's ARN, `seen`,
 * has a name like `STACK-LogicalId-RANDOM`, the resource with that logical id gets exactly that name.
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

/** The stack's name in a generated role name, `STACK-LogicalId-RANDOM`. Undefined if that name may have been shortened. */
export function stackNameIn(roleName: string, address: string): string | undefined {
  const [, stack, id] = /^(.+)-([A-Za-z\d]+)-[A-Za-z\d]{12,14}$/.exec(roleName) ?? [];
  const isWhole = roleName.length < 63 || (stack?.length ?? 0) < UNCUT_LENGTH;
  return id && isWhole && logicalIdIn(address)?.startsWith(id) ? stack : undefined;
}

/** The permission set's name in a role that Identity Center made: `Admin` for `AWSReservedSSO_Admin_1a2b`. */
export function permissionSetIn(roleName: string): string | undefined {
  return /^AWSReservedSSO_(.+)_[^_]*$/.exec(roleName)?.[1];
}
