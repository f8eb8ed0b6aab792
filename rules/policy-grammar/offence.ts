import { listedEntries } from "../../src/access/grants/actions.js";
import type { Statement } from "../../src/policy/model.js";
import type { Span } from "../../src/support/source.js";
import { written } from "../shared/helpers.js";
import type { ErrorId } from "./errors.js";
import type { Fault } from "./messages.js";

export interface Offence extends Pick<Fault, "severity" | "caveat" | "repair"> {
  readonly id: ErrorId;
  /** The text at fault. */
  readonly at: { readonly span: Span; readonly written: string };
  /** The part of it to name, if not all. */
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
