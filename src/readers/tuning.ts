// Tells, by name, the settings of an unread module or stack that only size or tune a workload, and so give no access.
import { memberOf, type Node } from "../policy/tree.js";

/** Each pattern matches the end of a name that is written in snake case. */
const TUNING = [
  "image(_(tag|ur[il]|digest|id))?",
  "ami(_(id|type))?",
  "(engine|runtime|cluster|kubernetes|platform|ami|ami_release|image)_version",
  "(code|package)_(s3_)?(object_)?(key|version|hash)",
  "memory(_reservation)?|cpu|v?cpus|size|(allocated|ephemeral)_storage|capacity|iops|throughput|concurrency|concurrent_executions",
  "(desired|min|max|minimum|maximum|replica)_count|replicas",
  "instance_(types?|class)|runtime|handler|architectures?",
  "timeout|interval|jitter|delay|period|threshold|cooldown|ttl|rate_limit|retention(_in)?(_days)?",
  "(interval|timeout|heartbeat)_seconds|max_attempts|backoff_rate",
  "schedule(_expression)?|(maintenance|backup)_window|log_level|health_?check(_path)?",
  "deletion_protection(_enabled)?|dns_(hostnames|support)|nat_gateway",
];
const IS_TUNING = new RegExp(`(^|_)(${TUNING.join("|")})$`);
/** A name with one of these words is kept whatever its end, as `mfa_timeout` and `policy_size` are. */
const IS_ABOUT_ACCESS =
  /iam|polic|role|permission|principal|trust|grant|admin|access|allow|deny|session|mfa|boundar|user|member|owner|account|secret|bucket|kms/;

export function isTuning(name: string): boolean {
  const snake = name.replace(/(?<=[a-z\d])(?=[A-Z])|-/g, "_").toLowerCase();
  return IS_TUNING.test(snake) && !IS_ABOUT_ACCESS.test(snake);
}

const NETWORK_OR_ALARM = /vpc_config|subnet|security_group|ingress|egress|cidr|event_pattern|(^|_)alarms?(_|$)/;

/** Whether an argument is about the network or an alarm, and not about who may do what. */
export function isNetworkOrAlarm(name: string): boolean {
  return NETWORK_OR_ALARM.test(name) && !IS_ABOUT_ACCESS.test(name);
}

/** Whether a value names no resource and holds no settings of its own. A map's key, such as a role's name, may be any word. */
function isPlain(node: Node | undefined): boolean {
  if (node?.kind === "array") return node.items.every(isPlain);
  if (node?.kind === "choice") return node.options.every(isPlain);
  if (node?.kind !== "string") return node?.kind !== "object";
  return !/arn|\*|^[\w-]+:[A-Z]/.test(node.written) && node.unknowns.every(({ refersTo }) => !refersTo?.type);
}

/** Whether a setting is a workload's environment variables. They may name a bucket or a secret, but give no access to it. */
export function isEnvironment(name: string, value: Node | undefined): boolean {
  if (/(^|_)env(ironment)?_?var(iable)?s$/i.test(name)) return true;
  // A container's `environment` is a list of names and values. Any other may be the deployment's stage, or its settings.
  const isPair = (item: Node): boolean => memberOf(item, "name") !== undefined && memberOf(item, "value") !== undefined;
  return name === "environment" && value?.kind === "array" && value.items.some(isPair);
}

/** `node` without its members, at any depth, that only tune a workload. A member named like `policies` is kept whole. */
export function withoutTuning(node: Node | undefined): Node | undefined {
  if (node?.kind === "array") return { ...node, items: node.items.map((item) => withoutTuning(item) ?? item) };
  if (node?.kind === "choice") return { ...node, options: node.options.map(withoutTuning) };
  if (node?.kind !== "object") return node;
  const members = node.members
    .filter(({ key, value }) => !(isTuning(key.written) && isPlain(value)) && !isEnvironment(key.written, value))
    .map(({ key, value }) => ({ key, value: (!holdsAccess(key.written) && withoutTuning(value)) || value }));
  return { ...node, members };
}

function holdsAccess(name: string): boolean {
  return IS_ABOUT_ACCESS.test(name.toLowerCase());
}
