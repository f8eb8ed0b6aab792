// Gathers a finding's namings into its items, and into the repair that `fix --infer` makes.
import { listedEntries } from "../../src/access/grants/actions.js";
import { notationOf } from "../../src/advice/spelling.js";
import type { Notation } from "../../src/advice/snippet.js";
import type { Value } from "../../src/policy/model.js";
import { collect, unique } from "../../src/support/collections.js";
import type { Inference } from "../repairs.js";
import { groundsOf, isSafe, namingOfEntry, type Naming, type Site } from "./naming.js";
import type { Untagged } from "./untagged.js";

/** What the input offers in place of `*`. */
export interface Names {
  readonly namings: readonly Naming[];
  /** The statement's other actions on the same resources, which are no part of the finding and move along with it. */
  readonly companions: readonly Naming[];
  /** The statement's entries that are left once all those have moved. Empty if none moves. */
  readonly others: readonly string[];
  /** True if the statement has ARNs beside its open ones, which a replacement must keep. */
  readonly hasOtherArns: boolean;
  readonly notation: Notation;
  readonly isBlock: boolean;
}

export function namesFor(site: Site, group: readonly Untagged[]): Names {
  const { policy, statement } = site;
  // What no tag can confine is AWS's own work, on targets that it chooses. Only a log group has a name that is known beforehand.
  const namings = collect(group, ({ entry, action, untaggable }) =>
    untaggable && action.service !== "logs" ? undefined : namingOfEntry(site, entry),
  );
  const isOther = (entry: Value): boolean => !group.some((each) => each.entry === entry);
  const named = new Set(collect(namings, ({ names }) => names));
  const companions = collect(named.size > 0 ? listedEntries(statement).filter(isOther) : [], (entry) =>
    namingOfEntry(site, entry),
  ).filter(
    ({ names, staying, isTooWide }) => staying.length === 0 && !isTooWide && names.every((name) => named.has(name)),
  );
  const moved = [...namings, ...companions].map(({ entry }) => entry);
  return {
    namings,
    companions,
    others: (namings.length > 0 ? listedEntries(statement) : [])
      .map(({ written }) => written)
      .filter((entry) => !moved.includes(entry)),
    hasOtherArns: (statement.resources?.values.length ?? 0) > 1,
    notation: notationOf(policy),
    isBlock: policy.syntax.format === "hcl-blocks",
  };
}

export function inferenceFrom({ namings, companions }: Names): Inference | undefined {
  const moves = namings.filter(isSafe);
  if (moves.length === 0) return undefined;
  const named = new Set(collect(moves, ({ names }) => names));
  return {
    repair: {
      kind: "name-resources",
      moves,
      companions: companions.filter((each) => isSafe(each) && each.names.every((name) => named.has(name))),
    },
    basis: `${unique(moves.map(groundsOf)).join(". ")}. The code may use more than the template shows, so check that it needs nothing else.`,
  };
}
