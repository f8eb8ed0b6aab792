import { listedEntries } from "../../src/access/grants/actions.js";
import type { Statement } from "../../src/policy/model.js";
import type { Span } from "../../src/support/source.js";
import { written } from "../shared/helpers.js";
import type { ErrorId } from "./errors.js";
import type { Fault } from "./messages.js";

/** A wrong value, as the checks of principals, variables and placement return it. `faultOf` turns it into a `Fault`. */
export interface Offence extends Pick<Fault, "severity" | "caveat" | "repair"> {
  readonly id: ErrorId;
  /** The value that is wrong. */
  readonly at: { readonly span: Span; readonly written: string };
  /** The part of the value for the message to quote. Defaults to the whole value. */
  readonly name?: string | undefined;
  readonly detail?: string | undefined;
}

export function faultOf(
  statement: Statement | undefined,
  { id, at, name = at.written, detail, ...rest }: Offence,
): Fault {
  const actions = statement && written(listedEntries(statement));
  return { ...rest, span: at.span, messageId: id, data: { name, detail }, actions };
}
