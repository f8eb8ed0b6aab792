// What makes a holder an administrator. Source: the service authorization reference's page for IAM.

/** A holder that has any of these actions on `"Resource": "*"` can give any permission to anyone. */
export const POLICY_WRITING_ACTIONS: readonly string[] = [
  "iam:AttachRolePolicy",
  "iam:PutRolePolicy",
  "iam:AttachUserPolicy",
  "iam:PutUserPolicy",
  "iam:CreatePolicyVersion",
];

/** The calls that give a role's session, by how the caller signed in. Source: "Compare AWS STS credentials" in the IAM guide. */
export const ASSUMING_ACTIONS = {
  signed: ["sts:AssumeRole"],
  federated: ["sts:AssumeRoleWithWebIdentity", "sts:AssumeRoleWithSAML"],
};
