// Actions that need permission on several resources at once, as `ec2:AttachVolume` does on an instance and a volume. The
// reference's "required" flag cannot tell us this: outside EC2 it often marks several types of which a call needs only one.
// Source of each row: the page that it cites, if any, and the reference, which lists these types for actions whose operations
// take each of them as a parameter.
import { memoize } from "../../support/collections.js";
import type { Citation } from "../aws/citations.js";
import type { Action } from "../aws/types.js";

interface Row {
  /** The actions that the row is for. Here and in the fields below, a list is one string with spaces between the items. */
  readonly of: string;
  /** The resource types that every call needs permission on. `a|b` means either type. */
  readonly needs: string;
  /** The resource types that a call needs permission on only if it names such a resource. */
  readonly mayNeed?: string;
  /** If set, the row applies only to calls on one of these resource types, such as an inference profile. */
  readonly when?: string;
  readonly source?: Citation;
}

const DOCS = "https://docs.aws.amazon.com/";

const GLUE = { title: "Glue's resource ARNs", url: `${DOCS}glue/latest/dg/glue-specifying-resource-arns.html` };
const BEDROCK = {
  title: "Prerequisites for inference profiles",
  url: `${DOCS}bedrock/latest/userguide/inference-profiles-prereq.html`,
};
const EC2 = { title: "Example policies for EC2", url: `${DOCS}AWSEC2/latest/UserGuide/ExamplePolicies_EC2.html` };
const BATCH = { title: "Batch's policy structure", url: `${DOCS}batch/latest/userguide/iam-policy-structure.html` };

const RDS_INSTANCE_GROUPS = "subgrp og pg";
const RDS_CLUSTER_GROUPS = "subgrp og cluster-pg";

const ROWS: Readonly<Record<string, readonly Row[]>> = {
  appconfig: [
    { of: "StartDeployment", needs: "application configurationprofile deploymentstrategy environment" },
    { of: "GetConfiguration", needs: "application configurationprofile environment" },
    {
      of: "CreateHostedConfigurationVersion GetConfigurationProfile ListHostedConfigurationVersions",
      needs: "application configurationprofile",
    },
  ],
  batch: [{ of: "SubmitJob", needs: "job-queue job-definition|job-definition-revision", source: BATCH }],
  bedrock: [
    {
      of: "InvokeModel InvokeModelWithResponseStream",
      needs: "foundation-model",
      when: "inference-profile application-inference-profile",
      source: BEDROCK,
    },
  ],
  dms: [{ of: "CreateReplicationTask TestConnection", needs: "Endpoint ReplicationInstance" }],
  "docdb-elastic": [{ of: "CreateClusterSnapshot RestoreClusterFromSnapshot", needs: "cluster cluster-snapshot" }],
  dynamodb: [{ of: "RestoreTableFromBackup", needs: "backup table" }],
  ec2: [
    { of: "CreateSnapshot", needs: "volume snapshot", source: EC2 },
    { of: "CreateSnapshots", needs: "instance volume snapshot", source: EC2 },
    { of: "CreateImage", needs: "instance image snapshot" },
    { of: "CopyImage", needs: "image snapshot" },
    { of: "RegisterImage", needs: "image", mayNeed: "snapshot" },
    { of: "ImportImage", needs: "image import-image-task", mayNeed: "snapshot" },
    { of: "ImportSnapshot", needs: "snapshot import-snapshot-task" },
    { of: "ExportImage", needs: "image export-image-task" },
    { of: "CreateInstanceExportTask", needs: "instance export-instance-task" },
    { of: "CreateReplaceRootVolumeTask", needs: "instance volume replace-root-volume-task" },
    { of: "AttachVolume", needs: "instance volume", source: EC2 },
    { of: "DetachVolume", needs: "volume", mayNeed: "instance", source: EC2 },
    // `mayNeed`, since AWS services attach interfaces to other accounts' instances with no instance ARN in their own policy.
    { of: "AttachNetworkInterface DetachNetworkInterface", needs: "network-interface", mayNeed: "instance" },
    { of: "CreateNetworkInterface", needs: "network-interface subnet", mayNeed: "security-group" },
    // The reference has the VPC as optional only because a call may omit it. The call then needs the default VPC.
    { of: "CreateSecurityGroup", needs: "security-group vpc" },
    { of: "ModifySecurityGroupRules", needs: "security-group security-group-rule" },
    { of: "CreateSubnet", needs: "subnet vpc" },
    { of: "CreateRouteTable", needs: "route-table vpc" },
    { of: "CreateNetworkAcl", needs: "network-acl vpc" },
    { of: "CreateNatGateway", needs: "natgateway subnet|vpc", mayNeed: "elastic-ip" },
    { of: "CreateVpcEndpoint", needs: "vpc-endpoint vpc", mayNeed: "security-group" },
    { of: "CreateVpcPeeringConnection AcceptVpcPeeringConnection", needs: "vpc vpc-peering-connection" },
    { of: "AttachInternetGateway DetachInternetGateway", needs: "internet-gateway vpc" },
    { of: "AttachVpnGateway DetachVpnGateway", needs: "vpn-gateway vpc" },
    { of: "CreateEgressOnlyInternetGateway", needs: "egress-only-internet-gateway vpc" },
    { of: "CreateTransitGatewayVpcAttachment", needs: "transit-gateway transit-gateway-attachment vpc subnet" },
    { of: "CreateTransitGatewayRouteTable", needs: "transit-gateway transit-gateway-route-table" },
    {
      of: "AssociateTransitGatewayRouteTable DisassociateTransitGatewayRouteTable",
      needs: "transit-gateway-attachment transit-gateway-route-table",
    },
  ],
  elasticache: [
    { of: "Connect", needs: "user replicationgroup|serverlesscache" },
    { of: "CreateSnapshot", needs: "snapshot cluster|replicationgroup" },
    { of: "CreateServerlessCacheSnapshot", needs: "serverlesscache serverlesscachesnapshot" },
  ],
  events: [
    { of: "CreateArchive", needs: "archive event-bus" },
    { of: "StartReplay", needs: "replay archive event-bus" },
    { of: "CreateApiDestination", needs: "api-destination connection" },
  ],
  fsx: [
    { of: "CreateBackup", needs: "backup file-system|volume" },
    { of: "CreateFileSystemFromBackup", needs: "backup file-system" },
    { of: "CreateVolumeFromBackup", needs: "backup volume storage-virtual-machine" },
    { of: "CreateSnapshot RestoreVolumeFromSnapshot CopySnapshotAndUpdateVolume", needs: "snapshot volume" },
    { of: "CreateDataRepositoryTask", needs: "file-system task" },
  ],
  // A Glue call needs permission on the resource and all its ancestors (table, database, catalog). A delete needs the
  // children too. Calls on indexes and column statistics are authorised like those on their table or partition.
  glue: [
    { of: "GetDatabases", needs: "rootcatalog", source: GLUE },
    { of: "GetDatabase CreateDatabase UpdateDatabase", needs: "rootcatalog database", source: GLUE },
    { of: "DeleteDatabase", needs: "rootcatalog database table userdefinedfunction", source: GLUE },
    {
      of: [
        "GetTable GetTables CreateTable UpdateTable DeleteTable BatchDeleteTable",
        "GetTableVersion GetTableVersions DeleteTableVersion BatchDeleteTableVersion",
        "GetPartition GetPartitions BatchGetPartition CreatePartition BatchCreatePartition",
        "UpdatePartition BatchUpdatePartition DeletePartition BatchDeletePartition",
      ].join(" "),
      needs: "rootcatalog database table",
      source: GLUE,
    },
    {
      of: "GetUserDefinedFunction UpdateUserDefinedFunction DeleteUserDefinedFunction",
      needs: "rootcatalog database userdefinedfunction",
      source: GLUE,
    },
    {
      of: "GetConnection UpdateConnection DeleteConnection BatchDeleteConnection",
      needs: "rootcatalog connection",
      source: GLUE,
    },
  ],
  identitystore: [
    { of: "DescribeUser UpdateUser DeleteUser", needs: "Identitystore User" },
    { of: "DescribeGroup UpdateGroup DeleteGroup", needs: "Identitystore Group" },
    { of: "CreateGroupMembership", needs: "Identitystore Group User" },
  ],
  kms: [{ of: "CreateAlias UpdateAlias DeleteAlias", needs: "alias", mayNeed: "key" }],
  memorydb: [{ of: "Connect", needs: "cluster user" }],
  "neptune-graph": [{ of: "CreateGraphSnapshot RestoreGraphFromSnapshot", needs: "graph graph-snapshot" }],
  rds: [
    { of: "CreateDBSnapshot", needs: "db snapshot" },
    { of: "CreateDBClusterSnapshot", needs: "cluster cluster-snapshot" },
    { of: "RestoreDBInstanceFromDBSnapshot", needs: "db snapshot|cluster-snapshot", mayNeed: RDS_INSTANCE_GROUPS },
    { of: "RestoreDBClusterFromSnapshot", needs: "cluster cluster-snapshot|snapshot", mayNeed: RDS_CLUSTER_GROUPS },
    {
      of: "RestoreDBInstanceToPointInTime RestoreDBInstanceFromS3 CreateDBInstanceReadReplica",
      needs: "db",
      mayNeed: RDS_INSTANCE_GROUPS,
    },
    { of: "RestoreDBClusterToPointInTime RestoreDBClusterFromS3", needs: "cluster", mayNeed: RDS_CLUSTER_GROUPS },
    { of: "CreateDBClusterEndpoint", needs: "cluster cluster-endpoint" },
    { of: "FailoverGlobalCluster SwitchoverGlobalCluster RemoveFromGlobalCluster", needs: "cluster global-cluster" },
  ],
  redshift: [
    { of: "RestoreFromClusterSnapshot RestoreTableFromClusterSnapshot", needs: "cluster snapshot" },
    { of: "CreateClusterSnapshot", needs: "snapshot", mayNeed: "cluster" },
    { of: "GetClusterCredentials", needs: "dbuser", mayNeed: "dbname" },
  ],
  "redshift-serverless": [
    { of: "CreateSnapshot RestoreTableFromSnapshot", needs: "namespace snapshot" },
    { of: "RestoreTableFromRecoveryPoint", needs: "namespace recoveryPoint" },
    { of: "ConvertRecoveryPointToSnapshot", needs: "recoveryPoint snapshot" },
  ],
  sagemaker: [{ of: "CreateEndpoint UpdateEndpoint", needs: "endpoint endpoint-config" }],
  ssm: [
    { of: "SendCommand", needs: "document instance|managed-instance" },
    { of: "CreateAssociation", needs: "document" },
  ],
  sso: [
    { of: "CreateAccountAssignment DeleteAccountAssignment", needs: "Instance PermissionSet Account" },
    {
      of: "DescribePermissionSet UpdatePermissionSet DeletePermissionSet AttachManagedPolicyToPermissionSet PutInlinePolicyToPermissionSet",
      needs: "Instance PermissionSet",
    },
  ],
};

export interface JointNeeds {
  /** Every call needs permission on one resource type from each inner list. */
  readonly needs: readonly (readonly string[])[];
  readonly mayNeed: readonly string[];
  readonly when: readonly string[] | undefined;
  readonly source: Citation | undefined;
}

export const JOINT_SERVICES: ReadonlySet<string> = new Set(Object.keys(ROWS));

/** Maps each of the service's actions that needs several resources, such as `ec2:AttachVolume`, to the types needed. */
export const jointNeedsIn = memoize(
  (service: string): ReadonlyMap<string, JointNeeds> =>
    new Map(
      (JOINT_SERVICES.has(service) ? (ROWS[service] ?? []) : []).flatMap(({ of, needs, mayNeed, when, source }) => {
        const row = {
          needs: needs.split(" ").map((need) => need.split("|")),
          mayNeed: mayNeed?.split(" ") ?? [],
          when: when?.split(" "),
          source,
        };
        return of.split(" ").map((name) => [`${service}:${name}`, row] as const);
      }),
    ),
);

export function jointNeedsOf({ service, id }: Action): JointNeeds | undefined {
  return jointNeedsIn(service).get(id);
}

/** Whether every call of `action` needs permission on the resource `type`, or on an alternative to that type. */
export function isJointlyNeeded(action: Action, type: string): boolean {
  return jointNeedsOf(action)?.needs.some((need) => need.includes(type)) ?? false;
}
