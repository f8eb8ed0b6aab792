// Collects the renames that are inferred for one unit.
import { collect, groupBy } from "../../support/collections.js";
import type { Side } from "../side.js";
import { crossEnvironments } from "./environments.js";
import { afterMoves, lookUp, type Rename } from "./map.js";

export type Version = "old" | "now";
export type Both<T> = Readonly<Record<Version, T>>;

export class Guesses {
  /** Each rename by the address that the resource has once the `moved` blocks are followed. */
  readonly all = new Map<string, Rename>();

  constructor(readonly sides: Both<Side>) {}

  readonly rename = (address: string): string => lookUp(this.declared(address), this.all);

  renameOn(side: Version): (address: string) => string {
    return side === "old" ? this.rename : (address) => address;
  }

  has(address: string): boolean {
    return this.all.has(this.declared(address));
  }

  add(rename: Rename): void {
    const from = this.declared(rename.from);
    this.all.set(from, { ...rename, from });
  }

  /** The address by the `moved` blocks alone. */
  declared(address: string): string {
    return afterMoves(address, this.sides.now.deployment.moves);
  }

  /** The items whose address the other version lacks, by the renames so far. */
  unmatched<T extends { address: string }>({ old, now }: Both<readonly T[]>): Both<T[]> {
    const before = new Set(old.map(({ address }) => this.rename(address)));
    const after = new Set(now.map(({ address }) => address));
    return {
      old: old.filter(({ address }) => !after.has(this.rename(address))),
      now: now.filter(({ address }) => !before.has(address)),
    };
  }
}

/** Pairs the items that have equal keys. Several with one key are paired in their order, or with `mustBeSole` not at all. */
export function pairsBy<T extends { address: string }>(
  items: Both<readonly T[]>,
  keyOf: (item: T, side: Version) => string | undefined,
  mustBeSole = false,
): Both<T>[] {
  if (items.old.length === 0 || items.now.length === 0) return [];
  const earlier = groupBy(items.old, (item) => keyOf(item, "old"));
  return [...groupBy(items.now, (item) => keyOf(item, "now"))].flatMap(([key, own]) => {
    const left: T[] = key === undefined ? [] : (earlier.get(key) ?? []);
    if (mustBeSole && left.length + own.length > 2) return [];
    return collect(own, (now) => {
      const index = left.findIndex(({ address }) => !crossEnvironments(address, now.address));
      const [old] = index < 0 ? [] : left.splice(index, 1);
      return old && { old, now };
    });
  });
}
