// The findings of `unused-suppression`.
import { isRuleId } from "../../rules/index.js";
import { UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import { REFERENCE_INDEX } from "../reference/citations.js";
import { code, codeList } from "../support/phrases.js";
import type { Source, Span } from "../support/source.js";
import type { IgnoreComment } from "./comments.js";
import { unknownRule, type Suppression } from "../workspace/config.js";
import type { Detection } from "./detection.js";
import type { KnownFinding } from "./known.js";

interface Place {
  readonly source: Source;
  readonly span: Span;
}

function unused(place: Place, summary: string, help: string): Detection {
  return {
    ...place,
    rule: UNUSED_SUPPRESSION.id,
    severity: "info",
    summary,
    subject: summary,
    consequence: "It would hide the problem if that came back.",
    help,
    citations: [REFERENCE_INDEX],
  };
}

export function unusedSuppression({ rule }: Suppression, place: Place): Detection {
  return unused(
    place,
    `This suppression of ${code(rule)} matches nothing in the files that were linted.`,
    "Remove it, unless other files need it.",
  );
}

export function unusedComment({ rules, span }: IgnoreComment, source: Source): Detection {
  return unused({ source, span }, `This suppression of ${codeList(rules)} matches nothing.`, "Remove the comment.");
}

export function malformedComment({ rules, span }: IgnoreComment, source: Source): Detection {
  const stray = rules.find((id) => !isRuleId(id));
  const summary =
    stray && !stray.includes(" ") ? unknownRule(stray) : "This comment needs a rule, a colon and a reason.";
  return {
    ...unused({ source, span }, summary, "Write `# policy-lint-ignore RULE: reason`."),
    severity: "warning",
    consequence: "The comment suppresses nothing.",
  };
}

export function staleEntry({ rule, file }: KnownFinding, place: Place): Detection {
  return unused(
    place,
    `This baseline entry for ${code(rule)} in ${code(file)} matches nothing.`,
    "Run `policy-lint baseline` again.",
  );
}
