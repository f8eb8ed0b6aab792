// Finds the ARNs of a statement that none of its actions takes.
import { actionsOf, listedEntries, targetsOf } from "../../src/access/grants/actions.js";
import { arnPattern, canBe } from "../../src/access/resources/arn.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { arnForm } from "../../src/advice/arn-style.js";
import { doubtAbout } from "../../src/advice/mismatch.js";
import { pasted, pasteStyleOf } from "../../src/advice/pasting.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import { hasSeveralPages } from "../../src/reference/aws/citations.js";
import { collect, unique } from "../../src/support/collections.js";
import { code, codeList, listOf } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { arnFault, hasOwnTypeWord, misspellingOf } from "../invalid-arn/faults.js";
import { shapeFault } from "../invalid-arn/shapes.js";
import type { FindingOf, Messages } from "../rule.js";
import { cite, written } from "../shared/helpers.js";
import { isMistakenFor, isReachedAnyway } from "./related.js";
import { replacementFor, UNKNOWN_RESOURCE } from "./remedies.js";

/**
 * The ARNs in `Resource` that none of the statement's actions can act on. `statement` must come from `typedStatement`. Returns
 * none if some action is unknown to us, or if no ARN at all fits an action.
 */
export function unusedArns(statement: Statement): Value[] {
  const values = statement.resources?.values ?? [];
  const entries = listedEntries(statement);
  if (values.length < 2 || entries.length !== statement.actions?.values.length) return [];
  const left = new Set(values);
  for (const entry of entries) {
    const actions = actionsOf(entry);
    if (actions.length === 0) return [];
    for (const action of actions) {
      for (const target of targetsOf(action)) for (const value of resourcesFor(statement, target)) left.delete(value);
      if (left.size === 0) return [];
    }
  }
  const actions = collect(entries, actionsOf);
  const mayWork = (value: Value): boolean =>
    actions.some(
      (action) =>
        doubtAbout(action, [value]) !== undefined ||
        (hasSeveralPages(action.service) && arnPattern(value).service === action.service),
    );
  return left.size === values.length ? [] : [...left].filter((value) => !mayWork(value));
}

export interface Unused {
  readonly arn: string;
  /** The ARN's resource type. Undefined if it fits no type in the reference. */
  readonly type: string | undefined;
  readonly isDeny: boolean;
  readonly actionId: string;
  /** The ARN formats that the statement's actions take within this ARN's service, to suggest instead. */
  readonly forms: readonly string[];
  /** The ARNs that were meant, quoted in the file's syntax. */
  readonly meant: readonly string[];
}

function helpFor({ type, forms, meant }: Unused): string {
  if (meant.length > 0) return `Write ${listOf(meant)} in its place.`;
  if (type === "alias") return "List the key's own ARN, or test `kms:ResourceAliases` to choose a key by its alias.";
  const rewriting = forms.length > 0 ? `write it in the form ${codeList(forms, 2, "or")}, or ` : "";
  return `Remove it. If it is needed, ${rewriting}add the action that it is for.`;
}

export const UNUSED_MESSAGES = {
  "unused-resource": (data: Unused) => ({
    summary: `${code(data.arn)} is of ${data.type ? `the type ${code(data.type)}, which no action of the statement takes` : "no type that an action of the statement takes"}.`,
    consequence: `This statement ${data.isDeny ? "denies" : "allows"} nothing on it.`,
    help: helpFor(data),
    citations: [cite(data.actionId)],
  }),
} satisfies Messages;

/** Reports the statement's unused resources. `typed` is `statement` with a sample ARN in place of each reference. */
export function unusedFindings(
  policy: Policy,
  holders: readonly Holder[],
  statement: Statement,
  typed: Statement,
): FindingOf<typeof UNUSED_MESSAGES>[] {
  const resources = statement.resources?.values ?? [];
  return collect(unusedArns(typed), (unused) => {
    const value = resources[typed.resources?.values.indexOf(unused) ?? -1] ?? unused;
    // Skip an ARN that is faulty in itself: `invalid-arn` reports it, with the cause.
    if (arnFault(value) ?? shapeFault(value) ?? misspellingOf(statement, value)) return undefined;
    const pattern = arnPattern(unused);
    const entries = listedEntries(statement);
    const actions = collect(entries, actionsOf);
    const kin = actions.filter(({ targets }) => targets.some(({ type }) => type.service === pattern.service));
    const action = kin[0] ?? actions[0];
    if (!action || kin.some((each) => isReachedAnyway(holders, statement, value, each))) return undefined;
    const type = resourceTypesOf(pattern.service).find((each) => canBe(pattern, each));
    // An unused wildcard ARN is usually a leftover. An ARN of one specific resource was meant to work, so it is a warning.
    const isMeant =
      isMistakenFor(value, action) || (!hasWildcard(value.masked) && (type !== undefined || hasOwnTypeWord(pattern)));
    const forms = unique(collect(kin, ({ targets }) => targets.map((target) => arnForm(target.type, [value]))));
    const { arns, basis } = replacementFor(statement, value, kin);
    const [resource, widens] = [resources.indexOf(value), statement.effect === "Allow" && arns.length > 0];
    const repair = { kind: "replace-resource", resource, arns, widens } as const;
    // Dropping an alias, or a `Deny`'s ARN, would hide that the resource which was meant is still not covered.
    const isLeft = arns.length === 0 && (statement.effect === "Deny" || type?.name === "alias");
    return {
      ...(isLeft ? { whyNoRepair: UNKNOWN_RESOURCE } : basis ? { inference: { repair, basis } } : { repair }),
      severity: isMeant ? "warning" : "info",
      statement,
      span: value.span,
      subject: value.written,
      actions: written(entries),
      resourceTypes: type ? [type.name] : [],
      messageId: "unused-resource",
      data: {
        arn: value.written,
        type: type?.name,
        isDeny: statement.effect === "Deny",
        actionId: action.id,
        forms: forms.sort((a, b) => a.length - b.length).slice(0, 2),
        meant: arns.map((arn) => pasted(arn, pasteStyleOf(policy))),
      },
    } as const;
  });
}
