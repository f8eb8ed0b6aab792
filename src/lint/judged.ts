// What is kept of a file once its unit has been dropped.
import path from "node:path";
import type { Finding } from "../../rules/finding.js";
import { tagConditionable } from "../../rules/tag-conditionable/index.js";
import { withOneVerdict } from "../../rules/tag-conditionable/shared-text.js";
import type { BlindSpot } from "../deployment/model.js";
import type { Policy, PolicyKind, Value } from "../policy/model.js";
import { isOpaque } from "../policy/tree.js";
import { UNSYNTHESISED } from "../readers/cdk/index.js";
import { describeMeaning, meaningOf } from "../reference/aws/references.js";
import { collect, groupBy, uniqueBy } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { extentOf, positionOf, type Place, type Span } from "../support/source.js";
import { NO_POLICY, type FileStatus, type LoadedFile, type PolicyOutline } from "../workspace/files.js";
import { subjectsOf } from "./findings.js";
import { findingsOf } from "./run-rules.js";
import type { Settings } from "./settings.js";

// What outlives a unit: each file's findings, and an outline of its policies. Nothing here leads back to a syntax tree.

export type Entry = Pick<Value, "span" | "written">;

interface JudgedStatement {
  readonly span: Span;
  /** Only a suppression comment needs these, so they are left out of a file that has none. */
  readonly actions: readonly Entry[];
  /** The statement's action wildcards if all of its holders are administrators, and otherwise undefined. */
  readonly administratorWildcards: readonly Entry[] | undefined;
}

export interface JudgedPolicy extends PolicyOutline, Pick<Policy, "name" | "aliases"> {
  /** Among the policies that its own unit found in the file. */
  readonly index: number;
  readonly statements: readonly JudgedStatement[];
  readonly unresolved: readonly (Entry & { readonly about: string | undefined })[];
}

export interface JudgedFile extends LoadedFile<JudgedPolicy> {
  /** Whether rules ran on the file. A rule about deployments also runs on a file that holds no policy. */
  readonly isJudged: boolean;
  /** Before any suppression. */
  readonly findings: readonly Finding[];
  readonly blindSpots: readonly Pick<BlindSpot, "span" | "cause">[];
}

/** Merges what each unit's `ruleChecker` found in a file. A finding is dropped if the merge has dropped its policy. */
export function withMergedFindings(file: JudgedFile): JudgedFile {
  const { parts } = file;
  if (!parts) return { ...file, findings: findingsOf(file, file.findings) };
  let count = 0;
  const found = collect(parts, ({ policies, findings }) => {
    const positions = new Map(policies.map(({ index }) => [index, count++]));
    return collect(findings, (finding) => {
      const { policy } = finding;
      const index = policy && positions.get(policy.index);
      if (index === policy?.index) return finding;
      return policy && index !== undefined ? { ...finding, policy: { ...policy, index } } : undefined;
    });
  });
  const byStatement = groupBy(found, (finding) =>
    finding.rule === tagConditionable.id ? subjectsOf(finding, file).statement?.span.start : undefined,
  );
  const agreed = collect([...byStatement], ([start, group]) => (start === undefined ? group : withOneVerdict(group)));
  return { ...file, findings: findingsOf(file, agreed), blindSpots: collect(parts, (part) => part.blindSpots) };
}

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
