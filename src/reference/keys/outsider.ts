// Facts for judging whether a resource policy keeps out strangers. Condition keys and actions are in lower case.
// Source: the IAM guide's table of global keys, and each service's page in the service authorization reference.

/** Keys whose conditions any stranger can meet, by choosing what to send or by setting up a role in their own account. */
const MET_BY_ANYONE = new RegExp(
  `^(${[
    "aws:(securetransport|multifactorauth(present|age)|requestedregion|currenttime|epochtime|tokenissuetime)",
    "aws:(principaltype|principaltag/.*|username|tagkeys|resource(account|orgid|orgpaths))",
    "aws:(viaawsservice|calledvia(first|last)?|referer|useragent)",
    "s3:(tlsversion|signatureversion|signatureage|authtype|prefix|delimiter|max-keys|resourceaccount|x-amz-.*)",
    "kms:(viaservice|grantisforawsresource|grantoperations|encryptionalgorithm)",
    "lambda:(functionurlauthtype|invokedviafunctionurl)",
    "sns:protocol",
    "sts:(externalid|rolesessionname|sourceidentity|durationseconds|transitivetagkeys)",
  ].join("|")})$`,
);

export function isMetByAnyone(key: string): boolean {
  return MET_BY_ANYONE.test(key);
}

/** For a key about the resource's owner, the policy variable that says the same of the caller. A stranger cannot make them equal. */
export const CALLER_COUNTERPARTS: ReadonlyMap<string, string> = new Map([
  ["aws:resourceaccount", "${aws:principalaccount}"],
  ["aws:resourceorgid", "${aws:principalorgid}"],
  ["s3:resourceaccount", "${aws:principalaccount}"],
]);

/** Keys that people use as passwords, although any caller can set them to any value. */
export const PASSWORD_KEYS: ReadonlySet<string> = new Set(["aws:referer", "aws:useragent"]);

/** Keys that every signed request has, so testing one with `...IfExists` still keeps other accounts out. */
export const ALWAYS_SIGNED_KEYS: ReadonlySet<string> = new Set([
  "aws:principalaccount",
  "aws:principalarn",
  "aws:userid",
  "kms:calleraccount",
]);

/**
 * Whether the resource is a VPC endpoint, whose policy grants nothing and only filters what other policies grant. Such
 * a policy must have `*` as its principal. Source: the PrivateLink guide.
 */
export function onlyFilters(resourceType: string): boolean {
  return /vpc_?endpoint/i.test(resourceType);
}

/**
 * Services where `"Principal": "*"` is normal, because a VPC, an API's authoriser or a mount target's security group
 * may control access instead. ECR Public is public by design. Source: each service's guide to its policies.
 */
export const FENCED_SERVICES: ReadonlySet<string> = new Set([
  "ecr-public",
  "elasticfilesystem",
  "es",
  "execute-api",
  "vpc-lattice-svcs",
]);

/** The actions that a bucket makes public in order to serve a website or downloads. */
export const WEBSITE_ACTIONS: ReadonlySet<string> = new Set([
  "s3:getobject",
  "s3:getobjectversion",
  "s3:listbucket",
  "s3:getbucketlocation",
  "s3:getbucketwebsite",
  "s3:getbucketcors",
]);
