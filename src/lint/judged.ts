// What a lint keeps of a file once its unit is dropped: a `JudgedFile`, and then a `FileSummary` for the report.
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
import { missingModulesIn, type MissingModule } from "./missing-modules.js";
import { findingsOf } from "./run-rules.js";
import type { Settings } from "./settings.js";
import { holdsInStack } from "./whole-stacks.js";

export type Entry = Pick<Value, "span" | "written">;

interface JudgedStatement {
  readonly span: Span;
  /** The statement's action entries. Left empty unless the file has a `policy-lint-ignore` comment, which needs them. */
  readonly actions: readonly Entry[];
  /** The statement's action wildcards if all of its holders are administrators, and otherwise undefined. */
  readonly administratorWildcards: readonly Entry[] | undefined;
}

export interface JudgedPolicy extends PolicyOutline, Pick<Policy, "name" | "aliases" | "supplier"> {
  /** The policy's position among those that one unit found in the file, before several units' results are merged. */
  readonly index: number;
  readonly statements: readonly JudgedStatement[];
  readonly unresolved: readonly (Entry & { readonly about: string | undefined })[];
}

export interface JudgedFile extends LoadedFile<JudgedPolicy> {
  /** Whether rules ran on the file. A rule about deployments also runs on a file that holds no policy. */
  readonly isJudged: boolean;
  readonly deploysResources: boolean;
  /** The rules' findings, before suppressions and the baseline are applied. */
  readonly findings: readonly Finding[];
  readonly blindSpots: readonly Pick<BlindSpot, "span" | "cause">[];
}

/** Merges the findings of each unit that read the file. Drops those on policies that `policiesJudgedAlone` removed. */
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
  const byStatement = groupBy(found.filter(holdsInStack(file, parts)), (finding) =>
    finding.rule === tagConditionable.id ? subjectsOf(finding, file).statement?.span.start : undefined,
  );
  const readAlone = file.isBroughtIn ? 0 : (parts[0]?.policies.length ?? 0);
  const isAlone = ({ policy }: Finding): boolean => policy !== undefined && policy.index < readAlone;
  const agreed = collect([...byStatement], ([start, group]) =>
    start === undefined ? group : withOneVerdict(group, isAlone),
  );
  return { ...file, findings: findingsOf(file, agreed), blindSpots: collect(parts, (part) => part.blindSpots) };
}

export interface FileSummary extends FileStatus {
  readonly policies: readonly { readonly name: string; readonly kind: PolicyKind; readonly unresolved: number }[];
  readonly undeployed: number;
  readonly notRead: readonly { readonly line: number; readonly reason: string }[];
  readonly notDownloaded: readonly MissingModule[];
  /** Values that were not worked out; `about` is a hint at each. This and `blindSpots` are filled only under `--verbose`. */
  readonly unresolved: readonly {
    readonly place: Place;
    readonly written: string;
    readonly about: string | undefined;
  }[];
  readonly blindSpots: readonly { readonly place: Place; readonly cause: string }[];
}

/** A hint on a value with exactly one unknown: the resource it refers to, or its default. Undefined if there is no such hint. */
export function aboutUnknown(value: Value): string | undefined {
  const [only, ...more] = value.unknowns;
  if (!only || more.length > 0) return undefined;
  const meaning = only.refersTo && meaningOf(only.refersTo);
  const byDefault = only.default === undefined ? undefined : `${code(JSON.stringify(only.default))} by default`;
  const what = meaning ? describeMeaning(meaning) : byDefault;
  return what && (isOpaque(value) ? what : `${code(only.source)} is ${what}`);
}

export function summarize(file: JudgedFile, { listsUnresolved, cwd }: Settings): FileSummary {
  const { absolute, status, reason, source, policies, undeployed, unread } = file;
  const placeOf = (span: Span): Place => ({ file: file.path, ...extentOf(span) });
  // Count a document once, however many conditional branches or `for_each` instances it has.
  const distinct = uniqueBy(
    // A permission is the user's own resource, though its service writes the statement.
    policies.filter(({ supplier }) => !supplier || supplier.kind === "service"),
    ({ name, aliases, kind, document }) => `${aliases[0] ?? name} ${kind} ${document.span.start}`,
  );
  const values = listsUnresolved ? distinct.flatMap(({ unresolved }) => unresolved) : [];
  const listed = new Set([...values.map(({ span }) => span.start), ...unread.map(({ span }) => span.start)]);
  const blindSpots = uniqueBy(file.blindSpots, ({ span }) => span.start).filter(({ span }) => !listed.has(span.start));
  return {
    path: file.path,
    absolute,
    status,
    reason,
    policies: distinct.map(({ name, kind, unresolved }) => ({ name, kind, unresolved: unresolved.length })),
    undeployed: uniqueBy(undeployed, ({ start }) => start).length,
    notRead: unread.map((each) => ({ line: positionOf(source, each.span.start).line, reason: each.reason })),
    notDownloaded: missingModulesIn(file, cwd),
    unresolved: values.map(({ span, written, about }) => ({ place: placeOf(span), written, about })),
    blindSpots: blindSpots.map(({ span, cause }) => ({ place: placeOf(span), cause })),
  };
}

/** Clears the "not read" note on a CDK app if a synthesised template or a snapshot under the app's folder was linted. */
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
