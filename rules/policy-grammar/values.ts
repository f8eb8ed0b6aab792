import type { Deployment } from "../../src/deployment/model.js";
import { isRcp } from "../../src/policy/kinds.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { isConditional } from "../../src/policy/presence.js";
import { isKnown } from "../../src/policy/text.js";
import { itemsOf, valueAt } from "../../src/policy/tree.js";
import { collect } from "../../src/support/collections.js";
import { contains } from "../../src/support/source.js";
import type { Fault } from "./messages.js";
import { faultOf, type Offence } from "./offence.js";
import { foreignOffences, rcpOffences, rcpVersionOffences, servicesFor } from "./placement.js";
import { principalOffences } from "./principals.js";
import { substitutionOffences } from "./substitution.js";
import { variableOffences } from "./variables.js";

function listOffences({ node, conditions }: Statement): Offence[] {
  return collect(conditions, ({ operator, operatorName, key, values }): Offence | undefined => {
    if (values.length < 2) return undefined;
    const has = (word: string): boolean =>
      values.some((each) => each.written.toLowerCase() === word && !isConditional(each));
    if ((operator?.family === "Bool" || operator?.family === "Null") && has("true") && has("false"))
      return { id: "several-booleans", at: key, severity: "warning" };
    const items = itemsOf(valueAt(node, "Condition", operatorName.written, key.written));
    const isMixed =
      items.some((item) => item.kind === "literal" && item.value !== null) &&
      items.some((item) => item.kind === "string" && isKnown(item));
    return isMixed ? { id: "mixed-value-types", at: key, severity: "info" } : undefined;
  });
}

/** Runs the checks on what a policy's values say, as opposed to the policy's structure. */
export function valueFaults(policy: Policy, deployment: Deployment): Fault[] {
  const { statements } = policy;
  const isOrganizations = isRcp(policy);
  const services = servicesFor(policy, deployment);
  return [
    ...(isOrganizations ? rcpVersionOffences(policy).map((offence) => faultOf(undefined, offence)) : []),
    ...substitutionOffences(policy).map((offence) =>
      faultOf(
        statements.find(({ node }) => contains(node.span, offence.at.span)),
        offence,
      ),
    ),
    ...collect(statements, (statement) =>
      [
        ...(isOrganizations ? rcpOffences(statement) : principalOffences(policy, statement, deployment)),
        ...(services ? foreignOffences(statement, services) : []),
        ...variableOffences(policy, statement),
        ...listOffences(statement),
      ].map((offence) => faultOf(statement, offence)),
    ),
  ];
}
