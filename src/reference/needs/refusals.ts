// How services word their refusal when a link lacks a permission. The links themselves say who needs which actions.
// Source: each service's own errors, as its troubleshooting pages and public bug reports quote them.
import { FORWARDER_LINKS } from "./forwarders.js";
import { FUNCTION_LINKS } from "./functions.js";
import { KEY_LINKS } from "./keys.js";
import { LOG_BUCKET_LINKS } from "./log-buckets.js";
import { SERVICE_LINKS } from "./services.js";
import { STATE_MACHINE_LINKS, STATE_MACHINES } from "./state-machines.js";
import type { LinkKind } from "./types.js";

/** The role with which a service acts for a resource. */
export interface ServiceRole {
  /** What messages call the role: "the function's role". */
  readonly noun: string;
  /** The service that the role trusts, as in `lambda.amazonaws.com`. */
  readonly trusts: string;
  /** The types of resource that name such a role, as templates write them. */
  readonly users: readonly string[];
}

export interface RefusalWording {
  /**
   * May capture the named groups `call` with its `service`, or a list of `calls`; the ARN of the `role`, of the link's `target` or of
   * the resource that is its `source`; and the name of a `bucket` that is the target. Repetition is bounded, to keep matching fast.
   */
  readonly pattern: RegExp;
  /** The kinds of link whose failure is worded so. */
  readonly kinds: readonly LinkKind[];
  /** Unset if the service makes the request as its own principal. */
  readonly role?: ServiceRole;
  /** The type of the target, where the words give it and no ARN does. */
  readonly to?: string;
  /** Whether the words are `also` used, or `only` used, when the caller may not use the key that encrypts the target. */
  readonly forKey?: "also" | "only";
  /** True if the words come when the link is used, and so are no sign of a deployment that ran in the wrong order. */
  readonly isAtRunTime?: boolean;
  /** True if the service may have made the call under another principal than the link's. */
  readonly hasOtherPrincipals?: boolean;
  /** True if the words say that a key's policy is at fault, unless the key does not exist. */
  readonly blamesKey?: boolean;
  /** What else makes the service say the same. */
  readonly note?: string;
}

const FUNCTIONS_ROLE: ServiceRole = {
  noun: "the function's role",
  trusts: "lambda",
  users: ["AWS::Lambda::Function", "aws_lambda_function"],
};
const MACHINES_ROLE: ServiceRole = { noun: "the state machine's role", trusts: "states", users: STATE_MACHINES };
const FILTERS_ROLE: ServiceRole = { noun: "the role that CloudWatch Logs was given", trusts: "logs", users: [] };

const needing = (kinds: readonly LinkKind[], action: string): LinkKind[] =>
  kinds.filter(({ needs }) => needs.some(({ actions }) => actions.includes(action)));

const madeBy = (kinds: readonly LinkKind[], ...services: readonly string[]): LinkKind[] =>
  kinds.filter(({ service }) => services.some((each) => service === `${each}.amazonaws.com`));

/** A pattern from its text, in which `(?<name>ARN)` stands for an ARN that may be partly redacted. */
function words(text: string): RegExp {
  return new RegExp(text.replaceAll("ARN)", String.raw`arn:(?:<[^<>/]{0,80}>|[^ "'\x60<]){1,2048})`), "gi");
}

const UNDER_PREFIX = "The logs go under `PREFIX/AWSLogs/ACCOUNT_ID/`.";

export const REFUSAL_WORDINGS: readonly RefusalWording[] = [
  // Lambda checks the role as it sets a function's VPC, dead-letter queue, destination or event source.
  {
    pattern: words(
      String.raw`execution role does not have permissions to call (?<call>\w{1,100}) on (?:(?<target>ARN)|(?<service>\w{1,40}))`,
    ),
    kinds: FUNCTION_LINKS,
    role: FUNCTIONS_ROLE,
  },
  {
    pattern: words(
      String.raw`Cannot access stream (?<target>ARN) Please ensure the role can perform the (?<calls>[\w, ]{1,200}) Actions`,
    ),
    kinds: needing(FUNCTION_LINKS, "kinesis:GetRecords"),
    role: FUNCTIONS_ROLE,
  },
  {
    pattern: words(
      String.raw`Cannot access [a-z ]{1,40}?(?: (?<target>ARN)|\.) Please ensure the role can perform the '(?<service>[\w-]{1,40}):(?<call>\w{1,100})' action`,
    ),
    kinds: FUNCTION_LINKS,
    role: FUNCTIONS_ROLE,
  },
  {
    pattern: words(String.raw`(?:(?<role>ARN)["'\x60]? is )?not authorized to create managed- ?rule`),
    kinds: needing(STATE_MACHINE_LINKS, "events:PutRule"),
    role: MACHINES_ROLE,
  },
  {
    pattern: /state machine IAM Role is not authorized to access the Log\b/gi,
    kinds: needing(STATE_MACHINE_LINKS, "logs:CreateLogDelivery"),
    role: MACHINES_ROLE,
  },
  {
    pattern: words(
      String.raw`specified KMS key does not exist or is not allowed to be used with (?:Arn|LogGroup)(?: ["'\x60]?(?<source>ARN))?`,
    ),
    kinds: KEY_LINKS,
    blamesKey: true,
  },
  ...Object.entries({ Kinesis: "kinesis:stream", Firehose: "firehose:deliverystream" }).map(([name, to]) => ({
    pattern: words(`Could not deliver test message to specified ${name} stream`),
    kinds: FORWARDER_LINKS.filter(({ statedBy }) =>
      statedBy?.some(({ types }) => types.includes("AWS::Logs::SubscriptionFilter")),
    ),
    role: FILTERS_ROLE,
    to,
    note: "CloudWatch Logs says the same if the stream is not active, or if the role does not trust `logs.amazonaws.com`.",
  })),
  {
    pattern: /Make sure you have given CloudWatch Logs permission to execute your function/gi,
    kinds: madeBy(SERVICE_LINKS, "logs"),
  },
  {
    pattern: words(
      String.raw`Unable to validate the following destination configurations(?:.{0,300}?(?:ArgumentName\d?\W{1,4}|function \[)(?<target>ARN))?`,
    ),
    kinds: madeBy(SERVICE_LINKS, "s3"),
    forKey: "also",
    note: "S3 says the same if a destination does not exist, or is in another region than the bucket.",
  },
  {
    pattern: /Secrets Manager cannot invoke the specified Lambda function/gi,
    kinds: madeBy(SERVICE_LINKS, "secretsmanager"),
  },
  {
    pattern: words(
      "elasticloadbalancing principal does not have permission to invoke (?<target>ARN)(?: from target group (?<source>ARN))?",
    ),
    kinds: madeBy(SERVICE_LINKS, "elasticloadbalancing"),
  },
  {
    pattern: /SNS Topic does not exist or the topic policy is incorrect/gi,
    kinds: madeBy(SERVICE_LINKS, "cloudtrail"),
  },
  {
    pattern: /CloudWatch Alarms does not have authorization to access the SNS topic encryption key/gi,
    kinds: madeBy(SERVICE_LINKS, "cloudwatch"),
    forKey: "only",
    isAtRunTime: true,
  },
  {
    pattern: /Access Denied for bucket: (?<bucket>[^ ]{1,200})\. Please check S3 ?bucket permission/gi,
    kinds: madeBy(LOG_BUCKET_LINKS, "logdelivery.elasticloadbalancing", "delivery.logs"),
    hasOtherPrincipals: true,
    note: `${UNDER_PREFIX} A network load balancer writes them as \`delivery.logs.amazonaws.com\`, and older policies name the region's own load balancing account.`,
  },
  {
    pattern: /Incorrect S3 bucket policy is detected for bucket: (?<bucket>[^ "']{1,200})/gi,
    kinds: madeBy(LOG_BUCKET_LINKS, "cloudtrail"),
    note: UNDER_PREFIX,
  },
];

/** The services whose principal is not named as they are in an ARN. Source: the Lambda guide's page on API Gateway. */
const PRINCIPAL_NAMES: ReadonlyMap<string, string> = new Map([["execute-api", "apigateway"]]);

/**
 * The kinds of link in which a resource of `service`, such as an alarm of `cloudwatch`, calls as the service's own principal.
 * Only those that need `action`, if any do, since an alarm invokes a function under another principal than it publishes with.
 */
export function linksCalledBy(service: string, action: string): LinkKind[] {
  const name = PRINCIPAL_NAMES.get(service) ?? service;
  const own = SERVICE_LINKS.filter((kind) => `.${kind.service ?? ""}`.endsWith(`.${name}.amazonaws.com`));
  const needed = needing(own, action);
  return needed.length > 0 ? needed : own;
}
