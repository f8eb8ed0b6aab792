// Which services make a KMS grant for their caller. `ec2` here stands for the `kms:ViaService` `ec2.REGION.amazonaws.com`.
// Sources: the KMS guide's "Services that support the kms:ViaService condition key", and each service's page on encryption at rest.
import { serviceCalls } from "../roles/passing.js";

/** The calls for which a service makes a grant, if the resource is encrypted with a customer managed key. */
export const GRANT_MAKING_CALLS = serviceCalls([
  ["aoss", "CreateCollection"],
  ["backup", "CreateBackupVault"],
  ["dynamodb", "CreateTable UpdateTable RestoreTableFromBackup RestoreTableToPointInTime"],
  ["ec2", "RunInstances StartInstances CreateFleet CreateVolume AttachVolume CopySnapshot CopyImage"],
  ["ecr", "CreateRepository"],
  ["elasticache", "CreateReplicationGroup"],
  ["elasticfilesystem", "CreateFileSystem"],
  ["es", "CreateDomain CreateElasticsearchDomain"],
  ["firehose", "CreateDeliveryStream StartDeliveryStreamEncryption"],
  ["fsx", "CreateFileSystem CreateFileSystemFromBackup"],
  ["kafka", "CreateCluster CreateClusterV2"],
  ["lambda", "CreateFunction UpdateFunctionConfiguration"],
  ["rds", "CreateDBCluster CreateDBInstance StartDBCluster StartDBInstance CopyDBSnapshot CopyDBClusterSnapshot"],
  ["rds", "RestoreDBClusterFromSnapshot RestoreDBInstanceFromDBSnapshot StartExportTask"],
  ["rds", "RestoreDBClusterToPointInTime RestoreDBInstanceToPointInTime ModifyDBCluster ModifyDBInstance"],
  ["redshift", "CreateCluster RestoreFromClusterSnapshot"],
  ["sagemaker", "CreateTrainingJob CreateProcessingJob CreateTransformJob CreateNotebookInstance CreateEndpoint"],
  ["workspaces", "CreateWorkspaces"],
]);

/** The calls for which a service uses a key with its caller's own permissions, and makes no grant. */
export const KEY_USING_CALLS = serviceCalls([
  ["dynamodb", "GetItem PutItem Query"],
  ["kinesis", "GetRecords PutRecord PutRecords"],
  ["s3", "GetObject PutObject"],
  ["secretsmanager", "GetSecretValue PutSecretValue"],
  ["sns", "Publish"],
  ["sqs", "ReceiveMessage SendMessage"],
  ["ssm", "GetParameter GetParameters GetParametersByPath"],
]);

/** AWS documents neither `kms:GrantIsForAWSResource` nor `kms:ViaService` as working with the grant that this call makes. */
export const UNGUARDABLE_CALLS = serviceCalls([["eks", "CreateCluster"]]);

/** The resources that are encrypted through a grant, beside those in `ENCRYPTIONS`: service, template type, and the key's property. */
export const GRANT_ENCRYPTIONS: readonly (readonly [service: string, type: string, property: string])[] = [
  ["backup", "AWS::Backup::BackupVault", "EncryptionKeyArn"],
  ["backup", "aws_backup_vault", "kms_key_arn"],
  ["ec2", "AWS::EC2::Instance", "BlockDeviceMappings.Ebs.KmsKeyId"],
  ["ec2", "AWS::EC2::LaunchTemplate", "LaunchTemplateData.BlockDeviceMappings.Ebs.KmsKeyId"],
  ["ec2", "AWS::EC2::Volume", "KmsKeyId"],
  ["ec2", "aws_ebs_default_kms_key", "key_arn"],
  ["ec2", "aws_ebs_volume", "kms_key_id"],
  ["ec2", "aws_instance", "ebs_block_device.kms_key_id"],
  ["ec2", "aws_instance", "root_block_device.kms_key_id"],
  ["ec2", "aws_launch_template", "block_device_mappings.ebs.kms_key_id"],
  ["ecr", "AWS::ECR::Repository", "EncryptionConfiguration.KmsKey"],
  ["ecr", "aws_ecr_repository", "encryption_configuration.kms_key"],
  ["elasticache", "AWS::ElastiCache::ReplicationGroup", "KmsKeyId"],
  ["elasticache", "aws_elasticache_replication_group", "kms_key_id"],
  ["elasticfilesystem", "AWS::EFS::FileSystem", "KmsKeyId"],
  ["elasticfilesystem", "aws_efs_file_system", "kms_key_id"],
  ["es", "AWS::OpenSearchService::Domain", "EncryptionAtRestOptions.KmsKeyId"],
  ["es", "aws_opensearch_domain", "encrypt_at_rest.kms_key_id"],
  ["lambda", "AWS::Lambda::Function", "KmsKeyArn"],
  ["lambda", "aws_lambda_function", "kms_key_arn"],
  ["rds", "AWS::RDS::DBCluster", "KmsKeyId"],
  ["rds", "AWS::RDS::DBInstance", "KmsKeyId"],
  ["rds", "aws_db_instance", "kms_key_id"],
  ["rds", "aws_rds_cluster", "kms_key_id"],
  ["redshift", "AWS::Redshift::Cluster", "KmsKeyId"],
  ["redshift", "aws_redshift_cluster", "kms_key_id"],
];

/** The resource that makes a grant, and its properties. CloudFormation has none. Source: the AWS provider's `aws_kms_grant` page. */
export const KEY_GRANT = { type: "aws_kms_grant", key: "KeyId", grantee: "GranteePrincipal" };
