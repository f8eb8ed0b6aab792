import { POLICY_RULES } from "../../rules/index.js";
import { grammarProblem, policyGrammar } from "../../rules/policy-grammar.js";
import type { Rule, RuleOptions } from "../../rules/rule.js";
import { UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import type { Policy } from "../policy/model.js";
import { identifySyntaxFault } from "../policy/syntax-faults.js";
import type { Node } from "../policy/tree.js";
import type { Reading } from "../readers/reader.js";
import { collect, uniqueBy } from "../support/collections.js";
import type { Source } from "../support/source.js";
import { ruleSetting } from "../workspace/config.js";
import type { Detection } from "./detection.js";
import { isSelected, type Settings } from "./settings.js";

type File = Reading & { readonly source: Source };

/** Without reading its fields, some of which are worked out on demand. */
function copyOf(detection: Detection, source: Source): Detection {
  return Object.assign(Object.defineProperties({}, Object.getOwnPropertyDescriptors(detection)) as Detection, {
    source,
  });
}

/** Asked for by name, `unused-suppression` needs the other rules run, though not shown. */
export function isRun(settings: Settings, id: string): boolean {
  return (
    isSelected(settings, id) ||
    (settings.rules?.includes(UNUSED_SUPPRESSION.id) === true && ruleSetting(settings.config, id).level !== "off")
  );
}

interface ConfiguredRule {
  readonly rule: Rule;
  readonly options: RuleOptions;
}

function check(policy: Policy, rules: readonly ConfiguredRule[]): Detection[] {
  const { source, kind } = policy;
  return collect(rules, ({ rule, options }) =>
    rule.kinds?.includes(kind) === false
      ? undefined
      : rule.check(policy, options).map((problem) => Object.assign(problem, { rule: rule.id, source, policy })),
  );
}

export function detect(files: readonly File[], settings: Settings): Detection[] {
  const rules = POLICY_RULES.filter(({ id }) => isRun(settings, id)).map((rule) => ({
    rule,
    options: ruleSetting(settings.config, rule.id).options,
  }));
  const checked = new Map<Node, Detection[]>();
  return collect(files, (file) => checkFile(file, rules, checked));
}

function checkFile(
  { source, policies, faults }: File,
  rules: readonly ConfiguredRule[],
  checked: Map<Node, Detection[]>,
): Detection[] {
  // A file that does not parse was not checked, so its fault shows whichever rules were chosen.
  const unparsed = faults.map(({ message, span, cause }): Detection => ({
    ...grammarProblem({
      span,
      summary: message,
      consequence: "It cannot be deployed, and no other rule has checked it.",
      help: "Repair the syntax here, and lint again.",
    }),
    subject: identifySyntaxFault(cause),
    rule: policyGrammar.id,
    source,
  }));
  const detections: Detection[] = [];
  for (const policy of policies) {
    // A copy of a file has the same problems as the original.
    const original = checked.get(policy.document);
    const found = original ? original.map((detection) => copyOf(detection, source)) : check(policy, rules);
    if (!original && policy.isBare) checked.set(policy.document, found);
    detections.push(...found);
  }
  // The branches of a conditional share most of their text, and so their findings.
  return [
    ...unparsed,
    ...uniqueBy(detections, ({ rule, span, summary, severity }) => `${rule} ${severity} ${span.start} ${summary}`),
  ];
}
