// Applies the configuration's `suppress` list and `# policy-lint-ignore RULE: reason` comments, and reports unused ones.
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

interface IgnoreComment {
  readonly span: Span;
  readonly rules: readonly string[];
  readonly reason: string;
  /** The text that the comment covers: the line of code that it is on or above, and all lines indented under that line. */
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

function parseComments(spans: readonly Span[]): IgnoreComment[] {
  return collect(spans, (span) => {
    const match = DIRECTIVE.exec(textAt(span).replace(/\*\/$/, ""));
    if (!match) return undefined;
    const [, ids = "", reason = ""] = match;
    const rules = ids.split(",").map((rule) => rule.trim());
    return { span, rules, reason: reason.trim(), ...scopeFrom(span.source, positionOf(span.source, span.start).line) };
  });
}

function unusedFinding(span: Span, message: MessageOf<typeof UNUSED_MESSAGES>, severity: Severity = "info"): Finding {
  return toFinding(UNUSED_SUPPRESSION, { ...message, span, severity });
}

function malformedComment({ rules, span }: IgnoreComment, config: Config): Finding {
  const rule = rules.find((id) => !isKnownRule(config, id));
  if (!rule || rule.includes(" "))
    return unusedFinding(span, { messageId: "malformed-comment", data: undefined }, "warning");
  const [nearest] = nearestSpellings(rule, ruleIdsOf(config));
  return unusedFinding(span, { messageId: "unknown-rule", data: { rule, nearest } }, "warning");
}

export function staleEntry({ rule, file }: FindingRecord, span: Span): Finding {
  return unusedFinding(span, { messageId: "stale-entry", data: { rule, file } });
}

/** A `suppress` item or an ignore comment. `on` tells which of a finding's actions it hides, or gives undefined for none. */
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

/**
 * An ignore comment on some of a statement's actions hides findings on those actions only. A comment placed elsewhere hides the
 * findings on its line and the lines indented under it. If the rule found nothing there, it hides those on the whole statement.
 */
function commentExcuse(comment: IgnoreComment, findings: readonly Finding[], file: JudgedFile): Excuse {
  const { rules, scope, firstLine } = comment;
  const on: Excuse["on"] = (finding) => {
    const { rule, place, items } = finding;
    const { policy, statement } = subjectsOf(finding, file);
    const entries = statement?.actions ?? [];
    const inScope = entries.filter((entry) => startsIn(scope, entry.span)).map(({ written }) => written.toLowerCase());
    if (inScope.length > 0 && inScope.length < entries.length) {
      // A comment on `s3:Get*` must also hide a finding on `s3:GetObject`, so add the actions reported within the commented text.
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

/** Applies suppressions to one file after another, and remembers which of the configuration's matched a finding. */
export class Suppressor {
  private readonly tried = new Set<Suppression>();
  private readonly used = new Set<Excuse["origin"]>();

  constructor(
    private readonly config: Config,
    private readonly wasRun: (rule: string, file: string) => boolean,
  ) {}

  /** Returns the findings that are not suppressed (`kept`), and findings about unused or malformed comments (`unused`). */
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
      // Remove the comment from `used`, so that the set does not keep the file's text in memory.
      if (this.used.delete(comment) || !comment.rules.every(wasRun)) return undefined;
      return unusedFinding(comment.span, { messageId: "unused-comment", data: { rules: comment.rules } });
    });
    return { kept, unused };
  }

  /** Findings for the configuration's suppressions that matched nothing. Call this after `apply` has seen every file. */
  unused(): Finding[] {
    return collect(this.config.suppress ?? [], (suppression, index) => {
      const isIdle = this.tried.has(suppression) && !this.used.has(suppression);
      const span = isIdle ? spanOfSuppression(this.config, index) : undefined;
      return span && unusedFinding(span, { messageId: "unused-setting", data: { rule: suppression.rule } });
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
    const left = claims.filter((claim) => !excused.has(claim));
    return narrowTo(finding, left);
  }
}
