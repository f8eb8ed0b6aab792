// An administrator is one finding. What its wildcards also happen to reach would only bury that.
import type { Finding } from "../../rules/finding.js";
import { POLICY_RULES } from "../../rules/index.js";
import { privilegeEscalation } from "../../rules/privilege-escalation/index.js";
import { actionsOf, grantingEntries, spansServices } from "../access/grants/actions.js";
import { isAdministratorWith } from "../advice/administrator.js";
import { holdersOf } from "../deployment/model.js";
import { sharersOf } from "../deployment/sharing.js";
import type { Value } from "../policy/model.js";
import type { Reading } from "../readers/reader.js";
import { collect } from "../support/collections.js";
import { hasWildcard } from "../support/wildcard.js";
import { claimsOf, narrowTo } from "./claims.js";
import { subjectsOf } from "./findings.js";
import { isSelected, type Settings } from "./settings.js";

function reachesByWildcard(entry: Value): boolean {
  return hasWildcard(entry.written) && (spansServices(entry) || actionsOf(entry).length > 0);
}

function asInfo(finding: Finding | undefined): Finding | undefined {
  return finding && { ...finding, severity: "info", caveat: "administrator" };
}

function split(finding: Finding, wildcards: readonly Value[]): (Finding | undefined)[] {
  const { items, place } = finding;
  if (!items) return [wildcards.some(({ span }) => span.start === place.start) ? asInfo(finding) : finding];
  const isWildcard = (action: string): boolean => wildcards.some(({ written }) => written.toLowerCase() === action);
  const claims = claimsOf(finding);
  return [
    narrowTo(
      finding,
      claims.filter(({ action }) => !isWildcard(action)),
    ),
    asInfo(
      narrowTo(
        finding,
        claims.filter(({ action }) => isWildcard(action)),
      ),
    ),
  ];
}

/** Makes info of what the built-in rules reach only through an administrator's action wildcards. */
export function behindAdministrators(findings: Finding[], file: Reading, settings: Settings): Finding[] {
  if (!isSelected(settings, privilegeEscalation.id)) return findings;
  return collect(findings, (finding) => {
    const { rule, severity } = finding;
    const { policy, statement } = subjectsOf(finding, file);
    if (severity === "info" || policy?.kind !== "identity" || statement?.effect !== "Allow") return finding;
    const wildcards = grantingEntries(statement).filter(reachesByWildcard);
    const isBehindThem =
      wildcards.length > 0 &&
      rule !== privilegeEscalation.id &&
      POLICY_RULES.some(({ id }) => id === rule) &&
      sharersOf(file, statement).every((own) =>
        holdersOf(file.deployment, own.policy).every((holder) =>
          isAdministratorWith(holder, own.policy, own.statement),
        ),
      );
    return isBehindThem ? split(finding, wildcards).filter((part) => part !== undefined) : finding;
  });
}
