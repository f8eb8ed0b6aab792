// Parses a `Resource` entry as an ARN pattern, and decides which resource types the pattern can match.
import { isKnown, POLICY_VARIABLE, type Text } from "../../policy/text.js";
import { resourceTypesOf } from "../../reference/aws/actions.js";
import { shorthandIn } from "../../reference/resources/shorthands.js";
import type { ResourceType } from "../../reference/aws/types.js";
import { cached, memoize, memoizeWeakly } from "../../support/collections.js";
import {
  FILLED,
  literalPrefixOf,
  ONE_BUT_COLON,
  ONE_BUT_SLASH,
  RUN_BUT_COLON,
  RUN_BUT_SLASH,
  UNKNOWN,
  widest,
} from "../../support/masks.js";
import { covers, overlaps } from "../../support/wildcard.js";

export interface ArnFields {
  readonly partition: string;
  readonly service: string;
  readonly region: string;
  readonly account: string;
  readonly resource: string;
}

export interface ArnPattern {
  /** The ARN, with `UNKNOWN` for each unknown part, and `FILLED` for a part that is never empty, such as a policy variable. */
  readonly text: string;
  /** Undefined for `*`, for text that is not an ARN, and for a short ARN whose unknown part may hold the missing colons. */
  readonly fields: ArnFields | undefined;
  /** Whether the ARN has fewer than six fields. IAM treats the missing fields as `*`. */
  readonly isShort: boolean;
  /** The ARN's service field, or "" if that field has a wildcard or an unknown part. */
  readonly service: string;
  /** The plain text that the resource field must start with. */
  readonly head: string;
  readonly fits: Map<ResourceType, boolean>;
}

const FIELDS = /^[^:]*(?::([^:]*)(?::([^:]*)(?::([^:]*)(?::([^:]*)(?::(.*))?)?)?)?)?/s;

/** The fields that a short ARN lacks are `*`. */
export function splitFields(text: string): ArnFields {
  const fields = FIELDS.exec(text) ?? [];
  return {
    partition: fields[1] ?? "*",
    service: fields[2] ?? "*",
    region: fields[3] ?? "*",
    account: fields[4] ?? "*",
    resource: fields[5] ?? "*",
  };
}

export const parseArn = memoize((masked: string): ArnPattern => {
  const short = shorthandIn(masked);
  const whole = short ? masked.replace(short.prefix, `arn:*:${short.service}:*:*:${FILLED}/`) : masked;
  const text = whole.replace(POLICY_VARIABLE, FILLED);
  const isShort = text.split(":", 6).length < 6;
  const hasFields = text.startsWith("arn:") && !(isShort && text.includes(UNKNOWN));
  const fields = hasFields ? splitFields(text) : undefined;
  const service = fields && /^[\w-]+$/.test(fields.service) ? fields.service : "";
  const head = fields && !skipsType(fields) ? literalPrefixOf(fields.resource) : "";
  return { text, fields, isShort, service, head, fits: new Map() };
});

function withIdentifiersFilled({ masked, unknowns }: Text): string {
  let index = 0;
  return masked.replaceAll(UNKNOWN, () => (unknowns[index++]?.isIdentifier ? FILLED : UNKNOWN));
}

export function arnPattern(value: Text): ArnPattern {
  return parseArn(isKnown(value) ? value.masked : withIdentifiersFilled(value));
}

/** Pads a short ARN to six fields, as IAM does: `arn:aws:s3` becomes `arn:aws:s3:*:*:*`. */
export function padArn(text: string): string {
  const missing = 6 - text.split(":", 6).length;
  return missing > 0 && text.startsWith("arn:") ? text + ":*".repeat(missing) : text;
}

const TEMPLATE_VARIABLE = /\$\{[^}]*\}/g;
const COLONLESS_NAME = ONE_BUT_COLON + RUN_BUT_COLON;

interface Template {
  /** The fields of the ARN format, with `FILLED` in place of each variable such as `${Region}`. */
  readonly fields: ArnFields;
  /** The resource field as a wildcard pattern. A name may be any text, except that a bucket's name has no slash. */
  readonly resource: string;
  /** For a resource field like `log-group:NAME`, the wildcard pattern for `NAME`. Undefined if it has no `type:` prefix. */
  readonly afterType: string | undefined;
  /** The whole ARN format as a wildcard pattern, in which no variable matches a colon. */
  readonly whole: string;
}

export const parseTemplate = memoize((template: string): Template => {
  const bucket = template.includes(":s3:::")
    ? template.replace("${BucketName}", ONE_BUT_SLASH + RUN_BUT_SLASH)
    : template;
  return {
    fields: splitFields(template.replace(TEMPLATE_VARIABLE, FILLED)),
    resource: splitFields(bucket.replace(TEMPLATE_VARIABLE, "?*")).resource,
    afterType: /^(?:[^:]*:){5}[\w-]+:(.*)$/.exec(template.replace(TEMPLATE_VARIABLE, COLONLESS_NAME))?.[1],
    whole: bucket.replace(TEMPLATE_VARIABLE, COLONLESS_NAME),
  };
});

export function fieldFits(written: string, wanted: string): boolean {
  if (written === "*" || written === wanted) return true;
  return wanted === FILLED ? written !== "" : overlaps(widest(written), widest(wanted));
}

/** Whether an ARN's service and resource fields fit an ARN format. The region and account are ignored. */
export function namesTemplate(fields: ArnFields, template: string): boolean {
  const wanted = parseTemplate(template);
  if (!fieldFits(fields.service, wanted.fields.service)) return false;
  const resource = widest(fields.resource);
  return (
    overlaps(resource, wanted.resource) ||
    (wanted.afterType !== undefined && skipsType(fields) && overlaps(resource, wanted.afterType))
  );
}

/**
 * Whether the ARN omits its resource type, as `arn:aws:logs:*:*:/aws/glue/*` omits `log-group:`. That works in IAM because a
 * `*` at the end of the account field can match across colons.
 */
export function skipsType({ service, account, resource }: ArnFields): boolean {
  if (!account.endsWith("*")) return false;
  if (resource.startsWith("*") || resource.startsWith(UNKNOWN)) return false;
  return !typeWordsOf(service).has(resource.slice(0, resource.search(/[:/*?]|$/)).toLowerCase());
}

const typeWordsOf = memoize((service: string) => {
  const resources = resourceTypesOf(service).map(({ arns }) => splitFields(arns[0] ?? "").resource);
  return new Set(resources.map((resource) => resource.toLowerCase().split(/[:/]/)[0]));
});

function fitsTemplate({ text, fields }: ArnPattern, template: string): boolean {
  const wanted = parseTemplate(template);
  if (!fields) return overlaps(widest(text), wanted.whole) || (text.includes(UNKNOWN) && fitsLoosely(text, wanted));
  if (!namesTemplate(fields, template)) return false;
  return fieldFits(fields.region, wanted.fields.region) && fieldFits(fields.account, wanted.fields.account);
}

/**
 * Whether `text` fits an ARN format if names may contain colons. AWS's formats leave out suffixes, such as the alias in
 * `${function_arn}:live`. EC2 ARNs take no such suffix, so the answer for EC2 is no.
 */
function fitsLoosely(text: string, { fields, resource }: Template): boolean {
  const { service, region, account } = fields;
  return (
    service !== "ec2" &&
    overlaps(widest(text), `${widest(`arn:${FILLED}:${service}:${region}:${account}`)}:${resource}`)
  );
}

/** A quick filter: whether a resource field that starts with `head`, such as `role/`, could be of this type. */
export function startsLike(head: string, { heads }: ResourceType): boolean {
  for (const own of heads) if (own.startsWith(head) || head.startsWith(own)) return true;
  return false;
}

/** Whether some resource of this type matches the pattern. */
export function canBe(pattern: ArnPattern, type: ResourceType): boolean {
  if (pattern.text === "*") return true;
  if (pattern.service !== "" && type.service !== "" && pattern.service !== type.service) return false;
  if (!startsLike(pattern.head, type)) return false;
  return pattern.fits.get(type) ?? learnFit(pattern, type);
}

function learnFit(pattern: ArnPattern, type: ResourceType): boolean {
  return cached(pattern.fits, type, () => type.allArns.some((arn) => fitsTemplate(pattern, arn)));
}

const typesCoveredBy = memoizeWeakly<ArnPattern, Map<ResourceType, boolean>>(() => new Map());

/** Whether the pattern matches every name of this type, as `instance/*` does, even if only in one region or account. */
export function isTypeWide(pattern: ArnPattern, type: ResourceType): boolean {
  if (pattern.text === "*") return true;
  const written = pattern.fields?.resource;
  // A pattern that fixes the start of a name, as `role/app-*` does, misses other roles, so the answer is no.
  if (!written?.includes("*") || !type.heads.some((head) => head.startsWith(pattern.head)) || !canBe(pattern, type))
    return false;
  return cached(typesCoveredBy(pattern), type, () =>
    type.arns.some((arn) => covers(written, parseTemplate(arn).fields.resource) && fitsTemplate(pattern, arn)),
  );
}

/** Whether the pattern matches every resource of this type, in every region and account. */
export function isEverywhere(pattern: ArnPattern, type: ResourceType): boolean {
  const { fields } = pattern;
  return (
    isTypeWide(pattern, type) &&
    (!fields || [fields.region, fields.account].every((field) => field === "*" || field === ""))
  );
}
