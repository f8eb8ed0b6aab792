// What the names and ids in ARNs look like, which the reference's templates do not say.

/** By `service:type word`, how its ids start. Source: each service's API reference. */
export const ID_PREFIXES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    "ec2:capacity-reservation": "cr-",
    "ec2:elastic-ip": "eipalloc-",
    "ec2:image": "ami- aki- ari-",
    "ec2:instance": "i-",
    "ec2:internet-gateway": "igw-",
    "ec2:launch-template": "lt-",
    "ec2:natgateway": "nat-",
    "ec2:network-acl": "acl-",
    "ec2:network-interface": "eni-",
    "ec2:prefix-list": "pl-",
    "ec2:route-table": "rtb-",
    "ec2:security-group": "sg-",
    "ec2:security-group-rule": "sgr-",
    "ec2:snapshot": "snap-",
    "ec2:subnet": "subnet-",
    "ec2:transit-gateway": "tgw-",
    "ec2:volume": "vol-",
    "ec2:vpc": "vpc-",
    "ec2:vpc-endpoint": "vpce-",
    "ec2:vpc-peering-connection": "pcx-",
    "elasticfilesystem:access-point": "fsap-",
    "elasticfilesystem:file-system": "fs-",
    "rds-db:dbuser": "db- cluster- prx-",
    "route53:hostedzone": "Z",
    "ssm:managed-instance": "mi-",
  }).map(([type, prefixes]) => [type, prefixes.split(" ")]),
);

/** The services in which no name has an empty step, so that two slashes in a row match nothing. */
export const NO_EMPTY_STEPS: ReadonlySet<string> = new Set(
  "cloudformation dynamodb ec2 ecr ecs events glue iam kinesis kms route53 ssm sts".split(" "),
);

/** Types with nothing beneath them, and what may still follow the ARN of one: a function has versions and aliases. */
export const LEAF_TYPES: ReadonlyMap<string, string> = new Map([
  ["iam:role", ""],
  ["kms:key", ""],
  ["lambda:function", ":"],
  ["s3:bucket", "/"],
  ["secretsmanager:Secret", ""],
  ["sns:topic", ":"],
  ["sqs:queue", ""],
  ["states:statemachine", ":/"],
]);

/** Types that people list for the actions of a related type: a bucket for its objects, an alias for its key. */
export const MISTAKEN_TYPES: ReadonlySet<string> = new Set(
  "dynamodb:table ecs:cluster kms:alias logs:log-group s3:bucket s3:object states:statemachine".split(" "),
);

/** Secrets Manager ends each ARN with a hyphen and six random characters. These words end many names, and are no such suffix. */
export const SECRET_NAME_ENDINGS = /^(secret|config|master|github|gitlab|tokens|apikey|access|client|server|values)$/;

/**
 * The resources that AWS publishes for everyone, and that therefore carry none of an account's tags.
 * Source: the Systems Manager guide, which reserves these prefixes, and the IAM guide's page on managed policies.
 * Quick Setup makes its documents in the account.
 */
export function isPublishedByAws(service: string, account: string, resource: string): boolean {
  if (service === "iam") return account === "aws";
  return (
    service === "ssm" &&
    /^(document|automation-definition)\/(AWS(?!QuickSetup)|Amazon)|^parameter\/aws\//.test(resource)
  );
}
