import { POLICY_RULES } from "../../rules/index.js";
import { grammarProblem, policyGrammar } from "../../rules/policy-grammar.js";
import { UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import type { Reading } from "../readers/reading.js";
import { uniqueBy } from "../support/collections.js";
import type { Source } from "../support/source.js";
import { ruleSetting } from "./config.js";
import type { Detection } from "./detection.js";
import { isSelected, type Settings } from "./settings.js";

/** Asked for by name, `unused-suppression` needs the other rules run, though not shown. */
export function isRun(settings: Settings, id: string): boolean {
  return (
    isSelected(settings, id) ||
    (settings.rules?.includes(UNUSED_SUPPRESSION.id) === true && ruleSetting(settings.config, id).level !== "off")
  );
}

export function runRules({ source, policies, faults }: Reading & { source: Source }, settings: Settings): Detection[] {
  const rules = POLICY_RULES.filter(({ id }) => isRun(settings, id));
  // A file that does not parse was not checked, so its fault shows whichever rules were chosen.
  const unparsed = faults.map(({ message, span }): Detection => ({
    ...grammarProblem({
      span,
      summary: message,
      consequence: "It cannot be deployed, and no other rule has checked it.",
      help: "Repair the syntax here, and lint again.",
    }),
    rule: policyGrammar.id,
    source,
  }));
  const detections = policies.flatMap((policy) =>
    rules
      .filter(({ kinds }) => kinds?.includes(policy.kind) ?? true)
      .flatMap((rule) =>
        rule
          .check(policy, ruleSetting(settings.config, rule.id).options)
          .map((problem): Detection => Object.assign(problem, { rule: rule.id, source, policy })),
      ),
  );
  // The branches of a conditional share most of their text, and so their findings.
  return [
    ...unparsed,
    ...uniqueBy(detections, ({ rule, span, summary, severity }) => `${rule} ${severity} ${span.start} ${summary}`),
  ];
}
