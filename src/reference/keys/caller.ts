// Lower-cased global condition keys about who makes a call, or how. Source: the IAM guide's table of global keys.

/** Keys that test who the caller is or how it connects, and so do not limit what the caller can do in its own account. */
export const CALLER_KEYS: ReadonlySet<string> = new Set([
  "aws:multifactorauthpresent",
  "aws:multifactorauthage",
  "aws:principalaccount",
  "aws:principalorgid",
  "aws:securetransport",
  "aws:sourceip",
]);

/** The key that AWS asks for in the trust policy of a role which another company's account assumes. */
export const THIRD_PARTY_KEY = "sts:externalid";

/** A guard on one of these keys admits only calls that an AWS service makes on the holder's behalf. */
export const FORWARDED_CALL_KEYS: ReadonlySet<string> = new Set([
  "aws:viaawsservice",
  "aws:calledvia",
  "aws:calledviafirst",
  "aws:calledvialast",
]);

/** Policy variables that hold the ARN of the EC2 instance or Lambda function that makes the call. */
export const CALLER_ARN_VARIABLES: ReadonlySet<string> = new Set([
  "${ec2:sourceinstancearn}",
  "${lambda:sourcefunctionarn}",
]);
