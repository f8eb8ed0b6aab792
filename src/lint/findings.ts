// Turns what a rule returns into a plain-data `Finding`, and looks up a finding's policy, statement and message.
import { ANALYZER_MESSAGES } from "../../rules/access-analyzer.js";
import { EXPECT_MESSAGES, EXPECT_PREFIX } from "../../rules/expect.js";
import { actionsIn, CAVEATS, typesIn, type AsTyped, type Finding } from "../../rules/finding.js";
import { HOUSE_MESSAGES, HOUSE_PREFIX } from "../../rules/house/messages.js";
import { RULES } from "../../rules/index.js";
import type { Messages, Rule, RuleFinding, Wording } from "../../rules/rule.js";
import type { Policy, Statement } from "../policy/model.js";
import { visit } from "../policy/tree.js";
import { isVerbatim } from "../policy/verbatim.js";
import { isFilledIn } from "../readers/filled-in.js";
import { cached, compareText, memoizeWeakly } from "../support/collections.js";
import { placeOf } from "../support/source.js";

/** Maps each filled-in value of a statement to the text that its author typed, such as `logs` to `${each.value}`. */
function formulasIn({ node, actions }: Statement): Map<string, string> {
  const formulas = new Map<string, string>();
  // If every action comes from a variable, map nothing: as typed, `${var.actions}` would not tell one statement from another.
  if (actions?.values.every(isFilledIn)) return formulas;
  visit(node, (each) => {
    if (each.kind !== "string" || !each.formula) return;
    formulas.set(each.written, each.formula.written);
    // Findings name a condition key by its masked, lower-case text, so map that form as well.
    if (!formulas.has(each.masked.toLowerCase()))
      formulas.set(each.masked.toLowerCase(), each.formula.masked.toLowerCase());
  });
  return formulas;
}

const formulasOf = memoizeWeakly(formulasIn);

function asTyped(
  policy: Policy,
  { statement, resources }: RuleFinding,
  subject: string | undefined,
): AsTyped | undefined {
  const formulas = statement && !isVerbatim(policy.document) ? formulasOf(statement) : undefined;
  if (policy.aliases.length === 0 && !formulas?.size) return undefined;
  const typed = (text: string): string => formulas?.get(text) ?? text;
  return {
    policies: policy.aliases.length > 0 ? policy.aliases : [policy.name],
    sid: statement?.sid && typed(statement.sid.written),
    subject: subject?.split(" ").map(typed).join(" "),
    resources: resources?.map(typed),
  };
}

/** Copies a rule's result into plain data. `within.index` is the policy's position among the policies of its file. */
export function toFinding(
  { id, identities }: Pick<Rule, "id" | "identities">,
  found: RuleFinding,
  within?: { policy: Policy; index: number },
): Finding {
  const { severity, messageId, data, items, span, statement, resources, excluded, repair, isExcused, caveat } = found;
  const subject = identities?.[messageId]?.(data as never) ?? found.subject;
  return {
    rule: id,
    severity,
    messageId,
    data,
    items,
    place: placeOf(span),
    related: found.related
      ?.filter((each) => !each.span.source.isDownloaded)
      .map((each) => ({ name: each.name, place: placeOf(each.span) })),
    policy: within && {
      index: within.index,
      name: within.policy.name,
      isBare: within.policy.isBare,
      isGenerated: within.policy.syntax.generated !== undefined || within.policy.syntax.isSynthesised === true,
      listing: within.policy.listing,
    },
    statement: within &&
      statement && { index: within.policy.statements.indexOf(statement), sid: statement.sid?.written },
    actions: items ? actionsIn(items) : (found.actions ?? []),
    resourceTypes: items ? typesIn(items) : (found.resourceTypes ?? []),
    subject,
    cause: found.cause,
    unmet: found.unmet,
    holderActions: found.holderActions,
    asTyped: within && asTyped(within.policy, found, subject),
    resources,
    excluded,
    repair,
    inference: found.inference,
    whyNoRepair: found.whyNoRepair,
    isExcused,
    caveat,
  };
}

/** Looks up the policy and the statement that a finding is about, given the file in which the finding was made. */
export function subjectsOf<P extends { readonly statements: readonly unknown[] }>(
  { policy, statement }: Finding,
  { policies }: { readonly policies: readonly P[] },
): { policy: P | undefined; statement: P["statements"][number] | undefined } {
  const own = policy && policies[policy.index];
  return { policy: own, statement: statement && own?.statements[statement.index] };
}

const wordings = new WeakMap<object, Wording>();

export function wordingOf(finding: Finding): Wording {
  const { rule, messageId, data, items, caveat } = finding;
  // Identical files share their findings' `items` arrays, so with `items` as the cache key the message is built only once.
  const wording = cached(wordings, items ?? finding, () => {
    const others = rule.startsWith(HOUSE_PREFIX)
      ? HOUSE_MESSAGES
      : rule.startsWith(EXPECT_PREFIX)
        ? EXPECT_MESSAGES
        : ANALYZER_MESSAGES;
    const messages: Messages = RULES.find(({ id }) => id === rule)?.messages ?? others;
    const message = messages[messageId];
    if (!message) throw new Error(`${rule} has no message ${messageId}`);
    return message(data as never, items as never);
  });
  return caveat ? { ...wording, consequence: `${wording.consequence ?? ""} ${CAVEATS[caveat]}`.trim() } : wording;
}

/** Whether the finding reports a syntax error, which means that no rule could check the policy. */
export function isSyntaxFault({ rule, policy }: Finding): boolean {
  return rule === "policy-grammar" && !policy;
}

/** Whether a baseline may hold the finding. It may not hold a failed expectation, which is a test, or a syntax error. */
export function canBeBaselined(finding: Finding): boolean {
  return !isSyntaxFault(finding) && !finding.rule.startsWith(EXPECT_PREFIX);
}

export function messageOf({ summary, consequence }: Wording): string {
  return consequence ? `${summary} ${consequence}` : summary;
}

export function compareFindings(a: Finding, b: Finding): number {
  return (
    compareText(a.place.file, b.place.file) ||
    a.place.start - b.place.start ||
    compareText(a.rule, b.rule) ||
    compareText(wordingOf(a).summary, wordingOf(b).summary)
  );
}
