// Indexes which roles have which policies, and compares their access before and after edits. An edit never reorders
// policies, so a policy's file and position identify it in every draft (version of the files with edits applied).
import path from "node:path";
import type { Change } from "../../access/compare/changes.js";
import { writtenPoliciesOf } from "../../deployment/holdings.js";
import { holdersOf, type Holder } from "../../deployment/model.js";
import { mergeDiffs } from "../../diff/changes.js";
import { comparePolicies } from "../../diff/compare.js";
import { withoutEchoes } from "../../diff/echoes.js";
import type { Policy, Statement } from "../../policy/model.js";
import { serialize } from "../../policy/tree.js";
import { isTerraformFile } from "../../readers/formats.js";
import { cached, collect, groupBy, memoizeWeakly, unique, uniqueBy } from "../../support/collections.js";
import type { Source, Span } from "../../support/source.js";
import { byType } from "./by-type.js";
import { filesOf, type Draft } from "./draft.js";

/** A set of policies that are evaluated together, and every holder that has exactly that set. */
export interface Holding {
  /** Identifies this set of policies, and stays the same after edits. */
  readonly key: string;
  readonly holders: readonly Holder[];
  /** Supplied policies are left out, so that an edit is checked by its own effect even where one of AWS's allows the same. */
  readonly policies: readonly Policy[];
}

/** A statement as evaluated once. One written statement is evaluated for each branch, loop instance and calling module. */
export interface Reading {
  readonly policy: Policy;
  readonly statement: Statement;
}

/** Where a statement is typed. For one that a remote state gives, that is in another unit. */
export function typedAt({ node }: Statement): Span {
  return node.importedFrom ?? node.span;
}

/** The display paths of the files that these roles' policies are in, or are imported from. */
export function pathsOf(holdings: readonly Holding[]): string[] {
  const sourcesOf = ({ source, statements }: Policy): Source[] => [
    source,
    ...collect(statements, ({ node }) => node.importedFrom?.source),
  ];
  return unique(collect(holdings, ({ policies }) => collect(policies, sourcesOf)).map((source) => source.path));
}

function policyKey(absolute: string, index: number): string {
  return `${index} ${absolute}`;
}

/** Identifies a statement by where its text starts, so that all instances of it, as in a loop, share a key. */
export function textKey(statement: Statement): string {
  const { start, source } = typedAt(statement);
  return `${start} ${source.path}`;
}

export class Holdings {
  readonly all: readonly Holding[];
  private readonly keys = new Map<Policy, string>();
  private readonly policies = new Map<string, Policy>();
  private readonly byPolicy = new Map<Policy, Holding[]>();
  private readonly readings = new Map<string, Reading[]>();
  private readonly modules: ReadonlyMap<string, readonly Source[]>;

  constructor(draft: Draft) {
    const files = filesOf(draft);
    const holders = new Set<Holder>();
    for (const { absolute, policies, deployment } of files) {
      for (const [index, policy] of policies.entries()) {
        this.keys.set(policy, policyKey(absolute, index));
        this.policies.set(policyKey(absolute, index), policy);
        for (const statement of policy.statements)
          cached(this.readings, textKey(statement), () => []).push({ policy, statement });
        for (const holder of holdersOf(deployment, policy)) holders.add(holder);
      }
    }
    const keyOf = ({ policies }: Holder): string => policies.map((policy) => this.keyOf(policy) ?? policy.name).join();
    this.all = [...groupBy(holders, keyOf).values()].map((alike, index) => ({
      key: String(index),
      holders: alike,
      policies: writtenPoliciesOf(alike[0]),
    }));
    for (const holding of this.all)
      for (const policy of holding.policies) cached(this.byPolicy, policy, () => []).push(holding);
    const terraform = files.filter(({ absolute }) => isTerraformFile(absolute)).map(({ source }) => source);
    this.modules = groupBy(terraform, (source) => path.dirname(source.path));
  }

  /** A key for a policy that stays the same after edits. Undefined if its file was not loaded, as when it is ignored. */
  keyOf(policy: Policy): string | undefined {
    return this.keys.get(policy);
  }

  /** Finds the same policy in this version of the files. `policy` comes from another version, which `other` indexes. */
  counterpartOf(policy: Policy, other: Holdings): Policy {
    return this.policies.get(other.keyOf(policy) ?? "") ?? policy;
  }

  of(policy: Policy): readonly Holding[] {
    return this.byPolicy.get(policy) ?? [];
  }

  readingsOf(statement: Statement): readonly Reading[] {
    return this.readings.get(textKey(statement)) ?? [];
  }

  /** Each role's set of policies that includes the statement, except where another Terraform document overrides it by `Sid`. */
  withText(statement: Statement): Holding[] {
    return unique(collect(this.readingsOf(statement), ({ policy }) => this.of(policy)));
  }

  /** The files of the Terraform module that `source` belongs to. Empty if `source` is not a Terraform file. */
  moduleOf(source: Source): readonly Source[] {
    return (isTerraformFile(source.path) ? this.modules.get(path.dirname(source.path)) : undefined) ?? [];
  }
}

export const holdingsOf = memoizeWeakly((draft: Draft): Holdings => new Holdings(draft));

export interface ChangedHolding {
  /** The set of policies, and the roles that have it, before the edits. */
  readonly holding: Holding;
  /** The policies in the set that changed, as they are after the edits. */
  readonly edited: readonly Policy[];
  /** Works out how access changed. This is a function because the comparison is slow, and is not always needed. */
  readonly compare: () => readonly Change[];
  /** Like `compare`, but a resource counts only for the actions that take its type. */
  readonly compareByType: () => readonly Change[];
}

const contentOf = memoizeWeakly(({ document }: Policy): string => serialize(document, ({ written }) => written));

/** The roles' sets of policies that the edits changed. `before` and `after` must have the same policies in the same order. */
export function changedHoldings(before: Draft, after: Draft): ChangedHolding[] {
  const [old, now] = [holdingsOf(before), holdingsOf(after)];
  return collect(old.all, (holding) => {
    const policies = holding.policies.map((policy) => now.counterpartOf(policy, old));
    const edited = policies.filter(
      (policy, index) => contentOf(policy) !== contentOf(holding.policies[index] ?? policy),
    );
    if (edited.length === 0) return undefined;
    return {
      holding,
      edited,
      compare: () => comparePolicies("", holding.policies, policies).changes,
      compareByType: () => comparePolicies("", holding.policies.map(byType), policies.map(byType)).changes,
    };
  });
}

/** How each holder's access has changed. A change's `scope` is the edited file. */
export function accessChanges(changed: readonly ChangedHolding[]): Change[] {
  return collect(changed, ({ holding, edited, compare, compareByType }) => {
    // A bucket that joins its objects gives `s3:GetObject` nothing, though by its text alone it might be an object.
    const real = new Set(collect(compareByType(), ({ actions }) => actions));
    const own = compare().filter(({ actions }) => actions.length === 0 || actions.some((action) => real.has(action)));
    const files = new Set(edited.map(({ source }) => source.path));
    const scopeOf = (change: Change): string | undefined =>
      [...change.after, ...change.before].find(({ file }) => files.has(file))?.file ?? edited[0]?.source.path;
    return collect(holding.holders, ({ name }) =>
      own.map((change) => ({ ...change, policy: name, scope: scopeOf(change) })),
    );
  });
}

/** The results of `accessChanges` as `diff` reports them, with a module's change given once for all of its callers. */
export function withoutRepeats(changes: readonly Change[]): readonly Change[] {
  // An unattached policy written as `x ? a : b` is compared once per branch, under one name, so drop the repeated changes.
  return withoutEchoes(mergeDiffs([{ changes: uniqueBy(changes, (change) => JSON.stringify(change)) }])).changes;
}
