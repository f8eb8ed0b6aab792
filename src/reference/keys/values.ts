// The values that some condition keys can have in a request. Keys are in lower case.
// Source: the IAM guide's pages on global and IAM condition keys, and the condition key pages of KMS, S3 and EC2.

export const SERVICE_PRINCIPAL_KEYS: ReadonlySet<string> = new Set([
  "aws:calledvia",
  "aws:calledviafirst",
  "aws:calledvialast",
  "aws:principalservicename",
  "aws:principalservicenameslist",
  "iam:awsservicename",
  "iam:passedtoservice",
  "kms:granteeserviceprincipal",
  "organizations:serviceprincipal",
  "sts:awsservicename",
]);

export interface KeyValues {
  /** Describes the key's possible values, worded to complete the message "its value is always ...". */
  readonly name: string;
  /** Wildcard patterns, one of which every real value of the key matches. */
  readonly patterns: readonly string[];
  /** A stricter test than `patterns`, used when the policy's value has no wildcard or unknown part. */
  readonly exact?: RegExp;
  /** A substring that no real value of the key contains, such as `:alias/` in a KMS key's ARN. */
  readonly never?: string;
}

const ACCOUNT: KeyValues = {
  name: "an account id of 12 digits",
  patterns: ["????????????"],
  exact: /^(\d{12}|anonymous)$/,
};
const ORGANIZATION: KeyValues = { name: "an organization's id, which starts with `o-`", patterns: ["o-*"] };
const ORGANIZATION_PATH: KeyValues = {
  name: "a path that starts with an organization's id and ends with a slash",
  patterns: ["o-*/"],
};
const ALIAS: KeyValues = { name: "a name that starts with `alias/`", patterns: ["alias/*"] };
const ARN: KeyValues = { name: "an ARN", patterns: ["arn:*"] };

function id(prefix: string): KeyValues {
  return {
    name: `an id: \`${prefix}\` and 8 or 17 letters and digits`,
    patterns: [`${prefix}*`],
    exact: new RegExp(`^${prefix}([a-z\\d]{8}|[a-z\\d]{17})$`),
  };
}

function oneOf(list: string): KeyValues {
  const patterns = list.split(" ");
  return { name: `one of ${patterns.map((each) => `\`${each}\``).join(", ")}`, patterns };
}

const VALUES: ReadonlyMap<string, KeyValues> = new Map([
  ["aws:principalaccount", ACCOUNT],
  ["aws:principalorgid", ORGANIZATION],
  ["aws:principalorgpaths", ORGANIZATION_PATH],
  ["aws:principaltype", oneOf("Account User FederatedUser AssumedRole Anonymous Service AWSService")],
  ["aws:resourceaccount", { ...ACCOUNT, patterns: ["*"], exact: /^(\d{12}|aws|amazon)$/ }],
  ["aws:resourceorgid", ORGANIZATION],
  ["aws:resourceorgpaths", ORGANIZATION_PATH],
  ["aws:sourceaccount", ACCOUNT],
  ["aws:sourceorgid", ORGANIZATION],
  ["aws:sourceorgpaths", ORGANIZATION_PATH],
  ["aws:sourcevpc", id("vpc-")],
  ["aws:sourcevpce", id("vpce-")],
  ["ec2:createaction", { name: "an action's name, without `ec2:`", patterns: ["*"], exact: /^[^:]*$/ }],
  ["iam:permissionsboundary", ARN],
  ["kms:calleraccount", ACCOUNT],
  ["kms:requestalias", ALIAS],
  ["kms:resourcealiases", ALIAS],
  ["s3:resourceaccount", ACCOUNT],
  ["s3:x-amz-server-side-encryption", oneOf("AES256 aws:kms aws:kms:dsse aws:fsx")],
  [
    "s3:x-amz-server-side-encryption-aws-kms-key-id",
    { name: "the ARN of a key", patterns: ["arn:*:kms:*:key/*"], never: ":alias/" },
  ],
]);

export function valuesOfKey(key: string, isArn: boolean): KeyValues | undefined {
  return VALUES.get(key) ?? (isArn ? ARN : undefined);
}

/** Private IP ranges, which `aws:SourceIp` never matches: a request through a VPC endpoint has `aws:VpcSourceIp` instead. */
export const PRIVATE_RANGES: readonly string[] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

/** Keys that a service principal's requests lack, as it belongs to no organization. Source: AWS's policy check reference. */
export const KEYS_THAT_SERVICES_LACK: ReadonlySet<string> = new Set(["aws:principalorgid", "aws:principalorgpaths"]);
