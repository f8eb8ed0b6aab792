// What the names and ids in ARNs look like, which the reference's templates do not say.

/** The prefixes that a resource's id can have, by service and the type in its ARN. Source: each service's API reference. */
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

/** Services whose ARNs never have an empty path segment, so that a `Resource` containing `//` matches nothing. */
export const NO_EMPTY_STEPS: ReadonlySet<string> = new Set(
  "cloudformation dynamodb ec2 ecr ecs events glue iam kinesis kms route53 ssm sts".split(" "),
);

/** For each type, the separators that may follow its ARN: `:` after a function's, for an alias. Empty if nothing is beneath it. */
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

/** Types that people often list for the actions of a related type: a bucket for its objects, or an alias for its key. */
export const MISTAKEN_TYPES: ReadonlySet<string> = new Set(
  "dynamodb:table ecs:cluster kms:alias logs:log-group s3:bucket s3:object states:statemachine".split(" "),
);

/** Six-letter words that end many secrets' names, and must not be mistaken for the random suffix of a secret's ARN. */
export const SECRET_NAME_ENDINGS = /^(secret|config|master|github|gitlab|tokens|apikey|access|client|server|values)$/;

/**
 * Whether an ARN's fields name a resource that AWS publishes for everyone, and which so has none of the user's tags.
 * Quick Setup's documents are excluded, since they are created in the user's account.
 * Source: the Systems Manager guide, which reserves these prefixes, and the IAM guide's page on managed policies.
 */
export function isPublishedByAws(service: string, account: string, resource: string): boolean {
  if (service === "iam") return account === "aws";
  return (
    service === "ssm" &&
    /^(document|automation-definition)\/(AWS(?!QuickSetup)|Amazon)|^parameter\/aws\//.test(resource)
  );
}
