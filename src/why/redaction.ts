// Recognises the placeholders, such as `<account>`, `***` or `xxxx`, that people and CI logs put in place of private text.
import { UNKNOWN, withoutUnknown } from "../support/masks.js";

const PLACEHOLDER =
  /<{1,2}[^<>]{0,80}>{1,2}|\[[a-z_ .-]{1,80}\]|\$?\{\{?[a-z_ .:-]{1,80}\}\}?|\*{2,}|#{3,}|\.{3,}|…|redacted|(?<![a-z])x{3,}(?![a-z])|x{6,}/gi;

/** Matches a run of x's that touches letters of the other case, as in `xxxDeployRole` or `roleXXX`. */
const BESIDE_OTHER_CASE = /(?<![a-z])x{3,}(?![a-z])|(?<![A-Z])X{3,}(?![A-Z])|(?<![A-Z])X{4,}/g;

/** Treats a region or account that is not `valid` as redacted. Keeps the visible part of `1234***` if it matches `remnant`. */
function maskField(field: string, valid: RegExp, remnant: RegExp): string {
  if (valid.test(field)) return field;
  return field.includes(UNKNOWN) && remnant.test(field.replaceAll(UNKNOWN, "")) ? field : UNKNOWN;
}

/** Returns `text` with the `UNKNOWN` character in place of each redacted part. */
export function mask(text: string): string {
  const masked = withoutUnknown(text).replace(PLACEHOLDER, UNKNOWN).replace(BESIDE_OTHER_CASE, UNKNOWN);
  const [start, partition, service, region = "", account = "", ...rest] = masked.split(":");
  if (start !== "arn" || rest.length === 0) return masked;
  return [
    start,
    partition,
    service,
    maskField(region, /^(\*?|[a-z]+(-[a-z]+)+-\d+)$/, /^[a-z\d-]*$/),
    maskField(account, /^(\*?|\d{12}|aws|aws-managed|cloudfront|amazon)$/, /^\d*$/),
    ...rest,
  ].join(":");
}

export function isRedacted(text: string): boolean {
  return mask(text) !== text;
}
