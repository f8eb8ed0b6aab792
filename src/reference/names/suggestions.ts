// What the author of an action that does not exist meant, where we can be sure.
import { nearestSpellings } from "../../support/spelling.js";
import { hasWildcard } from "../../support/wildcard.js";
import { actionsMatching, findAction, splitAction } from "../aws/actions.js";
import { operationMeaning, serviceBehind } from "./api-names.js";
import { servicePrefixes } from "../aws/data.js";
import type { Meaning } from "./meaning.js";
import { isMisspellingOf, isOneSlip } from "./slips.js";

/** Below this length most prefixes are one letter from another service's: `sms`, `sns`, `sqs`, `kms`. */
const DISTINCT_PREFIX = 5;
/** From this length a prefix can take several slips and still be like no other. */
const LONG_PREFIX = 10;

function only<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}

/** The name in the reference's capitals, or the pattern, if the service has it. */
function inService(service: string, name: string): string | undefined {
  const id = `${service}:${name}`;
  return actionsMatching(id).length > 0 ? (findAction(id)?.id ?? id) : undefined;
}

function underRealPrefix(client: string, name: string): Meaning | undefined {
  const behind = serviceBehind(client);
  if (!behind) return undefined;
  const id = inService(behind.service, name);
  if (!id) return operationMeaning(`${behind.service}:${name}`);
  // `docdb:*` is for one engine, and `rds:*` for them all.
  return { kind: "service", actions: [id], fit: hasWildcard(name) && !behind.isWhole ? "wider" : "same" };
}

/** A wildcard or a tagging action fits any service, so then the prefix alone must show which was meant. */
function respellService(prefix: string, name: string): string | undefined {
  const isTelling = !hasWildcard(name) && !/^(tag|untag|listtags)/i.test(name);
  const isDistinct = prefix.length >= DISTINCT_PREFIX;
  const withoutDigits = (text: string): string => text.replace(/\d/g, "");
  const isMeant = (service: string): boolean => {
    if (service === `${prefix}s` && prefix.length > 2) return true;
    if (isTelling) return isOneSlip(prefix, service, isDistinct || withoutDigits(prefix) === withoutDigits(service));
    return isDistinct && isOneSlip(prefix, service) && withoutDigits(prefix) !== withoutDigits(service);
  };
  const slips = [...servicePrefixes()].filter(isMeant);
  const near =
    slips.length === 0 && isTelling && prefix.length >= LONG_PREFIX
      ? nearestSpellings(prefix, servicePrefixes())
      : slips;
  return only(near.flatMap((service) => inService(service, name) ?? []));
}

/** Two that are equally near leave it open which was meant. A final `*` is dropped, which can only narrow. */
function respellAction(service: string, name: string): string | undefined {
  const typed = name.replace(/\*$/, "");
  if (hasWildcard(typed)) return undefined;
  const siblings = actionsMatching(`${service}:*`).map((action) => action.name);
  const meant = only(nearestSpellings(typed, siblings));
  return meant !== undefined && isMisspellingOf(typed, meant) ? `${service}:${meant}` : undefined;
}

export function meaningOf(written: string): Meaning | undefined {
  const [before, after] = splitAction(
    written.includes(":") ? written : written.trim().replace(/^([a-z\d-]+)[^A-Za-z]?(?=[A-Z])/, "$1:"),
  );
  const [prefix, name] = [before.trim().toLowerCase(), after.trim()];
  const asSpelling = (id: string | undefined): Meaning | undefined =>
    id === undefined ? undefined : { kind: "spelling", actions: [id], fit: "same" };
  const isService = servicePrefixes().has(prefix);
  return (
    asSpelling(isService ? inService(prefix, name) : undefined) ??
    underRealPrefix(prefix, name) ??
    operationMeaning(`${prefix}:${name}`) ??
    asSpelling(isService ? respellAction(prefix, name) : respellService(prefix, name)) ??
    operationMeaning(`${prefix}:${name}s`)
  );
}

/** The actions to look up in place of a name, the main one first. They may do more than it says, so they are no advice. */
export function suggestActions(written: string): { names: readonly string[] } {
  const meaning = meaningOf(written);
  return { names: meaning && meaning.fit !== "some" ? meaning.actions : [] };
}
