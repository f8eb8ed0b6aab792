// What people and CI logs put in the place of an account, a region or a name.
import { UNKNOWN, withoutUnknown } from "../support/masks.js";

const PLACEHOLDER =
  /<{1,2}[^<>]{0,80}>{1,2}|\[[a-z_ .-]{1,80}\]|\$?\{\{?[a-z_ .:-]{1,80}\}\}?|\*{2,}|#{3,}|\.{3,}|…|redacted|(?<![a-z])x{3,}(?![a-z])|x{6,}/gi;

/** A change of case also shows where a run of them ends, as in `xxxDeployRole`. */
const BESIDE_OTHER_CASE = /(?<![a-z])x{3,}(?![a-z])|(?<![A-Z])X{3,}(?![A-Z])|(?<![A-Z])X{4,}/g;

/** A field that must have a certain shape is hidden if it has another. Whatever digits or letters remain beside stars still count. */
function maskField(field: string, shape: RegExp, remnant: RegExp): string {
  if (shape.test(field)) return field;
  return field.includes(UNKNOWN) && remnant.test(field.replaceAll(UNKNOWN, "")) ? field : UNKNOWN;
}

/** The text with `UNKNOWN` for each part that was redacted. */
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
