/** The names that any CloudFormation template can use undeclared. Source: CloudFormation's pseudo parameters reference. */
export const PSEUDO_PARAMETERS: readonly string[] = [
  "AccountId",
  "NotificationARNs",
  "NoValue",
  "Partition",
  "Region",
  "StackId",
  "StackName",
  "URLSuffix",
].map((name) => `AWS::${name}`);
