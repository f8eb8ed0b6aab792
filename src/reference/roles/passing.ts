// Which calls take a role, and the `iam:PassedToService` that they send. `ec2` here stands for `ec2.amazonaws.com`.
// Source: the operations that AWS's service reference authorises with `iam:PassRole`. These are the common ones.

/** An action, and a service that the action gives a role or a key to. */
export interface ServiceCall {
  readonly action: string;
  readonly service: string;
}

/** Each row is an action prefix, its actions' names, and their services if those differ from the prefix. */
export function serviceCalls(rows: readonly (readonly [string, string, string?])[]): ServiceCall[] {
  return rows.flatMap(([prefix, names, services = prefix]) =>
    names
      .split(" ")
      .flatMap((name) => services.split(" ").map((service) => ({ action: `${prefix}:${name}`, service }))),
  );
}

/** The calls for which people are usually given `iam:PassRole`. */
export const ROLE_TAKING_CALLS = serviceCalls([
  ["airflow", "CreateEnvironment"],
  ["amplify", "CreateApp"],
  ["application-autoscaling", "RegisterScalableTarget"],
  ["appsync", "CreateDataSource CreateGraphqlApi"],
  ["autoscaling", "CreateAutoScalingGroup CreateLaunchConfiguration", "ec2"],
  ["autoscaling", "PutLifecycleHook"],
  ["backup", "CreateBackupSelection StartBackupJob StartCopyJob StartRestoreJob"],
  ["batch", "CreateComputeEnvironment", "batch ec2 ecs spotfleet"],
  ["batch", "RegisterJobDefinition", "ecs-tasks"],
  ["bedrock", "CreateAgent CreateKnowledgeBase CreateModelCustomizationJob CreateModelInvocationJob"],
  ["bedrock-agentcore", "CreateAgentRuntime CreateCodeInterpreter CreateGateway"],
  ["cloudformation", "CreateChangeSet CreateStack CreateStackSet UpdateStack UpdateStackSet"],
  ["cloudtrail", "CreateTrail"],
  ["codebuild", "CreateProject UpdateProject"],
  ["codedeploy", "CreateDeploymentGroup"],
  ["codepipeline", "CreatePipeline UpdatePipeline", "codepipeline cloudformation codebuild"],
  ["comprehend", "CreateDocumentClassifier StartEntitiesDetectionJob StartPiiEntitiesDetectionJob"],
  ["config", "PutConfigurationAggregator PutConfigurationRecorder"],
  ["databrew", "CreateProfileJob CreateProject CreateRecipeJob"],
  ["datasync", "CreateLocationS3"],
  ["dlm", "CreateLifecyclePolicy"],
  ["dms", "CreateEndpoint"],
  ["ec2", "RunInstances RequestSpotInstances RequestSpotFleet CreateLaunchTemplate CreateLaunchTemplateVersion"],
  ["ec2", "AssociateIamInstanceProfile ReplaceIamInstanceProfileAssociation"],
  ["ec2", "CreateFlowLogs", "vpc-flow-logs"],
  ["ecs", "RunTask StartTask RegisterTaskDefinition CreateService UpdateService CreateTaskSet", "ecs-tasks"],
  ["eks", "CreateCluster CreateNodegroup CreateFargateProfile CreateAddon"],
  ["eks", "CreatePodIdentityAssociation", "pods.eks"],
  ["elasticmapreduce", "RunJobFlow", "elasticmapreduce ec2 application-autoscaling"],
  ["emr-serverless", "StartJobRun"],
  ["events", "PutTargets"],
  ["firehose", "CreateDeliveryStream UpdateDestination"],
  ["fis", "CreateExperimentTemplate"],
  ["forecast", "CreateDatasetImportJob CreateForecastExportJob"],
  ["glue", "CreateJob UpdateJob CreateCrawler UpdateCrawler CreateDevEndpoint CreateSession"],
  ["glue", "StartDataQualityRuleRecommendationRun StartDataQualityRulesetEvaluationRun"],
  ["greengrass", "AssociateRoleToGroup AssociateServiceRoleToAccount"],
  ["iam", "AddRoleToInstanceProfile", "ec2"],
  ["imagebuilder", "CreateLifecyclePolicy"],
  ["iot", "CreateTopicRule CreateRoleAlias CreateProvisioningTemplate"],
  ["kinesisanalytics", "CreateApplication"],
  ["lambda", "CreateFunction"],
  ["logs", "PutSubscriptionFilter PutDestination"],
  ["mediaconvert", "CreateJob"],
  ["medialive", "CreateChannel"],
  ["omics", "StartRun"],
  ["personalize", "CreateDatasetImportJob CreateBatchInferenceJob"],
  ["pipes", "CreatePipe UpdatePipe"],
  ["rds", "AddRoleToDBCluster AddRoleToDBInstance CreateDBCluster CreateDBInstance CreateDBProxy StartExportTask"],
  ["redshift", "CreateCluster CreateScheduledAction ModifyClusterIamRoles"],
  ["rekognition", "StartContentModeration StartFaceDetection StartLabelDetection StartTextDetection"],
  ["s3", "PutReplicationConfiguration"],
  ["sagemaker", "CreateTrainingJob CreateProcessingJob CreateHyperParameterTuningJob CreateAutoMLJob"],
  ["sagemaker", "CreateModel CreateNotebookInstance CreatePipeline CreateDomain"],
  ["scheduler", "CreateSchedule UpdateSchedule"],
  ["ssm", "StartAutomationExecution RegisterTaskWithMaintenanceWindow CreateActivation"],
  ["states", "CreateStateMachine UpdateStateMachine"],
  ["synthetics", "CreateCanary"],
  ["textract", "StartDocumentAnalysis StartDocumentTextDetection"],
  ["transfer", "CreateServer CreateUser"],
  ["translate", "StartTextTranslationJob"],
]);

/** The calls that can take a role, and are mostly made without one. */
export const SELDOM_ROLE_TAKING_CALLS = serviceCalls([
  ["codebuild", "StartBuild"],
  ["events", "PutRule"],
  ["lambda", "UpdateFunctionConfiguration"],
  ["rds", "ModifyDBCluster ModifyDBInstance"],
  ["ssm", "CreateAssociation SendCommand"],
  ["transcribe", "StartTranscriptionJob"],
]);

/** By the service that a role trusts, the service to which such a role is passed, where the two differ. */
export const PASSED_AS: ReadonlyMap<string, string> = new Map([
  ["airflow-env", "airflow"],
  ["edgelambda", "lambda"],
  ["eks-fargate-pods", "eks"],
  ["export.rds", "rds"],
  ["monitoring.rds", "rds"],
]);

/** Matches the ARN of a service-linked role, which only its own service can assume. Source: the IAM guide's "IAM roles". */
export const SERVICE_LINKED_ROLE = /^arn:[^:]*:iam::[^:]*:role\/aws-service-role\//;

/** EKS is passed the role of a node group, although that role trusts only EC2. */
export const NODE_GROUP_CALL: ServiceCall = { action: "eks:CreateNodegroup", service: "eks" };

/** The task definitions, and the properties that name the roles which whoever runs such a task must pass. */
export const TASK_ROLES = {
  types: ["AWS::ECS::TaskDefinition", "aws_ecs_task_definition"],
  properties: ["TaskRoleArn", "ExecutionRoleArn"],
};
