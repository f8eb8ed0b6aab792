// A role with `*` or `iam:*` on `*` is reported once, as an administrator. Other findings on its action wildcards become info.
import type { Finding } from "../../rules/finding.js";
import { POLICY_RULES } from "../../rules/index.js";
import { privilegeEscalation } from "../../rules/privilege-escalation/index.js";
import { actionsOf, grantingEntries, spansServices } from "../access/grants/actions.js";
import { isAdministratorWith } from "../advice/administrator.js";
import type { Holder } from "../deployment/model.js";
import type { Policy, Statement, Value } from "../policy/model.js";
import { collect } from "../support/collections.js";
import { hasWildcard } from "../support/wildcard.js";
import { claimsOf, narrowTo } from "./claims.js";
import { subjectsOf } from "./findings.js";
import type { Entry, JudgedFile } from "./judged.js";
import { isSelected, type Settings } from "./settings.js";

function isActionWildcard(entry: Value): boolean {
  return hasWildcard(entry.written) && (spansServices(entry) || actionsOf(entry).length > 0);
}

/** The statement's wildcards, such as `s3:*`, if every role or user with this statement is an administrator. Else undefined. */
export function administratorWildcards(
  holders: readonly Holder[],
  policy: Policy,
  statement: Statement,
): Value[] | undefined {
  if (!holders.every((holder) => isAdministratorWith(holder, policy, statement))) return undefined;
  const isGrant = policy.kind === "identity" && statement.effect === "Allow";
  return isGrant ? grantingEntries(statement).filter(isActionWildcard) : [];
}

function asInfo(finding: Finding | undefined): Finding | undefined {
  return finding && { ...finding, severity: "info", caveat: "administrator" };
}

function split(finding: Finding, wildcards: readonly Entry[]): (Finding | undefined)[] {
  const { items, place } = finding;
  if (!items) return [wildcards.some(({ span }) => span.start === place.start) ? asInfo(finding) : finding];
  const isWildcard = (action: string): boolean => wildcards.some(({ written }) => written.toLowerCase() === action);
  const onWildcards = claimsOf(finding).filter(({ action }) => isWildcard(action));
  const others = claimsOf(finding).filter(({ action }) => !isWildcard(action));
  return [narrowTo(finding, others), asInfo(narrowTo(finding, onWildcards))];
}

/** Lowers to info what built-in rules say of a wildcard such as `s3:*` in a role that is already reported as an administrator. */
export function behindAdministrators(file: JudgedFile, settings: Settings): readonly Finding[] {
  if (!isSelected(settings, privilegeEscalation.id)) return file.findings;
  // If the same statement also goes to a holder who is no administrator, the statement's findings keep their severity.
  const statements = collect(file.policies, (policy) => policy.statements);
  const ordinary = new Set(collect(statements, (each) => (each.administratorWildcards ? undefined : each.span.start)));
  return collect(file.findings, (finding) => {
    const { rule, severity } = finding;
    const { statement } = subjectsOf(finding, file);
    if (severity === "info" || !statement?.administratorWildcards?.length || ordinary.has(statement.span.start))
      return finding;
    return rule !== privilegeEscalation.id && POLICY_RULES.some(({ id }) => id === rule)
      ? split(finding, statement.administratorWildcards).filter((part) => part !== undefined)
      : finding;
  });
}
