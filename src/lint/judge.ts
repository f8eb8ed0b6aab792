// Judges one unit after another, and copies out of each unit the little that the rest of a lint needs.
import type { Finding } from "../../rules/finding.js";
import { holdersOf, NO_DEPLOYMENT } from "../deployment/model.js";
import type { Policy, Value } from "../policy/model.js";
import { IGNORE_MARKER } from "../readers/reader.js";
import { collect } from "../support/collections.js";
import type { Span } from "../support/source.js";
import type { InputFile } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { loadLinked } from "../workspace/linked.js";
import { loadAlone } from "../workspace/load.js";
import { FileCache } from "../workspace/unit.js";
import { administratorWildcards } from "./administrators.js";
import { judgeWithCopies } from "./copies.js";
import { aboutUnknown } from "./file-summary.js";
import { needsGrants, withHeldGrants } from "./granted.js";
import { withMergedFindings, type Entry, type JudgedFile, type JudgedPolicy } from "./judged.js";
import { isJudged, ruleChecker } from "./run-rules.js";
import type { Settings } from "./settings.js";

/** `found` is what the rules found in the file. */
export function judged(file: LoadedFile, found: readonly Finding[], settings: Settings): JudgedFile {
  const { listsUnresolved } = settings;
  // Parsers remember a tree for as long as its `Source` lives, so every span that is kept moves to a copy.
  const source = { ...file.source };
  const move = ({ start, end }: Span): Span => ({ source, start, end });
  const entryOf = ({ span, written }: Value): Entry => ({ span: move(span), written });
  const mayHaveComments = source.text.includes(IGNORE_MARKER);
  const outline = (policy: Policy, index: number): JudgedPolicy => {
    const { name, aliases, kind, isBare, syntax, document, statements, unresolved } = policy;
    const holders = holdersOf(file.deployment, policy);
    return {
      index,
      name,
      aliases,
      kind,
      isBare,
      syntax: { needsSub: syntax.needsSub },
      document: { span: move(document.span) },
      statements: statements.map((statement) => ({
        span: move(statement.node.span),
        actions: mayHaveComments ? (statement.actions?.values.map(entryOf) ?? []) : [],
        administratorWildcards: administratorWildcards(holders, policy, statement)?.map(entryOf),
      })),
      unresolved: unresolved.map((value) => ({
        ...entryOf(value),
        about: listsUnresolved ? aboutUnknown(value) : undefined,
      })),
    };
  };
  return {
    ...file,
    source,
    isJudged: isJudged(file),
    parts: undefined,
    deployment: NO_DEPLOYMENT,
    findings: needsGrants(file, settings) ? found.map((finding) => withHeldGrants(finding, file, settings)) : found,
    policies: file.policies.map(outline),
    blindSpots: collect(listsUnresolved ? file.deployment.blindSpots : [], ({ span, cause }) =>
      span.source === file.source ? { span: move(span), cause } : undefined,
    ),
    faults: file.faults.map(({ message, cause, span }) => ({ message, cause, span: move(span) })),
    undeployed: file.undeployed.map(move),
    deployers: file.deployers.map(move),
    unread: file.unread.map(({ span, reason }) => ({ span: move(span), reason })),
    comments: file.comments.map(move),
    refusals: file.refusals.map(({ reason }) => ({ source, reason })),
  };
}

/** How many characters of parsed files are kept for later units. A syntax tree takes some tens of times its text. */
const KEPT_TEXT = 1_000_000;

/** Reads a unit, judges it and drops it, so that no two units are in memory at once. */
export function* judgeEach(inputs: readonly InputFile[], settings: Settings): Generator<JudgedFile> {
  const [cache, check] = [new FileCache(inputs, settings), ruleChecker(settings)];
  const judge = (file: LoadedFile): JudgedFile => judged(file, check(file), settings);
  const { linked, alone } = loadLinked(inputs, cache, judge, KEPT_TEXT);
  for (const file of linked.splice(0)) yield withMergedFindings(file);
  yield* judgeWithCopies(alone, settings, function* (own) {
    for (const file of loadAlone(own, cache)) yield withMergedFindings(judge(file));
  });
}
