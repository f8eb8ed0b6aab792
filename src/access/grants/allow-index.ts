// Indexes a policy's `Allow` statements by action, for rules that look up many actions.
import type { Policy, Statement } from "../../policy/model.js";
import { memoizeWeakly, unique } from "../../support/collections.js";
import { entryForId, listedExpansions, type Expansion } from "./actions.js";

const EVERY_SERVICE = "*";

/** The index key of an `Action` entry: `s3:getobject` for `s3:GetObject`, `s3` for `s3:Get*`, and `*` across services. */
function keyOf({ pattern: { lower, isWildcard, service = EVERY_SERVICE } }: Expansion): string {
  return isWildcard ? service : lower;
}

const indexOf = memoizeWeakly(({ statements }: Policy) => {
  const index = new Map<string, Statement[]>();
  for (const statement of statements) {
    const { effect, actions } = statement;
    if (effect !== "Allow" || !actions) continue;
    for (const key of actions.isNegated ? [EVERY_SERVICE] : listedExpansions(statement).map(keyOf)) {
      const own = index.get(key);
      if (!own) index.set(key, [statement]);
      else if (own.at(-1) !== statement) own.push(statement);
    }
  }
  return index;
});

/** The policy's `Allow` statements that certainly cover action `id` (in lower case). */
export function allowsOf(policy: Policy, id: string): readonly Statement[] {
  const index = indexOf(policy);
  const named = index.get(id) ?? [];
  const inService = index.get(id.slice(0, id.indexOf(":")));
  const anywhere = index.get(EVERY_SERVICE);
  if (!inService && !anywhere) return named;
  return unique([...named, ...[...(inService ?? []), ...(anywhere ?? [])].filter((each) => entryForId(each, id))]);
}

/** Whether some `Allow` lists action `id` (in lower case) by name, and not only through a wildcard. */
export function namesExactly(policy: Policy, id: string): boolean {
  return indexOf(policy).has(id);
}
