// What is kept of a file once its unit has been dropped.
import path from "node:path";
import type { PolicyKind, Value } from "../policy/model.js";
import { isOpaque } from "../policy/tree.js";
import { UNSYNTHESISED } from "../readers/cdk/index.js";
import { describeMeaning, meaningOf } from "../reference/aws/references.js";
import { uniqueBy } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { extentOf, positionOf, type Place, type Span } from "../support/source.js";
import { NO_POLICY, type FileStatus } from "../workspace/files.js";
import type { JudgedFile } from "./judged.js";
import type { Settings } from "./settings.js";

export interface FileSummary extends FileStatus {
  readonly policies: readonly { readonly name: string; readonly kind: PolicyKind; readonly unresolved: number }[];
  readonly undeployed: number;
  readonly notRead: readonly { readonly line: number; readonly reason: string }[];
  /** These two are empty unless the settings ask for them. `about` is what is known of the value all the same. */
  readonly unresolved: readonly {
    readonly place: Place;
    readonly written: string;
    readonly about: string | undefined;
  }[];
  readonly blindSpots: readonly { readonly place: Place; readonly cause: string }[];
}

export function aboutUnknown(value: Value): string | undefined {
  const [only, ...more] = value.unknowns;
  if (!only || more.length > 0) return undefined;
  const meaning = only.refersTo && meaningOf(only.refersTo);
  const what = meaning
    ? describeMeaning(meaning)
    : only.default === undefined
      ? undefined
      : `${code(JSON.stringify(only.default))} by default`;
  return what && (isOpaque(value) ? what : `${code(only.source)} is ${what}`);
}

export function summarize(file: JudgedFile, { listsUnresolved }: Settings): FileSummary {
  const { absolute, status, reason, source, policies, undeployed, unread } = file;
  const placeOf = (span: Span): Place => ({ file: file.path, ...extentOf(span) });
  // The branches and the instances of a document are one policy to the reader.
  const distinct = uniqueBy(
    policies,
    ({ name, aliases, kind, document }) => `${aliases[0] ?? name} ${kind} ${document.span.start}`,
  );
  const values = listsUnresolved ? distinct.flatMap(({ unresolved }) => unresolved) : [];
  const listed = new Set([...values.map(({ span }) => span.start), ...unread.map(({ span }) => span.start)]);
  const blindSpots = file.blindSpots.filter(({ span }) => !listed.has(span.start));
  return {
    path: file.path,
    absolute,
    status,
    reason,
    policies: distinct.map(({ name, kind, unresolved }) => ({ name, kind, unresolved: unresolved.length })),
    undeployed: uniqueBy(undeployed, ({ start }) => start).length,
    notRead: unread.map((each) => ({ line: positionOf(source, each.span.start).line, reason: each.reason })),
    unresolved: values.map(({ span, written, about }) => ({ place: placeOf(span), written, about })),
    blindSpots: uniqueBy(blindSpots, ({ span }) => span.start).map(({ span, cause }) => ({
      place: placeOf(span),
      cause,
    })),
  };
}

/** A CDK app has been read after all if what it synthesises, or a snapshot of that, is among the files. */
export function withSynthesised(files: readonly FileSummary[]): FileSummary[] {
  const templates = files.filter(
    ({ status, absolute }) => status === "linted" && /\.(snap|template\.json)$/.test(absolute),
  );
  return files.map((file) => {
    const isApp = file.notRead[0]?.reason === UNSYNTHESISED;
    const isRead =
      isApp && templates.some(({ absolute }) => absolute.startsWith(path.dirname(file.absolute) + path.sep));
    return isRead ? { ...file, notRead: [], reason: NO_POLICY } : file;
  });
}
