// Runs the rules on one unit at a time, and keeps only a small `JudgedFile` for each file, to bound memory.
import path from "node:path";
import type { Finding } from "../../rules/finding.js";
import { holdersOf, NO_DEPLOYMENT } from "../deployment/model.js";
import type { Policy, Value } from "../policy/model.js";
import { isTerraformFile } from "../readers/formats.js";
import { IGNORE_MARKER } from "../readers/reader.js";
import { collect, groupBy, type Some } from "../support/collections.js";
import { sha256 } from "../support/digest.js";
import { unlessUnreadable } from "../support/errors.js";
import type { Place, Span } from "../support/source.js";
import { configuredKind, isIgnored } from "../workspace/config.js";
import type { InputFile } from "../workspace/discover.js";
import { checkedPolicies, type LoadedFile } from "../workspace/files.js";
import { loadAlone, loadLinked } from "../workspace/load.js";
import { standardOf } from "../workspace/overrides.js";
import { FileCache } from "../workspace/unit.js";
import { administratorWildcards } from "./administrators.js";
import { aboutUnknown, withMergedFindings, type Entry, type JudgedFile, type JudgedPolicy } from "./judged.js";
import { needsGrants, withHeldGrants } from "./granted.js";
import { batchChecker, batchesOf, isJudged, ruleChecker } from "./run-rules.js";
import type { Settings } from "./settings.js";
import { deploysResources } from "./whole-stacks.js";

/** A key shared by files with equal content and settings, which are linted once. A Terraform file never shares its key. */
function contentOf(input: InputFile, settings: Settings): string | InputFile {
  const [{ absolute, failure, obstacle }, { config, tree }] = [input, settings];
  if (failure || obstacle || isTerraformFile(absolute) || isIgnored(config, absolute)) return input;
  // A read error is ignored here, because loading the file reports it later.
  const bytes = unlessUnreadable(() => tree.read(absolute));
  return bytes
    ? `${configuredKind(config, absolute) ?? ""} ${standardOf(config, absolute)} ${needsGrants(input, settings)} ${sha256(bytes)}`
    : input;
}

/**
 * Judges identical files once, and gives each copy the findings under its own path. Some repositories keep a copy of each
 * policy per version and partition: three in four of ROSA's files are copies. No other unit may read `inputs`.
 */
function* judgeWithCopies(
  inputs: readonly InputFile[],
  settings: Settings,
  judge: (inputs: readonly InputFile[]) => Iterable<JudgedFile>,
): Generator<JudgedFile> {
  const namesakes = [...groupBy(inputs, ({ absolute }) => path.basename(absolute)).values()];
  const groups = collect(namesakes, (group): Some<InputFile>[] =>
    group.length === 1 ? [group] : [...groupBy(group, (input) => contentOf(input, settings)).values()],
  );
  const copiesOf = new Map(groups.map(([original, ...copies]) => [original.absolute, copies]));
  for (const file of judge(inputs.filter(({ absolute }) => copiesOf.has(absolute)))) {
    yield file;
    const copies = copiesOf.get(file.absolute) ?? [];
    // A finding about a `policy-lint-ignore` comment must point into its own file, so copies with such comments are linted again.
    if (file.comments.length > 0) yield* judge(copies);
    else yield* copies.map((copy) => asCopy(file, copy));
  }
}

function asCopy(original: JudgedFile, copy: InputFile): JudgedFile {
  const moved = <T extends { place: Place }>(each: T): T => ({ ...each, place: { ...each.place, file: copy.path } });
  const findings = original.findings.map((finding) => ({ ...moved(finding), related: finding.related?.map(moved) }));
  return { ...original, ...copy, findings };
}

/** Reduces a loaded file to data that holds on to no syntax tree. It has no findings yet. */
export function outlined(file: LoadedFile, listsUnresolved = false): JudgedFile {
  // Parsers cache a syntax tree for as long as its `Source` object lives, so kept spans must point at a copy of `Source`.
  const source = { ...file.source };
  const move = ({ start, end }: Span): Span => ({ source, start, end });
  const entryOf = ({ span, written }: Value): Entry => ({ span: move(span), written });
  const mayHaveComments = source.text.includes(IGNORE_MARKER);
  const outline = (policy: Policy, index: number): JudgedPolicy => {
    const { name, aliases, kind, isBare, syntax, document, statements, unresolved, supplier } = policy;
    const holders = holdersOf(file.deployment, policy);
    return {
      index,
      name,
      aliases,
      kind,
      isBare,
      supplier,
      syntax: { needsSub: syntax.needsSub },
      document: { span: move(document.span) },
      statements: (supplier ? [] : statements).map((statement) => ({
        span: move(statement.node.span),
        actions: mayHaveComments ? (statement.actions?.values.map(entryOf) ?? []) : [],
        administratorWildcards: administratorWildcards(holders, policy, statement)?.map(entryOf),
      })),
      unresolved: (supplier ? [] : unresolved).map((value) => ({
        ...entryOf(value),
        about: listsUnresolved ? aboutUnknown(value) : undefined,
      })),
    };
  };
  return {
    ...file,
    source,
    isJudged: isJudged(file),
    deploysResources: deploysResources(file),
    parts: undefined,
    deployment: NO_DEPLOYMENT,
    findings: [],
    policies: checkedPolicies(file).map(outline),
    // A `target` only lets `diff` notice an edit to, say, a bucket policy's `Bucket`. It is no gap in what a lint saw.
    blindSpots: collect(listsUnresolved ? file.deployment.blindSpots : [], ({ span, cause, kind }) =>
      span.source === file.source && kind !== "target" ? { span: move(span), cause } : undefined,
    ),
    faults: file.faults.map(({ message, cause, span }) => ({ message, cause, span: move(span) })),
    undeployed: file.undeployed.map(move),
    deployers: file.deployers.map(move),
    unread: file.unread.map(({ span, reason }) => ({ span: move(span), reason })),
    calls: file.calls.map((call) => ({ ...call, span: move(call.span) })),
    comments: file.comments.map(move),
    refusals: file.refusals.map(({ reason }) => ({ source, reason })),
  };
}

/** The outline of a file, with the findings that the rules made in it. */
export function judged(file: LoadedFile, found: readonly Finding[], settings: Settings): JudgedFile {
  const findings = needsGrants(file, settings)
    ? found.map((finding) => withHeldGrants(finding, file, settings))
    : found;
  return { ...outlined(file, settings.listsUnresolved), findings };
}

/** How many characters of parsed files stay cached for later units. A syntax tree is tens of times the size of its text. */
const KEPT_TEXT = 1_000_000;

/** Loads a unit, runs the rules on it and drops it before the next, so that only one unit is in memory at a time. */
export function* judgeEach(inputs: readonly InputFile[], settings: Settings): Generator<JudgedFile> {
  const [cache, check] = [new FileCache(inputs, settings), ruleChecker(settings)];
  const judge = (file: LoadedFile): JudgedFile => judged(file, check(file), settings);
  const { linked, alone } = loadLinked(inputs, cache, judge, { keptText: KEPT_TEXT });
  for (const file of linked.splice(0)) yield withMergedFindings(file);
  const checkAll = batchChecker(settings);
  yield* judgeWithCopies(alone, settings, function* (own) {
    for (const files of batchesOf(loadAlone(own, cache))) {
      const found = checkAll(files);
      yield* files.map((file, index) => withMergedFindings(judged(file, found[index] ?? [], settings)));
    }
  });
}
