// What the author of an action that does not exist probably meant.
import { nearestSpellings } from "../support/spelling.js";
import { actionsMatching, findAction, splitAction } from "./actions.js";
import { ACTION_BEHIND_API, lookUp, SERVICE_BEHIND_API } from "./corrections.js";
import { servicePrefixes } from "./data.js";

export interface Suggestion {
  readonly names: string[];
  /** Set when the name is an API operation's, or an SDK's name for the service. */
  readonly isApiName: boolean;
}

function verbOf(name: string): string {
  return /^[A-Za-z][a-z]*/.exec(name)?.[0].toLowerCase() ?? "";
}

export function suggestActions(written: string): Suggestion {
  const [prefix, name] = splitAction(
    written.includes(":") ? written.trim() : written.trim().replace(/^([a-z\d-]+)[^A-Za-z]?(?=[A-Z])/, "$1:"),
  );
  const service = prefix.trim().toLowerCase();
  const inService = (other: string): string[] =>
    actionsMatching(`${other}:${name.trim()}`).length > 0
      ? [findAction(`${other}:${name.trim()}`)?.id ?? `${other}:${name.trim()}`]
      : [];
  const behind = [...lookUp(ACTION_BEHIND_API, written), ...lookUp(SERVICE_BEHIND_API, service).flatMap(inService)];
  if (behind.length > 0) return { names: behind, isApiName: true };
  if (!servicePrefixes().has(service))
    return { names: nearestSpellings(service, servicePrefixes()).flatMap(inService), isApiName: false };
  // `Get` is two letters from `Put`, and no slip of the fingers.
  const siblings = actionsMatching(`${service}:*`).map((action) => action.name);
  const isRealVerb = siblings.some((sibling) => verbOf(sibling) === verbOf(name) && /^[A-Z][a-z]+[A-Z]/.test(name));
  const near = nearestSpellings(
    name,
    isRealVerb ? siblings.filter((sibling) => verbOf(sibling) === verbOf(name)) : siblings,
  );
  return {
    names: inService(service).length > 0 ? inService(service) : near.map((other) => `${service}:${other}`),
    isApiName: false,
  };
}
