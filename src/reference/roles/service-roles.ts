// Classifies services by what they do with a role that they assume. `ec2` here stands for `ec2.amazonaws.com`.

/** Services that only hand the role to the user's code, and make no calls with it. Source: each service's role guide. */
export const CODE_HOSTS: readonly string[] = ["ec2", "ecs-tasks", "pods.eks", "rolesanywhere"];

/** Services that make whatever calls the user's workflow or template lists. Source: each service's guide to its role. */
export const WORKFLOW_RUNNERS: readonly string[] = ["ssm", "states", "scheduler", "cloudformation"];

/** Services that create and delete what a template declares. Source: CloudFormation's guide to service and execution roles. */
export const PROVISIONING_SERVICES: readonly string[] = ["cloudformation", "resources.cloudformation"];

/** A holder with all these actions is taken for a deployer: deploying roles needs them, and a workload never does. */
export const PROVISIONING_ACTIONS: readonly string[] = ["iam:CreateRole", "iam:DeleteRole"];

/**
 * Matches a test of the tag with which a Kubernetes controller marks what it makes. Each also works on what it did not tag, such
 * as the nodes. Source: the policies that the Load Balancer Controller and the EBS and EFS drivers publish.
 */
export const CONTROLLER_TAG_KEY = /tag\/(elbv2\.k8s\.aws|e[bf]s\.csi\.aws\.com)\/cluster$/;
