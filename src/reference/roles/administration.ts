// What makes a holder an administrator. Source: the service authorization reference's page for IAM.

/** With any of these on every resource, a holder can give any permission to anyone. */
export const POLICY_WRITING_ACTIONS: readonly string[] = [
  "iam:AttachRolePolicy",
  "iam:PutRolePolicy",
  "iam:AttachUserPolicy",
  "iam:PutUserPolicy",
  "iam:CreatePolicyVersion",
];
