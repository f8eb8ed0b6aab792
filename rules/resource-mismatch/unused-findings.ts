// Finds and reports a resource that none of its statement's actions can act on, although others beside it work.
import { actionsOf, listedEntries } from "../../src/access/grants/actions.js";
import { arnFault } from "../invalid-arn/faults.js";
import { shapeFault } from "../invalid-arn/shapes.js";
import { hasOwnTypeWord, misspellingOf } from "../invalid-arn/spelling.js";
import { arnForm } from "../../src/advice/arn-style.js";
import { arnPattern, canBe } from "../../src/access/resources/arn.js";
import { isMistakenFor, isReachedAnyway, unusedArns } from "./unused-arns.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Statement } from "../../src/policy/model.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import { collect, unique } from "../../src/support/collections.js";
import { code, codeList } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { cite, written } from "../shared/helpers.js";
import type { FindingOf, Messages } from "../rule.js";

interface Unused {
  readonly arn: string;
  /** The ARN's resource type. Undefined if it fits no type in the reference. */
  readonly type: string | undefined;
  readonly isDeny: boolean;
  readonly actionId: string;
  /** The ARN formats that the statement's actions take within this ARN's service, to suggest instead. */
  readonly forms: readonly string[];
}

function helpFor({ type, forms }: Unused): string {
  if (type === "alias") return "List the key's own ARN, or test `kms:ResourceAliases` to choose a key by its alias.";
  const rest = "add the action that it is for, or remove it.";
  return forms.length > 0 ? `Write it in the form ${codeList(forms, 2, "or")}, ${rest}` : `Either ${rest}`;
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
    return {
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
      },
    } as const;
  });
}
