// The calls by which a holder runs code of its own choosing with a role's permissions.
// Source: the paths at https://pathfinding.cloud (Datadog, Apache-2.0), and for the rest each call's API reference.
import type { Some } from "../../support/collections.js";

/** The calls to make, in order. Each step lists alternative actions, and the holder needs just one from each step. */
export type Steps = Some<Some<string>>;

export interface CodeRunner {
  /** The service that assumes the role, as `iam:PassedToService` names it, without the domain. */
  readonly service: string;
  /** The calls that get the code running. The first step is the call to which the role is passed. */
  readonly steps: Steps;
}

const INVOKE = ["lambda:InvokeFunction", "lambda:CreateEventSourceMapping", "lambda:AddPermission"] as const;
const BUILD = ["codebuild:StartBuild", "codebuild:StartBuildBatch"] as const;
const INTERPRET = [
  ["bedrock-agentcore:StartCodeInterpreterSession"],
  ["bedrock-agentcore:InvokeCodeInterpreter"],
] as const;

/** Ways to run code as a role by passing the role to a service. Each also needs `iam:PassRole` on that role. */
export const CODE_RUNNERS: readonly CodeRunner[] = [
  { service: "ec2", steps: [["ec2:RunInstances", "ec2:RequestSpotInstances"]] },
  { service: "ec2", steps: [["autoscaling:CreateLaunchConfiguration"], ["autoscaling:CreateAutoScalingGroup"]] },
  {
    service: "ec2",
    steps: [
      ["ec2:AssociateIamInstanceProfile", "ec2:ReplaceIamInstanceProfileAssociation"],
      ["ssm:SendCommand", "ssm:StartSession"],
    ],
  },
  { service: "lambda", steps: [["lambda:CreateFunction"], INVOKE] },
  { service: "lambda", steps: [["lambda:UpdateFunctionConfiguration"], ["lambda:UpdateFunctionCode"]] },
  // One step is enough, since the call that starts an ECS task can override both the task's role and its command.
  { service: "ecs-tasks", steps: [["ecs:RunTask", "ecs:StartTask"]] },
  { service: "ecs-tasks", steps: [["ecs:RegisterTaskDefinition"], ["ecs:CreateService", "ecs:UpdateService"]] },
  { service: "ecs-tasks", steps: [["batch:RegisterJobDefinition"], ["batch:SubmitJob"]] },
  { service: "cloudformation", steps: [["cloudformation:CreateStack", "cloudformation:UpdateStack"]] },
  { service: "cloudformation", steps: [["cloudformation:CreateChangeSet"], ["cloudformation:ExecuteChangeSet"]] },
  { service: "cloudformation", steps: [["cloudformation:CreateStackSet"], ["cloudformation:CreateStackInstances"]] },
  { service: "cloudformation", steps: [["cloudformation:UpdateStackSet"]] },
  { service: "codebuild", steps: [["codebuild:CreateProject", "codebuild:UpdateProject"], BUILD] },
  { service: "glue", steps: [["glue:CreateDevEndpoint"]] },
  {
    service: "glue",
    steps: [
      ["glue:CreateJob", "glue:UpdateJob"],
      ["glue:StartJobRun", "glue:CreateTrigger"],
    ],
  },
  { service: "glue", steps: [["glue:CreateSession"], ["glue:RunStatement"]] },
  {
    service: "sagemaker",
    steps: [["sagemaker:CreateTrainingJob", "sagemaker:CreateProcessingJob", "sagemaker:CreateNotebookInstance"]],
  },
  { service: "states", steps: [["states:CreateStateMachine", "states:UpdateStateMachine"], ["states:StartExecution"]] },
  { service: "tasks.apprunner", steps: [["apprunner:CreateService"]] },
  { service: "apprunner", steps: [["apprunner:CreateService"]] },
  {
    service: "datapipeline",
    steps: [["datapipeline:CreatePipeline"], ["datapipeline:PutPipelineDefinition"], ["datapipeline:ActivatePipeline"]],
  },
  { service: "bedrock-agentcore", steps: [["bedrock-agentcore:CreateCodeInterpreter"], ...INTERPRET] },
];

/** Ways to run code on a resource that already has a role, such as replacing a function's code. None needs `iam:PassRole`. */
export const TAKEOVERS: readonly Steps[] = [
  [["lambda:UpdateFunctionCode"]],
  [["ssm:SendCommand", "ssm:StartSession"]],
  [["ec2-instance-connect:SendSSHPublicKey"]],
  [["ec2:ModifyInstanceAttribute"], ["ec2:StopInstances"], ["ec2:StartInstances"]],
  [["ec2:CreateLaunchTemplateVersion"], ["ec2:ModifyLaunchTemplate"]],
  [BUILD],
  [["cloudformation:UpdateStack"]],
  [["cloudformation:CreateChangeSet"], ["cloudformation:ExecuteChangeSet"]],
  [["glue:UpdateDevEndpoint"]],
  [["apprunner:UpdateService"]],
  [["sagemaker:CreatePresignedNotebookInstanceUrl"]],
  [
    ["sagemaker:UpdateNotebookInstance"],
    ["sagemaker:CreateNotebookInstanceLifecycleConfig"],
    ["sagemaker:StopNotebookInstance"],
    ["sagemaker:StartNotebookInstance"],
  ],
  INTERPRET,
];
