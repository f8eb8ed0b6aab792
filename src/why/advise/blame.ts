import { LAYER_NAMES, type Layer } from "../../reference/calls/denials.js";
import { code } from "../../support/phrases.js";
import type { Blame } from "../../access/can/question.js";

/** Where the user can find each kind of policy. Each text completes the sentence "Look ...". */
export const WHERE: Readonly<Record<Layer, string>> = {
  scp: "among the SCPs of the caller's account and of each organizational unit above it, which the organization's administrator manages",
  rcp: "among the RCPs of the resource's account and of each organizational unit above it, which the organization's administrator manages",
  endpoint: "in the policy of the VPC endpoint that the request went through",
  resource: "in the resource's own policy, such as a bucket's or a key's",
  trust: "in the trust policy of the role to be assumed",
  identity: "among the policies that are attached to the caller or its groups",
  boundary: "in the permissions boundary that is set on the caller",
  session: "in the policy that was passed when the session was made",
};

export function sayBlame({ layer, how, policy }: Blame): string {
  if (how === "setting") return "AWS says that S3's Block Public Access refused the request, and not a policy.";
  if (how === "either")
    return "AWS says that the key's policy does not allow the request, or that there is no such key in this region.";
  const kind = layer ? LAYER_NAMES[layer] : "policy";
  if (how === "implicit") return `AWS says that no ${kind} allows the request.`;
  return `AWS says that a \`Deny\` in ${layer === "identity" ? "an" : "a"} ${kind}${policy ? `, ${code(policy)},` : ""} stopped the request.`;
}

export const SETTING_HELP =
  "No `Allow` can override that setting. Make the policy or ACL one that is not public, or turn the setting off for the bucket and the account.";

/** Says where to look when AWS blames an explicit `Deny` and the user's files have no statement that matches. */
export function findDeny({ layer, policy }: Blame): string {
  const where = policy?.startsWith("arn:")
    ? `in ${code(policy)}`
    : layer
      ? WHERE[layer]
      : "in each policy that binds the caller or the resource";
  return `No \`Deny\` in the paths is that one. Look for it ${where}, and narrow it or make the request meet its conditions. No \`Allow\` can override it.`;
}
