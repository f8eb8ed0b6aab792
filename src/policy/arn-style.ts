// New ARNs, written the way that a policy already writes its others.
import type { ResourceType } from "../reference/actions.js";
import { partsOf, textOf, type Part, type Text } from "./text.js";

function fieldsOf(value: Text): Part[][] | undefined {
  let start = 0;
  const fields = value.masked.split(":", 6).map((field) => partsOf(value, start, (start += field.length + 1) - 1));
  return value.masked.startsWith("arn:") && fields.length === 6 ? fields : undefined;
}

/**
 * `arn:aws:ec2:*::snapshot/*`, with the partition, region and account of the first models that have them.
 * One that stands for `*` is everywhere: it takes only the partition, and assumes none.
 */
export function typeWideArn(
  type: ResourceType,
  models: readonly Text[],
  { template = type.arns[0] ?? "", isEverywhere = false } = {},
): Text {
  const [, , service = "", region = "", account = "", ...rest] = template.replace(/\$\{[^}]*\}/g, "*").split(":");
  const written = models.map(fieldsOf).filter((fields) => fields !== undefined);
  const sameService = written.filter((fields) => fields[2]?.[0] === service);
  const pick = (from: Part[][][], index: number, fallback: string): Part[] =>
    from.map((fields) => fields[index] ?? []).find((field) => field.length > 0) ?? [fallback];
  const like = (index: number, shape: string): Part[] =>
    shape === "*" && !isEverywhere ? pick(sameService, index, "*") : [shape];
  const partition = pick([...sameService, ...written], 1, isEverywhere ? "*" : "aws");
  return textOf([
    "arn:",
    ...partition,
    `:${service}:`,
    ...like(3, region),
    ":",
    ...like(4, account),
    `:${rest.join(":")}`,
  ]);
}
