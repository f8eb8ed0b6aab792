// What it means for a role that a service assumes it. Each is named as in its principal, without the domain.

/** These hand the role to the author's own code, and do nothing with it themselves. Source: each one's guide to its role. */
export const CODE_HOSTS: readonly string[] = ["ec2", "ecs-tasks", "pods.eks", "rolesanywhere"];

/** These make whatever calls the author's workflow or template spells out. Source: as above. */
export const WORKFLOW_RUNNERS: readonly string[] = ["ssm", "states", "scheduler", "cloudformation"];

/** These make and delete whatever a template declares. Source: CloudFormation's guide to service and execution roles. */
export const PROVISIONING_SERVICES: readonly string[] = ["cloudformation", "resources.cloudformation"];

/** Whoever deploys a template that has roles in it needs all of these, and a workload has no use for them. */
export const PROVISIONING_ACTIONS: readonly string[] = ["iam:CreateRole", "iam:DeleteRole"];
