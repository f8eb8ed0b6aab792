// Who holds what in a draft. An edit moves no policy, so a policy's file and position name it in every draft.
import path from "node:path";
import { holdersOf, type Holder } from "../../deployment/model.js";
import type { Policy, Statement } from "../../policy/model.js";
import { isTerraformFile } from "../../readers/formats.js";
import { cached, collect, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import type { Source } from "../../support/source.js";
import type { Draft } from "./draft.js";

/** Policies that count together, and the holders that have just those. */
export interface Holding {
  /** The same in every draft of the scope. */
  readonly key: string;
  readonly holders: readonly Holder[];
  readonly policies: readonly Policy[];
}

/** A statement as one branch, instance or caller has it. */
export interface Reading {
  readonly policy: Policy;
  readonly statement: Statement;
}

function policyKey(absolute: string, index: number): string {
  return `${index} ${absolute}`;
}

/** The same for every reading of one statement's text. */
export function textKey({ node: { span } }: Statement): string {
  return `${span.start} ${span.source.path}`;
}

export class Holdings {
  readonly all: readonly Holding[];
  private readonly keys = new Map<Policy, string>();
  private readonly policies = new Map<string, Policy>();
  private readonly byPolicy = new Map<Policy, Holding[]>();
  private readonly readings = new Map<string, Reading[]>();
  private readonly modules: ReadonlyMap<string, readonly Source[]>;

  constructor(draft: Draft) {
    const files = [...draft.values()].map(({ file }) => file);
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
      policies: alike[0].policies,
    }));
    for (const holding of this.all)
      for (const policy of holding.policies) cached(this.byPolicy, policy, () => []).push(holding);
    this.modules = groupBy(
      files.filter(({ absolute }) => isTerraformFile(absolute)).map(({ source }) => source),
      (source) => path.dirname(source.path),
    );
  }

  /** Undefined for a policy of a file that is not in the draft, such as one that the configuration ignores. */
  keyOf(policy: Policy): string | undefined {
    return this.keys.get(policy);
  }

  /** This draft's reading of a policy of another. */
  counterpartOf(policy: Policy, other: Holdings): Policy {
    return this.policies.get(other.keyOf(policy) ?? "") ?? policy;
  }

  of(policy: Policy): readonly Holding[] {
    return this.byPolicy.get(policy) ?? [];
  }

  readingsOf(statement: Statement): readonly Reading[] {
    return this.readings.get(textKey(statement)) ?? [];
  }

  /** Those that have any reading of the statement. One that overrides it by its `Sid` has none. */
  withText(statement: Statement): Holding[] {
    return unique(collect(this.readingsOf(statement), ({ policy }) => this.of(policy)));
  }

  /** The files of the Terraform module that this is one of. */
  moduleOf(source: Source): readonly Source[] {
    return (isTerraformFile(source.path) ? this.modules.get(path.dirname(source.path)) : undefined) ?? [];
  }
}

export const holdingsOf = memoizeWeakly((draft: Draft): Holdings => new Holdings(draft));
