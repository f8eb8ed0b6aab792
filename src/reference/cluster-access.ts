// The keys that give IAM principals access to an EKS cluster, in the `aws-auth` ConfigMap and in eksctl's files.
// Source: the Amazon EKS User Guide, "Grant IAM users access to Kubernetes with a ConfigMap", and eksctl's schema.

export const CLUSTER_MAPPINGS: ReadonlySet<string> = new Set([
  "accessEntries",
  "iamIdentityMappings",
  "mapAccounts",
  "mapRoles",
  "mapUsers",
]);
