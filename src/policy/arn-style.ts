// New ARNs, written the way that a policy already writes its others.
import type { ResourceType } from "../reference/actions.js";
import type { Value } from "./model.js";
import { partsOf, textOf, type Part, type Text } from "./text.js";

function fieldsOf(value: Text): Part[][] | undefined {
  let start = 0;
  const fields = value.masked.split(":", 6).map((field) => partsOf(value, start, (start += field.length + 1) - 1));
  return value.masked.startsWith("arn:") && fields.length === 6 ? fields : undefined;
}

/** `arn:aws:ec2:*::snapshot/*`, with the partition, region and account of the first models that have them. */
export function typeWideArn(type: ResourceType, models: readonly Value[], template = type.arns[0] ?? ""): Text {
  const [, , service = "", region = "", account = "", ...rest] = template.replace(/\$\{[^}]*\}/g, "*").split(":");
  const written = models.map(fieldsOf).filter((fields) => fields !== undefined);
  const sameService = written.filter((fields) => fields[2]?.[0] === service);
  const pick = (from: Part[][][], index: number, fallback: string): Part[] =>
    from.map((fields) => fields[index] ?? []).find((field) => field.length > 0) ?? [fallback];
  const like = (index: number, shape: string): Part[] => (shape === "*" ? pick(sameService, index, "*") : [shape]);
  const partition = pick([...sameService, ...written], 1, "aws");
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
