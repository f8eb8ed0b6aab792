import { splitAction } from "../../src/reference/aws/actions.js";
import { citeTable, type Citation } from "../../src/reference/aws/citations.js";
import { cite } from "../shared/helpers.js";

/** The data that every message about a condition gets. */
export interface Tested {
  readonly operator: string;
  readonly key: string;
  /** The statement's first known action, whose page in the reference the message cites. */
  readonly actionId: string | undefined;
}

export function citationsOf({ key, actionId }: Tested, guide: Citation): Citation[] {
  return [actionId ? cite(actionId) : citeTable(splitAction(key.toLowerCase())[0], "condition keys"), guide];
}
