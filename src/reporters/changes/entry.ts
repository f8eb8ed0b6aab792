// An entry is one thing that a report of changes says: an edit, the holders that it changes, and its line.
import type { ChangeKind } from "../../access/compare/changes.js";
import type { Line, OfHolder } from "../../diff/changes.js";
import { collect, unique, uniqueBy } from "../../support/collections.js";
import { code, codeList, listOf, plural } from "../../support/phrases.js";
import { compressPaths } from "../causes.js";
import type { Risk } from "./risks.js";

/** A line of a file. `isOld` is true if it is a line of the old version, as that of a removed statement is. */
export type EditedLine = Line & { readonly isOld: boolean };

export type Holder = Pick<OfHolder, "role" | "scope" | "origin">;

export interface Entry {
  readonly kind: ChangeKind;
  readonly holders: readonly Holder[];
  readonly lines: readonly EditedLine[];
  /** What changed, from what, to what. Long lists are cut short. */
  readonly text: string;
  /** A clause to follow `text`, which says what an attachment or a new role comes to. */
  readonly effect?: string | undefined;
  /** The uncut text, if anything was cut. There are several if the callers of a module give it different values. */
  readonly fullTexts: readonly string[];
  /** The actions that the entry is about, as written. Empty for a trust policy. */
  readonly actions: readonly string[];
  readonly risks: readonly Risk[];
  /** The index in `RISKS` of the most harmful action. Lower is worse. */
  readonly harm: number;
  /** True if the change holds only while every variable keeps its default. */
  readonly isAssumed?: boolean;
}

/** The holders as they are deployed. A module's own name for a holder, such as `var.role`, is dropped if a caller has its name. */
export function holdersOf(all: readonly Holder[]): Holder[] {
  const units = new Set(all.map(({ origin }) => origin?.unit));
  const outermost = all.filter(({ origin }) => !origin?.callers.some((caller) => units.has(caller)));
  return uniqueBy(
    outermost.length > 0 ? outermost : all,
    (holder) => `${holder.scope ?? ""}\n${holder.role.replace(/\/trust$/, "")}`,
  );
}

/** A bare policy is named after its file, so the file alone names it. */
function isBare({ role, scope }: Holder): boolean {
  return `/${scope ?? ""}`.includes(`/${role}.`);
}

function nameOf({ role, origin }: Holder): string {
  return origin?.resource ?? role.replace(/\/trust$/, "");
}

function nounFor(holders: readonly Holder[], count: number): string {
  const [type, ...others] = unique(holders.map(({ origin }) => origin?.holderType));
  if (others.length > 0) return plural(count, "other");
  return type ? plural(count, `other ${type.replace("-", " ")}`) : plural(count, "other policy", "other policies");
}

/** Names up to `limit` holders, and where they are unless the entry's line says so: "`Api`, `Jobs` and 11 other roles in `prod`". */
export function sayHolders({ holders, lines }: Pick<Entry, "holders" | "lines">, limit: number): string {
  const named = holders.filter((holder) => !isBare(holder));
  const files = compressPaths(unique(collect(holders, (holder) => (isBare(holder) ? holder.scope : undefined))));
  const names = unique([...named.map(nameOf), ...files]);
  const shown = names.length > limit ? names.slice(0, limit - 1) : names;
  const rest = names.length - shown.length;
  const who = listOf([...shown.map(code), ...(rest > 0 ? [nounFor(holders, rest)] : [])]);
  const scopes = unique(collect(named, ({ scope }) => scope));
  const file = lines[0]?.file ?? "";
  const isObvious = scopes.length < 2 && scopes.every((scope) => scope === "." || `${file}/`.startsWith(`${scope}/`));
  const isNew = holders.length > 0 && holders.every(({ origin }) => origin?.state === "new");
  return `${who}${isObvious ? "" : ` in ${codeList(compressPaths(scopes), limit - 1)}`}${isNew ? " (new)" : ""}`;
}
