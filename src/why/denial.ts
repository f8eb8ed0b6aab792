// Reads a denial: a decoded authorization message, a CloudTrail event, or a pasted error line.
import { arnPattern, canBe } from "../access/arn.js";
import { lacksKey } from "../access/keys.js";
import type { Request } from "../access/request.js";
import { plainText } from "../policy/text.js";
import { findAction, splitAction } from "../reference/actions.js";
import { findConditionKey, tagRoleOf } from "../reference/condition-keys.js";
import { suggestActions } from "../reference/suggestions.js";
import type { Action, Target } from "../reference/types.js";
import { InputError } from "../support/errors.js";

export interface Denial extends Request {
  /** The kind of policy that AWS itself blames, such as "service control policy". */
  readonly blames: string | undefined;
}

interface Facts {
  action: string;
  resource?: string | undefined;
  principal?: string | undefined;
  context?: [string, string[]][];
  /** A decoded message lists every key of the service and every tag. */
  isComplete?: boolean;
  blames?: string | undefined;
}

function at(value: unknown, ...names: (string | number)[]): unknown {
  return names.reduce<unknown>(
    (parent, name) =>
      typeof parent === "object" && parent !== null ? (parent as Record<string, unknown>)[name] : undefined,
    value,
  );
}

function textAt(value: unknown, ...names: (string | number)[]): string | undefined {
  const found = at(value, ...names);
  return typeof found === "string" && found !== "" ? found : undefined;
}

function listAt(value: unknown, ...names: string[]): unknown[] {
  const found = at(value, ...names);
  return Array.isArray(found) ? found : [];
}

function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

export function targetOf(action: Action | undefined, resource: string | undefined): Target | undefined {
  const fitting =
    resource === undefined || resource === "*"
      ? []
      : (action?.targets.filter(({ type }) => canBe(arnPattern(plainText(resource)), type)) ?? []);
  return fitting[0];
}

function fromDecoded(data: unknown): Facts | undefined {
  const [action, resource] = [textAt(data, "context", "action"), textAt(data, "context", "resource")];
  if (!action) return undefined;
  const context = listAt(data, "context", "conditions", "items").map((item): [string, string[]] => [
    textAt(item, "key") ?? "",
    listAt(item, "values", "items").map((value) => textAt(value, "value") ?? ""),
  ]);
  const service = context.find(([key]) => key === "aws:Service")?.[1][0] ?? resource?.split(":")[2] ?? "ec2";
  // The message uses older names for some global keys.
  const aliases = context.flatMap(([key, values]): [string, string[]][] => {
    if (key === "aws:Region") return [["aws:RequestedRegion", values]];
    const tag = /^[\w-]+:ResourceTag\/(.*)$/.exec(key)?.[1];
    return tag === undefined
      ? []
      : [
          [`aws:ResourceTag/${tag}`, values],
          [`${service}:ResourceTag/${tag}`, values],
        ];
  });
  const blames = at(data, "explicitDeny") === true ? "policy with an explicit deny" : undefined;
  const principal = textAt(data, "context", "principal", "arn");
  return {
    action: action.includes(":") ? action : `${service}:${action}`,
    resource,
    principal,
    context: [...aliases, ...context],
    isComplete: true,
    blames,
  };
}

function fromLine(text: string): Facts | undefined {
  const line = text.replace(/\\(["'])/g, "$1").replace(/\s+/g, " ");
  const match =
    /(?:(\S+) )?is not authorized to perform:? ["']?([\w-]+:\w+)["']?(?: on(?: resource:?)? (?:"(arn:[^"]+)"|["']?(arn:[^ "']+|\*)|(role|user|group|instance profile) ([\w+=,.@-]+)))?/i.exec(
      line,
    );
  if (!match?.[2]) return undefined;
  // IAM names its own resources in words, without their path.
  const [, partition = "aws", , , account = "*"] = match[1]?.startsWith("arn:") ? match[1].split(":") : [];
  const named =
    match[5] &&
    `arn:${partition}:iam::${account}:${match[5].replace(" ", "-")}/${match[6]?.replace(/[.,]$/, "") ?? ""}`;
  const blames = /(?:because no|explicit deny in an?) ([a-z -]+? (?:policy|boundary))/i.exec(line)?.[1];
  return {
    action: match[2],
    resource: match[3] ?? match[4]?.replace(/[.,;)]+$/, "") ?? named,
    principal: match[1]?.startsWith("arn:") ? match[1] : undefined,
    blames,
  };
}

const ENCODED = /(?:Encoded authorization failure message:\s*|^\s*)([\w-]{100,})/;

function refuseEncoded(text: string): void {
  const message = ENCODED.exec(text)?.[1];
  if (message)
    throw new InputError(
      `the message is still encoded. Decode it, and pass the result: aws sts decode-authorization-message --encoded-message ${message}`,
    );
}

function fromEvent(event: unknown): Facts | undefined {
  const [source, name, message = ""] = [
    textAt(event, "eventSource"),
    textAt(event, "eventName"),
    textAt(event, "errorMessage"),
  ];
  if (!source || !name) return undefined;
  const stated = fromLine(message);
  if (!stated) refuseEncoded(message);
  const called = `${source.replace(/\..*/, "").replace(/^monitoring$/, "cloudwatch")}:${name.replace(/\d{4}_?\d\d_?\d\d(v\d+)?$/, "")}`;
  const action = stated?.action ?? (findAction(called) ? called : (suggestActions(called).names[0] ?? called));
  const arns = listAt(event, "resources").flatMap((resource) => textAt(resource, "ARN") ?? []);
  const known = {
    "aws:RequestedRegion": textAt(event, "awsRegion"),
    "aws:PrincipalArn": textAt(event, "userIdentity", "sessionContext", "sessionIssuer", "arn"),
    "aws:CurrentTime": textAt(event, "eventTime"),
    "aws:SourceVpce": textAt(event, "vpcEndpointId"),
    "aws:SourceIp": textAt(event, "vpcEndpointId")
      ? undefined
      : /^[\da-f]*[.:][\d.:a-f]+$/.exec(textAt(event, "sourceIPAddress") ?? "")?.[0],
  };
  return {
    ...stated,
    action,
    resource: stated?.resource ?? arns.find((arn) => targetOf(findAction(action), arn)),
    principal: textAt(event, "userIdentity", "arn") ?? stated?.principal,
    context: Object.entries(known).flatMap(([key, value]): [string, string[]][] => (value ? [[key, [value]]] : [])),
  };
}

function factsOf(text: string): Facts | undefined {
  const data = parseJson(text);
  // `--query DecodedMessage` prints the message as one JSON string.
  const inner =
    typeof data === "string" ? data : (textAt(data, "DecodedMessage") ?? textAt(data, "Events", 0, "CloudTrailEvent"));
  if (inner !== undefined) return factsOf(inner);
  const records = Array.isArray(data) ? data : listAt(data, "Records");
  const event: unknown = records.find((record) => textAt(record, "errorCode")) ?? at(data, "detail") ?? data;
  return fromDecoded(data) ?? fromEvent(event) ?? fromLine(text);
}

export function parseDenial(text: string): Denial {
  const facts = factsOf(text);
  if (!facts) {
    refuseEncoded(text);
    throw new InputError(
      'this is not a decoded authorization message, a CloudTrail event or an "is not authorized to perform" line',
    );
  }
  const { principal, isComplete = false, blames } = facts;
  const action = findAction(facts.action);
  const resource = facts.resource ?? (action?.targets.length === 0 ? "*" : undefined);
  const [, , , region, account] = resource?.split(":") ?? [];
  const implied = {
    "aws:RequestedRegion": region,
    "aws:ResourceAccount": account,
    "aws:PrincipalAccount": principal?.split(":")[4],
  };
  const entries = [
    ...Object.entries(implied).flatMap(([key, value]): [string, string[]][] =>
      value && value !== "*" ? [[key, [value]]] : [],
    ),
    ...(facts.context ?? []),
  ];
  const target = targetOf(action, resource);
  const lacks = (key: string): boolean => {
    if (isComplete)
      return tagRoleOf(key) !== undefined || (splitAction(key)[0] !== "aws" && !findConditionKey(key)?.isGlobal);
    const targets = target ? [target] : action?.targets.length ? action.targets : [undefined];
    return action !== undefined && targets.every((each) => lacksKey(action, each, key));
  };
  return {
    action: action?.id ?? facts.action,
    resource,
    principal,
    blames,
    lacks,
    context: new Map(entries.map(([key, values]) => [key.toLowerCase(), values])),
  };
}
