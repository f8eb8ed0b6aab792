import { namesTemplate, splitFields } from "../access/resources/arn.js";
import type { Caller } from "../access/request/principals.js";
import { resourceTypesOf } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import { unique } from "../support/collections.js";

/** Builds an ARN from a resource's name, with placeholders like `<region>`. Undefined unless exactly one ARN format fits. */
export function arnFromName(
  name: string,
  typeName: string | undefined,
  action: Action | undefined,
  { partition = "aws", account = "<account>" }: Caller,
): string | undefined {
  const queue = /^https:\/\/(?:sqs\.([a-z\d-]+)\.)?[^/]+\/([^/]+)\/([^/]+)$/.exec(name);
  if (queue) return `arn:${partition}:sqs:${queue[1] ?? "<region>"}:${queue[2] ?? ""}:${queue[3] ?? ""}`;
  const isInIam = action === undefined || action.service === "iam" || action.service === "sts";
  if (typeName && isInIam) return `arn:${partition}:iam::${account}:${typeName}/${name}`;
  const types = unique(action?.targets.map(({ type }) => type) ?? []);
  const [type, ...others] = types.filter((each) => !typeName || each.name === typeName);
  const template = others.length === 0 ? type?.arns[0] : undefined;
  const [start = "", variable, ...more] = template?.split(/(\$\{(?!Partition|Region|Account\})\w+\})/) ?? [];
  if (!variable || more.join("") !== "" || name.startsWith("alias/")) return undefined;
  const filled = start
    .replace("${Partition}", partition)
    .replace("${Region}", "<region>")
    .replace("${Account}", account);
  // Secrets Manager ends a secret's ARN with a hyphen and six random characters, which the name does not show.
  const suffix = action?.service === "secretsmanager" ? "-<suffix>" : "";
  return filled + (filled.endsWith("/") ? name.replace(/^\//, "") : name) + suffix;
}

/**
 * Puts `<region>` and `<account>` where a user has deleted those fields from an ARN whose type always has them. One
 * empty field may be a mistake in the request, so the region or the principal's account must be empty as well as the
 * account.
 */
export function withBlanksMarked(arn: string, principal: string | undefined): string {
  const fields = splitFields(arn);
  const { partition, service, region, account, resource } = fields;
  if (account !== "" || (region !== "" && principal?.split(":")[4] !== "")) return arn;
  const templates = resourceTypesOf(service)
    .flatMap(({ allArns }) => allArns)
    .filter((template) => namesTemplate(fields, template))
    .map(splitFields);
  const marked = (name: "region" | "account"): string =>
    fields[name] === "" && templates.length > 0 && templates.every((each) => each[name] !== "")
      ? `<${name}>`
      : fields[name];
  return ["arn", partition, service, marked("region"), marked("account"), resource].join(":");
}
