// The `policy-grammar` messages about wrong values, such as a bad principal. They follow AWS's policy check reference.
import { GUIDE, type Citation } from "../../src/reference/aws/citations.js";
import { code, codeList } from "../../src/support/phrases.js";
import type { Wording } from "../rule.js";

/** The data that this file's messages take. `name` is the faulty text. It goes into the fingerprint, so it must stay stable. */
export interface Offending {
  readonly name: string;
  /** Extra text whose meaning depends on the message: the reason for the fault, or the correction. */
  readonly detail?: string | undefined;
}

const REFUSED = "AWS refuses the policy.";

function error(
  citation: Citation,
  say: (name: string, detail: string) => readonly [summary: string, help: string, consequence?: string],
): (data: Offending) => Wording {
  return ({ name, detail = "" }) => {
    const [summary, help, consequence = REFUSED] = say(code(name), detail);
    return { summary, consequence, help, citations: [citation, GUIDE.checks] };
  };
}

function writeOr(detail: string, otherwise: string): string {
  return detail ? `Write ${code(detail)}.` : otherwise;
}

const AWS_PRINCIPALS = "Write an account id, or the ARN of an account's root, a role, a role's session or a user.";

export const ERROR_MESSAGES = {
  "star-in-trust": error(GUIDE.principal, () => [
    'A trust policy cannot have `"Principal": "*"`.',
    'Name who may assume the role. Everyone, within the conditions, is `{ "AWS": "*" }`.',
  ]),
  "principal-wildcard": error(GUIDE.principal, (name, type) => [
    `The principal ${name} has a wildcard.`,
    type === "AWS"
      ? "Name the account, and narrow it with `ArnLike` on `aws:PrincipalArn`."
      : "Name each one. Only `AWS` takes `*`, and only by itself.",
  ]),
  "not-a-principal": error(GUIDE.principal, (name, why) => [`${name} is no principal: ${why}.`, AWS_PRINCIPALS]),
  "principal-under-other-key": error(GUIDE.principal, (name, type) => [
    `${name} is under the wrong kind of principal.`,
    `Put it under ${code(type)}.`,
  ]),
  "no-such-service": error(GUIDE.principal, (name, meant) => [
    `${name} is not a service principal.`,
    writeOr(meant, "Write the service's principal as its guide does, in lower case: `ec2.amazonaws.com`."),
  ]),
  "unlisted-service": error(GUIDE.principal, (name) => [
    `${name} is no service principal that we know.`,
    "Check it against the service's guide.",
    "If it does not exist, AWS refuses the policy.",
  ]),
  "not-a-provider": error(GUIDE.principal, (name) => [
    `${name} is not an identity provider.`,
    "Write the ARN of an `oidc-provider` or a `saml-provider`, or a built-in provider such as `accounts.google.com`.",
  ]),
  "federated-outside-trust": error(GUIDE.principal, (name) => [
    `${name} is an identity provider, which only a trust policy can name.`,
    "Name the role that the provider's users assume.",
    "AWS refuses the policy, or this principal matches nobody.",
  ]),
  "wrong-assume-action": error(GUIDE.principal, (name, action) => [
    `${name} assumes a role with ${code(action)}, which this policy does not allow it.`,
    `Allow it ${code(action)}.`,
    "It can never assume the role.",
  ]),
  "roles-anywhere-actions": error(GUIDE.principal, (name, actions) => [
    `${name} also needs ${codeList(actions.split(" "))}.`,
    "Allow it `sts:AssumeRole`, `sts:SetSourceIdentity` and `sts:TagSession`.",
    "It can never assume the role.",
  ]),
  "foreign-action": error(GUIDE.grammar, (name, service) => [
    `${name} has no place in ${service === "sts" ? "a trust policy" : `a policy on a resource of ${code(service)}`}.`,
    `Keep only actions of ${code(service)} here, and grant the others in an identity policy.`,
    "AWS refuses the policy, or this entry does nothing.",
  ]),
  "foreign-resource": error(GUIDE.grammar, (name, service) => [
    `${name} has no place in a policy on a resource of ${code(service)}.`,
    "Name the resource that has the policy, as `*` does in a key's. If nothing needs the statement, remove it.",
    "AWS refuses the policy, or this entry matches nothing.",
  ]),
  "rcp-allow": error(GUIDE.rcps, () => [
    "A resource control policy can only deny.",
    "Write a `Deny` for the requests that are not wanted.",
  ]),
  "rcp-principal": error(GUIDE.rcps, (name) => [
    `A resource control policy takes only \`"Principal": "*"\`, and not ${name}.`,
    "Write `*`, and choose principals with a condition such as `aws:PrincipalArn`.",
  ]),
  "rcp-not-action": error(GUIDE.rcps, () => [
    "A resource control policy cannot have `NotAction`.",
    "List the actions under `Action`.",
  ]),
  "rcp-any-service": error(GUIDE.rcps, (name) => [
    `A resource control policy cannot have the action ${name}.`,
    "Name each service, as in `s3:*`.",
  ]),
  "rcp-unlisted-service": error(GUIDE.rcps, (name) => [
    `${name} is of a service that we do not know resource control policies to support.`,
    "Check the list of services in the Organizations guide.",
    "If they do not, AWS refuses the policy.",
  ]),
  "rcp-version": error(GUIDE.rcps, () => [
    "A resource control policy must have the `Version` `2012-10-17`.",
    'Write `"Version": "2012-10-17"`.',
  ]),
  "variable-in-old-version": error(GUIDE.variables, (name) => [
    `${name} is plain text under the \`Version\` \`2008-10-17\`.`,
    'Write `"Version": "2012-10-17"`.',
    "The value matches nothing.",
  ]),
  "variable-under-operator": error(GUIDE.variables, (name, operator) => [
    `${code(operator)} cannot take the policy variable ${name}.`,
    "Write the value itself, or use a String or ARN operator.",
  ]),
  "variable-in-element": error(GUIDE.variables, (name, element) => [
    `${code(element)} cannot hold the policy variable ${name}.`,
    "Use it in `Resource`, or in the value of a condition.",
  ]),
  "malformed-variable": error(GUIDE.variables, (name, why) => [
    `The policy variable ${name} ${why}.`,
    "Write `${KEY}`, or `${KEY, 'default'}`.",
    "AWS refuses the policy, or the value matches nothing.",
  ]),
  "no-such-variable": error(GUIDE.variables, (name, meant) => [
    `The policy variable ${name} names no condition key.`,
    `Write ${code(meant)}.`,
    "The value matches nothing.",
  ]),
  "without-sub": error(GUIDE.substitution, (name) => [
    `${name} is plain text outside \`Fn::Sub\`.`,
    "Put `Fn::Sub` or `!Sub` around the string. Outside it, a policy variable has no `!`.",
    "AWS refuses the policy, or the value matches nothing.",
  ]),
  "variable-in-sub": error(GUIDE.substitution, (name, meant) => [
    `\`Fn::Sub\` takes ${name} for a name in the template, and there is none.`,
    writeOr(meant, "Write one of CloudFormation's pseudo parameters, such as `${AWS::AccountId}`."),
    "CloudFormation refuses the template.",
  ]),
  "several-booleans": error(GUIDE.operators, (name) => [
    `${name} is tested against both \`true\` and \`false\`.`,
    "Keep one of them, or remove the test.",
    "The test passes whichever value the request has.",
  ]),
  "mixed-value-types": error(GUIDE.operators, (name) => [
    `The values of ${name} are of different JSON types.`,
    "Write each as a string.",
    "Access Analyzer reports that as an error.",
  ]),
};

export type ErrorId = keyof typeof ERROR_MESSAGES;

export const ERROR_IDENTITIES = Object.fromEntries(
  Object.keys(ERROR_MESSAGES).map((id) => [id, ({ name }: Offending): string => `${id} ${name}`]),
);
