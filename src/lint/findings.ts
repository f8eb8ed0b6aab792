// Between a finding as plain data, and the tree and the sentences on either side of it.
import { ANALYZER_MESSAGES } from "../../rules/access-analyzer.js";
import { actionsIn, CAVEATS, typesIn, type AsTyped, type Finding } from "../../rules/finding.js";
import { HOUSE_MESSAGES, HOUSE_PREFIX } from "../../rules/house/messages.js";
import { RULES } from "../../rules/index.js";
import type { Messages, Rule, RuleFinding, Wording } from "../../rules/rule.js";
import type { Policy, Statement } from "../policy/model.js";
import { visit } from "../policy/tree.js";
import { isFilledIn } from "../readers/filled-in.js";
import { cached, compareText, memoizeWeakly } from "../support/collections.js";
import { placeOf } from "../support/source.js";

/** The formula of each value of a statement that was filled in, by that value. */
function formulasIn({ node, actions }: Statement): Map<string, string> {
  const formulas = new Map<string, string>();
  // A statement whose actions are filled in is known by its values, since its text says nothing.
  if (actions?.values.every(isFilledIn)) return formulas;
  visit(node, (each) => {
    if (each.kind !== "string" || !each.formula) return;
    formulas.set(each.written, each.formula.written);
    // A condition's key is known by its masked text.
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
  const formulas = statement && formulasOf(statement);
  if (policy.aliases.length === 0 && !formulas?.size) return undefined;
  const typed = (text: string): string => formulas?.get(text) ?? text;
  return {
    policies: policy.aliases.length > 0 ? policy.aliases : [policy.name],
    sid: statement?.sid && typed(statement.sid.written),
    subject: subject?.split(" ").map(typed).join(" "),
    resources: resources?.map(typed),
  };
}

/** `index` is the policy's among those of its file. */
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
    policy: within && {
      index: within.index,
      name: within.policy.name,
      isBare: within.policy.isBare,
      listing: within.policy.listing,
    },
    statement: within &&
      statement && { index: within.policy.statements.indexOf(statement), sid: statement.sid?.written },
    actions: items ? actionsIn(items) : (found.actions ?? []),
    resourceTypes: items ? typesIn(items) : (found.resourceTypes ?? []),
    subject,
    unmet: found.unmet,
    holderActions: found.holderActions,
    asTyped: within && asTyped(within.policy, found, subject),
    resources,
    excluded,
    repair,
    isExcused,
    caveat,
  };
}

/** The policy and the statement that a finding is about, in a reading of its file. */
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
  // The same finding in a copy of its file shares its items, and so its wording.
  const wording = cached(wordings, items ?? finding, () => {
    const others = rule.startsWith(HOUSE_PREFIX) ? HOUSE_MESSAGES : ANALYZER_MESSAGES;
    const messages: Messages = RULES.find(({ id }) => id === rule)?.messages ?? others;
    const message = messages[messageId];
    if (!message) throw new Error(`${rule} has no message ${messageId}`);
    return message(data as never, items as never);
  });
  return caveat ? { ...wording, consequence: `${wording.consequence ?? ""} ${CAVEATS[caveat]}`.trim() } : wording;
}

/** Of a policy that does not parse, and so was not checked. */
export function isSyntaxFault({ rule, policy }: Finding): boolean {
  return rule === "policy-grammar" && !policy;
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
