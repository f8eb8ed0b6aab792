// Describes what a nonexistent action name was meant to be, and judges whether the real action would allow more.
import type { Some } from "../../support/collections.js";
import { isReadOnly } from "../aws/actions.js";
import type { Action } from "../aws/types.js";
import { wordsOf } from "../aws/words.js";

export interface Meaning {
  /** How the name went wrong. `service` means that an SDK's name for the service was written in place of the IAM prefix. */
  readonly kind: "operation" | "service" | "spelling" | "synonym";
  readonly actions: Some<string>;
  /**
   * How well `actions` can replace the name that was written:
   * - `same`: one action or pattern, which allows no more than the author meant.
   * - `likely`: as `same`, but a guess.
   * - `wider`: one action or pattern, which allows more or something else.
   * - `all`: the call needs every one of several actions.
   * - `some`: which of several actions the call needs depends on the request.
   */
  readonly fit: "same" | "likely" | "wider" | "all" | "some";
}

/** For each verb, the verbs that allow no more than it does: an author who wrote `Get...` can safely be given `List...`. */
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

/** The lower-cased verb of an action's name, skipping `Batch` or `Transact`: `get` for `BatchGetItem`. */
export function verbOf(name: string): string {
  return wordsOf(name.replace(/^(Batch|Transact)(?=[A-Z])/, ""))[0] ?? "";
}

/** Whether `action` allows no more than a name starting with `verb` suggests. False for a write when `verb` is `get`, say. */
export function keepsPromise(verb: string, action: Action): boolean {
  const own = verbOf(action.name);
  if (own === verb) return true;
  if ((verb === "list" || verb === "describe") && action.accessLevels[0] === "List") return true;
  const reads = ["get", "head", "describe", "read"].includes(verb);
  return (NO_STRONGER.get(verb)?.includes(own) ?? false) && (!reads || isReadOnly(action));
}

/** Whether `action` could be the main permission for `operation`. A read-only action cannot be, if the operation writes. */
export function mayDoTheWork(operation: string, action: Action): boolean {
  return !isReadOnly(action) || !/^(create|update|modify|delete|restore|write|acquire)$/.test(verbOf(operation));
}
