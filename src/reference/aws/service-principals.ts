// Checks service principals such as `lambda.amazonaws.com`. AWS publishes no list, so ours combines the reference's service
// prefixes, the principals in AWS's managed policies (see scripts/update-service-principals.ts), and `OTHERS` below.
import { memoize } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { load } from "../../support/package.js";
import { servicePrefixes } from "./data.js";
import { isOneSlip } from "../names/slips.js";

/** Principals that our generated lists lack. Source: `iam:PassedToService` in AWS's service reference, and services' role guides. */
const OTHERS: ReadonlySet<string> = new Set(
  [
    "ecs-tasks edgelambda pods.eks eks-fargate-pods delivery.logs logging.s3 batchoperations.s3 vpc-flow-logs monitoring.rds",
    "billingreports logdelivery.elasticloadbalancing logdelivery.elb resources.cloudformation hooks.cloudformation",
    "streams.metrics.cloudwatch lambda.alarms.cloudwatch tasks.apprunner build.apprunner credentials.iot costalerts",
    "eks-fargate eks-nodegroup eks-connector drt.shield mediapipelines.chime reveal-samples.macie cloudformation.sync.codeconnections",
    "spotfleet vmie airflow-env osis-pipelines export.rds import.rds dax malware-protection-plan.guardduty fargate",
  ].flatMap((line) => line.split(" ")),
);

/**
 * The services whose principal, by Terraform's `aws_service_principal`, has another domain in China or an isolated partition.
 * Source: hashicorp/terraform-provider-aws, internal/service/meta/service_principal_data_source.go.
 */
export const HAS_PARTITION_DOMAIN: ReadonlySet<string> = new Set(
  "cloudhsm codedeploy config dms ec2 elasticmapreduce logs s3 workspaces".split(" "),
);

/** Maps a name that people wrongly use in a service principal to the right one: `eventbridge` should be `events`. */
const MISNOMERS: ReadonlyMap<string, string> = new Map([
  ["api-gateway", "apigateway"],
  ["cloudwatch-events", "events"],
  ["cloudwatchevents", "events"],
  ["cloudwatch-logs", "logs"],
  ["cloudwatchlogs", "logs"],
  ["ecs-task", "ecs-tasks"],
  ["eventbridge", "events"],
  ["kinesis-firehose", "firehose"],
  ["kinesisfirehose", "firehose"],
  ["sfn", "states"],
  ["step-functions", "states"],
  ["stepfunctions", "states"],
  ["systems-manager", "ssm"],
]);

const DOMAIN =
  /\.(amazonaws\.com(\.cn)?|amazonaws\.eu|amazon\.com|aws\.internal|c2s\.ic\.gov|sc2s\.sgov\.gov|csp\.hci\.ic\.gov|cloud\.adc-e\.uk)$/;
const REGION = /\.[a-z]{2,4}(-[a-z]+)+-\d+$/;

function listed(): readonly string[] {
  return load("../reference/aws/service-principals.json") as string[];
}

/** Whether `name`, without its domain, is a known principal. The JSON list is tried last, so that it seldom has to load. */
function isListed(name: string): boolean {
  return servicePrefixes().has(name) || OTHERS.has(name) || listed().includes(name);
}

function nameMeant(name: string): string | undefined {
  // Do not correct short names, since different services such as `ecs` and `eks` are one letter apart by chance.
  const near =
    name.length < 5 ? [] : [...listed(), ...OTHERS, ...servicePrefixes()].filter((each) => isOneSlip(name, each));
  return MISNOMERS.get(name) ?? near[0];
}

export interface PrincipalFault {
  /** `form`: not a lower-case name under an AWS domain. `unlisted`: well formed but unknown to us, so it may be real. */
  readonly cause: "form" | "misspelt" | "unlisted";
  readonly meant: string | undefined;
}

/** What is wrong with a service principal, or undefined if nothing is. `text` must have no wildcard or unknown part. */
export const servicePrincipalFault = memoize((text: string): PrincipalFault | undefined => {
  const lower = text.toLowerCase().trim();
  const domain = DOMAIN.exec(lower)?.[0];
  if (domain === undefined || lower !== text || !/^[a-z\d.-]+$/.test(lower)) {
    const name = lower.replace(/\.(a[mz][a-z]{4,9}|aws)(\.[a-z]{1,4})*\.?$/, "");
    const meant = isListed(name) ? name : nameMeant(name);
    return { cause: "form", meant: meant && meant + (domain ?? ".amazonaws.com") };
  }
  const name = lower.slice(0, -domain.length).replace(REGION, "");
  if (!domain.startsWith(".amazonaws") || isListed(name)) return undefined;
  const meant = nameMeant(name);
  if (meant) return { cause: "misspelt", meant: meant + lower.slice(name.length) };
  // Accept an unknown name that contains a known one, like `new.rds`, since services often add such principals.
  return name.includes(".") && name.split(".").some(isListed) ? undefined : { cause: "unlisted", meant: undefined };
});

const REGION_AND_DOMAIN = new RegExp(String.raw`(\.([a-z]{2}(-[a-z]+)+-\d+|${UNKNOWN}))*(\.amazonaws\.com(\.cn)?)?$`);

/** The service in a principal: `states` for both `states.eu-west-1.amazonaws.com` and `states.${AWS::URLSuffix}`. */
export function serviceIn(principal: string): string | undefined {
  const name = principal.toLowerCase().replace(REGION_AND_DOMAIN, "");
  return /^[a-z\d.-]+$/.test(name) ? name : undefined;
}

/** The region of a principal such as `logs.eu-west-2.amazonaws.com`, which stands for the service in that region alone. */
export function regionIn(principal: string): string | undefined {
  return /\.([a-z]{2}(?:-[a-z]+)+-\d+)\./.exec(principal)?.[1];
}
