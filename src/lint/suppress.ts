// Suppressions, from the configuration and from comments.
import type { Finding, Severity } from "../../rules/finding.js";
import { namesRule } from "../../rules/index.js";
import type { MessageOf } from "../../rules/rule.js";
import { UNUSED_MESSAGES, UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import { actionsHold } from "../access/grants/actions.js";
import { IGNORE_MARKER } from "../readers/reader.js";
import { collect } from "../support/collections.js";
import {
  contains,
  lineCount,
  lineSpan,
  lineText,
  positionOf,
  textAt,
  type Offsets,
  type Source,
  type Span,
} from "../support/source.js";
import { nearestSpellings } from "../support/spelling.js";
import {
  isKnownRule,
  matchesAny,
  ruleIdsOf,
  spanOfSuppression,
  type Config,
  type Suppression,
} from "../workspace/config.js";
import { claimsOf, narrowTo, type Claim } from "./claims.js";
import type { JudgedFile } from "./judged.js";
import { subjectsOf, toFinding } from "./findings.js";
import type { FindingRecord } from "./records.js";

// `# policy-lint-ignore RULE: reason`, and the text that such a comment is about.

export interface IgnoreComment {
  readonly span: Span;
  readonly rules: readonly string[];
  readonly reason: string;
  /** Its own line, or else the next, with whatever is indented under that. */
  readonly scope: Offsets;
  readonly firstLine: Offsets;
}

const DIRECTIVE = new RegExp(`^(?:#|//|/\\*)\\s*${IGNORE_MARKER}(?![\\w-])([^:]*)(?::(.*))?$`, "s");

function isBlank(line: string): boolean {
  return /^\s*(#|\/\/|\/\*|$)/.test(line);
}

function scopeFrom(source: Source, start: number): Pick<IgnoreComment, "scope" | "firstLine"> {
  let first = start;
  while (first < lineCount(source) && isBlank(lineText(source, first))) first++;
  const indent = lineText(source, first).search(/\S/);
  let last = first;
  for (let line = first + 1; line <= lineCount(source); line++) {
    const text = lineText(source, line);
    if (isBlank(text)) continue;
    if (text.search(/\S/) <= indent) break;
    last = line;
  }
  const firstLine = lineSpan(source, first);
  return { firstLine, scope: { start: firstLine.start, end: lineSpan(source, last).end } };
}

export function parseComments(spans: readonly Span[]): IgnoreComment[] {
  return spans.flatMap((span) => {
    const match = DIRECTIVE.exec(textAt(span).replace(/\*\/$/, ""));
    if (!match) return [];
    const [, rules = "", reason = ""] = match;
    return [
      {
        span,
        rules: rules.split(",").map((rule) => rule.trim()),
        reason: reason.trim(),
        ...scopeFrom(span.source, positionOf(span.source, span.start).line),
      },
    ];
  });
}

// The findings of `unused-suppression`.

function unused(span: Span, message: MessageOf<typeof UNUSED_MESSAGES>, severity: Severity = "info"): Finding {
  return toFinding(UNUSED_SUPPRESSION, { ...message, span, severity });
}

export function unusedSuppression({ rule }: Suppression, span: Span): Finding {
  return unused(span, { messageId: "unused-setting", data: { rule } });
}

export function unusedComment({ rules, span }: IgnoreComment): Finding {
  return unused(span, { messageId: "unused-comment", data: { rules } });
}

export function malformedComment({ rules, span }: IgnoreComment, config: Config): Finding {
  const rule = rules.find((id) => !isKnownRule(config, id));
  if (!rule || rule.includes(" ")) return unused(span, { messageId: "malformed-comment", data: undefined }, "warning");
  const [nearest] = nearestSpellings(rule, ruleIdsOf(config));
  return unused(span, { messageId: "unknown-rule", data: { rule, nearest } }, "warning");
}

export function staleEntry({ rule, file }: FindingRecord, span: Span): Finding {
  return unused(span, { messageId: "stale-entry", data: { rule, file } });
}

/** Which claims of a finding it excuses, if it applies to the finding at all. */
interface Excuse {
  readonly origin: Suppression | IgnoreComment;
  readonly rules: readonly string[];
  readonly on: (finding: Finding) => ((claim: Claim) => boolean) | undefined;
}

function coversFile(config: Config, { files }: Suppression, absolute: string): boolean {
  return !files || matchesAny(config, files, absolute);
}

function configuredExcuse(suppression: Suppression): Excuse {
  const { rule, sid, actions, resourceTypes } = suppression;
  const excuses = ({ action, resourceType }: Claim): boolean =>
    (actions?.some((pattern) => actionsHold(pattern, action)) ?? true) &&
    (resourceTypes?.includes(resourceType) ?? true);
  return {
    origin: suppression,
    rules: [rule],
    on: ({ statement }) => (sid === undefined || sid === statement?.sid ? excuses : undefined),
  };
}

function isWellFormed({ rules, reason }: IgnoreComment, config: Config): boolean {
  return reason !== "" && rules.every((id) => isKnownRule(config, id));
}

function startsIn(scope: Offsets, { start }: Offsets): boolean {
  return contains(scope, { start, end: start });
}

/** A comment on one action excuses that action. One on something that has no finding of its own speaks for its statement. */
function commentExcuse(comment: IgnoreComment, findings: readonly Finding[], file: JudgedFile): Excuse {
  const { rules, scope, firstLine } = comment;
  const on: Excuse["on"] = (finding) => {
    const { rule, place, items } = finding;
    const { policy, statement } = subjectsOf(finding, file);
    const entries = statement?.actions ?? [];
    const inScope = entries.filter((entry) => startsIn(scope, entry.span)).map(({ written }) => written.toLowerCase());
    if (inScope.length > 0 && inScope.length < entries.length) {
      // An item may name the one action that a wildcard in scope brings in.
      const reached = collect(items ?? [], ({ action, extent }) =>
        extent && startsIn(scope, extent) ? action.toLowerCase() : undefined,
      );
      return startsIn(scope, place) && !items ? () => true : ({ action }) => [...inScope, ...reached].includes(action);
    }
    const isAboutStatement =
      statement &&
      (startsIn(statement.span, firstLine) || startsIn(firstLine, statement.span)) &&
      !findings.some((other) => other.rule === rule && startsIn(scope, other.place));
    return startsIn(scope, place) || isAboutStatement || (policy && startsIn(firstLine, policy.document.span))
      ? () => true
      : undefined;
  };
  return { origin: comment, rules, on };
}

/** Applies the suppressions to one file after another, and remembers which of the configuration's were of use. */
export class Suppressor {
  private readonly tried = new Set<Suppression>();
  private readonly used = new Set<Excuse["origin"]>();

  constructor(
    private readonly config: Config,
    private readonly wasRun: (rule: string, file: string) => boolean,
  ) {}

  /** What is left of a file's findings, and the findings about its own comments. */
  apply(file: JudgedFile, findings: readonly Finding[]): { kept: Finding[]; unused: Finding[] } {
    const comments = parseComments(file.comments);
    const configured = (this.config.suppress ?? []).filter((each) => coversFile(this.config, each, file.absolute));
    const wasRun = (rule: string): boolean => this.wasRun(rule, file.absolute);
    for (const suppression of configured) if (wasRun(suppression.rule)) this.tried.add(suppression);
    const excuses = [
      ...configured.map(configuredExcuse),
      ...comments
        .filter((comment) => isWellFormed(comment, this.config))
        .map((comment) => commentExcuse(comment, findings, file)),
    ];
    const kept = collect(findings, (finding) => this.excuse(finding, excuses));
    const unused = collect(comments, (comment) => {
      if (!isWellFormed(comment, this.config)) return malformedComment(comment, this.config);
      // Deleting it lets go of the file that it points into.
      return !this.used.delete(comment) && comment.rules.every(wasRun) ? unusedComment(comment) : undefined;
    });
    return { kept, unused };
  }

  /** Once every file has been seen. */
  unused(): Finding[] {
    return collect(this.config.suppress ?? [], (suppression, index) => {
      const isIdle = this.tried.has(suppression) && !this.used.has(suppression);
      const span = isIdle ? spanOfSuppression(this.config, index) : undefined;
      return span && unusedSuppression(suppression, span);
    });
  }

  private excuse(finding: Finding, excuses: readonly Excuse[]): Finding | undefined {
    const own = excuses.filter(({ rules }) => rules.some((name) => namesRule(name, finding.rule)));
    if (own.length === 0) return finding;
    const claims = claimsOf(finding);
    const excused = new Set<Claim>();
    for (const { origin, on } of own) {
      const test = on(finding);
      for (const claim of test ? claims.filter(test) : []) {
        excused.add(claim);
        this.used.add(origin);
      }
    }
    return narrowTo(
      finding,
      claims.filter((claim) => !excused.has(claim)),
    );
  }
}
