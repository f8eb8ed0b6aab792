import { isRcp } from "../../src/policy/kinds.js";
import type { Policy } from "../../src/policy/model.js";
import { POLICY_VARIABLE } from "../../src/policy/text.js";
import { memberOf, visit } from "../../src/policy/tree.js";
import { SIZE_LIMITS } from "../../src/reference/limits.js";
import type { Severity } from "../finding.js";
import type { Fault, VersionRisk } from "./messages.js";
import { hasMisspelt } from "./shape.js";

const SEVERITY_OF = {
  refused: "error",
  "dead-variable": "warning",
  "may-be-refused": "warning",
  none: "info",
} as const satisfies Record<VersionRisk, Severity>;

function usesVariable({ document }: Policy): boolean {
  let isUsed = false;
  visit(document, (node) => {
    isUsed ||= node.kind === "string" && node.masked.search(POLICY_VARIABLE) >= 0;
  });
  return isUsed;
}

/** How much a missing `Version` matters. An undefined `sizeLimit` means that we do not know what the policy is attached to. */
function riskOf(policy: Policy): VersionRisk {
  const { sizeLimit, isBare, kind } = policy;
  if (sizeLimit === SIZE_LIMITS.managed || isRcp(policy)) return "refused";
  if (usesVariable(policy)) return "dead-variable";
  return sizeLimit === undefined && (isBare || (kind !== "trust" && kind !== "resource")) ? "may-be-refused" : "none";
}

export function versionFaults(policy: Policy): Fault[] {
  const { document } = policy;
  const statement = memberOf(document, "Statement");
  if (!statement || memberOf(document, "Version") || hasMisspelt(document, "Version")) return [];
  const risk = riskOf(policy);
  const data = { name: "Version", risk };
  return [{ severity: SEVERITY_OF[risk], span: statement.key.span, messageId: "missing-version", data }];
}
