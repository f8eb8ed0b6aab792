// How access differs between two drafts of a scope, for each holder.
import type { Change } from "../../access/compare/changes.js";
import { mergeDiffs } from "../../diff/changes.js";
import { comparePolicies } from "../../diff/compare.js";
import { withoutEchoes } from "../../diff/echoes.js";
import type { Policy } from "../../policy/model.js";
import { serialize } from "../../policy/tree.js";
import { collect, memoizeWeakly, uniqueBy } from "../../support/collections.js";
import type { Draft } from "./draft.js";
import { holdingsOf, type Holding } from "./holdings.js";

export interface ChangedHolding {
  /** That of the earlier draft. */
  readonly holding: Holding;
  /** The later draft's readings of the policies that differ. */
  readonly edited: readonly Policy[];
  /** Asks the engine, which is the costly part. */
  readonly compare: () => readonly Change[];
}

const contentOf = memoizeWeakly(({ document }: Policy): string => serialize(document, ({ written }) => written));

/** The drafts must have the same policies in the same positions. */
export function changedHoldings(before: Draft, after: Draft): ChangedHolding[] {
  const [old, now] = [holdingsOf(before), holdingsOf(after)];
  return collect(old.all, (holding) => {
    const policies = holding.policies.map((policy) => now.counterpartOf(policy, old));
    const edited = policies.filter(
      (policy, index) => contentOf(policy) !== contentOf(holding.policies[index] ?? policy),
    );
    if (edited.length === 0) return undefined;
    return { holding, edited, compare: () => comparePolicies("", holding.policies, policies).changes };
  });
}

/** As `diff` tells them. Each change's `scope` is the file that was edited for it. */
export function accessChanges(before: Draft, after: Draft): readonly Change[] {
  const changes = collect(changedHoldings(before, after), ({ holding, edited, compare }) => {
    const own = compare();
    const files = new Set(edited.map(({ source }) => source.path));
    const scopeOf = (change: Change): string | undefined =>
      [...change.after, ...change.before].find(({ file }) => files.has(file))?.file ?? edited[0]?.source.path;
    return collect(holding.holders, ({ name }) =>
      own.map((change) => ({ ...change, policy: name, scope: scopeOf(change) })),
    );
  });
  // The branches of a document that nobody holds each have a stand-in of the same name.
  return withoutEchoes(mergeDiffs([{ changes: uniqueBy(changes, (change) => JSON.stringify(change)) }])).changes;
}
