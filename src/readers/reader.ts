import type { Attachment, Policy, PolicyKind } from "../policy/model.js";
import type { Source, Span } from "../support/source.js";
import type { SyntaxFault } from "./syntax/fault.js";

/** What a unit, or one file of it, holds. With no policy, fault or attachment, it is not our business. */
export interface Reading {
  readonly policies: Policy[];
  /** Policies that do not parse. */
  readonly faults: SyntaxFault[];
  readonly attachments: Attachment[];
  readonly boundaries: Attachment[];
  /** The roles, users and groups that the template or module declares. */
  readonly roles: string[];
  /** Comments that mention `policy-lint-ignore`. */
  readonly comments: Span[];
  /** Files that are past a limit, in a unit whose others could be read. */
  readonly refusals: { readonly source: Source; readonly reason: string }[];
}

/** What is read as a whole: one file, or the files of a Terraform module. */
export interface Unit {
  /** The files that were asked for. */
  readonly sources: readonly [Source, ...Source[]];
  /** The module's other files, which may define what those use. */
  readonly neighbours?: (() => readonly Source[]) | undefined;
  /** The kind of a bare document, where the user has said. */
  readonly kind?: PolicyKind | undefined;
}

export interface Reader {
  readonly name: string;
  /** A test of the file's name and text, without parsing. It may say yes to a file that turns out to be another's. */
  isOwn(source: Source): boolean;
  /** Undefined when the unit is not in this format after all. Throws `InputError` to refuse it. */
  read(unit: Unit): Reading | undefined;
  /** Asked only when no other reader takes the unit. */
  readonly isLastResort?: boolean;
}

export const IGNORE_MARKER = "policy-lint-ignore";

export function emptyReading(): Reading {
  return { policies: [], faults: [], attachments: [], boundaries: [], roles: [], comments: [], refusals: [] };
}
