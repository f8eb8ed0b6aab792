// The resource types for which Access Analyzer's `ValidatePolicy` has specific checks. The API rejects any other type.
// From `validatePolicyResourceType`: https://docs.aws.amazon.com/access-analyzer/latest/APIReference/API_ValidatePolicy.html

export const VALIDATED_RESOURCES = {
  role: "AWS::IAM::AssumeRolePolicyDocument",
  bucket: "AWS::S3::Bucket",
  accessPoint: "AWS::S3::AccessPoint",
  multiRegionAccessPoint: "AWS::S3::MultiRegionAccessPoint",
  objectLambdaAccessPoint: "AWS::S3ObjectLambda::AccessPoint",
  table: "AWS::DynamoDB::Table",
} as const;
