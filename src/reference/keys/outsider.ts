// Condition keys that say nothing of who the caller is. All are in lower case.
// Source: the IAM guide's table of global keys, and each service's page in the service authorization reference.

/** A stranger can meet a test of one of these, by choosing what to send or by making a role in an account of its own. */
const MET_BY_ANYONE = new RegExp(
  `^(${[
    "aws:(securetransport|multifactorauth(present|age)|requestedregion|currenttime|epochtime|tokenissuetime)",
    "aws:(principaltype|principaltag/.*|username|tagkeys|resource(account|orgid|orgpaths))",
    "aws:(viaawsservice|calledvia(first|last)?|referer|useragent)",
    "s3:(tlsversion|signatureversion|signatureage|authtype|prefix|delimiter|max-keys|resourceaccount|x-amz-.*)",
    "kms:(viaservice|grantisforawsresource|grantoperations|encryptionalgorithm)",
    "sns:protocol",
    "sts:(externalid|rolesessionname|sourceidentity|durationseconds|transitivetagkeys)",
  ].join("|")})$`,
);

export function isMetByAnyone(key: string): boolean {
  return MET_BY_ANYONE.test(key);
}

/** The caller sets these itself, though people use them as passwords. */
export const PASSWORD_KEYS: ReadonlySet<string> = new Set(["aws:referer", "aws:useragent"]);

/** Every signed request has these, so `...IfExists` lets no other account past. */
export const ALWAYS_SIGNED_KEYS: ReadonlySet<string> = new Set([
  "aws:principalaccount",
  "aws:principalarn",
  "aws:userid",
  "kms:calleraccount",
]);

/** A VPC endpoint's policy only filters what other policies grant, and must have `*` as its principal. Source: the PrivateLink guide. */
export function onlyFilters(resourceType: string): boolean {
  return /vpc_?endpoint/i.test(resourceType);
}

/**
 * Services in which `*` is usual, because something outside the policy may decide who gets that far: a VPC, an API's
 * authoriser, or a mount target's security group. ECR Public is public by design. Source: each one's guide to its policies.
 */
export const FENCED_SERVICES: ReadonlySet<string> = new Set([
  "ecr-public",
  "elasticfilesystem",
  "es",
  "execute-api",
  "vpc-lattice-svcs",
]);

/** All that a website's visitors need. */
export const WEBSITE_ACTIONS: ReadonlySet<string> = new Set(["s3:getobject", "s3:getobjectversion", "s3:listbucket"]);
