// Global keys that say who calls, or how. All are in lower case. Source: the IAM guide's table of global keys.

/** These say who the caller is, or how it signed in or connects. They limit nothing that it can do in its own account. */
export const CALLER_KEYS: ReadonlySet<string> = new Set([
  "aws:multifactorauthpresent",
  "aws:multifactorauthage",
  "aws:principalaccount",
  "aws:principalorgid",
  "aws:securetransport",
  "aws:sourceip",
]);

/** A guard on one of these admits only a call that a service makes for the holder. */
export const FORWARDED_CALL_KEYS: ReadonlySet<string> = new Set([
  "aws:viaawsservice",
  "aws:calledvia",
  "aws:calledviafirst",
  "aws:calledvialast",
]);

/** Policy variables for the instance or function that the caller runs on. */
export const CALLER_ARN_VARIABLES: ReadonlySet<string> = new Set([
  "${ec2:sourceinstancearn}",
  "${lambda:sourcefunctionarn}",
]);
