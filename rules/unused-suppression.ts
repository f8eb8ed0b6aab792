// The `unused-suppression` rule: suppressions and baseline entries that match no finding, or are malformed.
import { REFERENCE_INDEX } from "../src/reference/aws/citations.js";
import { code, codeList } from "../src/support/phrases.js";
import type { Messages, Rule, Wording } from "./rule.js";

// Stored fingerprints are made from these sentences, so they must not change. To reword a finding, give its message below
// another summary.
const IDENTITIES = {
  "unused-setting": ({ rule }: { rule: string }): string =>
    `This suppression of ${code(rule)} matches nothing in the files that were linted.`,
  "unused-comment": ({ rules }: { rules: readonly string[] }): string =>
    `This suppression of ${codeList(rules)} matches nothing.`,
  "stale-entry": ({ rule, file }: { rule: string; file: string }): string =>
    `This baseline entry for ${code(rule)} in ${code(file)} matches nothing.`,
  "malformed-comment": (): string => "This comment needs a rule, a colon and a reason.",
  "unknown-rule": ({ rule, nearest }: { rule: string; nearest: string | undefined }): string =>
    `There is no rule ${code(rule)}. ${nearest === undefined ? "`policy-lint rules` lists them." : `Did you mean ${code(nearest)}?`}`,
};

function message<Data>(summaryOf: (data: Data) => string, consequence: string, help: string): (data: Data) => Wording {
  return (data) => ({ summary: summaryOf(data), consequence, help, citations: [REFERENCE_INDEX] });
}

const WOULD_HIDE = "It would hide the problem if that came back.";
const NO_EFFECT = "The comment suppresses nothing.";
const COMMENT_FORM = "Write `# policy-lint-ignore RULE: reason`.";

export const UNUSED_MESSAGES = {
  "unused-setting": message(IDENTITIES["unused-setting"], WOULD_HIDE, "Remove it, unless other files need it."),
  "unused-comment": message(IDENTITIES["unused-comment"], WOULD_HIDE, "Remove the comment."),
  "stale-entry": message(IDENTITIES["stale-entry"], WOULD_HIDE, "Run `policy-lint baseline` again."),
  "malformed-comment": message<undefined>(IDENTITIES["malformed-comment"], NO_EFFECT, COMMENT_FORM),
  "unknown-rule": message(IDENTITIES["unknown-rule"], NO_EFFECT, COMMENT_FORM),
} satisfies Messages;

/** This rule has no `check`. The runner reports its findings, since only the runner knows what each suppression matched. */
export const UNUSED_SUPPRESSION: Omit<Rule, "check"> = {
  id: "unused-suppression",
  description: "A suppression or baseline entry no longer matches anything",
  severity: "info",
  messages: UNUSED_MESSAGES,
  identities: IDENTITIES,
};
