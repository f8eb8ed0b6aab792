import type { Finding } from "../../rules/finding.js";
import { POLICY_RULES } from "../../rules/index.js";
import { policyGrammar } from "../../rules/policy-grammar.js";
import { collect, groupBy, uniqueBy } from "../support/collections.js";
import { ruleSetting } from "../workspace/config.js";
import type { LoadedFile } from "../workspace/load.js";
import { toFinding, wordingOf } from "./findings.js";
import { isRun, type Settings } from "./settings.js";

/** What is found in one file, before any suppression. */
export type Finder = (file: LoadedFile) => Finding[];

/** The branches of a conditional share most of their text, and so their findings. */
function withoutRepeats(findings: readonly Finding[]): readonly Finding[] {
  if (findings.length < 2) return findings;
  const groups = groupBy(findings, ({ rule, severity, place }) => `${rule} ${severity} ${place.start}`);
  return collect([...groups.values()], (group) =>
    group.length === 1 ? group : uniqueBy(group, (finding) => wordingOf(finding).summary),
  );
}

export function ruleFinder(settings: Settings): Finder {
  const rules = POLICY_RULES.filter(({ id }) => isRun(settings, id)).map((rule) => ({
    rule,
    options: ruleSetting(settings.config, rule.id).options,
  }));
  return ({ policies, faults }) => {
    // A file that does not parse was not checked, so its fault shows whichever rules were chosen.
    const unparsed = faults.map(({ cause, span }) =>
      toFinding(policyGrammar, { severity: "error", span, messageId: "syntax", data: cause }),
    );
    const found = collect(policies, (policy, index) =>
      collect(rules, ({ rule, options }) =>
        rule.kinds?.includes(policy.kind) === false
          ? undefined
          : rule.check(policy, options).map((each) => toFinding(rule, each, { policy, index })),
      ),
    );
    return [...unparsed, ...withoutRepeats(found)];
  };
}
