// Suppressions, from the configuration and from comments.
import type { Finding } from "../../rules/finding.js";
import { namesRule } from "../../rules/index.js";
import { actionsHold } from "../access/grants/actions.js";
import { collect } from "../support/collections.js";
import { contains, type Offsets } from "../support/source.js";
import { isKnownRule, matchesAny, spanOfSuppression, type Config, type Suppression } from "../workspace/config.js";
import { claimsOf, narrowTo, type Claim } from "./claims.js";
import { parseComments, type IgnoreComment } from "./comments.js";
import { subjectsOf } from "./findings.js";
import type { JudgedFile } from "./judged.js";
import { malformedComment, unusedComment, unusedSuppression } from "./unused.js";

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
