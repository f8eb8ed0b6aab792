// The condition keys that a user gives for the requests in a question.
import { splitAction } from "../../reference/aws/actions.js";
import { conditionKeysOf, findConditionKey, GLOBAL_KEYS, isFederationKey } from "../../reference/aws/condition-keys.js";
import { code } from "../../support/phrases.js";
import { didYouMean } from "../../support/spelling.js";

/** Each key's values. An empty list says that the key is absent, and a key that is left out may have any value. */
export type Context = Readonly<Record<string, readonly string[]>>;

/** Says so if a key looks like a misspelling of one that AWS lists. Any other is let through, since AWS adds keys. */
export function mistakeInKey(key: string): string | undefined {
  const name = key.toLowerCase();
  if (findConditionKey(name) ?? isFederationKey(name)) return undefined;
  const hint = didYouMean(
    key,
    [...GLOBAL_KEYS, ...conditionKeysOf(splitAction(name)[0])].map((each) => each.name),
  );
  return hint || !key.includes(":") ? `${code(key)} is no condition key in AWS's reference.${hint}` : undefined;
}
