// Finds every denial in a pasted text, which may be plain text, JSON, or JSON quoted inside other JSON.
import { callerIn } from "../../access/can/caller.js";
import { groupBy, hasSome, type Some } from "../../support/collections.js";
import { InputError, MAX_DEPTH, nestedTooDeeply } from "../../support/errors.js";
import { grouped } from "../../support/phrases.js";
import { wholeOf, type Source } from "../../support/source.js";
import { MAX_DENIALS, toDenial, tooManyDenials, type Denial, type Facts, type Collected } from "../denial.js";
import { readDecoded, readEvent } from "./records.js";
import { parseJson, splitAtObjects } from "./json.js";
import { MAX_MESSAGES, readMessages } from "./message.js";

const MAX_LENGTH = 8 * 1024 * 1024;
/** The most characters that we accept in one name or value of a denial. This is twice the longest ARN. */
const MAX_FIELD_LENGTH = 4096;
/** How many levels of JSON inside a JSON string are unquoted and searched. */
const MAX_QUOTINGS = 6;

function readValue(value: unknown, into: Collected, quotings: number, depth = 0): void {
  if (depth > MAX_DEPTH) throw nestedTooDeeply();
  if (typeof value === "string") readText(value, into, quotings + 1);
  else if (typeof value === "object" && value && !readDecoded(value, into) && !readEvent(value, into))
    for (const each of Object.values(value)) readValue(each, into, quotings, depth + 1);
  if (into.facts.length > MAX_MESSAGES) throw new InputError(`holds more than ${grouped(MAX_MESSAGES)} denials`);
}

function readText(text: string, into: Collected, quotings = 0): void {
  const whole = quotings < MAX_QUOTINGS && /^\s*["[]/.test(text) ? parseJson(text) : undefined;
  const pieces = whole !== undefined ? [{ value: whole }] : quotings < MAX_QUOTINGS ? splitAtObjects(text) : [text];
  for (const piece of pieces) {
    if (typeof piece !== "string") readValue(piece.value, into, quotings);
    // The piece has escaped JSON, as in `{\"allowed\":`, pasted without the quotes around it. Unescape it and retry.
    else if (quotings < MAX_QUOTINGS && /\{\\+"(allowed|eventVersion|DecodedMessage)\\/.test(piece))
      readText(piece.replace(/\\(["\\])/g, "$1"), into, quotings + 1);
    else {
      if (/"(eventName|explicitDeny)"\s{0,9}:/.test(piece))
        into.misses.set(
          "its JSON does not parse. Paste the whole record or decoded message, with nothing cut out",
          "other",
        );
      readMessages(piece, into);
    }
  }
}

function checkLengths({ action, resource, principal, caller, context = [] }: Facts): void {
  const texts = [action, resource, principal, ...Object.values(caller ?? {}), ...context.flat(2)];
  if (texts.some((text) => text !== undefined && text.length > MAX_FIELD_LENGTH))
    throw new InputError(`holds a name or value of more than ${grouped(MAX_FIELD_LENGTH)} characters`);
}

/** A key that identifies the caller, and is the same for all sessions of one role. Undefined if no caller is named. */
function callerKey({ principal, action, caller }: Facts): string | undefined {
  const { type, account, name } = { ...callerIn(principal, action), ...caller };
  return type === "unnamed" ? undefined : [type, account, name].join();
}

function detailsOf(facts: Facts): unknown[] {
  const claims = facts.context?.filter(([key]) => key.endsWith(":sub")).join();
  return [
    facts.resource,
    callerKey(facts),
    facts.blame && JSON.stringify(facts.blame),
    claims || undefined,
    facts.refusal?.source ?? facts.refusal?.names[0],
  ];
}

/** Merges repeats of a denial, which logs often restate with less detail. Keeps the fullest form, in the first position. */
function distinct(all: readonly Facts[]): Facts[] {
  const keyOf = (facts: Facts): string => JSON.stringify([facts.action.toLowerCase(), detailsOf(facts)]);
  const kept: Facts[] = [];
  for (const [facts] of groupBy(all, (each) => keyOf(each) + String(each.isComplete)).values()) {
    const details = detailsOf(facts);
    const holds = (fuller: unknown[], lesser: unknown[]): boolean =>
      lesser.every((detail, index) => detail === undefined || detail === fuller[index]);
    const index = kept.findIndex(
      (other) =>
        other.action.toLowerCase() === facts.action.toLowerCase() &&
        (holds(detailsOf(other), details) || holds(details, detailsOf(other))),
    );
    const other = kept[index];
    if (!other) kept.push(facts);
    else {
      const [fuller, lesser] = holds(detailsOf(other), details) ? [other, facts] : [facts, other];
      const { context = [], isComplete = false } = lesser.isComplete || !fuller.context ? lesser : fuller;
      kept[index] = { ...fuller, context, isComplete };
    }
    if (kept.length > MAX_DENIALS) throw tooManyDenials();
  }
  return kept;
}

export function readDenials(source: Source): Some<Denial> {
  if (source.text.length > MAX_LENGTH) throw new InputError("longer than 8 MiB");
  const into: Collected = { facts: [], misses: new Map() };
  readText(source.text, into);
  into.facts.forEach(checkLengths);
  const misses = groupBy(into.misses.keys(), (miss) => into.misses.get(miss));
  const unread = misses.get("no-action")?.slice(0, 3) ?? [];
  const notes = unread.map((miss) => `Another denial in the text is not answered: ${miss}.`);
  const denials = distinct(into.facts).map((facts, index) =>
    toDenial(index === 0 ? { ...facts, notes: [...(facts.notes ?? []), ...notes] } : facts, wholeOf(source)),
  );
  if (hasSome(denials)) return denials;
  throw new InputError(
    misses.get("encoded")?.[0] ??
      unread[0] ??
      misses.get("other")?.[0] ??
      'no denied action was found. This is not a decoded authorization message, a CloudTrail record or an "is not authorized to perform" line',
  );
}
