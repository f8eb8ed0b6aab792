// The statements that one statement is to become.
import type { Condition, Statement, Value } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import type { NewCondition } from "../edit/dialect.js";

/** A copy of the statement, with changes. A list holds the statement's own values to keep, and new text. */
export interface Copy {
  /** Its `Sid`, unless it is the first, which keeps the statement's. */
  readonly name: string;
  readonly actions?: readonly Text[];
  readonly resources?: readonly Text[];
  readonly conditions?: readonly NewCondition[];
  readonly operator?: { readonly of: Condition; readonly name: string };
  readonly rename?: { readonly of: Value; readonly name: string };
}

/** An `Allow` with no conditions, which takes nothing from the statement. */
export interface Fresh {
  readonly name: string;
  readonly allow: readonly string[];
  readonly resources: readonly Text[];
}

export interface Rewrite {
  readonly statement: Statement;
  readonly parts: readonly (Copy | Fresh)[];
}
