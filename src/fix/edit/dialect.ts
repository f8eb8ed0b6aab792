import type { Condition, Entries, Value } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import type { Offsets } from "../../support/source.js";
import type { Edit } from "./edit.js";

export interface NewCondition {
  readonly operator: string;
  readonly key: string;
  readonly values: readonly string[];
}

/** The edits to one statement, in the syntax that it is written in. */
export interface Dialect {
  /** The statement's own text, which each statement made from it starts as a copy of. */
  readonly region: Offsets;
  setEntries(entries: Entries, kept: readonly Value[], added: readonly Text[]): Edit[];
  addConditions(conditions: readonly NewCondition[]): Edit[];
  setSid(sid: Text): Edit[];
  setOperator(condition: Condition, name: string): Edit[];
  /** The text of a new statement that shares nothing with this one. */
  allow(sid: string, actions: readonly string[], resources: readonly Text[]): string;
  /** Puts these statements in this one's place. */
  replaceWith(statements: readonly string[]): Edit[];
}
