// What a name that is no action stands for, and whether writing that in its place is safe.
import type { Some } from "../../support/collections.js";
import { isReadOnly } from "../aws/actions.js";
import type { Action } from "../aws/types.js";
import { wordsOf } from "../aws/words.js";

export interface Meaning {
  /** `service` is an SDK's name in place of the prefix. */
  readonly kind: "operation" | "service" | "spelling" | "synonym";
  readonly actions: Some<string>;
  /**
   * `same`: one name, which does no more than was meant. `likely`: that, but a guess. `wider`: one that does more, or
   * something else. `all`: the call needs each of several. `some`: which it needs depends on the request.
   */
  readonly fit: "same" | "likely" | "wider" | "all" | "some";
}

/** For each verb, the others that promise no more than it does. */
const NO_STRONGER: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    get: ["describe", "list", "view"],
    head: ["get", "describe", "list"],
    describe: ["list", "view"],
    read: ["get", "describe"],
    update: ["modify"],
    modify: ["update"],
    delete: ["remove"],
    put: ["create", "update"],
    deauthorize: ["unauthorize"],
  }),
);

/** The verb, after any word that only says how many things the call takes. */
export function verbOf(name: string): string {
  return wordsOf(name.replace(/^(Batch|Transact)(?=[A-Z])/, ""))[0] ?? "";
}

/** Whether an action does no more than a name with this verb promises: no write for a read, and no opposite. */
export function keepsPromise(verb: string, action: Action): boolean {
  const own = verbOf(action.name);
  if (own === verb) return true;
  if ((verb === "list" || verb === "describe") && action.accessLevels[0] === "List") return true;
  const reads = ["get", "head", "describe", "read"].includes(verb);
  return (NO_STRONGER.get(verb)?.includes(own) ?? false) && (!reads || isReadOnly(action));
}

/** Whether an action can be the one that does an operation's work. A read is only a step in a call that writes. */
export function mayDoTheWork(operation: string, action: Action): boolean {
  return !isReadOnly(action) || !/^(create|update|modify|delete|restore|write|acquire)$/.test(verbOf(operation));
}
