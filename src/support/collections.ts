// General helpers for lists, grouping and caching.
export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[] {
  const seen = new Set();
  return [...items].filter((item) => seen.size < seen.add(keyOf(item)).size);
}

/** The items whose key no item of `others` has. By default, an item is its own key. */
export function without<T>(items: readonly T[], others: readonly T[], keyOf = (item: T): unknown => item): T[] {
  const excluded = new Set(others.map((item) => keyOf(item)));
  return items.filter((item) => !excluded.has(keyOf(item)));
}

/** Returns a function that says how many times it was called with the same key before: 0 the first time, then 1, and so on. */
export function newCounter(): (key: string) => number {
  const counts = new Map<string, number>();
  return (key) => {
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    return count;
  };
}

/** Returns a single item as a plain string and anything else as a list, the way IAM policies write `Action`. */
export function oneOrMany(items: readonly string[]): string | readonly string[] {
  return items.length === 1 ? (items[0] ?? "") : items;
}

/** Orders strings the same way in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

interface Cache<K, V> {
  get(key: K): V | undefined;
  has(key: K): boolean;
  set(key: K, value: V): unknown;
}

export function cached<K, V>(cache: Cache<K, V>, key: K, compute: (key: K) => V): V {
  const known = cache.get(key);
  if (known !== undefined || cache.has(key)) return known as V;
  const value = compute(key);
  cache.set(key, value);
  return value;
}

const MEMO_LIMIT = 100_000;

/** Caches results by argument. The cache is emptied when it gets large, because an editor keeps the process alive for days. */
export function memoize<K, V>(compute: (key: K) => V): (key: K) => V {
  const cache = new Map<K, V>();
  return (key) => {
    const known = cache.get(key);
    if (known !== undefined || cache.has(key)) return known as V;
    if (cache.size > MEMO_LIMIT) cache.clear();
    const value = compute(key);
    cache.set(key, value);
    return value;
  };
}

/** Caches results by argument in a `WeakMap`, so a result is freed when its argument is garbage-collected. */
export function memoizeWeakly<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const cache = new WeakMap<K, V>();
  return (key) => cached(cache, key, compute);
}

/** Like `flatMap`, but drops `undefined` results. V8's `flatMap` is several times slower, enough to slow down the rules. */
export function collect<T, U>(items: readonly T[], map: (item: T, index: number) => U | readonly U[] | undefined): U[] {
  const results: U[] = [];
  for (let index = 0; index < items.length; index++) {
    const result = map(items[index] as T, index);
    if (Array.isArray(result)) for (let at = 0; at < result.length; at++) results.push(result[at] as U);
    else if (result !== undefined) results.push(result as U);
  }
  return results;
}

/** Caches only the most recent result, which is reused while the function is called with the same argument. */
export function memoizeLast<K, V>(compute: (key: K) => V): (key: K) => V {
  let last: { key: K; value: V } | undefined;
  return (key) => (last?.key === key ? last : (last = { key, value: compute(key) })).value;
}

export type Some<T> = readonly [T, ...T[]];

export function hasSome<T>(items: readonly T[]): items is Some<T> {
  return items.length > 0;
}

export function mapSome<T, U>(items: Some<T>, map: (item: T) => U): Some<U> {
  return items.map(map) as unknown as Some<U>;
}

/** Runs `compute` on the first call and caches the result. A recursive call made while it is running returns undefined. */
export function once<T>(compute: () => T): () => T | undefined {
  let isStarted = false;
  let value: T | undefined;
  return () => {
    if (!isStarted) {
      isStarted = true;
      value = compute();
    }
    return value;
  };
}
