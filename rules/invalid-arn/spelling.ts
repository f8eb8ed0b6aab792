import type { Statement, Value } from "../../src/policy/model.js";
import type { Text } from "../../src/policy/text.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import { servicePrefixes } from "../../src/reference/aws/data.js";
import { isOneSlip } from "../../src/reference/names/slips.js";
import type { ResourceType } from "../../src/reference/aws/types.js";
import { collect, memoize, unique } from "../../src/support/collections.js";
import { actionsOf, listedEntries, spansServices } from "../../src/access/grants/actions.js";
import { withField } from "./edits.js";
import { arnPattern, canBe, skipsType, type ArnPattern } from "../../src/access/resources/arn.js";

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
  return type.heads
    .filter((head) => TYPE_WORD.exec(head)?.[0] === head && /[/:]$/.test(word) && isMeant(head))
    .map((head) => withField(value, "resource", (resource) => head + resource.slice(word.length)));
}

/** Tries the ARN under the service of `type`, if its type word fits or, as a queue's ARN has none, its service is a typo. */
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
  // With `*` as the account, an ARN can match without a type word. Go on anyway if its start looks like a type word.
  if (types.some((type) => canBe(pattern, type)) && !skipsType(fields)) return undefined;
  for (const type of types) {
    const isOwn = type.service === service;
    const candidates = isOwn ? withTypeWord(value, word, type) : withService(value, pattern, type);
    const corrected = candidates.find((each) => each.masked !== value.masked && canBe(arnPattern(each), type));
    if (corrected) return { cause: isOwn ? "type-word" : "other-service", type, corrected };
  }
  return undefined;
}
