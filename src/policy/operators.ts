// IAM's condition operators, parsed into parts: `ForAnyValue:StringNotLikeIfExists` is ForAnyValue, String, Not, Like, IfExists.
export type Family = "String" | "Numeric" | "Date" | "Arn" | "Bool" | "Binary" | "IpAddress" | "Null";

export type Comparison =
  "Equals" | "EqualsIgnoreCase" | "Like" | "LessThan" | "LessThanEquals" | "GreaterThan" | "GreaterThanEquals";

export interface Operator {
  readonly family: Family;
  readonly comparison: Comparison;
  readonly isNegated: boolean;
  readonly ifExists: boolean;
  readonly set: "ForAllValues" | "ForAnyValue" | undefined;
}

type Base = [name: string, family: Family, comparison: Comparison];

const ORDERINGS = ["LessThan", "LessThanEquals", "GreaterThan", "GreaterThanEquals"] as const;

const BASES: Base[] = [
  ...(["Equals", "EqualsIgnoreCase", "Like"] as const).flatMap((comparison): Base[] => [
    [`String${comparison}`, "String", comparison],
    [`StringNot${comparison}`, "String", comparison],
  ]),
  ...(["Numeric", "Date"] as const).flatMap((family): Base[] => [
    [`${family}Equals`, family, "Equals"],
    [`${family}NotEquals`, family, "Equals"],
    ...ORDERINGS.map((comparison): Base => [family + comparison, family, comparison]),
  ]),
  // ArnEquals takes wildcards just as ArnLike does.
  ...["ArnEquals", "ArnLike", "ArnNotEquals", "ArnNotLike"].map((name): Base => [name, "Arn", "Like"]),
  ["Bool", "Bool", "EqualsIgnoreCase"],
  ["BinaryEquals", "Binary", "Equals"],
  ["IpAddress", "IpAddress", "Equals"],
  ["NotIpAddress", "IpAddress", "Equals"],
  ["Null", "Null", "EqualsIgnoreCase"],
];

export const OPERATORS: ReadonlyMap<string, Operator> = new Map(
  BASES.flatMap(([name, family, comparison]) =>
    ([undefined, "ForAllValues", "ForAnyValue"] as const).flatMap((set) =>
      (family === "Null" ? [false] : [false, true]).map((ifExists): [string, Operator] => [
        `${set ? `${set}:` : ""}${name}${ifExists ? "IfExists" : ""}`,
        { family, comparison, isNegated: name.includes("Not"), ifExists, set },
      ]),
    ),
  ),
);

/** Whether a condition with this operator holds when the request lacks the condition's key. Not valid for `Null`. */
export function holdsWhenAbsent({ set, ifExists, isNegated }: Operator): boolean {
  if (ifExists || set === "ForAllValues") return true;
  return set === "ForAnyValue" ? false : isNegated;
}

/** When the request has several values for the key: true if all must pass the operator, false if one is enough. */
export function needsEveryValue({ set, isNegated }: Operator): boolean {
  return set ? set === "ForAllValues" : isNegated;
}
