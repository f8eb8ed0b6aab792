// Arranges all that a report says of a diff, in the order in which a reviewer needs it.
import { CHANGE_KINDS } from "../../access/compare/changes.js";
import { kindsOf, mergeDiffs, type AccessDiff, type Line, type Uncertainty } from "../../diff/changes.js";
import { withoutEchoes } from "../../diff/echoes.js";
import { groupBy, unique, uniqueBy } from "../../support/collections.js";
import { grouped, listOf } from "../../support/phrases.js";
import { entriesIn, sayEntry } from "./entries.js";
import { sayHolders, type Entry } from "./entry.js";

/** An uncertain change, with each line that has it. */
export interface Doubt {
  readonly text: string;
  readonly lines: readonly Line[];
}

export interface ChangeReport {
  /** The sentence that counts the changes. */
  readonly verdict: string;
  readonly risky: readonly Entry[];
  /** The other entries, with those of one holder together. */
  readonly others: readonly Entry[];
  /** The uncertain changes that open a resource to more callers, which are told with the risky ones. */
  readonly openings: readonly Doubt[];
  readonly doubts: readonly Doubt[];
  readonly notes: readonly string[];
}

export const OPENING = "May let more callers in";

/** How many holders an entry names, unless all are asked for. */
export const MAX_HOLDERS = 3;

/** Shortens the expressions for the deployment's own partition, region and account, which make up most of an ARN's length. */
export function tidy(text: string): string {
  return text
    .replace(
      /\$\{\(the provider's (\w+)(?:, by ([^)]*))?\)\}/g,
      (_, field: string, by?: string) => `\${${field}${by ? ` of ${by}` : ""}}`,
    )
    .replace(
      /\$\{(?:module\.[\w-]+\.)*data\.aws_(partition|region|caller_identity)\.current\.(?:partition|region|name|id|account_id)\}/g,
      (_, type: string) => `\${${type === "caller_identity" ? "account" : type}}`,
    );
}

/** An entry's sentence, without its kind and its holders. */
export function sentenceOf(entry: Entry, isVerbose = false): string {
  const text = isVerbose && entry.fullTexts.length === 1 ? entry.fullTexts.join() : sayEntry(entry);
  return tidy(entry.isAssumed ? `${text}, if variables keep their defaults` : text);
}

/** Drops a cause's opening "In `prod.tfvars`," which its line says too, so that one edit to several such files is told once. */
function withoutOwnFile(cause: string, file: string): string {
  const [opening, name] = /^In `([^`]+)`, (?=`)/.exec(cause) ?? [];
  return opening && `/${file}`.endsWith(`/${name ?? ""}`) ? cause.slice(opening.length) : cause;
}

function doubtText({ file, cause, direction, underDefaults }: Uncertainty): string {
  const isSame = underDefaults && kindsOf(underDefaults).length === 0;
  const limit = direction === "takes" ? " It can only take access away." : "";
  return tidy(withoutOwnFile(cause, file)) + (isSame ? " Under the defaults, access is the same." : limit);
}

function doubtsOf(uncertain: readonly Uncertainty[]): Doubt[] {
  const rank = ({ direction }: Uncertainty): number => ["gives", undefined, "takes"].indexOf(direction);
  const ordered = uncertain.toSorted((a, b) => rank(a) - rank(b));
  return [...groupBy(ordered, doubtText)].map(([text, own]) => ({
    text,
    lines: uniqueBy(own, ({ file, line }) => `${file}:${line}`),
  }));
}

function verdictOf(entries: readonly Entry[], doubts: readonly Doubt[]): string {
  const counts = groupBy(entries, ({ kind }) => kind);
  const parts = CHANGE_KINDS.filter((kind) => counts.has(kind)).map(
    (kind) => `${grouped(counts.get(kind)?.length ?? 0)} ${kind}`,
  );
  const uncertain = `${grouped(doubts.length)} uncertain`;
  if (parts.length === 0) return doubts.length > 0 ? `Access may have changed: ${uncertain}.` : "No change in access.";
  return `Access changes: ${listOf(doubts.length > 0 ? [...parts, uncertain] : parts)}.`;
}

export function reportOf(diff: AccessDiff): ChangeReport {
  const certain = entriesIn(diff);
  const [openings = [], doubts = []] = [true, false].map((wanted) =>
    doubtsOf(diff.uncertain.filter(({ isOpening = false }) => isOpening === wanted)),
  );
  const underDefaults = unique(diff.uncertain.flatMap((each) => each.underDefaults ?? []));
  const assumed = entriesIn(withoutEchoes(mergeDiffs(underDefaults))).map((entry) => ({ ...entry, isAssumed: true }));
  const entries = [...certain, ...assumed];
  const others = entries.filter(({ risks }) => risks.length === 0);
  return {
    verdict: verdictOf(certain, [...openings, ...doubts]),
    risky: entries.filter(({ risks }) => risks.length > 0),
    others: [...groupBy(others, (entry) => sayHolders(entry, Infinity)).values()].flat(),
    openings,
    doubts,
    notes: diff.notes.map(tidy),
  };
}
