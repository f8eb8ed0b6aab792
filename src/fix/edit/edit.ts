// What planning and editing share: how a statement is to be rewritten, the text edits that do so, and how to refuse.
import type { Refusal } from "../../../rules/finding.js";
import type { Condition, Entries, Statement, Value } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import type { Offsets } from "../../support/source.js";
import { BY_HAND } from "../reasons.js";

/** A planned copy of a statement, with changes. `actions` and `resources` list the values to keep, plus any new text. */
export interface Copy {
  /** The copy's `Sid`. Ignored for the first of the replacement statements, which keeps the original's `Sid`. */
  readonly name: string;
  readonly actions?: readonly Text[];
  readonly resources?: readonly Text[];
  /** True if the new `resources` are spelt as the author typed theirs, and not as those were evaluated. */
  readonly isAsTyped?: boolean;
  readonly conditions?: readonly NewCondition[];
  readonly without?: readonly Condition[];
  readonly operator?: { readonly of: Condition; readonly name: string };
  readonly rename?: { readonly of: Value; readonly name: string };
}

/** A planned `Allow` statement that has no conditions and copies nothing from the original statement. */
export interface Fresh {
  readonly name: string;
  readonly allow: readonly string[];
  readonly resources: readonly Text[];
}

export interface Rewrite {
  readonly statement: Statement;
  readonly parts: readonly (Copy | Fresh)[];
}

export interface NewCondition {
  readonly operator: string;
  readonly key: string;
  readonly values: readonly (string | Text)[];
}

export interface Edit {
  readonly span: Offsets;
  readonly text: string;
}

/** Thrown when a finding cannot be repaired safely. */
export class Unfixable extends Error implements Refusal {
  constructor(
    override readonly cause: string,
    readonly remedy: string,
    readonly about: {
      /** True if the edit's only fault is that the policy would exceed its size limit. */
      readonly isTooLarge?: boolean;
      /** The `Action` entries that caused the refusal, if they are known. */
      readonly entries?: readonly string[];
    } = {},
  ) {
    super(cause);
  }
}

export function orUnfixable<T>(work: () => T): T | Unfixable {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unfixable) return error;
    throw error;
  }
}

export function insertAt(offset: number, text: string): Edit {
  return { span: { start: offset, end: offset }, text };
}

/** Returns the text of `region` with `edits` applied. Throws `Unfixable` if edits overlap or lie outside the region. */
export function applyEdits(
  text: string,
  edits: readonly Edit[],
  region: Offsets = { start: 0, end: text.length },
): string {
  const changes = edits
    .filter(({ span, text: replacement }) => replacement !== text.slice(span.start, span.end))
    .sort((a, b) => a.span.start - b.span.start || a.span.end - b.span.end);
  let result = "";
  let done = region.start;
  for (const { span, text: replacement } of changes) {
    if (span.start < done || span.end > region.end)
      throw new Unfixable("the text to change is not all in one place", BY_HAND);
    result += text.slice(done, span.start) + replacement;
    done = span.end;
  }
  return result + text.slice(done, region.end);
}

/** Makes the text edits to one statement in that statement's syntax: Terraform blocks, or JSON, YAML and HCL objects. */
export interface Dialect {
  /** Where the statement's text is. Each statement that is split from it starts as a copy of this text. */
  readonly region: Offsets;
  setEntries(entries: Entries, kept: readonly Value[], added: readonly Text[]): Edit[];
  addConditions(conditions: readonly NewCondition[]): Edit[];
  removeConditions(conditions: readonly Condition[]): Edit[];
  setSid(sid: Text): Edit[];
  setOperator(condition: Condition, name: string): Edit[];
  /** Returns the text of a new `Allow` statement, which copies only the style of this statement. */
  allow(sid: string, actions: readonly string[], resources: readonly Text[]): string;
  /** Replaces this statement with `statements`, each given as text. If there are none, removes it. */
  replaceWith(statements: readonly string[]): Edit[];
}
