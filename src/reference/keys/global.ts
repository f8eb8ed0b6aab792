// The keys that any request may carry. The service authorization reference does not list them;
// they are from the IAM guide's "AWS global condition context keys".

export type KeyType = "String" | "ARN" | "Bool" | "Numeric" | "Date" | "IPAddress";

export const SINGLE_VALUED_GLOBAL_KEYS: Record<KeyType, readonly string[]> = {
  String: [
    "aws:CalledViaAWSMCP",
    "aws:CalledViaFirst",
    "aws:CalledViaLast",
    "aws:Ec2InstanceSourceVpc",
    "aws:FederatedProvider",
    "aws:PrincipalAccount",
    "aws:PrincipalOrgID",
    "aws:PrincipalServiceName",
    "aws:PrincipalTag/${TagKey}",
    "aws:PrincipalType",
    "aws:Referer",
    "aws:RequestedRegion",
    "aws:RequestTag/${TagKey}",
    "aws:ResourceAccount",
    "aws:ResourceOrgID",
    "aws:ResourceTag/${TagKey}",
    "aws:RoleSessionName",
    "aws:SourceAccount",
    "aws:SourceIdentity",
    "aws:SourceOrgID",
    "aws:SourceOwner",
    "aws:SourceVpc",
    "aws:SourceVpce",
    "aws:UserAgent",
    "aws:userid",
    "aws:username",
    "aws:ViaCustomerDomain",
    "aws:VpceAccount",
    "aws:VpceOrgID",
    // These keys describe the caller's session, so they are present in calls to any service, despite their prefix.
    "glue:CredentialIssuingService",
    "glue:RoleAssumedBy",
    "identitystore:UserId",
  ],
  ARN: [
    "aws:ChatbotSourceArn",
    "aws:PrincipalArn",
    "aws:SignInSessionArn",
    "aws:SourceArn",
    "aws:SourceVpcArn",
    "codebuild:BuildArn",
    "codebuild:ProjectArn",
    "ec2:SourceInstanceARN",
    "identitycenter:ApplicationArn",
    "identitycenter:InstanceArn",
    "identitystore:IdentityStoreArn",
    "lambda:SourceFunctionArn",
    "ssm:SourceInstanceARN",
  ],
  Bool: [
    "aws:AssumedRoot",
    "aws:IsMcpServiceAction",
    "aws:MultiFactorAuthPresent",
    "aws:PrincipalIsAWSService",
    "aws:SecureTransport",
    "aws:ViaAWSMCPService",
    "aws:ViaAWSService",
  ],
  Numeric: ["aws:EpochTime", "aws:MultiFactorAuthAge", "ec2:RoleDelivery"],
  Date: ["aws:CurrentTime", "aws:TokenIssueTime"],
  IPAddress: ["aws:Ec2InstanceSourcePrivateIPv4", "aws:SourceIp", "aws:VpcSourceIp"],
};

/** The global keys that hold a list of values. All of them have the type String. */
export const MULTIVALUED_GLOBAL_KEYS: readonly string[] = [
  "aws:CalledVia",
  "aws:PrincipalOrgPaths",
  "aws:PrincipalServiceNamesList",
  "aws:ResourceOrgPaths",
  "aws:SourceOrgPaths",
  "aws:TagKeys",
  "aws:VpceOrgPaths",
];

/**
 * The keys of a request that an SDK or the CLI makes with its default settings: over a current version of TLS.
 * Source: "Enforcing a minimum TLS version" in the AWS CLI's guide, and S3's page on `s3:TlsVersion`.
 */
export const OVER_TLS: Readonly<Record<string, readonly string[]>> = {
  "aws:SecureTransport": ["true"],
  "s3:TlsVersion": ["1.3"],
};
