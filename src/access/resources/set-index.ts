// Finds the few sets that may hold a given one, so that thousands of ARNs are not each compared with all the rest.
import { cached } from "../../support/collections.js";
import { literalPrefixOf } from "../../support/masks.js";
import { hasWildcard } from "../../support/wildcard.js";
import type { ResourceSet, Shape } from "./sets.js";

const ACCOUNT = 3;

/** The account where it is plain text, and otherwise `*`. */
function accountOf(shape: Shape): string {
  const account = shape[ACCOUNT] ?? "*";
  return hasWildcard(account) ? "*" : account;
}

export class SetIndex<T extends ResourceSet> {
  /** By account, and then by the plain text that the last field starts with. */
  private readonly groups = new Map<string, Map<string, T[]>>();
  private readonly prefixLengths = new Set<number>();

  constructor(readonly sets: readonly T[]) {
    for (const set of sets) {
      const prefix = literalPrefixOf(set.shape.at(-1) ?? "");
      const byPrefix = cached(this.groups, accountOf(set.shape), () => new Map<string, T[]>());
      cached(byPrefix, prefix, (): T[] => []).push(set);
      this.prefixLengths.add(prefix.length);
    }
  }

  /** Whether `test` passes for one of the sets that may hold this shape. */
  some(shape: Shape, test: (set: T) => boolean): boolean {
    const name = shape.at(-1) ?? "";
    for (const account of new Set([accountOf(shape), "*"])) {
      const byPrefix = this.groups.get(account);
      if (!byPrefix) continue;
      for (const length of this.prefixLengths)
        if (length <= name.length && byPrefix.get(name.slice(0, length))?.some(test)) return true;
    }
    return false;
  }
}
