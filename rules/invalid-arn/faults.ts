// Finds `Resource` entries that fit none of the reference's ARN formats, because they are malformed or misspelt.
import { actionsOf, listedEntries, spansServices } from "../../src/access/grants/actions.js";
import {
  arnPattern,
  canBe,
  fieldFits,
  namesTemplate,
  parseTemplate,
  skipsType,
  type ArnFields,
  type ArnPattern,
} from "../../src/access/resources/arn.js";
import type { Statement, Value } from "../../src/policy/model.js";
import type { Text } from "../../src/policy/text.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import { servicePrefixes } from "../../src/reference/aws/data.js";
import type { ResourceType } from "../../src/reference/aws/types.js";
import { isOneSlip } from "../../src/reference/names/slips.js";
import { collect, memoize, unique, type Some } from "../../src/support/collections.js";
import { firstMaskIn, literalPrefixOf } from "../../src/support/masks.js";
import { withField } from "./shape-fault.js";
import { hasNameInField, shortFieldsOf } from "./short.js";

/** A correction that makes an ARN fit a type that the statement's actions take. A "type word" is the `role/` of `role/x`. */
export interface Misspelling {
  readonly cause: "type-word" | "other-service";
  readonly type: ResourceType;
  readonly corrected: Text;
}

const TYPE_WORD = /^[A-Za-z][\w-]*[/:]?/;

export const hasOwnTypeWord = memoize(({ service, fields }: ArnPattern): boolean =>
  resourceTypesOf(service).some(
    (type) => type.service === service && type.heads.some((head) => fields?.resource.startsWith(head)),
  ),
);

function lettersOf(word: string): string {
  return word.toLowerCase().replace(/[^a-z\d]/g, "");
}

function withTypeWord(value: Value, word: string, type: ResourceType): Text[] {
  const own = lettersOf(word);
  const isMeant = (head: string): boolean =>
    own === lettersOf(head) || (own.length > 4 && isOneSlip(own, lettersOf(head)));
  // `stack:app:*` has the wrong separator twice, since no stack's ARN has a colon after `stack/`.
  const hasColon = type.arns.some((template) => template.split(":").length > 6);
  const rest = (resource: string): string =>
    word.endsWith(":") && !hasColon ? resource.slice(word.length).replace(/:\*$/, "/*") : resource.slice(word.length);
  return type.heads
    .filter((head) => TYPE_WORD.exec(head)?.[0] === head && /[/:]$/.test(word) && isMeant(head))
    .map((head) => withField(value, "resource", (resource) => head + rest(resource)));
}

/** Replaces the ARN's service with `type`'s, if the resource part starts like that type's (`table/`) or the service is a typo. */
function withService(value: Value, { service, fields }: ArnPattern, type: ResourceType): Text[] {
  const isNamed = type.heads.some((head) => head !== "" && fields?.resource.startsWith(head));
  return type.service !== "" && (isNamed || (!servicePrefixes().has(service) && isOneSlip(service, type.service)))
    ? [withField(value, "service", () => type.service)]
    : [];
}

export function misspellingOf(statement: Statement, value: Value): Misspelling | undefined {
  const pattern = arnPattern(value);
  const { service, fields } = pattern;
  if (!fields || service === "" || pattern.isShort || hasOwnTypeWord(pattern)) return undefined;
  const entries = listedEntries(statement);
  const taken = collect(collect(entries, actionsOf), ({ targets }) => targets.map(({ type }) => type));
  const isAnyAction = statement.actions?.isNegated === true || entries.some(spansServices);
  const types = unique([...taken, ...(isAnyAction ? resourceTypesOf(service) : [])]);
  const word = TYPE_WORD.exec(fields.resource)?.[0] ?? "";
  // Stop if the ARN fits a type, unless `skipsType`: a `*` account can absorb a type word like `function:`, and so hide a typo.
  if (types.some((type) => canBe(pattern, type)) && !skipsType(fields)) return undefined;
  for (const type of types) {
    const isOwn = type.service === service;
    const candidates = isOwn ? withTypeWord(value, word, type) : withService(value, pattern, type);
    const corrected = candidates.find((each) => each.masked !== value.masked && canBe(arnPattern(each), type));
    if (corrected) return { cause: isOwn ? "type-word" : "other-service", type, corrected };
  }
  return undefined;
}

export type ArnFault =
  | { readonly kind: "not-an-arn" | "unsubstituted" | "partition" | "service-case" | "missing-field" }
  | {
      readonly kind: "region" | "account";
      readonly isEmpty: boolean;
      /** The types that the ARN may be meant for, with the fewest wrong fields first. */
      readonly candidates: Some<{ readonly type: ResourceType; readonly template: string }>;
    };

function fieldFault(pattern: ArnPattern, fields: ArnFields): ArnFault | undefined {
  const types = resourceTypesOf(fields.service);
  if (types.some((type) => canBe(pattern, type)) && !pattern.isShort) return undefined;
  const named = types.flatMap((type) =>
    type.arns.filter((template) => namesTemplate(fields, template)).map((template) => ({ type, template })),
  );
  const isAccountAName = /^[a-z][\w./-]*[/*]*$/.test(fields.account) && fields.account !== "aws";
  const isRegionAName = pattern.isShort && /^[a-z]{3}|\//.test(fields.region);
  if ((isAccountAName || isRegionAName) && types.length > 0 && (pattern.isShort || named.length === 0))
    return { kind: "missing-field" };
  const misfits = (template: string): ("region" | "account")[] =>
    (["region", "account"] as const).filter(
      (field) => !fieldFits(fields[field], parseTemplate(template).fields[field]),
    );
  const [nearest, ...rest] = named.toSorted((a, b) => misfits(a.template).length - misfits(b.template).length);
  const [kind] = nearest ? misfits(nearest.template) : [];
  if (!nearest || !kind) return undefined;
  const alike = rest.filter(({ template }) => misfits(template)[0] === kind);
  return { kind, isEmpty: fields[kind] === "", candidates: [nearest, ...alike] };
}

const faultOf = memoize((pattern: ArnPattern): ArnFault | undefined => {
  const { text, fields } = pattern;
  if (/(?<!\$)\{AWS::\w+\}/.test(text)) return { kind: "unsubstituted" };
  const maskAt = firstMaskIn(text);
  if (!text.startsWith("arn:"))
    return text === "*" || (maskAt >= 0 && "arn:".startsWith(text.slice(0, maskAt)))
      ? undefined
      : { kind: "not-an-arn" };
  if (!fields) return undefined;
  if (literalPrefixOf(fields.partition) === fields.partition && !/^aws(-[a-z]+)*$|^[^a-z]/.test(fields.partition))
    return { kind: "partition" };
  return /[A-Z]/.test(fields.service) ? { kind: "service-case" } : fieldFault(pattern, fields);
});

export function arnFault(value: Value): ArnFault | undefined {
  const fault = faultOf(arnPattern(value));
  if (fault) return fault;
  // The pattern does not say what its unknown parts refer to, which may show that they hold none of the missing fields.
  const short = shortFieldsOf(value);
  return short && hasNameInField(short) ? { kind: "missing-field" } : undefined;
}
