// Works out which real action an author meant by a name that does not exist, but only where we can be sure.
import { memoize } from "../../support/collections.js";
import { nearestSpellings } from "../../support/spelling.js";
import { hasWildcard } from "../../support/wildcard.js";
import { actionsMatching, findAction, splitAction } from "../aws/actions.js";
import { operationMeaning, serviceBehind } from "./api-names.js";
import { servicePrefixes } from "../aws/data.js";
import type { Meaning } from "./meaning.js";
import { isMisspellingOf, isOneSlip } from "./slips.js";

/** Prefixes shorter than this are often one letter from another service's, as `sms`, `sns`, `sqs` and `kms` are. */
const DISTINCT_PREFIX = 5;
/** A prefix of at least this length is still recognisable after several typos. */
const LONG_PREFIX = 10;

function only<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}

/** Returns `service:name` if it matches any action, in the reference's capitals unless it is a wildcard pattern. */
function inService(service: string, name: string): string | undefined {
  const id = `${service}:${name}`;
  return actionsMatching(id).length > 0 ? (findAction(id)?.id ?? id) : undefined;
}

function underRealPrefix(client: string, name: string): Meaning | undefined {
  const behind = serviceBehind(client);
  if (!behind) return undefined;
  const id = inService(behind.service, name);
  if (!id) return operationMeaning(`${behind.service}:${name}`);
  // Replacing `docdb:*` with `rds:*` would widen the grant from one database engine to all of them.
  return { kind: "service", actions: [id], fit: hasWildcard(name) && !behind.isWhole ? "wider" : "same" };
}

/** Corrects a typo in a service prefix. Allows fewer typos if action `name` fits many services, as `Get*` and `TagResource` do. */
function respellService(prefix: string, name: string): string | undefined {
  const isTelling = !hasWildcard(name) && !/^(tag|untag|listtags)/i.test(name);
  const isDistinct = prefix.length >= DISTINCT_PREFIX;
  const withoutDigits = (text: string): string => text.replace(/\d/g, "");
  const isMeant = (service: string): boolean => {
    if (service === `${prefix}s` && prefix.length > 2) return true;
    if (isTelling) return isOneSlip(prefix, service, isDistinct || withoutDigits(prefix) === withoutDigits(service));
    return isDistinct && isOneSlip(prefix, service) && withoutDigits(prefix) !== withoutDigits(service);
  };
  const slips = [...servicePrefixes()].filter(
    (service) => Math.abs(service.length - prefix.length) <= 1 && isMeant(service),
  );
  const near =
    slips.length === 0 && isTelling && prefix.length >= LONG_PREFIX
      ? nearestSpellings(prefix, servicePrefixes())
      : slips;
  return only(near.flatMap((service) => inService(service, name) ?? []));
}

/** Corrects a typo in the action's name, unless two actions are equally near. Drops a final `*`, so it never grants more. */
function respellAction(service: string, name: string): string | undefined {
  const typed = name.replace(/\*$/, "");
  if (hasWildcard(typed)) return undefined;
  const siblings = actionsMatching(`${service}:*`).map((action) => action.name);
  const meant = only(nearestSpellings(typed, siblings));
  return meant !== undefined && isMisspellingOf(typed, meant) ? `${service}:${meant}` : undefined;
}

/** Cached, since a mistake is often copied, and finding a typo compares it with every action of its service. */
export const meaningOf = memoize((written: string): Meaning | undefined => {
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
});

/** The actions probably meant by `written`, main one first. Do not advise granting them: they may allow more than was meant. */
export function suggestActions(written: string): { names: readonly string[] } {
  const meaning = meaningOf(written);
  return { names: meaning && meaning.fit !== "some" ? meaning.actions : [] };
}
