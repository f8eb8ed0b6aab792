// Indexes resource sets by account and name prefix, so that thousands of ARNs need not be compared pair by pair.
import { cached } from "../../support/collections.js";
import { literalPrefixOf } from "../../support/masks.js";
import { hasWildcard } from "../../support/wildcard.js";
import type { ResourceSet, Shape } from "./sets.js";

const ACCOUNT = 3;

/** The ARN's account field, or `*` if that field has a wildcard. */
function accountOf(shape: Shape): string {
  const account = shape[ACCOUNT] ?? "*";
  return hasWildcard(account) ? "*" : account;
}

export class SetIndex<T extends ResourceSet> {
  /** The sets, grouped by account and then by the literal prefix of the ARN's resource field. */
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

  /** Whether `test` passes for some indexed set. Sets whose account or prefix cannot contain `shape` are skipped. */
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
