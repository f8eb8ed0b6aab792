// Looks up condition keys, global or of one service, and tells what kind of key a name is.
import { memoize, memoizeWeakly } from "../../support/collections.js";
import { hasWildcard, matches } from "../../support/wildcard.js";
import { splitAction } from "./actions.js";
import { EXTRA_KEYS, KEY_HOMES, lookUp } from "../corrections.js";
import { readService } from "./data.js";
import { MULTIVALUED_GLOBAL_KEYS, SINGLE_VALUED_GLOBAL_KEYS, type KeyType } from "../keys/global.js";

export interface ConditionKey {
  /** The key's name as the reference writes it, such as `aws:ResourceTag/${TagKey}`. */
  readonly name: string;
  readonly type: KeyType;
  readonly isMultivalued: boolean;
  readonly isGlobal: boolean;
}

/** Turns a key's name into a wildcard pattern. Its variable part may be `${TagKey}`, `<key>`, `tag-key` or a final slash. */
const keyPattern = memoize((template: string): string =>
  template.toLowerCase().replace(/\$\{[^}]*\}|<[^>]*>|(?<=\/)(tag-key)?$/g, "?*"),
);

/** Sorts a list's names into plain ones and patterns. Cached, because many actions share one list of keys. */
const namesIn = memoizeWeakly((templates: readonly string[]) => {
  const all = templates.map(keyPattern);
  return { plain: new Set(all), patterns: all.filter(hasWildcard) };
});

/** Whether a policy's lower-cased `key` matches one of the reference's key names, such as `aws:RequestTag/${TagKey}`. */
export function listsKey(templates: readonly string[], key: string): boolean {
  if (templates.length === 0) return false;
  const { plain, patterns } = namesIn(templates);
  return plain.has(key) || patterns.some((pattern) => matches(pattern, key));
}

export const GLOBAL_KEYS: readonly ConditionKey[] = [
  ...Object.entries(SINGLE_VALUED_GLOBAL_KEYS).flatMap(([type, names]) =>
    names.map((name) => ({ name, type: type as KeyType, isMultivalued: false, isGlobal: true })),
  ),
  ...MULTIVALUED_GLOBAL_KEYS.map((name) => ({ name, type: "String" as const, isMultivalued: true, isGlobal: true })),
];

export const conditionKeysOf = memoize((service: string): readonly ConditionKey[] => {
  const extras = lookUp(EXTRA_KEYS, service).map((key) => [key, "String"] as const);
  return [...readService(service).keys, ...extras].map(([key, type]) => ({
    name: key,
    type: type.replace("ArrayOf", "") as KeyType,
    isMultivalued: type.startsWith("ArrayOf"),
    isGlobal: service === "aws",
  }));
});

/** Looks up a lower-cased key among the global keys and those of the service that its prefix names. */
export const findConditionKey = memoize((key: string): ConditionKey | undefined => {
  const [prefix] = splitAction(key);
  const isIt = ({ name }: ConditionKey): boolean => matches(keyPattern(name), key);
  return GLOBAL_KEYS.find(isIt) ?? [prefix, ...lookUp(KEY_HOMES, prefix)].flatMap(conditionKeysOf).find(isIt);
});

/** Whether an identity provider supplies the key, as with `saml:aud` or `token.actions.githubusercontent.com:sub`. */
export function isFederationKey(key: string): boolean {
  const [prefix] = splitAction(key);
  return prefix === "saml" || prefix.includes(".");
}

export type TagRole = "resource" | "request" | "names";

/** Which tags a key tests: the resource's (`aws:ResourceTag/x`), the request's, or just their names (`aws:TagKeys`). */
export const tagRoleOf = memoize((key: string): TagRole | undefined => {
  if (/^aws:tagkeys$/i.test(key)) return "names";
  if (/^[^:]+:(requesttag|requestobjecttag|req-tag)\//i.test(key)) return "request";
  return /^[^:]+:(resourcetag|existingobjecttag|\w*(bucket|accesspoint)tag|[\w-]+-tag|tag)\//i.test(key)
    ? "resource"
    : undefined;
});
