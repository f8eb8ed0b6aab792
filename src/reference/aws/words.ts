/** The lower-cased words of `name`: `DescribeDBClusters` gives `describe`, `db` and `clusters`. */
export function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]?[a-z]+|[A-Z]+s?(?![a-z])|\d+/g) ?? []).map((word) => word.toLowerCase());
}
