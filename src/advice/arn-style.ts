// Builds ARNs to suggest, copying the partition, region and account from the ARNs that the policy already has.
import { templateOf } from "../reference/calls/copies.js";
import type { ResourceType, Target } from "../reference/aws/types.js";
import { arnPattern } from "../access/resources/arn.js";
import { partsOf, textOf, type Part, type Text } from "../policy/text.js";
import { memoize } from "../support/collections.js";

function fieldOf(value: Text, index: number): Part[] {
  const fields = value.masked.split(":", 6);
  const start = fields.slice(0, index).join(":").length + 1;
  const parts =
    fields[0] === "arn" && fields.length === 6 ? partsOf(value, start, start + (fields[index]?.length ?? 0)) : [];
  // Keep only an unknown's text: the ARN goes into a finding, and a full `Unknown` would keep the whole unit in memory.
  return parts.map((part) =>
    typeof part === "string" ? part : { source: part.source, ...(part.isIdentifier && { isIdentifier: true }) },
  );
}

const wildcardFieldsOf = memoize((template: string) => {
  const [, , service = "", region = "", account = "", ...rest] = template
    .replace(/\$\{(?!\*\})[^}]*\}/g, "*")
    .split(":");
  return { service, region, account, resource: rest.join(":") };
});

/**
 * An ARN for every resource of a type, such as `arn:aws:ec2:*::snapshot/*`, with the partition, region and account of the ARNs in
 * `models`. Set `isEverywhere` if it replaces `"Resource": "*"`: only the partition is then copied, or else it is `*`.
 */
export function typeWideArn(
  type: ResourceType,
  models: readonly Text[],
  { template = type.arns[0] ?? "", isEverywhere = false } = {},
): Text {
  const { service, region, account, resource } = wildcardFieldsOf(template);
  const pick = (index: number, isModel: (model: Text) => boolean): Part[] | undefined => {
    const model = models.find((each) => isModel(each) && fieldOf(each, index).length > 0);
    return model && fieldOf(model, index);
  };
  const isSameService = (model: Text): boolean => arnPattern(model).fields?.service === service;
  const like = (index: number, shape: string): Part[] =>
    (shape === "*" && !isEverywhere ? pick(index, isSameService) : undefined) ?? [shape];
  const partition = pick(1, isSameService) ?? pick(1, () => true) ?? [isEverywhere ? "*" : "aws"];
  const location = [...like(3, region), ":", ...like(4, account)];
  return textOf(["arn:", ...partition, `:${service}:`, ...location, `:${resource}`]);
}

/** Like `typeWideArn`, but for an EC2 copy the ARN matches only the source, or only the new resource. */
export function targetWideArn(target: Target, models: readonly Text[]): Text {
  return typeWideArn(target.type, models, { template: templateOf(target) });
}

const withNamesToFill = memoize((template: string) =>
  template.replace(/\$\{(?!(?:Partition|Region|Account)\})([^}]*)\}/g, (_, name: string) =>
    name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toUpperCase(),
  ),
);

/** An ARN with names for the user to fill in, such as `arn:aws:s3:::BUCKET_NAME`, for advice that should not suggest `*`. */
export function arnForm(type: ResourceType, models: readonly Text[], isEverywhere = false): string {
  return typeWideArn(type, models, { template: withNamesToFill(type.arns[0] ?? ""), isEverywhere }).written;
}
