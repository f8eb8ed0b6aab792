// Facts about resource control policies (RCPs). Source: the Organizations guide, and AWS's data perimeter examples.

/** The value of a policy's `attachedTo` that marks the policy as an RCP. */
export const ORGANIZATIONS_POLICY = "AWS::Organizations::Policy";

/** The services whose actions an RCP may name. AWS adds to this list several times a year. */
export const RCP_SERVICES: ReadonlySet<string> = new Set(
  "aoss cognito-identity cognito-idp dynamodb ecr kms logs s3 secretsmanager sqs sts".split(" "),
);
